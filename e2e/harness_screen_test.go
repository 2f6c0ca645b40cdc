package e2e

import (
	"slices"
	"strings"
	"testing"

	"hrtop/e2e/term"
)

// screen is hrtop in a pseudo-terminal. Its methods fail the test on any error.
type screen struct {
	*term.Terminal
	t *testing.T
}

// openScreen runs hrtop in a terminal of 80×24.
func (h *hrtop) openScreen(args ...string) *screen {
	h.t.Helper()
	return h.openScreenWithSize(80, 24, args...)
}

func (h *hrtop) openScreenWithSize(width, height int, args ...string) *screen {
	h.t.Helper()
	terminal, err := term.Start(
		term.Options{
			Path:   h.getBinaryPath(),
			Args:   args,
			Env:    h.env,
			Dir:    h.homeDirectory,
			Width:  width,
			Height: height,
		},
	)
	requireNoError(h.t, err)
	h.t.Cleanup(func() { requireNoError(h.t, terminal.Close()) })
	return &screen{terminal, h.t}
}

func (s *screen) pressKeys(keys ...string) {
	s.t.Helper()
	requireNoError(s.t, s.PressKeys(keys...))
}

// waitForText waits until one frame contains every string in texts.
func (s *screen) waitForText(texts ...string) {
	s.t.Helper()
	requireNoError(s.t, s.WaitForText(texts...))
}

// waitForLine waits until one line contains every string in texts.
func (s *screen) waitForLine(texts ...string) {
	s.t.Helper()
	requireNoError(s.t, s.WaitUntil("a line with "+strings.Join(texts, " and "), func(screen string) bool {
		return slices.ContainsFunc(strings.Split(screen, "\n"), func(line string) bool {
			return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) })
		})
	}))
}

func (s *screen) waitForTextRemoval(text string) {
	s.t.Helper()
	requireNoError(s.t, s.WaitForTextRemoval(text))
}

// waitForExit returns hrtop's exit code, and checks that the terminal modes were restored.
func (s *screen) waitForExit() int {
	s.t.Helper()
	code, err := s.Wait()
	requireNoError(s.t, err)
	isCooked, err := s.IsCookedMode()
	requireNoError(s.t, err)
	if !isCooked || s.IsAltScreen() || s.IsCursorHidden() {
		s.t.Errorf(
			"the terminal was left with cooked %t, alternate screen %t, cursor hidden %t",
			isCooked,
			s.IsAltScreen(),
			s.IsCursorHidden(),
		)
	}
	return code
}

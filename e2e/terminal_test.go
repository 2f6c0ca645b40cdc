package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"hrtop/e2e/term"
)

const demoLockedRelease = "payments/api"

// allViews lists the keys that open each view and dialog from the list, and a text that identifies it.
var allViews = []struct{ keys, expectedText string }{
	{
		"tab",
		demoLockedRelease,
	},
	{"?", "first line"},
	{"a", "Action log"},
	{"n", "Namespace"},
	{"/ p a y m e n t s / a p i", "/" + demoLockedRelease},
	{"f", "Mark v4 failed"},
	{"U", "Mark v4 failed"},
	{"B", "Cluster"},
	{"ctrl+a s", "Cluster"},
	{"enter", "History"},
	{"d", "History"},
	{"v", "History"},
	{"m", "History"},
	{"p", "History"},
	{"e", "History"},
	{"l", "History"},
	{"t", "History"},
	{"y", "History"},
}

// openProgram runs an arbitrary program in the terminal, with hrtop's environment.
func (h *hrtop) openProgram(options term.Options) *screen {
	h.t.Helper()
	options.Env = append(slices.Clone(h.env), options.Env...)
	options.Dir = h.homeDirectory
	terminal, err := term.Start(options)
	requireNoError(h.t, err)
	h.t.Cleanup(func() { requireNoError(h.t, terminal.Close()) })
	return &screen{terminal, h.t}
}

// openInShell runs script with the hrtop binary as $0.
func (h *hrtop) openInShell(flags, script string) *screen {
	h.t.Helper()
	return h.openProgram(term.Options{Path: "sh", Args: []string{flags, script, h.getBinaryPath()}})
}

// forEachView opens each entry of allViews and calls visitView.
func (s *screen) forEachView(visitView func(expectedText string)) {
	s.t.Helper()
	for _, view := range allViews {
		s.waitForText("RELEASE", demoLockedRelease)
		s.pressKeys(strings.Fields(view.keys)...)
		s.waitForText(view.expectedText)
		visitView(view.expectedText)
		s.pressKeys("esc")
		if strings.HasPrefix(view.keys, "ctrl+a") {
			s.pressKeys("esc")
		}
	}
}

func TestTerminal_AcceptsSingleByteEscape(t *testing.T) {
	t.Parallel()
	s := newHrtop(t).openScreen("--demo", demoLockedRelease)
	s.waitForText("RELEASE", demoLockedRelease)
	s.pressKeys("?")
	s.waitForText("first line")
	s.TypeText("\x1b")
	s.waitForTextRemoval("first line")
}

func TestTerminal_RendersAtAnySize(t *testing.T) {
	t.Parallel()
	s := newHrtop(t).openScreen("--demo", demoLockedRelease)
	s.forEachView(func(expectedText string) {
		for _, size := range [][2]int{
			{1, 1}, {2, 50}, {200, 1}, {49, 10}, {50, 9}, {50, 10}, {51, 11}, {50, 20}, {300, 10},
		} {
			requireNoError(t, s.Resize(size[0], size[1]))
			switch width, height := size[0], size[1]; {
			case width >= 50 && height >= 10:
				s.waitForText("hrtop  demo")
			case width >= 30:
				s.waitForText("Too small")
			default:
				requireNoError(
					t,
					s.WaitUntil(
						"what fits of the note",
						func(screen string) bool {
							return strings.HasPrefix(screen, "T") || strings.HasPrefix(screen, "…")
						},
					),
				)
			}
		}
		requireNoError(t, s.Resize(80, 24))
		s.waitForText(expectedText)
	})
	s.pressKeys("q")
	s.assertExitCode(0)
}

func TestTerminal_HandlesKeysAtMinimumSize(t *testing.T) {
	t.Parallel()
	s := newHrtop(t).openScreenWithSize(1, 1, "--demo")
	s.waitForText("…")
	for _, view := range allViews {
		s.pressKeys(append(strings.Fields(view.keys), "down", "pgdown", "end", "esc")...)
	}
	requireNoError(t, s.Resize(80, 24))
	s.waitForText("hrtop  demo")
	s.pressKeys("ctrl+c")
	s.assertExitCode(0)
}

func TestTerminal_SupportsASCIIMode(t *testing.T) {
	t.Parallel()
	h := newHrtop(t)
	s := h.openScreen("--demo", "--ascii", demoLockedRelease)
	s.forEachView(func(string) {})
	output := string(s.Output())
	for _, command := range []string{
		"check", "check " + demoLockedRelease, "check -o markdown", "history " + demoLockedRelease,
		"diff " + demoLockedRelease, "fix --dry-run " + demoLockedRelease,
	} {
		r := h.runCommand(append(strings.Fields(command), "--demo", "--ascii")...)
		output += r.stdout + r.stderr
	}
	if index := strings.IndexFunc(output, func(r rune) bool { return r > unicode.MaxASCII }); index >= 0 {
		t.Errorf("not ASCII: %q", output[max(0, index-80):min(len(output), index+80)])
	}
}

func listCellColors(s *screen) (colors []color.Color) {
	for _, row := range s.Cells() {
		for _, cell := range row {
			colors = append(colors, cell.Style.Fg, cell.Style.Bg)
		}
	}
	return slices.DeleteFunc(colors, func(c color.Color) bool { return c == nil })
}

func TestTerminal_FollowsColorProfile(t *testing.T) {
	t.Parallel()
	openWithEnv := func(env string) *screen {
		h := newHrtop(t)
		s := h.openProgram(term.Options{Path: h.getBinaryPath(), Args: []string{"--demo"}, Env: []string{env}})
		s.waitForLine("✖", demoLockedRelease, "locked")
		s.waitForText("›")
		return s
	}
	if colors := listCellColors(openWithEnv("NO_COLOR=1")); len(colors) > 0 {
		t.Errorf("NO_COLOR, but %d cells have colour", len(colors))
	}
	s := openWithEnv("TERM=xterm")
	if len(listCellColors(s)) == 0 || regexp.MustCompile(`[34]8[;:][25][;:]`).Match(s.Output()) {
		t.Errorf("expected the sixteen colours alone: %q", s.Output())
	}
}

func TestTerminal_DetectsLightBackground(t *testing.T) {
	t.Parallel()
	h := newHrtop(t)
	s := h.openProgram(term.Options{Path: h.getBinaryPath(), Args: []string{"--demo"}, Background: color.White})
	s.waitForText(demoLockedRelease)
	requireNoError(t, s.WaitUntil("dark text on a light selection", func(string) bool {
		selected := s.FindText("›")
		if selected == nil || selected[0].Style.Bg == nil || selected[0].Style.Fg == nil {
			return false
		}
		toGray := func(c color.Color) uint8 { return color.GrayModel.Convert(c).(color.Gray).Y }
		return toGray(selected[0].Style.Bg) > 200 && toGray(selected[0].Style.Fg) < 128
	}))
}

func TestRootCommand_RunsCheckWithoutTerminal(t *testing.T) {
	t.Parallel()
	h := newHrtop(t)
	defaultResult := h.runExpectingExit(1, "--demo")
	check := h.runExpectingExit(1, "check", "--demo")
	defaultResult.assertContains(t, demoLockedRelease)
	if defaultResult.stdout != check.stdout || ansi.Strip(defaultResult.stdout) != defaultResult.stdout {
		t.Errorf("expected the plain table of check, but %s", defaultResult)
	}
}

func TestTerminal_ReadsKeysWithPipedInput(t *testing.T) {
	t.Parallel()
	dump, err := filepath.Abs("../kube/snapshot/demo.json")
	requireNoError(t, err)
	s := newHrtop(t).openInShell("-c", fmt.Sprintf(`cat %q | "$0" --from -`, dump))
	s.waitForText("standard input", demoLockedRelease)
	s.pressKeys("?")
	s.waitForText("first line")
	s.pressKeys("q", "q")
	s.assertExitCode(0)
}

func TestFromFlag_RejectsTerminalInput(t *testing.T) {
	t.Parallel()
	s := newHrtop(t).openScreen("--from", "-")
	s.waitForText("standard input is a terminal")
	s.assertExitCode(2)
}

func TestTerminal_IsRestoredAfterSignal(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		s := newHrtop(t).openScreen("--demo")
		s.waitForText(demoLockedRelease)
		requireNoError(t, s.Signal(signal))
		s.assertExitCode(0)
	}
}

// SIGTSTP stops a process only under a shell with job control.
func TestTerminal_IsRestoredOnCtrlZ(t *testing.T) {
	t.Parallel()
	s := newHrtop(t).openInShell("-mc", `"$0" --demo; echo at the prompt; read line; fg`)
	s.waitForText(demoLockedRelease)
	s.pressKeys("ctrl+z")
	s.waitForText("at the prompt")
	if cooked, err := s.IsCookedMode(); err != nil || !cooked || s.IsAltScreen() || s.IsCursorHidden() {
		t.Errorf(
			"the shell got cooked %t (%v), alternate screen %t, cursor hidden %t",
			cooked,
			err,
			s.IsAltScreen(),
			s.IsCursorHidden(),
		)
	}
	s.pressKeys("enter")
	s.waitForText(demoLockedRelease)
	s.pressKeys("?")
	s.waitForText("first line")
	s.pressKeys("q", "q")
	s.assertExitCode(0)
}

// buildPanickingBinary builds hrtop with a panic at the start of each method. methods maps a file to a method name.
func buildPanickingBinary(t *testing.T, methods map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for file, method := range methods {
		source, err := os.ReadFile(filepath.Join("..", file))
		requireNoError(t, err)
		broken := regexp.MustCompile(
			`(?m)^func \(.*\) `+method+`\(.*\{$`,
		).ReplaceAll(
			source,
			[]byte(`$0 panic("boom in `+method+`")`),
		)
		if bytes.Equal(broken, source) {
			t.Fatalf("%s has no method %s", file, method)
		}
		overlay.Replace[file] = filepath.Join(dir, method+".go")
		requireNoError(t, os.WriteFile(overlay.Replace[file], broken, 0o600))
	}
	encoded, err := json.Marshal(overlay)
	requireNoError(t, err)
	requireNoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), encoded, 0o600))
	binary, err := buildBinary("hrtop-panicking", "CGO_ENABLED=0", "-overlay", filepath.Join(dir, "overlay.json"))
	requireNoError(t, err)
	return binary
}

func TestTerminal_IsRestoredAfterPanic(t *testing.T) {
	skipIfShort(t)
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	binary := buildPanickingBinary(t, map[string]string{"ui/keys.go": "routeKey", "kube/watch/feed.go": "applyEvent"})
	for method, triggerPanic := range map[string]func(*screen){
		"routeKey":   func(s *screen) { s.pressKeys("j") },
		"applyEvent": func(*screen) { b.requireNoError(b.cluster.Suspend(b.ctx, app.Ref())) },
	} {
		s := b.connectAsAdmin().openProgram(
			term.Options{Path: binary, Args: []string{"-n", b.namespace}, Width: 120, Height: 100},
		)
		s.waitForText(app.Key())
		triggerPanic(s)
		s.assertExitCode(2)
		s.waitForText("boom in " + method)
	}
}

package term_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"hrtop/e2e/term"
)

func startShell(t *testing.T, script string) *term.Terminal {
	t.Helper()
	terminal, err := term.Start(term.Options{
		Path: "sh", Args: []string{"-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")},
	})
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, terminal.Close()) })
	return terminal
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTerminal_ForwardsKeysAndQueryResponses(t *testing.T) {
	terminal := startShell(t, `stty raw -echo; printf '\033[6nready '; exec cat -vt`)
	requireNoError(t, terminal.WaitForText("ready ^[[1;1R"))
	requireNoError(t, terminal.PressKeys("R", "+", "space", "up", "ctrl+f", "shift+tab", "enter", "esc"))
	requireNoError(t, terminal.WaitForText("R+ ^[[A^F^[[Z^M^[[27u"))
}

func TestTerminal_ExposesScreenAndModes(t *testing.T) {
	terminal := startShell(t, `stty raw; printf '\033[?1049h\033]52;c;Y29waWVk\007✖ \033[31mred\033[m'; exit 3`)
	code, err := terminal.Wait()
	requireNoError(t, err)
	cooked, err := terminal.IsCookedMode()
	requireNoError(t, err)
	if code != 3 || cooked || !terminal.IsAltScreen() || terminal.Clipboard() != "copied" {
		t.Errorf("exit %d, cooked %t, alternate screen %t, clipboard %q",
			code, cooked, terminal.IsAltScreen(), terminal.Clipboard())
	}
	if cells := terminal.FindText("red"); len(cells) != 3 || cells[0].Style.Fg == nil {
		t.Errorf("cells = %v, expected 3 with a foreground color", cells)
	}
	if err := terminal.WaitForText("absent"); err == nil || !strings.Contains(err.Error(), "✖ red") {
		t.Errorf("error = %v, expected it to contain the screen", err)
	}
}

func TestTerminal_ResizesAndSignals(t *testing.T) {
	terminal := startShell(t, `read line; stty size; read line`)
	requireNoError(t, terminal.Resize(100, 30))
	requireNoError(t, terminal.PressKeys("enter"))
	requireNoError(t, terminal.WaitForText("30 100"))
	requireNoError(t, terminal.Signal(syscall.SIGTERM))
	code, err := terminal.Wait()
	requireNoError(t, err)
	cooked, err := terminal.IsCookedMode()
	requireNoError(t, err)
	if code != -1 || !cooked {
		t.Errorf("exit %d, cooked %t", code, cooked)
	}
}

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func (h *hrtop) writeConfig(settings string) {
	h.t.Helper()
	directory := filepath.Join(h.homeDirectory, ".config", "hrtop")
	requireNoError(h.t, os.MkdirAll(directory, 0o700))
	requireNoError(h.t, os.WriteFile(filepath.Join(directory, "config.yaml"), []byte(settings), 0o600))
}

func TestConfig_SetsReadOnlyContextAndRebindsKey(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("suspended")
	h := b.connectAsAdmin()
	h.writeConfig("readonly: [sand*]\nnamespaces: [" + b.namespace + "]\nkeys:\n  resume: Z\n")

	s := h.openScreen()
	s.waitForText("read-only", "1 release", "f resume")
	s.pressKeys("Z")
	s.waitForText("Remove spec.suspend", "read-only here")
	s.pressKeys("y", "esc")
	s.waitForTextRemoval("Remove spec.suspend")
	h.runExpectingExit(1, "resume", "--yes", app.Key())
	if !b.getRelease(app).Spec.Suspend {
		t.Fatal("hrtop wrote to a read-only context")
	}

	h.runExpectingExit(0, "resume", "--yes", "--readonly=false", app.Key())
	s.waitForText("s suspend")
}

func TestConfig_RejectsUnknownSetting(t *testing.T) {
	t.Parallel()
	h := newHrtop(t)
	h.writeConfig("theme: dark\nread-only: [prod]\n")
	if r := h.runExpectingExit(
		2,
		"check",
		"--demo",
	); !strings.Contains(
		r.stderr,
		"config.yaml: line 2: read-only is not a setting",
	) {
		t.Error(r)
	}
}

func TestMouse_IsDisabledByDefault(t *testing.T) {
	t.Parallel()
	const enableMouseTracking, wheelDown, clickThirdRow = "\x1b[?1002h", "\x1b[<65;10;5M", "\x1b[<0;10;5M\x1b[<0;10;5m"
	plain := newHrtop(t).openScreen("--demo")
	plain.waitForText("1/37")
	if strings.Contains(string(plain.Output()), enableMouseTracking) {
		t.Error("the mouse is tracked by default")
	}

	s := newHrtop(t).openScreen("--demo", "--mouse")
	s.waitForText("1/37")
	s.TypeText(wheelDown)
	s.waitForText("4/37")
	s.TypeText(clickThirdRow)
	s.waitForText("3/37")
	s.TypeText(clickThirdRow)
	s.waitForText("History", "Manifest")
	if !strings.Contains(string(s.Output()), enableMouseTracking) {
		t.Error("--mouse did not turn tracking on")
	}
}

func TestScreen_SelectsNamedRelease(t *testing.T) {
	t.Parallel()
	s := newHrtop(t).openScreen("--demo", "web/storefront")
	s.waitForLine("›", "web/storefront")
	s.waitForText("Rolled back by hand")
}

func TestKubectlPlugin_RunsAndCompletes(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("suspended")
	h := b.connectAsAdmin()
	for _, c := range []struct{ name, args, expected string }{
		{"kubectl-hrtop", "--help", "kubectl hrtop [command]"},
		{"kubectl-hrtop", "check " + app.Key(), "Suspended"},
		{"kubectl_complete-hrtop", "--context s", "sandbox\n"},
		{"kubectl_complete-hrtop", "-n " + b.namespace[:len(b.namespace)-1], b.namespace + "\n"},
		{"kubectl_complete-hrtop", "unlock " + b.namespace + "/", app.Key() + "\n"},
	} {
		link := filepath.Join(t.TempDir(), c.name)
		requireNoError(t, os.Symlink(h.getBinaryPath(), link))
		command := exec.CommandContext(t.Context(), link, strings.Fields(c.args)...)
		command.Env = h.env
		if output, err := command.Output(); err != nil || !strings.Contains(string(output), c.expected) {
			t.Errorf("%s %s: %v, expected %q in:\n%s", c.name, c.args, err, c.expected, output)
		}
	}
}

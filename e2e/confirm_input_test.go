package e2e

import (
	"testing"
	"time"
)

// typeWithDelay types text, sleeping for delay after each key.
func (s *screen) typeWithDelay(delay time.Duration, text string) {
	for _, r := range text {
		s.TypeText(string(r))
		time.Sleep(delay)
	}
}

// This test is not parallel, because CPU load would change the key delays under test. The unit tests of ui/confirm
// cover more words and delays with a fake clock.
func TestConfirmDialog_IgnoresTypedWords(t *testing.T) {
	b := newTestBedInCluster(t, sharedCluster)
	b.deployApp(b.newApp("api"))
	h := b.connectWithAudit()
	s := h.openScreen("-n", b.namespace)
	s.waitForText("Both sides agree")
	const disarmedHint, confirmationHint = "Press esc and start again", "y confirm"
	for _, c := range []struct {
		word         string
		delay        time.Duration
		expectedText string
	}{
		{"supply", 150 * time.Millisecond, disarmedHint},
		{"system", 700 * time.Millisecond, disarmedHint},
		{"busy", 700 * time.Millisecond, confirmationHint},
		{"sky", 700 * time.Millisecond, confirmationHint},
		{"supply\ry", 0, disarmedHint},
	} {
		t.Logf("typing %q", c.word)
		s.typeWithDelay(c.delay, c.word)
		s.waitForWrappedText("Set spec.suspend to true", c.expectedText)
		s.pressKeys("esc")
		s.waitForTextRemoval("Set spec.suspend to true")
		h.assertNoWrites()
	}
	s.pressKeys("a")
	s.waitForText("Nothing has been done yet")
}

func TestConfirmDialog_IsDisabledByPaste(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectWithAudit()
	s := h.openScreen("-n", b.namespace)
	s.waitForText("Both sides agree")
	s.pressKeys("s")
	s.waitForText("y confirm")
	s.PasteText("y")
	s.waitForWrappedText("Press esc and start again")
	s.pressKeys("y", "esc", "a")
	s.waitForText("Nothing has been done yet")
	h.assertNoWrites()

	s.pressKeys("esc", "s")
	s.confirmPlan("Set spec.suspend to true")
	s.waitForWrappedText(app.Key() + ": Suspended.")
}

func TestGuard_RejectsPastedName(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("helm-just-killed")
	h := b.connectWithAudit()
	s := h.openScreen("-n", b.namespace)
	s.waitForWrappedText("may still be running")
	s.pressKeys("U")
	s.waitForWrappedText("To accept the danger, type "+app.Name, "enter confirm")
	s.PasteText(app.Name + "\r")
	s.waitForWrappedText("A paste does not count")
	s.pressKeys("enter", "esc", "a")
	s.waitForText("Nothing has been done yet")
	h.assertNoWrites()
}

func TestPrompt_IgnoresTypeAheadAndPaste(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectWithAudit()

	s := h.openScreenWithSize(120, 40, "suspend", app.Key())
	s.TypeText("y\ry")
	s.waitForText("[y/N]")
	s.submitText("")
	s.assertExitCode(1)

	s = h.openScreenWithSize(120, 40, "suspend", app.Key())
	s.waitForText("[y/N]")
	s.PasteText("y\r")
	s.waitForText("a pasted answer does not count")
	s.assertExitCode(1)

	s = h.openScreenWithSize(120, 40, "suspend", app.Key())
	s.waitForText("[y/N]")
	s.pressKeys("ctrl+c")
	s.assertExitCode(2)
	h.assertNoWrites()

	s = h.openScreenWithSize(120, 40, "suspend", app.Key())
	s.waitForText("[y/N]")
	s.submitText("yes")
	s.assertExitCode(0)
	b.assertSuspended(true, app)
}

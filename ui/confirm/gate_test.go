package confirm

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
)

// gateHarness runs a Gate on a fake clock. The keys s and f create the gate, and no key closes it, so the gate is
// tested in isolation.
type gateHarness struct {
	mu             sync.Mutex
	typingDetector TypingDetector
	gate           *Gate
	isConfirmed    bool
}

func (k *gateHarness) runCommand(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		msg := cmd()
		k.mu.Lock()
		defer k.mu.Unlock()
		_, isConfirmed := k.gate.Update(msg)
		k.isConfirmed = k.isConfirmed || isConfirmed
	}()
}

func (k *gateHarness) pressKey(r rune) {
	k.mu.Lock()
	defer k.mu.Unlock()
	keyPress := tea.KeyPressMsg{Code: r}
	keyMap := keys.NewDefaultMap()
	if r >= ' ' {
		keyPress.Text = string(r)
	}
	idleTimeout := k.typingDetector.RecordKey(keyPress, keyMap.Lookup(keyPress, keys.InList))
	switch {
	case k.gate != nil:
		k.runCommand(k.gate.HandleKey(keyPress, keyMap.Lookup(keyPress, keys.InDialog)))
	case r == 's' || r == 'f':
		k.gate = new(NewGate())
		k.gate.Update(TypingMsg(idleTimeout))
		k.runCommand(k.gate.StartTimer())
	}
}

// isConfirmedBy sends input with interval between keys. _ represents a five-second pause.
func isConfirmedBy(t *testing.T, input string, interval time.Duration) (isConfirmed bool) {
	synctest.Test(t, func(*testing.T) {
		var k gateHarness
		for _, r := range input + "_" {
			if r == '_' {
				time.Sleep(5 * time.Second)
			} else {
				k.pressKey(r)
				time.Sleep(interval)
			}
			synctest.Wait()
		}
		isConfirmed = k.isConfirmed
	})
	return isConfirmed
}

func TestGate_RejectsTypedText(t *testing.T) {
	for _, input := range []string{
		"supply", "sticky", "system", "sync", "sy\r", "sy ", "syyy", "easy", "busy", "posy",
		"sky", "skyline", "verify", "verify ",
		"notify", "fly", "fyi", "is y", "it is too busy", "su_y", "s\r_y",
	} {
		for _, ms := range []time.Duration{0, 40, 150, 290, 310, 500, 900, 1400, 2000} {
			if interval := ms * time.Millisecond; isConfirmedBy(t, input, interval) {
				t.Errorf("text %q confirmed at a key interval of %s", input, interval)
			}
		}
	}
}

func TestGate_AcceptsDeliberateConfirmation(t *testing.T) {
	for _, input := range []string{"fy", "f_y", "jjfy", "j sy", "abc\rfy", "of_y", "fjj_y"} {
		if !isConfirmedBy(t, input, 400*time.Millisecond) {
			t.Errorf("keys %q did not confirm", input)
		}
	}
	if isConfirmedBy(t, "fy", 100*time.Millisecond) || !isConfirmedBy(t, "fy_y", 100*time.Millisecond) {
		t.Error("an early confirm key must neither confirm nor disarm the gate")
	}
}

package confirm

import (
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/text"
)

// armDelay is the time after a prompt appears during which type-ahead keys are ignored.
const armDelay = 300 * time.Millisecond

// Gate distinguishes a confirmation from the same letter in typed text. The confirm key is accepted only after an idle
// period, and never after an unexpected key. A confirm key that follows the previous key at typing speed also requires
// a trailing idle period.
type Gate struct {
	state gateState
	// idleTimeout is the idle period that arms the gate.
	idleTimeout time.Duration
	lastKeyTime time.Time
	// wasConfirmKeyEarly means that the confirm key was pressed before the gate was armed.
	wasConfirmKeyEarly bool
	// timerID identifies the current timer, so that earlier ones are ignored.
	timerID *int
}

type gateState int

const (
	// gateInactive means that no prompt is displayed yet.
	gateInactive gateState = iota
	gateWaiting
	gateArmed
	// gateConfirming waits for the idle period after the confirm key.
	gateConfirming
	gateDisarmed
)

// TypingMsg notifies a dialog that a key within typed text opened it. The value is the idle timeout that marks the end
// of typing.
type TypingMsg time.Duration

type timerMsg struct{ timerID *int }

// NewGate returns the gate for a dialog that a key press has just opened.
func NewGate() Gate { return Gate{idleTimeout: armDelay, lastKeyTime: time.Now()} }

// IsArmed reports whether the confirm key would be accepted now.
func (g *Gate) IsArmed() bool { return g.state == gateArmed }

// IsDisarmed reports whether an unexpected key or a paste was received.
func (g *Gate) IsDisarmed() bool { return g.state == gateDisarmed }

// IsConfirming reports whether the confirm key was pressed, and any further key would cancel the confirmation.
func (g *Gate) IsConfirming() bool { return g.state == gateConfirming }

// StartTimer starts the idle timer. The caller must call it when the prompt is displayed.
func (g *Gate) StartTimer() tea.Cmd {
	if g.state == gateDisarmed {
		return nil
	}
	return g.enterState(gateWaiting, g.idleTimeout)
}

// Deactivate stops the timer while another prompt is prepared.
func (g *Gate) Deactivate() {
	g.lastKeyTime = time.Now()
	if g.state != gateDisarmed {
		g.state, g.timerID = gateInactive, nil
	}
}

// DisableConfirmation permanently disables confirmation, after an unexpected key or a paste.
func (g *Gate) DisableConfirmation() { g.state, g.timerID = gateDisarmed, nil }

// HandleKey processes a key that the dialog does not handle itself.
func (g *Gate) HandleKey(keyPress tea.KeyPressMsg, command keys.Command) tea.Cmd {
	interval := time.Since(g.lastKeyTime)
	idleTimeout := computeIdleTimeout(interval)
	g.lastKeyTime = time.Now()
	switch {
	case g.state == gateDisarmed:
	case g.state == gateConfirming || (command != keys.Confirm && !isMovement(command)):
		g.DisableConfirmation()
	case command == keys.Confirm && g.state == gateArmed && interval > maxKeyInterval && g.idleTimeout == armDelay:
		// No typed text precedes the key, so it is not part of a word.
		return g.enterState(gateConfirming, 0)
	case command == keys.Confirm && g.state == gateArmed:
		return g.enterState(gateConfirming, max(idleTimeout, g.idleTimeout))
	case command == keys.Confirm || keyPress.Text != "":
		// Letters bound to scrolling also occur in words, as k does in "sky".
		g.idleTimeout = max(g.idleTimeout, idleTimeout)
		g.wasConfirmKeyEarly = command == keys.Confirm
		if g.state != gateInactive {
			return g.StartTimer()
		}
	}
	return nil
}

// Update processes any other message, and reports whether the confirmation is complete.
func (g *Gate) Update(msg tea.Msg) (cmd tea.Cmd, isConfirmed bool) {
	switch msg := msg.(type) {
	case TypingMsg:
		g.idleTimeout = max(g.idleTimeout, time.Duration(msg))
		if g.state == gateWaiting {
			return g.StartTimer(), false
		}
	case timerMsg:
		if msg.timerID == g.timerID && g.state == gateWaiting {
			g.state, g.wasConfirmKeyEarly = gateArmed, false
		}
		return nil, msg.timerID == g.timerID && g.state == gateConfirming
	}
	return nil, false
}

func (g *Gate) enterState(state gateState, idleTimeout time.Duration) tea.Cmd {
	timerID := new(int)
	g.state, g.timerID = state, timerID
	return tea.Tick(idleTimeout, func(time.Time) tea.Msg { return timerMsg{timerID} })
}

// FormatStatus describes the gate's state, or returns nil if the footer's hints suffice.
func (g *Gate) FormatStatus(keyMap *keys.Map) text.Line {
	switch {
	case g.state == gateDisarmed:
		const format = "A stray key or a paste came, so nothing is done. Press %s and start again."
		return text.Warning.Render(fmt.Sprintf(format, keyMap.GetKey(keys.Back)))
	case g.state == gateConfirming:
		return text.Accent.Render("Starting in a moment. Any key stops it.")
	case g.wasConfirmKeyEarly:
		return text.Info.Render(
			"That was too soon to count. Wait a moment, then press " + keyMap.GetKey(keys.Confirm) + ".",
		)
	default:
		return nil
	}
}

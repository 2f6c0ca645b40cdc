package confirm

import (
	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
)

func (m *Model) handlePaste(msg tea.PasteMsg) {
	switch {
	case m.reasonInput.Focused():
		m.reasonInput.HandleInput(msg)
	case m.nameInput.Focused():
		m.nameInput.HandleInput(msg)
	default:
		m.hasUnexpectedText = true
		m.gate.DisableConfirmation()
	}
}

func (m *Model) handleKey(msg tea.KeyPressMsg) (cmd tea.Cmd, isClosed bool) {
	command := m.keyMap.Lookup(msg, keys.InDialog)
	switch {
	case m.gate.IsConfirming():
		// The dialog stays open even for a cancel key, because closing it would suggest that the action has started.
		m.hasUnexpectedText = true
		m.gate.DisableConfirmation()
	case m.reasonInput.Focused() && (msg.Code == tea.KeyEnter || msg.Code == tea.KeyEscape):
		// The reasonInput value can be part of unintended typing, so the new gate requires a longer idle period.
		m.reasonInput.Blur()
		m.gate = NewGate()
		m.gate.Update(TypingMsg(2 * minIdleTimeout))
		return m.startPlanning(), false
	case m.reasonInput.Focused():
		m.reasonInput.HandleInput(msg)
	case m.hasDiff() && m.isDiffKey(msg, command):
		// The diff key can be a letter of a word, so the gate treats it as a scroll key.
		m.toggleDiff()
		return m.gate.HandleKey(msg, keys.Down), false
	case m.diff != nil && command == keys.Back:
		m.toggleDiff()
	case m.nameInput.Focused() && (msg.Code == tea.KeyEnter || msg.Text != "" || command == ""):
		isSubmitted := m.nameInput.HandleInput(msg)
		if name, id := m.nameInput.Value(), m.ids[0]; isSubmitted && (name == id.Name || name == id.String()) {
			return m.submitPlans(), true
		}
	case m.diff != nil && msg.Code == tea.KeyEnter:
		// Enter scrolls a diff as it does in less, and does not disarm the gate.
		m.pager.HandleMovement(keys.Down)
		return m.gate.HandleKey(msg, keys.Down), false
	case command == keys.Back || command == keys.Cancel || command == keys.Quit:
		return nil, true
	case command == keys.Option && m.decisions != nil && len(m.variants) > 1:
		m.variantIndex = (m.variantIndex + 1) % len(m.variants)
		return m.startPlanning(), false
	case command == keys.Reason && m.acceptsReason():
		m.reasonInput.Focus()
	case command == keys.Confirm && m.gate.IsArmed() && !m.acceptsConfirmKey():
	default:
		cmd = m.gate.HandleKey(msg, command)
		m.hasUnexpectedText = m.hasUnexpectedText || (m.gate.IsDisarmed() && msg.Code != tea.KeyEnter)
		m.pager.HandleMovement(command)
	}
	return cmd, false
}

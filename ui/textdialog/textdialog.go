// Package textdialog is a dialog of scrollable text, with an optional confirmation.
package textdialog

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/confirm"
	"hrtop/ui/pager"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

const maxWidth = 124

// Model is the state of the dialog.
type Model struct {
	title       string
	keyMap      *keys.Map
	renderLines func(width int) []text.Line
	pager       pager.Model
	// onConfirm is nil unless the dialog accepts the confirm key.
	onConfirm tea.Cmd
	gate      confirm.Gate
}

// New returns a dialog that calls renderLines for each frame.
func New(title string, keyMap *keys.Map, renderLines func(width int) []text.Line) *Model {
	return &Model{title: title, keyMap: keyMap, renderLines: renderLines}
}

// RequestConfirmation makes the confirm key close the dialog and run onConfirm. The returned command starts the gate's
// timer.
func (m *Model) RequestConfirmation(onConfirm tea.Cmd) tea.Cmd {
	m.onConfirm = onConfirm
	m.gate = confirm.NewGate()
	return m.gate.StartTimer()
}

// Update handles a message, and reports whether the dialog has closed.
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd, isClosed bool) {
	switch msg := msg.(type) {
	case pager.ScrollMsg:
		m.pager.ScrollBy(int(msg))
	case tea.KeyPressMsg:
		return m.handleKey(msg)
	case tea.PasteMsg:
		m.gate.DisableConfirmation()
	default:
		cmd, isConfirmed := m.gate.Update(msg)
		if isConfirmed {
			return m.onConfirm, true
		}
		return cmd, false
	}
	return nil, false
}

func (m *Model) handleKey(msg tea.KeyPressMsg) (cmd tea.Cmd, isClosed bool) {
	if m.gate.IsConfirming() {
		m.gate.DisableConfirmation()
		return nil, false
	}
	command := m.keyMap.Lookup(msg, keys.InDialog)
	listCommand := m.keyMap.Lookup(msg, keys.InList)
	isToggleKey := listCommand == keys.Help || listCommand == keys.ActionLog
	if isToggleKey || command == keys.Back || command == keys.Quit || command == keys.Cancel {
		return nil, true
	}
	m.pager.HandleMovement(command)
	if m.onConfirm == nil {
		return nil, false
	}
	return m.gate.HandleKey(msg, command), false
}

// View renders the dialog within width and height.
func (m *Model) View(width, height int) []text.Line {
	width = min(width, maxWidth)
	innerWidth := width - text.BoxHorizontalOverhead
	lines := m.renderLines(innerWidth - pager.GutterWidth)
	if status := m.gate.FormatStatus(m.keyMap); status != nil && m.onConfirm != nil {
		lines = append(append(lines, nil), status.Wrap(innerWidth-pager.GutterWidth)...)
	}
	m.pager.Resize(innerWidth, max(1, min(len(lines), height-text.BoxVerticalOverhead)))
	m.pager.SetContent(pager.Content{Lines: lines})
	var hints []key.Help
	if m.gate.IsArmed() {
		hints = m.keyMap.ListHints(keys.Confirm)
	}
	hints = append(hints, key.Help{Key: m.keyMap.GetKey(keys.Back), Desc: "close"})
	var position text.Line
	if visibleRange := m.pager.FormatPosition(); visibleRange != "" {
		position = text.Dim.Render("↓↑ " + visibleRange)
	}
	footer := text.JustifyEnds(
		text.Join(text.NewPadding(pager.GutterWidth), report.FormatHints(hints, innerWidth)), position, innerWidth,
	)
	return text.DrawBox(text.Accent.Render(m.title), m.pager.View(), footer, width)
}

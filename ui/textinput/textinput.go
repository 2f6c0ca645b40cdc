// Package textinput is a single-line text input that renders as a text.Line.
package textinput

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"hrtop/ui/text"
)

// Model is the Bubbles text input with cursor blinking disabled, so that an idle screen produces no output.
type Model struct{ textinput.Model }

// New returns an empty input without focus.
func New() Model {
	input := textinput.New()
	input.CharLimit = 300
	input.SetVirtualCursor(false)
	return Model{input}
}

// HandleInput processes a key or a paste. It discards the returned command, which only blinks or reads the clipboard.
func (m *Model) HandleInput(msg tea.Msg) { m.Model, _ = m.Update(msg) }

// RenderLine renders the value, with a cursor if the input has focus.
func (m *Model) RenderLine() text.Line {
	if !m.Focused() {
		return text.Bold.Render(m.Value())
	}
	runes := []rune(m.Value() + " ")
	cursor := m.Position()
	return text.Join(
		text.Bold.Render(string(runes[:cursor])),
		text.Badge.Render(string(runes[cursor])),
		text.Bold.Render(string(runes[cursor+1:])),
	)
}

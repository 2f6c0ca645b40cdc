package screen

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"hrtop/ui/confirm"
	"hrtop/ui/text"
)

// Dialog is a modal box that is drawn over the page.
type Dialog interface {
	Update(tea.Msg) (cmd tea.Cmd, isClosed bool)
	View(width, height int) []text.Line
}

// dialogScreen adapts a Dialog to Screen.
type dialogScreen struct {
	dialog Dialog
	stack  *Stack
}

// ShowDialog pushes dialog, and removes it again when its Update reports that it has closed.
func (s *Stack) ShowDialog(dialog Dialog) tea.Cmd {
	screen := &dialogScreen{dialog: dialog, stack: s}
	s.Push(screen)
	if s.idleTimeout == 0 {
		return nil
	}
	return screen.Update(confirm.TypingMsg(s.idleTimeout))
}

// FindDialog returns the topmost screen if it is a Dialog, or nil.
func (s *Stack) FindDialog() Dialog {
	if screen, ok := s.Top().(*dialogScreen); ok {
		return screen.dialog
	}
	return nil
}

func (*dialogScreen) CapturesKeys() bool      { return true }
func (*dialogScreen) ListBindings() []Binding { return nil }
func (*dialogScreen) ListHints() []key.Help   { return nil }

func (d *dialogScreen) Update(msg tea.Msg) tea.Cmd {
	cmd, isClosed := d.dialog.Update(msg)
	if isClosed {
		d.stack.Remove(d)
	}
	return cmd
}

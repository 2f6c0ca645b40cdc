package overview

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/pager"
	"hrtop/ui/screen"
)

// findingsPane is the screen that binds the movement keys to the findings. The overview's other bindings stay active.
type findingsPane struct {
	page  *Page
	pager pager.Model
}

func (p *Page) focusFindings() {
	p.findingsPane = &findingsPane{page: p}
	p.findingsPane.pager.Reset(false)
	p.Stack.Push(p.findingsPane)
}

func (p *Page) blurFindings() { p.Stack.Remove(p.findingsPane) }

func (f *findingsPane) Close()                { f.page.findingsPane = nil }
func (*findingsPane) CapturesKeys() bool      { return false }
func (f *findingsPane) ListHints() []key.Help { return f.page.ListHints() }

func (f *findingsPane) ListBindings() (bindings []screen.Binding) {
	for _, command := range []keys.Command{keys.Back, keys.Quit, keys.NextPane, keys.PrevPane} {
		bindings = append(bindings, screen.NewBinding(command, f.page.blurFindings))
	}
	for _, command := range []keys.Command{keys.Up, keys.Down, keys.Top, keys.Bottom, keys.PageUp, keys.PageDown} {
		bindings = append(bindings, screen.NewBinding(command, func() { f.pager.HandleMovement(command) }))
	}
	return bindings
}

func (f *findingsPane) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case pager.ScrollMsg:
		f.pager.ScrollBy(int(msg))
	case tea.MouseClickMsg:
		return f.page.Update(msg)
	}
	return nil
}

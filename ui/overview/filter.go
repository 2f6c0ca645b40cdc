package overview

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"hrtop/ui/pager"
	"hrtop/ui/screen"
)

// filterPrompt is the screen that captures all keys while the filter is edited.
type filterPrompt struct{ page *Page }

func (p *Page) focusFilter() {
	p.blurFindings()
	p.filter.Focus()
	p.Stack.Push(filterPrompt{p})
}

func (f filterPrompt) Close()                       { f.page.filter.Blur() }
func (filterPrompt) CapturesKeys() bool             { return true }
func (filterPrompt) ListBindings() []screen.Binding { return nil }

func (filterPrompt) ListHints() []key.Help {
	return []key.Help{{Key: "enter", Desc: "keep"}, {Key: "esc", Desc: "clear"}}
}

func (f filterPrompt) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case pager.ScrollMsg, tea.MouseClickMsg:
		return f.page.Update(msg)
	case tea.PasteMsg:
		f.page.filter.HandleInput(msg)
	case tea.KeyPressMsg:
		f.handleKey(msg)
	default:
		return nil
	}
	f.page.list.SetFilter(f.page.filter.Value())
	return nil
}

func (f filterPrompt) handleKey(msg tea.KeyPressMsg) {
	switch msg.Code {
	case tea.KeyEscape:
		f.page.filter.Reset()
		f.page.Stack.Remove(f)
	case tea.KeyEnter:
		f.page.Stack.Remove(f)
	case tea.KeyUp, tea.KeyDown, tea.KeyPgUp, tea.KeyPgDown:
		f.page.Update(msg)
	default:
		f.page.filter.HandleInput(msg)
	}
}

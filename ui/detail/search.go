package detail

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/text"
)

// IsTyping reports whether the search input has focus.
func (m *Model) IsTyping() bool { return m.searchInput.Focused() }

func (m *Model) startSearch() {
	m.endSearch()
	m.searchInput.Focus()
}

func (m *Model) endSearch() {
	m.searchInput.Reset()
	m.searchInput.Blur()
	m.pager.SetQuery("")
}

func (m *Model) handleSearchInput(msg tea.Msg) {
	pressed, _ := msg.(tea.KeyPressMsg)
	switch pressed.Code {
	case tea.KeyEnter:
		m.searchInput.Blur()
	case tea.KeyEscape:
		m.endSearch()
	default:
		m.searchInput.HandleInput(msg)
		if m.searchInput.Value() != m.pager.Query() {
			m.pager.SetQuery(m.searchInput.Value())
		}
	}
}

func (m *Model) moveMatch(delta int) tea.Cmd {
	if m.pager.Query() == "" {
		return emitNotice("Search first, with %s.", m.options.Keys.GetKey(keys.Search))
	}
	if _, total := m.pager.CountMatches(); total == 0 {
		return emitNotice("Nothing matches.")
	}
	m.pager.MoveMatch(delta)
	return nil
}

func (m *Model) renderSearchLine() text.Line {
	var result text.Line
	if current, total := m.pager.CountMatches(); total > 0 {
		result = text.Dim.Render(fmt.Sprintf("  %d of %d", current, total))
	} else if m.pager.Query() != "" {
		result = text.Warning.Render("  no match")
	}
	return text.Join(text.Hotkey.Render("/"), m.searchInput.RenderLine(), result)
}

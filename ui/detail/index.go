package detail

import tea "charm.land/bubbletea/v2"

// toggleIndex switches from a diff to the index of its objects, or from the index to the selected object.
func (m *Model) toggleIndex() tea.Cmd {
	state := m.state
	switch {
	case state.diffPager != nil:
		selected := m.getSelectedRevision()
		m.closeIndex()
		if selected < len(state.page.Index) {
			m.pager.JumpToLine(state.page.Index[selected].Line)
		}
	case len(state.page.Index) == 0:
		return emitNotice("No object differs.")
	default:
		state.diffPager = new(m.pager)
		m.pager.Reset(false)
		m.setPage(state.page)
	}
	return nil
}

func (m *Model) closeIndex() {
	m.pager, m.state.diffPager = *m.state.diffPager, nil
	m.setPage(m.state.page)
}

package detail

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/model"
	"hrtop/ui/notice"
)

func (m *Model) handleCommand(command keys.Command) tea.Cmd {
	state := m.state
	switch command {
	case keys.Open:
		return m.openSelection()
	case keys.Diff, keys.Values, keys.Manifest, keys.Resources, keys.Events, keys.Logs, keys.Chain, keys.YAML:
		return m.jumpToTab(&tabs[findTabIndex(command)])
	case keys.NextPane:
		return m.openTab(&tabs[(findTabIndex(state.tab.command)+1)%len(tabs)], 0)
	case keys.PrevPane:
		return m.openTab(&tabs[(findTabIndex(state.tab.command)+len(tabs)-1)%len(tabs)], 0)
	case keys.Variant:
		if state.log != nil {
			return m.switchLog(state.log.TargetIndex, (state.variantIndex+1)%len(state.tab.views))
		}
		if len(state.tab.views) == 1 {
			return emitNotice("%s has only this view.", state.tab.title)
		}
		return m.openTab(state.tab, (state.variantIndex+1)%len(state.tab.views))
	case keys.Older:
		return m.stepSelection(-1)
	case keys.Newer:
		return m.stepSelection(1)
	case keys.Mark:
		return m.toggleMark()
	case keys.Reveal:
		return m.toggleReveal()
	case keys.Copy:
		return m.copyPage()
	case keys.Search:
		m.startSearch()
	case keys.NextMatch:
		return m.moveMatch(1)
	case keys.PrevMatch:
		return m.moveMatch(-1)
	case keys.Wrap:
		m.pager.ToggleWrap()
	default:
		m.pager.HandleMovement(command)
	}
	return nil
}

func emitMessage(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }

func emitNotice(format string, args ...any) tea.Cmd {
	return emitMessage(notice.Msg(fmt.Sprintf(format, args...)))
}

func (m *Model) openSelection() tea.Cmd {
	switch command := m.state.tab.command; {
	case command == keys.Resources && m.state.log == nil:
		return m.openSelectedLog()
	case command == keys.Diff:
		return m.toggleIndex()
	case command == keys.Open:
		return m.jumpToTab(&tabs[findTabIndex(keys.Diff)])
	case command == keys.Chain:
		name, _ := m.pager.Selected()
		if id, ok := m.state.releases[name]; ok {
			return emitMessage(OpenReleaseMsg{id})
		}
		return emitNotice("Only the other releases in the tree can be opened.")
	default:
		return emitNotice("Nothing opens from here.")
	}
}

// jumpToTab opens a tab by its key. From History, it keeps the selected revision.
func (m *Model) jumpToTab(target *tab) tea.Cmd {
	if target == m.state.tab {
		return nil
	}
	if m.state.log != nil && target.command == keys.Resources {
		m.closeLog()
		return nil
	}
	if selected := m.getSelectedRevision(); m.isOnHistoryTab() && target.views[0].isPerRevision && selected != 0 {
		if m.release.FindRevision(selected) == nil {
			return emitNotice("Helm's storage has no record of v%d to show.", selected)
		}
		m.revision = selected
		if selected == m.release.GetNewestRecord().Revision ||
			(selected == m.markedRevision && target.command == keys.Diff) {
			m.revision = 0
		}
	}
	return m.openTab(target, 0)
}

func (m *Model) toggleMark() tea.Cmd {
	switch selected := m.getSelectedRevision(); {
	case !m.isOnHistoryTab():
		return emitNotice("Revisions are marked on the History tab.")
	case m.release.FindRevision(selected) == nil:
		return emitNotice("Only a revision in Helm's storage can be compared.")
	case selected == m.markedRevision:
		m.markedRevision = 0
	default:
		m.markedRevision = selected
	}
	m.redrawPage()
	return nil
}

// stepSelection selects the adjacent container of a log, or else the adjacent revision.
func (m *Model) stepSelection(delta int) tea.Cmd {
	if m.state.log != nil {
		return m.stepContainer(delta)
	}
	return m.stepRevision(-delta)
}

// stepRevision moves by delta in Release.Records, which is sorted newest first.
func (m *Model) stepRevision(delta int) tea.Cmd {
	state, records := m.state, m.release.Records
	if !state.getView().isPerRevision {
		return emitNotice("This view does not show one revision.")
	}
	index := max(0, slices.IndexFunc(records, func(r model.Record) bool { return r.Revision == m.revision })) + delta
	switch {
	case index < 0:
		return emitNotice("There is no newer revision.")
	case index >= len(records):
		return emitNotice("There is no older revision.")
	case index == 0:
		m.revision = 0
	default:
		m.revision = records[index].Revision
	}
	return m.openTab(state.tab, state.variantIndex)
}

// toggleReveal keeps the scroll position. When masking is re-enabled, the unmasked page is discarded before the read
// completes.
func (m *Model) toggleReveal() tea.Cmd {
	state := m.state
	if state.getView().draw != nil {
		state.isRevealed = !state.isRevealed
		m.redrawPage()
		return nil
	}
	m.replaceView(state.tab, state.variantIndex, !state.isRevealed)
	return m.refreshView()
}

func (m *Model) copyPage() tea.Cmd {
	state := m.state
	if state.isWaiting() {
		return emitNotice("There is nothing to copy yet.")
	}
	description := fmt.Sprintf("%s of %s", state.tab.title, m.release.ID)
	displayedPage := state.page
	if state.isRevealed {
		description += ", with its secrets"
	}
	return func() tea.Msg { return CopyMsg{Description: description, Text: displayedPage.FormatPlainText()} }
}

package detail

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/inspect"
	"hrtop/ui/page"
)

// pollDelayPerPod increases the poll interval for a namespace with thousands of pods.
const pollDelayPerPod = 10 * time.Millisecond

func computePollInterval(pods inspect.PodListing) time.Duration {
	return time.Duration(pods.ListedCount) * pollDelayPerPod
}

func readPods(m *Model) tea.Cmd {
	state := m.state
	owners := page.ListPodOwners(m.release)
	if len(owners) == 0 {
		state.isLoading, state.isReady = false, true
		return nil
	}
	// The objects are displayed while their pods are listed.
	state.isReady = true
	inspector := m.options.GetObjectInspector(m.release)
	return func() tea.Msg {
		pods := inspector.ListPods(state.ctx, owners)
		return resultMsg{state, func(m *Model) tea.Cmd {
			state.pods = pods
			state.minPollInterval = computePollInterval(pods)
			m.redrawPage()
			return m.finishLoad(true)
		}}
	}
}

func drawResources(m *Model, input page.Input) page.Page {
	resources := page.FormatResources(input, m.state.pods)
	m.state.rows = resources.Rows
	return resources.Page
}

// getSelectedRow returns the row under the cursor of the Resources tab.
func (m *Model) getSelectedRow() (page.ResourceRow, bool) {
	name, _ := m.pager.Selected()
	row, ok := m.state.rows[name]
	return row, ok
}

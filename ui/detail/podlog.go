package detail

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/inspect"
	"hrtop/ui/page"
	"hrtop/ui/pager"
)

// podLogTab is opened from a row of the Resources tab, and has no entry in the tab bar.
var podLogTab = tab{"Log", keys.Resources, []view{
	liveLog:  {name: "live", draw: drawPodLog, stream: followPodLog, wrapsLines: true, isPolled: true},
	crashLog: {name: "before the crash", draw: drawPodLog, stream: followPodLog, wrapsLines: true, isPolled: true},
}}

const (
	liveLog = iota
	crashLog
)

// podLog is the state of a container log view.
type podLog struct {
	page.LogState
	origin   *logOrigin
	position logPosition
}

// logOrigin is the state of the Resources tab when a log was opened from it.
type logOrigin struct {
	row   page.ResourceRow
	pods  inspect.PodListing
	pager pager.Model
}

func drawPodLog(m *Model, input page.Input) page.Page {
	log := m.state.log
	m.pager.ShiftViewport(log.Buffer.TakeEvictedCount())
	return page.FormatPodLog(input, &log.LogState, m.state.isRevealed)
}

func (m *Model) openSelectedLog() tea.Cmd {
	row, ok := m.getSelectedRow()
	hr := m.release.HelmRelease
	switch {
	case !ok && hr != nil && hr.Spec.KubeConfig != nil && m.release.Cluster == "":
		return emitNotice("Its pods are in another cluster. Name that with --storage-context.")
	case !ok || !inspect.HasPods(row.Object.Kind):
		return emitNotice("Only a workload, a Job, a pod or a hook has a log.")
	}
	origin := &logOrigin{row: row, pods: m.state.pods, pager: m.pager}
	logState := page.LogState{Owner: row.Object.Ref}
	variant := selectLogTarget(&logState, origin.pods.Groups[row.Object.Ref].Pods, row.Pod)
	return m.openLog(origin, logState, variant)
}

// selectLogTarget lists all containers in state.Targets, and selects the first of the named pod, or else of the first
// pod.
func selectLogTarget(logState *page.LogState, pods []inspect.Pod, name string) (variant int) {
	for _, pod := range pods {
		for _, container := range pod.Containers {
			logState.Targets = append(logState.Targets, page.LogTarget{Pod: pod.Key, Container: container})
		}
	}
	index := slices.IndexFunc(logState.Targets, func(target page.LogTarget) bool { return target.Pod.Name == name })
	logState.TargetIndex = max(0, index)
	return getDefaultLogVariant(logState.Targets, logState.TargetIndex)
}

func getDefaultLogVariant(targets []page.LogTarget, index int) int {
	if len(targets) > 0 && targets[index].HasCrashed {
		return crashLog
	}
	return liveLog
}

func (m *Model) openLog(origin *logOrigin, logState page.LogState, variant int) tea.Cmd {
	m.replaceView(&podLogTab, variant, false)
	m.state.log = &podLog{LogState: logState, origin: origin}
	m.state.isReady = true
	m.pager.Reset(m.state.getView().wrapsLines)
	done := m.state.ctx.Done()
	return tea.Batch(m.refreshView(), func() tea.Msg { <-done; return logClosedMsg{} })
}

// logClosedMsg starts the reads of the view that replaces a log, because NavigateBack returns no command.
type logClosedMsg struct{}

func (m *Model) switchLog(index, variant int) tea.Cmd {
	log := m.state.log
	return m.openLog(log.origin, page.LogState{Owner: log.Owner, Targets: log.Targets, TargetIndex: index}, variant)
}

func (m *Model) stepContainer(delta int) tea.Cmd {
	log := m.state.log
	if len(log.Targets) < 2 {
		return emitNotice("There is no other container.")
	}
	index := (log.TargetIndex + delta + len(log.Targets)) % len(log.Targets)
	return m.switchLog(index, getDefaultLogVariant(log.Targets, index))
}

// closeLog restores the Resources tab.
func (m *Model) closeLog() {
	origin := m.state.log.origin
	m.replaceView(&tabs[findTabIndex(keys.Resources)], 0, false)
	m.state.pods, m.pager = origin.pods, origin.pager
	m.searchInput.SetValue(m.pager.Query())
	m.redrawPage()
}

package detail

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/desired"
	"hrtop/kube/preview"
	"hrtop/ui/page"
)

// readPreview displays the rendered diff first, and adds the verdict when the dry run completes.
func readPreview(m *Model) tea.Cmd {
	state := m.state
	release := desired.NewRelease(m.release)
	options := preview.Options{Reveal: state.isRevealed}
	return func() tea.Msg {
		renderedPreview := m.options.Previewer.RenderRelease(state.ctx, release, options)
		layout, err := page.NewPreview(renderedPreview)
		return resultMsg{state, func(m *Model) tea.Cmd {
			state.isReady = true
			if err != nil {
				m.setPage(page.FormatError(err, m.getBodyWidth()))
				return m.finishLoad(false)
			}
			m.setPage(layout.FormatPage(renderedPreview, true, m.getBodyWidth()))
			return func() tea.Msg {
				checked := m.options.Previewer.DryRunRelease(state.ctx, release, renderedPreview, options)
				return resultMsg{state, func(m *Model) tea.Cmd {
					m.setPage(layout.FormatPage(checked, true, m.getBodyWidth()))
					return m.finishLoad(false)
				}}
			}
		}}
	}
}

// getSpecDigests identifies the chart and the values. Values that have not been checked yet count as unchanged.
func (m *Model) getSpecDigests() (chart, values string) {
	if source := m.release.GetChartSource(); source != nil {
		chart = fmt.Sprint(source.Status.Artifact.Digest, source.Status.ObservedGeneration)
	}
	switch check, last := m.release.Values, m.state.loadedKey; {
	case check == nil && last != nil:
		values = last.values
	case check != nil && (len(check.ChangedSources) > 0 || check.Invalid):
		values = check.Digest
	}
	return chart, values
}

package detail

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/secret"
	"hrtop/ui/page"
)

const pollInterval = 3 * time.Second

// resultMsg delivers the result of a background read to the viewState that started it.
type resultMsg struct {
	state *viewState
	apply func(*Model) tea.Cmd
}

// cacheKey holds the fields of a release that a read depends on. The read is repeated only if they change.
type cacheKey struct {
	records, status, owners, chart, values string
	generation                             int64
	visibility                             model.Visibility
}

func newCacheKey(release *model.Release, records []model.Record, withStatus bool) cacheKey {
	var versions strings.Builder
	for _, rec := range records {
		fmt.Fprintln(&versions, rec.Secret, rec.UID, rec.ResourceVersion)
	}
	key := cacheKey{records: versions.String(), visibility: release.Visibility}
	if release.HelmRelease != nil {
		key.generation = release.HelmRelease.Meta.Generation
		if withStatus {
			key.status = release.HelmRelease.Meta.ResourceVersion
		}
	}
	return key
}

// refreshView redraws the view, and reloads it if its cacheKey has changed.
func (m *Model) refreshView() tea.Cmd {
	state := m.state
	var loadCmd tea.Cmd
	key := newCacheKey(m.release, m.release.Records, state.getView().dependsOnStatus)
	if state.getView().dependsOnOwners {
		key.owners = fmt.Sprint(page.ListPodOwners(m.release))
	}
	if state.getView().dependsOnSpec {
		key.chart, key.values = m.getSpecDigests()
	}
	// Masking requires the Kustomization, which names the Secrets substituted into the values.
	canMask := !slices.ContainsFunc(m.release.ParentKustomizations, (*model.ParentKustomization).IsLoading)
	if canMask && (state.loadedKey == nil || key != *state.loadedKey) {
		state.loadedKey = &key
		loadCmd = m.loadView()
	}
	m.redrawPage()
	return loadCmd
}

// loadView starts the view's read. A read in progress completes first, so that frequent updates cannot starve the view.
func (m *Model) loadView() tea.Cmd {
	state := m.state
	view := state.getView()
	if view.read == nil && view.stream == nil {
		return nil
	}
	state.isStale = state.isLoading
	if state.isStale {
		return nil
	}
	state.isLoading = true
	if view.stream != nil {
		return view.stream(m)
	}
	request := readRequest{
		inspector: m.options.Inspector,
		query: inspect.RevisionQuery{
			Release:  m.release,
			Revision: m.revision,
			Base:     m.markedRevision,
			Reveal:   state.isRevealed,
		},
		input: page.Input{Release: m.release, Now: m.options.Now(), Width: m.getBodyWidth()},
	}
	return func() tea.Msg {
		result, err := view.read(state.ctx, request)
		if err != nil {
			result = page.FormatError(err, request.input.Width)
		}
		return resultMsg{state, func(m *Model) tea.Cmd {
			state.isReady = true
			m.setPage(result.ReflowToWidth(m.getBodyWidth()))
			return m.finishLoad(view.isPolled || err != nil)
		}}
	}
}

// finishLoad ends a read. It reloads immediately if the release changed meanwhile, or after the poll interval if
// shouldPoll is set.
func (m *Model) finishLoad(shouldPoll bool) tea.Cmd {
	state := m.state
	state.isLoading = false
	if state.isStale {
		return m.loadView()
	}
	if !shouldPoll || state.isPollScheduled {
		return nil
	}
	state.isPollScheduled = true
	interval := max(pollInterval, state.minPollInterval)
	return func() tea.Msg {
		select {
		case <-state.ctx.Done():
			return nil
		case <-time.After(interval):
			return resultMsg{state, func(m *Model) tea.Cmd {
				state.isPollScheduled = false
				return m.loadView()
			}}
		}
	}
}

// redrawPage formats the page again from the loaded data.
func (m *Model) redrawPage() {
	switch state := m.state; {
	case state.getView().draw != nil:
		release := *m.release
		if state.isRevealed {
			release.Masker = secret.NewPassthroughMasker()
		}
		m.setPage(state.getView().draw(m, page.Input{Release: &release, Now: m.options.Now(), Width: m.getBodyWidth()}))
	case state.isReady:
		m.setPage(state.page.ReflowToWidth(m.getBodyWidth()))
	}
}

func (m *Model) setPage(p page.Page) {
	m.state.page = p
	m.state.drawTime = m.options.Now()
	m.pager.Resize(m.width, m.getBodyHeight())
	// The rows are briefly absent whenever the release changes, so the selection is saved and restored.
	selected, hadRows := m.pager.Selected()
	if m.state.diffPager != nil {
		p = p.BuildIndexPage()
	}
	m.pager.SetContent(p.Content)
	if hadRows {
		m.state.selectedAnchor = selected
	} else {
		m.pager.SelectAnchor(m.state.selectedAnchor)
	}
}

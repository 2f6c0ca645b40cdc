// Package detail is the tabbed view of one release.
package detail

import (
	"context"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/desired"
	"hrtop/kube/inspect"
	"hrtop/kube/preview"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/ui/page"
	"hrtop/ui/pager"
	"hrtop/ui/textinput"
)

// Options holds the dependencies of the tabs. Its functions are called from Update and View only.
type Options struct {
	Inspector *inspect.Inspector
	// GetObjectInspector returns the inspector for the cluster in which a release's pods run.
	GetObjectInspector func(*model.Release) *inspect.Inspector
	Previewer          Previewer
	Keys               *keys.Map
	Now                func() time.Time
	// FindRelease returns a known HelmRelease, or nil.
	FindRelease func(model.Key) *model.Release
	// ListDependents returns the releases whose dependsOn contains the key.
	ListDependents func(model.Key) []*model.Release
}

// Previewer is the subset of preview.Previewer that the Diff tab calls.
type Previewer interface {
	RenderRelease(context.Context, desired.Release, preview.Options) *changeset.Preview
	DryRunRelease(context.Context, desired.Release, *changeset.Preview, preview.Options) *changeset.Preview
}

// CopyMsg requests that Text be copied to the clipboard.
type CopyMsg struct{ Description, Text string }

// OpenReleaseMsg requests that another release be opened.
type OpenReleaseMsg struct{ ID model.ID }

// Model is the state of the tabs of one release.
type Model struct {
	options       Options
	ctx           context.Context
	cancel        context.CancelFunc
	release       *model.Release
	width, height int

	// markedRevision is the base of the diff, and revision is the displayed one. Zero selects the default.
	markedRevision, revision int

	state       *viewState
	pager       pager.Model
	searchInput textinput.Model
}

// viewState is the state of the open view. Switching views cancels ctx, and later results are discarded.
type viewState struct {
	ctx    context.Context
	cancel context.CancelFunc
	tab    *tab
	// variantIndex is an index into tab.views.
	variantIndex int
	isRevealed   bool

	page page.Page
	// diffPager saves the diff's scroll position while its index is displayed.
	diffPager *pager.Model
	drawTime  time.Time
	// isReady means that the first read has completed.
	isReady bool
	// isLoading means that a read is in progress, isStale that another read must follow, and isPollScheduled that the
	// poll timer is running.
	isLoading, isStale, isPollScheduled bool
	loadedKey                           *cacheKey
	// minPollInterval is the minimum time between two expensive reads.
	minPollInterval time.Duration
	// selectedAnchor is the name of the anchor that was last selected.
	selectedAnchor string

	events    []inspect.Event
	logs      []inspect.LogLine
	streamErr error
	releases  map[string]model.ID
	pods      inspect.PodListing
	rows      map[string]page.ResourceRow
	// log is nil unless a container's log is open.
	log *podLog
}

func (s *viewState) getView() *view { return &s.tab.views[s.variantIndex] }

// isWaiting reports whether the view has no content yet. A log is displayed incrementally.
func (s *viewState) isWaiting() bool { return !s.isReady && s.isLoading && s.tab.command != keys.Logs }

// New opens a release on the tab that the command selects, or on History for any other command.
func New(ctx context.Context, options Options, release *model.Release, tab keys.Command) (*Model, tea.Cmd) {
	m := &Model{options: options, release: release, width: 80, height: 24, searchInput: textinput.New()}
	m.ctx, m.cancel = context.WithCancel(ctx)
	return m, m.openTab(&tabs[max(0, findTabIndex(tab))], 0)
}

func (m *Model) openTab(t *tab, variant int) tea.Cmd {
	m.replaceView(t, variant, false)
	m.pager.Reset(m.state.getView().wrapsLines)
	return m.refreshView()
}

// replaceView cancels the open view and creates the state of the next. isRevealed applies to that view only.
func (m *Model) replaceView(t *tab, variant int, isRevealed bool) {
	if m.state != nil {
		m.state.cancel()
	}
	m.state = &viewState{tab: t, variantIndex: variant, isRevealed: isRevealed}
	m.state.ctx, m.state.cancel = context.WithCancel(m.ctx)
}

// SetRelease updates the tabs with a newer state of the release.
func (m *Model) SetRelease(release *model.Release) tea.Cmd {
	m.release = release
	if release.FindRevision(m.markedRevision) == nil {
		m.markedRevision = 0
	}
	return m.refreshView()
}

// RedrawChain redraws the Chain tab, which depends on other releases, if it is open.
func (m *Model) RedrawChain() {
	if m.state.tab.command == keys.Chain {
		m.redrawPage()
	}
}

// Resize sets the size of the tab bar and the body together.
func (m *Model) Resize(width, height int) {
	if width != m.width || height != m.height {
		m.width, m.height = width, height
		m.redrawPage()
	}
}

// Update handles a key, a scroll message or the result of a read.
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		if m.IsTyping() {
			m.handleSearchInput(msg)
			return nil
		}
		return m.handleCommand(m.options.Keys.Lookup(msg, keys.InDetail))
	case tea.PasteMsg:
		if m.IsTyping() {
			m.handleSearchInput(msg)
		}
	case pager.ScrollMsg:
		m.pager.ScrollBy(int(msg))
	case logClosedMsg:
		return m.refreshView()
	case resultMsg:
		if msg.state == m.state {
			return msg.apply(m)
		}
	}
	return nil
}

// NavigateBack clears the search, closes the diff index or a container's log, or clears the revision mark. It returns
// false if no state changed.
func (m *Model) NavigateBack() bool {
	switch {
	case m.IsTyping() || m.pager.Query() != "":
		m.endSearch()
	case m.state.diffPager != nil:
		m.closeIndex()
	case m.state.log != nil:
		m.closeLog()
	case m.markedRevision != 0 && m.isOnHistoryTab():
		m.markedRevision = 0
		m.redrawPage()
	default:
		return false
	}
	return true
}

// GetRollbackRevision returns the earlier revision that is selected or marked on the History tab, or 0.
func (m *Model) GetRollbackRevision() int {
	if !m.isOnHistoryTab() {
		return 0
	}
	for _, revision := range []int{m.getSelectedRevision(), m.markedRevision} {
		if rec := m.release.FindRevision(revision); rec != nil && rec != m.release.GetNewestRecord() {
			return revision
		}
	}
	return 0
}

// getSelectedRevision returns the revision under the cursor of the History tab, or 0 if there is no row.
func (m *Model) getSelectedRevision() int {
	name, _ := m.pager.Selected()
	revision, _ := strconv.Atoi(name)
	return revision
}

func (m *Model) isOnHistoryTab() bool { return m.state.tab.command == keys.Open }

// Close cancels all reads.
func (m *Model) Close() { m.cancel() }

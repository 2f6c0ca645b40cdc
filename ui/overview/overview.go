// Package overview is the first page: the list of releases, and the histories and findings of the selected one.
package overview

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/ui/clusterstate"
	"hrtop/ui/list"
	"hrtop/ui/pager"
	"hrtop/ui/screen"
	"hrtop/ui/textinput"
)

// pinDuration is the time after loading for which the cursor stays on the first row, because decoding the first
// payloads can still change the severity order.
const pinDuration = 400 * time.Millisecond

// Stack is the subset of screen.Stack that the overview uses.
type Stack interface {
	Push(screen.Screen)
	Remove(screen.Screen)
}

// Navigator opens the pages that the overview links to.
type Navigator interface {
	OpenRelease(release *model.Release, tab keys.Command) tea.Cmd
	OpenComparison()
}

// Clipboard copies the findings of a release.
type Clipboard interface {
	CopyText(ctx context.Context, description, content string) tea.Cmd
}

// Options holds the dependencies of a Page.
type Options struct {
	Clusters  *clusterstate.Model
	KeyMap    *keys.Map
	Stack     Stack
	Navigator Navigator
	Clipboard Clipboard
	Notice    interface{ ShowMessage(string) }
	// InitialRelease, if not zero, is selected when it has loaded.
	InitialRelease model.Key
}

// Page implements screen.Page.
type Page struct {
	Options
	width, height int

	list *list.Model
	// pinDeadline is zero until all clusters have loaded or failed.
	pinDeadline time.Time
	filter      textinput.Model
	// findingsPane is nil unless the findings have focus.
	findingsPane   *findingsPane
	namespaceCheck *namespaceCheck
}

// New returns an empty Page. Call ResetClusters before any other method.
func New(options Options) *Page {
	return &Page{Options: options, list: list.New(), filter: textinput.New()}
}

// ResetClusters removes the rows of all contexts except keptContexts. It keeps the filter and the sort order.
func (p *Page) ResetClusters(keptContexts []string) {
	p.pinDeadline = time.Time{}
	p.namespaceCheck = nil
	p.list.SetClusters(p.Clusters.ListNames(), func(contextName string) bool {
		return slices.Contains(keptContexts, contextName)
	})
}

// CapturesKeys implements screen.Screen.
func (*Page) CapturesKeys() bool { return false }

// GetKeyScope implements screen.Page.
func (*Page) GetKeyScope() keys.Scope { return keys.InList }

// GetSelection implements screen.Page.
func (p *Page) GetSelection() screen.Selection {
	return screen.Selection{
		Release:     p.list.Selected(),
		DetailLevel: clusterset.DetailPreview,
		ListTargets: p.list.ListTargets,
	}
}

// Update handles cursor movement, the mouse and cluster events.
func (p *Page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		p.list.HandleMovement(p.KeyMap.Lookup(msg, keys.InList))
	case pager.ScrollMsg:
		p.UnpinCursor()
		p.list.MoveCursor(int(msg))
	case tea.MouseClickMsg:
		p.UnpinCursor()
		// A click selects a row, and a click on the selected row opens it.
		if msg.Button == tea.MouseLeft && p.list.HandleClick(msg.Y-headerHeight-p.computeLayout().errorHeight) {
			return p.openSelectedRelease()
		}
	case clusterstate.EventMsg:
		p.applyEvent(msg)
		p.selectInitialRelease()
		return p.checkNamespaces()
	case namespacesMsg:
		p.applyNamespaces(msg)
	}
	return nil
}

func (p *Page) applyEvent(msg clusterstate.EventMsg) {
	for _, contextName := range p.Clusters.ListNames() {
		p.list.SetStale(contextName, p.Clusters.IsStale(contextName))
	}
	if msg.IsInitial {
		p.list.ReplaceReleases(msg.Changed)
	} else {
		p.list.ApplyChanges(msg.Changed, msg.Removed)
	}
	now := time.Now()
	if p.pinDeadline.IsZero() || now.Before(p.pinDeadline) {
		p.list.HandleMovement(keys.Top)
	}
	if p.pinDeadline.IsZero() && p.Clusters.IsAnyLoaded() && !p.Clusters.IsAnyLoading() {
		p.pinDeadline = now.Add(pinDuration)
	}
}

func (p *Page) selectInitialRelease() {
	key := p.InitialRelease
	if key.Name == "" || !p.Clusters.IsAnyLoaded() {
		return
	}
	for _, cluster := range p.Clusters.Clusters() {
		if release := cluster.FindRelease(key); release != nil && p.Clusters.GetStatus(cluster.Name()).Loaded {
			p.InitialRelease = model.Key{}
			p.SelectRelease(release.ID)
			return
		}
	}
	if !p.Clusters.IsAnyLoading() {
		p.InitialRelease = model.Key{}
		p.Notice.ShowMessage(p.Clusters.SummarizeAll().FormatName() + " has no release " + key.String() + ".")
	}
}

// UnpinCursor stops events from moving the cursor to the first row.
func (p *Page) UnpinCursor() { p.pinDeadline = time.Now() }

// SelectRelease moves the cursor to id and clears the filter, if the list contains id.
func (p *Page) SelectRelease(id model.ID) {
	if p.list.SelectRelease(id) {
		p.filter.Reset()
		p.UnpinCursor()
	}
}

// SelectRootCause selects the release that blocks release, and reports whether the list contains one.
func (p *Page) SelectRootCause(release *model.Release) bool {
	rootCause := p.findRootCause(release)
	if rootCause != nil {
		p.SelectRelease(rootCause.ID)
	}
	return rootCause != nil
}

func (p *Page) findRootCause(release *model.Release) *model.Release {
	if len(release.Findings) == 0 {
		return nil
	}
	cause := release.Findings[0].Cause
	if cause.Kind != model.KindHelmRelease || cause.Key == release.ID.Key {
		return nil
	}
	return p.list.FindRelease(release.ID.WithKey(cause.Key))
}

// HasMarks reports whether any release is marked.
func (p *Page) HasMarks() bool { return p.list.CountMarks() > 0 }

// ClearMarks unmarks all releases.
func (p *Page) ClearMarks() { p.list.ClearMarks() }

// ListNamespaces returns the sorted namespaces that contain releases.
func (p *Page) ListNamespaces() []string { return p.list.ListNamespaces() }

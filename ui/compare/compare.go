// Package compare is the page that compares the releases of several clusters.
package compare

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/model"
	"hrtop/model/fleet"
	"hrtop/ui/clusterstate"
	"hrtop/ui/page"
	"hrtop/ui/pager"
	"hrtop/ui/report"
	"hrtop/ui/screen"
	"hrtop/ui/text"
)

// Stack is the subset of screen.Stack that a Page uses.
type Stack interface {
	Remove(screen.Screen)
	ShowDialog(screen.Dialog) tea.Cmd
}

// Notifier displays the reason why a key had no effect.
type Notifier interface{ ShowMessage(message string) }

// Page displays a table of releases by cluster, or the diff of one release between two clusters.
type Page struct {
	clusters *clusterstate.Model
	keyMap   *keys.Map
	stack    Stack
	notifier Notifier

	width, height int
	rows          []fleet.Row
	header        text.Line
	// isStale means that rows must be recomputed before the table is displayed.
	isStale    bool
	tablePager pager.Model
	// diff replaces the table while non-nil, and has no lines until the background read completes.
	diff      *page.Page
	diffPager pager.Model
}

// diffMsg is the result of the read for placeholder, which was Page.diff when the read started.
type diffMsg struct {
	placeholder *page.Page
	result      page.Page
}

// New returns the page for the open clusters.
func New(clusters *clusterstate.Model, keyMap *keys.Map, stack Stack, notifier Notifier) *Page {
	return &Page{clusters: clusters, keyMap: keyMap, stack: stack, notifier: notifier, isStale: true}
}

// CapturesKeys implements screen.Screen.
func (*Page) CapturesKeys() bool { return false }

// GetKeyScope implements screen.Page.
func (*Page) GetKeyScope() keys.Scope { return keys.InDetail }

// RenderFooterPrefix implements screen.Page.
func (*Page) RenderFooterPrefix() text.Line { return nil }

// GetSelection returns no targets, which disables the action keys.
func (*Page) GetSelection() screen.Selection {
	return screen.Selection{ListTargets: func() []model.ID { return nil }}
}

// ListHints implements screen.Screen.
func (p *Page) ListHints() []key.Help {
	if p.diff != nil {
		return p.keyMap.ListHints(keys.Back)
	}
	return []key.Help{
		{Key: p.keyMap.GetKey(keys.Open), Desc: "values and manifests"},
		{Key: p.keyMap.GetKey(keys.Left) + "/" + p.keyMap.GetKey(keys.Right), Desc: "scroll"},
		p.keyMap.GetHint(keys.Back),
	}
}

// ListBindings implements screen.Screen.
func (p *Page) ListBindings() []screen.Binding {
	return []screen.Binding{
		screen.NewBinding(keys.Back, p.navigateBack),
		screen.NewBinding(keys.Quit, p.navigateBack),
		{Command: keys.Open, Run: p.selectClusterPair},
		{Command: keys.Diff, Run: p.selectClusterPair},
	}
}

func (p *Page) navigateBack() {
	if p.diff == nil {
		p.stack.Remove(p)
	}
	p.diff = nil
}

func (p *Page) getActivePager() *pager.Model {
	if p.diff != nil {
		return &p.diffPager
	}
	return &p.tablePager
}

// Update handles scrolling, cluster events and the result of a diff.
func (p *Page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		p.getActivePager().HandleMovement(p.keyMap.Lookup(msg, keys.InDetail))
	case pager.ScrollMsg:
		p.getActivePager().ScrollBy(int(msg))
	case clusterstate.EventMsg:
		p.isStale = true
	case diffMsg:
		if msg.placeholder == p.diff {
			msg.result.Title = p.diff.Title + "  " + msg.result.Title
			*p.diff = msg.result
			p.diffPager.SetContent(p.diff.Content)
		}
	}
	return nil
}

// Resize sets the size, and recomputes the table if it is visible and stale.
func (p *Page) Resize(width, height int) {
	const headerHeight, tableHeaderHeight, footerHeight = 1, 1, 1
	if p.diff != nil && width != p.width {
		p.diffPager.SetContent(p.diff.ReflowToWidth(width - pager.GutterWidth).Content)
	}
	p.width = width
	p.height = max(1, height-headerHeight-tableHeaderHeight-footerHeight)
	p.getActivePager().Resize(width, p.height)
	if p.isStale && p.diff == nil {
		p.rebuildTable()
	}
}

func (p *Page) rebuildTable() {
	var clusters []fleet.Cluster
	for _, cluster := range p.clusters.Clusters() {
		clusters = append(clusters, cluster.BuildFleetCluster(cluster.ListReleases()))
	}
	p.rows = fleet.CompareClusters(clusters)
	p.isStale = false
	lines := report.FormatComparison(p.clusters.ListNames(), p.rows)
	content := pager.Content{Lines: lines[1:]}
	for i, row := range p.rows {
		content.Anchors = append(content.Anchors, pager.Anchor{Line: i, Name: row.String()})
	}
	p.header = lines[0]
	p.tablePager.SetContent(content)
}

// RenderTitle implements screen.Page.
func (p *Page) RenderTitle() text.Line {
	if p.diff != nil {
		return text.Bold.Render(p.diff.Title)
	}
	return text.Plain.Render(report.FormatComparisonSummary(p.rows))
}

// View implements screen.Page.
func (p *Page) View() []text.Line {
	header := text.Join(text.NewPadding(pager.GutterWidth), p.header.SkipCells(p.tablePager.HorizontalOffset())).
		Truncate(p.width)
	if p.diff != nil {
		header = text.DrawRule(nil, p.width)
	}
	return append([]text.Line{header}, text.FitHeight(p.getActivePager().View(), p.height)...)
}

// Package releasepage is the page of one release: its tabs, and its first finding below them.
package releasepage

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/kube/inspect"
	"hrtop/kube/preview"
	"hrtop/model"
	"hrtop/ui/clusterstate"
	"hrtop/ui/detail"
	"hrtop/ui/report"
	"hrtop/ui/screen"
	"hrtop/ui/text"
)

// Stack is the subset of screen.Stack that an Opener uses.
type Stack interface {
	Push(screen.Screen)
	Remove(screen.Screen)
}

// ReleaseList is the subset of the overview that a release page uses.
type ReleaseList interface {
	GetSelection() screen.Selection
	SelectRelease(model.ID)
	// DescribeFix returns the effect of the fix key on a release, or "".
	DescribeFix(*model.Release) string
}

// Opener opens release pages.
type Opener struct {
	Clusters *clusterstate.Model
	KeyMap   *keys.Map
	Stack    Stack
	List     ReleaseList
	Notice   interface{ ShowMessage(string) }
}

// releasePage implements screen.Page.
type releasePage struct {
	*Opener
	release *model.Release
	tabs    *detail.Model
	width   int
}

// OpenRelease selects release in the list, and pushes its page with the tab that the command selects.
func (o *Opener) OpenRelease(release *model.Release, tab keys.Command) tea.Cmd {
	if selected := o.List.GetSelection().Release; selected == nil || selected.ID != release.ID {
		o.List.SelectRelease(release.ID)
	}
	cluster := o.Clusters.FindCluster(release.ID.Context)
	tabs, cmd := detail.New(o.Clusters.Context(), detail.Options{
		Inspector: cluster.GetAccess(release).Records,
		GetObjectInspector: func(release *model.Release) *inspect.Inspector {
			return cluster.GetAccess(release).Objects
		},
		Previewer: preview.NewPreviewer(cluster),
		Keys:      o.KeyMap,
		Now:       cluster.Now,
		FindRelease: func(key model.Key) *model.Release {
			return cluster.GetCachedRelease(release.ID.WithKey(key))
		},
		ListDependents: cluster.ListDependents,
	}, release, tab)
	o.Stack.Push(&releasePage{Opener: o, release: release, tabs: tabs})
	return cmd
}

func (p *releasePage) Close()                      { p.tabs.Close() }
func (p *releasePage) CapturesKeys() bool          { return p.tabs.IsTyping() }
func (*releasePage) GetKeyScope() keys.Scope       { return keys.InDetail }
func (*releasePage) RenderFooterPrefix() text.Line { return nil }

func (p *releasePage) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case clusterstate.EventMsg:
		return p.refreshRelease()
	case detail.OpenReleaseMsg:
		return p.replacePage(msg.ID)
	default:
		return p.tabs.Update(msg)
	}
}

// refreshRelease displays the cached state of the release, or closes the page if the release was deleted.
func (p *releasePage) refreshRelease() tea.Cmd {
	switch release := p.Clusters.GetCachedRelease(p.release.ID); release {
	case p.release:
		p.tabs.RedrawChain()
	case nil:
		p.Notice.ShowMessage(p.release.ID.String() + " is gone.")
		p.Stack.Remove(p)
	default:
		p.release = release
		return p.tabs.SetRelease(release)
	}
	return nil
}

func (p *releasePage) replacePage(id model.ID) tea.Cmd {
	release := p.Clusters.GetCachedRelease(id)
	if release == nil {
		p.Notice.ShowMessage(screen.NoSelectionMessage)
		return nil
	}
	p.Stack.Remove(p)
	return p.OpenRelease(release, keys.Chain)
}

func (p *releasePage) ListHints() []key.Help {
	return append(p.tabs.ListHints(), p.KeyMap.GetHint(keys.Back))
}

func (p *releasePage) GetSelection() screen.Selection {
	return screen.Selection{
		Context:     p.release.ID.Context,
		Release:     p.release,
		DetailLevel: clusterset.DetailAll,
		Revision:    p.tabs.GetRollbackRevision(),
		ListTargets: func() []model.ID { return []model.ID{p.release.ID} },
	}
}

func (p *releasePage) ListBindings() []screen.Binding {
	return []screen.Binding{
		screen.NewBinding(keys.Quit, func() { p.Stack.Remove(p) }),
		screen.NewBinding(keys.Back, func() {
			if !p.tabs.NavigateBack() {
				p.Stack.Remove(p)
			}
		}),
	}
}

func (p *releasePage) Resize(width, height int) {
	const headerHeight, findingHeight, footerHeight = 1, 2, 1
	p.width = width
	p.tabs.Resize(width, max(0, height-headerHeight-findingHeight-footerHeight))
}

func (p *releasePage) RenderTitle() text.Line {
	return text.Join(
		text.Bold.Render(p.release.ID.String()+"  "),
		report.FormatControllerStatus(p.release), text.NewPadding(1),
		report.FormatDriftSymbol(p.release), text.NewPadding(1),
		report.FormatStorageStatus(p.release),
	)
}

func (p *releasePage) View() []text.Line {
	if len(p.release.Findings) == 0 {
		status := report.FormatNoFindings(p.release, p.Clusters.IsStale(p.release.ID.Context))
		return append(
			p.tabs.View(), text.DrawRule(nil, p.width), text.Join(text.NewPadding(1), status).Truncate(p.width),
		)
	}
	finding := &p.release.Findings[0]
	code := report.GetSeverityRole(finding.Severity).Render(string(finding.Code))
	return append(p.tabs.View(), text.DrawRule(code, p.width), p.renderFinding(finding))
}

func (p *releasePage) renderFinding(finding *model.Finding) text.Line {
	var fixHint text.Line
	if effect := p.List.DescribeFix(p.release); effect != "" {
		hints := []key.Help{{Key: p.KeyMap.GetKey(keys.Fix), Desc: effect}}
		fixHint = text.Join(text.NewPadding(1), report.FormatHints(hints, p.width), text.NewPadding(1))
	}
	summary := text.Join(
		text.NewPadding(1), report.FormatSeveritySymbol(finding.Severity), text.Plain.Render(" "+finding.Summary),
	)
	return text.JustifyEnds(summary, fixHint, p.width)
}

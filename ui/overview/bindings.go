package overview

import (
	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/model"
	"hrtop/ui/detail"
	"hrtop/ui/report"
	"hrtop/ui/screen"
)

// ListBindings implements screen.Screen.
func (p *Page) ListBindings() []screen.Binding {
	bindings := []screen.Binding{
		{Command: keys.Open, Run: p.openSelectedRelease, GetDisabledReason: p.checkSelection},
		{Command: keys.Copy, Run: p.copyFindings, GetDisabledReason: p.checkSelection},
		{Command: keys.Compare, Run: p.openComparison, GetDisabledReason: p.checkMultiCluster},
		screen.NewBinding(keys.NextPane, p.focusFindings),
		screen.NewBinding(keys.PrevPane, p.focusFindings),
		screen.NewBinding(keys.Search, p.focusFilter),
		screen.NewBinding(keys.Problems, p.list.ToggleProblems),
		screen.NewBinding(keys.Sort, p.list.CycleOrder),
		screen.NewBinding(keys.Unmanaged, p.toggleUnmanaged),
		screen.NewBinding(keys.Mark, p.list.ToggleMark),
		screen.NewBinding(keys.MarkAll, p.list.MarkAll),
		screen.NewBinding(keys.Back, p.clearFilterOrMarks),
	}
	for _, tab := range detail.ListTabCommands() {
		if tab != keys.Open {
			openTab := func() tea.Cmd { return p.Navigator.OpenRelease(p.list.Selected(), tab) }
			bindings = append(bindings, screen.Binding{Command: tab, Run: openTab, GetDisabledReason: p.checkSelection})
		}
	}
	return bindings
}

func (p *Page) checkSelection() string {
	if p.list.Selected() == nil {
		return screen.NoSelectionMessage
	}
	return ""
}

func (p *Page) checkMultiCluster() string {
	if !p.Clusters.IsMultiCluster() {
		return "Mark several contexts under " + p.KeyMap.GetKey(keys.Context) + " to compare them."
	}
	return ""
}

func (p *Page) openSelectedRelease() tea.Cmd {
	if p.list.ExpandGroup() {
		return nil
	}
	return p.Navigator.OpenRelease(p.list.Selected(), keys.Open)
}

func (p *Page) openComparison() tea.Cmd {
	p.blurFindings()
	p.Navigator.OpenComparison()
	return nil
}

func (p *Page) copyFindings() tea.Cmd {
	release := p.list.Selected()
	cluster := p.Clusters.FindCluster(release.ID.Context)
	check := report.Check{
		Context:           cluster.Name(),
		Connection:        cluster.DescribeConnection(),
		Time:              cluster.Now(),
		Releases:          []*model.Release{release},
		IsRequestedByName: true,
	}
	description := "the findings of " + release.ID.String() + ", as Markdown"
	return p.Clipboard.CopyText(p.Clusters.Context(), description, check.FormatMarkdown())
}

func (p *Page) toggleUnmanaged() {
	if p.list.ToggleUnmanaged() {
		releases := report.FormatCount(p.list.Counts().Unmanaged, "Helm release")
		p.Notice.ShowMessage("Also showing " + releases + " that Flux does not manage.")
	}
}

func (p *Page) clearFilterOrMarks() {
	if p.filter.Value() == "" {
		p.list.ClearMarks()
		return
	}
	p.filter.Reset()
	p.list.SetFilter("")
}

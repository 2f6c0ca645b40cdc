package compare

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/fleet"
	"hrtop/ui/page"
	"hrtop/ui/pager"
	"hrtop/ui/picker"
	"hrtop/ui/text"
)

// selectClusterPair prompts for two clusters to compare, unless at most two contain the selected release.
func (p *Page) selectClusterPair() tea.Cmd {
	name, _ := p.tablePager.Selected()
	index := slices.IndexFunc(p.rows, func(row fleet.Row) bool { return row.String() == name })
	if index < 0 || p.diff != nil {
		return nil
	}
	var contexts []string
	releaseByContext := map[string]*model.Release{}
	for _, cell := range p.rows[index].Cells {
		if cell.Release != nil {
			contexts = append(contexts, cell.Release.ID.Context)
			releaseByContext[cell.Release.ID.Context] = cell.Release
		}
	}
	onSelect := func(pair []string) tea.Cmd {
		if len(pair) != 2 {
			p.notifier.ShowMessage("A diff takes two clusters that have the release.")
			return nil
		}
		return p.showDiff(releaseByContext[pair[0]], releaseByContext[pair[1]])
	}
	if len(contexts) <= 2 {
		return onSelect(contexts)
	}
	dialog := picker.NewMultiSelect("Mark two clusters to compare", contexts, []string{""}, nil, onSelect)
	return p.stack.ShowDialog(dialog)
}

func (p *Page) showDiff(from, to *model.Release) tea.Cmd {
	placeholder := &page.Page{Title: from.ID.String()}
	p.diff = placeholder
	p.diffPager.Reset(false)
	p.diffPager.SetContent(pager.Content{Lines: []text.Line{text.Dim.Render("Loading…")}})
	ctx := p.clusters.Context()
	width := p.width - pager.GutterWidth
	fromTarget := p.newTarget(from)
	toTarget := p.newTarget(to)
	return func() tea.Msg {
		var result page.Page
		pair, err := inspect.ReadDeployedPair(ctx, fromTarget, toTarget, false)
		if err == nil {
			result, err = page.FormatClusterDiff(pair, width)
		}
		if err != nil {
			result = page.FormatError(err, width)
		}
		return diffMsg{placeholder: placeholder, result: result}
	}
}

func (p *Page) newTarget(release *model.Release) inspect.Target {
	cluster := p.clusters.FindCluster(release.ID.Context)
	return inspect.Target{Inspector: cluster.GetAccess(release).Records, Release: release}
}

package overview

import (
	"fmt"
	"strings"

	"hrtop/keys"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// View implements screen.Page.
func (p *Page) View() []text.Line {
	lines := p.Clusters.SummarizeAll().FormatErrorList(p.width)
	release := p.list.Selected()
	if release == nil {
		lines = append(lines, nil, nil)
		for _, line := range p.formatEmptyList().Wrap(p.width - 8) {
			lines = append(lines, text.Join(text.NewPadding(4), line))
		}
		return text.FitHeight(lines, p.height-headerHeight-footerHeight)
	}
	l := p.computeLayout()
	now := p.Clusters.Now()
	lines = append(lines, p.list.View(p.width, now)...)
	if l.historyHeight > 0 {
		lines = append(
			lines, text.FitHeight(report.FormatHistories(release, now, p.width, l.revisionRows), l.historyHeight)...,
		)
		for _, line := range text.FitHeight(report.FormatSources(release, now), l.sourceHeight) {
			lines = append(lines, line.Truncate(p.width))
		}
	}
	var findings []text.Line
	var omissionNote string
	if p.findingsPane != nil {
		findings = p.findingsPane.pager.View()
	} else {
		findings, omissionNote = p.formatFirstFinding(release, l.findingsHeight)
	}
	lines = append(lines, p.renderFindingsRule(release, omissionNote))
	return append(lines, text.FitHeight(findings, l.findingsHeight)...)
}

// formatEmptyList formats the reason why the list has no visible rows.
func (p *Page) formatEmptyList() text.Line {
	firstCluster := p.Clusters.SummarizeContext(p.Clusters.Clusters()[0].Name())
	failedCount := len(p.Clusters.ListFailedContexts())
	counts := p.list.Counts()
	releases := report.FormatCount(counts.Releases, "release")
	showAllHint := p.KeyMap.GetKey(keys.Problems) + " shows them all."
	namespaceHint := p.KeyMap.GetKey(keys.Namespace) + " picks another namespace."
	switch {
	case failedCount == len(p.Clusters.Clusters()) && counts.Releases == 0:
		return text.Critical.Render(firstCluster.DescribeError())
	case !p.Clusters.IsAnyLoaded() || p.Clusters.IsAnyLoading():
		return text.Dim.Render("Loading…")
	case p.filter.Value() != "":
		return text.Dim.Render("No release matches.")
	case failedCount > 0 && p.Clusters.IsMultiCluster():
		return text.Warning.Render("Nothing to show from the clusters that answer.")
	case counts.Releases > 0 && counts.Skipped > 0:
		const format = "◌ No check has failed, but %d of %s are pending or not fully checked. %s"
		return text.Dim.Render(fmt.Sprintf(format, counts.Skipped, releases, showAllHint))
	case counts.Releases > 0:
		return text.Success.Render("✔ No problems in " + releases + ". " + showAllHint)
	case p.namespaceCheck != nil && p.namespaceCheck.message != "":
		return text.Warning.Render("No HelmReleases here: " + p.namespaceCheck.message + " " + namespaceHint)
	default:
		message := "No HelmReleases here. " + namespaceHint + " " + firstCluster.DescribeLimitation()
		return text.Dim.Render(strings.TrimSpace(message))
	}
}

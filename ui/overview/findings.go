package overview

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"

	"hrtop/keys"
	"hrtop/model"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// formatFindingVariants formats the first finding at decreasing levels of detail. Every variant contains the
// summary and the remedy.
func (p *Page) formatFindingVariants(release *model.Release) [][]text.Line {
	width := p.width - 2
	if len(release.Findings) == 0 {
		return [][]text.Line{p.formatNoFindings(release, width)}
	}
	finding := release.Findings[0]
	summary := slices.Concat(
		report.FormatFindingSummary(&finding, width), p.formatBlockedReleases(release, width, true),
	)
	variants := [][]text.Line{slices.Concat(summary, report.FormatFindingAdvice(&finding, width))}
	if len(finding.Remedy.Edit) > 0 {
		// A truncated YAML snippet would be misleading, so omit Remedy.Edit entirely.
		finding.Remedy.Edit = nil
		finding.Remedy.Advice += " (" + p.KeyMap.GetKey(keys.NextPane) + " shows the lines)"
		variants = append(variants, slices.Concat(summary, report.FormatFindingAdvice(&finding, width)))
	}
	finding.PredictedBehavior = ""
	return append(variants, slices.Concat(summary, report.FormatFindingAdvice(&finding, width)))
}

// formatFirstFinding returns the most detailed variant that fits in height, and a description of the omitted parts.
func (p *Page) formatFirstFinding(release *model.Release, height int) (lines []text.Line, omissionNote string) {
	variants := p.formatFindingVariants(release)
	for _, lines = range variants {
		if len(lines) <= height {
			break
		}
	}
	if len(release.Findings) > 0 {
		lines = truncateSummary(lines, &release.Findings[0], p.width-2, height)
		var omittedParts []string
		if len(variants[0]) > height {
			omittedParts = []string{"the rest"}
		} else if len(release.Findings[0].Evidence) > 0 {
			omittedParts = []string{"evidence"}
		}
		if otherCount := len(release.Findings) - 1; otherCount > 0 {
			omittedParts = append(omittedParts, report.FormatCount(otherCount, "more finding"))
		}
		omissionNote = strings.Join(omittedParts, ", ")
	}
	for i := range lines {
		lines[i] = text.Join(text.NewPadding(1), lines[i])
	}
	return lines, omissionNote
}

// truncateSummary removes lines from the end of the summary, so that the following remedy fits in height.
func truncateSummary(lines []text.Line, finding *model.Finding, width, height int) []text.Line {
	if len(lines) <= height {
		return lines
	}
	summaryHeight := len(report.FormatFindingSummary(finding, width))
	keptCount := max(1, summaryHeight-(len(lines)-height))
	if keptCount < summaryHeight {
		lines[keptCount-1] = text.Join(lines[keptCount-1], text.Dim.Render("…")).Truncate(width)
	}
	return slices.Delete(lines, keptCount, summaryHeight)
}

func (p *Page) formatAllFindings() []text.Line {
	switch release, width := p.list.Selected(), p.width-2; {
	case release == nil:
		return nil
	case len(release.Findings) == 0:
		return p.formatNoFindings(release, width)
	default:
		return append(report.FormatFindings(release, width), p.formatBlockedReleases(release, width, false)...)
	}
}

func (p *Page) formatNoFindings(release *model.Release, width int) []text.Line {
	return report.FormatNoFindings(release, p.Clusters.IsStale(release.ID.Context)).Wrap(width)
}

// formatBlockedReleases lists the other releases that are blocked by release or by its cause.
func (p *Page) formatBlockedReleases(release *model.Release, width int, isSingleLine bool) []text.Line {
	if release.GetSeverity() <= model.Info {
		return nil
	}
	ids := p.list.ListBlockedReleases(release)
	if len(ids) == 0 {
		return nil
	}
	line := report.FormatBlockedReleases(ids)
	if isSingleLine {
		line = line.Truncate(width - 2)
	}
	return text.WrapWithPrefix(text.NewPadding(2), line, width)
}

// renderFindingsRule renders the rule above the findings, with the list's modes and position on the right.
func (p *Page) renderFindingsRule(release *model.Release, omissionNote string) text.Line {
	var title text.Line
	switch {
	case p.findingsPane != nil:
		title = text.Accent.Render(strings.TrimSpace("Findings " + p.findingsPane.pager.FormatPosition()))
	case len(release.Findings) > 0:
		// The manual is indexed by finding code.
		title = report.GetSeverityRole(release.Findings[0].Severity).Render(string(release.Findings[0].Code))
		if omissionNote != "" {
			hints := []key.Help{{Key: p.KeyMap.GetKey(keys.NextPane), Desc: "shows " + omissionNote}}
			title = text.Join(title, text.NewPadding(2), report.FormatHints(hints, p.width))
		}
	}
	labels := p.list.DescribeModes()
	if limitation := p.Clusters.SummarizeAll().DescribeLimitation(); limitation != "" {
		labels = append(labels, limitation)
	}
	position := p.list.FormatPosition()
	if len(labels) == 0 && position == "" {
		return text.DrawRule(title, p.width)
	}
	if len(labels) > 0 && position != "" {
		position = " · " + position
	}
	labelWidth := max(p.width/2, p.width-8-title.Width()) - text.Dim.Render(position).Width()
	right := text.Join(
		text.NewPadding(1),
		text.Dim.Render(strings.Join(labels, " · ")).Truncate(labelWidth),
		text.Dim.Render(position),
		text.Border.Render(" ─"),
	)
	return text.Join(text.DrawRule(title, p.width-right.Width()), right)
}

package report

import (
	"hrtop/model"
	"hrtop/ui/text"
)

// FormatFindingSummary formats a finding's severity symbol and summary.
func FormatFindingSummary(finding *model.Finding, width int) []text.Line {
	return text.WrapWithPrefix(
		text.Join(FormatSeveritySymbol(finding.Severity), text.NewPadding(1)), text.Bold.Render(finding.Summary), width,
	)
}

// FormatFindingAdvice formats Flux's predicted behavior and the remedy.
func FormatFindingAdvice(finding *model.Finding, width int) []text.Line {
	var lines []text.Line
	if finding.PredictedBehavior != "" {
		lines = text.WrapWithPrefix(text.NewPadding(2), text.Plain.Render(finding.PredictedBehavior), width)
	}
	lines = append(
		lines, text.WrapWithPrefix(text.Accent.Render("→ "), text.Plain.Render(finding.Remedy.Advice), width)...,
	)
	for _, line := range finding.Remedy.Edit {
		lines = append(lines, text.WrapWithPrefix(text.NewPadding(4), text.SyntaxKey.Render(line), width)...)
	}
	return lines
}

// FormatFinding formats a finding's summary, advice and evidence.
func FormatFinding(finding *model.Finding, width int) []text.Line {
	lines := append(FormatFindingSummary(finding, width), FormatFindingAdvice(finding, width)...)
	for _, evidence := range finding.Evidence {
		lines = append(lines, text.WrapWithPrefix(text.Dim.Render("  · "), text.Dim.Render(evidence), width)...)
	}
	return lines
}

// FormatFindings formats all findings of a release, each followed by its code.
func FormatFindings(release *model.Release, width int) []text.Line {
	var lines []text.Line
	for i := range release.Findings {
		finding := &release.Findings[i]
		if i > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, FormatFinding(finding, width)...)
		lines = append(lines, text.Dim.Render("  · Code: "+string(finding.Code)))
	}
	return lines
}

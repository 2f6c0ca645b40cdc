package report

import (
	"fmt"
	"strings"
	"time"

	"hrtop/model"
	"hrtop/ui/text"
)

const (
	markdownWidth   = 100
	maxMarkdownRows = 10
)

// FormatMarkdown formats the check for a ticket. All cluster data is placed in code spans or blocks, so that it is not
// rendered.
func (c *Check) FormatMarkdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# HelmReleases in %s\n\n", formatCodeSpan(c.formatClusterName()))
	fmt.Fprintf(
		&out, "%s. Checked %s.\n", c.Time.UTC().Format(time.DateTime+" UTC"), FormatCount(len(c.Releases), "release"),
	)
	if len(c.UnverifiedChecks) > 0 {
		out.WriteString("\nNot everything could be seen:\n" + formatCodeBlock("text", c.UnverifiedChecks...))
	}
	groups := c.groupByCause()
	if len(groups) == 0 {
		out.WriteString("\nNo warnings.\n")
	}
	for _, group := range groups {
		release := group[0].CopyForSharing()
		fmt.Fprintf(&out, "\n## %s\n", formatCodeSpan(c.formatName(release)))
		var histories []string
		for _, line := range append(
			FormatHistories(release, c.Time, markdownWidth, maxMarkdownRows), FormatSources(release, c.Time)...,
		) {
			histories = append(histories, strings.TrimRight(line.String(), " "))
		}
		out.WriteString(formatCodeBlock("text", histories...))
		for i := range release.Findings {
			writeFinding(&out, &release.Findings[i])
		}
		if command := FormatRemedyCommand(c.findClusterCheck(release).Connection, release); command != "" {
			out.WriteString(formatCodeBlock("sh", command))
		}
		if len(group) > 1 {
			out.WriteString(
				formatCodeBlock("text", wrapParagraphs(FormatBlockedReleases(listIDs(group[1:])).String())...),
			)
		}
	}
	return out.String()
}

func writeFinding(out *strings.Builder, finding *model.Finding) {
	fmt.Fprintf(out, "\n### %s (%s)\n", finding.Code, finding.Severity)
	out.WriteString(formatCodeBlock("text", wrapParagraphs(finding.Summary, finding.PredictedBehavior)...))
	if len(finding.Evidence) > 0 {
		out.WriteString("\nEvidence:\n" + formatCodeBlock("text", wrapParagraphs(finding.Evidence...)...))
	}
	out.WriteString("\nRemedy:\n" + formatCodeBlock("text", wrapParagraphs(formatRemedy(finding.Remedy))...))
	if len(finding.Remedy.Edit) > 0 {
		out.WriteString(formatCodeBlock("yaml", finding.Remedy.Edit...))
	}
}

func wrapParagraphs(paragraphs ...string) []string {
	var lines []string
	for _, paragraph := range paragraphs {
		for _, line := range text.Plain.Render(paragraph).Wrap(markdownWidth) {
			if paragraph != "" {
				lines = append(lines, line.String())
			}
		}
	}
	return lines
}

// buildBacktickRun returns at least minLength backticks, more than any run in content.
func buildBacktickRun(content string, minLength int) string {
	run := strings.Repeat("`", minLength)
	for strings.Contains(content, run) {
		run += run
	}
	return run
}

func formatCodeSpan(content string) string {
	content = text.Escape(content)
	if run := buildBacktickRun(content, 1); len(run) > 1 {
		return run + " " + content + " " + run
	}
	return "`" + content + "`"
}

func formatCodeBlock(language string, lines ...string) string {
	var body strings.Builder
	for _, line := range lines {
		body.WriteString(text.Escape(line) + "\n")
	}
	run := buildBacktickRun(body.String(), 3)
	return "\n" + run + language + "\n" + body.String() + run + "\n"
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/ui/text"
)

// maxEntryLines limits the lines of one timeline entry.
const maxEntryLines = 20

// FormatPostMortem formats the timeline of one release as Markdown. All cluster data is placed in code spans or blocks.
func (c *Check) FormatPostMortem(release *model.Release, history inspect.EventHistory) string {
	release = release.CopyForSharing()
	var out strings.Builder
	fmt.Fprintf(
		&out, "# Post-mortem of %s in %s\n\n", formatCodeSpan(release.ID.String()),
		formatCodeSpan(c.formatClusterName()),
	)
	fmt.Fprintf(&out, "Written %s. All times are UTC.\n", c.Time.UTC().Format(time.DateTime))

	events, routineCount := buildEventEntries(release, history.Events)
	out.WriteString("\n## Timeline\n")
	writeTimeline(
		&out,
		sortTimeline(slices.Concat(buildStatusEntries(release, history.Events), buildRevisionEntries(release), events)),
	)
	if routineCount > 0 {
		fmt.Fprintf(&out, "\nLeft out: %s.\n", FormatCount(routineCount, "routine Event"))
	}

	notes := slices.Concat(c.describeReadErrors(), describeMissingRecords(release), describeMissingEvents(history))
	out.WriteString("\n## What it may lack\n" + formatCodeBlock("text", wrapParagraphs(notes...)...))

	var histories []string
	origin := text.Join(text.NewPadding(1), FormatChartOrigin(release, c.Time))
	for _, line := range append(FormatHistories(release, c.Time, markdownWidth, maxMarkdownRows), origin) {
		histories = append(histories, strings.TrimRight(line.String(), " "))
	}
	out.WriteString("\n## Now\n" + formatCodeBlock("text", histories...))
	if len(release.Findings) == 0 {
		out.WriteString("\nNo findings.\n")
	}
	for i := range release.Findings {
		writeFinding(&out, &release.Findings[i])
	}
	if command := FormatRemedyCommand(c.Connection, release); command != "" {
		out.WriteString(formatCodeBlock("sh", command))
	}
	return out.String()
}

// writeTimeline writes one code block for each day.
func writeTimeline(out *strings.Builder, entries []timelineEntry) {
	actorWidth := 0
	for _, entry := range entries {
		actorWidth = max(actorWidth, min(text.Plain.Render(entry.actor).Width(), markdownWidth/4))
	}
	var lines []string
	for i, entry := range entries {
		lines = append(lines, entry.formatLines(actorWidth)...)
		if i+1 == len(entries) || entries[i+1].formatDate() != entry.formatDate() {
			out.WriteString("\n### " + entry.formatDate() + "\n" + formatCodeBlock("text", lines...))
			lines = nil
		}
	}
}

func (m *timelineEntry) formatDate() string {
	if m.timestamp.IsZero() {
		return "Undated"
	}
	return m.timestamp.UTC().Format(time.DateOnly)
}

func (m *timelineEntry) formatLines(actorWidth int) (lines []string) {
	timeOfDay := m.timestamp.UTC().Format(time.TimeOnly)
	symbol := "   "
	if m.timestamp.IsZero() {
		timeOfDay = "--:--:--"
	}
	if m.isFailure {
		symbol = " ✖ "
	}
	prefix := text.Join(
		text.Plain.Render(timeOfDay+symbol), text.Plain.Render(m.actor).FitWidth(actorWidth), text.NewPadding(2),
	)
	rows := text.WrapWithPrefix(prefix, text.Plain.Render(m.summary), markdownWidth)
	indent := text.NewPadding(prefix.Width() + 2)
	for line := range strings.Lines(m.detail) {
		line = strings.TrimSpace(line)
		if line != "" {
			rows = append(rows, text.WrapWithPrefix(indent, text.Plain.Render(line), markdownWidth)...)
		}
	}
	if hiddenCount := len(rows) - maxEntryLines; hiddenCount > 1 {
		rows = append(
			rows[:maxEntryLines], text.Join(indent, text.Plain.Render("("+FormatCount(hiddenCount, "more line")+")")),
		)
	}
	for _, row := range rows {
		lines = append(lines, strings.TrimRight(row.String(), " "))
	}
	return lines
}

func (c *Check) describeReadErrors() (notes []string) {
	for _, readError := range c.UnverifiedChecks {
		notes = append(notes, "Not seen: "+readError+".")
	}
	return notes
}

func describeMissingRecords(release *model.Release) (notes []string) {
	var missing []string
	next := 1
	for _, record := range slices.Backward(release.Records) {
		if record.Revision == next+1 {
			missing = append(missing, FormatRevision(next))
		} else if record.Revision > next {
			missing = append(missing, FormatRevision(next)+" to "+FormatRevision(record.Revision-1))
		}
		next = record.Revision + 1
		if record.Summary == nil {
			notes = append(notes, "The record of "+FormatRevision(record.Revision)+" was not read.")
		} else if !record.IsReadable() {
			reason := cmp.Or(record.Summary.DecodeError, record.Summary.FetchError)
			notes = append(notes, "The record of "+FormatRevision(record.Revision)+" cannot be read: "+reason+".")
		}
	}
	if len(missing) > 0 {
		const format = "Helm's storage has no record of %s: pruned, deleted or set aside."
		notes = append(notes, fmt.Sprintf(format, strings.Join(missing, ", ")))
	}
	return notes
}

func describeMissingEvents(history inspect.EventHistory) []string {
	const generalNote = "Conditions tell only of their last change, " +
		"and who acted is known only of Helm's records and of hrtop's own actions."
	const expiryNote = "A cluster usually keeps Events for an hour. "
	switch {
	case history.NotIncluded:
		return []string{
			"The file holds no Events, so hrtop's actions and the failures that left no record are missing.",
			generalNote,
		}
	case len(history.Events) > 0:
		oldestEvent := slices.MinFunc(history.Events, func(a, b inspect.Event) int {
			return a.LastSeen.Compare(b.LastSeen)
		})
		note := expiryNote + "Any before " + oldestEvent.LastSeen.UTC().Format(time.DateTime) + " may have expired."
		return slices.Concat(history.Errors, []string{note, generalNote})
	case len(history.Errors) > 0:
		return slices.Concat(history.Errors, []string{generalNote})
	default:
		return []string{expiryNote + "None is left.", generalNote}
	}
}

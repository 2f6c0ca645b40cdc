package page

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model/manifestdiff"
	"hrtop/model/textdiff"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

const (
	// sideBySideWidth is the minimum width at which each column fits a typical line of YAML.
	sideBySideWidth = 130
	// defaultWidth is the width of the horizontal rules when the output is not a terminal.
	defaultWidth = 80
)

// diffLayout builds the lines of a diff at one width.
type diffLayout struct{ Page }

// newDiffPage calls draw at the given width. The clipboard text is always a unified diff.
func newDiffPage(title string, width int, draw func(*diffLayout)) Page {
	if width <= 0 {
		width = defaultWidth
	}
	relayout := func(width int) Page { return newDiffPage(title, width, draw) }
	layout := diffLayout{Page{Title: title, width: width, relayout: relayout}}
	layout.HangingIndent = len("+ ")
	draw(&layout)
	layout.getClipboardText = func() string {
		unifiedLayout := diffLayout{Page{width: defaultWidth}}
		draw(&unifiedLayout)
		return title + "\n" + joinLines(unifiedLayout.Lines)
	}
	return layout.Page
}

func (d *diffLayout) addVersions(label, before, after string) {
	prefix := text.Dim.Render(label).FitWidth(len("Manifest  "))
	switch {
	case before != after:
		d.addLines(text.Join(prefix, text.Removed.Render(before), text.Plain.Render(" → "), text.Added.Render(after)))
	case after != "":
		d.addLines(text.Join(prefix, text.Plain.Render(after)))
	}
}

func (d *diffLayout) addHeading(title, summary string) {
	if len(d.Lines) > 0 {
		d.addLines(nil)
	}
	d.addLines(text.Join(text.Accent.Render(title).FitWidth(len("Manifest  ")), text.Plain.Render(summary)))
}

func (d *diffLayout) addSection(title string, hunks []textdiff.Hunk) {
	lines := countLines(hunks)
	summary := "no change"
	if len(hunks) > 0 {
		summary = fmt.Sprintf(
			"%s added, %d removed",
			report.FormatCount(lines[textdiff.Added], "line"),
			lines[textdiff.Removed],
		)
	}
	d.addHeading(title, summary)
	d.addHunks(hunks)
}

var (
	opLabels   = report.ChangeLabels
	opRoles    = [...]text.Role{textdiff.Both: text.Plain, textdiff.Removed: text.Removed, textdiff.Added: text.Added}
	opPrefixes = [...]string{textdiff.Both: "  ", textdiff.Removed: "- ", textdiff.Added: "+ "}
)

func (d *diffLayout) addObjects(title string, changes []manifestdiff.Change, namespace string) {
	var objectCounts [3]int
	for _, change := range changes {
		objectCounts[change.Op]++
	}
	var parts []string
	for op, n := range objectCounts {
		if n > 0 {
			parts = append(parts, report.FormatCount(n, "object")+" "+opLabels[op])
		}
	}
	if len(parts) == 0 {
		parts = []string{"no change"}
	}
	d.addHeading(title, strings.Join(parts, ", "))
	d.addCollapsedChanges(changes)
	changes = slices.DeleteFunc(
		slices.Clone(changes),
		func(change manifestdiff.Change) bool { return len(change.Hunks) == 0 },
	)
	names := make([]text.Line, len(changes))
	for i, change := range changes {
		name := change.Ref.Kind + " " + formatShortName(change.Ref.Key, namespace)
		names[i] = text.Join(text.Bold.Render(name), opRoles[change.Op].Render(" "+opLabels[change.Op]))
	}
	for i, change := range changes {
		lines := countLines(change.Hunks)
		stat := text.Dim.Render(fmt.Sprintf("  +%d -%d", lines[textdiff.Added], lines[textdiff.Removed]))
		d.Index = append(d.Index, IndexEntry{Name: text.Join(names[i], stat), Line: len(d.Lines)})
		d.addLines(text.DrawRule(names[i], d.width))
		d.addHunks(change.Hunks)
	}
}

// addCollapsedChanges summarizes the label and generated-name changes that the hunks omit.
func (d *diffLayout) addCollapsedChanges(changes []manifestdiff.Change) {
	var labelChanges []string
	relabeledCount := 0
	labelOnlyCount := 0
	renamedCount := 0
	for _, change := range changes {
		for _, label := range change.LabelChanges {
			description := label.Key + " " + label.From + " → " + label.To
			if !slices.Contains(labelChanges, description) {
				labelChanges = append(labelChanges, description)
			}
		}
		if len(change.LabelChanges) > 0 {
			relabeledCount++
			if len(change.Hunks) == 0 {
				labelOnlyCount++
			}
		}
		if change.Renamed {
			renamedCount++
		}
	}
	if relabeledCount > 0 {
		suffix := ""
		if labelOnlyCount < relabeledCount {
			suffix = fmt.Sprintf(" (%d with other changes too)", relabeledCount-labelOnlyCount)
		}
		const format = "Version labels change on %s%s: %s"
		d.addNote(
			fmt.Sprintf(format, report.FormatCount(relabeledCount, "object"), suffix, strings.Join(labelChanges, ", ")),
			d.width,
		)
	}
	if renamedCount > 0 {
		d.addNote("Generated names change on "+report.FormatCount(renamedCount, "object")+".", d.width)
	}
}

// countLines returns the number of lines for each textdiff.Op.
func countLines(hunks []textdiff.Hunk) (lines [3]int) {
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			lines[line.Op]++
		}
	}
	return lines
}

func (d *diffLayout) addHunks(hunks []textdiff.Hunk) {
	for i, hunk := range hunks {
		if i > 0 || hunk.KeyPath != "" {
			d.addLines(text.Info.Render(strings.TrimSpace("@ " + hunk.KeyPath)))
		}
		if d.width >= sideBySideWidth {
			d.addSideBySide(hunk.Lines)
			continue
		}
		for _, line := range hunk.Lines {
			d.addLines(formatDiffLine(line))
		}
	}
}

func formatDiffLine(line textdiff.Line) text.Line {
	return opRoles[line.Op].Render(opPrefixes[line.Op] + line.Text)
}

// addSideBySide aligns each run of removed lines with the added lines that follow it.
func (d *diffLayout) addSideBySide(lines []textdiff.Line) {
	takeRun := func(op textdiff.Op) []textdiff.Line {
		n := 0
		for n < len(lines) && lines[n].Op == op {
			n++
		}
		run := lines[:n]
		lines = lines[n:]
		return run
	}
	for len(lines) > 0 {
		unchangedLines := takeRun(textdiff.Both)
		d.addColumns(unchangedLines, unchangedLines)
		removed := takeRun(textdiff.Removed)
		d.addColumns(removed, takeRun(textdiff.Added))
	}
}

func (d *diffLayout) addColumns(left, right []textdiff.Line) {
	divider := text.Border.Render(" │ ")
	width := (d.width - divider.Width()) / 2
	for i := range max(len(left), len(right)) {
		before := formatCell(left, i, width)
		after := formatCell(right, i, width)
		height := max(len(before), len(after))
		before = text.FitHeight(before, height)
		after = text.FitHeight(after, height)
		for row := range height {
			d.addLines(text.Join(before[row].FitWidth(width), divider, after[row]))
		}
	}
}

// formatCell wraps a long line, because truncation could drop the changed part.
func formatCell(lines []textdiff.Line, i, width int) []text.Line {
	if i >= len(lines) {
		return nil
	}
	line := formatDiffLine(lines[i])
	if len(line.String()) <= width {
		return []text.Line{line}
	}
	role := opRoles[lines[i].Op]
	return text.WrapWithPrefix(role.Render(opPrefixes[lines[i].Op]), role.Render(lines[i].Text), width)
}

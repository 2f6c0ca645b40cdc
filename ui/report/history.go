package report

import (
	"strings"
	"time"

	"hrtop/model"
	"hrtop/ui/text"
)

// FormatHistories formats the controller's and Helm's histories side by side: two header lines, then up to maxRevisions
// rows.
func FormatHistories(release *model.Release, now time.Time, width, maxRevisions int) []text.Line {
	rows := release.BuildHistory()
	rows = rows[:min(len(rows), maxRevisions)]
	left := make([][]text.Line, len(rows))
	right := make([][]text.Line, len(rows))
	for i, row := range rows {
		left[i] = formatSnapshotCells(row, now)
		right[i] = formatRecordCells(row, now, len(release.GetLatestChart().Version))
	}
	leftLines := text.AlignColumns(left)
	rightLines := text.AlignColumns(right)

	// The storage side has one more column.
	leftWidth := min((width-4)*9/20, 56)
	joinColumns := func(left, separator, right text.Line) text.Line {
		line := text.Join(
			text.NewPadding(1), left.FitWidth(leftWidth-1), text.NewPadding(1), separator, text.NewPadding(2), right,
		)
		return line.Truncate(width)
	}
	lines := []text.Line{
		text.Join(
			text.DrawRule(text.Bold.Render("Controller status"), leftWidth+1),
			text.NewPadding(1),
			text.DrawRule(text.Bold.Render("Helm storage"), width-leftWidth-2),
		),
		joinColumns(
			formatControllerHeading(release), text.NewPadding(1), formatStorageHeading(release, width-leftWidth-4),
		),
	}
	for i, row := range rows {
		separator := text.NewPadding(1)
		if row.Difference != 0 {
			separator = text.Mismatch.Render("≠")
		} else if row.Snapshot != nil && row.Record != nil {
			separator = text.Dim.Render("=")
		}
		lines = append(lines, joinColumns(leftLines[i], separator, rightLines[i]))
	}
	return lines
}

func formatControllerHeading(release *model.Release) text.Line {
	hr := release.HelmRelease
	if hr == nil {
		return text.Dim.Render("no HelmRelease")
	}
	line := FormatState(hr)
	if hr.Spec.Suspend {
		return text.Join(line, text.Dim.Render(" · "), text.Info.Render("suspended"))
	}
	if reason := hr.GetCondition(model.Ready).Reason; reason != "" {
		return text.Join(line, text.Dim.Render(" · "+reason))
	}
	return line
}

func formatStorageHeading(release *model.Release, width int) text.Line {
	parts := []string{release.Storage.String(), FormatCount(len(release.Records), "record")}
	if !release.Visibility.IsListed() {
		parts[1] = FormatVisibility(release.Visibility)
	} else if len(release.Records) == 0 {
		parts[1] = "no records"
	}
	if release.Cluster != "" {
		parts = append(parts, "in "+release.Cluster)
	}
	line := text.Dim.Render(strings.Join(parts, " · "))
	if line.Width() > width && release.Storage.String() == release.ID.String() {
		return text.Dim.Render(strings.Join(parts[1:], " · ")) // The storage name equals the release ID.
	}
	return line
}

// formatHistoryCell highlights value if the two histories differ in field.
func formatHistoryCell(row model.HistoryRow, field model.Difference, value string) text.Line {
	if row.Difference&(field|model.PresenceDiffers) != 0 {
		return text.Mismatch.Render(value)
	}
	return text.Plain.Render(value)
}

func formatSnapshotCells(row model.HistoryRow, now time.Time) []text.Line {
	snapshot := row.Snapshot
	if snapshot == nil {
		return []text.Line{text.Dim.Render("—")}
	}
	return []text.Line{
		formatHistoryCell(row, 0, FormatRevision(row.Revision)),
		formatHistoryCell(row, model.StatusDiffers, string(snapshot.Status)),
		formatHistoryCell(row, model.ChartDiffers, snapshot.ChartVersion),
		text.Dim.Render(model.FormatAge(snapshot.DeployTime, now)),
	}
}

// formatRecordCells reserves versionWidth until the payload is read, so that later cells do not move and get redrawn.
func formatRecordCells(row model.HistoryRow, now time.Time, versionWidth int) []text.Line {
	record := row.Record
	if record == nil {
		return []text.Line{text.Dim.Render("—")}
	}
	status := formatHistoryCell(row, model.StatusDiffers, string(record.Status()))
	version := strings.Repeat(" ", versionWidth)
	note := text.Line(nil)
	author, timestamp := record.Creator, record.CreationTime
	// An uninstall creates no new record.
	if record.Label == model.Uninstalled || record.Label == model.Uninstalling {
		author, timestamp = record.Writer, record.WriteTime
	} else if record.WriteTime.Before(timestamp) {
		timestamp = record.WriteTime
	}
	if author != "" {
		note = text.Dim.Render("by " + model.FormatWriterName(author))
	}
	if record.IsReadable() {
		version = record.Summary.ChartVersion
	}
	switch {
	case record.IsCorrupt():
		status = text.Critical.Render("corrupt")
	case record.Label != record.Status():
		note = text.Mismatch.Render("labelled " + string(record.Label))
	case row.Difference&model.ValuesDiffer != 0:
		note = text.Mismatch.Render("other values")
	}
	return []text.Line{
		formatHistoryCell(row, 0, FormatRevision(row.Revision)),
		status,
		formatHistoryCell(row, model.ChartDiffers, version),
		text.Dim.Render(model.FormatAge(timestamp, now)),
		note,
	}
}

// FormatChartOrigin formats the chart's source and the age of its artifact. An old artifact indicates an unfetched
// push.
func FormatChartOrigin(release *model.Release, now time.Time) text.Line {
	if len(release.Chain) == 0 {
		return nil
	}
	link := release.Chain.Origin()
	line := text.Join(text.Dim.Render("Source  "), text.Plain.Render(link.Ref.Kind+"/"+link.Ref.Name+"  "))
	source := link.Source
	if source != nil && source.IsStatic() && release.GetChartSource() != nil {
		source = release.GetChartSource()
	}
	switch {
	case !link.Visibility.IsListed():
		return text.Join(line, text.Dim.Render(FormatVisibility(link.Visibility)+": "+link.Visibility.Reason))
	case source == nil:
		return text.Join(line, text.Critical.Render("not found"))
	case source.Status.Artifact.Revision == "":
		return text.Join(line, text.Dim.Render("nothing fetched"))
	}
	ageText := "  changed " + model.FormatRelativeTime(source.Status.Artifact.UpdateTime, now)
	if source.Spec.Suspend {
		ageText += ", suspended"
	} else if source.Spec.Interval != "" {
		ageText += ", every " + model.FormatDuration(source.Spec.Interval.ParseOr(0))
	}
	return text.Join(
		line, text.Plain.Render(model.AbbreviateRevision(source.Status.Artifact.Revision)), text.Dim.Render(ageText),
	)
}

package page

import (
	"cmp"
	"strconv"
	"strings"

	"hrtop/model"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// FormatHistory formats each revision from the controller's status and from Helm's storage. Anchors are named by
// revision number.
func FormatHistory(input Input, markedRevision int) Page {
	rows := input.Release.BuildHistory()
	p := Page{Title: input.Release.Storage.String() + " · " + report.FormatCount(len(input.Release.Records), "record")}
	if visibility := input.Release.Visibility; visibility.State == model.Loading {
		p.addNote("Reading Helm's storage…", input.Width)
	} else if !visibility.IsListed() {
		p.Title = input.Release.Storage.String()
		p.addWarning("Helm's storage cannot be seen: "+cmp.Or(visibility.Reason, string(visibility.State)), input.Width)
	}
	if len(rows) == 0 {
		if input.Release.Visibility.IsListed() {
			p.addNote("Neither the controller nor Helm's storage has a revision.", input.Width)
		}
		return p
	}

	table := [][]text.Line{formatHeaderCells("  REV", "CONTROLLER", "  HELM STORAGE", "CHART", "APP", "AGE", "WRITER")}
	for _, row := range rows {
		table = append(table, formatHistoryCells(input, row, row.Revision == markedRevision))
	}
	lines := text.AlignColumns(table)
	tableWidth := 0
	for _, line := range lines {
		tableWidth = max(tableWidth, line.Width())
	}
	const spacing, minDescriptionWidth, indent = 2, 30, 7
	availableWidth := input.Width - tableWidth - spacing
	p.Heading = lines[0]
	if availableWidth >= minDescriptionWidth {
		p.Heading = text.Join(lines[0].FitWidth(tableWidth+spacing), text.Dim.Render("DESCRIPTION"))
	}
	for i, row := range rows {
		p.addAnchor(strconv.Itoa(row.Revision))
		role, description := describeRevision(input, row)
		inlineDescription := role.Render(description)
		if availableWidth >= minDescriptionWidth && inlineDescription.Width() <= availableWidth &&
			!strings.Contains(description, "\n") {
			p.addLines(text.Join(lines[i+1].FitWidth(tableWidth+spacing), inlineDescription))
		} else {
			p.addLines(lines[i+1])
			p.addDetail(indent, role, description, input.Width)
		}
		if row.Difference&model.ChartDiffers != 0 {
			p.addDetail(
				indent,
				text.Mismatch,
				"≠ the controller has chart "+row.Snapshot.Chart+" "+row.Snapshot.ChartVersion,
				input.Width,
			)
		}
		if row.Difference&model.ValuesDiffer != 0 {
			p.addDetail(indent, text.Mismatch, "≠ the controller has other values", input.Width)
		}
	}
	return p
}

func formatHeaderCells(names ...string) []text.Line {
	cells := make([]text.Line, len(names))
	for i, name := range names {
		cells[i] = text.Dim.Render(name)
	}
	return cells
}

func formatHistoryCells(input Input, row model.HistoryRow, isMarked bool) []text.Line {
	mark, symbol := text.NewPadding(2), text.NewPadding(2)
	if isMarked {
		mark = text.Accent.Render("■ ")
	}
	if row.Difference != 0 {
		symbol = text.Mismatch.Render("≠ ")
	}
	controller := text.Dim.Render("—")
	storage := text.Dim.Render("—")
	if !input.Release.Visibility.IsListed() {
		storage = text.Dim.Render("?")
	}
	var chart, app, age, writer string
	if snapshot := row.Snapshot; snapshot != nil {
		controller = formatStatusCell(cmp.Or(snapshot.Status, "released"))
		chart = snapshot.ChartVersion
		age = model.FormatAge(snapshot.DeployTime, input.Now)
	}
	if record := row.Record; record != nil {
		storage = formatStatusCell(record.Status())
		age = model.FormatAge(record.CreationTime, input.Now)
		if manager := cmp.Or(record.Creator, record.Writer); manager != "" {
			writer = model.FormatWriterName(manager)
		}
		if record.IsCorrupt() {
			storage = text.Critical.Render("corrupt")
		}
		if record.IsReadable() {
			chart, app = record.Summary.ChartVersion, record.Summary.AppVersion
		}
	}
	const versionWidth = 24
	return []text.Line{
		text.Join(mark, text.Bold.Render(report.FormatRevision(row.Revision))), controller, text.Join(symbol, storage),
		text.Plain.Render(chart).Truncate(versionWidth),
		text.Plain.Render(app).Truncate(versionWidth),
		text.Plain.Render(age), text.Plain.Render(writer),
	}
}

func formatStatusCell(status model.Status) text.Line {
	role := text.Warning
	switch status {
	case model.Deployed:
		role = text.Success
	case model.Superseded, "released":
		role = text.Plain
	case model.Failed:
		role = text.Critical
	}
	return role.Render(string(status))
}

func describeRevision(input Input, row model.HistoryRow) (text.Role, string) {
	switch record := row.Record; {
	case record == nil:
		return text.Dim, ""
	case record.Summary == nil:
		return text.Dim, model.PendingPlaceholder
	case !record.IsReadable():
		return text.Warning, cmp.Or(record.Summary.DecodeError, record.Summary.FetchError)
	default:
		return text.Dim, input.Release.Redact(record.Summary.Description)
	}
}

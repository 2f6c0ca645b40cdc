package list

import (
	"slices"
	"time"

	"hrtop/model"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// column is one column of the table. formatCell returns its content for a row.
type column struct {
	title      string
	width      int
	formatCell func(*row) text.Line
}

const (
	gutterWidth = 4
	// Names and findings are not truncated below these widths to fit other columns.
	minNameWidth, minFindingWidth = 16, 14
	// minNamespaceWidth is the minimum width of a truncated namespace.
	minNamespaceWidth = 4
	// The version is always displayed, but build metadata beyond minVersionWidth can be truncated.
	minVersionWidth = 9
	minSourceWidth  = 18
	maxCellWidth    = 52
)

// columnStats records the content of a column so far. width only grows, so that columns do not move during scrolling.
type columnStats struct {
	width             int
	firstValue        string
	hasDistinctValues bool
}

// measureColumn returns a column with the width of its widest cell so far, or 0 if all cells were empty.
func (m *Model) measureColumn(name, title string, formatCell func(*row) text.Line) column {
	stats := m.columnStats[name]
	for _, e := range m.entries[m.scrollOffset:min(len(m.entries), m.scrollOffset+m.height)] {
		line := formatCell(e.row)
		if line.Width() == 0 {
			continue
		}
		if stats.width == 0 {
			stats.firstValue = line.String()
		}
		stats.width = min(maxCellWidth, max(stats.width, line.Width()+2, len(title)+1))
		stats.hasDistinctValues = stats.hasDistinctValues || line.String() != stats.firstValue
	}
	m.columnStats[name] = stats
	return column{title, stats.width, formatCell}
}

// layoutColumns allocates width in order of priority: both statuses and the version, names and findings, then the
// optional columns.
func (m *Model) layoutColumns(width int, now time.Time) []column {
	newFindingFormatter := func(width int) func(*row) text.Line {
		return func(r *row) text.Line {
			if m.staleContexts[r.ID.Context] && len(r.Findings) == 0 {
				return text.Warning.Render("stale")
			}
			return report.FormatFindingLabel(r.Release, now, width)
		}
	}
	name := column{title: "RELEASE", width: min(max(m.nameWidth+3, len("RELEASE ")), maxCellWidth)}
	cluster := column{title: "CLUSTER"}
	if m.clusterWidth > 0 {
		cluster.width = min(m.clusterWidth+1, max(9, width/7))
		cluster.formatCell = func(r *row) text.Line { return m.formatClusterCell(r, cluster.width-1) }
	}
	finding := m.measureColumn("finding", "FINDING", newFindingFormatter(maxCellWidth))
	controller := m.measureColumn(
		"controller",
		"CONTROLLER",
		func(r *row) text.Line { return report.FormatControllerStatus(r.Release) },
	)
	storage := m.measureColumn(
		"storage",
		"  HELM STORAGE",
		func(r *row) text.Line { return prefixDriftSymbol(r, report.FormatStorageStatus(r.Release)) },
	)
	version := m.measureColumn("version", "CHART ", func(r *row) text.Line {
		return text.Dim.Render(r.GetLatestChart().Version)
	})
	chart := m.measureColumn("chart", "CHART", formatChartCell)
	pods := m.measureColumn("pods", "PODS", func(r *row) text.Line { return report.FormatPodCount(r.Release) })
	changedReleases := m.measureColumn(
		"changed",
		"CHANGED",
		func(r *row) text.Line { return text.Dim.Render(model.FormatAge(r.changeTime, now)) },
	)
	source := m.measureColumn("source", "SOURCE", func(r *row) text.Line { return report.FormatSourceName(r.Release) })

	version.width = min(max(0, version.width-1), minVersionWidth)
	fixedWidth := gutterWidth + cluster.width + controller.width + storage.width + version.width
	freeWidth := width - fixedWidth - name.width - finding.width
	shrinkColumn := func(c *column, minWidth int) {
		delta := max(0, min(-freeWidth, c.width-minWidth))
		c.width, freeWidth = c.width-delta, freeWidth+delta
	}
	// Columns shrink in order of increasing priority. The finding column shrinks last, because the history panes repeat
	// the other columns.
	fullNameWidth := m.measureNames("name", maxCellWidth)
	shrinkColumn(&controller, max(controller.width-1, len(controller.title)+1))
	shrinkColumn(&storage, max(storage.width-1, len(storage.title)+1))
	shrinkColumn(&name, fullNameWidth)
	shortLabelWidth := m.measureColumn("short label", "FINDING", newFindingFormatter(0)).width - 1
	shrinkColumn(&finding, max(shortLabelWidth, m.measureColumn("label", "FINDING", formatLabelCell).width-1))
	shrinkColumn(&storage, len(storage.title)+1)
	shrinkColumn(&name, m.measureNames("short name", minNamespaceWidth))
	shrinkColumn(&finding, shortLabelWidth)
	storage.formatCell = func(r *row) text.Line {
		return prefixDriftSymbol(r, report.FitStorageStatus(r.Release, storage.width-3))
	}
	if freeWidth < 0 {
		revision := m.measureColumn(
			"revision",
			"  HELM",
			func(r *row) text.Line { return prefixDriftSymbol(r, report.FormatStorageRevision(r.Release)) },
		)
		revision.width = max(revision.width-1, len(revision.title)+1)
		freeWidth += storage.width - revision.width - (fullNameWidth - name.width)
		storage, name.width = revision, fullNameWidth
	}
	shrinkColumn(&name, minNameWidth)
	shrinkColumn(&finding, minFindingWidth)
	finding.formatCell = newFindingFormatter(finding.width - 1)

	fitColumn := func(c *column) {
		if c.width > freeWidth {
			c.width = 0
		}
		freeWidth -= c.width
	}
	fitColumn(&pods)
	if !m.columnStats["chart"].hasDistinctValues &&
		freeWidth < chart.width-version.width+changedReleases.width+source.width {
		chart = version // Omit a chart name that is identical in all rows.
	}
	if extraWidth := chart.width - version.width; extraWidth <= freeWidth {
		version, freeWidth = chart, freeWidth-extraWidth
	}
	fitColumn(&changedReleases)
	source.width = min(source.width, max(freeWidth, minSourceWidth))
	fitColumn(&source)
	columns := []column{name, cluster, finding, controller, storage, pods, version, changedReleases, source}
	return slices.DeleteFunc(columns, func(c column) bool { return c.width <= 0 })
}

// measureNames returns the width of the longest name so far, with the namespace limited to maxNamespaceWidth.
func (m *Model) measureNames(key string, maxNamespaceWidth int) int {
	stats := m.columnStats[key]
	for _, e := range m.entries[m.scrollOffset:min(len(m.entries), m.scrollOffset+m.height)] {
		width := min(len(e.ID.Namespace), maxNamespaceWidth) + len("/ ") + len(e.ID.Name)
		if e.isChild {
			width += 2
		}
		stats.width = min(maxCellWidth, max(stats.width, width, len("RELEASE ")))
	}
	m.columnStats[key] = stats
	return stats.width
}

func formatLabelCell(r *row) text.Line {
	if len(r.Findings) == 0 {
		return nil
	}
	return text.Plain.Render(r.Findings[0].Label)
}

func prefixDriftSymbol(r *row, storage text.Line) text.Line {
	return text.Join(report.FormatDriftSymbol(r.Release), text.NewPadding(1), storage)
}

func formatChartCell(r *row) text.Line {
	const maxNameWidth = 30
	chart := r.GetLatestChart()
	return text.Join(
		text.Dim.Render(chart.Name).Truncate(maxNameWidth),
		text.Dim.Render(" "+chart.Version).Truncate(2*minVersionWidth),
	)
}

// formatClusterCell truncates a context name on the left, because one provider's names differ in their suffix.
func (m *Model) formatClusterCell(r *row, width int) text.Line {
	role := text.Plain
	if m.staleContexts[r.ID.Context] {
		role = text.Critical
	}
	line := role.Render(r.ID.Context)
	if overflow := line.Width() - width; overflow > 0 {
		return text.Join(text.Dim.Render("…"), line.SkipCells(overflow+1))
	}
	return line
}

package report

import (
	"fmt"
	"io"
	"slices"

	"hrtop/model"
	"hrtop/model/fleet"
	"hrtop/ui/text"
)

// FormatComparison formats a table with a header, one row for each release and one column for each context.
func FormatComparison(contexts []string, rows []fleet.Row) []text.Line {
	heading := []text.Line{text.Dim.Render("  RELEASE")}
	for _, context := range contexts {
		heading = append(heading, text.Dim.Render(context))
	}
	table := [][]text.Line{heading}
	for _, row := range rows {
		symbol := text.NewPadding(1)
		if row.HasDifference {
			symbol = text.Warning.Render("≠")
		} else if row.HasUnknown {
			symbol = text.Dim.Render("?")
		}
		cells := []text.Line{text.Join(symbol, text.Plain.Render(" "+row.String()))}
		for _, cell := range row.Cells {
			cells = append(cells, formatComparisonCell(row, cell))
		}
		table = append(table, cells)
	}
	return text.AlignColumns(table)
}

func formatComparisonCell(row fleet.Row, cell fleet.Cell) text.Line {
	line := text.Dim.Render(string(cell.State))
	if cell.State == fleet.Deployed {
		version := cell.Chart.Version
		hasOtherChart := func(other fleet.Cell) bool {
			return other.Chart.Name != "" && other.Chart.Name != cell.Chart.Name
		}
		if slices.ContainsFunc(row.Cells, hasOtherChart) {
			version = cell.Chart.Name + " " + version
		}
		line = text.Plain.Render(version)
		if row.HasDifference {
			line = text.Bold.Render(version)
		}
	}
	if release := cell.Release; release != nil && (release.GetSeverity() > model.Info || release.IsSuspended()) {
		line = text.Join(line, text.NewPadding(1), FormatVerdictSymbol(release))
	}
	return line
}

// FormatComparisonSummary counts the rows that differ, and those that are unknown in some cluster.
func FormatComparisonSummary(rows []fleet.Row) string {
	differentCount, unknownCount := 0, 0
	for _, row := range rows {
		if row.HasDifference {
			differentCount++
		} else if row.HasUnknown {
			unknownCount++
		}
	}
	summary := fmt.Sprintf("%s, %d different", FormatCount(len(rows), "release"), differentCount)
	if unknownCount > 0 {
		summary += fmt.Sprintf(", %d not known everywhere", unknownCount)
	}
	return summary
}

type comparisonJSON struct {
	Contexts   []contextJSON       `json:"contexts"`
	ReadErrors []string            `json:"gaps"`
	Releases   []comparisonRowJSON `json:"releases"`
}

type comparisonRowJSON struct {
	model.Key
	HasDifference bool                 `json:"differs"`
	Clusters      []comparisonCellJSON `json:"clusters"`
}

type comparisonCellJSON struct {
	Context      string `json:"context"`
	State        string `json:"state"`
	Chart        string `json:"chart,omitzero"`
	ChartVersion string `json:"chartVersion,omitzero"`
	AppVersion   string `json:"appVersion,omitzero"`
}

// WriteComparisonJSON writes the comparison of the check's clusters as JSON.
func (c *Check) WriteComparisonJSON(out io.Writer, rows []fleet.Row) error {
	document := comparisonJSON{Contexts: c.convertContextsToJSON(), ReadErrors: c.UnverifiedChecks}
	for _, row := range rows {
		rowJSON := comparisonRowJSON{Key: row.Key, HasDifference: row.HasDifference}
		for i, cell := range row.Cells {
			rowJSON.Clusters = append(rowJSON.Clusters, comparisonCellJSON{
				Context:      c.ClusterChecks[i].Context,
				State:        string(cell.State),
				Chart:        cell.Chart.Name,
				ChartVersion: cell.Chart.Version,
				AppVersion:   cell.Chart.AppVersion,
			})
		}
		document.Releases = append(document.Releases, rowJSON)
	}
	return writeJSON(out, document)
}

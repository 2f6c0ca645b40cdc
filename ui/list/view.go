package list

import (
	"fmt"
	"time"

	"github.com/sahilm/fuzzy"

	"hrtop/ui/report"
	"hrtop/ui/text"
)

// View renders the header and the visible rows.
func (m *Model) View(width int, now time.Time) []text.Line {
	columns := m.layoutColumns(width, now)
	heading := text.NewPadding(gutterWidth)
	for _, c := range columns {
		heading = append(heading, text.Dim.Render(c.title).FitWidth(c.width)...)
	}
	lines := []text.Line{heading.FitWidth(width)}
	for index := m.scrollOffset; index < min(len(m.entries), m.scrollOffset+m.height); index++ {
		e := m.entries[index]
		cursorSymbol := text.NewPadding(1)
		markSymbol := text.NewPadding(1)
		if index == m.cursor {
			cursorSymbol = text.Accent.Render("›")
		}
		if m.marks[e.ID] {
			markSymbol = text.Accent.Render("■")
		}
		symbol := report.FormatVerdictSymbol(e.Release)
		if m.staleContexts[e.ID.Context] && !e.hasProblem {
			symbol = text.Warning.Render("?")
		}
		line := text.Join(markSymbol, cursorSymbol, symbol, text.NewPadding(1), m.formatCells(e, columns)).
			FitWidth(width)
		if index == m.cursor {
			line = line.MarkSelected()
		}
		lines = append(lines, line)
	}
	return text.FitHeight(lines, m.height+1)
}

func (m *Model) formatCells(e entry, columns []column) text.Line {
	var line text.Line
	if e.isChild {
		line = text.Dim.Render("└ ")
	}
	if e.group != nil {
		cause := e.rank.Group.String()
		if e.isChild {
			cause = "this"
		} else if m.clusterWidth > 0 {
			cause += " in " + e.ID.Context
		}
		return text.Join(
			line,
			report.GetSeverityRole(e.GetSeverity()).
				Render(fmt.Sprintf("%d releases are held up by %s", len(e.group), cause)),
		)
	}
	line = text.Join(line, m.formatNameCell(e.row, columns[0].width-1-line.Width())).FitWidth(columns[0].width)
	for _, c := range columns[1:] {
		line = append(line, c.formatCell(e.row).Truncate(c.width-1).FitWidth(c.width)...)
	}
	return line
}

// formatNameCell highlights the filter's matches. It truncates the namespace before the name.
func (m *Model) formatNameCell(r *row, width int) text.Line {
	nameOffset := len(r.name) - len(r.ID.Name)
	line := text.Join(text.Dim.Render(r.name[:nameOffset]), text.Plain.Render(r.ID.Name))
	if m.query != "" {
		for _, match := range fuzzy.Find(m.query, []string{line.String()}) {
			for _, index := range match.MatchedIndexes {
				line = line.SetRole(index, index+1, text.Match)
			}
		}
	}
	if overflow := line.Width() - width; overflow > 0 && nameOffset > minNamespaceWidth+1 {
		namespace := line.Slice(0, nameOffset-1).Truncate(max(minNamespaceWidth, nameOffset-1-overflow))
		line = text.Join(namespace, line.Slice(nameOffset-1, len(line.String())))
	}
	return line.Truncate(width)
}

// FormatPosition returns the cursor's position, or "" if all entries are visible.
func (m *Model) FormatPosition() string {
	if len(m.entries) <= m.height {
		return ""
	}
	return fmt.Sprintf("%d/%d", m.cursor+1, len(m.entries))
}

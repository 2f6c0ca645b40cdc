package pager

import (
	"strings"

	"hrtop/ui/text"
)

const (
	// GutterWidth is the width of the cursor column.
	GutterWidth = 1
	// maxCachedLines limits rowCache, and far exceeds the height of a terminal.
	maxCachedLines = 1000
)

// layoutLine returns the screen rows of the line at index. There is always at least one.
func (m *Model) layoutLine(index int) []text.Line {
	if rows, ok := m.rowCache[index]; ok {
		return rows
	}
	if m.rowCache == nil || len(m.rowCache) > maxCachedLines {
		m.rowCache = map[int][]text.Line{}
	}
	line := m.search.highlightMatches(m.content.Lines[index])
	width := max(1, m.width-GutterWidth)
	var rows []text.Line
	if m.isWrapping && line.Width() > width {
		rows = wrapLine(line, width, m.content.HangingIndent)
	} else {
		rows = []text.Line{line.SkipCells(m.horizontalOffset).Truncate(width)}
	}
	m.rowCache[index] = rows
	return rows
}

// wrapLine indents continuation rows by the line's own indentation, or by minIndent if that is larger.
func wrapLine(line text.Line, width, minIndent int) []text.Line {
	content := line.String()
	indent := min(max(minIndent, len(content)-len(strings.TrimLeft(content, " "))), width/2)
	body := line.SkipCells(indent)
	return text.WrapWithPrefix(line.Slice(0, len(content)-len(body.String())), body, width)
}

// advancePosition returns the position delta rows after from, clamped to the content. delta can be negative.
func (m *Model) advancePosition(from position, delta int) position {
	if len(m.content.Lines) == 0 {
		return position{}
	}
	result := position{from.line, from.row + delta}
	for result.row < 0 && result.line > 0 {
		result.line--
		result.row += len(m.layoutLine(result.line))
	}
	for result.row >= len(m.layoutLine(result.line)) && result.line < len(m.content.Lines)-1 {
		result.row -= len(m.layoutLine(result.line))
		result.line++
	}
	return position{result.line, max(0, min(result.row, len(m.layoutLine(result.line))-1))}
}

// computeBottomAlignedPosition returns the scroll position at which the last row of line is at the bottom of the
// viewport.
func (m *Model) computeBottomAlignedPosition(line int) position {
	if line < 0 {
		return position{}
	}
	return m.advancePosition(position{line, len(m.layoutLine(line)) - 1}, 1-max(1, m.height))
}

// computeMaxScrollPosition returns the position at which the last line is at the bottom of the viewport.
func (m *Model) computeMaxScrollPosition() position {
	return m.computeBottomAlignedPosition(len(m.content.Lines) - 1)
}

func (m *Model) scrollTo(top position) {
	end := m.computeMaxScrollPosition()
	m.isAtBottom = !top.isBefore(end)
	if m.isAtBottom {
		top = end
	}
	m.top = top
}

func (m *Model) invalidateLayout() {
	m.rowCache = nil
	if m.top.line >= len(m.content.Lines) || m.isAtBottom && m.content.Follow {
		m.scrollTo(m.computeMaxScrollPosition())
		return
	}
	m.scrollTo(position{m.top.line, min(m.top.row, len(m.layoutLine(m.top.line))-1)})
}

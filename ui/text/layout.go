package text

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Truncate limits the line to width cells, and appends an ellipsis if any cells were removed.
func (l Line) Truncate(width int) Line {
	switch {
	case width <= 0:
		return nil
	case l.Width() <= width:
		return l
	default:
		return Join(l.Slice(0, len(takePrefix(l.String(), width-1))), Dim.Render("…"))
	}
}

// FitWidth truncates or pads the line to exactly width cells.
func (l Line) FitWidth(width int) Line {
	if currentWidth := l.Width(); currentWidth <= width {
		return Join(l, NewPadding(width-currentWidth))
	}
	truncatedLine := l.Truncate(width)
	return Join(truncatedLine, NewPadding(width-truncatedLine.Width()))
}

// SkipCells removes the given number of cells from the start of the line.
func (l Line) SkipCells(cells int) Line {
	content := l.String()
	return l.Slice(len(takePrefix(content, cells)), len(content))
}

// takePrefix returns the longest prefix of text that fits in width cells.
func takePrefix(text string, width int) string {
	end := 0
	for end < len(text) {
		cluster, cells := ansi.FirstGraphemeCluster(text[end:], ansi.GraphemeWidth)
		width -= cells
		if width < 0 {
			break
		}
		end += len(cluster)
	}
	return text[:end]
}

// JustifyEnds aligns left and right with the two ends of width cells, truncating left if necessary.
func JustifyEnds(left, right Line, width int) Line {
	if len(right) == 0 {
		return left.FitWidth(width)
	}
	return Join(left.FitWidth(width-right.Width()-1), NewPadding(1), right).Truncate(width)
}

// DrawRule draws a horizontal rule of width cells with an optional title.
func DrawRule(title Line, width int) Line {
	if len(title) > 0 {
		title = Join(Border.Render("─ "), title, NewPadding(1)).Truncate(width)
	}
	return Join(title, Border.Render(strings.Repeat("─", max(0, width-title.Width()))))
}

// Wrap breaks the line into lines of at most width cells, at spaces where possible.
func (l Line) Wrap(width int) []Line {
	content := l.String()
	var lines []Line
	for start := 0; ; {
		prefix := takePrefix(content[start:], max(width, 2))
		end := start + len(prefix)
		if end == len(content) || prefix == "" {
			return append(lines, l.Slice(start, len(content)))
		}
		next := end
		if content[end] == ' ' {
			next++
		} else if space := strings.LastIndexByte(prefix, ' '); space > len(prefix)/2 ||
			(space > 0 && fitsOnNextLine(prefix[:space], content[start+space+1:], width)) {
			end, next = start+space, start+space+1
		}
		lines = append(lines, l.Slice(start, end))
		start = next
		if start == len(content) {
			return lines
		}
	}
}

// fitsOnNextLine reports whether the first word of rest fits in width cells, so that it need not be split.
func fitsOnNextLine(before, rest string, width int) bool {
	prefix := takePrefix(rest, width)
	return strings.TrimSpace(before) != "" && (prefix == rest || strings.Contains(rest[:len(prefix)+1], " "))
}

// WrapWithPrefix wraps body to width cells, with prefix before the first line and the others indented to match.
func WrapWithPrefix(prefix, body Line, width int) []Line {
	indent := prefix.Width()
	lines := body.Wrap(width - indent)
	for i := range lines {
		lines[i] = Join(prefix, lines[i])
		prefix = NewPadding(indent)
	}
	return lines
}

// AlignColumns pads the cells of rows into columns that are two spaces apart.
func AlignColumns(rows [][]Line) []Line {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cell.Width())
		}
	}
	lines := make([]Line, len(rows))
	for rowIndex, row := range rows {
		padding := 0
		for i, cell := range row {
			if len(cell) > 0 {
				lines[rowIndex] = append(append(lines[rowIndex], NewPadding(padding)...), cell...)
				padding = 0
			}
			if widths[i] > 0 {
				padding += widths[i] - cell.Width() + 2
			}
		}
	}
	return lines
}

// FitHeight truncates or pads lines to exactly height lines.
func FitHeight(lines []Line, height int) []Line {
	block := make([]Line, max(0, height))
	copy(block, lines)
	return block
}

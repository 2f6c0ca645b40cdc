package text

import (
	"slices"
	"strings"
)

// BoxHorizontalOverhead is the number of columns, and BoxVerticalOverhead the number of rows, that a box adds to its
// body.
const (
	BoxHorizontalOverhead = 4
	BoxVerticalOverhead   = 4
)

// DrawBox draws a border around body, with title in the top border and footer below the body.
func DrawBox(title Line, body []Line, footer Line, width int) []Line {
	drawRow := func(content Line) Line {
		return Join(Frame.Render("│ "), content.FitWidth(width-BoxHorizontalOverhead), Frame.Render(" │"))
	}
	drawEdge := func(cells int) Line { return Frame.Render(strings.Repeat("─", max(0, cells))) }
	top := Join(Frame.Render("╭─ "), title.Truncate(width-6), NewPadding(1))
	lines := []Line{Join(top, drawEdge(width-top.Width()-1), Frame.Render("╮"))}
	for _, line := range body {
		lines = append(lines, drawRow(line))
	}
	return append(lines, drawRow(nil), drawRow(footer), Join(Frame.Render("╰"), drawEdge(width-2), Frame.Render("╯")))
}

// DrawOverlay centers box over a dimmed background.
func DrawOverlay(background, box []Line, width int) []Line {
	lines := slices.Clone(background)
	top := max(0, (len(lines)-len(box))/2)
	boxWidth := box[0].Width()
	left := max(0, (width-boxWidth)/2)
	for i := range lines {
		lines[i] = Border.Render(lines[i].String())
		if i >= top && i-top < len(box) {
			lines[i] = Join(NewPadding(left), box[i-top])
		}
	}
	return lines
}

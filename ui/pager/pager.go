// Package pager scrolls, wraps and searches styled lines. Rendering time is proportional to the visible lines.
package pager

import (
	"fmt"
	"slices"

	"hrtop/ui/text"
)

// Content is the input of a pager.
type Content struct {
	Lines []text.Line
	// Anchors are the selectable lines, in ascending order. If there are none, the movement keys scroll.
	Anchors []Anchor
	// HangingIndent is the minimum indentation of a wrapped line's continuation rows.
	HangingIndent int
	// Follow keeps the last line visible as lines are appended, until the user scrolls up.
	Follow bool
}

// Anchor is a selectable line. The cursor tracks its Name when the content changes.
type Anchor struct {
	Line int
	Name string
}

// position identifies a screen row: a line index, and a row index within the wrapped line.
type position struct{ line, row int }

func (p position) isBefore(other position) bool {
	return p.line < other.line || p.line == other.line && p.row < other.row
}

// Model is a pager. The zero value is empty and ready to use.
type Model struct {
	content          Content
	width, height    int
	isWrapping       bool
	top              position
	horizontalOffset int
	cursor           int
	// isAtBottom means that the last line is visible.
	isAtBottom bool
	search     search
	// rowCache holds the rows of recently displayed lines, because one line can be a megabyte long.
	rowCache map[int][]text.Line
}

// Reset clears all state except the size.
func (m *Model) Reset(wrap bool) {
	*m = Model{width: m.width, height: m.height, isWrapping: wrap, isAtBottom: true}
}

// SetContent replaces the content, keeping the scroll position, the cursor and the search.
func (m *Model) SetContent(content Content) {
	if selected, ok := m.Selected(); ok {
		if index := slices.IndexFunc(content.Anchors, func(s Anchor) bool { return s.Name == selected }); index >= 0 {
			m.cursor = index
		}
	}
	m.content = content
	m.cursor = max(0, min(m.cursor, len(content.Anchors)-1))
	m.search.findMatches(content.Lines)
	m.invalidateLayout()
}

// Resize sets the viewport size in cells.
func (m *Model) Resize(width, height int) {
	if width != m.width || height != m.height {
		m.width, m.height = width, height
		m.invalidateLayout()
	}
}

// ToggleWrap switches between wrapping and truncating long lines.
func (m *Model) ToggleWrap() {
	m.isWrapping, m.horizontalOffset = !m.isWrapping, 0
	m.invalidateLayout()
}

// IsWrapping reports whether long lines are wrapped.
func (m *Model) IsWrapping() bool { return m.isWrapping }

// HorizontalOffset returns the horizontal scroll offset in cells.
func (m *Model) HorizontalOffset() int { return m.horizontalOffset }

// Selected returns the name of the anchor under the cursor, and false if there are no anchors.
func (m *Model) Selected() (string, bool) {
	if len(m.content.Anchors) == 0 {
		return "", false
	}
	return m.content.Anchors[m.cursor].Name, true
}

// FormatPosition returns the range of visible lines, or "" if all lines are visible.
func (m *Model) FormatPosition() string {
	last := m.advancePosition(m.top, m.height-1)
	if m.top == (position{}) && m.computeMaxScrollPosition() == m.top {
		return ""
	}
	return fmt.Sprintf("%d-%d/%d", m.top.line+1, last.line+1, len(m.content.Lines))
}

// View returns exactly m.height lines.
func (m *Model) View() []text.Line {
	var view []text.Line
	skip := m.top.row
	for line := m.top.line; line < len(m.content.Lines) && len(view) < m.height; line++ {
		rows := m.layoutLine(line)[skip:]
		for i, row := range rows[:min(len(rows), m.height-len(view))] {
			switch {
			case len(m.content.Anchors) > 0 && m.content.Anchors[m.cursor].Line == line && i+skip == 0:
				row = text.Join(text.Accent.Render("›"), row).FitWidth(m.width).MarkSelected()
			case m.search.getCurrentLine() == line && i+skip == 0:
				row = text.Join(text.Match.Render("•"), row).Truncate(m.width)
			default:
				row = text.Join(text.NewPadding(GutterWidth), row).Truncate(m.width)
			}
			view = append(view, row)
		}
		skip = 0
	}
	return text.FitHeight(view, m.height)
}

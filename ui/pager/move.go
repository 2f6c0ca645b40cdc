package pager

import (
	"sort"

	"hrtop/keys"
)

// HandleMovement scrolls or moves the cursor for a movement command, and ignores other commands.
func (m *Model) HandleMovement(command keys.Command) {
	pageHeight := max(1, m.height-1)
	switch command {
	case keys.Up:
		m.stepCursor(-1)
	case keys.Down:
		m.stepCursor(1)
	case keys.PageUp:
		m.ScrollBy(-pageHeight)
	case keys.PageDown:
		m.ScrollBy(pageHeight)
	case keys.Top:
		m.cursor = 0
		m.scrollTo(position{})
	case keys.Bottom:
		m.cursor = max(0, len(m.content.Anchors)-1)
		m.scrollTo(m.computeMaxScrollPosition())
	case keys.Left:
		m.scrollHorizontally(m.horizontalOffset - m.width/2)
	case keys.Right:
		m.scrollHorizontally(m.horizontalOffset + m.width/2)
	}
}

// ScrollBy moves the viewport and the cursor by delta rows.
func (m *Model) ScrollBy(delta int) {
	anchors := m.content.Anchors
	if len(anchors) == 0 {
		m.scrollTo(m.advancePosition(m.top, delta))
		return
	}
	target := m.findAnchor(m.advancePosition(position{line: anchors[m.cursor].Line}, delta).line)
	m.scrollTo(m.advancePosition(m.top, delta))
	m.moveCursor(target)
}

// JumpToLine scrolls line to the top of the viewport, clamped to the maximum scroll position.
func (m *Model) JumpToLine(line int) { m.scrollTo(position{line: line}) }

func (m *Model) stepCursor(delta int) {
	if next := m.cursor + delta; next >= 0 && next < len(m.content.Anchors) {
		m.moveCursor(next)
	} else {
		m.scrollTo(m.advancePosition(m.top, delta))
	}
}

// findAnchor returns the index of the last anchor at or before line.
func (m *Model) findAnchor(line int) int {
	return max(0, sort.Search(len(m.content.Anchors), func(i int) bool { return m.content.Anchors[i].Line > line })-1)
}

// moveCursor selects an anchor and scrolls it into view, with the lines up to the next anchor if they fit.
func (m *Model) moveCursor(anchorIndex int) {
	anchors := m.content.Anchors
	first := anchors[anchorIndex].Line
	last := len(m.content.Lines) - 1
	if anchorIndex+1 < len(anchors) {
		last = anchors[anchorIndex+1].Line - 1
	}
	top := m.top
	if anchorIndex == 0 {
		top = position{}
	}
	if minTop := m.computeBottomAlignedPosition(last); top.isBefore(minTop) {
		top = minTop
	}
	if maxTop := (position{line: first}); maxTop.isBefore(top) {
		top = maxTop
	}
	m.cursor = anchorIndex
	m.scrollTo(top)
}

// scrollHorizontally sets the left offset, clamped by the widest visible line.
func (m *Model) scrollHorizontally(left int) {
	if m.isWrapping {
		return
	}
	maxWidth := 0
	for _, line := range m.content.Lines[m.top.line:min(len(m.content.Lines), m.top.line+max(0, m.height))] {
		maxWidth = max(maxWidth, line.Width())
	}
	m.horizontalOffset = max(0, min(left, maxWidth-m.width+GutterWidth))
	m.rowCache = nil
}

// ScrollMsg is a mouse wheel movement, in rows.
type ScrollMsg int

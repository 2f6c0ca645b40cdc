package pager

import "slices"

// SelectAnchor moves the cursor to the anchor with name, if it exists.
func (m *Model) SelectAnchor(name string) {
	if index := slices.IndexFunc(m.content.Anchors, func(s Anchor) bool { return s.Name == name }); index >= 0 {
		m.moveCursor(index)
	}
}

// ShiftViewport keeps the same text visible when the next content omits its first lineCount lines.
func (m *Model) ShiftViewport(lineCount int) { m.top.line = max(0, m.top.line-lineCount) }

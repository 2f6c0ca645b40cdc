package list

import (
	"maps"
	"slices"

	"hrtop/keys"
	"hrtop/model"
)

// Resize sets the height, including the header.
func (m *Model) Resize(height int) {
	m.height = max(1, height-1)
	m.clampCursor()
}

// GetContentHeight returns the number of entries plus the header.
func (m *Model) GetContentHeight() int { return len(m.entries) + 1 }

func (m *Model) clampCursor() {
	m.cursor = max(0, min(m.cursor, len(m.entries)-1))
	m.scrollOffset = max(0, m.cursor-m.height+1, min(m.scrollOffset, m.cursor, len(m.entries)-m.height))
}

// HandleMovement moves the cursor for a movement command, and ignores other commands.
func (m *Model) HandleMovement(command keys.Command) {
	m.MoveCursor(map[keys.Command]int{
		keys.Up: -1, keys.Down: 1,
		keys.PageUp: -m.height, keys.PageDown: m.height,
		keys.Top: -len(m.entries), keys.Bottom: len(m.entries),
	}[command])
}

// MoveCursor moves the cursor by delta lines.
func (m *Model) MoveCursor(delta int) {
	m.cursor += delta
	m.clampCursor()
}

// HandleClick moves the cursor to a line of the view, and reports whether that line was already selected.
func (m *Model) HandleClick(line int) bool {
	index := m.scrollOffset + line - 1
	if line < 1 || line > m.height || index >= len(m.entries) {
		return false
	}
	wasSelected := index == m.cursor
	m.cursor = index
	return wasSelected
}

// Selected returns the release under the cursor, the first release of a collapsed group, or nil.
func (m *Model) Selected() *model.Release {
	if len(m.entries) == 0 {
		return nil
	}
	return m.entries[m.cursor].Release
}

func (e entry) listIDs() []model.ID {
	if e.group == nil {
		return []model.ID{e.ID}
	}
	ids := make([]model.ID, len(e.group))
	for i, r := range e.group {
		ids[i] = r.ID
	}
	return ids
}

// ListTargets returns the targets of an action: all marked releases, including hidden ones, or else the selected
// entry's.
func (m *Model) ListTargets() []model.ID {
	switch {
	case len(m.marks) > 0:
		return slices.SortedFunc(maps.Keys(m.marks), model.ID.Compare)
	case len(m.entries) == 0:
		return nil
	default:
		return m.entries[m.cursor].listIDs()
	}
}

// ToggleMark toggles the mark of the selected entry, and moves the cursor down.
func (m *Model) ToggleMark() {
	if len(m.entries) > 0 {
		m.setMarks(m.entries[m.cursor:m.cursor+1], !m.marks[m.entries[m.cursor].ID])
		m.MoveCursor(1)
	}
}

// MarkAll marks all entries that match the filters.
func (m *Model) MarkAll() { m.setMarks(m.entries, true) }

func (m *Model) setMarks(entries []entry, isMarked bool) {
	for _, e := range entries {
		for _, id := range e.listIDs() {
			delete(m.marks, id)
			if isMarked {
				m.marks[id] = true
			}
		}
	}
}

// CountMarks returns the number of marked releases.
func (m *Model) CountMarks() int { return len(m.marks) }

// ClearMarks removes every mark.
func (m *Model) ClearMarks() { clear(m.marks) }

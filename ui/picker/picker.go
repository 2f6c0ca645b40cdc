// Package picker is a dialog that selects items by fuzzy search.
package picker

import (
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/sahilm/fuzzy"

	"hrtop/ui/report"
	"hrtop/ui/text"
	"hrtop/ui/textinput"
)

const (
	boxWidth = 60
	maxRows  = 12
)

// Model is the state of a picker.
type Model struct {
	title        string
	items        []string
	currentItems []string
	// isValidItem, if not nil, reports whether typed text that is not in items can be selected.
	isValidItem func(string) bool
	onSelect    func([]string) tea.Cmd
	// isMultiSelect enables marking. markedItems holds the items in the order of marking.
	isMultiSelect bool
	markedItems   []string

	input   textinput.Model
	matches fuzzy.Matches
	cursor  int
}

// AddItemsMsg appends items that were loaded asynchronously.
type AddItemsMsg []string

// New returns a single-select picker that calls onSelect with the selected item.
func New(title string, items []string, current string, onSelect func(string) tea.Cmd) *Model {
	m := NewMultiSelect(
		title,
		items,
		[]string{current},
		nil,
		func(names []string) tea.Cmd { return onSelect(names[0]) },
	)
	m.isMultiSelect = false
	return m
}

// NewMultiSelect returns a picker that calls onSelect with the marked items, or else the one under the cursor.
func NewMultiSelect(
	title string,
	items, current []string,
	isValidItem func(string) bool,
	onSelect func([]string) tea.Cmd,
) *Model {
	m := &Model{
		title:         title,
		items:         items,
		currentItems:  current,
		isValidItem:   isValidItem,
		onSelect:      onSelect,
		isMultiSelect: true,
		input:         textinput.New(),
	}
	m.input.Focus()
	m.updateMatches()
	m.cursor = max(0, slices.Index(items, current[0]))
	return m
}

// toggleMark toggles the mark under the cursor, clears the query and moves the cursor down.
func (m *Model) toggleMark() {
	if m.cursor >= len(m.matches) {
		return
	}
	name := m.matches[m.cursor].Str
	if index := slices.Index(m.markedItems, name); index >= 0 {
		m.markedItems = slices.Delete(m.markedItems, index, index+1)
	} else {
		m.markedItems = append(m.markedItems, name)
	}
	if !slices.Contains(m.items, name) {
		m.items = append(m.items, name)
	}
	m.input.Reset()
	m.updateMatches()
	m.cursor = min(slices.Index(m.items, name)+1, len(m.items)-1)
}

func (m *Model) updateMatches() {
	query := m.input.Value()
	m.matches = fuzzy.Find(query, m.items)
	if query == "" {
		for _, item := range m.items {
			m.matches = append(m.matches, fuzzy.Match{Str: item})
		}
	} else if m.isValidItem != nil && m.isValidItem(query) && !slices.Contains(m.items, query) {
		m.matches = append(m.matches, fuzzy.Match{Str: query})
	}
}

// Update handles a message, and reports whether the picker has closed.
func (m *Model) Update(msg tea.Msg) (tea.Cmd, bool) {
	if added, ok := msg.(AddItemsMsg); ok {
		// Appending keeps the cursor on the same item.
		isListed := func(item string) bool { return slices.Contains(m.items, item) }
		m.items = append(m.items, slices.DeleteFunc(added, isListed)...)
		m.updateMatches()
		return nil, false
	}
	pressed, _ := msg.(tea.KeyPressMsg)
	switch pressed.String() {
	case "esc":
		return nil, true
	case "enter":
		if len(m.markedItems) > 0 {
			return m.onSelect(m.markedItems), true
		}
		if m.cursor < len(m.matches) {
			return m.onSelect([]string{m.matches[m.cursor].Str}), true
		}
	case "space", "tab":
		if m.isMultiSelect {
			m.toggleMark()
		}
	case "up", "ctrl+p":
		m.cursor = max(0, m.cursor-1)
	case "down", "ctrl+n":
		m.cursor = max(0, min(len(m.matches)-1, m.cursor+1))
	default:
		previousQuery := m.input.Value()
		m.input.HandleInput(msg)
		if m.input.Value() != previousQuery {
			m.cursor = 0
			m.updateMatches()
		}
	}
	return nil, false
}

// View renders the picker within width and height.
func (m *Model) View(width, height int) []text.Line {
	rowCount := max(1, min(maxRows, len(m.items)+1, height-text.BoxVerticalOverhead-1))
	top := max(0, m.cursor-rowCount+1)
	body := []text.Line{text.Join(text.Hotkey.Render("/ "), m.input.RenderLine())}
	for index := top; index < min(len(m.matches), top+rowCount); index++ {
		match := m.matches[index]
		line := text.Plain.Render(match.Str)
		pointer := text.NewPadding(2)
		for _, i := range match.MatchedIndexes {
			if match.Str[i] < 0x80 && line.String() == match.Str {
				line = line.SetRole(i, i+1, text.Match)
			}
		}
		if slices.Contains(m.currentItems, match.Str) {
			line = text.Join(line, text.Dim.Render("  (current)"))
		}
		if index == m.cursor {
			pointer = text.Accent.Render("› ")
		}
		if slices.Contains(m.markedItems, match.Str) {
			line = text.Join(text.Accent.Render("■ "), line)
		}
		body = append(body, text.Join(pointer, line))
	}
	width = min(width, boxWidth)
	keys := []key.Help{{Key: "enter", Desc: "pick"}, {Key: "↑↓", Desc: "move"}, {Key: "esc", Desc: "cancel"}}
	if m.isMultiSelect {
		keys = slices.Insert(keys, 1, key.Help{Key: "space", Desc: "mark several"})
	}
	hints := report.FormatHints(keys, width-text.BoxHorizontalOverhead)
	return text.DrawBox(text.Accent.Render(m.title), text.FitHeight(body, rowCount+1), hints, width)
}

// Package help is the dialog that lists all key bindings.
package help

import (
	"slices"
	"strings"

	"hrtop/keys"
	"hrtop/ui/text"
	"hrtop/ui/textdialog"
)

const minColumnWidth = 37

// NewDialog returns a dialog that lays out the groups of keyMap in as many columns as fit.
func NewDialog(keyMap *keys.Map) *textdialog.Model {
	groups := make([][]text.Line, len(keyMap.Groups))
	for i, group := range keyMap.Groups {
		groups[i] = formatGroup(group)
	}
	legend := text.Join(
		text.Critical.Render("✖"), text.Dim.Render(" critical  "),
		text.Warning.Render("▲"), text.Dim.Render(" warning  "),
		text.Info.Render("•"), text.Dim.Render(" info  "),
		text.Info.Render("‖"), text.Dim.Render(" suspended  ◌ not known  "),
		text.Mismatch.Render("≠"), text.Dim.Render(" the two sides differ"),
	)
	return textdialog.New("Keys", keyMap, func(width int) (lines []text.Line) {
		for columns := range slices.Chunk(groups, max(1, width/minColumnWidth)) {
			lines = append(lines, joinColumns(columns, width)...)
		}
		return append(lines, legend.Wrap(width)...)
	})
}

func formatGroup(group keys.Group) []text.Line {
	rows := make([][]text.Line, len(group.Bindings))
	for i, binding := range group.Bindings {
		rows[i] = []text.Line{text.Hotkey.Render(binding.Keys[0]), text.Plain.Render(binding.LongHelp)}
	}
	return slices.Concat(
		[]text.Line{text.Bold.Render(strings.ToUpper(group.Title))}, text.AlignColumns(rows), []text.Line{nil},
	)
}

// joinColumns divides width equally among columns, and pads them to the same height.
func joinColumns(columns [][]text.Line, width int) []text.Line {
	height := len(slices.MaxFunc(columns, func(a, b []text.Line) int { return len(a) - len(b) }))
	lines := make([]text.Line, height)
	for _, column := range columns {
		for i, line := range text.FitHeight(column, height) {
			lines[i] = text.Join(lines[i], line.FitWidth(width/len(columns)))
		}
	}
	return lines
}

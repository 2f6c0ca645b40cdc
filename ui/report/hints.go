package report

import (
	"charm.land/bubbles/v2/key"

	"hrtop/ui/text"
)

// FormatHints formats the longest prefix of hints that fits in width cells.
func FormatHints(hints []key.Help, width int) text.Line {
	var line text.Line
	for _, hint := range hints {
		next := text.Join(text.Hotkey.Render(hint.Key), text.Dim.Render(" "+hint.Desc))
		if len(line) > 0 {
			next = text.Join(line, text.NewPadding(2), next)
		}
		if next.Width() > width {
			break
		}
		line = next
	}
	return line
}

package manifestdiff

import (
	"strings"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/textdiff"
)

// Change is the difference of one object between two manifests.
type Change struct {
	Ref model.Ref
	// Op is textdiff.Both for a modified object.
	Op    textdiff.Op
	Hunks []textdiff.Hunk
	// LabelChanges holds the changes to version labels, which Hunks omits.
	LabelChanges []LabelChange
	// Renamed is true if PairGeneratedNames matched the object. Hunks omits the change of name.
	Renamed bool
}

// Compare diffs the text that format returns for each side. Hunks is empty if both texts are equal.
func (p Pair) Compare(format func(record.Document) string) Change {
	switch {
	case p.Before == nil:
		hunks := textdiff.CompareTexts("", strings.TrimRight(format(*p.After), "\n"))
		return Change{Ref: p.After.Ref, Op: textdiff.Added, Hunks: hunks}
	case p.After == nil:
		hunks := textdiff.CompareTexts(strings.TrimRight(format(*p.Before), "\n"), "")
		return Change{Ref: p.Before.Ref, Op: textdiff.Removed, Hunks: hunks}
	}
	change := Change{Ref: p.After.Ref, Op: textdiff.Both, Renamed: p.Before.Name != p.After.Name}
	before := *p.Before
	if change.Renamed {
		before.Text = strings.ReplaceAll(before.Text, before.Name, p.After.Name)
		before.Name = p.After.Name
	}
	beforeText := format(before)
	afterText := format(*p.After)
	if beforeText != afterText {
		var lines []textdiff.Line
		lines, change.LabelChanges = extractLabelChanges(textdiff.AlignTexts(beforeText, afterText))
		change.Hunks = textdiff.GroupHunks(lines)
	}
	return change
}

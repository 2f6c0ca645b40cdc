package textdiff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hrtop/model/proptest"
)

func selectSide(lines []Line, excludedOp Op) []string {
	var texts []string
	for _, line := range lines {
		if line.Op != excludedOp {
			texts = append(texts, line.Text)
		}
	}
	return texts
}

func TestAppendAlignedLines_KeepsBothSides(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching("[a-e]"), 0, 400)
		before := texts.Draw(t, "before")
		after := texts.Draw(t, "after")
		lines := appendAlignedLines(nil, before, after, maxRecursionDepth)
		if !slices.Equal(selectSide(lines, Added), before) || !slices.Equal(selectSide(lines, Removed), after) {
			t.Fatalf("got %v", lines)
		}
	})
}

func TestCompareTexts_KeepsManyChangesSeparate(t *testing.T) {
	var before, after strings.Builder
	for i := range 400 {
		section := fmt.Sprintf("key%d:\n  tag: %%d\n%s", i, strings.Repeat(fmt.Sprintf("  same: %d\n", i), 8))
		fmt.Fprintf(&before, section, i)
		fmt.Fprintf(&after, section, -i-1)
	}
	if hunks := CompareTexts(before.String(), after.String()); len(hunks) != 400 || hunks[200].KeyPath != "key200" {
		t.Errorf("got %d hunks", len(hunks))
	}
}

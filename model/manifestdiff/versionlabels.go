package manifestdiff

import (
	"slices"
	"strings"

	"hrtop/model/textdiff"
)

// LabelChange is a change to a label that only repeats the chart version or the application version.
type LabelChange struct{ Key, From, To string }

var versionLabels = []string{"helm.sh/chart", "chart", "app.kubernetes.io/version", "version"}

// extractLabelChanges removes the changes to version labels from lines. Selectors stay, since their parent key is not
// "labels".
func extractLabelChanges(lines []textdiff.Line) (remainingLines []textdiff.Line, changes []LabelChange) {
	var path textdiff.KeyPath
	for start := 0; start < len(lines); {
		// A block is one unchanged line, or consecutive changed lines.
		end := start + 1
		for lines[start].Op != textdiff.Both && end < len(lines) && lines[end].Op != textdiff.Both {
			end++
		}
		block := slices.Clone(lines[start:end])
		var expectedLabelChanges []int
		for i, line := range block {
			path = path.PopKeys(line.Text)
			isLabel := path.GetLastKey() == "labels"
			path = path.PushKey(line.Text)
			if !isLabel {
				continue
			}
			if change, found := matchLabelChange(block, i); found {
				expectedLabelChanges = append(expectedLabelChanges, i)
				if !slices.Contains(changes, change) {
					changes = append(changes, change)
				}
			}
		}
		for i, line := range block {
			if !slices.Contains(expectedLabelChanges, i) {
				remainingLines = append(remainingLines, line)
			}
		}
		start = end
	}
	return remainingLines, changes
}

// matchLabelChange finds the added line that replaces the removed version label block[index], and marks it unchanged.
func matchLabelChange(block []textdiff.Line, index int) (LabelChange, bool) {
	indentedKey, from, _ := strings.Cut(block[index].Text, ": ")
	key := strings.TrimSpace(indentedKey)
	if block[index].Op != textdiff.Removed || !slices.Contains(versionLabels, key) {
		return LabelChange{}, false
	}
	for i, line := range block {
		if to, hasKey := strings.CutPrefix(line.Text, indentedKey+": "); hasKey && line.Op == textdiff.Added {
			block[i].Op = textdiff.Both
			return LabelChange{key, strings.Trim(from, `"'`), strings.Trim(to, `"'`)}, true
		}
	}
	return LabelChange{}, false
}

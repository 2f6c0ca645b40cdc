package values

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxRevertedValues is the maximum number of values that a remedy lists.
const maxRevertedValues = 6

// FormatRevert returns the YAML lines that revert failedValues to previousValues, with the failed values as comments.
// Both trees must be masked. If errorMessage quotes changed values, or previousValues is nil, only the quoted values
// are listed.
func FormatRevert(previousValues, failedValues Tree, errorMessage string) []string {
	oldLeaves, newLeaves := newLayer(nil, previousValues).leaves, newLayer(nil, failedValues).leaves
	var changed, quoted []Path
	for path := range maps.Keys(mergeLeaves(oldLeaves, newLeaves)) {
		if value, isSet := newLeaves[path]; value != oldLeaves[path] {
			changed = append(changed, path)
			if isSet && len(value) > 2 && value != "true" && value != "false" && strings.Contains(errorMessage, value) {
				quoted = append(quoted, path)
			}
		}
	}
	if len(quoted) > 0 || previousValues == nil {
		changed = quoted
	}
	slices.Sort(changed)
	var lines, previousKeys []string
	for _, path := range changed[:min(len(changed), maxRevertedValues)] {
		keys := path.splitKeys()
		shared := 0
		for shared < min(len(previousKeys), len(keys)-1) && previousKeys[shared] == keys[shared] {
			shared++
		}
		for depth := shared; depth < len(keys); depth++ {
			lines = append(lines, strings.Repeat("  ", depth)+keys[depth]+":")
		}
		old, wasSet := oldLeaves[path]
		switch value, isSet := newLeaves[path]; {
		case wasSet && isSet:
			lines[len(lines)-1] += " " + truncateValue(old) + "  # now " + truncateValue(value)
		case wasSet:
			lines[len(lines)-1] += " " + truncateValue(old) + "  # now unset"
		default:
			lines[len(lines)-1] += " " + truncateValue(value) + "  # correct or remove"
		}
		previousKeys = keys
	}
	if omittedCount := len(changed) - maxRevertedValues; omittedCount > 0 {
		lines = append(lines, fmt.Sprintf("# and %d more, which the diff shows", omittedCount))
	}
	return lines
}

func mergeLeaves(a, b map[Path]string) map[Path]string {
	merged := maps.Clone(a)
	maps.Copy(merged, b)
	return merged
}

// splitKeys returns the keys of the path, each with its list indexes: env[0].
func (p Path) splitKeys() []string {
	indexedPath := listIndexPattern.ReplaceAllStringFunc(string(p), func(index string) string {
		return "[" + index[1:] + "]"
	})
	return strings.Split(indexedPath, "\x00")[1:]
}

func truncateValue(value string) string {
	const maxLength = 60
	runes := []rune(strings.Join(strings.Fields(value), " "))
	if len(runes) > maxLength || strings.Contains(value, "\n") {
		return string(runes[:min(len(runes), maxLength)]) + "…"
	}
	return cmp.Or(value, `""`)
}

// ListDifferingPaths returns the paths at which two trees differ, as in spec.env[0].value, sorted.
func ListDifferingPaths(a, b Tree) (paths []string) {
	first, second := newLayer(nil, a).leaves, newLayer(nil, b).leaves
	for path := range mergeLeaves(first, second) {
		if first[path] != second[path] {
			paths = append(paths, strings.Join(path.splitKeys(), "."))
		}
	}
	slices.Sort(paths)
	return paths
}

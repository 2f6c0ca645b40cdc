// Package textdiff compares texts line by line.
package textdiff

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Op identifies the side of a comparison that contains a line.
type Op int

// The values of Op.
const (
	Both Op = iota
	Removed
	Added
)

// Line is one line of a comparison, without its newline.
type Line struct {
	Op   Op
	Text string
}

// Hunk is a group of changed lines with their context lines.
type Hunk struct {
	// KeyPath is the path of YAML keys that encloses the first change, such as spec.template.
	KeyPath string
	Lines   []Line
}

const (
	contextLineCount  = 3
	maxRecursionDepth = 50
)

// CompareTexts returns the hunks in which before and after differ.
func CompareTexts(before, after string) []Hunk {
	if before == after {
		return nil
	}
	return GroupHunks(AlignTexts(before, after))
}

// AlignTexts returns every line of before and after, in diff order.
func AlignTexts(before, after string) []Line {
	return appendAlignedLines(nil, splitLines(before), splitLines(after), maxRecursionDepth)
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// appendAlignedLines appends every line of both sides. lcs.DiffLines reports everything after about 100 edits as one
// replacement, so large replacements are compared recursively.
func appendAlignedLines(lines []Line, before, after []string, remainingDepth int) []Line {
	offset := 0
	for _, edit := range lcs.DiffLines(before, after) {
		lines = appendLines(lines, Both, before[offset:edit.Start])
		removedLines := before[edit.Start:edit.End]
		addedLines := after[edit.ReplStart:edit.ReplEnd]
		isLarge := min(len(removedLines), len(addedLines)) > contextLineCount
		isSubrange := len(removedLines)+len(addedLines) < len(before)+len(after)
		if remainingDepth > 0 && isLarge && isSubrange {
			lines = appendAlignedLines(lines, removedLines, addedLines, remainingDepth-1)
		} else {
			lines = appendLines(appendLines(lines, Removed, removedLines), Added, addedLines)
		}
		offset = edit.End
	}
	return appendLines(lines, Both, before[offset:])
}

func appendLines(lines []Line, op Op, texts []string) []Line {
	for _, text := range texts {
		lines = append(lines, Line{op, text})
	}
	return lines
}

// GroupHunks drops the unchanged lines that are more than contextLineCount lines from a change.
func GroupHunks(lines []Line) (hunks []Hunk) {
	var path KeyPath
	start, end := 0, 0
	for i, line := range lines {
		path = path.PopKeys(line.Text)
		if line.Op != Both {
			if len(hunks) == 0 || i-contextLineCount > end {
				start = max(0, i-contextLineCount)
				hunks = append(hunks, Hunk{KeyPath: path.String()})
			}
			end = min(len(lines), i+1+contextLineCount)
			hunks[len(hunks)-1].Lines = lines[start:end]
		}
		path = path.PushKey(line.Text)
	}
	return hunks
}

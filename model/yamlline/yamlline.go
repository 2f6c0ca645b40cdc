// Package yamlline tokenizes one line of YAML, for code where a parser is too slow or the text may be invalid. It
// accepts any text and never allocates. Offsets and columns count bytes.
package yamlline

import "strings"

const dash = "- "

// CountIndent returns the number of spaces that the text starts with.
func CountIndent(text string) int {
	n := 0
	for n < len(text) && text[n] == ' ' {
		n++
	}
	return n
}

// MeasureDashes returns the length of the list dashes that the text starts with: 4 for "- - a".
func MeasureDashes(text string) int {
	n := 0
	for strings.HasPrefix(text[n:], dash) {
		n += len(dash)
	}
	return n
}

// SkipPrefix returns the column after any mix of spaces, list dashes and the tabs of a config file, and whether the
// line opens a list item.
func SkipPrefix(line string) (column int, opensItem bool) {
	for {
		column += CountIndent(line[column:])
		if n := MeasureDashes(line[column:]); n > 0 {
			column, opensItem = column+n, true
		} else if strings.HasPrefix(line[column:], "\t") {
			column++
		} else {
			return column, opensItem
		}
	}
}

// MeasureDepth returns the column after all leading spaces and dashes. For a bare "-" or "---" that is the line's
// length, as for a blank line.
func MeasureDepth(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }

// HasContent reports whether a line is neither blank nor a comment.
func HasContent(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#'
}

// FindKeyEnd returns the length of the key including its colon, or 0 if text does not start with a key.
func FindKeyEnd(text string) int {
	start := findQuoteEnd(text)
	if index := strings.Index(text[start:], ": "); index >= 0 && !strings.Contains(text[start:start+index], " #") {
		return start + index + 1
	}
	if strings.HasSuffix(text[start:], ":") {
		return len(text)
	}
	return 0
}

// ParseBlockKey returns the key of a line whose value is on the lines below: "spec:" or "script: |-".
func ParseBlockKey(line string) (key string, ok bool) {
	if key, ok = strings.CutSuffix(strings.TrimRight(line, "|- "), ":"); !ok {
		return "", false
	}
	return key[MeasureDepth(key):], true
}

// FindValueStart returns the offset of the value, if the separator of "key: value" or "key = value" is at offset
// afterKey.
func FindValueStart(line string, afterKey int) (offset int, ok bool) {
	rest, ok := strings.CutPrefix(line[afterKey:], ": ")
	if !ok {
		if rest, ok = strings.CutPrefix(rest[CountIndent(rest):], "= "); !ok {
			return 0, false
		}
	}
	return len(line) - len(rest) + CountIndent(rest), true
}

// CutComment splits the text after a key into value and comment, whose concatenation equals text.
func CutComment(text string) (value, comment string) {
	indent, start := CountIndent(text), 0
	if end := findQuoteEnd(text[indent:]); end > 0 {
		start = indent + end
	}
	if index := strings.Index(text[start:], " #"); index >= 0 {
		return text[:start+index], text[start+index:]
	}
	return text, ""
}

// findQuoteEnd returns the offset after the quoted string that the text starts with, or 0.
func findQuoteEnd(text string) int {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return 0
	}
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	return len(text)
}

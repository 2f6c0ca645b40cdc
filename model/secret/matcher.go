package secret

import (
	"encoding/base64"
	"slices"
	"strings"
)

const (
	// prefixSize is the length of the shortest string that is searched for.
	prefixSize = 4
	// A string shorter than minSubstringSize matches only as a whole word.
	minSubstringSize = 8
	// base64Depth is two because a Docker config contains nested base64.
	base64Depth = 2
	filterBits  = 12
)

// stringMatcher finds many strings in one pass over a text.
type stringMatcher struct {
	sortedStrings []string
	// filter is a Bloom filter of the strings' prefixes, which rejects most offsets with one lookup.
	filter [1 << filterBits / 64]uint64
}

func newStringMatcher(sorted []string) stringMatcher {
	matcher := stringMatcher{sortedStrings: sorted}
	for _, pattern := range sorted {
		hash := hashPrefix(pattern)
		matcher.filter[hash/64] |= 1 << (hash % 64)
	}
	return matcher
}

func hashPrefix(text string) uint32 {
	prefix := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
	return prefix * 0x9e3779b1 >> (32 - filterBits)
}

// findAll returns the spans in which the strings occur, verbatim or base64-encoded.
func (m *stringMatcher) findAll(text string) []span {
	if len(m.sortedStrings) == 0 {
		return nil
	}
	return m.findNestedMatches(text, base64Depth)
}

func (m *stringMatcher) findNestedMatches(text string, depth int) []span {
	spans := m.findPlainMatches(text)
	for start := 0; depth > 0 && start < len(text); {
		run, end := readBase64Run(text, start)
		if m.matchesBase64(run, depth-1) {
			spans = append(spans, span{start, len(text) - len(strings.TrimLeft(text[end:], "="))})
		}
		start = end + 1
	}
	return spans
}

// minWrapWidth is the narrowest width at which encoders wrap base64. MIME uses 76, PEM 64 and Ruby 60.
const minWrapWidth = 60

// readBase64Run returns the base64 characters from offset start, joined across wrapped lines, and their end offset.
func readBase64Run(text string, start int) (run string, end int) {
	isWrapped := false
	for lineStart := start; ; isWrapped = true {
		for end = lineStart; end < len(text) && isBase64(text[end]); {
			end++
		}
		if end-lineStart < minWrapWidth {
			break
		}
		lineStart = len(text) - len(strings.TrimLeft(text[end:], whitespace))
		// The next line continues the run only if it consists of base64.
		next := strings.TrimRight(text[lineStart:scanUntil(text, lineStart, "\r\n").end], `="'`)
		isText := func(r rune) bool { return r > 127 || !isBase64(byte(r)) }
		if !strings.Contains(text[end:lineStart], "\n") || next == "" || strings.ContainsFunc(next, isText) {
			break
		}
	}
	if isWrapped {
		return strings.Join(strings.Fields(text[start:end]), ""), end
	}
	return text[start:end], end
}

// matchesBase64 reports whether a run of base64 characters decodes to text that contains a secret.
func (m *stringMatcher) matchesBase64(run string, depth int) bool {
	// Other text, such as a path, can precede the base64, so try each alignment. Lowercase words are tried once.
	for skip := 0; skip < 4 && len(run)-skip > prefixSize+1; skip++ {
		// Ignore the error, and search the bytes that were decoded before it.
		decoded, _ := base64.RawStdEncoding.DecodeString(run[skip:])
		if len(m.findNestedMatches(string(decoded), depth)) > 0 {
			return true
		}
		if skip == 0 && !strings.ContainsFunc(run, func(r rune) bool { return r < 'a' }) {
			break
		}
	}
	return false
}

func (m *stringMatcher) findPlainMatches(text string) []span {
	var spans []span
	for offset := 0; offset+prefixSize <= len(text); offset++ {
		if hash := hashPrefix(text[offset:]); m.filter[hash/64]&(1<<(hash%64)) == 0 {
			continue
		}
		prefix := text[offset : offset+prefixSize]
		i, _ := slices.BinarySearch(m.sortedStrings, prefix)
		for ; i < len(m.sortedStrings) && strings.HasPrefix(m.sortedStrings[i], prefix); i++ {
			size, ok := matchFoldedString(text[offset:], m.sortedStrings[i])
			if ok && (size >= minSubstringSize || isWholeWord(text, offset, offset+size)) {
				spans = append(spans, span{offset, offset + size})
			}
		}
	}
	return spans
}

const whitespace = " \t\r\n"

// matchFoldedString matches pattern at the start of text and treats all whitespace runs as equal, because YAML folds
// and indents long strings.
func matchFoldedString(text, pattern string) (size int, ok bool) {
	rest := text
	for pattern != "" {
		switch {
		case rest == "":
			return 0, false
		case isWhitespace(pattern[0]) && isWhitespace(rest[0]):
			pattern, rest = strings.TrimLeft(pattern, whitespace), strings.TrimLeft(rest, whitespace)
		case pattern[0] == rest[0]:
			pattern, rest = pattern[1:], rest[1:]
		default:
			return 0, false
		}
	}
	return len(text) - len(rest), true
}

func isWholeWord(text string, start, end int) bool {
	afterEscape := start > 1 && text[start-2] == '\\'
	return (start == 0 || afterEscape || !isAlphanumeric(text[start-1])) &&
		(end == len(text) || !isAlphanumeric(text[end]))
}

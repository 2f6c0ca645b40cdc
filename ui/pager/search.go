package pager

import (
	"slices"
	"strings"

	"hrtop/ui/text"
)

// maxHighlights limits the highlighted matches in one line.
const maxHighlights = 200

// search holds the lines that match query. Matching is case-sensitive only if query contains an uppercase letter.
type search struct {
	query      string
	matches    []int
	matchIndex int
}

func (s *search) normalizeLine(line text.Line) string {
	if strings.ContainsFunc(s.query, isUppercase) {
		return line.String()
	}
	// Only ASCII is case-folded, so that byte offsets are preserved.
	return strings.Map(func(r rune) rune {
		if isUppercase(r) {
			return r - 'A' + 'a'
		}
		return r
	}, line.String())
}

func isUppercase(r rune) bool { return r >= 'A' && r <= 'Z' }

func (s *search) findMatches(lines []text.Line) {
	s.matches = nil
	if s.query == "" {
		return
	}
	for i, line := range lines {
		if strings.Contains(s.normalizeLine(line), s.query) {
			s.matches = append(s.matches, i)
		}
	}
	s.matchIndex = max(0, min(s.matchIndex, len(s.matches)-1))
}

// getCurrentLine returns the line of the current match, or -1.
func (s *search) getCurrentLine() int {
	if len(s.matches) == 0 {
		return -1
	}
	return s.matches[s.matchIndex]
}

func (s *search) highlightMatches(line text.Line) text.Line {
	if s.query == "" {
		return line
	}
	searchText := s.normalizeLine(line)
	var highlightedLine text.Line
	offset := 0
	for range maxHighlights {
		matchOffset := strings.Index(searchText[offset:], s.query)
		if matchOffset < 0 {
			break
		}
		start := offset + matchOffset
		end := offset + matchOffset + len(s.query)
		highlightedLine = slices.Concat(
			highlightedLine, line.Slice(offset, start), text.Match.Render(line.Slice(start, end).String()),
		)
		offset = end
	}
	return append(highlightedLine, line.Slice(offset, len(searchText))...)
}

// SetQuery searches for query and scrolls to the first match at or after the top line. An empty query clears the
// search.
func (m *Model) SetQuery(query string) {
	m.search = search{query: query}
	m.rowCache = nil
	m.search.findMatches(m.content.Lines)
	m.search.matchIndex, _ = slices.BinarySearch(m.search.matches, m.top.line)
	m.MoveMatch(0)
}

// Query returns the search query.
func (m *Model) Query() string { return m.search.query }

// CountMatches returns the 1-based index of the current match, and the number of matching lines.
func (m *Model) CountMatches() (current, total int) {
	return m.search.matchIndex + 1, len(m.search.matches)
}

// MoveMatch moves by delta matches, wrapping around at both ends.
func (m *Model) MoveMatch(delta int) {
	total := len(m.search.matches)
	if total == 0 {
		return
	}
	m.search.matchIndex = (m.search.matchIndex + delta + total) % total
	line := m.search.getCurrentLine()
	if len(m.content.Anchors) > 0 {
		m.cursor = m.findAnchor(line)
	}
	match := position{line: line}
	if m.isWrapping {
		match.row = max(0, slices.IndexFunc(m.layoutLine(line), func(row text.Line) bool {
			return strings.Contains(m.search.normalizeLine(row), m.search.query)
		}))
	}
	if match.isBefore(m.top) || m.advancePosition(m.top, m.height-1).isBefore(match) {
		m.scrollTo(m.advancePosition(match, -m.height/3))
	}
	content := m.content.Lines[line]
	matchEnd := strings.Index(m.search.normalizeLine(content), m.search.query) + len(m.search.query)
	if end := content.Slice(0, matchEnd).Width(); end < m.width-GutterWidth {
		m.scrollHorizontally(0)
	} else {
		m.scrollHorizontally(end - m.width/2)
	}
}

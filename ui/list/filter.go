package list

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"hrtop/model"
)

const (
	// More than collapseThreshold releases with one cause are collapsed into one entry.
	collapseThreshold = 3
	// Above maxScoredRows matches, scoring is skipped and the rows keep the sort order.
	maxScoredRows = 1000
)

// entry is one line of the list: a release, or a collapsed group of releases with one cause. For a group, row is
// group[0].
type entry struct {
	*row
	group []*row
	// isChild means that the previous entry is the release that blocks this one.
	isChild bool
}

// rowSource adapts rows to fuzzy.Source without copying them.
type rowSource []*row

func (n rowSource) Len() int            { return len(n) }
func (n rowSource) String(i int) string { return n[i].name }

// matchesTerm reports whether query is a subsequence of the row's name, or a prefix of one of its keywords. The
// subsequence test equals fuzzy's, and is ten times faster.
func (r *row) matchesTerm(query, keywordPrefix string) bool {
	rest := r.name
	for i := range len(query) {
		index := strings.IndexByte(rest, query[i])
		if index < 0 {
			return strings.Contains(r.keywords, keywordPrefix)
		}
		rest = rest[index+1:]
	}
	return true
}

// matchesQuery also accepts a row that matches each term separately, such as a cluster and a name.
func (r *row) matchesQuery(terms []string, query, keywordPrefix string) bool {
	if r.matchesTerm(query, keywordPrefix) {
		return true
	}
	return len(terms) > 1 &&
		!slices.ContainsFunc(terms, func(term string) bool { return !r.matchesTerm(term, " "+term) })
}

// sortByScore sorts rows by fuzzy score. Rows that match only by a keyword sort last.
func sortByScore(rows []*row, query string) {
	for _, r := range rows {
		r.score = math.MinInt32
	}
	for _, match := range fuzzy.FindFromNoSort(query, rowSource(rows)) {
		rows[match.Index].score = match.Score
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(b.score, a.score) })
}

// filterRows returns the visible rows. Without an active filter it returns the sorted slice in constant time.
func (m *Model) filterRows() []*row {
	if m.query == "" && !m.problemsOnly && (m.showsUnmanaged || m.counts.Unmanaged == 0) {
		return m.sortedRows[m.order]
	}
	m.filteredRows = m.filteredRows[:0]
	terms := strings.Fields(m.query)
	keywordPrefix := " " + m.query
	for _, r := range m.sortedRows[m.order] {
		isVisible := (m.showsUnmanaged || !r.isUnmanaged) &&
			(r.hasProblem || !m.problemsOnly || m.staleContexts[r.ID.Context])
		if isVisible && r.matchesQuery(terms, m.query, keywordPrefix) {
			m.filteredRows = append(m.filteredRows, r)
		}
	}
	if m.query != "" && len(m.filteredRows) <= maxScoredRows {
		sortByScore(m.filteredRows, m.query)
	}
	return m.filteredRows
}

// rebuildEntries recomputes m.entries, and keeps the cursor on the selected release.
func (m *Model) rebuildEntries() {
	var selected *row
	if m.cursor < len(m.entries) {
		selected = m.entries[m.cursor].row
	}
	m.groupRows(m.filterRows())
	hasSelection := func(e entry) bool { return e.row == selected || slices.Contains(e.group, selected) }
	if index := slices.IndexFunc(m.entries, hasSelection); index >= 0 {
		// Keep the row's screen position, except at the top, where scrolling would hide a new first row.
		if m.scrollOffset > 0 {
			m.scrollOffset += index - m.cursor
		}
		m.cursor = index
	}
	m.clampCursor()
}

func (m *Model) groupRows(rows []*row) {
	m.entries = m.entries[:0]
	isGrouping := m.order == BySeverity && m.query == ""
	for i := 0; i < len(rows); {
		first, end := rows[i], i+1
		isGrouping = isGrouping && !first.rank.IsHealthy() // The remaining rows are healthy.
		for isGrouping && first.rank.IsBlocked && end < len(rows) &&
			rows[end].rank.IsBlocked && rows[end].rank.Group == first.rank.Group {
			end++
		}
		isChild := isGrouping && i > 0 && first.rank.IsBlockedBy(rows[i-1].rank)
		if end-i > collapseThreshold && !m.expandedGroups[first.rank.Group] {
			m.entries = append(m.entries, entry{row: first, group: slices.Clone(rows[i:end]), isChild: isChild})
		} else {
			for _, r := range rows[i:end] {
				m.entries = append(m.entries, entry{row: r, isChild: isChild})
			}
		}
		i = end
	}
}

// SetFilter shows the releases that match query, sorted by score, and selects the first.
func (m *Model) SetFilter(query string) {
	query = strings.ToLower(strings.TrimSpace(query))
	if query != m.query {
		m.query = query
		m.rebuildEntries()
		if query != "" {
			m.cursor, m.scrollOffset = 0, 0
		}
	}
}

// ToggleProblems switches between all releases and those with severity Warning or higher.
func (m *Model) ToggleProblems() {
	m.problemsOnly = !m.problemsOnly
	m.rebuildEntries()
}

// ToggleUnmanaged shows or hides the Helm releases that Flux does not manage, and reports whether they are shown.
func (m *Model) ToggleUnmanaged() bool {
	m.showsUnmanaged = !m.showsUnmanaged
	m.rebuildEntries()
	return m.showsUnmanaged
}

// ExpandGroup expands the collapsed group under the cursor, and reports whether there was one.
func (m *Model) ExpandGroup() bool {
	if len(m.entries) == 0 || m.entries[m.cursor].group == nil {
		return false
	}
	m.expandedGroups[m.entries[m.cursor].rank.Group] = true
	m.rebuildEntries()
	return true
}

// SelectRelease moves the cursor to id, clearing any filter that hides it. It reports whether the list contains id.
func (m *Model) SelectRelease(id model.ID) bool {
	r := m.rows[id]
	if r == nil {
		return false
	}
	m.query = ""
	m.problemsOnly = m.problemsOnly && r.hasProblem
	m.showsUnmanaged = m.showsUnmanaged || r.isUnmanaged
	if r.rank.IsBlocked {
		m.expandedGroups[r.rank.Group] = true
	}
	m.rebuildEntries()
	m.cursor = slices.IndexFunc(m.entries, func(e entry) bool { return e.row == r })
	m.clampCursor()
	return true
}

// DescribeModes returns a label for each active filter and for a non-default sort order.
func (m *Model) DescribeModes() []string {
	var modes []string
	if m.problemsOnly {
		modes = append(modes, "problems only")
	}
	if m.showsUnmanaged {
		modes = append(modes, "with plain Helm")
	}
	if m.order != BySeverity {
		modes = append(modes, m.order.String())
	}
	return modes
}

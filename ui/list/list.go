// Package list is the table of releases. It renders only the visible rows, and its cursor tracks a release ID, not an
// index.
package list

import (
	"maps"
	"slices"
	"strings"
	"time"

	"hrtop/model"
	"hrtop/model/secret"
	"hrtop/model/verdict"
	"hrtop/ui/report"
)

// row is a release with its cached sort and filter keys.
type row struct {
	*model.Release
	name string
	rowKey
	changeTime time.Time
	score      int
	isRemoved  bool
}

// rowKey holds the fields that determine a row's visibility and position.
type rowKey struct {
	rank                    report.Rank
	hasProblem, isUnmanaged bool
	keywords                string
}

// Counts holds the number of releases in each state.
type Counts struct {
	// Skipped counts the releases whose verdict is neither failed nor passed.
	Skipped                                           int
	Releases, Critical, Warning, Suspended, Unmanaged int
	// ExternallyOwned counts the HelmReleases that a Kustomization or another owner applies.
	ExternallyOwned int
}

// Model is the state of the list.
type Model struct {
	rows map[model.ID]*row
	// sortedRows holds all rows in each Order, so that no update or key requires a full sort. filteredRows is the
	// buffer of filterRows.
	sortedRows   [orderCount][]*row
	filteredRows []*row
	counts       Counts
	marks        map[model.ID]bool

	order                        Order
	query                        string
	problemsOnly, showsUnmanaged bool
	expandedGroups               map[report.Cause]bool
	// clusterWidth is 0 for a single cluster. staleContexts holds the contexts whose rows can be outdated.
	clusterWidth  int
	staleContexts map[string]bool

	entries              []entry
	nameWidth            int
	columnStats          map[string]columnStats
	cursor, scrollOffset int
	height               int
}

// New returns an empty list.
func New() *Model {
	return &Model{
		rows:           map[model.ID]*row{},
		marks:          map[model.ID]bool{},
		expandedGroups: map[report.Cause]bool{},
		staleContexts:  map[string]bool{},
		columnStats:    map[string]columnStats{},
	}
}

// SetClusters sets the displayed contexts, and removes the rows and marks of each context for which shouldKeep is
// false.
func (m *Model) SetClusters(contexts []string, shouldKeep func(context string) bool) {
	var removedIDs []model.ID
	m.nameWidth, m.clusterWidth = 0, 0
	clear(m.columnStats)
	for id, r := range m.rows {
		if shouldKeep(id.Context) {
			m.nameWidth = max(m.nameWidth, len(r.name))
		} else {
			removedIDs = append(removedIDs, id)
		}
	}
	maps.DeleteFunc(m.staleContexts, func(context string, _ bool) bool { return !shouldKeep(context) })
	for _, context := range contexts {
		if len(contexts) > 1 {
			m.clusterWidth = max(m.clusterWidth, len("CLUSTER"), len(context))
		}
	}
	m.ApplyChanges(nil, removedIDs)
	for _, r := range m.rows {
		r.rowKey = m.computeRowKey(r.Release)
	}
}

// SetStale sets whether a context's rows can be outdated. Stale rows are never displayed as healthy.
func (m *Model) SetStale(context string, isStale bool) {
	if m.staleContexts[context] != isStale {
		m.staleContexts[context] = isStale
		m.rebuildEntries()
	}
}

// ReplaceReleases applies releases, and removes all other rows.
func (m *Model) ReplaceReleases(releases []*model.Release) {
	obsoleteRows := maps.Clone(m.rows)
	for _, release := range releases {
		delete(obsoleteRows, release.ID)
	}
	m.ApplyChanges(releases, slices.Collect(maps.Keys(obsoleteRows)))
}

// ApplyChanges updates and removes rows. It rebuilds the entries only if a rowKey or the order has changed.
func (m *Model) ApplyChanges(changedReleases []*model.Release, removedIDs []model.ID) {
	previousCount := len(m.rows)
	for _, id := range removedIDs {
		if r := m.rows[id]; r != nil {
			m.updateCounts(r, -1)
			r.isRemoved = true
			delete(m.rows, id)
			delete(m.marks, id)
		}
	}
	needsRebuild := len(m.rows) < previousCount
	for order := 0; needsRebuild && order < len(m.sortedRows); order++ {
		m.sortedRows[order] = slices.DeleteFunc(m.sortedRows[order], func(r *row) bool { return r.isRemoved })
	}
	var movedRows [orderCount][]*row
	for _, release := range changedReleases {
		r, exists := m.rows[release.ID]
		if exists {
			m.updateCounts(r, -1)
		} else {
			r = &row{name: release.ID.String()}
			m.rows[release.ID] = r
			m.nameWidth = max(m.nameWidth, len(r.name))
		}
		previous := *r
		r.Release = release
		r.rowKey = m.computeRowKey(release)
		r.changeTime = release.GetLastChangeTime()
		m.updateCounts(r, +1)
		isKeyChanged := [orderCount]bool{
			BySeverity:   previous.rank != r.rank,
			ByChangeTime: !previous.changeTime.Equal(r.changeTime),
		}
		for order, hasMoved := range isKeyChanged {
			if hasMoved || !exists {
				movedRows[order] = append(movedRows[order], r)
			}
		}
		needsRebuild = needsRebuild || previous.rowKey != r.rowKey
	}
	for order := range orderCount {
		m.sortedRows[order] = order.repositionRows(m.sortedRows[order], movedRows[order])
	}
	if needsRebuild || len(movedRows[m.order]) > 0 {
		m.rebuildEntries()
	}
}

func (m *Model) computeRowKey(release *model.Release) rowKey {
	p := rowKey{
		rank:        report.NewRank(release),
		hasProblem:  release.GetSeverity() > model.Info,
		isUnmanaged: release.IsUnmanaged(),
	}
	if m.clusterWidth > 0 {
		p.keywords = " " + strings.ToLower(release.ID.Context)
	}
	if reason := release.GetSuspendReason(); reason != "" {
		p.keywords += " " + strings.ToLower(secret.MaskUserText(release, reason))
	}
	for i := range release.Findings {
		p.keywords += " " + string(release.Findings[i].Code) + " " + release.Findings[i].Label
	}
	return p
}

func (m *Model) updateCounts(r *row, delta int) {
	if r.isUnmanaged {
		m.counts.Unmanaged += delta
		return
	}
	m.counts.Releases += delta
	switch r.GetSeverity() {
	case model.Critical:
		m.counts.Critical += delta
	case model.Warning:
		m.counts.Warning += delta
	}
	if _, hasOwner := r.FindExternalOwner(); hasOwner || len(r.ParentKustomizations) > 0 {
		m.counts.ExternallyOwned += delta
	}
	if r.ComputeVerdict().State() == verdict.Skipped {
		m.counts.Skipped += delta
	}
	if r.IsSuspended() {
		m.counts.Suspended += delta
	}
}

// Counts returns the totals of all rows, regardless of the filters.
func (m *Model) Counts() Counts { return m.counts }

// FindRelease returns the release with id, or nil.
func (m *Model) FindRelease(id model.ID) *model.Release {
	if r := m.rows[id]; r != nil {
		return r.Release
	}
	return nil
}

// ListNamespaces returns the sorted namespaces that contain releases.
func (m *Model) ListNamespaces() []string {
	namespaces := map[string]bool{}
	for id := range m.rows {
		namespaces[id.Namespace] = true
	}
	return slices.Sorted(maps.Keys(namespaces))
}

// ListBlockedReleases returns the other releases that are blocked by release or by its cause.
func (m *Model) ListBlockedReleases(release *model.Release) []model.ID {
	var ids []model.ID
	rank := report.NewRank(release)
	for _, r := range m.sortedRows[m.order] {
		if r.hasProblem && r.ID != release.ID && r.rank.SharesCause(rank) {
			ids = append(ids, r.ID)
		} else if m.order == BySeverity && !r.hasProblem {
			break
		}
	}
	return ids
}

package model

import (
	"cmp"
	"slices"
	"strings"
)

// HistoryRow pairs the status.history snapshot and the storage record of one revision. Either can be nil.
type HistoryRow struct {
	Revision   int
	Snapshot   *Snapshot
	Record     *Record
	Difference Difference
}

// Difference is a bit set of the fields in which a HistoryRow's Snapshot and Record differ.
type Difference uint8

// Difference flags.
const (
	PresenceDiffers Difference = 1 << iota
	StatusDiffers
	ChartDiffers
	ValuesDiffer
)

// BuildHistory joins status.history and the storage records by revision, newest first. An old revision that only one of
// them retains is not a Difference, because Flux and Helm prune independently.
func (r *Release) BuildHistory() []HistoryRow {
	var snapshots []Snapshot
	var latest Snapshot
	if r.HelmRelease != nil {
		snapshots, latest = r.HelmRelease.Status.History, r.HelmRelease.GetLatestSnapshot()
		if len(snapshots) == 0 && latest.Revision > 0 {
			snapshots = []Snapshot{latest}
		}
	}
	rows := make([]HistoryRow, len(r.Records), len(r.Records)+len(snapshots))
	for i := range r.Records {
		rows[i] = HistoryRow{Revision: r.Records[i].Revision, Record: &r.Records[i]}
	}
	for i := range snapshots {
		index := slices.IndexFunc(rows, func(row HistoryRow) bool { return row.Revision == snapshots[i].Revision })
		if index < 0 {
			index = len(rows)
			rows = append(rows, HistoryRow{Revision: snapshots[i].Revision})
		}
		rows[index].Snapshot = &snapshots[i]
	}
	slices.SortStableFunc(rows, func(a, b HistoryRow) int { return cmp.Compare(b.Revision, a.Revision) })
	if r.HelmRelease == nil || !r.Visibility.IsListed() {
		return rows
	}
	for i := range rows {
		row := &rows[i]
		switch {
		case row.Snapshot != nil && row.Record != nil:
			row.Difference = CompareSnapshot(row.Snapshot, row.Record)
		case row.Record != nil && row.Revision > latest.Revision && (latest.Revision > 0 || i == 0),
			row.Snapshot != nil && row.Revision == latest.Revision && !latest.IsUninstalled():
			row.Difference = PresenceDiffers
		}
	}
	return rows
}

// IsUninstalled reports whether the controller itself uninstalled this revision, so that no record is expected.
func (s *Snapshot) IsUninstalled() bool { return s.Status == Uninstalling || s.Status == Uninstalled }

// CompareSnapshot returns the fields in which snapshot and record differ. It ignores fields that are unknown in either.
func CompareSnapshot(snapshot *Snapshot, record *Record) Difference {
	var difference Difference
	if snapshot.Status != "" && snapshot.Status != record.Status() {
		difference |= StatusDiffers
	}
	if !record.IsReadable() {
		return difference
	}
	summary := record.Summary
	if snapshot.Chart != "" && (snapshot.Chart != summary.Chart || snapshot.ChartVersion != summary.ChartVersion) {
		difference |= ChartDiffers
	}
	if strings.HasPrefix(snapshot.ConfigDigest, "sha256:") && summary.ConfigDigest != "" &&
		snapshot.ConfigDigest != summary.ConfigDigest {
		difference |= ValuesDiffer
	}
	return difference
}

// HasRevisionMismatch reports whether status.history and Helm storage differ on the newest revision.
func (r *Release) HasRevisionMismatch() bool {
	if r.HelmRelease == nil || !r.Visibility.IsListed() {
		return false
	}
	latest, newest := r.HelmRelease.GetLatestSnapshot(), r.GetNewestRecord()
	if newest == nil {
		return latest.Revision > 0 && !latest.IsUninstalled()
	}
	return latest.Revision != newest.Revision || CompareSnapshot(&latest, newest) != 0
}

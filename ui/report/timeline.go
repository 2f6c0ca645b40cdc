package report

import (
	"cmp"
	"slices"
	"time"
)

// timelineEntry is one entry of a post-mortem. Its text is already masked.
type timelineEntry struct {
	timestamp time.Time
	// preciseTime has nanosecond precision, and resourceVersion orders Event writes. Each is zero if unknown.
	preciseTime     time.Time
	resourceVersion uint64
	// isResult entries sort last within their second.
	isResult bool

	isFailure              bool
	actor, summary, detail string
}

// sortTimeline sorts entries oldest first. Kubernetes timestamps have one-second precision, so a failed upgrade and its
// rollback can have the same timestamp.
func sortTimeline(entries []timelineEntry) (sortedEntries []timelineEntry) {
	slices.SortStableFunc(
		entries,
		func(a, b timelineEntry) int { return cmp.Compare(a.timestamp.Unix(), b.timestamp.Unix()) },
	)
	for len(entries) > 0 {
		size := 1
		for size < len(entries) && entries[size].timestamp.Unix() == entries[0].timestamp.Unix() {
			size++
		}
		sortedEntries = append(sortedEntries, sortWithinSecond(entries[:size])...)
		entries = entries[size:]
	}
	return sortedEntries
}

func sortWithinSecond(entries []timelineEntry) []timelineEntry {
	var leadingEntries, timedEntries, versionedEntries, resultEntries []timelineEntry
	for _, entry := range entries {
		switch {
		case !entry.preciseTime.IsZero():
			timedEntries = append(timedEntries, entry)
		case entry.resourceVersion != 0:
			versionedEntries = append(versionedEntries, entry)
		case entry.isResult:
			resultEntries = append(resultEntries, entry)
		default:
			leadingEntries = append(leadingEntries, entry)
		}
	}
	slices.SortStableFunc(timedEntries, func(a, b timelineEntry) int { return a.preciseTime.Compare(b.preciseTime) })
	slices.SortStableFunc(
		versionedEntries,
		func(a, b timelineEntry) int { return cmp.Compare(a.resourceVersion, b.resourceVersion) },
	)
	// An Event without preciseTime is inserted after the last entry with a lower resourceVersion.
	for _, entry := range versionedEntries {
		index := len(timedEntries)
		for index > 0 && (timedEntries[index-1].resourceVersion == 0 ||
			timedEntries[index-1].resourceVersion > entry.resourceVersion) {
			index--
		}
		timedEntries = slices.Insert(timedEntries, index, entry)
	}
	return slices.Concat(leadingEntries, timedEntries, resultEntries)
}

package report

import (
	"slices"
	"time"

	"hrtop/kube/inspect"
	"hrtop/model"
)

// buildStatusEntries converts the HelmRelease's own timestamps: creation, conditions, suspension and deletion.
func buildStatusEntries(release *model.Release, events []inspect.Event) []timelineEntry {
	hr := release.HelmRelease
	if hr == nil {
		return nil
	}
	entries := []timelineEntry{{timestamp: hr.Meta.CreationTimestamp, actor: model.KindHelmRelease, summary: "created"}}
	var seenMessages []string
	conditions := slices.Clone(hr.Status.Conditions)
	slices.SortStableFunc(conditions, func(a, b model.Condition) int { return a.Since.Compare(b.Since) })
	for _, condition := range conditions {
		entry := timelineEntry{
			timestamp: condition.Since,
			isResult:  true,
			actor:     model.KindHelmRelease,
			summary:   condition.Type + "=" + condition.Status + " (" + condition.Reason + ")",
			isFailure: condition.IsFalse(),
		}
		if condition.Type == model.Stalled || condition.Type == model.Drifted {
			entry.isFailure = condition.IsTrue()
		}
		// Omit a message that an earlier condition or the corresponding Event already contains.
		isInEvent := slices.ContainsFunc(events, func(e inspect.Event) bool {
			return e.Object.Kind == model.KindHelmRelease && e.Reason == condition.Reason &&
				e.LastSeen.Sub(condition.Since).Abs() <= time.Second
		})
		if !isInEvent && !slices.Contains(seenMessages, condition.Message) {
			entry.detail = release.RedactCondition(condition)
			seenMessages = append(seenMessages, condition.Message)
		}
		entries = append(entries, entry)
	}
	if hr.Spec.Suspend {
		entries = append(entries, buildSuspensionEntry(release))
	}
	if hr.Meta.IsTerminating() {
		entries = append(
			entries,
			timelineEntry{
				timestamp: hr.Meta.DeletionTimestamp,
				actor:     model.KindHelmRelease,
				summary:   "deletion requested",
			},
		)
	}
	return entries
}

// buildSuspensionEntry uses the last write time of spec.suspend's field manager, which can be later than the
// suspension.
func buildSuspensionEntry(release *model.Release) timelineEntry {
	meta := &release.HelmRelease.Meta
	entry := timelineEntry{summary: "suspended, then or earlier, and still is"}
	manager := ""
	for _, owner := range meta.ListSuspendOwners() {
		if !owner.Time.Before(entry.timestamp) {
			entry.timestamp, manager = owner.Time, owner.Manager
		}
	}
	entry.actor = formatWriter(manager)
	// hrtop's annotations remain after another program resumes, so they apply only if hrtop owns the field.
	annotations := meta.Annotations
	if annotations.SuspendedBy != "" && (manager == "" || manager == model.WriterHrtop) {
		entry.detail = "By " + annotations.SuspendedBy
		if annotations.SuspendReason != "" {
			entry.detail += ": " + annotations.SuspendReason
		}
		entry.detail = release.Redact(entry.detail)
	}
	return entry
}

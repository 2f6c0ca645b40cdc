package report

import (
	"fmt"
	"slices"
	"time"

	"hrtop/model"
)

// buildRevisionEntries converts each revision, from Helm's record or else from the controller's history.
func buildRevisionEntries(release *model.Release) (entries []timelineEntry) {
	for _, row := range slices.Backward(release.BuildHistory()) {
		if row.Record != nil {
			entries = append(entries, buildRecordEntries(release, row)...)
			continue
		}
		snapshot := row.Snapshot
		entries = append(entries, timelineEntry{
			timestamp: snapshot.DeployTime,
			actor:     model.FormatWriterName(model.WriterFlux),
			isFailure: snapshot.Status == model.Failed,
			summary: fmt.Sprintf("%s %s: chart %s %s",
				FormatRevision(row.Revision), snapshot.Status, snapshot.Chart, snapshot.ChartVersion),
			detail: "Only the controller's history tells of this revision." + describeTestResult(snapshot),
		})
	}
	return entries
}

// buildRecordEntries returns the start of a revision and, if the record still has that timestamp, its end.
func buildRecordEntries(release *model.Release, row model.HistoryRow) []timelineEntry {
	record := row.Record
	name := FormatRevision(row.Revision)
	start := timelineEntry{actor: formatWriter(record.Creator), summary: name + " " + describeOperation(record)}
	start.timestamp, start.preciseTime = getStartTime(record)
	description := ""
	if record.IsReadable() {
		summary := record.Summary
		start.summary += fmt.Sprintf(", chart %s %s", summary.Chart, summary.ChartVersion)
		if summary.AppVersion != "" {
			start.summary += ", app " + summary.AppVersion
		}
		// A failed record keeps its description when superseded, so every description is masked as an error message.
		description = release.Redact(summary.Description)
		if release.Masker != nil {
			description = release.Masker.MaskFailure(summary.Description, summary.ConfigDigest)
		}
		for _, hook := range summary.Hooks {
			if hook.Phase == model.HookFailed && !record.IsRollback() {
				description += fmt.Sprintf("\nThe hook %s %s failed.", hook.Kind, hook.Name)
			}
		}
	}
	if row.Snapshot != nil {
		description += describeTestResult(row.Snapshot)
	}
	status := record.Status()
	end := timelineEntry{
		timestamp: model.MaxTime(record.WriteTime, start.timestamp),
		actor:     formatWriter(record.Writer),
		summary:   name + " " + string(status),
		detail:    description,
		isFailure: status == model.Failed,
	}
	isSameSecond := end.timestamp.Unix() == start.timestamp.Unix()
	if isSameSecond {
		end.preciseTime = start.preciseTime
	}
	switch {
	case record.IsUnlocked():
		end.actor = model.WriterHrtop
		end.summary = name + " unlocked, and marked failed"
	case status == model.Superseded || status.IsPending():
		// The last write to a superseded record belongs to the next revision.
		start.summary = start.summary + ": now " + string(status)
		start.detail = description
		start.isFailure = status.IsPending()
		return []timelineEntry{start}
	case isSameSecond && record.Writer == record.Creator:
		start.summary = start.summary + ": " + string(status)
		start.detail = description
		start.isFailure = end.isFailure
		return []timelineEntry{start}
	}
	start.summary += ": began"
	return []timelineEntry{start, end}
}

// getStartTime uses Helm's nanosecond timestamp only if it is within maxSkew of the API server's.
func getStartTime(record *model.Record) (timestamp, preciseTime time.Time) {
	const maxSkew = 2 * time.Second
	timestamp = record.CreationTime
	if !record.WriteTime.IsZero() && record.WriteTime.Before(timestamp) {
		timestamp = record.WriteTime
	}
	if record.IsReadable() && (timestamp.IsZero() || timestamp.Sub(record.Summary.DeployTime).Abs() < maxSkew) {
		return record.Summary.DeployTime, record.Summary.DeployTime
	}
	return timestamp, time.Time{}
}

func describeOperation(record *model.Record) string {
	switch {
	case record.IsRollback():
		return "rollback"
	case record.Status().IsPending():
		return record.Status().GetOperationName()
	case record.Revision == 1:
		return "install"
	case record.IsReadable():
		return "upgrade"
	default:
		return "written"
	}
}

func formatWriter(manager string) string {
	if manager == "" {
		return "unknown"
	}
	return model.FormatWriterName(manager)
}

func describeTestResult(snapshot *model.Snapshot) string {
	if snapshot.HasFailedTest() {
		return "\nA test of it failed."
	}
	return ""
}

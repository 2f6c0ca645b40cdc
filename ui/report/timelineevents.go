package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hrtop/kube/inspect"
	"hrtop/model"
)

// routineReasons are the reasons of Events that report no change.
var routineReasons = []string{
	"ArtifactUpToDate", "GarbageCollectionSucceeded", "GitOperationSucceeded", "ReconciliationSucceeded",
}

// buildEventEntries converts the relevant Events and counts the others. A repeated Event yields entries for its first
// and last occurrence.
func buildEventEntries(release *model.Release, events []inspect.Event) (entries []timelineEntry, routineCount int) {
	for _, event := range events {
		message, isRelevant := extractRelevantMessage(release, &event)
		if !isRelevant && !isRecoveryEvent(&event, events) {
			routineCount++
			continue
		}
		entry := timelineEntry{
			timestamp:       event.FirstSeen,
			preciseTime:     event.PreciseTime,
			resourceVersion: event.ResourceVersion,
			isFailure:       event.IsWarning,
			actor:           event.Object.Kind,
			summary:         event.Reason,
		}
		switch {
		case event.IsWarning && event.Object.Kind == model.KindHelmRelease:
			entry.detail = release.RedactError(message, event.FirstSeen, event.ValuesDigest)
		case event.IsWarning && event.Object.Kind == model.KindKustomization:
			entry.detail = release.RedactKustomizationEvent(event.Object.Key, event.Reason, message, event.FirstSeen)
		default:
			entry.detail = release.Redact(message)
		}
		// The message ends with Helm's debug log, which is too long for the timeline.
		entry.detail, _, _ = strings.Cut(entry.detail, "\n\nLast Helm logs:")
		if event.Reporter == model.WriterHrtop {
			entry.actor = model.WriterHrtop
		} else if event.Object.Kind != model.KindHelmRelease {
			entry.summary += " (" + event.Object.Key.String() + ")"
		}
		if event.Count > 1 && isRelevant {
			lastEntry := entry
			lastEntry.timestamp = event.LastSeen
			lastEntry.preciseTime = time.Time{}
			lastEntry.detail = ""
			lastEntry.summary += fmt.Sprintf(
				", the last of %d since %s",
				event.Count,
				event.FirstSeen.UTC().Format(time.DateTime),
			)
			if event.LastSeen.Unix() == event.FirstSeen.Unix() {
				lastEntry.preciseTime = entry.preciseTime
			}
			// resourceVersion belongs to the last occurrence.
			entry.resourceVersion = 0
			entries = append(entries, entry, lastEntry)
			continue
		}
		entries = append(entries, entry)
	}
	return entries, routineCount
}

// extractRelevantMessage filters a Kustomization's list of applied objects to those of release.
func extractRelevantMessage(release *model.Release, event *inspect.Event) (message string, isRelevant bool) {
	switch {
	case event.IsWarning || event.Object.Kind == model.KindHelmRelease || event.Reason == "DependencyNotReady":
		return event.Message, true
	case event.Object.Kind != "Kustomization":
		return event.Message, !slices.Contains(routineReasons, event.Reason)
	}
	hr := release.HelmRelease
	relatedObjects := []string{model.KindHelmRelease + "/" + hr.Key().String()}
	for _, link := range release.Chain {
		relatedObjects = append(relatedObjects, link.Ref.Kind+"/"+link.Ref.Key.String())
	}
	for _, from := range hr.Spec.ValuesFrom {
		relatedObjects = append(relatedObjects, from.Kind+"/"+hr.Meta.Namespace+"/"+from.Name)
	}
	for line := range strings.Lines(strings.TrimPrefix(event.Message, "(combined from similar events): ")) {
		if object, _, _ := strings.Cut(line, " "); slices.Contains(relatedObjects, object) {
			message += line
		}
	}
	if message == "" {
		return event.Message, false
	}
	return message, true
}

// isRecoveryEvent reports whether a routine Event is the first for its object after a warning.
func isRecoveryEvent(event *inspect.Event, events []inspect.Event) bool {
	var previous *inspect.Event
	for i := range events {
		other := &events[i]
		if other.Object == event.Object && (other.IsWarning || slices.Contains(routineReasons, other.Reason)) &&
			isWrittenBefore(other, event.FirstSeen, event.ResourceVersion) &&
			(previous == nil || isWrittenBefore(previous, other.LastSeen, other.ResourceVersion)) {
			previous = other
		}
	}
	return previous != nil && previous.IsWarning && slices.Contains(routineReasons, event.Reason)
}

func isWrittenBefore(event *inspect.Event, timestamp time.Time, version uint64) bool {
	return event.LastSeen.Before(timestamp) || (event.LastSeen.Equal(timestamp) && event.ResourceVersion < version)
}

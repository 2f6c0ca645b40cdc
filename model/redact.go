package model

import (
	"slices"
	"time"
)

// Masker masks a release's secrets in text from the cluster. Callers use it through the Release.Redact methods.
type Masker interface {
	MaskText(text string) string
	// MaskFailure masks an error from the attempt whose values have the given digest. An empty digest means an unknown
	// attempt.
	MaskFailure(text, digest string) string
}

// PendingPlaceholder replaces text until the release's Masker is loaded.
const PendingPlaceholder = "(reading…)"

// Redact masks the release's secrets in a message from a source, an object or a record.
func (r *Release) Redact(text string) string {
	if r.Masker == nil {
		return replaceWithPlaceholder(text)
	}
	return r.Masker.MaskText(text)
}

func replaceWithPlaceholder(text string) string {
	if text == "" {
		return ""
	}
	return PendingPlaceholder
}

// RedactCondition masks the message of one of the HelmRelease's conditions.
func (r *Release) RedactCondition(condition Condition) string {
	prerequisite, hr := parsePrerequisite(condition.Reason), r.HelmRelease
	switch {
	case r.Masker == nil:
		return replaceWithPlaceholder(condition.Message)
	case prerequisite == NeedsDependency || prerequisite == NeedsChart:
		return r.Masker.MaskText(condition.Message)
	case prerequisite != NeedsValues && condition.Reason != "InitFailed":
		return r.Masker.MaskFailure(condition.Message, hr.Status.LastAttemptedConfigDigest)
	case slices.ContainsFunc(hr.Spec.ValuesFrom, func(ref ValuesRef) bool { return ref.Kind == KindSecret }):
		// Invalid values have no digest, and a parse error can contain any substring of the values.
		return r.Masker.MaskFailure(condition.Message, "")
	default:
		return r.Masker.MaskText(condition.Message)
	}
}

// RedactError masks an error from an Event or the controller log. digest is the attempt's values digest, or "" if
// unknown.
func (r *Release) RedactError(text string, timestamp time.Time, digest string) string {
	if r.Masker == nil || r.HelmRelease == nil {
		return r.Redact(text)
	}
	// An error older than the Released condition may belong to different values than lastAttemptedConfigDigest.
	isCurrent := !timestamp.Before(r.HelmRelease.GetCondition(Released).Since.Add(-timestampResolution))
	if digest == "" && r.HelmRelease.GetMissingPrerequisite() != NeedsValues && isCurrent {
		digest = r.HelmRelease.Status.LastAttemptedConfigDigest
	}
	return r.Masker.MaskFailure(text, digest)
}

// originMasker is a Masker that tracks which of a release's Secrets were unreadable.
type originMasker interface {
	Masker
	MaskKustomizationEvent(kustomization Key, reason, message string, timestamp time.Time) string
	HideUnverified(text string, podMessages []string) string
}

// RedactKustomizationEvent masks a Kustomization's warning Event, which can quote earlier contents of its substitution
// Secrets.
func (r *Release) RedactKustomizationEvent(kustomization Key, reason, message string, timestamp time.Time) string {
	if masker, ok := r.Masker.(originMasker); ok {
		return masker.MaskKustomizationEvent(kustomization, reason, message, timestamp)
	}
	return r.Redact(message)
}

// ListPodMessages returns the messages that can quote a container's output. l can be nil.
func (l *LiveState) ListPodMessages() (messages []string) {
	if l == nil {
		return nil
	}
	for _, object := range l.Objects {
		if object.RootCause != "" {
			messages = append(messages, object.RootCause)
		}
	}
	return messages
}

// CopyForSharing returns a copy of the release for a snapshot or a ticket. The copy's Masker and Findings also omit
// text that could not be checked for secrets.
func (r *Release) CopyForSharing() *Release {
	sourceMasker, ok := r.Masker.(originMasker)
	if !ok {
		return r
	}
	masker := sharingMasker{originMasker: sourceMasker}
	for _, message := range r.Live.ListPodMessages() {
		masker.podMessages = append(masker.podMessages, r.Redact(message))
	}
	shared := *r
	shared.Masker, shared.Findings = masker, slices.Clone(r.Findings)
	for i := range shared.Findings {
		finding := &shared.Findings[i]
		finding.Summary = masker.hideText(finding.Summary)
		finding.Evidence = masker.hideLines(finding.Evidence)
		finding.Remedy.Advice = masker.hideText(finding.Remedy.Advice)
		finding.Remedy.Edit = masker.hideLines(finding.Remedy.Edit)
	}
	return &shared
}

// sharingMasker applies HideUnverified to the output of originMasker.
type sharingMasker struct {
	originMasker
	podMessages []string
}

func (m sharingMasker) MaskText(text string) string { return m.hideText(m.originMasker.MaskText(text)) }

func (m sharingMasker) MaskFailure(text, digest string) string {
	return m.hideText(m.originMasker.MaskFailure(text, digest))
}

func (m sharingMasker) hideText(masked string) string { return m.HideUnverified(masked, m.podMessages) }

func (m sharingMasker) hideLines(masked []string) (lines []string) {
	for _, line := range masked {
		lines = append(lines, m.hideText(line))
	}
	return lines
}

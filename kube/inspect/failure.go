package inspect

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/record"
	"hrtop/model/values"
)

// failureAnalyzer holds the state of one call of AnalyzeFailure.
type failureAnalyzer struct {
	*Inspector
	ctx       context.Context
	release   *model.Release
	condition model.Condition
	// payload is the failed revision, or nil if it has no readable record.
	payload *record.Payload
	result  model.FailureAnalysis
}

// AnalyzeFailure determines whether the cause of a release's failure persists, and which repairs remove that cause.
// releaseInspector reads the HelmRelease's cluster. release.Masker must already include the release's secrets.
func (i *Inspector) AnalyzeFailure(
	ctx context.Context,
	release *model.Release,
	releaseInspector *Inspector,
) *model.FailureAnalysis {
	a := &failureAnalyzer{
		Inspector: i, ctx: ctx, release: release, condition: release.HelmRelease.FindOriginalFailure(),
	}
	if failedRecord := release.FindFailedRecord(); failedRecord != nil {
		a.payload, _ = i.ReadPayload(ctx, *failedRecord) // The record's Summary reports a read error.
	}
	parts := failure.Parse(a.condition.Message)
	first := parts[0]
	switch {
	case release.Visibility.State == model.Remote:
	case first.Kind == model.StoredAPIRemoved:
		a.analyzeStoredAPIs()
	case first.Kind == model.APIMissing:
		a.analyzeMissingAPIs(parts)
	case first.Kind == model.WebhookUnavailable:
		a.result.IsReleaseWebhook = a.ownsWebhook(first)
	case first.Kind == model.UnknownField:
		a.result.CauseResolved = a.isCRDUpdated(first)
	case first.Kind == model.TimedOut:
		a.analyzeEvents(first)
	case first.Kind == model.NoNamespace:
		a.checkMissingObject(model.Ref{Kind: "Namespace", Name: first.Rejector})
	default:
		a.analyzeRejections(parts)
		if first.Kind == model.FailedHook && len(first.PendingObjects) > 0 && len(a.result.Repairs) == 0 {
			a.analyzeEvents(first)
		}
	}
	// Hundreds of releases can time out at once, and most of them do not require a second payload read.
	if first.Kind != model.TimedOut || a.result.Event != "" || hasUnavailableObject(release.Live) {
		a.compareWithLastSuccess(releaseInspector)
	}
	return new(a.result)
}

func hasUnavailableObject(live *model.LiveState) bool {
	return live != nil && slices.ContainsFunc(live.Objects, func(object model.Object) bool { return object.IsDown })
}

// checkMissingObject records whether ref, a core object whose absence caused the failure, exists now.
func (a *failureAnalyzer) checkMissingObject(ref model.Ref) {
	_, err := a.api.Get(a.ctx, "v1", ref)
	a.result.CauseResolved = err == nil
	a.result.CausePersists = apierrors.IsNotFound(err)
}

// compareWithLastSuccess records how the chart and the values differ from the last successful revision.
func (a *failureAnalyzer) compareWithLastSuccess(releaseInspector *Inspector) {
	hr, records := a.release.HelmRelease, a.release.Records
	var lastSuccess *record.Payload
	var maskedRecords []model.Record
	isSuccessful := func(r model.Record) bool { return r.Label == model.Deployed || r.Label == model.Superseded }
	if i := slices.IndexFunc(records, isSuccessful); i >= 0 {
		lastSuccess, _ = a.ReadPayload(a.ctx, records[i])
		if lastSuccess == nil {
			return
		}
		maskedRecords = records[i : i+1]
	}
	desired, masker := releaseInspector.ReadValues(a.ctx, a.release, maskedRecords)
	if len(desired.SourceErrors) > 0 {
		return
	}
	var previousValues values.Tree
	var chartLines []string
	if lastSuccess != nil {
		previousValues = values.Merge(masker.MaskValues(lastSuccess.Values()), nil)
		summary := lastSuccess.BuildSummary()
		attemptedVersion := hr.Status.LastAttemptedRevision
		a.result.ValuesChanged = summary.ConfigDigest != record.ComputeDigest(desired.Values)
		a.result.ChartChanged = !model.IsSameVersion(summary.ChartVersion, attemptedVersion)
		source, ok := hr.GetTemplateSourceRef()
		if a.result.ChartChanged && ok && source.Kind == model.KindHelmRepository {
			versionLine := "      version: " + summary.ChartVersion + "  # now " + attemptedVersion
			chartLines = []string{"  chart:", "    spec:", versionLine}
		}
	}
	lines := append(a.formatValuesRevert(previousValues, masker.MaskValues(desired.Values)), chartLines...)
	if len(lines) > 0 {
		a.result.RevertLines = slices.Insert(lines, 0, "spec:")
	}
}

// formatValuesRevert returns the YAML lines under spec that restore previous, or nil.
func (a *failureAnalyzer) formatValuesRevert(previous, desired values.Tree) []string {
	errorText := a.condition.Message + a.result.Event
	if a.release.Live != nil {
		for _, object := range a.release.Live.Objects {
			errorText += object.RootCause
		}
	}
	lines := values.FormatRevert(previous, desired, errorText)
	if len(lines) == 0 {
		return nil
	}
	header := "  values:"
	if len(a.release.HelmRelease.Spec.ValuesFrom) > 0 {
		header += "  # or in valuesFrom"
	}
	for i := range lines {
		lines[i] = "    " + lines[i]
	}
	return slices.Insert(lines, 0, header)
}

// ownsWebhook reports whether the webhook's Service is in the failed revision's manifest. Without a record, a Service
// that is missing after a failed install is assumed to be in the manifest.
func (a *failureAnalyzer) ownsWebhook(part failure.Part) bool {
	if a.payload != nil {
		return slices.ContainsFunc(a.payload.ListDocuments(), func(document record.Document) bool {
			return document.Kind == "Service" && document.Key == part.Service
		})
	}
	_, err := a.api.Get(a.ctx, "v1", model.Ref{Kind: "Service", Key: part.Service})
	isInReleaseNamespace := part.Service.Namespace == a.release.GetTargetNamespace()
	return isInReleaseNamespace && a.condition.Reason == "InstallFailed" && apierrors.IsNotFound(err)
}

func (a *failureAnalyzer) getLiveObject(apiVersion string, ref model.Ref) (*unstructured.Unstructured, error) {
	raw, err := a.api.Get(a.ctx, apiVersion, ref)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(raw); err != nil {
		return nil, err
	}
	return object, nil
}

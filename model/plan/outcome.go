package plan

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/flux"
)

// ExecutionState holds the results of the executed steps.
type ExecutionState struct {
	// Generation is the HelmRelease's metadata.generation after the last write.
	Generation int64
	// Token is the requestedAt value of the reconcile request, if any. PreviousTokens were requested or handled before
	// Token.
	Token          string
	PreviousTokens []string
	// FetchedSources holds the sources after their reconciles, upstream first.
	FetchedSources []*model.Source
	// Commit is the revision that the parent Kustomization has applied. Errors lists the failures of other
	// Kustomizations.
	Commit string
	Errors []string
	// UnverifiedStages lists the stages between Git and the HelmRelease that the steps did not cover.
	UnverifiedStages []string
}

// IsAcknowledgedBy reports whether acknowledgement, a lastHandledReconcileAt value, covers this request or a later one.
func (r ExecutionState) IsAcknowledgedBy(acknowledgement string) bool {
	return acknowledgement != "" && !slices.Contains(r.PreviousTokens, acknowledgement)
}

// Outcome is the final state of an executed plan.
type Outcome struct {
	Result Result
	Text   string
	// Partial is true if Text qualifies a success, because a check was skipped or data was deleted.
	Partial bool
}

// Result classifies an outcome. The values are the commands' exit codes.
type Result int

// The values of Result.
const (
	Succeeded Result = iota
	Failed
	Errored
)

// EvaluateOutcome returns the outcome of a plan whose steps have all run. It returns false while the outcome is
// pending, optionally with the reason in Text. release is the current state, or nil if the HelmRelease was deleted.
func (p *Plan) EvaluateOutcome(execution ExecutionState, release *model.Release) (Outcome, bool) {
	switch {
	case p.StartsRemediation() && release != nil && !release.HelmRelease.IsSuspendObserved():
		return Outcome{}, false
	case !p.TriggersReconcile():
		return Outcome{Result: Succeeded, Text: GetDefinition(p.Request.Action).formatOutcome(p)}, p.isWriteCached(
			release,
		)
	case release == nil && p.Release.HelmRelease.Meta.IsTerminating():
		return Outcome{Result: Succeeded, Text: "Uninstalled and deleted."}, true
	case release == nil || release.HelmRelease.Meta.UID != p.Release.HelmRelease.Meta.UID:
		return Outcome{Result: Failed, Text: "The HelmRelease was deleted meanwhile."}, true
	case release.HelmRelease.Meta.Generation < execution.Generation || release.IsLoading():
		return Outcome{}, false
	case release.IsSuspended():
		return Outcome{Result: Failed, Text: "It was suspended meanwhile."}, true
	case release.GetFinding(model.ControllerDown) != nil:
		return Outcome{
			Result: Failed,
			Text:   "The request waits. " + release.GetFinding(model.ControllerDown).Summary,
		}, true
	case release.GetFinding(model.Unattended) != nil &&
		(execution.Token == "" || release.HelmRelease.Meta.Annotations.RequestedAt == execution.Token):
		return Outcome{Result: Failed, Text: release.GetFinding(model.Unattended).Summary}, true
	case !isAcknowledged(execution, release):
		return Outcome{}, false
	}

	if applied := flux.IsSpecApplied(release); applied.IsPossible() {
		outcome, done := p.applyHealthChecks(p.buildReadyOutcome(execution, release, applied), release)
		if !done {
			return outcome, false
		}
		return p.addCommitStatus(outcome, execution), true
	}
	// The finding contains controller messages, which require the masker.
	isInProgress := release.ActionInProgress || release.GetFinding(model.InProgress) != nil
	isSteady := !release.InGracePeriod && release.Masker != nil && !isInProgress
	blockingFinding := release.GetBlockingFinding()
	if blockingFinding != nil && isSteady && !isRemediationPending(release) {
		return p.addCommitStatus(
			Outcome{Result: Failed, Text: "Not recovered. " + blockingFinding.Summary},
			execution,
		), true
	}
	return Outcome{}, false
}

// StartsRemediation reports whether the plan suspends a release, and so cancels an action that Flux then remediates.
func (p *Plan) StartsRemediation() bool {
	prediction := p.Prediction
	return prediction != nil && prediction.Request.Suspend && prediction.CancelsAction == flux.Yes &&
		(prediction.RollbackReasons | prediction.UninstallReasons).Has(flux.RemovalActionCancelled)
}

// isRemediationPending reports whether Flux is about to roll back or uninstall. The outcome must list the resulting
// deletions.
func isRemediationPending(release *model.Release) bool {
	hr := release.HelmRelease
	if hr.IsStalled() || hr.IsLegacy() || hr.Meta.IsTerminating() || hr.GetCondition(model.Remediated).Type != "" {
		return false
	}
	prediction := flux.ObserveState(release, flux.Evidence{}).Predict(flux.Request{})
	return prediction.FirstOps.Has(flux.Rollback, flux.Uninstall) &&
		(prediction.RollbackReasons | prediction.UninstallReasons).Has(flux.RemovalPreviousFailure)
}

// addCommitStatus appends the applied commit to outcome, and the stages that were skipped, failed or unverified.
func (p *Plan) addCommitStatus(outcome Outcome, execution ExecutionState) Outcome {
	if execution.Commit != "" && p.Release.HelmRelease.Meta.FindApplyPolicy() == "" {
		outcome.Text += " The spec is that of " + model.AbbreviateRevision(execution.Commit) + "."
	}
	failures := slices.Concat(p.SkippedStages, execution.Errors)
	if stageErrors := slices.Concat(failures, p.UnverifiedStages, execution.UnverifiedStages); len(stageErrors) > 0 {
		outcome.Text = outcome.Text + " A push may not have arrived. " + strings.Join(stageErrors, " ")
		outcome.Partial = true
	}
	if len(failures) > 0 {
		outcome.Result = Failed
	}
	return outcome
}

// isWriteCached reports whether release reflects the plan's last write, so that the next plan has current input.
func (p *Plan) isWriteCached(release *model.Release) bool {
	if release == nil {
		return true
	}
	isUnchanged := func(planned *model.Record) bool {
		current := release.FindRevision(planned.Revision)
		return current != nil && current.UID == planned.UID && current.ResourceVersion == planned.ResourceVersion
	}
	switch lastStep := p.Steps[len(p.Steps)-1].(type) {
	case MarkFailed:
		return !isUnchanged(&lastStep.Record)
	case DeleteRecord:
		return !isUnchanged(&lastStep.Record)
	default:
		return true
	}
}

func isAcknowledged(execution ExecutionState, release *model.Release) bool {
	hr := release.HelmRelease
	for _, fetched := range execution.FetchedSources {
		// The watch of sources can lag behind the watch of HelmReleases.
		if slices.ContainsFunc(release.Chain, func(link model.SourceLink) bool {
			return link.Ref == fetched.Ref() && link.Source != nil &&
				link.Source.Status.Artifact.UpdateTime.Before(fetched.Status.Artifact.UpdateTime)
		}) {
			return false
		}
	}
	if execution.Token != "" {
		return execution.IsAcknowledgedBy(hr.Status.LastHandledReconcileAt)
	}
	// A blocked or failing reconcile updates the condition's observedGeneration, but not status.observedGeneration.
	ready := hr.GetCondition(model.Ready)
	return hr.Status.ObservedGeneration >= execution.Generation ||
		(ready.IsFalse() && ready.ObservedGeneration >= execution.Generation) ||
		(release.GetFinding(model.SourceNotReady) != nil && hr.GetObservedGeneration() < execution.Generation &&
			isChartCreationBlocked(release))
}

// isChartCreationBlocked reports whether the controller cannot create the HelmChart, and so never observes the spec.
func isChartCreationBlocked(release *model.Release) bool {
	blocker := flux.ObserveState(release, flux.Evidence{}).Blocker
	return blocker.Blocked == flux.Yes && blocker.MissingPrerequisite == model.NeedsChart &&
		release.IsChartTemplatePending()
}

// buildReadyOutcome returns the outcome for a release that is Ready at its current spec.
func (p *Plan) buildReadyOutcome(execution ExecutionState, release *model.Release, applied flux.Tristate) Outcome {
	before := p.Release.HelmRelease.GetLatestSnapshot()
	after := release.HelmRelease.GetLatestSnapshot()
	text := fmt.Sprintf("Ready at v%d, chart %s.", after.Revision, after.ChartVersion)
	isUnmodified := after.Revision == before.Revision && after.DeployTime.Equal(before.DeployTime) &&
		!p.Release.HasRevisionMismatch()
	switch {
	case isUnmodified && p.Prediction.Request.Force && p.Prediction.PossibleOps.Has(flux.CorrectDrift):
		text = fmt.Sprintf("Ready at v%d. Flux corrected drift instead of upgrading.", after.Revision)
	case isUnmodified && p.Prediction.Request.Force:
		return Outcome{
			Result: Failed,
			Text:   fmt.Sprintf("Ready at v%d, but Flux spent the force without upgrading.", after.Revision),
		}
	case isUnmodified:
		text = fmt.Sprintf("Ready at v%d, with nothing to upgrade.", after.Revision)
	}
	if applied == flux.Unknown {
		text += " That is Flux's word: hrtop cannot see its chart or its storage."
	}
	return Outcome{Result: Succeeded, Text: text + p.describeUnchangedChart(execution)}
}

// describeUnchangedChart explains a new source revision that did not change the chart version, or returns "".
func (p *Plan) describeUnchangedChart(execution ExecutionState) (text string) {
	plannedUpstream := p.Release.Chain.Origin().Source
	plannedChart := p.Release.GetChartSource()
	origin := execution.findFetchedSource(plannedUpstream)
	chart := execution.findFetchedSource(plannedChart)
	// A changed generation means that the commit took effect through the spec.
	if origin == nil || chart == nil || origin == chart ||
		execution.Generation != p.Release.HelmRelease.Meta.Generation {
		return text
	}
	hasNewRevision := origin.Status.Artifact.Revision != plannedUpstream.Status.Artifact.Revision ||
		origin.Status.Artifact.UpdateTime.After(chart.Status.Artifact.UpdateTime)
	if hasNewRevision && origin.Kind != model.KindHelmRepository && chart.Spec.ReconcileStrategy != "Revision" &&
		chart.Status.Artifact.Revision == plannedChart.Status.Artifact.Revision {
		text = fmt.Sprintf(" The source moved to %s, but the chart version did not (still %s), "+
			"so no change to the chart was deployed."+
			" Raise the version in Chart.yaml, or set reconcileStrategy: Revision to deploy every source revision.",
			model.AbbreviateRevision(origin.Status.Artifact.Revision), chart.Status.Artifact.Revision)
	}
	return text
}

// findFetchedSource returns the entry of FetchedSources for source, or nil.
func (r ExecutionState) findFetchedSource(planned *model.Source) *model.Source {
	isMatch := func(source *model.Source) bool { return planned != nil && source.Ref() == planned.Ref() }
	if i := slices.IndexFunc(r.FetchedSources, isMatch); i >= 0 {
		return r.FetchedSources[i]
	}
	return nil
}

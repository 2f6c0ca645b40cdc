package plan

import (
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/flux"
)

// buildFluxRequest returns the combined request of steps, and whether any of them affects the controller.
func buildFluxRequest(steps []Step) (request flux.Request, affectsController bool) {
	for _, step := range steps {
		affectsController = step.updateFluxRequest(&request) || affectsController
	}
	return request, affectsController
}

// predictOperations returns the prediction for request on b.updatedRelease.
func (b *builder) predictOperations(request flux.Request) *flux.Prediction {
	if request.Suspend {
		return new(flux.ObserveState(b.updatedRelease, flux.Evidence{}).Predict(request))
	}
	release := *b.updatedRelease
	evidence := b.getFact(EvidenceQuery{})
	release.Live = nil // The cached value can be stale.
	prediction := flux.ObserveState(&release, evidence).Predict(request)
	if prediction.UnknownInputs.Has(flux.UnknownDrift) {
		release.Live = b.getFact(DriftQuery{})
		prediction = flux.ObserveState(&release, evidence).Predict(request)
	}
	return &prediction
}

// applyPrediction derives the plan's refusals, guards and reverts from the prediction for its steps.
func (b *builder) applyPrediction() {
	request, affectsController := buildFluxRequest(b.Steps)
	if !affectsController {
		if b.updatedRelease != b.Release && len(b.updatedRelease.Records) == 0 {
			// A later resume finds no records, so this plan gets the guards of that resume.
			b.guardUninstall(b.predictOperations(flux.Request{Resume: true}))
		}
		return
	}
	request.Push = b.AppliesCommit()
	prediction := b.predictOperations(request)
	if b.unresolvedQuery != nil || (request.Suspend && prediction.State.RunningOp == flux.NoOp) {
		return
	}
	b.Prediction = prediction
	if b.hr.Meta.IsTerminating() {
		b.PredictedBehavior = "Flux " + prediction.DescribeFirstOp() + "."
		return
	}
	if b.refuseIneffectiveRequest(prediction) {
		return
	}
	b.loadPreview()
	b.guardCancellation(prediction)
	b.guardUninstall(prediction)
	for gap := range prediction.UnknownInputs.All {
		b.addUnknownInput(gap.String())
	}
	if request.Suspend {
		return
	}
	b.PredictedBehavior = strings.TrimSpace("Flux " + prediction.DescribeFirstOp() + ". " + b.PredictedBehavior)
	if b.Request.Action == model.ApplyPush {
		b.PredictedBehavior = "Flux acts only if a new commit changes the release."
		return
	}
	if !prediction.FirstOps.IsSubsetOf(flux.Wait) {
		b.guardExternalOperation()
		b.guardConflicts(prediction)
		b.guardRemovals(prediction)
		b.addReverts(prediction)
	}
	b.guardDataLoss(prediction)
	b.addPredictionRisks(prediction)
}

// refuseIneffectiveRequest refuses a force or a reset that the controller would acknowledge and discard.
func (b *builder) refuseIneffectiveRequest(prediction *flux.Prediction) bool {
	request := prediction.Request
	isBlocked := prediction.FirstOps.IsSubsetOf(flux.Wait) && prediction.State.RunningOp == flux.NoOp
	if (request.Force || request.Reset) && !b.modifiesRecords() && isBlocked {
		b.Refusal = "Flux would acknowledge it and do nothing, because the release is blocked. " + b.describeBlocker(
			prediction.State.Blocker,
		)
		b.EquivalentCommands = nil
	}
	return b.Refusal != ""
}

// describeBlocker returns the summary of the finding for blocker, or else a generic description.
func (b *builder) describeBlocker(blocker flux.Blocker) string {
	codes := map[model.Prerequisite][]model.Code{
		model.NeedsDependency: {model.DependencyCycle, model.DependencyBlocked},
		model.NeedsChart:      {model.SourceNotReady},
		model.NeedsValues:     {model.ValuesMissing},
	}
	for _, code := range codes[blocker.MissingPrerequisite] {
		if finding := b.Release.GetFinding(code); finding != nil {
			return finding.Summary
		}
	}
	switch {
	case blocker.MissingPrerequisite == model.NeedsValues:
		return "Its valuesFrom cannot be resolved."
	case blocker.ReferenceRejected:
		return "Flux cannot use " + blocker.Object.String() + " from this namespace."
	default:
		return blocker.Object.String() + " is not ready."
	}
}

func (b *builder) addPredictionRisks(prediction *flux.Prediction) {
	state := &prediction.State
	switch {
	case b.Release.Outage != nil:
		b.addRisk("Nothing happens until helm-controller is back: " + b.Release.Outage.Reason + ".")
	case state.Blocker.Blocked == flux.Yes:
		b.addRisk("Flux cannot act until this is dealt with: " + b.describeBlocker(state.Blocker))
	case state.Blocker.Blocked == flux.Unknown:
		b.addRisk("Flux may not get as far as Helm: " + b.describeBlocker(state.Blocker))
	}
	switch request, status := prediction.Request, &b.hr.Status; {
	case (request.Reset || request.Resume) && status.InstallFailures+status.UpgradeFailures > 0:
		b.PredictedBehavior += " Its failure counts start from zero."
	case prediction.FirstOps.Has(flux.Stall) && state.RunningOp == flux.NoOp:
		b.PredictedBehavior += " Reset makes it try again."
	case request.Force && prediction.FirstOps.Has(flux.NoOp, flux.CorrectDrift, flux.Test):
		b.addRisk("Flux spends a force on the first thing that it does, so it may not upgrade.")
	case request.Force && prediction.FirstOps.Has(flux.Upgrade):
		b.PredictedBehavior += " Upgrade hooks run, even if nothing has changed."
	}
	isUnlock := b.updatedRelease != b.Release && state.Storage == flux.Failed
	if isUnlock && state.Managed == flux.No && !b.hr.IsLegacy() {
		b.addRisk("Flux forgets its rollback target, so it cannot roll back if that upgrade fails.")
	} else if prediction.NoRollbackTarget {
		b.addRisk("Flux has no rollback target, so it cannot roll back if that upgrade fails.")
	}
	if orphanedRefs := b.listOrphanedObjects(prediction); len(orphanedRefs) > 0 {
		revision := formatRevision(b.Release.GetNewestRecord())
		risk := "Unless the next revision has them too, these objects of " + revision +
			" stay behind, owned by no revision: " + joinNames(orphanedRefs) + "."
		if b.findRevisionBeforeManualOperation(prediction) != nil {
			risk += " If " + revision + " finishes first, Flux deletes them instead."
		}
		b.addRisk(risk)
	}
}

func (b *builder) addUnknownInput(description string) {
	if !slices.Contains(b.UnknownInputs, description) {
		b.UnknownInputs = append(b.UnknownInputs, description)
	}
}

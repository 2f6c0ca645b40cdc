package plan

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/repair"
)

// buildRepair adds the repairs for the release's failure, followed by a retry.
func buildRepair(b *builder) {
	if b.hr == nil {
		b.Refusal = "No HelmRelease manages this release."
		return
	}
	analysis := b.getFact(FailureAnalysisQuery{})
	switch {
	case b.Release.ActionInProgress && !b.hr.Meta.IsTerminating():
		b.Refusal = "Flux is at work on it, and could meet the object halfway. Suspend it, " +
			"or try again once that attempt has ended."
	case analysis.CauseResolved:
		b.Refusal = "The cause has gone, so there is nothing to repair."
		b.Alternative = model.Reset
	case len(analysis.Repairs) == 0:
		b.Refusal = strings.TrimSpace("hrtop knows no repair for this. " + analysis.NoRepairReason)
	}
	if b.Refusal != "" {
		return
	}
	for _, plannedRepair := range analysis.Repairs {
		b.addRepair(plannedRepair)
	}
	if analysis.ConflictingManager != "" {
		first := analysis.Repairs[0]
		b.addRevert(
			revert{object: first.Object, path: first.Pointer},
			"The field that is removed was set by "+analysis.ConflictingManager+".",
		)
	}
	switch {
	case b.hr.Meta.IsTerminating():
		b.addSteps(RequestReconcile{})
	case b.hr.Spec.Suspend:
		// A suspended release would not recreate a deleted object.
		b.addResumeStep()
	default:
		b.addResetSteps()
	}
	if b.IsRunnable() && repair.GetOperation(analysis.Repairs[0]) != repair.MigrateRecord {
		b.checkReplacements(analysis.Repairs)
	}
}

// addRepair adds the steps and the guards of a repair's Operation.
func (b *builder) addRepair(plannedRepair model.Repair) {
	switch operation := repair.GetOperation(plannedRepair); operation {
	case repair.MigrateRecord:
		record := *b.Release.FindRevision(plannedRepair.Revision)
		b.addSteps(CopyRecord{Record: record}, RewriteRecord{Record: record, Repair: plannedRepair})
		b.guardRunningOperation("Its record would change under it.")
	case repair.PatchField:
		b.addSteps(RepairObject{plannedRepair})
	case repair.DeleteCascading, repair.DeleteOrphaning:
		b.addSteps(RepairObject{plannedRepair})
		risk := "This deletes " + plannedRepair.Object.String() + ". " + plannedRepair.Effect
		if plannedRepair.IsDisruptive || (b.Request.Unattended && !plannedRepair.Hook) {
			b.addGuard(AllowDelete, risk, plannedRepair.Object)
		} else {
			b.addRisk(risk)
		}
		if operation == repair.DeleteCascading {
			b.guardDependents(plannedRepair)
		}
	default:
		b.Refusal = fmt.Sprintf("There is no repair %q.", plannedRepair.Kind)
	}
}

// checkReplacements refuses repairs unless Flux will reapply the same manifest and the dry run succeeds.
func (b *builder) checkReplacements(repairs []model.Repair) {
	state := flux.ObserveState(b.Release, b.getFact(EvidenceQuery{}))
	switch {
	case b.hr.Meta.IsTerminating():
		return
	case state.Blocker.Blocked.IsPossible():
		b.Refusal = "Flux could not put the object back. " + b.describeBlocker(state.Blocker)
	case b.Release.Outage != nil:
		b.Refusal = "Flux could not put the object back: " + b.Release.Outage.Reason + "."
	case state.ChartChanged == flux.Yes || state.ValuesChanged == flux.Yes:
		b.Refusal = "The chart or the values have changed since the failure, so the repair may not be needed."
		b.Alternative = model.Reset
		if b.hr.Spec.Suspend {
			b.Alternative = model.Resume
		}
	}
	if b.Refusal != "" {
		return
	}
	switch dryRun := b.getFact(DryRunQuery{Repairs: repairs}); {
	case dryRun.Rejection != "":
		b.Refusal = "The API server would reject the object even then: " + dryRun.Rejection + "."
	case dryRun.IsInconclusive:
		b.addUnknownInput("whether the API server takes the new object")
	}
}

// refuseSameRejection refuses a remedy that would only add a failed revision, because a dry run is still rejected.
func (b *builder) refuseSameRejection() {
	if !b.Request.Remedy || b.Request.Action == model.RepairCause || b.Prediction == nil {
		return
	}
	request, state := b.Prediction.Request, &b.Prediction.State
	hasSameInputs := !request.Fetch && !request.Push && state.ChartChanged == flux.No && state.ValuesChanged == flux.No
	if !hasSameInputs || !b.hr.FindOriginalFailure().IsFalse() || !b.Prediction.MayRelease() {
		return
	}
	if rejection := b.getFact(DryRunQuery{}).Rejection; rejection != "" {
		b.Refusal = "It would only add a failed revision, since the API server still rejects the object: " +
			rejection + "."
		b.EquivalentCommands = nil
		if len(b.Release.ParentKustomizations) > 0 {
			b.Refusal += " If you have pushed a fix, reconcile with source."
		}
	}
}

// buildApplyPush applies the newest commit without requesting a reconcile of the HelmRelease.
func buildApplyPush(b *builder) {
	buildWithSource(b)
	if b.IsRunnable() {
		b.Steps = b.Steps[:len(b.Steps)-1]
		b.EquivalentCommands = b.EquivalentCommands[:len(b.EquivalentCommands)-1]
		for i, step := range b.Steps {
			if apply, ok := step.(ApplyKustomization); ok {
				apply.RequestsReconcile = false
				b.Steps[i] = apply
			}
		}
	}
	if b.IsRunnable() && !b.AppliesCommit() {
		b.Refusal = "No Kustomization can bring a push. " +
			strings.Join(slices.Concat(b.SkippedStages, b.UnverifiedStages), " ")
	}
}

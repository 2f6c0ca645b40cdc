package plan

import (
	"fmt"
	"slices"

	"hrtop/model"
	"hrtop/model/flux"
)

const dataLossRisk = "It deletes data."

// guardImpact adds a guard if impact has a data loss or a read error.
func (b *builder) guardImpact(risk string, impact model.Impact) {
	if dataLosses := model.ListDeletedRefs(impact.ListDataLosses()); len(dataLosses) > 0 {
		b.addGuard(AllowUninstall, risk)
		// Guard.String truncates the list, so the objects with data go first.
		index := slices.IndexFunc(b.Guards, func(guard Guard) bool { return guard.Override == AllowUninstall })
		guard := &b.Guards[index]
		guard.AffectedObjects = appendUnique(dataLosses, guard.AffectedObjects)
		if b.Preview != nil && !b.Preview.Rendered {
			b.addUnknownInput(unknownChartObjects)
		}
	}
	if len(impact.ReadErrors) > 0 {
		b.addGuard(AllowUninstall, "It may delete data, and hrtop cannot check that: "+impact.ReadErrors[0]+".")
		b.addUnknownInput("what else is deleted")
	}
}

// guardDataLoss adds guards for data loss in the predicted upgrade, remediation and drift correction.
func (b *builder) guardDataLoss(prediction *flux.Prediction) {
	switch {
	case b.Preview == nil:
		b.guardFetchedUpgrade(prediction)
	case b.Preview.Rendered:
		b.guardImpact(dataLossRisk, b.Preview.Impact)
		b.guardRemediation(prediction)
	default:
		b.guardUnrenderedUpgrade(&prediction.State)
	}
	if newest := b.Release.GetNewestRecord(); newest != nil && prediction.PossibleOps.Has(flux.CorrectDrift) {
		impact := b.getFact(TransitionImpactQuery{Transition: Transition{From: newest.Revision, To: newest.Revision}})
		b.guardImpact("Correcting the drift deletes data.", impact)
	}
}

// guardFetchedUpgrade adds guards for an upgrade that only a fetch would start. The new manifest is unknown, so the
// deployed revision supplies the deletions common to every upgrade, such as hook objects.
func (b *builder) guardFetchedUpgrade(prediction *flux.Prediction) {
	current := b.Release.FindCurrentRecord()
	if current == nil || current.IsCorrupt() || !prediction.PossibleOps.Has(flux.Upgrade) {
		return
	}
	transition := Transition{From: current.Revision, To: current.Revision, Operation: "upgrade"}
	if b.hr.Spec.Upgrade.DisableHooks {
		transition.Operation = ""
	}
	b.guardImpact(
		"If the fetch starts an upgrade, that deletes data.",
		b.getFact(TransitionImpactQuery{Transition: transition}),
	)
}

func (b *builder) guardUnrenderedUpgrade(state *flux.State) {
	hasSameInputs := state.ChartChanged == flux.No && state.ValuesChanged == flux.No &&
		state.RenderingOutdated == flux.No
	estimate := b.getFact(UpgradeEstimateQuery{HasSameInputs: hasSameInputs})
	if estimate.IsExact {
		b.guardImpact(dataLossRisk, estimate.Impact)
		return
	}
	b.guardImpact(
		"The release has data, and without a preview nothing shows that the upgrade keeps it.",
		estimate.Impact,
	)
}

// guardRemediation adds guards for the existing objects that the previewed action adopts and its remediation deletes.
func (b *builder) guardRemediation(prediction *flux.Prediction) {
	risk := "Flux takes over existing objects. If the upgrade then fails, its rollback deletes them."
	switch {
	case b.Preview.From.Revision == 0 && prediction.UninstallReasons.Has(flux.RemovalInstallFailed):
		risk = "Flux takes over existing objects. If the install then fails, its remediation deletes them."
	case b.Preview.From.Revision == 0 || !prediction.RollbackReasons.Has(flux.RemovalUpgradeFailed):
		return
	}
	if deletions := b.Preview.Remediation.Deletions; len(deletions) > 0 {
		b.addGuard(AllowUninstall, risk, model.ListDeletedRefs(deletions)...)
	}
	b.guardImpact(risk, b.Preview.Remediation)
}

// guardRollbackLoss adds guards for the data that a rollback deletes through hooks, dependents and scaling.
func (b *builder) guardRollbackLoss(from, to *model.Record) {
	transition := Transition{From: from.Revision, To: to.Revision, Operation: "rollback"}
	if b.hr.Spec.Rollback.DisableHooks {
		transition.Operation = ""
	}
	risk := fmt.Sprintf("Flux may roll back to v%d as remediation, which deletes data.", to.Revision)
	b.guardImpact(risk, b.getFact(TransitionImpactQuery{Transition: transition}))
}

// guardDependents adds guards for the objects that the garbage collector deletes after repair.
func (b *builder) guardDependents(repair model.Repair) {
	impact := b.getFact(RepairImpactQuery{Repair: repair})
	risk := "Deleting " + repair.Object.String() + " also deletes the objects that it owns."
	b.guardImpact(risk, impact)
	for _, deletion := range impact.Deletions {
		if deletion.Ref != repair.Object && deletion.DataDescription == "" {
			b.addGuard(AllowDelete, risk, deletion.Ref)
		}
	}
}

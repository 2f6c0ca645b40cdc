package plan

import (
	"fmt"
	"slices"

	"hrtop/model"
	"hrtop/model/flux"
)

// guardUninstall adds a guard for a predicted uninstall that may delete a live object.
func (b *builder) guardUninstall(prediction *flux.Prediction) {
	// The remediation of an action that is already running does not depend on the plan.
	for reason := range (prediction.UninstallReasons &^ flux.NewSet(flux.RemovalRunningActionFailed)).All {
		objects, isOwned := b.listUninstallableObjects(prediction)
		risk := b.describeUninstallRisk(reason, prediction)
		switch {
		case reason == flux.RemovalInstallFailed && !isOwned:
			risk = "Flux takes over any existing object that the chart has too. If the install then fails, " +
				"its remediation deletes that object."
			b.addUnknownInput(unknownChartObjects)
		case reason == flux.RemovalInstallFailed && len(objects.listExistingRefs()) == 0:
			risk = "Nothing shows whether its objects are live. Flux will install over any that are, " +
				"and if that fails, its install remediation uninstalls them."
		}
		if !objects.IsComplete {
			b.addUnknownInput("which objects are live")
		}
		if len(objects.listExistingRefs()) > 0 || !objects.IsComplete {
			b.addGuard(AllowUninstall, risk, objects.listExistingRefs()...)
			if isOwned {
				b.guardImpact(risk, b.getFact(UninstallImpactQuery{Objects: objects.Items}))
			}
		} else if !isOwned {
			b.addRisk("If the install fails, Flux uninstalls it. " +
				"Nothing that it could take over was found in namespace " + b.Release.GetTargetNamespace() +
				" or under its name.")
		}
	}
}

func (b *builder) describeUninstallRisk(reason flux.RemovalReason, prediction *flux.Prediction) string {
	switch reason {
	case flux.RemovalTargetChanged:
		switch change, _ := b.Release.FindTargetChange(); {
		case change.Field == "targetNamespace" && len(b.Release.ConflictingReleases) > 0:
			return fmt.Sprintf("Flux will uninstall the running release, "+
				"because another HelmRelease installed it in namespace %s.", change.Installed)
		case change.IsCertain:
			return fmt.Sprintf("Flux will uninstall the running release, because the spec's %s.", change)
		case change.Desired == "":
			return fmt.Sprintf("Flux will uninstall the running release if the chart, which cannot be seen, "+
				"is no longer named %s.", change.Installed)
		default:
			return fmt.Sprintf("Flux will uninstall the running release if the chart's name is now %s instead of "+
				"%s.", change.Desired, change.Installed)
		}
	case flux.RemovalPreviousFailure:
		if prediction.FirstOps.IsSubsetOf(flux.Uninstall) {
			return "Flux will uninstall the release, as remediation of its last failure. Reset avoids that."
		}
		return "Flux may uninstall the release, as remediation of its last failure. Reset avoids that."
	case flux.RemovalInstallFailed:
		return "Flux will install over live objects. If that fails, its install remediation uninstalls them."
	case flux.RemovalTestFailed:
		return "If the chart's tests fail, Flux will uninstall the release, as remediation of its last " +
			b.hr.Status.LastAttemptedAction + "."
	case flux.RemovalActionCancelled:
		return "Once the running " +
			formatOperation(prediction.State.RunningOp) + " is cancelled, its remediation uninstalls the release."
	default:
		return "If the upgrade fails, Flux will uninstall the release: upgrade.remediation.strategy is uninstall."
	}
}

// listUninstallableObjects returns the objects that an uninstall could delete. isOwned is false if they are only
// candidates for adoption.
func (b *builder) listUninstallableObjects(prediction *flux.Prediction) (objects Objects, isOwned bool) {
	state, release := &prediction.State, b.Release
	objects = Objects{IsComplete: true}
	isListed := false
	addObjects := func(additions Objects) {
		objects.Items = append(objects.Items, additions.Items...)
		objects.IsComplete = objects.IsComplete && additions.IsComplete
		isListed = true
	}
	if i := slices.IndexFunc(release.Records, func(record model.Record) bool { return !record.IsCorrupt() }); i >= 0 {
		addObjects(b.getFact(ObjectsQuery{Revision: release.Records[i].Revision}))
		lastDeployed := release.FindLastDeployedRecord()
		if lastDeployed != nil && release.Records[i].Status() != model.Deployed {
			addObjects(b.getFact(ObjectsQuery{Revision: lastDeployed.Revision}))
		}
	} else if b.hr.Status.Inventory != nil {
		addObjects(b.getFact(InventoryQuery{}))
	} else if latest := b.hr.GetLatestSnapshot(); !release.Visibility.IsListed() ||
		(latest.Revision > 0 && !latest.IsUninstalled()) {
		objects.IsComplete = false // The release may have objects that no record or inventory lists.
	}
	// The last attempt's objects are valid for the next attempt only if the chart and the values are unchanged.
	hasSameObjects := isListed && state.ChartChanged == flux.No && state.ValuesChanged == flux.No
	if !prediction.UninstallReasons.Has(flux.RemovalInstallFailed) || hasSameObjects ||
		len(objects.listExistingRefs()) > 0 ||
		!objects.IsComplete ||
		!state.Controller.AdoptsObjects(&b.hr.Spec.Install).IsPossible() {
		return objects, true
	}
	if b.Prediction != nil && b.hasExactPreview() && b.Preview.From.Revision == 0 {
		return objects, true // guardRemediation names the objects that the install adopts.
	}
	return b.getFact(AdoptableObjectsQuery{}), false
}

// guardRemovals adds guards for the live objects that an upgrade or a rollback deletes without a spec change that
// removes them.
func (b *builder) guardRemovals(prediction *flux.Prediction) {
	newest := b.Release.GetNewestRecord()
	mayRollBack := prediction.RollbackReasons&^flux.NewSet(flux.RemovalRunningActionFailed) != 0
	if mayRollBack && !b.Release.Visibility.IsListed() {
		b.addGuard(AllowUninstall, "Flux may roll back as remediation, "+
			"which deletes any live object that the earlier revision lacks. Nothing shows whether there is one.")
	}
	if newest == nil || newest.IsCorrupt() {
		return
	}
	statusRecord := b.Release.FindRevision(b.hr.GetLatestSnapshot().Revision)
	isManuallyDeployed := newest.IsManual() && newest.Status() == model.Deployed && statusRecord != nil &&
		statusRecord != newest
	if isManuallyDeployed && prediction.PossibleOps.Has(flux.Upgrade) {
		if addedRefs := b.subtractObjects(newest, statusRecord); len(addedRefs) > 0 {
			b.addGuard(AllowUninstall, fmt.Sprintf("Flux's upgrade deletes the objects that the manual v%d added, "+
				"unless the spec has them too.", newest.Revision), addedRefs...)
		}
	}
	if statusRecord := b.findRevisionBeforeManualOperation(prediction); statusRecord != nil {
		risk := fmt.Sprintf(
			"If the manual v%d finishes first, Flux's upgrade deletes the data that it added.",
			newest.Revision,
		)
		transition := Transition{From: newest.Revision, To: statusRecord.Revision}
		b.guardImpact(risk, b.getFact(TransitionImpactQuery{Transition: transition}))
	}
	if !mayRollBack {
		return
	}
	lastDeployed := newest
	if newest.Status() != model.Deployed ||
		prediction.RollbackReasons.Has(flux.RemovalPreviousFailure, flux.RemovalTestFailed) {
		lastDeployed = b.Release.FindLastDeployedRecord()
	}
	// An earlier attempt, even one that was rolled back, lists the objects that the next attempt will adopt.
	i := slices.IndexFunc(b.Release.Records, func(record model.Record) bool {
		return record.Label == model.Failed || record.Status().IsPending()
	})
	attempt := newest
	mayAdoptObjects := prediction.State.Controller.AdoptsObjects(&b.hr.Spec.Upgrade).IsPossible()
	if lastDeployed == newest && i >= 0 && mayAdoptObjects {
		attempt = &b.Release.Records[i]
	}
	if lastDeployed == nil {
		return
	}
	if addedObjects := b.subtractObjects(attempt, lastDeployed); len(addedObjects) > 0 {
		b.addGuard(AllowUninstall, fmt.Sprintf("Flux may roll back to v%d as remediation, "+
			"which deletes the objects that this revision lacks.", lastDeployed.Revision), addedObjects...)
	}
	b.guardRollbackLoss(attempt, lastDeployed)
	state := &prediction.State
	mayAdopt := mayAdoptObjects && (state.ChartChanged.IsPossible() || state.ValuesChanged.IsPossible()) &&
		!b.hasExactPreview()
	if prediction.RollbackReasons.Has(flux.RemovalUpgradeFailed) && mayAdopt {
		const risk = "Flux takes over any existing object that the new revision has too. " +
			"If the upgrade then fails, its rollback deletes that object."
		collisions := b.getFact(NameCollisionsQuery{})
		if len(collisions.Items) > 0 || !collisions.IsComplete {
			b.addGuard(AllowUninstall, risk, collisions.listExistingRefs()...)
			b.addUnknownInput(unknownChartObjects)
		}
		if b.Preview != nil && !b.Preview.Rendered {
			b.guardImpact(risk, b.getFact(UnownedClaimsQuery{}))
		}
	}
}

// findRevisionBeforeManualOperation returns the revision in the HelmRelease's status if a later manual operation may
// still be running. If that operation completes first, Flux's upgrade deletes the objects that the manual revision
// added.
func (b *builder) findRevisionBeforeManualOperation(prediction *flux.Prediction) *model.Record {
	newest := b.Release.GetNewestRecord()
	statusRecord := b.Release.FindRevision(b.hr.GetLatestSnapshot().Revision)
	if statusRecord == nil || statusRecord == newest || !newest.IsManual() || !newest.Status().IsPending() {
		return nil
	}
	if !prediction.PossibleOps.Has(flux.Upgrade) {
		return nil
	}
	if _, mayRun := b.findRunningReason(); !mayRun {
		return nil
	}
	return statusRecord
}

const unknownChartObjects = "which objects the chart has"

// listOrphanedObjects returns the live objects that only a pending or failed newest revision has. Helm upgrades from
// the last deployed revision, so it never deletes them.
func (b *builder) listOrphanedObjects(prediction *flux.Prediction) []model.Ref {
	newest := b.Release.GetNewestRecord()
	lastDeployed := b.Release.FindLastDeployedRecord()
	if lastDeployed == nil || prediction.State.RunningOp != flux.NoOp || !prediction.PossibleOps.Has(flux.Upgrade) ||
		(!newest.Status().IsPending() && newest.Status() != model.Failed) {
		return nil
	}
	return b.subtractObjects(newest, lastDeployed)
}

// subtractObjects returns the objects of record that may exist and that other lacks.
func (b *builder) subtractObjects(record, other *model.Record) (refs []model.Ref) {
	if record == other {
		return nil
	}
	otherObjects := b.getFact(ObjectsQuery{Revision: other.Revision}).Items
	for _, object := range b.getFact(ObjectsQuery{Revision: record.Revision}).Items {
		isShared := slices.ContainsFunc(otherObjects, func(other model.Object) bool { return other.Ref == object.Ref })
		if !object.Hook && object.Health != model.Missing && !isShared {
			refs = append(refs, object.Ref)
		}
	}
	return refs
}

func formatRevision(record *model.Record) string { return fmt.Sprintf("v%d", record.Revision) }

package plan

import (
	"fmt"
	"slices"

	"hrtop/model"
	"hrtop/model/flux"
)

// maxEdits is the maximum number of changed fields that a plan describes individually.
const maxEdits = 12

// revert identifies a manual change that a plan may overwrite: a Helm revision, or the field at path in object.
type revert struct {
	revision int
	object   model.Ref
	path     string
}

func (b *builder) addRevert(change revert, description string) {
	b.reverts = append(b.reverts, change)
	b.RevertedChanges = append(b.RevertedChanges, description)
}

// addReverts adds the changes by users and autoscalers that Flux may overwrite.
func (b *builder) addReverts(prediction *flux.Prediction) {
	b.addRevisionRevert(prediction)
	if !prediction.MayRelease() && !prediction.PossibleOps.Has(flux.CorrectDrift, flux.Rollback) {
		return
	}
	b.addFieldReverts(prediction.MayRelease() || prediction.PossibleOps.Has(flux.Rollback), prediction.Request.Force)
}

func (b *builder) addRevisionRevert(prediction *flux.Prediction) {
	newest := b.Release.GetNewestRecord()
	latest := b.hr.GetLatestSnapshot()
	if newest == nil || !newest.IsManual() || newest.IsCorrupt() || b.updatedRelease.GetNewestRecord() == nil ||
		(newest.Revision <= latest.Revision && prediction.State.Managed != flux.No) ||
		newest.Status() == model.Uninstalled || newest.Status() == model.Uninstalling {
		return
	}
	change := "The manual change in " + formatRevision(newest)
	if newest.IsRollback() {
		change = "The manual rollback in " + formatRevision(newest)
	}
	description := change + " may be undone."
	if prediction.FirstOps.IsSubsetOf(flux.Upgrade, flux.Uninstall, flux.Rollback) {
		description = change + " will be undone."
	}
	switch {
	case !prediction.MayRelease() && !prediction.PossibleOps.Has(flux.Uninstall, flux.Rollback):
		b.addRisk(change + " stays: Flux does not notice it. A forced reconcile undoes it.")
	case newest.Status() == model.Deployed || newest.IsRollback():
		b.addRevert(revert{revision: newest.Revision}, description)
	default:
		b.addRisk(description) // The revision was never fully deployed.
	}
}

// addFieldReverts adds a revert for each field of a live object that differs from the last applied manifest.
// isHelmAction is false for a drift correction, which skips excluded objects.
func (b *builder) addFieldReverts(isHelmAction, isForced bool) {
	newest := b.Release.GetNewestRecord()
	if newest == nil || newest.IsCorrupt() || newest.Status() == model.Uninstalled {
		return
	}
	objects := b.getFact(ObjectsQuery{Revision: newest.Revision})
	if !objects.IsComplete {
		b.addUnknownInput("whether its objects were changed by hand")
	}
	// Every upgrade has these side effects, so they require a user's decision only if the upgrade is forced.
	addSideEffect := func(change revert, description string) {
		if isForced {
			b.addRevert(change, description)
		} else {
			b.addRisk(description)
		}
	}
	limit := len(b.RevertedChanges) + maxEdits
	for _, object := range objects.Items {
		if object.HasTTL && object.Health == model.Missing && !object.Hook {
			addSideEffect(revert{object: object.Ref}, object.String()+" has finished and was removed; it runs again.")
		}
		if !isHelmAction && object.Excluded {
			continue
		}
		for _, edit := range object.Edits {
			change := revert{object: object.Ref, path: edit.Path}
			description := fmt.Sprintf("%s %s is %s and goes back to %s",
				object.Ref, edit.Path, edit.Live, edit.Desired)
			if edit.Autoscaled {
				addSideEffect(change, description+", until its autoscaler acts.")
			} else {
				b.addRevert(change, description+" (set by "+edit.Manager+").")
			}
		}
		// A removed field has no field manager, so only the drift comparison detects it.
		for _, path := range b.listDriftedPaths(object.Ref) {
			if !slices.ContainsFunc(object.Edits, func(edit model.FieldEdit) bool { return edit.Path == path }) {
				description := fmt.Sprintf("%s %s was changed and goes back to the manifest's value.", object.Ref, path)
				b.addRevert(revert{object: object.Ref, path: path}, description)
			}
		}
	}
	if omittedCount := len(b.RevertedChanges) - limit; omittedCount > 0 {
		b.RevertedChanges = append(b.RevertedChanges[:limit], fmt.Sprintf("%d more fields go back too.", omittedCount))
	}
}

func (b *builder) listDriftedPaths(ref model.Ref) []string {
	if live := b.Release.Live; live != nil && live.Revision == b.Release.GetNewestRecord().Revision {
		if i := slices.IndexFunc(live.Objects, func(object model.Object) bool { return object.Ref == ref }); i >= 0 {
			return live.Objects[i].Drift
		}
	}
	return nil
}

package remediation

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/kube/impact"
	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/plan"
	"hrtop/model/repair"
)

// observeTimeout bounds the reads after a plan has timed out or was interrupted.
const observeTimeout = 2 * time.Second

// baseline holds the objects that existed before a plan's first write.
type baseline struct {
	release *impact.Baseline
	// inventories has the objects of each Kustomization that the plan applies.
	inventories map[*model.ParentKustomization][]impact.Object
}

// canDelete reports whether a step, or Flux after the steps, can delete an object.
func (e *execution) canDelete() bool {
	deletingOps := []flux.Op{flux.Install, flux.Upgrade, flux.Rollback, flux.Uninstall, flux.CorrectDrift}
	if e.Prediction != nil && e.TriggersReconcile() && e.Prediction.PossibleOps.Has(deletingOps...) {
		return true
	}
	return e.StartsRemediation() || slices.ContainsFunc(e.Steps, func(step plan.Step) bool {
		switch step.(type) {
		case plan.HelmRollback, plan.RepairObject, plan.ApplyKustomization, plan.FetchSource:
			return true
		default:
			return false
		}
	})
}

// recordBaseline returns nil if the plan cannot delete objects, or if they are in an inaccessible cluster.
func (e *execution) recordBaseline(ctx context.Context) *baseline {
	if !e.canDelete() || e.Release.Visibility.State == model.Remote {
		return nil
	}
	objects, hooks := e.listReleaseObjects(ctx)
	newBaseline := &baseline{inventories: map[*model.ParentKustomization][]impact.Object{}}
	for _, step := range e.Steps {
		if apply, ok := step.(plan.ApplyKustomization); ok {
			newBaseline.inventories[apply.Kustomization] = readInventory(ctx, e.releaseAPI, apply.Kustomization)
		}
	}
	if hr := e.Release.HelmRelease; e.AppliesCommit() && e.releaseAPI == e.storageAPI {
		// A commit can prune the HelmRelease itself.
		objects = append(objects, impact.Object{APIVersion: hr.APIVersion, Ref: newHelmReleaseRef(hr)})
	}
	newBaseline.release = impact.RecordBaseline(ctx, e.storageAPI, objects, hooks)
	return newBaseline
}

// listReleaseObjects returns the objects of the revisions that precede an action, and the objects that the action
// adopts.
func (e *execution) listReleaseObjects(ctx context.Context) (objects, hooks []impact.Object) {
	for _, storedRecord := range slices.Compact([]*model.Record{
		e.Release.GetNewestRecord(), e.Release.FindCurrentRecord(),
	}) {
		if storedRecord == nil {
			continue
		}
		// The plan already has a guard for an unreadable record.
		if payload, err := e.cluster.GetAccess(e.Release).Records.ReadPayload(ctx, *storedRecord); err == nil {
			objects = append(objects, payload.ListDocuments()...)
			hooks = append(hooks, impact.SelectHooks(payload, impact.AnyOperation)...)
		}
	}
	if hr := e.Release.HelmRelease; len(objects) == 0 && hr != nil {
		if releaseInventory, err := kube.GetObject[inventory](
			ctx,
			e.releaseAPI,
			hr.APIVersion,
			newHelmReleaseRef(hr),
		); err == nil {
			objects = releaseInventory.listObjects()
		}
	}
	if e.Preview != nil {
		for _, deletion := range e.Preview.Impact.Merge(e.Preview.Remediation).Deletions {
			objects = append(objects, impact.Object{APIVersion: deletion.APIVersion, Ref: deletion.Ref})
		}
	}
	for _, step := range e.Steps {
		if repairStep, ok := step.(plan.RepairObject); ok {
			objects = append(objects, impact.Object{APIVersion: repairStep.APIVersion, Ref: repairStep.Object})
		}
	}
	return objects, hooks
}

// observeDeletions compares the current state of the cluster with before.
func (e *execution) observeDeletions(parent context.Context, before *baseline) plan.Deletions {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	defer cancel()
	defer context.AfterFunc(parent, func() { time.AfterFunc(observeTimeout, cancel) })()

	var orphaned []model.Ref
	for _, step := range e.Steps {
		repairStep, ok := step.(plan.RepairObject)
		if ok && repair.GetOperation(repairStep.Repair) == repair.DeleteOrphaning {
			orphaned = append(orphaned, repairStep.Object)
		}
	}
	observed := before.release.ObserveDeletions(ctx, orphaned...)
	deletions := plan.Deletions{Deleted: observed.Deleted, Pending: observed.Pending, Unreadable: observed.Unreadable}
	for kustomization, objects := range before.inventories {
		prunedImpact := model.Impact{Deletions: e.findPrunedObjects(ctx, kustomization, objects)}
		deletions.Deleted = model.Impact{Deletions: deletions.Deleted}.Merge(prunedImpact).Deletions
	}
	return deletions
}

// findPrunedObjects returns the objects that were removed from a Kustomization's inventory and from the cluster.
func (e *execution) findPrunedObjects(
	ctx context.Context,
	kustomization *model.ParentKustomization,
	before []impact.Object,
) (prunedObjects []model.Deletion) {
	remaining := map[model.Ref]bool{}
	for _, object := range readInventory(ctx, e.releaseAPI, kustomization) {
		remaining[object.Ref] = true
	}
	analyzer := impact.New(e.releaseAPI)
	for _, object := range before {
		if remaining[object.Ref] {
			continue
		}
		live, err := analyzer.ReadMetadata(ctx, object.APIVersion, object.Ref)
		isUnreadable := apierrors.IsForbidden(err) && len(remaining) > 0 && kustomization.Kustomization.Spec.Prune
		if apierrors.IsNotFound(err) || isUnreadable || (err == nil && live.DeletionTimestamp != nil) {
			data := impact.DescribeData(object.APIVersion, object.Kind)
			prunedObjects = append(prunedObjects, model.Deletion{
				Ref: object.Ref, APIVersion: object.APIVersion, DataDescription: data,
			})
		}
	}
	return prunedObjects
}

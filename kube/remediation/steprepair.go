package remediation

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/model/repair"
)

// deletionPollInterval is the interval between reads of a deleted object, which no watch covers.
const deletionPollInterval = 50 * time.Millisecond

func (e *execution) RepairObject(ctx context.Context, plannedRepair model.Repair) error {
	if e.isSpecCommitted || e.hasCommittedValues(ctx) {
		e.isEventHandled = true
		e.reportProgress("A commit has changed the release, so " + plannedRepair.Object.String() + " is left alone")
		return nil
	}
	var patchedObject jsontext.Value
	err := retry.RetryOnConflict(conflictBackoff, func() error {
		live, err := kube.GetObject[unstructured.Unstructured](
			ctx, e.storageAPI, plannedRepair.APIVersion, plannedRepair.Object,
		)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		if err != nil || string(live.GetUID()) != plannedRepair.UID ||
			repair.GetContentVersion(live) != plannedRepair.Version {
			return &plan.StalePlanError{Change: plannedRepair.Object.String() + " has changed"}
		}
		switch operation := repair.GetOperation(plannedRepair); operation {
		case repair.DeleteCascading:
			return e.deleteObject(ctx, plannedRepair, live.GetResourceVersion(), metav1.DeletePropagationBackground)
		case repair.DeleteOrphaning:
			return e.deleteObject(ctx, plannedRepair, live.GetResourceVersion(), metav1.DeletePropagationOrphan)
		case repair.PatchField:
			replaceOperation := kube.PatchOperation{
				Op: "replace", Path: plannedRepair.Pointer, Value: []byte(plannedRepair.Value),
			}
			patchedObject, err = e.storageAPI.PatchJSON(
				ctx,
				plannedRepair.APIVersion,
				plannedRepair.Object,
				live.GetResourceVersion(),
				replaceOperation,
			)
			return err
		default:
			return fmt.Errorf("repair kind %q has the unsupported operation %d", plannedRepair.Kind, operation)
		}
	})
	if err == nil && patchedObject != nil {
		err = e.removeFieldManager(ctx, plannedRepair, patchedObject)
	}
	if apierrors.IsInvalid(err) {
		return refusalError{errors.New(e.maskSecrets(ctx, err.Error()))}
	}
	return err
}

// hasCommittedValues reports whether the commit that the plan applied has changed a valuesFrom object.
func (e *execution) hasCommittedValues(ctx context.Context) bool {
	return e.AppliesCommit() && len(e.currentHelmRelease.Spec.ValuesFrom) > 0 &&
		len(e.cluster.GetAccess(e.Release).Records.CheckValues(ctx, e.Release).ChangedSources) > 0
}

func (e *execution) deleteObject(
	ctx context.Context, plannedRepair model.Repair, resourceVersion string, propagation metav1.DeletionPropagation,
) error {
	err := e.storageAPI.Delete(
		ctx, plannedRepair.APIVersion, plannedRepair.Object, plannedRepair.UID, resourceVersion, propagation,
	)
	if err != nil {
		return err
	}
	e.recordEvent(ctx, plan.RepairObject{Repair: plannedRepair})
	// Helm cannot recreate the object until its finalizers have run.
	return wait.PollUntilContextCancel(ctx, deletionPollInterval, true, func(ctx context.Context) (bool, error) {
		live, err := kube.GetObject[unstructured.Unstructured](
			ctx, e.storageAPI, plannedRepair.APIVersion, plannedRepair.Object,
		)
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return err == nil && string(live.GetUID()) != plannedRepair.UID, err
	})
}

// removeFieldManager removes hrtop from the managedFields of raw, the patched object.
// Otherwise server-side apply could not remove the patched field in a later revision.
func (e *execution) removeFieldManager(ctx context.Context, plannedRepair model.Repair, raw jsontext.Value) error {
	return retry.RetryOnConflict(conflictBackoff, func() error {
		var live unstructured.Unstructured
		if err := live.UnmarshalJSON(raw); err != nil {
			return err
		}
		// There is one entry for each API version. Removing the last first keeps the other indexes valid.
		var removals []kube.PatchOperation
		for i, entry := range slices.Backward(live.GetManagedFields()) {
			if entry.Manager == model.WriterHrtop {
				removals = append(
					removals,
					kube.PatchOperation{Op: "remove", Path: "/metadata/managedFields/" + strconv.Itoa(i)},
				)
			}
		}
		if len(removals) == 0 {
			return nil
		}
		_, err := e.storageAPI.PatchJSON(
			ctx, plannedRepair.APIVersion, plannedRepair.Object, live.GetResourceVersion(), removals...,
		)
		if !apierrors.IsConflict(err) {
			return err
		}
		var readErr error
		raw, readErr = e.storageAPI.Get(ctx, plannedRepair.APIVersion, plannedRepair.Object)
		return cmp.Or(readErr, err)
	})
}

package remediation

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/plan"
)

// conflictBackoff retries without delay. Status writes change the resourceVersion too, so most conflicts are transient.
var conflictBackoff = wait.Backoff{Steps: 21}

// fluxPatch is a JSON merge patch of a Flux object. A nil value removes its key.
type fluxPatch struct {
	Meta struct {
		UID             string             `json:"uid"`
		ResourceVersion string             `json:"resourceVersion,omitzero"`
		Annotations     map[string]*string `json:"annotations"`
	} `json:"metadata"`
	Spec *suspendPatch `json:"spec,omitzero"`
}

type suspendPatch struct {
	Suspend *bool `json:"suspend"`
}

const (
	requestedAtAnnotation     = "reconcile.fluxcd.io/requestedAt"
	forceAtAnnotation         = "reconcile.fluxcd.io/forceAt"
	resetAtAnnotation         = "reconcile.fluxcd.io/resetAt"
	suspendedByAnnotation     = "hrtop/suspended-by"
	suspendReasonAnnotation   = "hrtop/suspend-reason"
	previousManagerAnnotation = "hrtop/suspend-taken-from"
	resettingAnnotation       = "hrtop/resetting"
)

func (e *execution) newReconcileToken() string { return e.cluster.Now().UTC().Format(time.RFC3339Nano) }

func toOptionalString(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

func (e *execution) SetSuspended(ctx context.Context, step plan.SetSuspended) error {
	change := fluxPatch{Spec: &suspendPatch{Suspend: new(true)}}
	change.Meta.Annotations = map[string]*string{
		suspendedByAnnotation:     toOptionalString(step.User),
		suspendReasonAnnotation:   toOptionalString(step.Reason),
		previousManagerAnnotation: toOptionalString(step.PreviousManager),
		resettingAnnotation:       nil,
	}
	if step.IsResetStep {
		change.Meta.Annotations[resettingAnnotation] = new(e.newReconcileToken())
	}
	return e.patchHelmRelease(ctx, change)
}

func (e *execution) ClearSuspended(ctx context.Context) error {
	change := fluxPatch{Spec: &suspendPatch{}}
	change.Meta.Annotations = map[string]*string{
		suspendedByAnnotation:     nil,
		suspendReasonAnnotation:   nil,
		previousManagerAnnotation: nil,
		resettingAnnotation:       nil,
	}
	return e.patchHelmRelease(ctx, change)
}

func (e *execution) RequestReconcile(ctx context.Context, step plan.RequestReconcile) error {
	if !step.Force && (e.isSpecCommitted || e.awaitNewChartAttempt(ctx)) {
		// A new spec or chart triggers a reconcile and resets the failure counts. Another request could cancel that
		// upgrade.
		e.isEventHandled = true
		e.reportProgress("Flux goes on by itself, so no request is needed")
		return nil
	}
	token := e.newReconcileToken()
	var change fluxPatch
	change.Meta.Annotations = map[string]*string{requestedAtAnnotation: &token}
	// The controller honors forceAt and resetAt only if they equal requestedAt.
	if step.Force {
		change.Meta.Annotations[forceAtAnnotation] = &token
	}
	if step.Reset {
		change.Meta.Annotations[resetAtAnnotation] = &token
	}
	e.state.Token = token
	e.state.PreviousTokens = []string{
		e.Release.HelmRelease.Status.LastHandledReconcileAt,
		e.currentHelmRelease.Status.LastHandledReconcileAt,
		e.currentHelmRelease.Meta.Annotations.RequestedAt,
	}
	return e.patchHelmRelease(ctx, change)
}

// readHelmRelease sets e.currentHelmRelease from an uncached read, and returns an error if the plan is stale.
func (e *execution) readHelmRelease(ctx context.Context) (err error) {
	plannedRelease := e.Release.HelmRelease
	e.currentHelmRelease, err = kube.GetObject[model.HelmRelease](
		ctx, e.releaseAPI, plannedRelease.APIVersion, newHelmReleaseRef(plannedRelease),
	)
	if apierrors.IsNotFound(err) {
		return &plan.StalePlanError{Change: "the HelmRelease was deleted"}
	}
	if err != nil {
		return err
	}
	return e.CheckHelmRelease(e.currentHelmRelease, e.state.Generation)
}

// patchHelmRelease applies change with the UID and the resourceVersion of e.currentHelmRelease as preconditions.
func (e *execution) patchHelmRelease(ctx context.Context, change fluxPatch) error {
	// NotFound is retried too, so that readHelmRelease reports the deletion.
	isStale := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }
	return retry.OnError(conflictBackoff, isStale, func() error {
		change.Meta.UID = e.currentHelmRelease.Meta.UID
		change.Meta.ResourceVersion = e.currentHelmRelease.Meta.ResourceVersion
		patchedObject, err := e.releaseAPI.Patch(
			ctx, e.currentHelmRelease.APIVersion, newHelmReleaseRef(e.currentHelmRelease), change,
		)
		if isStale(err) {
			return cmp.Or(e.readHelmRelease(ctx), err)
		}
		if err != nil {
			return err
		}
		e.currentHelmRelease = &model.HelmRelease{}
		err = json.Unmarshal(patchedObject, e.currentHelmRelease, kube.LenientJSON)
		e.state.Generation = e.currentHelmRelease.Meta.Generation
		return err
	})
}

func (e *execution) AwaitSuspendAcknowledged(ctx context.Context) error {
	err := e.cluster.WaitUntil(ctx, func() bool {
		return isSuspendWaitComplete(e.cluster.GetCachedRelease(e.Release.ID), e.state.Generation)
	})
	if err != nil {
		return err
	}
	return e.readHelmRelease(ctx)
}

// isSuspendWaitComplete reports whether the controller has observed the suspension at generation, or never will.
func isSuspendWaitComplete(release *model.Release, generation int64) bool {
	if release == nil {
		return true
	}
	hr := release.HelmRelease
	if hr.Meta.Generation != generation {
		return hr.Meta.Generation > generation
	}
	return hr.IsSuspendObserved() || release.GetFinding(model.Unattended) != nil || release.Outage != nil
}

// maskSecrets masks the release's secrets in text, the output of a controller or of helm.
func (e *execution) maskSecrets(ctx context.Context, text string) string {
	records := e.Release.Records[:min(len(e.Release.Records), maxMaskedRecords)]
	return e.cluster.GetAccess(e.Release).Records.BuildMasker(ctx, e.Release, records).MaskText(text)
}

// maxMaskedRecords equals Flux's default maxHistory.
const maxMaskedRecords = 5

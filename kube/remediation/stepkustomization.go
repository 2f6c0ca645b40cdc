package remediation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hrtop/model"
	"hrtop/model/plan"
)

func (e *execution) ApplyKustomization(ctx context.Context, step plan.ApplyKustomization) error {
	e.isEventHandled = true
	kustomization, err := e.awaitApply(ctx, step)
	if _, isRefusal := errors.AsType[refusalError](err); isRefusal && step.IsAncestor && ctx.Err() == nil {
		e.state.Errors = append(e.state.Errors, err.Error()+".")
		err = nil
	} else if err == nil && !step.IsAncestor {
		e.state.Commit = kustomization.Kustomization.GetAppliedRevision()
	}
	if err != nil || step.IsAncestor {
		return err
	}
	if err := e.checkCommittedSpec(ctx); err != nil || e.Request.Action != model.WithSource {
		return err
	}
	return e.awaitInputKustomizations(ctx)
}

// awaitInputKustomizations waits for the other Kustomizations that apply the release's valuesFrom objects and sources.
func (e *execution) awaitInputKustomizations(ctx context.Context) error {
	release := cmp.Or(e.cluster.GetCachedRelease(e.Release.ID), e.Release)
	keys := slices.DeleteFunc(e.cluster.ListInputKustomizations(ctx, release), func(key model.Key) bool {
		return slices.ContainsFunc(e.Release.ParentKustomizations, func(parent *model.ParentKustomization) bool {
			return parent.Key == key
		})
	})
	var kustomizations []*model.ParentKustomization
	if err := e.cluster.WaitUntil(ctx, func() bool {
		kustomizations = e.cluster.WatchKustomizations(keys)
		return !slices.ContainsFunc(kustomizations, (*model.ParentKustomization).IsLoading)
	}); err != nil {
		return err
	}
	for _, kustomization := range kustomizations {
		isFetched := func(source *model.Source) bool { return source.Ref() == kustomization.Source.Ref }
		if kustomization.Kustomization == nil || !slices.ContainsFunc(e.state.FetchedSources, isFetched) {
			e.state.UnverifiedStages = append(
				e.state.UnverifiedStages,
				kustomization.Ref().String()+" applies its values or its chart source, and was not fetched.",
			)
			continue
		}
		e.reportProgress(
			"Waiting for " + kustomization.Ref().String() + ", which applies its values or its chart source",
		)
		_, err := e.awaitApply(ctx, plan.ApplyKustomization{Kustomization: kustomization})
		if _, isRefusal := errors.AsType[refusalError](err); isRefusal {
			e.state.Errors = append(e.state.Errors, err.Error()+".")
		} else if err != nil {
			return err
		}
		// Flux may have reconciled the new spec with the old values, so a reconcile request is required.
		e.isSpecCommitted = false
	}
	return nil
}

// awaitApply repeats the request once the dependencies are ready, since kustomize-controller rechecks them only every
// 30s.
func (e *execution) awaitApply(ctx context.Context, step plan.ApplyKustomization) (*model.ParentKustomization, error) {
	kustomization, err := e.awaitCurrentKustomization(ctx, step.Kustomization.Key)
	for err == nil {
		k := kustomization.Kustomization
		wait := plan.ApplyWait{InitialKustomization: k}
		// During health checks, a request would be queued or would cancel them.
		if step.RequestsReconcile && (kustomization.HasUnappliedRevision() || !k.IsCheckingHealth()) {
			wait.InitialKustomization, err = e.requestObjectReconcile[model.Kustomization](
				ctx, k.APIVersion, k.Ref(), k.Meta.UID,
			)
			if err != nil {
				break
			}
			wait.Requested = true
			e.recordEvent(ctx, step)
		}
		wait.HadUnappliedRevision = kustomization.HasUnappliedRevision()
		var state plan.ApplyState
		lastMessage := ""
		err = e.cluster.WaitUntil(ctx, func() bool {
			kustomization = e.cluster.GetKustomization(step.Kustomization.Key)
			if delay := plan.DescribeApplyDelay(kustomization); delay != lastMessage && delay != "" {
				lastMessage = delay
				e.reportProgress(delay)
			}
			state = wait.EvaluateState(kustomization)
			return state != plan.ApplyInProgress && (state != plan.ApplyUnblocked || step.RequestsReconcile)
		})
		switch {
		case err != nil || state == plan.ApplySucceeded:
			return kustomization, err
		case state == plan.ApplyFailed:
			err = refusalError{errors.New(e.maskSecrets(ctx, plan.DescribeApplyFailure(kustomization)))}
		}
	}
	return nil, err
}

// awaitCurrentKustomization waits until the cache has the Kustomization's latest generation, which its parent may just
// have changed.
func (e *execution) awaitCurrentKustomization(
	ctx context.Context,
	key model.Key,
) (kustomization *model.ParentKustomization, err error) {
	watchKey := model.WatchKey{Kind: model.KindKustomization, Namespace: key.Namespace, Name: key.Name}
	found, err := e.cluster.ListUncached(ctx, watchKey)
	if err != nil {
		return nil, err
	}
	deletedErr := &plan.StalePlanError{Change: "Kustomization " + key.String() + " was deleted"}
	if len(found) == 0 {
		return nil, deletedErr
	}
	err = e.cluster.WaitUntil(ctx, func() bool {
		kustomization = e.cluster.GetKustomization(key)
		return kustomization.Kustomization == nil ||
			kustomization.Kustomization.Meta.Generation >= found[0].Kustomization.Meta.Generation
	})
	if err == nil && kustomization.Kustomization == nil {
		err = deletedErr
	}
	return kustomization, err
}

// checkCommittedSpec reads the HelmRelease after a commit was applied, and checks that the remaining steps are still
// safe.
func (e *execution) checkCommittedSpec(ctx context.Context) error {
	err := e.readHelmRelease(ctx)
	if e.currentHelmRelease == nil || !e.acceptCommittedGeneration() {
		return err
	}
	if e.currentHelmRelease.Spec.Suspend && !e.Release.IsSuspended() {
		return refusalError{errors.New("the commit suspends the HelmRelease, so Flux does not act on it")}
	}
	if remainingRequest := e.GetRequestAfterCommit(); remainingRequest.Action != "" {
		return e.checkNewGuards(ctx, remainingRequest)
	}
	return nil
}

// checkNewGuards plans remainingRequest after a fetch may have changed the spec, the values or the chart, and fails on
// a new guard.
func (e *execution) checkNewGuards(ctx context.Context, remainingRequest plan.Request) error {
	var release *model.Release
	if err := e.cluster.WaitUntil(ctx, func() bool {
		release = e.cluster.GetCachedRelease(e.Release.ID)
		return release == nil || (release.HelmRelease.Meta.Generation >= e.state.Generation && !release.IsLoading())
	}); err != nil || release == nil {
		return err
	}
	freshPlan := e.makePlan(ctx, release, remainingRequest)
	if guard, found := e.FindNewGuard(freshPlan); found {
		return &plan.StalePlanError{Change: "a commit has changed the spec", Detail: guard.String()}
	}
	return ctx.Err()
}

// acceptCommittedGeneration sets the expected generation to that of e.currentHelmRelease, if kustomize-controller wrote
// that generation.
func (e *execution) acceptCommittedGeneration() bool {
	meta := &e.currentHelmRelease.Meta
	if meta.Generation == e.state.Generation || !meta.IsSpecLastWrittenByKustomize() ||
		e.CheckHelmRelease(e.currentHelmRelease, meta.Generation) != nil {
		return false
	}
	e.state.Generation, e.isSpecCommitted = meta.Generation, true
	return true
}

package remediation

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/plan"
)

// requestObjectReconcile sets the requestedAt annotation on a Flux object, and returns the patched object.
func (e *execution) requestObjectReconcile[T model.Source | model.Kustomization](
	ctx context.Context,
	apiVersion string,
	ref model.Ref,
	uid string,
) (stored *T, err error) {
	var change fluxPatch
	change.Meta.UID = uid
	change.Meta.Annotations = map[string]*string{requestedAtAnnotation: new(e.newReconcileToken())}
	raw, err := e.releaseAPI.Patch(ctx, apiVersion, ref, change)
	if err == nil {
		err = json.Unmarshal(raw, &stored, kube.LenientJSON)
	}
	return stored, err
}

func (e *execution) FetchSource(ctx context.Context, step plan.FetchSource) (err error) {
	plannedSource := step.Link.Source
	if step.AfterCommit {
		plannedSource, err = e.resolveSourceByRole(ctx, step.Link.Role)
		if plannedSource == nil || err != nil {
			e.isEventHandled = true
			return err
		}
		step.Link.Ref = plannedSource.Ref()
	}
	if chart := e.awaitRebuiltChart(ctx, plannedSource); chart != nil {
		e.state.FetchedSources = append(e.state.FetchedSources, chart)
		e.isEventHandled = true
		return nil
	}
	source, err := e.requestObjectReconcile[model.Source](
		ctx, plannedSource.APIVersion, plannedSource.Ref(), plannedSource.Meta.UID,
	)
	if err != nil {
		return err
	}
	e.recordEvent(ctx, step)
	requestState := plan.ExecutionState{PreviousTokens: []string{
		plannedSource.Status.LastHandledReconcileAt,
		plannedSource.Meta.Annotations.RequestedAt,
		source.Status.LastHandledReconcileAt,
	}}
	var ready model.Condition
	err = e.cluster.WaitUntil(ctx, func() bool {
		source = e.cluster.GetSource(plannedSource.Ref())
		if source == nil {
			return true
		}
		ready = source.Status.Conditions.Get(model.Ready)
		return requestState.IsAcknowledgedBy(source.Status.LastHandledReconcileAt) &&
			(ready.IsFalse() || (ready.IsTrue() && e.isBuiltFromUpstream(source)))
	})
	switch {
	case err != nil:
		return err
	case source == nil:
		return &plan.StalePlanError{Change: plannedSource.Ref().String() + " was deleted"}
	case ready.IsFalse():
		return refusalError{fmt.Errorf("%s fails: %s", plannedSource.Ref(), e.maskSecrets(ctx, ready.Message))}
	}
	e.state.FetchedSources = append(e.state.FetchedSources, source)
	return nil
}

// isBuiltFromUpstream reports whether chart was built from the current artifact of its upstream source.
func (e *execution) isBuiltFromUpstream(chart *model.Source) bool {
	ref, isBuilt := chart.GetUpstreamRef()
	origin := e.cluster.GetSource(ref)
	return !isBuilt || chart.Status.SourceRevision == "" || origin == nil || origin.IsStatic() ||
		origin.Status.Artifact.Revision == chart.Status.SourceRevision
}

// resolveSourceByRole returns the source with role in the current source chain, or nil if it needs no fetch.
func (e *execution) resolveSourceByRole(ctx context.Context, role model.SourceRole) (*model.Source, error) {
	var release *model.Release
	if err := e.cluster.WaitUntil(ctx, func() bool {
		release = e.cluster.GetCachedRelease(e.Release.ID)
		return release == nil || (release.HelmRelease.Meta.Generation >= e.state.Generation && !release.IsLoading())
	}); err != nil || release == nil {
		return nil, err
	}
	link := release.Chain.Chart()
	if role == model.RoleUpstream {
		link = release.Chain.Origin()
	}
	isFetched := slices.ContainsFunc(e.state.FetchedSources, func(source *model.Source) bool {
		return source.Ref() == link.Ref
	})
	// A HelmChart with a pending template update is rebuilt when that update is applied.
	if !link.Visibility.IsListed() || isFetched ||
		(link.Role == model.RoleGenerated && release.IsChartTemplatePending()) {
		return nil, nil
	}
	source := link.Source
	if source == nil {
		// The commit may have created a source that is not yet in the cache.
		key := model.WatchKey{Kind: link.Ref.Kind, Namespace: link.Ref.Namespace, Name: link.Ref.Name}
		found, err := e.cluster.ListUncached(ctx, key)
		if len(found) == 0 {
			return nil, client.IgnoreNotFound(err)
		}
		err = e.cluster.WaitUntil(ctx, func() bool {
			source = e.cluster.GetSource(link.Ref)
			return source != nil
		})
		if err != nil {
			return nil, err
		}
	}
	if source.IsStatic() || source.Spec.Suspend {
		return nil, nil
	}
	return source, nil
}

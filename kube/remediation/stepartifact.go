package remediation

import (
	"context"
	"slices"
	"time"

	"hrtop/model"
)

// A new artifact triggers the next controller, and an additional request can cancel the resulting upgrade. It also
// briefly clears a HelmChart's Stalled condition, during which helm-controller treats the old chart as ready.

// The timeouts for each controller to process a new artifact before a reconcile is requested.
const (
	chartRebuildTimeout = 5 * time.Second
	upgradeStartTimeout = 20 * time.Second
)

// findUpdatedSource returns the fetched source of link if its artifact has a new revision, and otherwise nil.
func (e *execution) findUpdatedSource(link model.SourceLink) *model.Source {
	index := slices.IndexFunc(e.state.FetchedSources, func(source *model.Source) bool {
		return source.Ref() == link.Ref
	})
	if index < 0 || link.Source == nil ||
		e.state.FetchedSources[index].Status.Artifact.Revision == link.Source.Status.Artifact.Revision {
		return nil
	}
	return e.state.FetchedSources[index]
}

// waitUntilOrTimeout waits for condition. It ignores a timeout, since the caller then falls back to a reconcile
// request.
func (e *execution) waitUntilOrTimeout(ctx context.Context, timeout time.Duration, condition func() bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_ = e.cluster.WaitUntil(ctx, condition)
}

// awaitRebuiltChart returns chart once source-controller has built it from the fetched source, or nil if a reconcile
// request is required.
func (e *execution) awaitRebuiltChart(ctx context.Context, chart *model.Source) (rebuiltChart *model.Source) {
	from, isBuilt := chart.GetUpstreamRef()
	origin := e.findUpdatedSource(e.Release.Chain.Origin())
	before := e.Release.GetChartSource()
	if !isBuilt || origin == nil || origin.Ref() != from || before == nil {
		return nil
	}
	previousReady := before.Status.Conditions.Get(model.Ready)
	e.waitUntilOrTimeout(ctx, chartRebuildTimeout, func() bool {
		current := e.cluster.GetSource(chart.Ref())
		if current == nil {
			return true
		}
		ready := current.Status.Conditions.Get(model.Ready)
		// After a build, Ready is written before the artifact.
		isComplete := ready == previousReady || current.Status.Artifact.Revision != before.Status.Artifact.Revision
		isCurrent := current.Status.SourceRevision == origin.Status.Artifact.Revision &&
			current.Status.ObservedGeneration == current.Meta.Generation
		if ready.IsTrue() && isComplete && isCurrent {
			rebuiltChart = current
		}
		return rebuiltChart != nil || (ready.IsFalse() && ready != previousReady)
	})
	return rebuiltChart
}

// awaitNewChartAttempt reports whether helm-controller has started an attempt with a chart that the plan fetched.
func (e *execution) awaitNewChartAttempt(ctx context.Context) bool {
	chart := e.findUpdatedSource(e.Release.Chain.Chart())
	if chart == nil {
		return false
	}
	before, hasStarted := &e.Release.HelmRelease.Status, false
	e.waitUntilOrTimeout(ctx, upgradeStartTimeout, func() bool {
		release := e.cluster.GetCachedRelease(e.Release.ID)
		if release == nil || release.Outage != nil || release.IsSuspended() || !mayUpgrade(release.HelmRelease) {
			return true
		}
		cached := release.GetChartSource()
		if cached == nil || cached.Status.Artifact.Revision != chart.Status.Artifact.Revision ||
			release.HasUnappliedChart() {
			return false
		}
		current := &release.HelmRelease.Status
		hasStarted = current.LastAttemptedRevision != before.LastAttemptedRevision ||
			current.LastAttemptedRevisionDigest != before.LastAttemptedRevisionDigest
		return true
	})
	return hasStarted
}

// mayUpgrade reports whether hr has no missing prerequisite other than its chart.
func mayUpgrade(hr *model.HelmRelease) bool {
	return hr.GetMissingPrerequisite() == model.NoPrerequisite || hr.GetMissingPrerequisite() == model.NeedsChart
}

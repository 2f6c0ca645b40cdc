package clusterset

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/rollout"
	"hrtop/model/secret"
)

// recheckInterval is the delay before rechecking a final state that uncached reads did not confirm. Polling is required
// because no watch covers spec.valuesFrom.
const recheckInterval = time.Second

var (
	allKustomizations = model.WatchKey{Kind: model.KindKustomization}
	errCacheStale     = errors.New("the cached release is older than the API server's")
)

// ChartComparer compares the artifact of a release's HelmChart with the files in its source.
type ChartComparer func(context.Context, *model.Release) rollout.ChartComparison

// WaitForRollout tracks goal on the HelmRelease key, which need not exist yet, until a final state or until ctx is
// done. It passes each new state to report, and returns the last one.
func (c *Cluster) WaitForRollout(
	ctx context.Context, key model.Key, goal rollout.Goal, compareChart ChartComparer, report func(rollout.Progress),
) (rollout.Progress, error) {
	id := c.BuildID(key)
	defer c.RetainDetails(DetailNewest, id)()
	if c.GetCachedRelease(id) == nil && goal.Commit != "" {
		// A tenant may list only its own namespace. Status reports a failed list.
		_ = c.ReadCache(ctx, func(*diagnose.ObjectCache) {}, allKustomizations)
		c.RequestLists(model.WatchKey{Kind: model.KindKustomization, Namespace: key.Namespace})
	}
	waiter := &rolloutWaiter{
		cluster: c, id: id, goal: goal, tracker: rollout.NewTracker(goal), compareChart: compareChart, report: report,
	}
	return waiter.waitForResult(ctx)
}

// rolloutWaiter is the state of one call of WaitForRollout.
type rolloutWaiter struct {
	cluster      *Cluster
	id           model.ID
	goal         rollout.Goal
	tracker      *rollout.Tracker
	compareChart ChartComparer
	report       func(rollout.Progress)

	lastProgress rollout.Progress
	// inputKeys are the Kustomizations that apply the release's values and sources.
	inputKeys []model.Key
}

func (w *rolloutWaiter) waitForResult(ctx context.Context) (rollout.Progress, error) {
	for {
		release, err := w.waitForFinalState(ctx)
		if err != nil {
			return w.lastProgress, err
		}
		if release == nil {
			if progress := w.evaluateProgress(ctx, nil); progress.State != rollout.InProgress {
				return progress, nil
			}
			continue
		}
		if w.goal.Commit != "" {
			// The values must be read after their Kustomizations have applied the commit.
			if keys := w.cluster.ListInputKustomizations(ctx, release); !slices.Equal(keys, w.inputKeys) {
				w.inputKeys = keys
				continue
			}
		}
		// Watches are not ordered, so a Kustomization can appear applied before its HelmRelease changes.
		freshRelease, err := w.rereadWithValues(ctx, release)
		isRetriable := err == nil || watch.IsTransient(err) || errors.Is(err, errCacheStale)
		if err != nil && (ctx.Err() != nil || !isRetriable) {
			return w.lastProgress, cmp.Or(context.Cause(ctx), err)
		}
		progress := w.evaluateProgress(ctx, freshRelease)
		if err == nil && (progress.State == rollout.Completed || (freshRelease != nil && freshRelease.Masker != nil)) {
			w.reportProgress(progress)
			if progress.State != rollout.InProgress {
				return progress, nil
			}
		}
		w.waitForChange(ctx, release)
	}
}

// waitForFinalState returns the cached release, or nil, once the cache shows that the rollout has ended.
func (w *rolloutWaiter) waitForFinalState(ctx context.Context) (release *model.Release, err error) {
	err = w.cluster.WaitUntil(ctx, func() bool {
		release = w.cluster.GetCachedRelease(w.id)
		progress := w.evaluateProgress(ctx, release)
		// Every state except completion includes controller messages, which require the Masker.
		if release != nil && release.Masker == nil && progress.State != rollout.Completed {
			return false
		}
		if progress.State == rollout.InProgress {
			w.reportProgress(progress)
			return false
		}
		return w.cluster.Status().Err == nil
	})
	return release, err
}

func (w *rolloutWaiter) evaluateProgress(ctx context.Context, release *model.Release) rollout.Progress {
	deadline, _ := ctx.Deadline()
	if release == nil {
		return w.tracker.EvaluateAbsentRelease(
			w.id.Key, w.listCandidateKustomizations(), w.newKustomizationMasker(), time.Until(deadline),
		)
	}
	w.tracker.SetInputKustomizations(w.cluster.WatchKustomizations(w.inputKeys))
	progress := w.tracker.EvaluateRelease(release, time.Until(deadline))
	if !progress.NeedsChartComparison {
		return progress
	}
	comparison := w.compareChart(ctx, release)
	if ctx.Err() == nil {
		w.tracker.RecordChartComparison(release, comparison)
	}
	return w.tracker.EvaluateRelease(release, time.Until(deadline))
}

func (w *rolloutWaiter) reportProgress(progress rollout.Progress) {
	if progress.Message != "" || len(progress.CompletedStages) > 0 {
		progress.Message = cmp.Or(progress.Message, w.lastProgress.Message)
		w.lastProgress = progress
		w.report(progress)
	}
}

// listCandidateKustomizations returns no candidates if goal.Commit is empty, since a Kustomization's failure can be
// attributed only to a commit.
func (w *rolloutWaiter) listCandidateKustomizations() rollout.CandidateKustomizations {
	if w.goal.Commit == "" {
		return rollout.CandidateKustomizations{}
	}
	return w.cluster.queryCache(func(cache *diagnose.ObjectCache) rollout.CandidateKustomizations {
		return rollout.CandidateKustomizations{
			Items: cache.ListKustomizations(), IncompleteReason: cache.RequestList(allKustomizations).Reason,
		}
	})
}

// newKustomizationMasker returns a masker for messages that belong to no release, and so have no known secrets.
func (w *rolloutWaiter) newKustomizationMasker() model.Masker {
	if w.cluster.scope.ShowSecrets {
		return secret.NewPassthroughMasker()
	}
	return secret.NewKustomizationMasker(w.cluster.queryCache((*diagnose.ObjectCache).ListKustomizations))
}

// waitForChange returns when the cache has replaced cachedRelease, or after recheckInterval.
func (w *rolloutWaiter) waitForChange(ctx context.Context, cachedRelease *model.Release) {
	ctx, cancel := context.WithTimeout(ctx, recheckInterval)
	defer cancel()
	_ = w.cluster.WaitUntil(ctx, func() bool { return w.cluster.GetCachedRelease(cachedRelease.ID) != cachedRelease })
}

// rereadWithValues is RereadRelease with a new check of spec.valuesFrom.
func (w *rolloutWaiter) rereadWithValues(ctx context.Context, cachedRelease *model.Release) (*model.Release, error) {
	releaseCopy := *cachedRelease
	if len(cachedRelease.HelmRelease.Spec.ValuesFrom) > 0 {
		releaseCopy.Values = w.cluster.GetAccess(cachedRelease).Records.CheckValues(ctx, cachedRelease)
		if sourceErrors := releaseCopy.Values.SourceErrors; len(sourceErrors) > 0 && !releaseCopy.Values.Invalid {
			return nil, errors.New("cannot tell whether its values have changed: " + strings.Join(sourceErrors, " "))
		}
	}
	freshRelease, err := w.cluster.RereadRelease(ctx, &releaseCopy, false)
	if freshRelease != nil && !watch.HaveSameFingerprint(freshRelease, cachedRelease) {
		// Masker and Values are stale. A pending watch event will update the cached release.
		return nil, errCacheStale
	}
	return freshRelease, err
}

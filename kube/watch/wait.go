package watch

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/diagnose"
)

// transientErrorTimeout is the maximum time that WaitLoaded retries errors for which IsTransient is true.
const transientErrorTimeout = 10 * time.Second

// maxGracePeriods limits the consecutive grace periods that GetReleases waits for.
const maxGracePeriods = 3

// GetReleases returns releases with the details of level, after the grace periods of their findings. It widens the
// watches as ids and their diagnosis require. A deleted release is nil.
func (s *Session) GetReleases(ctx context.Context, ids []model.ID, level DetailLevel) ([]*model.Release, error) {
	defer s.RetainDetails(level, ids...)()
	if err := s.includeReleases(ctx, ids); err != nil {
		return nil, err
	}
	for {
		if err := s.waitForGracePeriods(ctx, ids); err != nil {
			return nil, err
		}
		if releases, isLoaded, err := s.collectReleases(ctx, ids); err != nil || isLoaded {
			return releases, err
		}
	}
}

// LoadReleases is GetReleases without the wait for the grace period of a finding.
func (s *Session) LoadReleases(ctx context.Context, ids []model.ID, level DetailLevel) ([]*model.Release, error) {
	defer s.RetainDetails(level, ids...)()
	if err := s.includeReleases(ctx, ids); err != nil {
		return nil, err
	}
	for {
		// With a focus, a payload can request another list.
		if releases, isLoaded, err := s.collectReleases(ctx, ids); err != nil || isLoaded || !s.hasInitialFocus() {
			return releases, err
		}
		if err := s.WaitLoaded(ctx); err != nil {
			return nil, err
		}
	}
}

// waitForGracePeriods waits until no release of ids, or dependency of one, is in a grace period, or until a timeout.
func (s *Session) waitForGracePeriods(ctx context.Context, ids []model.ID) error {
	ids = s.addDependencies(ids)
	isStable := func(id model.ID) bool {
		release := s.store.cache.GetRelease(id)
		return release == nil || !release.InGracePeriod
	}
	// Loading a payload can start a grace period, and a finding triggers a payload load. That load can request a list,
	// which can start another grace period.
	for range maxGracePeriods {
		if _, _, err := s.collectReleases(ctx, ids); err != nil {
			return err
		}
		graceCtx, cancel := context.WithTimeout(ctx, diagnose.GracePeriod+time.Second)
		timedOut := s.waitForEachRelease(graceCtx, ids, isStable) != nil
		cancel()
		if _, _, err := s.collectReleases(ctx, ids); err != nil {
			return err
		}
		if err := s.WaitLoaded(ctx); err != nil || timedOut || s.matchesAllReleases(ids, isStable) {
			return err
		}
	}
	return nil
}

// matchesAllReleases reports whether condition holds for each of ids. condition runs under store.mu.
func (s *Session) matchesAllReleases(ids []model.ID, condition func(model.ID) bool) bool {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	return !slices.ContainsFunc(ids, func(id model.ID) bool { return !condition(id) })
}

// addDependencies adds the transitive dependencies of the releases that are not Ready, whose findings depend on them.
func (s *Session) addDependencies(ids []model.ID) []model.ID {
	ids = slices.Clone(ids)
	visitedKeys := map[model.Key]bool{}
	for i := 0; i < len(ids); i++ {
		release := s.GetCachedRelease(ids[i])
		if release == nil || release.HelmRelease == nil || release.HelmRelease.GetCondition(model.Ready).IsTrue() {
			continue
		}
		for _, key := range release.HelmRelease.ListDependencies() {
			if !visitedKeys[key] {
				visitedKeys[key] = true
				ids = append(ids, model.ID{Context: s.Name(), Key: key})
			}
		}
	}
	return ids
}

// collectReleases returns each release once no load is pending for it, so that its mask is complete. isLoaded is false
// if a list was pending for any of them.
func (s *Session) collectReleases(
	ctx context.Context, ids []model.ID,
) (releases []*model.Release, isLoaded bool, err error) {
	releases = make([]*model.Release, 0, len(ids))
	isLoaded = true
	err = s.waitForEachRelease(ctx, ids, func(id model.ID) bool {
		release := s.store.cache.GetRelease(id)
		isLoading := s.loader.isLoading(id) || (release != nil && release.IsLoadingObjects())
		// An unmanaged release has no inventory, so only the lists show which workloads it has.
		isLoading = isLoading || (release != nil && release.IsUnmanaged() && s.status.isListingWorkloads)
		if !isLoading {
			releases = append(releases, release)
			isLoaded = isLoaded && s.status.Loaded
		}
		return !isLoading
	})
	return releases, isLoaded, err
}

// waitForEachRelease waits until condition has held once for each of ids, after a round that includes all earlier
// updates.
func (s *Session) waitForEachRelease(ctx context.Context, ids []model.ID, condition func(model.ID) bool) error {
	s.store.mu.Lock()
	round := s.store.roundCount
	if s.store.isDirty {
		round++
	}
	s.store.mu.Unlock()
	return s.WaitUntil(ctx, func() bool {
		s.store.mu.Lock()
		defer s.store.mu.Unlock()
		for len(ids) > 0 && s.store.roundCount >= round && condition(ids[0]) {
			ids = ids[1:]
		}
		return len(ids) == 0
	})
}

// WaitLoaded waits until Status.Loaded is true. It returns Status.Err if the error is permanent or outlasts
// transientErrorTimeout.
func (s *Session) WaitLoaded(ctx context.Context) error {
	var status Status
	err := s.WaitUntil(ctx, func() bool {
		status = s.Status()
		if status.Err != nil {
			isClosedEarly := !status.Loaded && errors.Is(status.Err, kube.ErrWatchClosed)
			isRetriable := IsTransient(status.Err) && !isClosedEarly
			return !isRetriable || s.Now().Sub(status.Since) > transientErrorTimeout
		}
		return status.Loaded
	})
	if status.Err != nil {
		return status.Err
	}
	return err
}

// IsTransient reports whether a request that failed with err is likely to succeed if it is retried.
func IsTransient(err error) bool {
	return isOverloaded(err) || apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		errors.Is(err, errSlowResponse) || errors.Is(err, kube.ErrWatchClosed)
}

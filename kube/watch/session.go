// Package watch is the object cache of one cluster or recording. A source writes objects to the store, a loader adds
// payloads and live objects, and the Session diagnoses the changes and publishes them to its subscriptions.
package watch

import (
	"context"
	"time"

	"hrtop/kube"
	"hrtop/model"
)

// initialSyncTimeout is the maximum delay of the first round. The delay lets that round diagnose all initial lists at
// once.
const initialSyncTimeout = 400 * time.Millisecond

// source provides the objects of a Session, from a cluster or a recording. Callers hold store.mu, except for getTime.
type source interface {
	getTime() time.Time
	// openKey loads the objects of a watch key into the store, or records the cause of the failure in the key's
	// visibility.
	openKey(model.WatchKey)
	// onReleaseChanged is called for each release that a round has diagnosed.
	onReleaseChanged(*model.Release)
	// onListsLoaded is called after each round in which Status.Loaded is true.
	onListsLoaded()
	computeStatus() Status
	// getAccess returns the access to a storage context, or to the session's own cluster for "".
	getAccess(cluster string) *ClusterAccess
	// canReadObjects reports whether live objects can be read on demand.
	canReadObjects() bool
}

// Session is the cache of one cluster. It runs until its context ends, and is safe for concurrent use.
type Session struct {
	store  *store
	source source
	loader *loader
	api    kube.API

	// store.mu guards the remaining fields.
	status        Status
	subscriptions []*Subscription
	log           findingsLog
}

func startSession(store *store, source source, api kube.API) *Session {
	session := &Session{store: store, source: source, loader: newLoader(store, source), api: api, log: findingsLog{}}
	store.startGoroutine(session.runDiagnosisLoop)
	return session
}

// API returns the access to the session's own cluster.
func (s *Session) API() kube.API { return s.api }

// Name returns the name of the context or recording.
func (s *Session) Name() string { return s.store.cache.Context }

// Now returns the API server's time, or the recording's.
func (s *Session) Now() time.Time { return s.source.getTime() }

// WaitUntil returns once condition is true. It evaluates condition after each round of diagnosis.
func (s *Session) WaitUntil(ctx context.Context, condition func() bool) error {
	return s.store.waitUntil(ctx, condition)
}

func (s *Session) runDiagnosisLoop() {
	syncDeadline := time.Now().Add(initialSyncTimeout)
	timer := time.NewTimer(initialSyncTimeout)
	defer timer.Stop()
	for {
		select {
		case <-s.store.ctx.Done():
			return
		case <-s.store.wakeup:
		case <-timer.C:
		}
		if next := s.runRound(time.Now().Before(syncDeadline)); !next.IsZero() {
			timer.Reset(next.Sub(s.Now()))
		}
	}
}

// runRound calls publishChanges, unless the initial lists are pending. It returns the time of the next round, or zero.
func (s *Session) runRound(isInitialSync bool) time.Time {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	status := s.source.computeStatus()
	if isInitialSync && !s.status.Loaded && !status.Loaded && status.Err == nil {
		return time.Time{}
	}
	s.publishChanges()
	if s.store.cache.Static {
		return time.Time{}
	}
	return findEarliestTime(s.store.cache.GetNextCheckTime(), s.loader.findNextRefresh())
}

func findEarliestTime(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// publishChanges diagnoses the changed releases, and notifies subscriptions and waiters.
func (s *Session) publishChanges() {
	now, cache := s.Now(), s.store.cache
	s.loader.scheduleRefreshes(now)
	// openKey and scheduleLoad can modify the cache, so repeat until nothing changes.
	for hasChanges := true; hasChanges; {
		start := time.Now()
		changes := cache.DiagnoseReleases(now)
		s.log.logChanges(s.store.ctx, changes, time.Since(start))
		hasChanges = len(changes.Changed) > 0
		for _, key := range cache.DrainRequestedKeys() {
			s.source.openKey(key)
			hasChanges = true
		}
		for _, release := range changes.Changed {
			s.source.onReleaseChanged(release)
			s.loader.scheduleLoad(release)
		}
		for _, id := range changes.Removed {
			s.loader.removeRelease(id)
		}
		for _, subscription := range s.subscriptions {
			subscription.addChanges(changes)
		}
	}
	s.loader.startLoads()
	s.status = s.source.computeStatus()
	if s.status.Loaded {
		s.source.onListsLoaded()
	}
	s.store.endRound()
	for _, subscription := range s.subscriptions {
		subscription.sendNotification()
	}
}

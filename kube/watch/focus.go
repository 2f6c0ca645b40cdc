package watch

import (
	"cmp"
	"context"
	"slices"

	"hrtop/model"
	"hrtop/model/diagnose"
)

// hasInitialFocus reports whether Scope.Focus is set. It remains true after removeFocus.
func (s *Session) hasInitialFocus() bool {
	return s.store.withLock(func() bool { return len(s.store.scope.Focus) > 0 })
}

// RequestLists starts the lists of keys, and of the keys that earlier cache reads have queued. It does not block.
func (s *Session) RequestLists(keys ...model.WatchKey) {
	s.store.applyUpdate(func() {
		for _, watchKey := range keys {
			s.store.cache.RequestList(watchKey)
		}
	})
}

// ReadCache waits until the required keys are listed, and calls read under the cache's lock, even after an error.
// read must neither modify nor retain the cache.
func (s *Session) ReadCache(
	ctx context.Context,
	read func(*diagnose.ObjectCache),
	required ...model.WatchKey,
) (err error) {
	for _, watchKey := range required {
		err = cmp.Or(s.widenWatches(ctx, func() { s.store.cache.RequestList(watchKey) }), err)
	}
	s.ReadLocked(func(cache *diagnose.ObjectCache, _ Scope) { read(cache) })
	return err
}

// ReadFullCache is ReadCache for every release and source that the user may list. An error skips read.
func (s *Session) ReadFullCache(ctx context.Context, read func(*diagnose.ObjectCache)) error {
	if err := s.widenWatches(ctx, s.removeFocus); err != nil {
		return err
	}
	return s.ReadCache(ctx, read)
}

// removeFocus watches and diagnoses every release that the user may list. The caller holds the lock.
func (s *Session) removeFocus() {
	if !s.store.cache.HasReleaseFilter() {
		return
	}
	s.store.cache.ClearReleaseFilter()
	for _, kind := range releaseKinds {
		s.source.openKey(model.WatchKey{Kind: kind})
	}
}

// includeReleases removes the focus if it excludes one of ids.
func (s *Session) includeReleases(ctx context.Context, ids []model.ID) error {
	isExcluded := func(id model.ID) bool {
		return s.store.cache.GetRelease(id) == nil && !slices.Contains(s.store.scope.Focus, id.Key)
	}
	if !s.store.withLock(func() bool {
		return s.store.cache.HasReleaseFilter() && slices.ContainsFunc(ids, isExcluded)
	}) {
		return nil
	}
	return s.widenWatches(ctx, s.removeFocus)
}

// widenWatches calls open under the lock and waits for the lists that it starts. Without a focus, it does nothing.
func (s *Session) widenWatches(ctx context.Context, open func()) error {
	if !s.hasInitialFocus() {
		return nil
	}
	s.store.applyUpdate(func() {
		open()
		s.status.Loaded = false // publishChanges recomputes Loaded.
	})
	return s.WaitLoaded(ctx)
}

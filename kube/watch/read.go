package watch

import (
	"slices"

	"hrtop/model"
	"hrtop/model/diagnose"
)

// Status returns the status as of the last round.
func (s *Session) Status() Status {
	return s.store.withLock(func() Status { return s.status })
}

// GetCachedRelease returns a cached release, even if it is outside the scope, or nil.
func (s *Session) GetCachedRelease(id model.ID) *model.Release {
	return s.store.withLock(func() *model.Release { return s.store.cache.GetRelease(id) })
}

// ListReleases returns the releases within the scope, sorted by ID.
func (s *Session) ListReleases() []*model.Release {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	var releases []*model.Release
	for release := range s.store.cache.AllReleases {
		if s.store.scope.IncludesRelease(release) {
			releases = append(releases, release)
		}
	}
	slices.SortFunc(releases, func(a, b *model.Release) int { return a.ID.Compare(b.ID) })
	return releases
}

// ReadLocked calls read under the lock. read must neither modify nor retain the cache.
func (s *Session) ReadLocked(read func(*diagnose.ObjectCache, Scope)) {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	read(s.store.cache, s.store.scope)
}

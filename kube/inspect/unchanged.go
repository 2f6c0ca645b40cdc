package inspect

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"hrtop/model"
	"hrtop/model/parallel"
)

// comparisonKey identifies the inputs of a comparison besides the live objects: the manifest, and the spec with its
// ignore rules.
type comparisonKey struct {
	record     recordVersion
	generation int64
}

func newComparisonKey(release *model.Release, rec model.Record) comparisonKey {
	key := comparisonKey{record: recordVersion{rec.Key(), rec.UID, rec.ResourceVersion}}
	if release.HelmRelease != nil {
		key.generation = release.HelmRelease.Meta.Generation
	}
	return key
}

// passedChecks caches, for recent comparisons, the checks that found no problem. Each depends only on its own object.
type passedChecks struct {
	mu          sync.Mutex
	checksByKey map[comparisonKey]*[]objectCheck
}

func (s *passedChecks) storeChecks(key comparisonKey, checks []objectCheck) {
	var cachedChecks []objectCheck
	for _, c := range checks {
		isHealthy := c.Health == model.Healthy && (c.Pods == nil || !c.Pods.IsDegraded())
		isUnmodified := len(c.Drift)+len(c.Edits) == 0
		if c.resourceVersion != "" && !c.Hook && c.limitation == "" && isHealthy && isUnmodified {
			c.manifest = ""
			cachedChecks = append(cachedChecks, c)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checksByKey[key] = &cachedChecks
	time.AfterFunc(idleWatchTimeout, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.checksByKey[key] == &cachedChecks {
			delete(s.checksByKey, key)
		}
	})
}

func (s *passedChecks) groupByCollection(key comparisonKey) map[collection][]objectCheck {
	s.mu.Lock()
	defer s.mu.Unlock()
	checksByCollection := map[collection][]objectCheck{}
	if cachedChecks := s.checksByKey[key]; cachedChecks != nil {
		for _, c := range *cachedChecks {
			group := collection{c.APIVersion, c.Kind, c.Namespace}
			checksByCollection[group] = append(checksByCollection[group], c)
		}
	}
	return checksByCollection
}

// findUnchangedChecks returns the passed checks whose objects still have the same resourceVersion.
func (i *Inspector) findUnchangedChecks(ctx context.Context, key comparisonKey) map[model.Ref]objectCheck {
	cachedChecks := i.passedChecks.groupByCollection(key)
	collections := slices.Collect(maps.Keys(cachedChecks))
	versions := make([][]string, len(collections))
	parallel.ForEach(len(collections), maxConcurrentReads, func(n int) {
		var names []string
		for _, c := range cachedChecks[collections[n]] {
			names = append(names, c.Name)
		}
		versions[n] = i.versionWatches.getVersions(ctx, i.api, collections[n], names)
	})
	unchanged := map[model.Ref]objectCheck{}
	for n, group := range collections {
		for index, c := range cachedChecks[group] {
			if c.resourceVersion == versions[n][index] {
				unchanged[c.Ref] = c
			}
		}
	}
	return unchanged
}

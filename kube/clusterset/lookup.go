package clusterset

import (
	"cmp"
	"context"
	"slices"

	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/fleet"
)

// queryCache returns the result of read, which runs under the cache's lock.
func (c *Cluster) queryCache[T any](read func(*diagnose.ObjectCache) T) (result T) {
	c.ReadLocked(func(cache *diagnose.ObjectCache, _ watch.Scope) { result = read(cache) })
	return result
}

// BuildID returns the ID of the HelmRelease key in this cluster.
func (c *Cluster) BuildID(key model.Key) model.ID { return model.ID{Context: c.Name(), Key: key} }

// FindRelease returns the HelmRelease of key, or else the unclaimed Helm release of key, or nil.
func (c *Cluster) FindRelease(key model.Key) *model.Release {
	return cmp.Or(
		c.GetCachedRelease(c.BuildID(key)), c.GetCachedRelease(model.ID{Context: c.Name(), Key: key, Unclaimed: true}),
	)
}

// listSuggestions returns the releases that have key's name in any namespace, or key as their storage.
func (c *Cluster) listSuggestions(key model.Key) []model.ID {
	return c.queryCache(func(cache *diagnose.ObjectCache) (ids []model.ID) {
		for release := range cache.AllReleases {
			if release.ID.Name == key.Name || release.Storage == key {
				ids = append(ids, release.ID)
			}
		}
		slices.SortFunc(ids, model.ID.Compare)
		return ids
	})
}

// LookupHelmRelease returns a HelmRelease or nil, and whether the HelmReleases of its namespace are listed.
func (c *Cluster) LookupHelmRelease(key model.Key) (hr *model.HelmRelease, isListed bool) {
	c.ReadLocked(func(cache *diagnose.ObjectCache, _ watch.Scope) { hr, isListed = cache.LookupHelmRelease(key) })
	return hr, isListed
}

// WatchesAllNamespaces reports whether the cache has the HelmReleases of every namespace.
func (c *Cluster) WatchesAllNamespaces() bool {
	return c.queryCache(func(cache *diagnose.ObjectCache) bool {
		return cache.IsListedClusterWide(model.KindHelmRelease)
	})
}

// ListConflictingReleases returns the other cached HelmReleases that use, or are about to use, hr's Helm release.
func (c *Cluster) ListConflictingReleases(hr *model.HelmRelease) []model.Key {
	return c.queryCache(func(cache *diagnose.ObjectCache) []model.Key { return cache.ListConflictingReleases(hr) })
}

// GetSource returns a cached source, or nil.
func (c *Cluster) GetSource(ref model.Ref) *model.Source {
	return c.queryCache(func(cache *diagnose.ObjectCache) *model.Source { return cache.GetSource(ref) })
}

// GetKustomization returns a Kustomization with its source and its dependencies.
func (c *Cluster) GetKustomization(key model.Key) *model.ParentKustomization {
	return c.queryCache(func(cache *diagnose.ObjectCache) *model.ParentKustomization {
		return cache.ResolveKustomization(key)
	})
}

// ListDependents returns the HelmReleases that have key in spec.dependsOn.
func (c *Cluster) ListDependents(key model.Key) []*model.Release {
	return c.queryCache(func(cache *diagnose.ObjectCache) (releases []*model.Release) {
		for _, dependant := range cache.ListDependents(key) {
			if release := cache.GetRelease(c.BuildID(dependant)); release != nil {
				releases = append(releases, release)
			}
		}
		return releases
	})
}

// ListReleasesWithSameSource returns the other HelmReleases whose charts have the origin of release's chart.
func (c *Cluster) ListReleasesWithSameSource(ctx context.Context, release *model.Release) (keys []model.Key) {
	if len(release.Chain) == 0 {
		return nil
	}
	origin := release.Chain.Origin()
	if origin.Source != nil && origin.Source.IsStatic() {
		origin = release.Chain.Chart()
	}
	var requiredKeys []model.WatchKey
	if len(c.scope.Focus) > 0 && c.hasChartRefInNamespace(origin.Ref.Namespace) {
		// The origin of a release with spec.chartRef is known only from its HelmChart.
		requiredKeys = append(requiredKeys, model.WatchKey{Kind: model.KindHelmChart, Namespace: origin.Ref.Namespace})
	}
	// Status reports a failed list.
	_ = c.ReadCache(
		ctx, func(cache *diagnose.ObjectCache) { keys = cache.ListReleasesBySource(origin.Ref) }, requiredKeys...,
	)
	return slices.DeleteFunc(keys, func(key model.Key) bool { return key == release.ID.Key })
}

// hasChartRefInNamespace reports whether the spec.chartRef of any HelmRelease references a HelmChart in namespace.
func (c *Cluster) hasChartRefInNamespace(namespace string) bool {
	return c.queryCache(func(cache *diagnose.ObjectCache) bool {
		for hr := range cache.AllHelmReleases() {
			chart, _ := hr.GetChartRef()
			if hr.Spec.ChartRef != nil && chart.Kind == model.KindHelmChart && chart.Namespace == namespace {
				return true
			}
		}
		return false
	})
}

// BuildFleetCluster returns the input for a comparison of releases with other clusters.
func (c *Cluster) BuildFleetCluster(releases []*model.Release) fleet.Cluster {
	status := c.Status()
	return fleet.Cluster{
		Context:   c.Name(),
		Releases:  releases,
		IsCurrent: status.Loaded && status.Err == nil,
		CoversNamespace: func(namespace string) bool {
			_, isListed := c.LookupHelmRelease(model.Key{Namespace: namespace})
			return isListed
		},
	}
}

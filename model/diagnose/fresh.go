package diagnose

import (
	"maps"
	"slices"
	"time"

	"hrtop/model"
)

// FreshObjects contains one release's objects, read directly from the API server.
type FreshObjects struct {
	// HelmRelease is nil for a Helm release that no HelmRelease claims.
	HelmRelease *model.HelmRelease
	Records     []*model.Record
	Sources     []*model.Source
}

// DiagnoseFresh diagnoses a release from fresh, with related objects from the possibly stale cache, which is not
// modified. The result is nil if the release no longer exists.
func (oc *ObjectCache) DiagnoseFresh(cached *model.Release, fresh FreshObjects, now time.Time) *model.Release {
	temporaryCache := NewObjectCache()
	temporaryCache.Context, temporaryCache.releaseFilter = oc.Context, maps.Clone(oc.releaseFilter)
	temporaryCache.Static = true
	temporaryCache.visibilities = maps.Clone(oc.visibilities)
	temporaryCache.storageContexts = oc.storageContexts
	temporaryCache.leases = oc.leases
	temporaryCache.controllers = oc.controllers
	temporaryCache.lastActivityByShard = maps.Clone(oc.lastActivityByShard)
	temporaryCache.kustomizations = oc.kustomizations
	temporaryCache.workloads = oc.workloads
	temporaryCache.workloadsByRelease = oc.workloadsByRelease
	temporaryCache.resources = oc.resources
	for _, parent := range cached.ParentKustomizations {
		if source := oc.sources[parent.Source.Ref]; source != nil {
			temporaryCache.PutObject(Object{Source: source})
		}
	}
	if fresh.HelmRelease != nil {
		for _, key := range slices.Concat(
			fresh.HelmRelease.ListDependencies(),
			oc.releasesByStorageKey.listSorted(storageKey{cached.Cluster, cached.Storage}),
		) {
			if relatedRelease := oc.helmReleases[key]; relatedRelease != nil {
				temporaryCache.PutObject(Object{HelmRelease: relatedRelease})
			}
		}
		// checkDuplicateRelease requires the HelmReleases and the records of the same target.
		target := storageKey{Key: getTargetKey(fresh.HelmRelease)}
		for _, key := range slices.Concat(
			oc.releasesByTarget.listSorted(target.Key), oc.releasesByStorageKey.listSorted(target),
		) {
			temporaryCache.PutObject(Object{HelmRelease: oc.helmReleases[key]})
		}
		if target.Key != cached.Storage {
			temporaryCache.records[target] = oc.records[target]
		}
		temporaryCache.PutObject(Object{HelmRelease: fresh.HelmRelease})
	}
	for i := range cached.Records {
		// The cached summary is reused only if the record is unchanged.
		old := &cached.Records[i]
		if slices.ContainsFunc(fresh.Records, func(record *model.Record) bool {
			return isSameRecordVersion(record, old)
		}) {
			temporaryCache.PutObject(Object{Record: old})
		}
	}
	for _, record := range fresh.Records {
		temporaryCache.PutObject(Object{Record: record})
	}
	for _, source := range fresh.Sources {
		temporaryCache.PutObject(Object{Source: source})
	}
	temporaryCache.SetMasker(cached.ID, cached.Masker)
	temporaryCache.SetLiveState(cached.ID, cached.Live)
	temporaryCache.SetValuesCheck(cached.ID, cached.Values)
	temporaryCache.SetFailureAnalysis(cached.ID, cached.FailureAnalysis)
	temporaryCache.DiagnoseReleases(now)
	return temporaryCache.GetRelease(cached.ID)
}

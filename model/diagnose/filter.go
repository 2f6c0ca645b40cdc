package diagnose

import (
	"slices"

	"hrtop/model"
)

// An ObjectCache with a release filter evaluates only the selected HelmReleases, and rules request lists on demand. The
// only undetected case is a conflicting HelmRelease in another namespace that has written no record.

// SetReleaseFilter restricts evaluation to keys and their dependencies. It must be called before objects are added.
func (oc *ObjectCache) SetReleaseFilter(keys []model.Key) {
	oc.releaseFilter = make(map[model.Key]bool, len(keys))
	for _, key := range keys {
		oc.releaseFilter[key] = true
	}
}

// HasReleaseFilter reports whether a release filter is set.
func (oc *ObjectCache) HasReleaseFilter() bool { return oc.releaseFilter != nil }

// ClearReleaseFilter removes the release filter and invalidates every release.
func (oc *ObjectCache) ClearReleaseFilter() {
	oc.releaseFilter = nil
	for key := range oc.helmReleases {
		oc.invalidateRelease(oc.BuildID(key), false)
	}
	for location := range oc.records {
		oc.invalidateStorage(location, false)
	}
}

// isSelected reports whether id passes the release filter. A filter excludes unclaimed releases, because detecting them
// requires the full list of HelmReleases.
func (oc *ObjectCache) isSelected(id model.ID) bool {
	return oc.releaseFilter == nil || (!id.Unclaimed && oc.releaseFilter[id.Key])
}

// selectDependencies requests hr's dependencies, and adds them to the release filter if hr is not Ready.
func (oc *ObjectCache) selectDependencies(hr *model.HelmRelease) {
	if oc.releaseFilter == nil || hr == nil {
		return
	}
	for _, key := range hr.ListDependencies() {
		oc.RequestList(model.WatchKey{Kind: model.KindHelmRelease, Namespace: key.Namespace})
		if !oc.releaseFilter[key] && !hr.GetCondition(model.Ready).IsTrue() {
			oc.releaseFilter[key] = true
			oc.invalidateRelease(oc.BuildID(key), false)
		}
	}
}

// requestObjectVisibility is requestVisibility for one source or Kustomization. With a release filter it requests only
// that name, because the namespace often contains the sources of the whole cluster.
func (oc *ObjectCache) requestObjectVisibility(ref model.Ref) model.Visibility {
	watchKey := model.WatchKey{Kind: ref.Kind, Namespace: ref.Namespace}
	if oc.releaseFilter != nil {
		watchKey.Name = ref.Name
	}
	return oc.requestVisibility(watchKey)
}

// requestClusterWideLists requests cluster-wide lists of kinds if a release filter is set, and reports whether one is
// still loading.
func (oc *ObjectCache) requestClusterWideLists(kinds ...string) bool {
	if oc.releaseFilter == nil {
		return false
	}
	states := make([]model.VisibilityState, len(kinds))
	for i, kind := range kinds {
		states[i] = oc.requestVisibility(model.WatchKey{Kind: kind}).State
	}
	return slices.Contains(states, model.Loading)
}

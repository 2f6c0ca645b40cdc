// Package diagnose derives findings from a cluster's objects. An ObjectCache indexes the objects and re-evaluates only
// the releases that a change affects.
package diagnose

import (
	"iter"
	"maps"
	"slices"
	"time"

	"hrtop/model"
)

// ObjectCache is an indexed view of all releases. It is not safe for concurrent use.
type ObjectCache struct {
	// Context is the cluster name in release IDs. Set it before adding objects.
	Context string
	// Static means that the objects never change, as in a file, so findings are reported without GracePeriod.
	Static bool
	// IsFromFile is true if the objects were loaded from a file.
	IsFromFile bool

	helmReleases map[model.Key]*model.HelmRelease
	sources      map[model.Ref]*model.Source
	records      map[storageKey][]model.Record
	leases       map[model.Key]*model.ControllerLease
	controllers  map[model.Key]*controller

	kustomizations map[model.Key]*model.Kustomization
	// parentChains memoizes the parent chain of each Kustomization. A change to any Kustomization or source clears it.
	parentChains map[model.Key]*parentChain
	workloads    map[objectKey]*model.Workload
	resources    map[objectKey]*model.CustomResource
	// releasesByObject maps a workload or custom resource to the releases whose inventory contains it.
	releasesByObject map[objectKey][]model.ID
	// workloadsByRelease indexes workloads by Helm release.
	workloadsByRelease map[storageKey][]*model.Workload
	// expiredLeases marks the Leases that had expired at the last call to Diagnose.
	expiredLeases   map[model.Key]bool
	visibilities    map[model.WatchKey]model.Visibility
	storageContexts map[model.Key]string

	releasesByStorageKey releaseIndex[storageKey]
	releasesBySource     releaseIndex[model.Ref]
	dependents           releaseIndex[model.Key]
	runningByShard       releaseIndex[string]
	// releasesByParent indexes releases by each Kustomization and source in their parent chain.
	releasesByParent releaseIndex[model.Ref]
	// releasesByTarget indexes releases by target namespace and release name.
	releasesByTarget releaseIndex[model.Key]
	// lastActivityByShard is the time of the latest condition change in each shard.
	lastActivityByShard map[string]time.Time

	// releaseFilter contains the only HelmReleases to evaluate. nil selects all.
	releaseFilter map[model.Key]bool
	states        map[model.ID]*releaseState
	// dirty contains the releases to evaluate. The value is true if the invalidation came from a watch event, false for
	// a list.
	dirty          map[model.ID]bool
	allDirty       bool
	nextCheckTimes map[model.ID]time.Time
	requestedKeys  []model.WatchKey
}

// storageKey identifies the storage location of one release's records.
type storageKey struct {
	cluster string
	model.Key
}

// releaseState is the per-release data that the cache retains between evaluations.
type releaseState struct {
	release        *model.Release
	masker         model.Masker
	liveState      *model.LiveState
	values         *model.ValuesCheck
	analysis       *model.FailureAnalysis
	sourceRefs     []model.Ref
	parentRefs     []model.Ref
	trackedKeys    []objectKey
	lastEventTime  time.Time
	firstSeenTimes map[inconsistencyKey]time.Time
}

// NewObjectCache returns an empty ObjectCache.
func NewObjectCache() *ObjectCache {
	return &ObjectCache{
		helmReleases: map[model.Key]*model.HelmRelease{}, sources: map[model.Ref]*model.Source{},
		records: map[storageKey][]model.Record{}, leases: map[model.Key]*model.ControllerLease{},
		controllers: map[model.Key]*controller{}, expiredLeases: map[model.Key]bool{},
		visibilities: map[model.WatchKey]model.Visibility{}, storageContexts: map[model.Key]string{},
		releasesByStorageKey: releaseIndex[storageKey]{}, releasesBySource: releaseIndex[model.Ref]{},
		dependents: releaseIndex[model.Key]{}, runningByShard: releaseIndex[string]{},
		kustomizations: map[model.Key]*model.Kustomization{}, parentChains: map[model.Key]*parentChain{},
		releasesByParent: releaseIndex[model.Ref]{},
		workloads:        map[objectKey]*model.Workload{}, workloadsByRelease: map[storageKey][]*model.Workload{},
		resources: map[objectKey]*model.CustomResource{}, releasesByObject: map[objectKey][]model.ID{},
		releasesByTarget:    releaseIndex[model.Key]{},
		lastActivityByShard: map[string]time.Time{},
		states:              map[model.ID]*releaseState{}, dirty: map[model.ID]bool{},
		nextCheckTimes: map[model.ID]time.Time{},
	}
}

// BuildID returns the identifier of the HelmRelease with the given key in this context.
func (oc *ObjectCache) BuildID(key model.Key) model.ID {
	return model.ID{Context: oc.Context, Key: key}
}

// GetRelease returns the last evaluated state of a release, or nil.
func (oc *ObjectCache) GetRelease(id model.ID) *model.Release {
	if state := oc.states[id]; state != nil {
		return state.release
	}
	return nil
}

// AllReleases yields every evaluated release, in unspecified order.
func (oc *ObjectCache) AllReleases(yield func(*model.Release) bool) {
	for _, state := range oc.states {
		if state.release != nil && !yield(state.release) {
			return
		}
	}
}

// ListDependents returns the HelmReleases that name key in dependsOn.
func (oc *ObjectCache) ListDependents(key model.Key) []model.Key {
	return oc.dependents.listSorted(key)
}

// AllHelmReleases yields every cached HelmRelease, evaluated or not, in unspecified order.
func (oc *ObjectCache) AllHelmReleases() iter.Seq[*model.HelmRelease] {
	return maps.Values(oc.helmReleases)
}

// ListReleasesBySource returns the HelmReleases whose SourceChain contains source.
func (oc *ObjectCache) ListReleasesBySource(source model.Ref) (keys []model.Key) {
	if oc.releaseFilter == nil {
		return oc.releasesBySource.listSorted(source)
	}
	// With a release filter, the index contains only the evaluated releases.
	for key, hr := range oc.helmReleases {
		if chart, origin := oc.getChainRefs(hr); chart == source || origin == source {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, model.Key.Compare)
	return keys
}

// ListConflictingReleases returns the other HelmReleases that use, or are about to use, the same Helm release in this
// cluster.
func (oc *ObjectCache) ListConflictingReleases(hr *model.HelmRelease) []model.Key {
	keys := slices.Concat(
		oc.releasesByStorageKey.listSorted(storageKey{Key: hr.GetInstalledTarget().GetStorageKey()}),
		oc.releasesByStorageKey.listSorted(storageKey{Key: hr.GetDesiredTarget().GetStorageKey()}),
	)
	slices.SortFunc(keys, model.Key.Compare)
	return slices.DeleteFunc(slices.Compact(keys), func(key model.Key) bool {
		return !hr.SharesReleaseWith(oc.helmReleases[key])
	})
}

// HasRecords reports whether this cluster is known to hold records of a Helm release.
func (oc *ObjectCache) HasRecords(storage model.Key) bool {
	return len(oc.records[storageKey{Key: storage}]) > 0
}

// Visibilities returns the list results that SetVisibility stored.
func (oc *ObjectCache) Visibilities() map[model.WatchKey]model.Visibility {
	return maps.Clone(oc.visibilities)
}

// GetSource returns a source, or nil.
func (oc *ObjectCache) GetSource(ref model.Ref) *model.Source { return oc.sources[ref] }

// ListSources returns every source, in unspecified order.
func (oc *ObjectCache) ListSources() []*model.Source { return slices.Collect(maps.Values(oc.sources)) }

// ListControllers returns every cached Deployment and Lease of helm-controller, in unspecified order.
func (oc *ObjectCache) ListControllers() []Object {
	return append(
		oc.listObjects(model.WatchKey{Kind: model.KindDeployment}),
		oc.listObjects(model.WatchKey{Kind: model.KindLease})...,
	)
}

// LookupHelmRelease returns the HelmRelease for key, or nil. found is also true if key's namespace was completely
// listed.
func (oc *ObjectCache) LookupHelmRelease(key model.Key) (hr *model.HelmRelease, found bool) {
	hr = oc.helmReleases[key]
	if hr != nil {
		return hr, true
	}
	visibility := oc.requestHelmReleases(key.Namespace)
	return nil, visibility.IsListed() && !visibility.Partial
}

// IsListedClusterWide reports whether kind was listed in all namespaces of a live cluster.
func (oc *ObjectCache) IsListedClusterWide(kind string) bool {
	visibility := oc.visibilities[model.WatchKey{Kind: kind}]
	return visibility.IsListed() && !oc.Static
}

// SetVisibility records the list result for watchKey and invalidates the affected releases.
func (oc *ObjectCache) SetVisibility(watchKey model.WatchKey, visibility model.Visibility) {
	if old, found := oc.visibilities[watchKey]; !found || old != visibility {
		oc.visibilities[watchKey] = visibility
		switch {
		case watchKey.TracksObjects():
			for key := range oc.releasesByObject {
				if key.Kind == watchKey.Kind {
					oc.invalidateObjectReleases(key)
				}
			}
		case watchKey.GetClass() != model.LeaderClass: // No rule depends on the visibility of Leases.
			clear(oc.parentChains)
			oc.invalidateAll()
		}
	}
}

// DeleteVisibility removes the entry for a key that a broader watch has replaced.
func (oc *ObjectCache) DeleteVisibility(watchKey model.WatchKey) { delete(oc.visibilities, watchKey) }

// RequestList requests a list for watchKey, unless one is complete or pending, and returns the visibility of watchKey.
func (oc *ObjectCache) RequestList(watchKey model.WatchKey) model.Visibility {
	return oc.requestVisibility(watchKey)
}

// DrainRequestedKeys returns and clears the keys that rules have requested and that were not listed yet.
func (oc *ObjectCache) DrainRequestedKeys() []model.WatchKey {
	requestedKeys := oc.requestedKeys
	oc.requestedKeys = nil
	return requestedKeys
}

// requestVisibility returns the visibility of watchKey, and requests a list unless a broader key is listed or loading.
func (oc *ObjectCache) requestVisibility(watchKey model.WatchKey) model.Visibility {
	isLoading := false
	for _, namespace := range [...]string{"", watchKey.Namespace} {
		broaderKey := watchKey
		broaderKey.Namespace, broaderKey.Name = namespace, ""
		switch broaderVisibility, found := oc.visibilities[broaderKey]; {
		case !found || broaderVisibility.State == model.Unreadable:
		case broaderVisibility.State == model.Loading:
			isLoading = true
		default:
			return broaderVisibility
		}
	}
	visibility, found := oc.visibilities[watchKey]
	if !found && !isLoading {
		oc.visibilities[watchKey] = visibility
		oc.requestedKeys = append(oc.requestedKeys, watchKey)
	}
	return visibility
}

// requestHelmReleases is requestVisibility for the HelmReleases in namespace.
func (oc *ObjectCache) requestHelmReleases(namespace string) model.Visibility {
	return oc.requestVisibility(model.WatchKey{Kind: model.KindHelmRelease, Namespace: namespace})
}

func (oc *ObjectCache) getOrCreateState(id model.ID) *releaseState {
	if oc.states[id] == nil {
		oc.states[id] = &releaseState{}
	}
	return oc.states[id]
}

func (oc *ObjectCache) invalidateRelease(id model.ID, isEvent bool) {
	oc.dirty[id] = oc.dirty[id] || isEvent
}

// invalidateAll only sets allDirty, because hundreds of lists can complete before the next call to DiagnoseReleases.
func (oc *ObjectCache) invalidateAll() { oc.allDirty = true }

// releaseIndex maps a referenced key to the set of HelmReleases that reference it.
type releaseIndex[K comparable] map[K]map[model.Key]struct{}

func (ix releaseIndex[K]) setMember(indexKey K, key model.Key, present bool) {
	switch {
	case !present:
		delete(ix[indexKey], key)
		if len(ix[indexKey]) == 0 {
			delete(ix, indexKey)
		}
	case ix[indexKey] == nil:
		ix[indexKey] = map[model.Key]struct{}{key: {}}
	default:
		ix[indexKey][key] = struct{}{}
	}
}

func (ix releaseIndex[K]) listSorted(indexKey K) []model.Key {
	return slices.SortedFunc(maps.Keys(ix[indexKey]), model.Key.Compare)
}

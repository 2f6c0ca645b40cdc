package diagnose

import (
	"cmp"
	"slices"

	"hrtop/model"
)

// objectKey identifies a workload or, with apiVersion, a custom resource.
type objectKey struct {
	cluster, apiVersion string
	model.Ref
}

func (oc *ObjectCache) applyResource(resource *model.CustomResource, present bool) {
	key := objectKey{resource.Cluster, resource.APIVersion, resource.Ref}
	if old := oc.resources[key]; present && old != nil && *old == *resource {
		return
	}
	delete(oc.resources, key)
	if present {
		oc.resources[key] = resource
	}
	oc.invalidateObjectReleases(key)
}

func (oc *ObjectCache) invalidateObjectReleases(key objectKey) {
	for _, id := range oc.releasesByObject[key] {
		oc.invalidateRelease(id, false)
	}
}

// findInventory returns the expected objects of release, or nil and the Visibility of the unavailable input.
func (oc *ObjectCache) findInventory(release *model.Release) (*model.Inventory, model.Visibility) {
	hr := release.HelmRelease
	newest := release.GetNewestRecord()
	listedVisibility := model.Visibility{State: model.Listed}
	switch {
	case release.Visibility.State == model.Remote:
		return nil, release.Visibility
	// Older snapshots keep status.inventory without its entries.
	case hr != nil && hr.Status.Inventory != nil && hr.Status.Inventory.Entries != nil:
		return hr.Status.Inventory, listedVisibility
	case newest == nil:
		return nil, model.Visibility{State: model.NotRead, Reason: "Helm has no record"}
	case newest.Summary != nil && newest.Summary.Inventory != nil:
		return newest.Summary.Inventory, listedVisibility
	case release.IsFromFile:
		return nil, notIncludedVisibility
	case newest.Summary != nil:
		return nil, model.Visibility{State: model.NotRead, Reason: "the manifest cannot be read"}
	case hr == nil:
		return nil, model.Visibility{State: model.NotRead, Reason: "not read: requires a release name or --deep"}
	default:
		return nil, model.Visibility{State: model.Loading}
	}
}

// trackObjects joins release's inventory with the listed objects, and requests each missing list. It returns the keys
// of the objects whose changes invalidate release.
func (oc *ObjectCache) trackObjects(release *model.Release) (keys []objectKey) {
	var inventory *model.Inventory
	inventory, release.InventoryVisibility = oc.findInventory(release)
	if inventory == nil {
		for _, workload := range release.Workloads {
			trackedObject := model.TrackedObject{Ref: workload.Ref, Workload: workload}
			trackedObject.Visibility.State = model.Listed
			release.TrackedObjects = append(release.TrackedObjects, trackedObject)
		}
		return nil
	}
	isReady := release.HelmRelease == nil || release.HelmRelease.GetCondition(model.Ready).IsTrue()
	for _, entry := range inventory.Entries {
		if !entry.HasHealthCheck() {
			continue
		}
		group, ref := entry.ParseID()
		key := objectKey{cluster: release.Cluster, Ref: ref}
		if model.IsCustomGroup(group) {
			if !isReady {
				continue
			}
			key.apiVersion = group + "/" + entry.Version
		}
		// An inventory entry may omit the namespace if its kind was not yet served.
		key.Namespace = cmp.Or(ref.Namespace, release.GetTargetNamespace())
		trackedObject := model.TrackedObject{Ref: key.Ref, APIVersion: key.apiVersion, Visibility: oc.requestList(key)}
		keys = append(keys, key)
		if trackedObject.IsWorkload() {
			trackedObject.Workload = oc.workloads[key]
		} else {
			clusterScopedKey := key
			clusterScopedKey.Namespace = ""
			keys = append(keys, clusterScopedKey)
			trackedObject.Resource = cmp.Or(oc.resources[key], oc.resources[clusterScopedKey])
		}
		if trackedObject.Resource != nil {
			trackedObject.Ref = trackedObject.Resource.Ref
		}
		release.TrackedObjects = append(release.TrackedObjects, trackedObject)
	}
	return keys
}

// requestList returns the visibility of the list that covers key. The list is cluster-wide if the HelmRelease list is.
func (oc *ObjectCache) requestList(key objectKey) model.Visibility {
	watchKey := model.WatchKey{
		Kind: key.Kind, Cluster: key.cluster, APIVersion: key.apiVersion, Workloads: key.apiVersion == "",
	}
	releaseVisibility, isClusterWide := oc.visibilities[model.WatchKey{Kind: model.KindHelmRelease}]
	if isClusterWide && releaseVisibility.State != model.Unreadable && oc.releaseFilter == nil {
		// Fall back to a namespaced list after a permission error, but not after a server error.
		if visibility := oc.requestVisibility(watchKey); visibility.State != model.Unreadable || visibility.Transient {
			return visibility
		}
	}
	watchKey.Namespace = key.Namespace
	return oc.requestVisibility(watchKey)
}

// updateObjectIndex sets the entries of release id in releasesByObject to keys.
func (oc *ObjectCache) updateObjectIndex(id model.ID, state *releaseState, keys []objectKey) {
	if slices.Equal(state.trackedKeys, keys) {
		return
	}
	for _, key := range state.trackedKeys {
		oc.releasesByObject[key] = slices.DeleteFunc(oc.releasesByObject[key], func(other model.ID) bool {
			return other == id
		})
		if len(oc.releasesByObject[key]) == 0 {
			delete(oc.releasesByObject, key)
		}
	}
	for _, key := range keys {
		oc.releasesByObject[key] = append(oc.releasesByObject[key], id)
	}
	state.trackedKeys = keys
}

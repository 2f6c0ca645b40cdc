package diagnose

import (
	"cmp"
	"slices"

	"hrtop/model"
)

// Object is one input of an ObjectCache. Exactly one field is set.
type Object struct {
	HelmRelease   *model.HelmRelease     `json:"helmRelease,omitzero"`
	Source        *model.Source          `json:"source,omitzero"`
	Record        *model.Record          `json:"record,omitzero"`
	Leader        *model.ControllerLease `json:"leader,omitzero"`
	Controller    *model.Controller      `json:"controller,omitzero"`
	Kustomization *model.Kustomization   `json:"kustomization,omitzero"`
	Workload      *model.Workload        `json:"workload,omitzero"`
	Resource      *model.CustomResource  `json:"resource,omitzero"`
}

// Ref returns the object's kind, namespace and name.
func (o Object) Ref() model.Ref {
	switch {
	case o.HelmRelease != nil:
		return model.Ref{Kind: model.KindHelmRelease, Key: o.HelmRelease.Key()}
	case o.Source != nil:
		return o.Source.Ref()
	case o.Record != nil:
		return model.Ref{Kind: model.KindSecret, Key: o.Record.Key()}
	case o.Kustomization != nil:
		return o.Kustomization.Ref()
	case o.Workload != nil:
		return o.Workload.Ref
	case o.Resource != nil:
		return o.Resource.Ref
	case o.Controller != nil:
		return model.Ref{Kind: model.KindDeployment, Key: o.Controller.Key}
	default:
		return model.Ref{Kind: model.KindLease, Key: o.Leader.Meta.Key()}
	}
}

// PutObject adds or updates an object from a watch event.
func (oc *ObjectCache) PutObject(object Object) { oc.applyObject(object, true, true) }

// DeleteObject removes an object after a watch event.
func (oc *ObjectCache) DeleteObject(object Object) { oc.applyObject(object, false, true) }

// ReplaceObjects replaces the cached objects that match watchKey with the result of a complete list.
func (oc *ObjectCache) ReplaceObjects(watchKey model.WatchKey, objects []Object) {
	isEvent := oc.visibilities[watchKey].IsListed()
	if cachedObjects := oc.listObjects(watchKey); len(cachedObjects) > 0 {
		listedRefs := make(map[model.Ref]bool, len(objects))
		for _, object := range objects {
			listedRefs[object.Ref()] = true
		}
		for _, object := range cachedObjects {
			if !listedRefs[object.Ref()] {
				oc.applyObject(object, false, isEvent)
			}
		}
	}
	for _, object := range objects {
		oc.applyObject(object, true, isEvent)
	}
	oc.SetVisibility(watchKey, model.Visibility{State: model.Listed})
}

func (oc *ObjectCache) listObjects(watchKey model.WatchKey) []Object {
	var objects []Object
	appendIfMatching := func(object Object) {
		if watchKey.Contains(object.Ref()) {
			objects = append(objects, object)
		}
	}
	switch watchKey.GetClass() {
	case model.KustomizationClass:
		for _, kustomization := range oc.kustomizations {
			appendIfMatching(Object{Kustomization: kustomization})
		}
	case model.WorkloadClass:
		for key, workload := range oc.workloads {
			if key.cluster == watchKey.Cluster {
				appendIfMatching(Object{Workload: workload})
			}
		}
	case model.CustomResourceClass:
		for key, resource := range oc.resources {
			// The list of a cluster-scoped kind ignores the namespace.
			inNamespace := watchKey.Contains(key.Ref) || (key.Namespace == "" && key.Kind == watchKey.Kind)
			if key.cluster == watchKey.Cluster && key.apiVersion == watchKey.APIVersion && inNamespace {
				objects = append(objects, Object{Resource: resource})
			}
		}
	case model.ReleaseClass:
		for _, hr := range oc.helmReleases {
			appendIfMatching(Object{HelmRelease: hr})
		}
	case model.RecordClass:
		for storageKey, records := range oc.records {
			for i := 0; i < len(records) && storageKey.cluster == watchKey.Cluster; i++ {
				appendIfMatching(Object{Record: &records[i]})
			}
		}
	case model.ControllerClass:
		for _, controller := range oc.controllers {
			appendIfMatching(Object{Controller: controller.Controller})
		}
	case model.LeaderClass:
		for _, leader := range oc.leases {
			appendIfMatching(Object{Leader: leader})
		}
	case model.SourceClass:
		for _, source := range oc.sources {
			appendIfMatching(Object{Source: source})
		}
	}
	return objects
}

func (oc *ObjectCache) applyObject(object Object, present, isEvent bool) {
	switch {
	case object.HelmRelease != nil:
		oc.applyHelmRelease(object.HelmRelease, present, isEvent)
	case object.Source != nil:
		oc.applySource(object.Source, present, isEvent)
	case object.Record != nil:
		oc.applyRecord(*object.Record, present, isEvent)
	case object.Kustomization != nil:
		oc.applyKustomization(object.Kustomization, present, isEvent)
	case object.Workload != nil:
		oc.applyWorkload(object.Workload, present)
	case object.Resource != nil:
		oc.applyResource(object.Resource, present)
	case object.Leader != nil:
		oc.applyLease(object.Leader, present)
	case object.Controller != nil:
		oc.applyController(object.Controller, present)
	}
}

func (oc *ObjectCache) applyHelmRelease(hr *model.HelmRelease, present, isEvent bool) {
	key := hr.Key()
	if old := oc.helmReleases[key]; old != nil {
		oc.indexHelmRelease(old, false, isEvent)
		delete(oc.helmReleases, key)
	}
	if present {
		oc.helmReleases[key] = hr
		oc.indexHelmRelease(hr, true, isEvent)
		oc.lastActivityByShard[hr.GetShard()] = model.MaxTime(
			oc.lastActivityByShard[hr.GetShard()], hr.Status.Conditions.GetLastTransitionTime(),
		)
	}
	oc.invalidateRelease(oc.BuildID(key), isEvent)
	oc.invalidateDependents(key)
}

// indexHelmRelease adds hr to the indexes, or removes it if present is false.
func (oc *ObjectCache) indexHelmRelease(hr *model.HelmRelease, present, isEvent bool) {
	key := hr.Key()
	if cluster, known := oc.getStorageCluster(hr); known {
		for _, storage := range []model.Key{
			hr.GetInstalledTarget().GetStorageKey(), hr.GetDesiredTarget().GetStorageKey(),
		} {
			oc.releasesByStorageKey.setMember(storageKey{cluster, storage}, key, present)
			oc.invalidateStorage(storageKey{cluster, storage}, isEvent)
		}
	}
	for _, dependency := range hr.ListDependencies() {
		oc.dependents.setMember(dependency, key, present)
	}
	oc.releasesByTarget.setMember(getTargetKey(hr), key, present && hr.Spec.KubeConfig == nil)
	oc.invalidateTarget(getTargetKey(hr))
	action, _ := hr.GetRunningAction()
	oc.runningByShard.setMember(hr.GetShard(), key, present && action != "" && !hr.IsSuspendObserved())
}

func (oc *ObjectCache) getStorageCluster(hr *model.HelmRelease) (cluster string, known bool) {
	if hr.Spec.KubeConfig == nil {
		return "", true
	}
	cluster, known = oc.storageContexts[hr.Key()]
	return cluster, known
}

func (oc *ObjectCache) invalidateStorage(location storageKey, isEvent bool) {
	for key := range oc.releasesByStorageKey[location] {
		oc.invalidateRelease(oc.BuildID(key), isEvent)
	}
	id := model.ID{Context: oc.Context, Key: location.Key, Unclaimed: true}
	if location.cluster == "" && (len(oc.releasesByStorageKey[location]) == 0 || oc.states[id] != nil) {
		oc.invalidateRelease(id, isEvent)
	}
}

// invalidateDependents invalidates every release that waits for key, directly or transitively.
func (oc *ObjectCache) invalidateDependents(key model.Key) {
	if len(oc.dependents[key]) == 0 {
		return
	}
	visited := map[model.Key]bool{}
	for queue := []model.Key{key}; len(queue) > 0; queue = queue[1:] {
		for dependent := range oc.dependents[queue[0]] {
			if !visited[dependent] && isWaitingForDependency(oc.helmReleases[dependent]) {
				visited[dependent] = true
				oc.invalidateRelease(oc.BuildID(dependent), false)
				queue = append(queue, dependent)
			}
		}
	}
}

func (oc *ObjectCache) applySource(source *model.Source, present, isEvent bool) {
	ref := source.Ref()
	_, existed := oc.sources[ref]
	delete(oc.sources, ref)
	if present {
		oc.sources[ref] = source
	}
	for key := range oc.releasesBySource[ref] {
		oc.invalidateRelease(oc.BuildID(key), isEvent)
	}
	oc.invalidateAppliedReleases(ref, isEvent)
	if isEvent && existed != present {
		// An added or removed source can change the result of findSimilarSource.
		for id := range oc.nextCheckTimes {
			if oc.GetRelease(id).GetFinding(model.SourceNotReady) != nil {
				oc.invalidateRelease(id, false)
			}
		}
	}
}

func (oc *ObjectCache) applyRecord(record model.Record, present, isEvent bool) {
	location := storageKey{record.Cluster, record.Storage}
	// Published releases share the old slice, so build a new one.
	records := make([]model.Record, 0, len(oc.records[location])+1)
	for _, old := range oc.records[location] {
		if old.Secret != record.Secret {
			records = append(records, old)
		} else if record.Summary == nil && isSameRecordVersion(&old, &record) {
			record.Summary = old.Summary
		}
	}
	if present {
		i, _ := slices.BinarySearchFunc(records, record, func(a, b model.Record) int {
			return cmp.Or(cmp.Compare(b.Revision, a.Revision), cmp.Compare(a.Secret, b.Secret))
		})
		records = slices.Insert(records, i, record)
	}
	oc.records[location] = records
	if len(records) == 0 {
		delete(oc.records, location)
	}
	oc.invalidateTarget(location.Key)
	oc.invalidateStorage(location, isEvent)
}

func isSameRecordVersion(a, b *model.Record) bool {
	return a.Secret == b.Secret && a.UID == b.UID && a.ResourceVersion == b.ResourceVersion
}

package diagnose

import (
	"maps"
	"slices"

	"hrtop/model"
)

// parentChain is the ancestor chain of one Kustomization, shared by that Kustomization's releases.
type parentChain struct {
	parents []*model.ParentKustomization
	// refs lists the Kustomizations and sources in the chain, including dependencies.
	refs []model.Ref
}

var emptyParentChain parentChain

func (oc *ObjectCache) getParentChain(hr *model.HelmRelease) *parentChain {
	nearestKey, hasKustomization := hr.FindKustomization()
	if !hasKustomization {
		return &emptyParentChain
	}
	if oc.parentChains[nearestKey] == nil {
		oc.parentChains[nearestKey] = oc.buildParentChain(nearestKey)
	}
	return oc.parentChains[nearestKey]
}

func (oc *ObjectCache) buildParentChain(nearestKey model.Key) *parentChain {
	chain := &parentChain{}
	parentsByKey := map[model.Key]*model.ParentKustomization{}
	visiting := map[model.Key]bool{}
	var buildParent func(model.Key) *model.ParentKustomization
	buildParent = func(key model.Key) *model.ParentKustomization {
		if parentsByKey[key] != nil {
			return parentsByKey[key]
		}
		parent := oc.newParentKustomization(key)
		parent.ClosesCycle = visiting[key]
		if parent.ClosesCycle {
			return parent
		}
		visiting[key] = true
		chain.refs = append(chain.refs, parent.Ref())
		if parent.Kustomization != nil {
			chain.refs = append(chain.refs, parent.Source.Ref)
			for _, dependency := range parent.Kustomization.ListDependencies() {
				parent.Dependencies = append(parent.Dependencies, buildParent(dependency))
			}
		}
		parentsByKey[key] = parent
		return parent
	}
	// The Kustomization that flux bootstrap creates applies itself.
	for key, hasParent := nearestKey, true; hasParent && !slices.Contains(chain.parents, parentsByKey[key]); {
		parent := buildParent(key)
		chain.parents = append(chain.parents, parent)
		if parent.Kustomization == nil {
			break
		}
		key, hasParent = parent.Kustomization.Meta.FindKustomization()
	}
	return chain
}

func (oc *ObjectCache) newParentKustomization(key model.Key) *model.ParentKustomization {
	parent := &model.ParentKustomization{
		Key: key, Visibility: oc.requestObjectVisibility(model.Ref{Kind: model.KindKustomization, Key: key}),
	}
	switch k := oc.kustomizations[key]; {
	case parent.Visibility.Partial && (k == nil || len(k.Status.Conditions) == 0):
		parent.Visibility = notIncludedVisibility
	case k != nil:
		parent.Kustomization, parent.Source = k, oc.buildSourceLink(k.GetSourceRef(), model.RoleManifests)
		source := parent.Source.Source
		if parent.Source.Visibility.Partial && (source == nil || len(source.Status.Conditions) == 0) {
			parent.Source.Source, parent.Source.Visibility = nil, notIncludedVisibility
		}
	}
	return parent
}

func (oc *ObjectCache) applyKustomization(k *model.Kustomization, present, isEvent bool) {
	old := oc.kustomizations[k.Meta.Key()]
	if old != nil && k.GetReadyCondition().Status == "Unknown" && !k.IsCheckingHealth() &&
		k.Status.LastAttemptedRevision == old.Status.LastAttemptedRevision {
		// Keep the failure during a retry, or the Kustomization's releases would appear healthy.
		k.RetriedFailure = old.RetriedFailure
		if old.HasFailedBeforeApply() {
			k.RetriedFailure = old.GetReadyCondition()
		}
	}
	delete(oc.kustomizations, k.Meta.Key())
	if present {
		oc.kustomizations[k.Meta.Key()] = k
	}
	oc.invalidateAppliedReleases(k.Ref(), isEvent)
}

// invalidateAppliedReleases invalidates the releases whose parent chain contains ref, a Kustomization or a source.
func (oc *ObjectCache) invalidateAppliedReleases(ref model.Ref, isEvent bool) {
	if ref.Kind != model.KindHelmChart {
		clear(oc.parentChains)
	}
	for key := range oc.releasesByParent[ref] {
		oc.invalidateRelease(oc.BuildID(key), isEvent)
	}
}

// updateParentIndex updates the index of releases by parent Kustomization.
func (oc *ObjectCache) updateParentIndex(id model.ID, state *releaseState, release *model.Release) {
	var refs []model.Ref
	if release != nil && release.HelmRelease != nil {
		refs = oc.getParentChain(release.HelmRelease).refs
	}
	if slices.Equal(state.parentRefs, refs) {
		return
	}
	for _, ref := range state.parentRefs {
		oc.releasesByParent.setMember(ref, id.Key, false)
	}
	for _, ref := range refs {
		oc.releasesByParent.setMember(ref, id.Key, true)
	}
	state.parentRefs = refs
}

// ListKustomizations returns every Kustomization, in unspecified order.
func (oc *ObjectCache) ListKustomizations() []*model.Kustomization {
	return slices.Collect(maps.Values(oc.kustomizations))
}

// ResolveKustomization returns a Kustomization with its source and its dependencies.
func (oc *ObjectCache) ResolveKustomization(key model.Key) *model.ParentKustomization {
	return oc.buildParentChain(key).parents[0]
}

// ListReleasesByKustomization returns the HelmReleases whose parent chain or its dependencies contain ref.
func (oc *ObjectCache) ListReleasesByKustomization(ref model.Ref) []model.Key {
	return oc.releasesByParent.listSorted(ref)
}

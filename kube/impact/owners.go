package impact

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/parallel"
)

// maxOwnerDepth bounds a chain of owner references, which can form a cycle.
const maxOwnerDepth = 8

// WithDependentKinds adds kinds to search for dependents, besides claims, Secrets, ConfigMaps and HelmReleases.
func (a *Analyzer) WithDependentKinds(kinds ...schema.GroupVersionKind) *Analyzer {
	a.extraKinds = kinds
	return a
}

// addDependents adds the objects that the garbage collector deletes. It lists the kinds that hold data and follows
// their owner references, so intermediate kinds require no list request.
func (t *traversal) addDependents() {
	keys := t.selectDependentLists()
	lists := make([][]metav1.PartialObjectMetadata, len(keys))
	errs := make([]error, len(keys))
	parallel.ForEach(len(keys), maxConcurrency, func(i int) { lists[i], errs[i] = t.listMetadata(t.ctx, keys[i]) })
	for i, key := range keys {
		if errs[i] != nil && isRequiredKind(key.kind) && t.expectsDependents() {
			t.addReadError("the list of kind "+key.kind.Kind, errs[i])
		}
		for index := range lists[i] {
			meta := &lists[i][index].ObjectMeta
			object := Object{
				APIVersion: key.kind.GroupVersion().String(),
				Kind:       key.kind.Kind,
				Namespace:  meta.Namespace,
				Name:       meta.Name,
			}
			if t.visited[object.Ref] {
				continue
			}
			if owner := t.findDeletedOwner(meta, maxOwnerDepth); owner != nil {
				t.enqueueCascade(*owner, target{Object: object, isDependent: true})
			}
		}
	}
}

func isRequiredKind(kind schema.GroupVersionKind) bool {
	return kind == claimKind || kind == secretKind
}

// expectsDependents reports whether a failed search for dependents leaves the result incomplete.
func (t *traversal) expectsDependents() bool {
	return slices.ContainsFunc(t.deletedTargets, func(owner target) bool {
		if t.isWorstCase || owner.isHook {
			return isCustomResource(owner.APIVersion)
		}
		return isKnownDataOwner(owner.Object)
	})
}

func (t *traversal) selectDependentLists() (keys []listKey) {
	releaseKind := kube.ListKnownResources(model.KindHelmRelease)[0].GroupVersion().WithKind(model.KindHelmRelease)
	namespacedKinds := []schema.GroupVersionKind{claimKind, secretKind, configMapKind, releaseKind}
	namespacedKinds = append(namespacedKinds, t.extraKinds...)
	for _, owner := range t.deletedTargets {
		kinds := namespacedKinds
		if owner.Namespace == "" {
			if !isCustomResource(owner.APIVersion) {
				continue
			}
			kinds = append(slices.Clone(kinds), namespaceKind, volumeKind)
		}
		for _, kind := range kinds {
			key := listKey{kind: kind, namespace: owner.Namespace}
			if kind == secretKind {
				key.selector = "owner!=helm"
			}
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// findDeletedOwner returns a deleted transitive owner of meta, or nil if any direct owner remains.
func (t *traversal) findDeletedOwner(meta *metav1.ObjectMeta, depth int) (deletedOwner *target) {
	for _, reference := range meta.OwnerReferences {
		deletedOwner = t.resolveOwner(reference, meta.Namespace, depth)
		if deletedOwner == nil {
			return nil
		}
	}
	return deletedOwner
}

func (t *traversal) resolveOwner(reference metav1.OwnerReference, namespace string, depth int) *target {
	index := slices.IndexFunc(t.deletedTargets, func(owner target) bool {
		return owner.Kind == reference.Kind && owner.Name == reference.Name &&
			parseGroup(owner.APIVersion) == parseGroup(reference.APIVersion) &&
			(owner.Namespace == namespace || owner.Namespace == "")
	})
	if index >= 0 {
		return &t.deletedTargets[index]
	}
	// An object that a pod owns, such as an ephemeral volume, is deleted at every restart.
	if depth == 0 || reference.Kind == "Pod" {
		return nil
	}
	ref := model.Ref{Kind: reference.Kind, Namespace: namespace, Name: reference.Name}
	owner, err := t.ReadMetadata(t.ctx, reference.APIVersion, ref)
	if err == nil {
		return t.findDeletedOwner(&owner.ObjectMeta, depth-1)
	}
	// An unreadable owner in the API group of a deleted custom resource can itself be owned by that resource.
	isRelated := func(deleted target) bool {
		return isCustomResource(deleted.APIVersion) &&
			parseGroup(deleted.APIVersion) == parseGroup(reference.APIVersion)
	}
	if !apierrors.IsNotFound(err) && slices.ContainsFunc(t.deletedTargets, isRelated) {
		t.addReadError(ref.String(), err)
	}
	return nil
}

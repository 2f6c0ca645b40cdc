package remediation

import (
	"context"
	"encoding/json/v2"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/kube/impact"
	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/parallel"
	"hrtop/model/plan"
)

func (c *collector) listUnpatchableRefs(refs []model.Ref) []model.Ref {
	client := c.cluster.API()
	if client.IsReadOnly() {
		return nil
	}
	deniedRefs := make([]model.Ref, len(refs))
	parallel.ForEach(len(refs), maxConcurrency, func(i int) {
		// runPreflight reports any other error.
		err := permission{client: client, verb: "patch", ref: refs[i]}.checkAccess(c.ctx)
		if errors.As(err, &refusalError{}) {
			deniedRefs[i] = refs[i]
		}
	})
	return slices.DeleteFunc(deniedRefs, func(ref model.Ref) bool { return ref.Name == "" })
}

func (c *collector) getApplyScope(kustomization *model.ParentKustomization) (scope plan.ApplyScope) {
	required := []model.WatchKey{
		{Kind: model.KindKustomization},
		{Kind: model.KindKustomization, Namespace: kustomization.Namespace},
	}
	// A failed list sets the cluster's Status, which the preflight checks before the first write.
	_ = c.cluster.ReadCache(c.ctx, func(cache *diagnose.ObjectCache) {
		for hr := range cache.AllHelmReleases() {
			if ownerKey, _ := hr.FindKustomization(); ownerKey == kustomization.Key {
				scope.Releases = append(scope.Releases, hr)
			}
		}
		for _, k := range cache.ListKustomizations() {
			if k.GetSourceRef() == kustomization.Source.Ref && k.Meta.Key() != kustomization.Key && !k.Spec.Suspend {
				scope.SiblingKustomizations = append(scope.SiblingKustomizations, k.Meta.Key())
			}
		}
	}, required...)
	slices.SortFunc(scope.SiblingKustomizations, model.Key.Compare)
	slices.SortFunc(scope.Releases, func(a, b *model.HelmRelease) int { return a.Key().Compare(b.Key()) })
	for _, hr := range scope.Releases {
		scope.Objects = append(scope.Objects, newHelmReleaseRef(hr))
	}
	// If the inventory is unreadable, Objects has only the cached HelmReleases.
	for _, object := range readInventory(c.ctx, c.cluster.API(), kustomization) {
		if object.Ref != kustomization.Ref() && !slices.Contains(scope.Objects[:len(scope.Releases)], object.Ref) {
			scope.Objects = append(scope.Objects, object.Ref)
		}
	}
	return scope
}

// readInventory returns the objects of a Kustomization's last apply, or nil if it cannot be listed.
func readInventory(ctx context.Context, client kube.API, kustomization *model.ParentKustomization) []impact.Object {
	key := model.WatchKey{Kind: model.KindKustomization, Namespace: kustomization.Namespace}
	options := metav1.ListOptions{FieldSelector: "metadata.name=" + kustomization.Name}
	listedItems, err := client.List(ctx, kustomization.Kustomization.APIVersion, key, options)
	var applied inventory
	if err != nil || len(listedItems) != 1 || json.Unmarshal(listedItems[0], &applied, kube.LenientJSON) != nil {
		return nil
	}
	return applied.listObjects()
}

package clusterset

import (
	"context"
	"slices"

	"hrtop/kube"
	"hrtop/model"
)

// ListInputKustomizations returns the Kustomizations that apply a release's valuesFrom objects and versioned sources.
func (c *Cluster) ListInputKustomizations(ctx context.Context, release *model.Release) (keys []model.Key) {
	addParent := func(meta *model.Meta) {
		if key, hasParent := meta.FindKustomization(); hasParent && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, link := range release.Chain {
		// A HelmRepository does not select a version, and the controller generates the chart object.
		if link.Source != nil && link.Role != model.RoleGenerated && link.Ref.Kind != model.KindHelmRepository {
			addParent(&link.Source.Meta)
		}
	}
	type metadataOnly struct {
		Meta model.Meta `json:"metadata"`
	}
	for _, entry := range release.HelmRelease.Spec.ValuesFrom {
		ref := model.Ref{Kind: entry.Kind, Namespace: release.ID.Namespace, Name: entry.Name}
		// CheckValues reports a failed read.
		if object, err := kube.GetObject[metadataOnly](ctx, c.API(), "v1", ref); err == nil {
			addParent(&object.Meta)
		}
	}
	return keys
}

// WatchKustomizations returns the cached Kustomizations of keys, and starts the watches that are missing.
func (c *Cluster) WatchKustomizations(keys []model.Key) []*model.ParentKustomization {
	var kustomizations []*model.ParentKustomization
	for _, key := range keys {
		kustomizations = append(kustomizations, c.GetKustomization(key))
	}
	if slices.ContainsFunc(kustomizations, (*model.ParentKustomization).IsLoading) && c.Status().Loaded {
		c.RequestLists() // GetKustomization has queued the keys.
	}
	return kustomizations
}

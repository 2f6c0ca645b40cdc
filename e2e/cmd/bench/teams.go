package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/e2e/cluster"
)

// rootSync is reconciled by the real controller. Each generated namespace has a copy of rootSync, labelled as its
// child.
var rootSync = cluster.Sync{
	Namespace: cluster.FluxNamespace, Name: "teams",
	Repo: cluster.Repo{Namespace: cluster.FluxNamespace, Name: "teams"},
}

// buildCopyLabels returns labels that exclude a copy from every controller and name its parent Kustomization.
func buildCopyLabels(kustomization string) map[string]string {
	return map[string]string{
		cluster.ShardLabel: "none", "kustomize.toolkit.fluxcd.io/name": kustomization,
		"kustomize.toolkit.fluxcd.io/namespace": cluster.FluxNamespace,
	}
}

func (b *bench) applyRootSync() error {
	sha, err := b.cluster.PushFiles(b.ctx, rootSync.Repo, cluster.Files{
		rootSync.FilePath("teams"): fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: "+
			"teams}}",
			rootSync.Namespace),
	})
	if err = errors.Join(err, b.cluster.ApplySync(b.ctx, rootSync)); err != nil {
		return err
	}
	if _, err := b.cluster.WaitForObject(b.ctx, rootSync.Ref(), cluster.IsAppliedAt(sha)); err != nil {
		return err
	}
	b.fleet.kustomization, err = b.cluster.Get[json.RawMessage](b.ctx, rootSync.Ref())
	return err
}

// addKustomization adds the Kustomization for the namespace that starts at copy firstIndex, with all of the namespace's
// releases in status.inventory.
func (b *bench) addKustomization(firstIndex int) error {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(b.fleet.kustomization); err != nil {
		return err
	}
	team := newAppCopy(firstIndex).Namespace
	object.SetName(team)
	object.SetLabels(buildCopyLabels(rootSync.Name))
	var entries []any
	for i := firstIndex; i < firstIndex+releasesPerNamespace; i++ {
		entries = append(entries, map[string]any{
			"id": fmt.Sprintf("%s_%s_helm.toolkit.fluxcd.io_HelmRelease", team, newAppCopy(i).Name), "v": "v2",
		})
	}
	if err := unstructured.SetNestedSlice(object.Object, entries, "status", "inventory", "entries"); err != nil {
		return err
	}
	return b.createCopy(cluster.Kustomization, object)
}

package cluster

import (
	"context"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	flux22Controller = "flux22/helm-controller"
	helmReleaseCRD   = "helm.toolkit.fluxcd.io_helmreleases.yaml"
)

// getServedKind returns kind at the version that this cluster serves, so that incidents are independent of the Flux
// version.
func (c *Cluster) getServedKind(kind Kind) Kind {
	if c.Flux22 && kind == HelmRelease {
		kind.Version = "v2beta2"
	}
	return kind
}

func (c *Cluster) substituteFlux22CRD(files []string) []string {
	files = slices.DeleteFunc(files, func(file string) bool { return filepath.Base(file) == helmReleaseCRD })
	return append(files, filepath.Join(filepath.Dir(c.Tools.ProgramPath(flux22Controller)), helmReleaseCRD))
}

// serveBetaHelmCharts also serves HelmChart as v1beta2, which Flux 2.2's helm-controller requires.
func (c *Cluster) serveBetaHelmCharts(ctx context.Context) error {
	const patch = `[
		{"op": "copy", "from": "/spec/versions/0", "path": "/spec/versions/1"},
		{"op": "replace", "path": "/spec/versions/1/name", "value": "v1beta2"},
		{"op": "replace", "path": "/spec/versions/1/storage", "value": false}]`
	crds := c.GetResourceClient(Kind{"apiextensions.k8s.io", "v1", "CustomResourceDefinition"}, "")
	_, err := crds.Patch(ctx, "helmcharts."+sourceGroup, types.JSONPatchType, []byte(patch), metav1.PatchOptions{})
	if err != nil {
		return err
	}
	return c.waitForKind(ctx, Kind{sourceGroup, "v1beta2", HelmChart.Name})
}

package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DeactivateNamespace suspends a namespace's Flux objects and deletes its HelmCharts. Otherwise failed reconciles are
// retried indefinitely, and source-controller reconciles each HelmChart whenever a source of the same name changes in
// any namespace.
func (c *Cluster) DeactivateNamespace(ctx context.Context, namespace string) error {
	for _, kind := range []Kind{Kustomization, HelmRelease} {
		objects, err := c.List[Object](ctx, kind, namespace, "")
		if err != nil {
			return err
		}
		for _, object := range objects {
			if err := c.Suspend(ctx, kind.Ref(namespace, object.Name)); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	return c.GetResourceClient(HelmChart, namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
}

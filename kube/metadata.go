package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/model"
)

// ListMetadata lists the metadata of the objects of kind that match a label selector, bypassing the watch cache. An
// empty namespace means all namespaces.
func (c *Client) ListMetadata(
	ctx context.Context, kind schema.GroupVersionKind, namespace, selector string,
) ([]metav1.PartialObjectMetadata, error) {
	resource, err := c.ResolveResource(ctx, kind.GroupVersion().String(), kind.Kind)
	if err != nil {
		return nil, err
	}
	list, err := c.listMetadata(ctx, resource.BuildPath(model.Key{Namespace: namespace}), selector, "")
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

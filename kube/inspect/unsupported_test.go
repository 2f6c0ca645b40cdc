package inspect

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestDryRunClient_NamesUnsupportedCall(t *testing.T) {
	var c client.Client = &dryRunClient{}
	ctx := t.Context()
	typedObject := &metav1.PartialObjectMetadata{}
	scale := c.SubResource("scale")
	_, kindErr := c.GroupVersionKindFor(typedObject)
	_, scopeErr := c.IsObjectNamespaced(typedObject)
	for call, err := range map[unsupportedCallError]error{
		"Get of a typed object":        c.Get(ctx, client.ObjectKey{}, typedObject),
		"Patch of a typed object":      c.Patch(ctx, typedObject, client.Merge),
		"List":                         c.List(ctx, nil),
		"Apply":                        c.Apply(ctx, nil),
		"Create":                       c.Create(ctx, typedObject),
		"Update":                       c.Update(ctx, typedObject),
		"Delete":                       c.Delete(ctx, typedObject),
		"DeleteAllOf":                  c.DeleteAllOf(ctx, typedObject),
		"GroupVersionKindFor":          kindErr,
		"IsObjectNamespaced":           scopeErr,
		"Update of subresource status": c.Status().Update(ctx, typedObject),
		"Get of subresource scale":     scale.Get(ctx, typedObject, typedObject),
		"Create of subresource scale":  scale.Create(ctx, typedObject, typedObject),
		"Patch of subresource scale":   scale.Patch(ctx, typedObject, client.Merge),
		"Apply of subresource scale":   scale.Apply(ctx, nil),
	} {
		if !errors.Is(err, call) {
			t.Errorf("%s: got %v", call, err)
		}
	}
	if _, _, err := c.Scheme().ObjectKinds(typedObject); err == nil {
		t.Error("the scheme knows a type")
	}
	if _, err := c.RESTMapper().RESTMapping(schema.GroupKind{Kind: "Pod"}); err == nil {
		t.Error("the mapper knows a kind")
	}
}

package inspect

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// unsupportedCallError names a method that dryRunClient does not implement. It contains no object data.
type unsupportedCallError string

func (call unsupportedCallError) Error() string {
	return "hrtop's dry-run client does not support " + string(call)
}

// unsupportedClient implements the methods of client.Client that jsondiff does not call. If a later jsondiff version
// calls one, the comparison fails with the method's name. A new interface method causes a compile error.
type unsupportedClient struct{}

func (unsupportedClient) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return unsupportedCallError("List")
}

func (unsupportedClient) Apply(context.Context, runtime.ApplyConfiguration, ...client.ApplyOption) error {
	return unsupportedCallError("Apply")
}

func (unsupportedClient) Create(context.Context, client.Object, ...client.CreateOption) error {
	return unsupportedCallError("Create")
}

func (unsupportedClient) Update(context.Context, client.Object, ...client.UpdateOption) error {
	return unsupportedCallError("Update")
}

func (unsupportedClient) Delete(context.Context, client.Object, ...client.DeleteOption) error {
	return unsupportedCallError("Delete")
}

func (unsupportedClient) DeleteAllOf(context.Context, client.Object, ...client.DeleteAllOfOption) error {
	return unsupportedCallError("DeleteAllOf")
}

func (unsupportedClient) GroupVersionKindFor(runtime.Object) (schema.GroupVersionKind, error) {
	return schema.GroupVersionKind{}, unsupportedCallError("GroupVersionKindFor")
}

func (unsupportedClient) IsObjectNamespaced(runtime.Object) (bool, error) {
	return false, unsupportedCallError("IsObjectNamespaced")
}

// Scheme and RESTMapper cannot return an error, so they return empty values in which every lookup fails.
func (unsupportedClient) Scheme() *runtime.Scheme     { return runtime.NewScheme() }
func (unsupportedClient) RESTMapper() meta.RESTMapper { return meta.NewDefaultRESTMapper(nil) }

func (c unsupportedClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (unsupportedClient) SubResource(name string) client.SubResourceClient {
	return unsupportedSubResource(name)
}

// unsupportedSubResource fails every call. Its value is the name of the subresource.
type unsupportedSubResource string

func (name unsupportedSubResource) Get(
	context.Context,
	client.Object,
	client.Object,
	...client.SubResourceGetOption,
) error {
	return unsupportedCallError("Get of subresource " + name)
}

func (name unsupportedSubResource) Create(
	context.Context,
	client.Object,
	client.Object,
	...client.SubResourceCreateOption,
) error {
	return unsupportedCallError("Create of subresource " + name)
}

func (name unsupportedSubResource) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	return unsupportedCallError("Update of subresource " + name)
}

func (name unsupportedSubResource) Patch(
	context.Context,
	client.Object,
	client.Patch,
	...client.SubResourcePatchOption,
) error {
	return unsupportedCallError("Patch of subresource " + name)
}

func (name unsupportedSubResource) Apply(
	context.Context,
	runtime.ApplyConfiguration,
	...client.SubResourceApplyOption,
) error {
	return unsupportedCallError("Apply of subresource " + name)
}

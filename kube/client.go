package kube

import (
	"context"
	stdjson "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	metainternalscheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"hrtop/model"
)

// Client is the API of a live cluster.
type Client struct {
	// Context, Server and Namespace are resolved from the kubeconfig and the flags.
	Context, Server, Namespace string

	options Options
	// rawConfig is the kubeconfig at the time of Connect. The file may have changed since.
	rawConfig clientcmdapi.Config
	config    *rest.Config
	http      *http.Client
	transport *transport
	rest      *rest.RESTClient

	discovery     *discovery.DiscoveryClient
	versionCache  ttlCache[*version.Info]
	resourceCache ttlCache[Discovery]

	mu              sync.Mutex
	resourcesByKind map[schema.GroupVersionKind]Resource
}

// IsReadOnly reports whether the transport rejects every write.
func (c *Client) IsReadOnly() bool { return c.transport.readOnly }

// Options returns the options that were passed to Connect.
func (c *Client) Options() Options { return c.options }

// GetRESTConfig lets other Kubernetes libraries share this client's transport and its timeouts.
func (c *Client) GetRESTConfig() (*rest.Config, *http.Client, error) { return c.config, c.http, nil }

// Get implements Reader. It always reads the current object, never a cached one.
func (c *Client) Get(ctx context.Context, apiVersion string, ref model.Ref) (jsontext.Value, error) {
	return c.sendRequest(ctx, c.rest.Get(), apiVersion, ref)
}

// List implements Reader.
func (c *Client) List(
	ctx context.Context, apiVersion string, watchKey model.WatchKey, options metav1.ListOptions,
) ([]jsontext.Value, error) {
	raw, err := c.sendRequest(ctx, applyListOptions(c.rest.Get(), options), apiVersion,
		model.Ref{Kind: watchKey.Kind, Namespace: watchKey.Namespace})
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []jsontext.Value `json:"items"`
	}
	if err := json.Unmarshal(raw, &list, LenientJSON); err != nil {
		return nil, fmt.Errorf("decoding a list of %s: %w", watchKey.Kind, err)
	}
	return list.Items, nil
}

// Create creates an object in ref's namespace, and returns the stored object.
func (c *Client) Create(ctx context.Context, apiVersion string, ref model.Ref, object any) (jsontext.Value, error) {
	ref.Name = ""
	return c.sendWrite(ctx, c.rest.Post(), apiVersion, ref, object)
}

// Patch applies a JSON merge patch and returns the object as stored.
func (c *Client) Patch(ctx context.Context, apiVersion string, ref model.Ref, patch any) (jsontext.Value, error) {
	return c.sendWrite(ctx, c.rest.Patch(types.MergePatchType), apiVersion, ref, patch)
}

// Delete deletes an object, with uid and resourceVersion as preconditions.
func (c *Client) Delete(
	ctx context.Context,
	apiVersion string,
	ref model.Ref,
	uid, resourceVersion string,
	propagation metav1.DeletionPropagation,
) error {
	_, err := c.sendWrite(ctx, c.rest.Delete(), apiVersion, ref, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{
			UID:             new(types.UID(uid)),
			ResourceVersion: &resourceVersion,
		},
		PropagationPolicy: &propagation,
	})
	return err
}

// PatchOperation is one operation of a JSON patch.
type PatchOperation struct {
	Op    string             `json:"op"`
	Path  string             `json:"path"`
	Value stdjson.RawMessage `json:"value,omitempty"`
}

// PatchJSON applies a JSON patch with resourceVersion as its precondition, and returns the stored object.
func (c *Client) PatchJSON(
	ctx context.Context, apiVersion string, ref model.Ref, resourceVersion string, operations ...PatchOperation,
) (jsontext.Value, error) {
	// Replacing metadata.resourceVersion makes the server return a conflict if resourceVersion is stale.
	precondition := PatchOperation{
		Op:    "replace",
		Path:  "/metadata/resourceVersion",
		Value: strconv.AppendQuote(nil, resourceVersion),
	}
	return c.sendWrite(ctx, c.rest.Patch(types.JSONPatchType), apiVersion, ref, append(operations, precondition))
}

// DryRunCreate validates a new object on the server, with helm-controller as the field manager.
func (c *Client) DryRunCreate(ctx context.Context, object *unstructured.Unstructured) error {
	return c.sendDryRun(ctx, c.rest.Post(), object, "")
}

// DryRunApply is DryRunCreate with a forced server-side apply, for an object that may exist.
func (c *Client) DryRunApply(ctx context.Context, object *unstructured.Unstructured) error {
	return c.sendDryRun(ctx, c.rest.Patch(types.ApplyPatchType).Param("force", "true"), object, object.GetName())
}

func (c *Client) sendDryRun(
	ctx context.Context, request *rest.Request, object *unstructured.Unstructured, name string,
) error {
	encodedBody, err := object.MarshalJSON()
	if err == nil {
		ref := model.Ref{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: name}
		request.Param("dryRun", metav1.DryRunAll).Param("fieldManager", model.WriterFlux)
		_, err = c.sendRequest(ctx, request.Body(encodedBody), object.GetAPIVersion(), ref)
	}
	return err
}

// OpenStream returns the body of a GET without buffering or retries, for a large list, a watch or a log. query
// alternates names and values; empty values are omitted.
func (c *Client) OpenStream(ctx context.Context, path, accept string, query ...string) (io.ReadCloser, error) {
	request := c.rest.Get().AbsPath(path).SetHeader("Accept", accept).MaxRetries(0)
	for i := 0; i+1 < len(query); i += 2 {
		if query[i+1] != "" {
			request.Param(query[i], query[i+1])
		}
	}
	return request.Stream(ctx)
}

func (c *Client) sendRequest(
	ctx context.Context, request *rest.Request, apiVersion string, ref model.Ref,
) (jsontext.Value, error) {
	for _, segment := range []string{ref.Namespace, ref.Name} {
		if validationErrors := rest.IsValidPathSegmentName(segment); len(validationErrors) > 0 {
			return nil, fmt.Errorf("the name %q %s", segment, validationErrors[0])
		}
	}
	resource, err := c.ResolveResource(ctx, apiVersion, ref.Kind)
	if err != nil {
		return nil, err
	}
	return readBody(request.AbsPath(resource.BuildPath(ref.Key)).Do(ctx))
}

// readBody returns the response body, or an error with the server's message.
func readBody(result rest.Result) ([]byte, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

// sendWrite sets hrtop as the field manager, since kustomize-controller removes the fields of managers named kubectl*.
func (c *Client) sendWrite(
	ctx context.Context, request *rest.Request, apiVersion string, ref model.Ref, content any,
) (jsontext.Value, error) {
	encodedBody, err := stdjson.Marshal(content) // The tags of the Kubernetes types require encoding/json v1.
	if err != nil {
		return nil, err
	}
	return c.sendRequest(ctx, request.Param("fieldManager", model.WriterHrtop).Body(encodedBody), apiVersion, ref)
}

func applyListOptions(request *rest.Request, options metav1.ListOptions) *rest.Request {
	return request.SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// ListNames lists the keys of a well-known kind, by metadata only.
func (c *Client) ListNames(ctx context.Context, watchKey model.WatchKey) (keys []model.Key, err error) {
	for _, resource := range ListKnownResources(watchKey.Kind) {
		var list *metav1.PartialObjectMetadataList
		list, err = c.listMetadata(ctx, resource.BuildPath(model.Key{Namespace: watchKey.Namespace}), "", "0")
		if err == nil {
			for i := range list.Items {
				keys = append(keys, model.Key{Namespace: list.Items[i].Namespace, Name: list.Items[i].Name})
			}
			break
		}
	}
	return keys, err
}

// ListResourceMetadata lists the metadata of a resource's objects, and returns the list's resource version.
func (c *Client) ListResourceMetadata(
	ctx context.Context, resource Resource, namespace string,
) ([]metav1.PartialObjectMetadata, string, error) {
	list, err := c.listMetadata(ctx, resource.BuildPath(model.Key{Namespace: namespace}), "", "")
	if err != nil {
		return nil, "", err
	}
	return list.Items, list.ResourceVersion, nil
}

func (c *Client) listMetadata(
	ctx context.Context, path, selector, resourceVersion string,
) (*metav1.PartialObjectMetadataList, error) {
	stream, err := c.OpenStream(ctx, path, acceptMetadataList, "labelSelector", selector, "resourceVersion",
		resourceVersion)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	data, err := io.ReadAll(stream)
	if err != nil {
		return nil, err
	}
	list := &metav1.PartialObjectMetadataList{}
	if _, _, err := metainternalscheme.Codecs.UniversalDeserializer().Decode(data, nil, list); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", path, err)
	}
	return list, nil
}

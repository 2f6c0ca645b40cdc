package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"helm.sh/helm/v3/pkg/chartutil"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"hrtop/model"
)

// parentConnection forwards lookups to the parent process. It caches responses, so that both passes receive identical
// results.
type parentConnection struct {
	mu        sync.Mutex
	encoder   *json.Encoder
	decoder   *json.Decoder
	responses map[Lookup]lookupResponse
	// failure describes the first lookup that returned an error.
	failure string
}

// clientProvider implements engine.ClientProvider for one pass.
type clientProvider struct {
	parent *parentConnection
	apis   chartutil.VersionSet
}

// GetClientFor fails on an API version that is not served, as Helm does. It reports every kind as namespaced, since the
// parent ignores the namespace of a cluster-scoped one.
func (s clientProvider) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	if !s.apis.Has(apiVersion) {
		return nil, false, fmt.Errorf("the cluster does not serve %s", apiVersion)
	}
	return lookupClient{parent: s.parent, lookup: Lookup{APIVersion: apiVersion, Ref: model.Ref{Kind: kind}}}, true, nil
}

func (c *parentConnection) sendLookup(lookup Lookup, target json.Unmarshaler) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	response, isCached := c.responses[lookup]
	if !isCached {
		if err := cmp.Or(c.encoder.Encode(childMessage{Lookup: &lookup}), c.decoder.Decode(&response)); err != nil {
			return err
		}
		c.responses[lookup] = response
	}
	switch {
	case response.Error != "":
		const format = "the chart looks up %s, which cannot be read: %s"
		c.failure = cmp.Or(c.failure, fmt.Sprintf(format, lookup.Ref, response.Error))
		return errors.New(response.Error)
	case response.Object == nil:
		return apierrors.NewNotFound(schema.GroupResource{Resource: lookup.Kind}, lookup.Name)
	default:
		return target.UnmarshalJSON(response.Object)
	}
}

// lookupClient implements the three methods that Helm's lookup calls. Any other method panics, and Helm converts the
// panic to an error.
type lookupClient struct {
	dynamic.NamespaceableResourceInterface
	parent *parentConnection
	lookup Lookup
}

func (c lookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.lookup.Namespace = namespace
	return c
}

func (c lookupClient) Get(
	_ context.Context,
	name string,
	_ metav1.GetOptions,
	_ ...string,
) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	c.lookup.Name = name
	return object, c.parent.sendLookup(c.lookup, object)
}

func (c lookupClient) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	return list, c.parent.sendLookup(c.lookup, list)
}

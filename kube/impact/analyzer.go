// Package impact computes what a change deletes, for previews, plans, repairs, findings and outcomes. It follows owner
// references, retention policies, hooks, nested HelmReleases and Kustomizations. It only reads.
package impact

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube"
	"hrtop/model"
)

// maxConcurrency bounds the parallel reads of one analysis.
const maxConcurrency = 16

// Cluster reads the objects that an analysis requires.
type Cluster interface {
	Get(ctx context.Context, apiVersion string, ref model.Ref) (jsontext.Value, error)
	ListMetadata(
		ctx context.Context, kind schema.GroupVersionKind, namespace, selector string,
	) ([]metav1.PartialObjectMetadata, error)
}

// OfflineCluster fails every read, so that an analysis uses only the manifests.
type OfflineCluster struct{}

// Get implements Cluster.
func (OfflineCluster) Get(context.Context, string, model.Ref) (jsontext.Value, error) {
	return nil, kube.ErrNotIncluded
}

// ListMetadata implements Cluster.
func (OfflineCluster) ListMetadata(
	context.Context, schema.GroupVersionKind, string, string,
) ([]metav1.PartialObjectMetadata, error) {
	return nil, kube.ErrNotIncluded
}

// Analyzer caches every read, so all its results describe one state of the cluster. It is safe for concurrent use.
type Analyzer struct {
	cluster Cluster
	objects cache[objectKey, jsontext.Value]
	lists   cache[listKey, []metav1.PartialObjectMetadata]
	// extraKinds are additional kinds to search for dependents.
	extraKinds []schema.GroupVersionKind
}

// New returns an Analyzer with an empty cache.
func New(cluster Cluster) *Analyzer { return &Analyzer{cluster: cluster} }

type objectKey struct {
	apiVersion string
	ref        model.Ref
}

type listKey struct {
	kind                schema.GroupVersionKind
	namespace, selector string
}

// cache runs the load function of each key once.
type cache[K comparable, V any] struct {
	mutex   sync.Mutex
	entries map[K]func() (V, error)
}

func (c *cache[K, V]) getOrLoad(key K, load func() (V, error)) (V, error) {
	c.mutex.Lock()
	if c.entries == nil {
		c.entries = map[K]func() (V, error){}
	}
	if c.entries[key] == nil {
		c.entries[key] = sync.OnceValues(load)
	}
	entry := c.entries[key]
	c.mutex.Unlock()
	return entry()
}

// readObject decodes a live object into a T.
func (a *Analyzer) readObject[T any](ctx context.Context, apiVersion string, ref model.Ref) (*T, error) {
	raw, err := a.objects.getOrLoad(objectKey{apiVersion, ref}, func() (jsontext.Value, error) {
		return a.cluster.Get(ctx, apiVersion, ref)
	})
	if err != nil {
		return nil, err
	}
	object := new(T)
	return object, json.Unmarshal(raw, object, kube.LenientJSON)
}

// ReadMetadata returns the metadata of a live object.
func (a *Analyzer) ReadMetadata(
	ctx context.Context, apiVersion string, ref model.Ref,
) (*metav1.PartialObjectMetadata, error) {
	return a.readObject[metav1.PartialObjectMetadata](ctx, apiVersion, ref)
}

func (a *Analyzer) listMetadata(ctx context.Context, key listKey) ([]metav1.PartialObjectMetadata, error) {
	return a.lists.getOrLoad(key, func() ([]metav1.PartialObjectMetadata, error) {
		return a.cluster.ListMetadata(ctx, key.kind, key.namespace, key.selector)
	})
}

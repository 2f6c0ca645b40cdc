package kube

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
)

// discoveryTTL is long enough for a batch of plans or previews to share one discovery, and short enough for a
// long-running process to detect a new CRD.
const discoveryTTL = 5 * time.Second

// Discovery is the version and the API resources of a cluster. Callers must not modify it.
type Discovery struct {
	Version *version.Info
	Groups  []*metav1.APIGroup
	// Resources omits the group versions whose discovery failed, as Helm does.
	Resources []*metav1.APIResourceList

	failedGroups map[schema.GroupVersion]error
}

// ttlCache holds one value for discoveryTTL. Concurrent callers share one load, and errors are not cached.
type ttlCache[T any] struct {
	mu     sync.Mutex
	value  T
	expiry time.Time
}

func (c *ttlCache[T]) getOrLoad(ctx context.Context, load func(context.Context) (T, error)) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.expiry) {
		return c.value, nil
	}
	value, err := load(ctx)
	if err == nil {
		c.value = value
		c.expiry = time.Now().Add(discoveryTTL)
	}
	return value, err
}

// DiscoverAPIs returns the server version and all API resources, cached for discoveryTTL.
func (c *Client) DiscoverAPIs(ctx context.Context) (*Discovery, error) {
	var serverVersion *version.Info
	var versionErr error
	var group sync.WaitGroup
	group.Go(func() {
		serverVersion, versionErr = c.versionCache.getOrLoad(ctx, c.discovery.ServerVersionWithContext)
	})
	result, err := c.resourceCache.getOrLoad(ctx, c.discoverResources)
	group.Wait()
	if err := cmp.Or(err, versionErr); err != nil {
		return nil, err
	}
	result.Version = serverVersion
	return &result, nil
}

func (c *Client) discoverResources(ctx context.Context) (Discovery, error) {
	groups, resources, err := discovery.ServerGroupsAndResourcesWithContext(ctx, c.discovery)
	failedGroups, isPartial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if isPartial {
		err = ctx.Err() // A partial result that cancellation caused must not be cached.
	}
	return Discovery{Groups: groups, Resources: resources, failedGroups: failedGroups}, err
}

// ListDeletableKinds returns every kind that supports list and delete, at its group's preferred version.
// If the discovery of a group failed, it returns that error with the kinds of the other groups.
func (c *Client) ListDeletableKinds(ctx context.Context) (map[schema.GroupKind]Resource, error) {
	discoveryResult, err := c.resourceCache.getOrLoad(ctx, c.discoverResources)
	if err != nil {
		return nil, err
	}
	preferredVersions := map[string]schema.GroupVersion{}
	for _, group := range discoveryResult.Groups {
		groupVersion := schema.GroupVersion{Group: group.Name, Version: group.PreferredVersion.Version}
		preferredVersions[groupVersion.String()] = groupVersion
		// The objects of an unavailable aggregated API cannot be deleted, so its error is ignored.
		if groupErr := discoveryResult.failedGroups[groupVersion]; !isGroupUnavailable(groupErr) {
			err = cmp.Or(err, groupErr)
		}
	}
	kinds := map[schema.GroupKind]Resource{}
	for _, list := range discoveryResult.Resources {
		groupVersion, isPreferred := preferredVersions[list.GroupVersion]
		for _, entry := range list.APIResources {
			isDeletable := slices.Contains(entry.Verbs, "list") && slices.Contains(entry.Verbs, "delete")
			if isPreferred && isDeletable && !isSubresource(entry) {
				kinds[groupVersion.WithKind(entry.Kind).GroupKind()] = newResource(groupVersion, entry)
			}
		}
	}
	return kinds, err
}

func isGroupUnavailable(err error) bool {
	_, isStale := errors.AsType[discovery.StaleGroupVersionError](err)
	return isStale || apierrors.IsServiceUnavailable(err)
}

func isSubresource(entry metav1.APIResource) bool { return strings.Contains(entry.Name, "/") }

func newResource(groupVersion schema.GroupVersion, entry metav1.APIResource) Resource {
	return Resource{GroupVersionResource: groupVersion.WithResource(entry.Name), ClusterScoped: !entry.Namespaced}
}

// ResolveResource returns the resource of a kind, or a NotFound error if apiVersion does not serve it.
// It discovers only that group version, and caches only the kinds that are served.
func (c *Client) ResolveResource(ctx context.Context, apiVersion, kind string) (Resource, error) {
	groupVersion, err := schema.ParseGroupVersion(apiVersion)
	if err != nil {
		return Resource{}, err
	}
	if entry, ok := lookupKnownKind(kind); ok && entry.Group == groupVersion.Group {
		return Resource{groupVersion.WithResource(entry.Plural), kind == KindNamespace}, nil
	}
	c.mu.Lock()
	resource, isCached := c.resourcesByKind[groupVersion.WithKind(kind)]
	c.mu.Unlock()
	if isCached {
		return resource, nil
	}
	list, err := c.discovery.ServerResourcesForGroupVersionWithContext(ctx, groupVersion.String())
	if err != nil {
		return Resource{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range list.APIResources {
		if !isSubresource(entry) {
			c.resourcesByKind[groupVersion.WithKind(entry.Kind)] = newResource(groupVersion, entry)
		}
	}
	if resource, ok := c.resourcesByKind[groupVersion.WithKind(kind)]; ok {
		return resource, nil
	}
	return Resource{}, apierrors.NewNotFound(schema.GroupResource{Group: groupVersion.Group, Resource: "kind"}, kind)
}

// ResolveAnyVersion is ResolveResource with a fallback to the other versions of the group, for a kind whose CRD no
// longer serves apiVersion.
func (c *Client) ResolveAnyVersion(ctx context.Context, apiVersion, kind string) (Resource, error) {
	resource, err := c.ResolveResource(ctx, apiVersion, kind)
	if !apierrors.IsNotFound(err) {
		return resource, err
	}
	groupName, _, _ := strings.Cut(apiVersion, "/")
	var group metav1.APIGroup
	if err := c.discovery.RESTClient().Get().AbsPath("/apis", groupName).Do(ctx).Into(&group); err != nil {
		return resource, err
	}
	for _, servedVersion := range group.Versions {
		resource, err = c.ResolveResource(ctx, servedVersion.GroupVersion, kind)
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	return resource, err
}

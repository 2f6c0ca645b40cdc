package preview

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube"
	"hrtop/kube/render"
	"hrtop/model/record"
)

// servedAPIs is a cluster's discovery, indexed for rendering.
type servedAPIs struct {
	render.Capabilities
	// isNamespaced has an entry for every served kind.
	isNamespaced map[schema.GroupVersionKind]bool
}

// discoverAPIs sends requests only if the discovery cache of api has expired.
func discoverAPIs(ctx context.Context, api kube.API) (*servedAPIs, error) {
	discovery, err := api.DiscoverAPIs(ctx)
	if err != nil {
		return nil, err
	}
	apiIndex := &servedAPIs{
		Version: discovery.Version.GitVersion, Major: discovery.Version.Major, Minor: discovery.Version.Minor,
		InstalledResources: map[string]bool{}, isNamespaced: map[schema.GroupVersionKind]bool{},
	}
	for _, group := range discovery.Groups {
		for _, version := range group.Versions {
			apiIndex.APIs = append(apiIndex.APIs, version.GroupVersion)
		}
	}
	for _, list := range discovery.Resources {
		for _, resource := range list.APIResources {
			apiIndex.APIs = append(apiIndex.APIs, list.GroupVersion+"/"+resource.Kind)
			if isSubresource := strings.Contains(resource.Name, "/"); !isSubresource {
				kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
				apiIndex.isNamespaced[kind] = resource.Namespaced
				apiIndex.InstalledResources[resource.Name+"."+kind.Group] = true
			}
		}
	}
	return apiIndex, nil
}

func (a *servedAPIs) isServed(document record.Document) bool {
	_, isServed := a.isNamespaced[schema.FromAPIVersionAndKind(document.APIVersion, document.Kind)]
	return isServed
}

// clearClusterScopedNamespaces removes the default namespace that record.Split gives to cluster-scoped objects.
func (a *servedAPIs) clearClusterScopedNamespaces(documents []record.Document) {
	for i, document := range documents {
		isNamespaced, isServed := a.isNamespaced[schema.FromAPIVersionAndKind(document.APIVersion, document.Kind)]
		if isServed && !isNamespaced {
			documents[i].Namespace = ""
		}
	}
}

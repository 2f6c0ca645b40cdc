package kube

import (
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/model"
)

// KindNamespace is the kind of a Namespace.
const KindNamespace = "Namespace"

// Resource is the API resource of a kind.
type Resource struct {
	schema.GroupVersionResource
	ClusterScoped bool
}

// BuildPath returns the URL path of a collection, or of one object if key has a name.
func (r Resource) BuildPath(key model.Key) string {
	prefix := path.Join("/apis", r.Group, r.Version)
	if r.Group == "" {
		prefix = path.Join("/api", r.Version)
	}
	if key.Namespace != "" && !r.ClusterScoped {
		prefix = path.Join(prefix, "namespaces", key.Namespace)
	}
	return path.Join(prefix, r.Resource, key.Name)
}

// unwatchedKinds are frequently read kinds outside model.Kinds. This table avoids a discovery request for them.
var unwatchedKinds = map[string]model.Kind{
	"ConfigMap":   {Plural: "configmaps", Versions: []string{"v1"}},
	"Event":       {Plural: "events", Versions: []string{"v1"}},
	"Namespace":   {Plural: "namespaces", Versions: []string{"v1"}},
	"StatefulSet": {Group: "apps", Plural: "statefulsets", Versions: []string{"v1"}},
	"DaemonSet":   {Group: "apps", Plural: "daemonsets", Versions: []string{"v1"}},
	"Pod":         {Plural: "pods", Versions: []string{"v1"}},
	"SelfSubjectAccessReview": {
		Group:    "authorization.k8s.io",
		Plural:   "selfsubjectaccessreviews",
		Versions: []string{"v1"},
	},
	"SelfSubjectReview": {Group: "authentication.k8s.io", Plural: "selfsubjectreviews", Versions: []string{"v1"}},
}

func lookupKnownKind(name string) (kind model.Kind, ok bool) {
	kind, ok = model.Kinds[name]
	if !ok {
		kind, ok = unwatchedKinds[name]
	}
	return kind, ok
}

// ListKnownResources returns the possible resources of a well-known kind, newest version first.
func ListKnownResources(kind string) []Resource {
	entry, _ := lookupKnownKind(kind)
	resources := make([]Resource, len(entry.Versions))
	for i, version := range entry.Versions {
		resources[i].GroupVersionResource = schema.GroupVersionResource{
			Group:    entry.Group,
			Version:  version,
			Resource: entry.Plural,
		}
	}
	return resources
}

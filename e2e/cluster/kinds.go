package cluster

import (
	"path"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a Kubernetes group, version and kind.
type Kind struct {
	Group, Version, Name string
}

const sourceGroup = "source.toolkit.fluxcd.io"

// The kinds that incidents and tests use.
var (
	HelmRelease      = Kind{"helm.toolkit.fluxcd.io", "v2", "HelmRelease"}
	HelmChart        = Kind{sourceGroup, "v1", "HelmChart"}
	HelmRepository   = Kind{sourceGroup, "v1", "HelmRepository"}
	GitRepository    = Kind{sourceGroup, "v1", "GitRepository"}
	OCIRepository    = Kind{sourceGroup, "v1", "OCIRepository"}
	Bucket           = Kind{sourceGroup, "v1", "Bucket"}
	ExternalArtifact = Kind{sourceGroup, "v1", "ExternalArtifact"}
	Kustomization    = Kind{"kustomize.toolkit.fluxcd.io", "v1", "Kustomization"}
	Namespace        = Kind{"", "v1", "Namespace"}
	Pod              = Kind{"", "v1", "Pod"}
	ReplicaSet       = Kind{"apps", "v1", "ReplicaSet"}
	StatefulSet      = Kind{"apps", "v1", "StatefulSet"}
	DaemonSet        = Kind{"apps", "v1", "DaemonSet"}
	ConfigMap        = Kind{"", "v1", "ConfigMap"}
	Secret           = Kind{"", "v1", "Secret"}
	Service          = Kind{"", "v1", "Service"}
	Claim            = Kind{"", "v1", "PersistentVolumeClaim"}
	CRD              = Kind{"apiextensions.k8s.io", "v1", "CustomResourceDefinition"}
	Event            = Kind{"", "v1", "Event"}
	Deployment       = Kind{"apps", "v1", "Deployment"}
	Job              = Kind{"batch", "v1", "Job"}
	Lease            = Kind{"coordination.k8s.io", "v1", "Lease"}
	Role             = Kind{"rbac.authorization.k8s.io", "v1", "Role"}
	ClusterRole      = Kind{"rbac.authorization.k8s.io", "v1", "ClusterRole"}

	// FluxKinds are all the kinds that the three controllers define.
	FluxKinds = []Kind{
		HelmRelease, HelmChart, HelmRepository, GitRepository, OCIRepository, Bucket, ExternalArtifact, Kustomization,
	}
)

// Ref identifies one object.
type Ref struct {
	Kind            Kind
	Namespace, Name string
}

// Ref returns the reference to an object of this kind.
func (k Kind) Ref(namespace, name string) Ref { return Ref{k, namespace, name} }

func (k Kind) toResource() schema.GroupVersionResource {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{
		Group: k.Group, Version: k.Version, Kind: k.Name,
	})
	return plural
}

// GetPluralName returns the kind's resource name.
func (k Kind) GetPluralName() string { return k.toResource().Resource }

// Key returns NAMESPACE/NAME, the argument format of hrtop's commands.
func (r Ref) Key() string { return path.Join(r.Namespace, r.Name) }

func (r Ref) String() string { return r.Kind.Name + " " + r.Key() }

package model

import (
	"maps"
	"slices"
)

// The kinds that hrtop watches.
const (
	KindHelmRelease      = "HelmRelease"
	KindHelmChart        = "HelmChart"
	KindHelmRepository   = "HelmRepository"
	KindGitRepository    = "GitRepository"
	KindOCIRepository    = "OCIRepository"
	KindBucket           = "Bucket"
	KindExternalArtifact = "ExternalArtifact"
	KindKustomization    = "Kustomization"
	KindSecret           = "Secret"
	KindLease            = "Lease"
	KindDeployment       = "Deployment"
	KindStatefulSet      = "StatefulSet"
	KindDaemonSet        = "DaemonSet"
)

// Class is the category of a watched kind, which determines the type that its objects decode into.
type Class int

// Class values. The zero value is for a kind that is not in Kinds.
const (
	ReleaseClass Class = iota + 1
	SourceClass
	RecordClass
	ControllerClass
	LeaderClass
	KustomizationClass
	// WorkloadClass is not in Kinds, because a Deployment can also be a controller. WatchKey.Workloads selects it.
	WorkloadClass
	// CustomResourceClass is not in Kinds either. Its watch keys come from inventories.
	CustomResourceClass
)

// Kind describes the API resource and the Class of a watched kind.
type Kind struct {
	Class         Class
	Group, Plural string
	// Versions are newest first.
	Versions []string
	// Selector is an optional label selector for list and watch requests.
	Selector string
}

const (
	helmGroup      = "helm.toolkit.fluxcd.io"
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	// RecordSelector selects Helm's Secrets.
	RecordSelector = "owner=helm"
)

// Kinds lists the kinds that hrtop watches and reads from files.
var Kinds = map[string]Kind{
	KindHelmRelease: {
		Class: ReleaseClass, Group: helmGroup, Plural: "helmreleases", Versions: []string{"v2", "v2beta2", "v2beta1"},
	},
	KindHelmChart: {
		Class: SourceClass, Group: sourceGroup, Plural: "helmcharts", Versions: []string{"v1", "v1beta2", "v1beta1"},
	},
	KindHelmRepository: {
		Class: SourceClass, Group: sourceGroup, Plural: "helmrepositories",
		Versions: []string{"v1", "v1beta2", "v1beta1"},
	},
	KindGitRepository: {
		Class: SourceClass, Group: sourceGroup, Plural: "gitrepositories",
		Versions: []string{"v1", "v1beta2", "v1beta1"},
	},
	KindBucket: {
		Class: SourceClass, Group: sourceGroup, Plural: "buckets", Versions: []string{"v1", "v1beta2", "v1beta1"},
	},
	KindOCIRepository: {
		Class: SourceClass, Group: sourceGroup, Plural: "ocirepositories", Versions: []string{"v1", "v1beta2"},
	},
	KindExternalArtifact: {
		Class: SourceClass, Group: sourceGroup, Plural: "externalartifacts", Versions: []string{"v1"},
	},
	KindKustomization: {
		Class: KustomizationClass, Group: kustomizeGroup, Plural: "kustomizations", Versions: []string{"v1", "v1beta2"},
	},
	KindSecret: {Class: RecordClass, Plural: "secrets", Versions: []string{"v1"}, Selector: RecordSelector},
	KindDeployment: {
		Class: ControllerClass, Group: "apps", Plural: "deployments", Versions: []string{"v1"},
		Selector: ControllerSelector,
	},
	KindLease: {Class: LeaderClass, Group: "coordination.k8s.io", Plural: "leases", Versions: []string{"v1"}},
}

// ListKinds returns the sorted names of the kinds that belong to classes.
func ListKinds(classes ...Class) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(Kinds)), func(name string) bool {
		return !slices.Contains(classes, Kinds[name].Class)
	})
}

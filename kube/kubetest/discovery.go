package kubetest

import (
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

const (
	accessReviewKind      = "SelfSubjectAccessReview"
	localAccessReviewKind = "LocalSubjectAccessReview"
	selfReviewKind        = "SelfSubjectReview"
)

var serverVersion = version.Info{Major: "1", Minor: "33", GitVersion: "v1.33.0"}

// servedKind is a kind and its only served version.
type servedKind struct {
	apiVersion, name, plural string
	namespaced               bool
}

// servedKinds is the subset of the API that hrtop reads.
var servedKinds = []servedKind{
	{"v1", "ConfigMap", "configmaps", true},
	{"v1", "Event", "events", true},
	{"v1", "Namespace", "namespaces", false},
	{"v1", "PersistentVolumeClaim", "persistentvolumeclaims", true},
	{"v1", "Pod", "pods", true},
	{"v1", "Secret", "secrets", true},
	{"v1", "Service", "services", true},
	{"v1", "ServiceAccount", "serviceaccounts", true},
	{"apps/v1", "DaemonSet", "daemonsets", true},
	{"apps/v1", "Deployment", "deployments", true},
	{"apps/v1", "ReplicaSet", "replicasets", true},
	{"apps/v1", "StatefulSet", "statefulsets", true},
	{"authentication.k8s.io/v1", selfReviewKind, "selfsubjectreviews", false},
	{"authorization.k8s.io/v1", accessReviewKind, "selfsubjectaccessreviews", false},
	{"authorization.k8s.io/v1", localAccessReviewKind, "localsubjectaccessreviews", true},
	{"autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", true},
	{"batch/v1", "Job", "jobs", true},
	{"coordination.k8s.io/v1", "Lease", "leases", true},
	{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", true},
	{"helm.toolkit.fluxcd.io/v2", "HelmRelease", "helmreleases", true},
	{"kustomize.toolkit.fluxcd.io/v1", "Kustomization", "kustomizations", true},
	{"source.toolkit.fluxcd.io/v1", "Bucket", "buckets", true},
	{"source.toolkit.fluxcd.io/v1", "ExternalArtifact", "externalartifacts", true},
	{"source.toolkit.fluxcd.io/v1", "GitRepository", "gitrepositories", true},
	{"source.toolkit.fluxcd.io/v1", "HelmChart", "helmcharts", true},
	{"source.toolkit.fluxcd.io/v1", "HelmRepository", "helmrepositories", true},
	{"source.toolkit.fluxcd.io/v1", "OCIRepository", "ocirepositories", true},
}

func findKind(match func(servedKind) bool) (servedKind, bool) {
	if i := slices.IndexFunc(servedKinds, match); i >= 0 {
		return servedKinds[i], true
	}
	return servedKind{}, false
}

func (k servedKind) getGVK() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(k.apiVersion, k.name)
}

func (k servedKind) getGroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.getGVK().Group, Resource: k.plural}
}

func (k servedKind) listVerbs() []string {
	if k.name == accessReviewKind || k.name == localAccessReviewKind || k.name == selfReviewKind {
		return []string{"create"}
	}
	return []string{"create", "delete", "get", "list", "patch", "watch"}
}

// getBasePath returns the URL path of the kind's group version.
func (k servedKind) getBasePath() string {
	if strings.Contains(k.apiVersion, "/") {
		return path.Join("/apis", k.apiVersion)
	}
	return path.Join("/api", k.apiVersion)
}

// findDiscoveryDocument returns the discovery document at urlPath.
func findDiscoveryDocument(urlPath string) (runtime.Object, bool) {
	switch urlPath {
	case "/api":
		return &metav1.APIVersions{Kind: "APIVersions", Versions: []string{"v1"}}, true
	case "/apis":
		return listAPIGroups(), true
	}
	list := &metav1.APIResourceList{APIVersion: "v1", Kind: "APIResourceList"}
	for _, k := range servedKinds {
		if k.getBasePath() == urlPath {
			list.GroupVersion = k.apiVersion
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Name: k.plural, Kind: k.name, Namespaced: k.namespaced, Verbs: k.listVerbs(),
			})
		}
	}
	return list, len(list.APIResources) > 0
}

func listAPIGroups() *metav1.APIGroupList {
	list := &metav1.APIGroupList{APIVersion: "v1", Kind: "APIGroupList"}
	for _, k := range servedKinds {
		gvk := k.getGVK()
		hasGroupName := func(group metav1.APIGroup) bool { return group.Name == gvk.Group }
		if gvk.Group != "" && !slices.ContainsFunc(list.Groups, hasGroupName) {
			groupVersion := metav1.GroupVersionForDiscovery{GroupVersion: k.apiVersion, Version: gvk.Version}
			list.Groups = append(list.Groups, metav1.APIGroup{
				Name:             gvk.Group,
				Versions:         []metav1.GroupVersionForDiscovery{groupVersion},
				PreferredVersion: groupVersion,
			})
		}
	}
	return list
}

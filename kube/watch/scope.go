package watch

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"hrtop/model"
)

// Scope selects the releases of a Session and its initial watches. Referenced objects are watched in any namespace.
type Scope struct {
	// Namespaces is empty for all namespaces.
	Namespaces []string
	// FallbackNamespaces replace an empty Namespaces if the cluster-wide list is forbidden.
	FallbackNamespaces []string
	Selector           labels.Selector
	// Focus, if set, limits a live session to these HelmReleases and the objects that their findings depend on.
	Focus []model.Key
	// SingleRelease, if set, limits the watches to that HelmRelease and helm-controller's Deployment.
	SingleRelease *model.Key
	// DeferWatches delays the watches by up to maxWatchDelay, so that a short command on healthy releases opens no
	// watch.
	DeferWatches bool
	// WatchWorkloads counts the pods of every release after the initial lists.
	WatchWorkloads bool
	// SkipTracked omits the lists of workloads and custom resources, for a command that reports no verdict.
	SkipTracked bool
	// ShowSecrets disables masking in findings.
	ShowSecrets bool
	// StorageContexts maps HelmReleases with spec.kubeConfig to the context that stores their records.
	StorageContexts map[model.Key]string
}

// IncludesRelease reports whether a release matches Namespaces and Selector.
func (s Scope) IncludesRelease(release *model.Release) bool {
	if len(s.Namespaces) > 0 && !slices.Contains(s.Namespaces, release.ID.Namespace) {
		return false
	}
	if s.Selector == nil || s.Selector.Empty() {
		return true
	}
	return release.HelmRelease != nil && s.Selector.Matches(labels.Set(release.HelmRelease.Meta.Labels))
}

// Package clusterset opens the contexts or recordings that a command or the TUI uses. It handles logins, resolves
// release names, joins remote storage, and merges the changes of all clusters into one event stream. A single cluster
// is a Set of one.
package clusterset

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"hrtop/kube/snapshot"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/parallel"
)

// Set is an ordered, non-empty list of clusters. The list is immutable: the With methods return a new Set.
type Set struct {
	// ctx bounds the lifetime of every cluster's watches.
	ctx      context.Context
	options  Options
	clusters []*Cluster
	// previousClusters holds the live clusters of the Sets that this Set derives from, by context name.
	previousClusters map[string]*Cluster
	// keys are the release names of the Query, with their namespaces.
	keys []model.Key
}

// NewSet returns a Set of started clusters. options.Kube selects the kubeconfig for WithContexts and ConnectContext.
func NewSet(ctx context.Context, options Options, clusters ...*Cluster) *Set {
	if options.Notify == nil {
		options.Notify = func(string) {}
	}
	return &Set{ctx: ctx, options: options, clusters: clusters}
}

// Clusters returns the clusters in the order in which the user named them. Callers must not modify the slice.
func (s *Set) Clusters() []*Cluster { return s.clusters }

// IsMultiCluster reports whether the Set has more than one cluster.
func (s *Set) IsMultiCluster() bool { return len(s.clusters) > 1 }

// Keys returns the release names of the Query, with their namespaces.
func (s *Set) Keys() []model.Key { return s.keys }

// ListNames returns the name of each cluster.
func (s *Set) ListNames() []string { return listNames(s.clusters) }

func listNames(clusters []*Cluster) []string {
	names := make([]string, len(clusters))
	for i, cluster := range clusters {
		names[i] = cluster.Name()
	}
	return names
}

func joinNames(clusters []*Cluster) string { return strings.Join(listNames(clusters), ", ") }

// FindCluster returns the cluster with a context name, such as ID.Context, or nil.
func (s *Set) FindCluster(name string) *Cluster {
	index := slices.IndexFunc(s.clusters, func(cluster *Cluster) bool { return cluster.Name() == name })
	if index < 0 {
		return nil
	}
	return s.clusters[index]
}

func (s *Set) filterClusters(predicate func(*Cluster) bool) []*Cluster {
	return slices.DeleteFunc(slices.Clone(s.clusters), func(cluster *Cluster) bool { return !predicate(cluster) })
}

// GetCachedRelease returns a cached release without waiting for its details, or nil.
func (s *Set) GetCachedRelease(id model.ID) *model.Release {
	if cluster := s.FindCluster(id.Context); cluster != nil {
		return cluster.GetCachedRelease(id)
	}
	return nil
}

// GetReleases calls Cluster.GetReleases concurrently for the clusters of ids. The result has the order of ids.
func (s *Set) GetReleases(ctx context.Context, ids []model.ID, level DetailLevel) ([]*model.Release, error) {
	releases := make([]*model.Release, len(ids))
	errs := make([]error, len(s.clusters))
	parallel.ForEach(len(s.clusters), len(s.clusters), func(i int) {
		var indexes []int
		var clusterIDs []model.ID
		for index, id := range ids {
			if id.Context == s.clusters[i].Name() {
				indexes = append(indexes, index)
				clusterIDs = append(clusterIDs, id)
			}
		}
		if len(clusterIDs) == 0 {
			return
		}
		var clusterReleases []*model.Release
		clusterReleases, errs[i] = s.clusters[i].GetReleases(ctx, clusterIDs, level)
		for resultIndex, release := range clusterReleases {
			releases[indexes[resultIndex]] = release
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return releases, nil
}

// ForEachCluster calls run concurrently for each cluster whose Err is nil, and stores the result as that cluster's Err.
// It returns the error only if the Set has one cluster. The Set must not be used concurrently with this call.
func (s *Set) ForEachCluster(run func(index int, cluster *Cluster) error) error {
	parallel.ForEach(len(s.clusters), len(s.clusters), func(i int) {
		cluster := s.clusters[i]
		if cluster.err != nil {
			return
		}
		if err := run(i, cluster); err != nil {
			cluster.markFailed(err)
		}
	})
	if s.IsMultiCluster() {
		return nil
	}
	return s.clusters[0].err
}

// WriteSnapshot writes the caches of all clusters in the format of hrtop snapshot.
func (s *Set) WriteSnapshot(out io.Writer) error {
	sessions := make([]*watch.Session, len(s.clusters))
	for i, cluster := range s.clusters {
		sessions[i] = cluster.Session
	}
	return snapshot.Write(out, sessions...)
}

package clusterset

import (
	"maps"
	"slices"

	"hrtop/kube"
	"hrtop/kube/watch"
)

// ListContexts returns the names of the kubeconfig's contexts.
func (s *Set) ListContexts() ([]string, error) { return s.options.Kube.ListContexts() }

// CanSwitchContext reports whether this Set or a predecessor has a live cluster.
func (s *Set) CanSwitchContext() bool {
	return len(s.previousClusters) > 0 || slices.ContainsFunc(s.clusters, (*Cluster).IsLive)
}

// deriveSet returns a copy of s with clusters. The caller must close the clusters that are no longer used.
func (s *Set) deriveSet(clusters []*Cluster) *Set {
	next := &Set{ctx: s.ctx, options: s.options, clusters: clusters, previousClusters: map[string]*Cluster{}}
	maps.Copy(next.previousClusters, s.previousClusters)
	for _, cluster := range s.filterClusters((*Cluster).IsLive) {
		next.previousClusters[cluster.Name()] = cluster
	}
	return next
}

// WithNamespaces returns a Set of new, started clusters that are scoped to namespaces. An empty slice selects all
// namespaces.
func (s *Set) WithNamespaces(namespaces []string) *Set {
	clusters := make([]*Cluster, len(s.clusters))
	for i, oldCluster := range s.clusters {
		cluster := &Cluster{
			parentCtx: s.ctx, client: oldCluster.client, recording: oldCluster.recording, paths: oldCluster.paths,
		}
		cluster.scope = oldCluster.copyScope()
		cluster.scope.Namespaces = sortUnique(namespaces)
		clusters[i] = cluster.startSession()
	}
	return s.deriveSet(clusters)
}

// WithContexts returns a Set of new, started clusters with the namespaces of the first current cluster. Credential
// plugins run non-interactively.
func (s *Set) WithContexts(names []string) *Set {
	clusters := make([]*Cluster, len(names))
	for i, name := range names {
		client, err := s.newClient(name)
		cluster := newNonInteractiveCluster(s.ctx, name, client, err)
		cluster.scope = s.deriveScope(cluster)
		cluster.scope.Namespaces = s.clusters[0].scope.Namespaces
		clusters[i] = cluster.startSession()
	}
	return s.deriveSet(clusters)
}

// ConnectContext reads the kubeconfig again and returns an unstarted cluster, for Cluster.Login and then WithCluster.
func (s *Set) ConnectContext(name string) (*Cluster, error) {
	client, err := s.newClient(name)
	if err != nil {
		return nil, err
	}
	return &Cluster{parentCtx: s.ctx, client: client}, nil
}

// WithCluster starts cluster, a result of ConnectContext, and returns a Set in which cluster replaces the entry of the
// same name. If exclusive is set or there is no such entry, the new Set contains only cluster.
func (s *Set) WithCluster(cluster *Cluster, exclusive bool) *Set {
	cluster.scope = s.deriveScope(cluster)
	cluster.startSession()
	index := slices.Index(s.ListNames(), cluster.Name())
	if exclusive || index < 0 {
		return s.deriveSet([]*Cluster{cluster})
	}
	clusters := slices.Clone(s.clusters)
	clusters[index] = cluster
	return s.deriveSet(clusters)
}

// newClient reuses the flags of a previously opened context, and fails if that context's server has changed.
func (s *Set) newClient(name string) (*kube.Client, error) {
	if current := s.FindCluster(name); current != nil && current.IsLive() {
		return current.client.Reconnect()
	}
	if previous := s.previousClusters[name]; previous != nil {
		return previous.client.Reconnect()
	}
	return kube.Connect(s.options.Kube.WithContextName(name))
}

// deriveScope keeps the scope of a context that is open. Any other context starts with all namespaces.
func (s *Set) deriveScope(cluster *Cluster) watch.Scope {
	if current := s.FindCluster(cluster.Name()); current != nil {
		return current.copyScope()
	}
	scope := s.clusters[0].copyScope()
	scope.Namespaces = nil
	scope.StorageContexts = nil
	scope.FallbackNamespaces = nil
	if previous := s.previousClusters[cluster.Name()]; previous != nil {
		scope.StorageContexts = previous.copyScope().StorageContexts
	}
	if cluster.IsLive() {
		scope.FallbackNamespaces = []string{cluster.getDefaultNamespace()}
	}
	return scope
}

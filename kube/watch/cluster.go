package watch

import (
	"context"
	"time"

	"hrtop/kube"
	"hrtop/kube/inspect"
	"hrtop/model"
)

// maxWatchDelay is the maximum delay between the lists and the watches under Scope.DeferWatches.
const maxWatchDelay = 500 * time.Millisecond

// clusterSource synchronizes a store with a live cluster, using one feed for each watch key.
type clusterSource struct {
	store  *store
	client *kube.Client
	prober prober

	feeds map[model.WatchKey]*feed
	// clusters maps remote storage contexts to their access. The key "" is the session's own cluster.
	clusters map[string]*ClusterAccess
	// referencedKinds are the source kinds that at least one release references.
	referencedKinds                map[string]bool
	usesFallback, watchesWorkloads bool
	// Each feed waits between its list and its watch until deferralCtx is done.
	deferralCtx  context.Context
	startWatches context.CancelFunc
}

// StartLive starts a Session that watches a cluster until ctx ends.
func StartLive(ctx context.Context, client *kube.Client, scope Scope) *Session {
	inspector := inspect.New(client)
	source := &clusterSource{
		store:           newStore(ctx, client.Context, scope),
		client:          client,
		feeds:           map[model.WatchKey]*feed{},
		referencedKinds: map[string]bool{},
		clusters:        map[string]*ClusterAccess{"": {API: client, Records: inspector, Objects: inspector}},
	}
	source.deferralCtx, source.startWatches = context.WithTimeout(source.store.ctx, maxWatchDelay)
	if !scope.DeferWatches {
		source.startWatches()
	}
	if len(scope.Focus) > 0 {
		source.store.cache.SetReleaseFilter(scope.Focus)
	}
	source.store.applyUpdate(source.startInitialFeeds)
	return startSession(source.store, source, client)
}

func (s *clusterSource) getTime() time.Time   { return s.client.Now() }
func (s *clusterSource) canReadObjects() bool { return true }

func (s *clusterSource) onReleaseChanged(release *model.Release) {
	// A finding can be transient, and only later watch events can clear it.
	if len(release.Findings) > 0 || release.InGracePeriod {
		s.startWatches()
	}
	for _, link := range release.Chain {
		s.referencedKinds[link.Ref.Kind] = true
	}
	if len(release.ParentKustomizations) > 0 {
		s.referencedKinds[model.KindKustomization] = true
	}
	if s.watchesWorkloads && len(s.store.scope.Namespaces) > 0 && s.store.scope.IncludesRelease(release) {
		s.startWorkloadFeeds(release.GetTargetNamespace())
	}
}

// onListsLoaded starts the workload feeds, which the first frame does not wait for.
func (s *clusterSource) onListsLoaded() {
	if !s.store.scope.WatchWorkloads || s.watchesWorkloads {
		return
	}
	s.watchesWorkloads = true
	if len(s.store.scope.Namespaces) == 0 {
		s.startWorkloadFeeds("")
		return
	}
	for release := range s.store.cache.AllReleases {
		s.onReleaseChanged(release)
	}
}

func (s *clusterSource) startWorkloadFeeds(namespace string) {
	for _, kind := range model.WorkloadKinds {
		s.openKey(model.WatchKey{Kind: kind, Namespace: namespace, Workloads: true})
	}
}

// releaseKinds are HelmReleases, Helm's records, sources and Kustomizations.
var releaseKinds = model.ListKinds(model.ReleaseClass, model.RecordClass, model.SourceClass, model.KustomizationClass)

// startInitialFeeds starts the feeds of the scope concurrently, so that startup takes one round trip.
func (s *clusterSource) startInitialFeeds() {
	s.openKey(model.WatchKey{Kind: model.KindDeployment})
	if key := s.store.scope.SingleRelease; key != nil {
		s.openKey(model.WatchKey{Kind: model.KindHelmRelease, Namespace: key.Namespace, Name: key.Name})
		return
	}
	namespaces := s.store.scope.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	kinds := releaseKinds
	if s.store.cache.HasReleaseFilter() {
		kinds = []string{model.KindHelmRelease}
		// The storage namespace is usually the HelmRelease's. The diagnosis requests other objects by name.
		for _, key := range s.store.scope.Focus {
			s.openKey(model.WatchKey{Kind: model.KindSecret, Namespace: key.Namespace})
		}
	}
	for _, namespace := range namespaces {
		for _, kind := range kinds {
			s.openKey(model.WatchKey{Kind: kind, Namespace: namespace})
		}
		// A command waits for the workloads, so their lists are part of the first round trip.
		if s.store.scope.DeferWatches && !s.store.cache.HasReleaseFilter() {
			s.startWorkloadFeeds(namespace)
		}
	}
	for _, name := range model.UnshardedLeaseNames {
		s.openKey(model.WatchKey{Kind: model.KindLease, Name: name})
	}
}

// isControllerKey reports whether a key covers helm-controller's own Deployments or Leases.
func isControllerKey(watchKey model.WatchKey) bool {
	return watchKey.GetClass() == model.LeaderClass || watchKey.GetClass() == model.ControllerClass
}

// fallBackToNamespaces replaces a forbidden cluster-wide list with namespaced ones.
func (s *clusterSource) fallBackToNamespaces(deniedKey model.WatchKey) {
	scope := &s.store.scope
	switch {
	case deniedKey.Namespace != "" || deniedKey.TracksObjects():
	case isControllerKey(deniedKey):
		deniedKey.Namespace = "flux-system"
		s.openKey(deniedKey)
	case deniedKey.Kind == model.KindHelmRelease && len(scope.FallbackNamespaces) > 0 && len(scope.Namespaces) == 0:
		scope.Namespaces = scope.FallbackNamespaces
		s.usesFallback = true
		s.startInitialFeeds()
	}
}

// openKey starts a feed, unless the key has one.
func (s *clusterSource) openKey(watchKey model.WatchKey) {
	isNamedHelmRelease := watchKey.Kind == model.KindHelmRelease && watchKey.Name != ""
	switch {
	case s.feeds[watchKey] != nil:
		return
	case watchKey.TracksObjects() && (s.store.scope.SkipTracked || s.store.scope.SingleRelease != nil):
		visibility := model.Visibility{State: model.NotRead, Reason: "the command does not read it"}
		s.store.cache.SetVisibility(watchKey, visibility)
		return
	case s.store.scope.SingleRelease != nil && watchKey.Kind != model.KindDeployment && !isNamedHelmRelease:
		s.store.cache.SetVisibility(watchKey, model.Visibility{
			State: model.NotRead, Reason: "a suspend does not read it",
		})
		return
	}
	access, err := s.connectCluster(watchKey.Cluster)
	if err != nil {
		s.store.cache.SetVisibility(watchKey, model.Visibility{State: model.Unreadable, Reason: err.Error()})
		return
	}
	ctx, stop := context.WithCancel(s.store.ctx)
	f := &feed{source: s, client: access.API.(*kube.Client), watchKey: watchKey, stop: stop}
	s.feeds[watchKey] = f
	s.store.cache.SetVisibility(watchKey, f.visibility)
	s.store.startGoroutine(func() { f.runWatchLoop(ctx) })
}

// closeCoveredFeeds stops the feeds within coveringKey, since two watches of one object would deliver its versions out
// of order.
func (s *clusterSource) closeCoveredFeeds(coveringKey model.WatchKey) {
	for watchKey, f := range s.feeds {
		if watchKey != coveringKey && coveringKey.Covers(watchKey) {
			f.stop()
			delete(s.feeds, watchKey)
			s.store.cache.DeleteVisibility(watchKey)
		}
	}
}

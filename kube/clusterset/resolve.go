package clusterset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/parallel"
)

// ResolveNames logs in, starts the watches that query requires, and returns the selected releases of all clusters.
// In a multi-cluster Set, the failure of one cluster is not an error: Cluster.Err reports it.
// Call either ResolveNames or Start, once.
func (s *Set) ResolveNames(ctx context.Context, query Query) ([]model.ID, error) {
	if err := s.applyQuery(query); err != nil {
		return nil, err
	}
	err := s.ForEachCluster(func(_ int, cluster *Cluster) error { return s.loadCluster(ctx, cluster, query) })
	if err != nil {
		return nil, err
	}
	if s.IsMultiCluster() {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		s.joinRemoteStorage(ctx)
		if err := s.checkQueryMatches(ctx); err != nil {
			return nil, err
		}
	}
	var ids []model.ID
	for _, cluster := range s.clusters {
		ids = append(ids, cluster.selectedIDs...)
	}
	return ids, nil
}

// ResolveConcurrently is ResolveNames without the wait for the slowest cluster: it calls run for each cluster as soon
// as that cluster has loaded or failed. It returns an error if query is invalid or matches nothing.
func (s *Set) ResolveConcurrently(ctx context.Context, query Query, run func(index int, cluster *Cluster)) error {
	if err := s.applyQuery(query); err != nil {
		return err
	}
	parallel.ForEach(len(s.clusters), len(s.clusters), func(i int) {
		cluster := s.clusters[i]
		if err := s.loadCluster(ctx, cluster, query); err != nil {
			cluster.markFailed(err)
		}
		if s.IsMultiCluster() {
			// Remote storage is not joined, so an unclaimed Helm release may belong to another cluster's HelmRelease.
			cluster.selectedIDs = slices.DeleteFunc(cluster.selectedIDs, func(id model.ID) bool { return id.Unclaimed })
		}
		run(i, cluster)
	})
	if len(s.keys) > 0 {
		return s.checkQueryMatches(ctx)
	}
	if !slices.ContainsFunc(s.clusters, func(cluster *Cluster) bool { return len(cluster.selectedIDs) > 0 }) {
		return ErrNoMatch
	}
	return nil
}

// Start starts the watches of IntentMonitor without waiting for them, and parses names for Keys. A single cluster logs
// in first. In a multi-cluster Set, Status reports ErrLogin instead.
func (s *Set) Start(ctx context.Context, names []string) error {
	if err := s.applyQuery(Query{Names: names, Intent: IntentMonitor}); err != nil {
		return err
	}
	if !s.IsMultiCluster() {
		if err := s.clusters[0].Login(ctx); err != nil {
			return err
		}
	}
	for _, cluster := range s.clusters {
		cluster.startSession()
	}
	return nil
}

// loginMutex serializes the terminal access of credential plugins.
var loginMutex sync.Mutex

// loadCluster logs in and sets cluster.selectedIDs. In a multi-cluster Set, a credential plugin runs interactively only
// after a non-interactive attempt has failed.
func (s *Set) loadCluster(ctx context.Context, cluster *Cluster, query Query) error {
	if !s.IsMultiCluster() {
		if err := cluster.Login(ctx); err != nil {
			return err
		}
		return s.selectReleases(ctx, cluster, query)
	}
	err := s.selectReleases(ctx, cluster, query)
	if !errors.Is(err, ErrLogin) || !cluster.UsesPlugin() || !isTerminal(s.options.Stdin) {
		return err
	}
	cluster.Close()
	client, err := cluster.client.Reconnect()
	if err != nil {
		return err
	}
	cluster.client, cluster.getUser = client, nil
	loginMutex.Lock()
	s.sendNotice(cluster, "logging in")
	err = cluster.Login(ctx)
	loginMutex.Unlock()
	if err != nil {
		return err
	}
	return s.selectReleases(ctx, cluster, query)
}

func (s *Set) sendNotice(cluster *Cluster, message string) {
	if s.IsMultiCluster() {
		message = cluster.Name() + ": " + message
	}
	s.options.Notify(message)
}

// selectReleases starts the cluster, waits for its lists, and sets cluster.selectedIDs.
func (s *Set) selectReleases(ctx context.Context, cluster *Cluster, query Query) (err error) {
	s.notifyRecordingTime(cluster)
	cluster.startSession()
	if query.Intent.isWrite() && !s.IsMultiCluster() {
		go cluster.GetUser() // The request runs concurrently with the lists.
	}
	for _, key := range s.keys {
		cluster.RetainDetails(query.Prefetch, cluster.BuildID(key))
	}
	if err := cluster.WaitLoaded(ctx); err != nil {
		return err
	}
	if len(s.keys) == 0 {
		for _, release := range cluster.ListReleases() {
			if query.IncludeUnmanaged || release.HelmRelease != nil {
				cluster.selectedIDs = append(cluster.selectedIDs, release.ID)
			}
		}
		return s.checkRequestedNamespaces(ctx, cluster)
	}
	cluster.selectedIDs, err = s.resolveKeys(ctx, cluster, query)
	if err != nil || cluster.scope.SingleRelease == nil {
		return err
	}
	if release := cluster.GetCachedRelease(cluster.selectedIDs[0]); release == nil || !release.ActionInProgress {
		return nil
	}
	// A suspend can cancel the action in progress, so its plan needs the records and objects too.
	query.Intent = IntentWrite
	cluster.scope.SingleRelease = nil
	s.limitScope(cluster, query.Intent)
	return s.selectReleases(ctx, cluster, query)
}

// notifyRecordingTime reports the time that is assumed for an undated recording, since the age of a lock depends on it.
func (s *Set) notifyRecordingTime(cluster *Cluster) {
	if cluster.IsLive() || !cluster.recording.Undated || time.Since(cluster.recording.Now) <= time.Minute {
		return
	}
	assumedTime := cluster.recording.Now
	s.sendNotice(cluster, fmt.Sprintf("judged as of the newest time in the file, %s UTC, %s",
		assumedTime.UTC().Format("2006-01-02 15:04"), model.FormatRelativeTime(assumedTime, time.Now())))
}

func (s *Set) resolveKeys(ctx context.Context, cluster *Cluster, query Query) (ids []model.ID, err error) {
	for _, key := range s.keys {
		_, isVisible := cluster.LookupHelmRelease(key)
		switch {
		case isVisible && query.AllowMissing:
			ids = append(ids, cluster.BuildID(key))
		case isVisible && s.IsMultiCluster() && !cluster.mayHaveRelease(ctx, key):
		default:
			id, err := cluster.ResolveKey(ctx, key)
			if err != nil {
				return nil, err
			}
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// loadAllReleases lists every release, which is required to establish that a Helm release has no HelmRelease.
func (c *Cluster) loadAllReleases(ctx context.Context) error {
	return c.ReadFullCache(ctx, func(*diagnose.ObjectCache) {})
}

// mayHaveRelease is false if the cluster is known to have neither a HelmRelease nor an unclaimed Helm release of key.
func (c *Cluster) mayHaveRelease(ctx context.Context, key model.Key) bool {
	hasRecords := c.queryCache(func(cache *diagnose.ObjectCache) bool { return cache.HasRecords(key) })
	if c.FindRelease(key) == nil && hasRecords && c.loadAllReleases(ctx) != nil {
		return true
	}
	return c.FindRelease(key) != nil
}

// ResolveKey returns the ID of the HelmRelease of key, or else that of the unclaimed Helm release.
// If there is neither, the error suggests a similar name.
func (c *Cluster) ResolveKey(ctx context.Context, key model.Key) (model.ID, error) {
	if c.FindRelease(key) == nil {
		if err := c.loadAllReleases(ctx); err != nil {
			return model.ID{}, err
		}
	}
	if release := c.FindRelease(key); release != nil {
		return release.ID, nil
	}
	if deniedReasons := c.Status().DeniedReasons; len(deniedReasons) > 0 {
		return model.ID{}, fmt.Errorf("cannot see %s: %s", key, strings.Join(deniedReasons, "; "))
	}
	notFoundErr := fmt.Errorf("%s has no release %s", c.DisplayName(), key)
	if suggestions := c.listSuggestions(key); len(suggestions) > 0 {
		return model.ID{}, fmt.Errorf("%w; did you mean %s?", notFoundErr, suggestions[0])
	}
	if unknown := c.CheckNamespaces(ctx, []string{key.Namespace}); len(unknown) > 0 {
		return model.ID{}, fmt.Errorf("%w: %w", notFoundErr, unknown[0])
	}
	return model.ID{}, notFoundErr
}

// checkRequestedNamespaces fails for a namespace that does not exist, which would otherwise count as healthy.
func (s *Set) checkRequestedNamespaces(ctx context.Context, cluster *Cluster) error {
	if s.IsMultiCluster() {
		return nil // checkQueryMatches requires each namespace in only one cluster.
	}
	var namespaceErrors []error
	for _, unknown := range cluster.CheckNamespaces(ctx, cluster.scope.Namespaces) {
		if unknown.CheckErr != nil {
			s.sendNotice(cluster, unknown.Error())
		} else {
			namespaceErrors = append(namespaceErrors, unknown)
		}
	}
	// One config file is used with many clusters, so only one of DefaultNamespaces must exist.
	if len(s.options.Namespaces) == 0 && len(namespaceErrors) < len(cluster.scope.Namespaces) {
		for _, err := range namespaceErrors {
			s.sendNotice(cluster, err.Error())
		}
		return nil
	}
	return errors.Join(namespaceErrors...)
}

// checkQueryMatches fails for a name or a namespace of -n that no cluster has, unless a cluster failed to load.
func (s *Set) checkQueryMatches(ctx context.Context) error {
	if slices.ContainsFunc(s.clusters, func(cluster *Cluster) bool { return cluster.err != nil }) {
		return nil
	}
	for _, key := range s.keys {
		if len(s.findClustersWithRelease(key)) == 0 {
			return fmt.Errorf("none of %s has a release %s", joinNames(s.clusters), key)
		}
	}
	if len(s.keys) > 0 || len(s.options.Namespaces) == 0 {
		return nil
	}
	for _, namespace := range s.clusters[0].scope.Namespaces {
		mayHaveNamespace := func(cluster *Cluster) bool {
			unknown := cluster.CheckNamespaces(ctx, []string{namespace})
			return len(unknown) == 0 || unknown[0].CheckErr != nil
		}
		if !slices.ContainsFunc(s.clusters, mayHaveNamespace) {
			return fmt.Errorf("none of %s has a namespace %s", joinNames(s.clusters), namespace)
		}
	}
	return nil
}

// ListReleaseKeys returns the HelmRelease keys of the first cluster without starting a Session, for shell completion.
// It ignores the namespaces that cannot be listed.
func (s *Set) ListReleaseKeys(ctx context.Context) []model.Key {
	cluster := s.clusters[0]
	if s.applyQuery(Query{}) != nil {
		return nil
	}
	if !cluster.IsLive() {
		return cluster.listRecordedKeys()
	}
	keys, err := cluster.client.ListNames(ctx, model.WatchKey{Kind: model.KindHelmRelease})
	if err == nil {
		return keys
	}
	for _, namespace := range append(cluster.scope.Namespaces, cluster.getDefaultNamespace()) {
		namespaceKeys, _ := cluster.client.ListNames(ctx, model.WatchKey{
			Kind: model.KindHelmRelease, Namespace: namespace,
		})
		keys = append(keys, namespaceKeys...)
	}
	return keys
}

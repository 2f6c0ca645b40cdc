package clusterset_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/model"
)

// eventConsumer applies the events of a Set to a map, as the TUI does.
type eventConsumer struct {
	t        *testing.T
	next     func() (clusterset.Event, error, bool)
	releases map[model.ID]*model.Release
	statuses []clusterset.Status
}

func newEventConsumer(t *testing.T, set *clusterset.Set) *eventConsumer {
	next, stop := iter.Pull2(set.WatchEvents(newTestContext(t)))
	t.Cleanup(stop)
	return &eventConsumer{t: t, next: next, releases: map[model.ID]*model.Release{}}
}

func (c *eventConsumer) waitUntil(description string, condition func() bool) {
	c.t.Helper()
	for !condition() {
		event, err, _ := c.next()
		if err != nil {
			c.t.Fatalf("waiting for %s: %v; releases = %v", description, err, c.releases)
		}
		for _, release := range event.Changed {
			c.releases[release.ID] = release
		}
		for _, id := range event.Removed {
			delete(c.releases, id)
		}
		c.statuses = event.Statuses
	}
}

func startSet(t *testing.T, options clusterset.Options) *clusterset.Set {
	t.Helper()
	set := openSet(t, options)
	requireNoError(t, set.Start(t.Context(), nil))
	return set
}

// startHubAndSpoke splits the fixture: hub has its HelmRelease, with spec.kubeConfig, and spoke has its records.
func startHubAndSpoke(t *testing.T) (hub, spoke *kubetest.Server) {
	hub = kubetest.Start(t, fixtureName)
	hub.Patch("flux", hub.GetReleaseRef(), "spec: {kubeConfig: {secretRef: {name: spoke}}}")
	deleteRecords(hub)
	spoke = kubetest.Start(t, fixtureName)
	spoke.Delete(spoke.GetReleaseRef())
	return hub, spoke
}

func TestWatchEvents_MergesClusters(t *testing.T) {
	t.Parallel()
	first := kubetest.Start(t, fixtureName)
	second := kubetest.Start(t, fixtureName)
	consumer := newEventConsumer(t, startSet(t, newOptions(t, first, second, nil)))
	consumer.waitUntil("both releases and the error of context c", func() bool {
		return len(consumer.releases) == 2 && consumer.statuses[2].Err != nil
	})
	second.Patch("flux", second.GetReleaseRef(), "spec: {suspend: true}")
	key := first.GetReleaseRef().Key
	consumer.waitUntil("the suspension",
		func() bool { return consumer.releases[model.ID{Context: "b", Key: key}].IsSuspended() })
	first.Delete(first.GetReleaseRef())
	consumer.waitUntil("the removal", func() bool { return consumer.releases[model.ID{Context: "a", Key: key}] == nil })
}

func TestWatchEvents_EndsWhenClusterCloses(t *testing.T) {
	t.Parallel()
	set := startSet(t, clusterset.Options{Demo: true})
	var lastErr error
	for _, lastErr = range set.WatchEvents(newTestContext(t)) {
		set.Clusters()[0].Close()
	}
	if !errors.Is(lastErr, context.Canceled) {
		t.Errorf("last error = %v, expected %v", lastErr, context.Canceled)
	}
}

func TestWatchEvents_JoinsRemoteStorage(t *testing.T) {
	t.Parallel()
	hub, spoke := startHubAndSpoke(t)
	hubID := model.ID{Context: "a", Key: hub.GetReleaseRef().Key}
	spokeID := model.ID{Context: "b", Key: hubID.Key, Unclaimed: true}
	set := startSet(t, newOptions(t, hub, spoke))
	consumer := newEventConsumer(t, set)
	isJoined := func() bool {
		release := consumer.releases[hubID]
		return release != nil && len(release.Records) > 0 && consumer.releases[spokeID] == nil
	}
	consumer.waitUntil("the join", isJoined)
	if storage := set.FindCluster("a").DescribeStorageConnection(consumer.releases[hubID]); storage.Context != "b" {
		t.Errorf("storage connection = %+v, expected context b", storage)
	}

	hub.Delete(hub.GetReleaseRef())
	consumer.waitUntil("the spoke's release", func() bool { return consumer.releases[spokeID] != nil })
}

func TestResolveNames_JoinsRemoteStorage(t *testing.T) {
	t.Parallel()
	hub, spoke := startHubAndSpoke(t)
	set := openSet(t, newOptions(t, spoke, hub))
	cluster, id, err := set.ResolveName(t.Context(), clusterset.Query{Names: []string{releaseName}})
	requireNoError(t, err)
	release := cluster.GetCachedRelease(id)
	if id.Context != "b" || release.Cluster != "a" || len(release.Records) == 0 {
		t.Errorf("release = %+v, expected the HelmRelease of context b with the records of context a", release)
	}
}

func TestResolveNames_SkipsAmbiguousRemoteStorage(t *testing.T) {
	t.Parallel()
	hub, spoke := startHubAndSpoke(t)
	for name, servers := range map[string][]*kubetest.Server{"spokes": {hub, spoke, spoke}, "hubs": {hub, hub, spoke}} {
		set, ids := resolveQuery(t, newOptions(t, servers...), clusterset.Query{})
		isJoined := func(id model.ID) bool { return set.GetCachedRelease(id).Visibility.State != model.Remote }
		if slices.ContainsFunc(ids, isJoined) {
			t.Errorf("the storage was joined despite two %s", name)
		}
	}
}

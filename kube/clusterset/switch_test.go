package clusterset_test

import (
	"os"
	"slices"
	"testing"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/model"
)

func waitForReleases(t *testing.T, cluster *clusterset.Cluster) []*model.Release {
	t.Helper()
	requireNoError(t, cluster.WaitLoaded(t.Context()))
	return cluster.ListReleases()
}

func TestWithNamespaces_ChangesScope(t *testing.T) {
	t.Parallel()
	set := startSet(t, newOptions(t, kubetest.Start(t, fixtureName))).WithNamespaces([]string{"absent"})
	if releases := waitForReleases(t, set.Clusters()[0]); len(releases) != 0 {
		t.Errorf("releases in namespace absent = %v, expected none", releases)
	}
	if releases := waitForReleases(t, set.WithNamespaces(nil).Clusters()[0]); len(releases) != 1 {
		t.Errorf("releases in all namespaces = %v, expected one", releases)
	}
}

func TestWithContexts_RestoresStorageContext(t *testing.T) {
	t.Parallel()
	hub, spoke := startHubAndSpoke(t)
	options := newOptions(t, hub, spoke, nil)
	options.Contexts = []string{"a"}
	set := startSet(t, options)
	set.Clusters()[0].SetStorageContext(hub.GetReleaseRef().Key, "b")

	set = set.WithContexts([]string{"c"})
	if set.Clusters()[0].IsLive() || !set.CanSwitchContext() {
		t.Errorf("context c: IsLive() = %t, CanSwitchContext() = %t",
			set.Clusters()[0].IsLive(), set.CanSwitchContext())
	}
	if release := waitForReleases(t, set.WithContexts([]string{"a"}).Clusters()[0])[0]; release.Cluster != "b" {
		t.Errorf("storage context = %q, expected b", release.Cluster)
	}
}

func TestWithCluster_ReplacesOneCluster(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	set := startSet(t, newOptions(t, server, server))
	for exclusive, retainedClusters := range map[bool][]*clusterset.Cluster{false: set.Clusters()[:1], true: nil} {
		cluster, err := set.ConnectContext("b")
		requireNoError(t, err)
		actual := set.WithCluster(cluster, exclusive).Clusters()
		if !slices.Equal(actual, slices.Concat(retainedClusters, []*clusterset.Cluster{cluster})) {
			t.Errorf("exclusive = %t: %d clusters, expected %d and the new one",
				exclusive, len(actual), len(retainedClusters))
		}
		if releases := waitForReleases(t, cluster); len(releases) != 1 {
			t.Errorf("releases = %v, expected one", releases)
		}
	}
}

func TestConnect_RejectsChangedServer(t *testing.T) {
	t.Parallel()
	options := newOptions(t, kubetest.Start(t, fixtureName))
	set := startSet(t, options)
	replacement := newOptions(t, kubetest.Start(t, fixtureName))
	requireNoError(t, os.Rename(replacement.Kube.Kubeconfig, options.Kube.Kubeconfig))
	_, err := set.ConnectContext("a")
	expectError(t, err, "context a now points at")
}

func TestWithNamespaces_KeepsStorageContext(t *testing.T) {
	t.Parallel()
	hub, spoke := startHubAndSpoke(t)
	set := startSet(t, newOptions(t, hub, spoke))
	set.FindCluster("a").SetStorageContext(hub.GetReleaseRef().Key, "b")
	cluster := set.WithNamespaces([]string{fixtureName}).FindCluster("a")
	if release := waitForReleases(t, cluster)[0]; release.Cluster != "b" {
		t.Errorf("storage context = %q, expected b", release.Cluster)
	}
}

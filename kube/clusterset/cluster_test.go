package clusterset_test

import (
	"slices"
	"strings"
	"testing"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/model"
)

func TestRereadRelease_BypassesStaleCache(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	cluster, cachedRelease := loadRelease(t, server, clusterset.DetailRecords)
	defer server.PauseWatchCache()()
	server.Patch("flux", server.GetReleaseRef(), "spec: {suspend: true}")
	server.Delete(server.NewRef(model.KindSecret, cachedRelease.GetNewestRecord().Secret))

	freshRelease, err := cluster.RereadRelease(t.Context(), cachedRelease, true)
	requireNoError(t, err)
	if !freshRelease.IsSuspended() || freshRelease.ID != cachedRelease.ID ||
		len(freshRelease.Records) != len(cachedRelease.Records)-1 {
		t.Fatalf("release = %+v, expected it suspended and with one record less", freshRelease)
	}
	if !freshRelease.GetNewestRecord().IsReadable() || freshRelease.GetChartSource() == nil {
		t.Errorf("release = %+v, expected the cached payload and the chart source", freshRelease)
	}
	freshRelease, err = cluster.RereadRelease(t.Context(), cachedRelease, false)
	if err != nil || len(freshRelease.Records) != len(cachedRelease.Records) {
		t.Errorf("without records: release = %+v, error = %v, expected the cached records", freshRelease, err)
	}
	if cluster.GetCachedRelease(cachedRelease.ID).IsSuspended() {
		t.Error("RereadRelease modified the cache")
	}
	server.Delete(server.GetReleaseRef())
	freshRelease, err = cluster.RereadRelease(t.Context(), cachedRelease, true)
	if freshRelease != nil || err != nil {
		t.Errorf("after deletion: release = %+v, error = %v, expected nil", freshRelease, err)
	}
}

func TestCluster_FindsRelatedReleases(t *testing.T) {
	t.Parallel()
	cluster, release := loadRelease(t, kubetest.Start(t, "shared-release"), clusterset.DetailFindings)
	conflictingKeys := cluster.ListConflictingReleases(release.HelmRelease)
	if len(conflictingKeys) != 1 || conflictingKeys[0] == release.ID.Key || !cluster.WatchesAllNamespaces() {
		t.Fatalf("conflicting releases = %v, expected one other", conflictingKeys)
	}
	sameSourceKeys := cluster.ListReleasesWithSameSource(t.Context(), release)
	if !slices.Equal(sameSourceKeys, conflictingKeys) {
		t.Errorf("releases with the same source = %v, expected %v", sameSourceKeys, conflictingKeys)
	}
	if hr, isListed := cluster.LookupHelmRelease(conflictingKeys[0]); hr == nil || !isListed {
		t.Errorf("lookup of %s = %v, %t", conflictingKeys[0], hr, isListed)
	}
	if hr, isListed := cluster.LookupHelmRelease(model.Key{Namespace: "absent", Name: "absent"}); hr != nil ||
		!isListed {
		t.Errorf("lookup of an absent release = %v, %t, expected nil, true", hr, isListed)
	}
}

func TestListDependants_ReturnsBlockedRelease(t *testing.T) {
	t.Parallel()
	cluster, release := loadRelease(t, kubetest.Start(t, "dependency-blocked"), clusterset.DetailFindings)
	dependency := release.HelmRelease.ListDependencies()[0]
	dependants := cluster.ListDependents(dependency)
	if !slices.ContainsFunc(dependants, func(dependant *model.Release) bool { return dependant.ID == release.ID }) {
		t.Errorf("dependants of %s = %v, expected %s", dependency, dependants, release.ID)
	}
}

func TestCheckNamespaces_DistinguishesMisspeltFromEmpty(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	server.Put("kubectl", "{apiVersion: v1, kind: Namespace, metadata: {name: payments}}")
	liveCluster, _ := loadRelease(t, server, clusterset.DetailFindings)
	demoSet, _ := resolveQuery(t, clusterset.Options{Demo: true}, clusterset.Query{})
	for _, cluster := range []*clusterset.Cluster{liveCluster, demoSet.Clusters()[0]} {
		unknownNamespaces := cluster.CheckNamespaces(t.Context(), []string{"payments", "paymnets"})
		if len(unknownNamespaces) != 1 || unknownNamespaces[0].Namespace != "paymnets" {
			t.Fatalf("%s: unknown = %+v, expected paymnets", cluster.Name(), unknownNamespaces)
		}
		expectError(t, unknownNamespaces[0], "did you mean payments?")
		if namespaces := cluster.ListNamespaces(t.Context()); !slices.Contains(namespaces, "payments") {
			t.Errorf("%s: namespaces = %q, expected payments", cluster.Name(), namespaces)
		}
	}
	server.ForbidVerbs("namespaces")
	unknownNamespaces := liveCluster.CheckNamespaces(t.Context(), []string{"payments"})
	if len(unknownNamespaces) != 1 || unknownNamespaces[0].CheckErr == nil {
		t.Errorf("without permission: unknown = %+v, expected a check error", unknownNamespaces)
	}
}

func TestGetUser_IncludesClusterUser(t *testing.T) {
	t.Parallel()
	cluster, _ := loadRelease(t, kubetest.Start(t, fixtureName), clusterset.DetailFindings)
	if user := cluster.GetUser(); !strings.HasSuffix(user, " ("+kubetest.User+")") {
		t.Errorf("GetUser() = %q, expected the suffix (%s)", user, kubetest.User)
	}
}

package clusterset_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/model"
)

const allHelmReleasesPath = "/apis/helm.toolkit.fluxcd.io/v2/helmreleases"

func TestResolveNames_RejectsInvalidQuery(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		options  clusterset.Options
		name     string
		expected string
	}{
		{name: "a/b/c", expected: `invalid release name "b/c"`},
		{name: "A/b", expected: `invalid namespace "A"`},
		{options: clusterset.Options{AllNamespaces: true}, name: "api", expected: "write NS/api"},
		{options: clusterset.Options{Selector: "a=b"}, name: "web/cdn", expected: "not both"},
		{options: clusterset.Options{Selector: "a b"}, expected: "invalid --selector"},
		{options: clusterset.Options{StorageContexts: map[string]string{"api": "a"}}, expected: "NS/NAME=CONTEXT"},
		{options: clusterset.Options{Namespaces: []string{"paymnets"}}, expected: "did you mean payments?"},
		{name: "web/api", expected: "has no release web/api; did you mean orders/api?"},
		{name: "paymnets/absent", expected: "did you mean payments?"},
	} {
		testCase.options.Demo = true
		query := clusterset.Query{Names: strings.Fields(testCase.name)}
		_, err := openSet(t, testCase.options).ResolveNames(t.Context(), query)
		expectError(t, err, testCase.expected)
	}
}

func TestResolveNames_ListsOnlyWhatIntentRequires(t *testing.T) {
	t.Parallel()
	type requests struct{ listsAllHelmReleases, listsRecords bool }
	for _, testCase := range []struct {
		fixture  string
		intent   clusterset.Intent
		expected requests
	}{
		{fixtureName, clusterset.IntentDiagnose, requests{listsRecords: true}},
		{fixtureName, clusterset.IntentWrite, requests{listsAllHelmReleases: true, listsRecords: true}},
		{fixtureName, clusterset.IntentSuspend, requests{}},
		{"in-progress", clusterset.IntentSuspend, requests{listsAllHelmReleases: true, listsRecords: true}},
	} {
		server := kubetest.Start(t, testCase.fixture)
		query := clusterset.Query{Names: []string{server.Incident.Release}, Intent: testCase.intent}
		set, ids := resolveQuery(t, newOptions(t, server), query)
		actual := requests{server.CountRequests(allHelmReleasesPath) > 0, len(set.GetCachedRelease(ids[0]).Records) > 0}
		if actual != testCase.expected || server.CountRequests("/api/v1/secrets") > 0 {
			t.Errorf("intent %d on %s: %+v, expected %+v", testCase.intent, testCase.fixture, actual, testCase.expected)
		}
	}
}

func TestResolveNames_FindsUnmanagedReleaseByName(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	server.Delete(server.GetReleaseRef())
	options := newOptions(t, server, startEmptyServer(t))
	_, ids := resolveQuery(t, options, clusterset.Query{Names: []string{releaseName}})
	if len(ids) != 1 || !ids[0].Unclaimed {
		t.Errorf("named: ids = %+v, expected one unclaimed release", ids)
	}
	if _, ids := resolveQuery(t, options, clusterset.Query{}); len(ids) != 0 {
		t.Errorf("without IncludeUnmanaged: ids = %+v, expected none", ids)
	}
}

func TestResolveNames_FailsIfNoClusterMatches(t *testing.T) {
	t.Parallel()
	options := newOptions(t, startEmptyServer(t), startEmptyServer(t))
	_, err := openSet(t, options).ResolveNames(t.Context(), clusterset.Query{Names: []string{releaseName}})
	expectError(t, err, "none of a, b has a release "+releaseName)

	options.Namespaces = []string{"absent"}
	_, err = openSet(t, options).ResolveNames(t.Context(), clusterset.Query{})
	expectError(t, err, "none of a, b has a namespace absent")
}

func TestResolveNames_ToleratesMissingDefaultNamespace(t *testing.T) {
	t.Parallel()
	options := newOptions(t, kubetest.Start(t, fixtureName))
	options.DefaultNamespaces = []string{fixtureName, "absent"}
	var messages []string
	options.Notify = func(message string) { messages = append(messages, message) }
	_, ids := resolveQuery(t, options, clusterset.Query{})
	if len(ids) != 1 || !slices.Equal(messages, []string{"a has no namespace absent"}) {
		t.Errorf("ids = %v, messages = %q, expected one of each", ids, messages)
	}
}

func TestListSelections_RejectsAmbiguousTargets(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	namedQuery := clusterset.Query{Names: []string{releaseName}}
	for _, testCase := range []struct {
		lastServer *kubetest.Server
		query      clusterset.Query
		expected   string
	}{
		{server, namedQuery, "is in a, c; choose one"},
		{server, clusterset.Query{}, "selects releases in a, c"},
		{nil, namedQuery, "cannot tell whether c is meant too"},
	} {
		set, _ := resolveQuery(t, newOptions(t, server, startEmptyServer(t), testCase.lastServer), testCase.query)
		_, err := set.ListSelections(false)
		expectError(t, err, testCase.expected)

		selections, err := set.ListSelections(true)
		requireNoError(t, err)
		var actual []string
		for _, selection := range selections {
			actual = append(actual, fmt.Sprint(selection.Cluster.Name(), len(selection.IDs), selection.Err != nil))
		}
		expected := []string{"a1 false", "c1 false"}
		if testCase.lastServer == nil {
			expected[1] = "c0 true"
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("selections = %q, expected %q", actual, expected)
		}
	}
}

func TestListSelections_FailsWithoutMatch(t *testing.T) {
	t.Parallel()
	set, _ := resolveQuery(t, newOptions(t, startEmptyServer(t)), clusterset.Query{})
	if _, err := set.ListSelections(false); !errors.Is(err, clusterset.ErrNoMatch) {
		t.Errorf("error = %v, expected %v", err, clusterset.ErrNoMatch)
	}
}

func TestResolveName_LoadsEachClusterOnce(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	set := openSet(t, newOptions(t, startEmptyServer(t), server))
	cluster, id, err := set.ResolveName(t.Context(), clusterset.Query{Names: []string{releaseName}})
	requireNoError(t, err)
	if cluster.Name() != "b" || id != cluster.BuildID(server.GetReleaseRef().Key) {
		t.Errorf("cluster = %s, id = %+v, expected context b", cluster.Name(), id)
	}
	path := "/apis/helm.toolkit.fluxcd.io/v2/namespaces/" + fixtureName + "/helmreleases"
	if count := server.CountRequests(path); count < 1 || count > 2 {
		t.Errorf("%d requests for %s, expected one list and at most one watch", count, path)
	}
}

func TestResolveConcurrently_RunsForEveryCluster(t *testing.T) {
	t.Parallel()
	options := newOptions(t, kubetest.Start(t, fixtureName), nil)
	var releaseCount, failureCount atomic.Int32
	countResults := func(_ int, cluster *clusterset.Cluster) {
		releaseCount.Add(int32(len(cluster.SelectedIDs())))
		if cluster.Err() != nil {
			failureCount.Add(1)
		}
	}
	requireNoError(t, openSet(t, options).ResolveConcurrently(t.Context(), clusterset.Query{}, countResults))
	if releaseCount.Load() != 1 || failureCount.Load() != 1 {
		t.Errorf("%d releases and %d failures, expected one of each", releaseCount.Load(), failureCount.Load())
	}
	options.Selector = "team=nobody"
	err := openSet(t, options).ResolveConcurrently(t.Context(), clusterset.Query{}, countResults)
	if !errors.Is(err, clusterset.ErrNoMatch) {
		t.Errorf("error = %v, expected %v", err, clusterset.ErrNoMatch)
	}
}

func TestGetReleases_KeepsOrderAcrossClusters(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	set, ids := resolveQuery(t, newOptions(t, server, server), clusterset.Query{})
	ids = []model.ID{ids[1], {Context: "a", Name: "absent"}, ids[0]}
	releases, err := set.GetReleases(t.Context(), ids, clusterset.DetailFindings)
	requireNoError(t, err)
	if releases[0].ID != ids[0] || releases[1] != nil || releases[2].ID != ids[2] {
		t.Errorf("releases = %v, expected the order of %+v", releases, ids)
	}
}

func TestListReleaseKeys_ListsLiveAndRecordedNames(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	keys := openSet(t, newOptions(t, server)).ListReleaseKeys(t.Context())
	if !slices.Equal(keys, []model.Key{server.GetReleaseRef().Key}) {
		t.Errorf("live keys = %v, expected %s", keys, releaseName)
	}
	keys = openSet(t, clusterset.Options{Demo: true}).ListReleaseKeys(t.Context())
	if !slices.Contains(keys, model.Key{Namespace: "web", Name: "cdn"}) {
		t.Errorf("recorded keys = %v, expected web/cdn", keys)
	}
}

package watch_test

import (
	"fmt"
	"slices"
	"testing"

	"hrtop/kube/kubetest"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/diagnose"
)

func newFocusedHarness(t *testing.T, server *kubetest.Server) *harness {
	t.Helper()
	key := server.GetReleaseRef().Key
	return newHarness(t, server, watch.Scope{Namespaces: []string{key.Namespace}, Focus: []model.Key{key}})
}

// describeFindings omits the message text, which depends on the current time.
func (h *harness) describeFindings() (lines []string) {
	release := h.getRelease(watch.DetailRecords)
	if release == nil {
		return nil
	}
	for _, finding := range release.Findings {
		lines = append(lines, fmt.Sprint(
			finding.Code, finding.Severity, finding.Label, finding.Cause, finding.TransitiveCause, finding.Remedy))
	}
	return append(
		lines,
		fmt.Sprint(
			len(release.Chain), len(release.ParentKustomizations), release.ConflictingReleases, release.IsLoading(),
		),
	)
}

// listWatchKeys returns the keys whose visibility has one of states, or all keys if there are no states.
func (h *harness) listWatchKeys(states ...model.VisibilityState) (keys []model.WatchKey) {
	h.ReadLocked(func(cache *diagnose.ObjectCache, _ watch.Scope) {
		for key, visibility := range cache.Visibilities() {
			if len(states) == 0 || slices.Contains(states, visibility.State) {
				keys = append(keys, key)
			}
		}
	})
	return keys
}

func TestFocus_GivesSameFindingsAsFullCache(t *testing.T) {
	t.Parallel()
	for _, name := range kubetest.ListFixtures(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := kubetest.Start(t, name)
			actual := newFocusedHarness(t, server).describeFindings()
			expected := newHarness(t, server, watch.Scope{}).describeFindings()
			if !slices.Equal(actual, expected) {
				t.Errorf("findings with a focus = %q, expected %q", actual, expected)
			}
		})
	}
}

func TestFocus_AvoidsClusterWideLists(t *testing.T) {
	t.Parallel()
	h := newFocusedHarness(t, kubetest.Start(t, "git-push"))
	h.getRelease(watch.DetailRecords)
	for _, key := range h.listWatchKeys() {
		switch class := key.GetClass(); {
		case class == model.ControllerClass:
		case key.Name == "" && (key.Namespace == "" || (class != model.ReleaseClass && class != model.RecordClass)):
			t.Errorf("unexpected list of %+v", key)
		}
	}
}

func TestReadFullCache_ReplacesNamespacedWatches(t *testing.T) {
	t.Parallel()
	h := newFocusedHarness(t, kubetest.Start(t, "git-push"))
	origin := h.getRelease(watch.DetailFindings).Chain.Origin().Ref
	isSourceSuspended := func(release *model.Release) bool { return release.Chain.Origin().Source.Spec.Suspend }
	h.server.Patch("flux", origin, "spec: {suspend: true}")
	h.waitForRelease("a suspended source", isSourceSuspended)

	if err := h.ReadFullCache(h.ctx, func(*diagnose.ObjectCache) {}); err != nil {
		t.Fatal(err)
	}
	for _, key := range h.listWatchKeys() {
		if key.Namespace != "" {
			t.Errorf("%+v is still watched in addition to all namespaces", key)
		}
	}
	h.server.Patch("flux", origin, "spec: {suspend: null}")
	h.waitForRelease("a resumed source", func(release *model.Release) bool { return !isSourceSuspended(release) })
}

func TestGetReleases_ExpandsWatchScope(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, "short-history")
	server.Put("test", `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: b, name: c}}`)
	h := newFocusedHarness(t, server)
	h.id.Key = model.Key{Namespace: "b", Name: "c"}
	if h.GetCachedRelease(h.id) != nil {
		t.Fatalf("%s is cached before it is requested", h.id)
	}
	if h.getRelease(watch.DetailFindings) == nil {
		t.Errorf("GetReleases(%s) = nil", h.id)
	}
}

func TestReadCache_ListsRequiredKeys(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, "short-history")
	server.Put("test", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}}`)
	h := newFocusedHarness(t, server)
	var count int
	countKustomizations := func(cache *diagnose.ObjectCache) { count = len(cache.ListKustomizations()) }
	if err := h.ReadCache(h.ctx, countKustomizations); err != nil || count != 0 {
		t.Errorf("without a required key: count = %d, error = %v, expected 0", count, err)
	}
	err := h.ReadCache(h.ctx, countKustomizations, model.WatchKey{Kind: model.KindKustomization})
	if err != nil || count != 1 {
		t.Errorf("with a required key: count = %d, error = %v, expected 1", count, err)
	}
}

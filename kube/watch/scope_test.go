package watch_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"hrtop/kube"
	"hrtop/kube/kubetest"
	"hrtop/kube/snapshot"
	"hrtop/kube/watch"
	"hrtop/model"
)

func replayDemo(t *testing.T, scope watch.Scope) (*watch.Session, *watch.Recording) {
	t.Helper()
	recording, err := snapshot.LoadDemo()
	if err != nil {
		t.Fatal(err)
	}
	session := watch.StartReplay(t.Context(), recording, scope)
	if err := session.WaitLoaded(t.Context()); err != nil {
		t.Fatal(err)
	}
	return session, recording
}

func TestScope_FiltersListButNotCache(t *testing.T) {
	t.Parallel()
	session, _ := replayDemo(t, watch.Scope{Namespaces: []string{"payments"}})
	releases := session.ListReleases()
	isOutOfScope := func(release *model.Release) bool {
		return release.ID.Namespace != "payments" || release.ID.Context != session.Name()
	}
	if len(releases) == 0 || slices.ContainsFunc(releases, isOutOfScope) {
		t.Errorf("releases = %v, expected those of namespace payments", releases)
	}
	id := model.ID{Context: session.Name(), Namespace: "orders", Name: "fulfilment"}
	if session.GetCachedRelease(id) == nil {
		t.Errorf("%s is not cached", id)
	}
	id.Context = "production"
	if session.GetCachedRelease(id) != nil {
		t.Errorf("found %s under context %s", id, id.Context)
	}
}

func TestScope_AppliesSelector(t *testing.T) {
	t.Parallel()
	session, _ := replayDemo(t, watch.Scope{Selector: labels.SelectorFromSet(labels.Set{"team": "nobody"})})
	if releases := session.ListReleases(); len(releases) > 0 {
		t.Errorf("releases = %v, expected none", releases)
	}
}

func TestScope_SingleReleaseSkipsStorage(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, "short-history")
	h := newHarness(t, server, watch.Scope{SingleRelease: new(server.GetReleaseRef().Key)})
	if release := h.GetCachedRelease(h.id); release.Visibility.State != model.NotRead || len(release.Records) > 0 {
		t.Errorf("release = %+v, expected unread storage", release)
	}
	for _, key := range h.listWatchKeys(model.Listed) {
		if key.Name == "" && key.GetClass() != model.ControllerClass {
			t.Errorf("unexpected list of %+v", key)
		}
	}
}

func TestReplay_UsesRecordedTimeAndRejectsRequests(t *testing.T) {
	t.Parallel()
	session, recording := replayDemo(t, watch.Scope{})
	if !session.Now().Equal(recording.Now) {
		t.Errorf("Now() = %s, expected %s", session.Now(), recording.Now)
	}
	_, listErr := session.ListUncached(t.Context(), model.WatchKey{Kind: model.KindHelmRelease})
	_, patchErr := session.API().Patch(t.Context(), "v1", model.Ref{Kind: model.KindSecret}, nil)
	if !kube.IsRecordingError(listErr) || !kube.IsRecordingError(patchErr) {
		t.Errorf("list error = %v, patch error = %v, expected RecordingError", listErr, patchErr)
	}
}

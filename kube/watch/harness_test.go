package watch_test

import (
	"context"
	"testing"
	"time"

	"hrtop/kube/kubetest"
	"hrtop/kube/watch"
	"hrtop/model"
)

// harness is a loaded live Session on a fixture.
type harness struct {
	*watch.Session
	t      *testing.T
	ctx    context.Context
	server *kubetest.Server
	// id is the fixture's HelmRelease.
	id model.ID
}

func newHarness(t *testing.T, server *kubetest.Server, scope watch.Scope) *harness {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	session := watch.StartLive(ctx, server.NewClient(), scope)
	if err := session.WaitLoaded(ctx); err != nil {
		t.Fatal(err)
	}
	id := model.ID{Context: session.Name(), Key: server.GetReleaseRef().Key}
	return &harness{Session: session, t: t, ctx: ctx, server: server, id: id}
}

func startFixture(t *testing.T, name string) *harness {
	t.Helper()
	return newHarness(t, kubetest.Start(t, name), watch.Scope{})
}

func (h *harness) getRelease(level watch.DetailLevel) *model.Release {
	h.t.Helper()
	releases, err := h.GetReleases(h.ctx, []model.ID{h.id}, level)
	if err != nil {
		h.t.Fatal(err)
	}
	return releases[0]
}

func (h *harness) patchRelease(patch string) { h.server.Patch("flux", h.server.GetReleaseRef(), patch) }

func (h *harness) waitForRelease(description string, condition func(*model.Release) bool) {
	h.t.Helper()
	if err := h.WaitUntil(h.ctx, func() bool { return condition(h.GetCachedRelease(h.id)) }); err != nil {
		h.t.Fatalf("waiting for %s: %v; release = %+v", description, err, h.GetCachedRelease(h.id))
	}
}

func (h *harness) waitForFinding(code model.Code) {
	h.t.Helper()
	h.waitForRelease(string(code), func(release *model.Release) bool { return release.GetFinding(code) != nil })
}

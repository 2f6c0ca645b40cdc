package watch_test

import (
	"strings"
	"testing"

	"hrtop/kube/kubetest"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/verdict"
)

func TestFeed_AppliesModification(t *testing.T) {
	t.Parallel()
	h := startFixture(t, "short-history")
	if findings := h.getRelease(watch.DetailFindings).Findings; len(findings) > 0 {
		t.Fatalf("initial findings = %+v, expected none", findings)
	}
	h.patchRelease("spec: {suspend: true}")
	h.waitForFinding(model.Suspended)
	h.patchRelease("spec: {suspend: null}")
	h.waitForRelease("no finding", func(release *model.Release) bool {
		return release.GetFinding(model.Suspended) == nil
	})
}

func TestFeed_AppliesDeletion(t *testing.T) {
	t.Parallel()
	h := startFixture(t, "short-history")
	for _, record := range h.getRelease(watch.DetailFindings).Records {
		h.server.Delete(h.server.NewRef(model.KindSecret, record.Secret))
	}
	h.waitForFinding(model.StorageMissing)
}

func TestFeed_RelistsAfterClosedWatch(t *testing.T) {
	t.Parallel()
	h := startFixture(t, "short-history")
	// A delivered event proves that the watch is open.
	h.patchRelease("spec: {suspend: true}")
	h.waitForFinding(model.Suspended)

	// Neither a new watch nor a list from the watch cache returns this change.
	h.server.PauseWatchCache()
	h.patchRelease("spec: {suspend: null}")
	h.server.CloseWatches()
	h.waitForRelease("the relisted spec", func(release *model.Release) bool { return !release.IsSuspended() })
	h.waitForRelease("a Status without error", func(*model.Release) bool { return h.Status().Err == nil })
}

func TestFeed_PollsWithoutWatchPermission(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, "short-history")
	server.ForbidVerbs("helmreleases", "watch")
	h := newHarness(t, server, watch.Scope{})
	h.waitForRelease("polling", func(*model.Release) bool { return h.Status().PolledResource == "helmreleases" })
	h.patchRelease("spec: {suspend: true}")
	h.waitForFinding(model.Suspended)
}

func TestFeed_ReportsForbiddenSecretsAsUnreadable(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, "short-history")
	server.ForbidVerbs("secrets")
	release := newHarness(t, server, watch.Scope{}).getRelease(watch.DetailFindings)
	visibility := release.Visibility
	if visibility.State != model.Unreadable || !strings.Contains(visibility.Reason, "no permission to list secrets") {
		t.Errorf("Visibility = %+v, expected unreadable", visibility)
	}
	if len(release.Findings) != 1 || release.Findings[0].Code != model.StorageUnreadable {
		t.Errorf("Findings = %+v, expected only %s", release.Findings, model.StorageUnreadable)
	}
}

func TestFeed_ReportsForbiddenSourceAsUnreadable(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, "git-push")
	server.ForbidVerbs("gitrepositories")
	release := newHarness(t, server, watch.Scope{}).getRelease(watch.DetailFindings)
	origin := release.Chain.Origin()
	if origin.Ref.Kind != model.KindGitRepository || origin.Visibility.State != model.Unreadable {
		t.Errorf("origin = %+v, expected an unreadable GitRepository", origin)
	}
	if finding := release.GetFinding(model.SourceNotReady); finding != nil {
		t.Errorf("unexpected finding %+v", finding)
	}
}

func TestFeed_FailsForForbiddenHelmReleases(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, "short-history")
	server.ForbidVerbs("helmreleases")
	session := watch.StartLive(t.Context(), server.NewClient(), watch.Scope{FallbackNamespaces: []string{"shop"}})
	err := session.WaitLoaded(t.Context())
	if err == nil || !session.Status().UsesFallback || !strings.Contains(err.Error(), "in namespace shop") {
		t.Errorf("error = %v, Status = %+v, expected a denial in the fallback namespace", err, session.Status())
	}
}

func TestFeed_ReportsUnknownStorageContextAsUnreadable(t *testing.T) {
	t.Parallel()
	h := startFixture(t, "storage-remote")
	if state := h.getRelease(watch.DetailFindings).Visibility.State; state != model.Remote {
		t.Fatalf("Visibility.State = %q, expected %q", state, model.Remote)
	}
	h.SetStorageContext(h.id.Key, "absent")
	h.waitForRelease("unreadable storage", func(release *model.Release) bool {
		return release.Visibility.State == model.Unreadable
	})
	release := h.getRelease(watch.DetailFindings)
	if release.GetFinding(model.StorageMissing) != nil || h.Status().Err != nil {
		t.Errorf("Findings = %+v, Status = %+v", release.Findings, h.Status())
	}
}

func TestFeed_WatchesCustomResource(t *testing.T) {
	t.Parallel()
	h := startFixture(t, "resource-not-ready")
	if release := h.getRelease(watch.DetailFindings); release.GetFinding(model.ResourceNotReady) == nil {
		t.Fatalf("Findings = %+v, expected %s", release.Findings, model.ResourceNotReady)
	}
	resource := h.server.NewRef(model.KindGitRepository, h.id.Name+"-data")
	h.server.Patch("source-controller", resource, `status: {conditions: [{type: Ready, status: "True"}]}`)
	h.waitForRelease("a passed verdict", func(release *model.Release) bool {
		return release.ComputeVerdict().State() == verdict.Passed
	})
	h.server.Delete(resource)
	h.waitForFinding(model.ObjectDrift)
}

func TestFeed_ReportsForbiddenWorkloads(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, "workload-down")
	server.ForbidVerbs("statefulsets")
	h := newHarness(t, server, watch.Scope{WatchWorkloads: true, Namespaces: []string{server.Incident.Namespace}})
	h.waitForRelease("the denied list", func(*model.Release) bool {
		return strings.Contains(h.Status().WorkloadsDeniedReason, "statefulsets")
	})
	if err := h.Status().Err; err != nil {
		t.Errorf("a denied workload list failed the session: %v", err)
	}
}

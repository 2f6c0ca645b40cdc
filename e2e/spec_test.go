package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"hrtop/e2e/cluster"
)

func TestSpecBlocked_IsReportedOnceForAllReleases(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	var tenantApps []cluster.App
	for i := range 5 {
		tenantApps = append(tenantApps, b.newApp(fmt.Sprint("app", i)))
	}
	app := tenantApps[0]
	applied := b.deployFromGit(apps, tenantApps...)
	h := b.connectWithShippedRoles("viewer")
	assertBlocked := func(code int, expectedTexts ...string) {
		t.Helper()
		h.waitForFinding(app, "spec-blocked")
		h.runExpectingExit(code, "check", app.Key()).assertContains(t, expectedTexts...)
		b.requireNoError(checkSnapshotMatchesLive(h, app))
	}

	sha := b.pushFailingManifest(apps, invalidManifest)
	assertBlocked(
		1,
		apps.Ref().String()+" fails",
		"faulty.yaml",
		"has fetched "+formatShortCommit(sha),
		"has applied "+formatShortCommit(applied),
	)
	h.runExpectingExit(1, "check", "-n", b.namespace).assertContains(t, "The same cause holds up 4 other releases")
	s := h.openScreen("-n", b.namespace)
	s.waitForLine("5 releases", apps.Ref().String())
	s.waitForTextRemoval(tenantApps[4].Name)

	b.pushFailingManifest(
		apps,
		fmt.Sprintf(
			"{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: door}, spec: {ports: [{port: 70000}]}}",
			b.namespace,
		),
	)
	assertBlocked(1, "Service/"+b.namespace+"/door", "70000")

	sha = b.removeFailingManifest(apps)
	b.fetchSource(apps)
	b.waitForObject(apps.Ref(), cluster.IsAppliedAt(sha))
	h.waitForFinding(app, "")
	s.waitForText(tenantApps[4].Name, "Both sides agree")

	restore := b.cluster.RejectFetches(apps.Repo, http.StatusUnauthorized)
	b.fetchSource(apps)
	assertBlocked(1, "gets no commit, because "+apps.Repo.Ref().String()+" fails", "authentication required")
	restore()
	b.fetchSource(apps)

	b.requireNoError(b.cluster.Suspend(b.ctx, apps.Ref()))
	assertBlocked(0, apps.Ref().String()+" is suspended")
}

func TestSpecBlocked_IgnoresFailureOfSameRelease(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	apps.Wait, apps.Timeout = true, "30s"
	app.Values.FailRender = true
	b.pushApps(apps, app)
	b.requireNoError(b.cluster.ApplySync(b.ctx, apps))
	b.waitForObject(apps.Ref(), cluster.HasReason("Ready", "HealthCheckFailed"))
	h := b.connectAsAdmin()
	report := h.runCheck(app.Key())
	if codes := report.listFindingCodes(
		app,
	); len(codes) == 0 || slices.Contains(codes, "spec-blocked") ||
		slices.Contains(codes, "spec-behind") {
		t.Errorf("expected only the release's own findings, but %s", report)
	}
	// Flux retries indefinitely, and an attempt can start between the snapshot and the live check.
	b.waitUntil(func() error { return checkSnapshotMatchesLive(h, app) })

	app.Values.FailRender = false
	b.pushAppsWithoutFetch(apps, app)
	reconcileWithSource(h, 0, app.Key()).assertContains(t, "Ready at v1")
}

func TestWithSource_ReportsNonKustomizationOwner(t *testing.T) {
	b := newTestBed(t)
	generated := b.newApp("api")
	child := b.newApp("web")
	parent := b.newApp("umbrella")
	generated.Labels = map[string]string{
		"resourceset.fluxcd.controlplane.io/name":      "tenants",
		"resourceset.fluxcd.controlplane.io/namespace": b.namespace,
	}
	b.deployApp(generated)
	b.requireNoError(b.cluster.ApplySource(b.ctx, child))
	manifest, err := child.RenderManifest()
	b.requireNoError(err)
	parent.ChartFiles = map[string]string{"templates/child.yaml": manifest}
	b.deployApp(parent)
	b.requireNoError(b.cluster.WaitUntilDeployed(b.ctx, child))

	h := b.connectAsAdmin()
	for key, owner := range map[string]string{
		generated.Key(): "ResourceSet " + b.namespace + "/tenants", child.Key(): parent.Ref().String(),
	} {
		s := h.openScreen("-n", b.namespace)
		s.waitForText("Both sides agree")
		s.pressKeys("/")
		s.submitText(key)
		s.waitForLine("Spec", owner)
		reconcileResult := reconcileWithSource(h, 0, key)
		reconcileResult.assertContains(t, "A push may not have arrived", "comes through "+owner)
		reconcileResult.assertNotContains(t, "✔")
		h.runExpectingExit(2, "wait", key, "--revision", "0123abc").assertContains(t, owner)
	}
}

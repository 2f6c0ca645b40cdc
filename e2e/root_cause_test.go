package e2e

import (
	"fmt"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
)

// waitForFindingText polls check until the first finding of app contains every string in expectedTexts.
func (b *testBed) waitForFindingText(h *hrtop, app cluster.App, expectedTexts ...string) (cause finding) {
	b.t.Helper()
	b.waitUntil(func() error {
		release, _ := h.runCheck(app.Key()).findRelease(app)
		cause = release.getFirstFinding()
		if missing := findMissingSubstrings(cause.Summary+" "+cause.Remedy, expectedTexts); len(missing) > 0 {
			return fmt.Errorf("expected %q in %+v", missing, cause)
		}
		return nil
	})
	return cause
}

func TestCheck_ReportsFailingInstallThatBlocksNewSpec(t *testing.T) {
	b := newTestBed(t)
	controller := b.startShard()
	h := b.connectWithAudit()
	app := b.newShardApp("api")
	app.Spec = "timeout: 1h"
	app.Values.Deploy = true
	app.Values.Tag = "1.0.0-missing"
	b.startBlockedAction(app, 1, "pending-install")
	app.Values.Tag = "1.0.1"
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))

	cause := b.waitForFindingText(
		h.hrtop,
		app,
		"cannot pull image",
		"1.0.0-missing",
		"The new spec is queued",
		"restart helm-controller",
	)
	if cause.Code != "in-progress" || cause.Severity != "warning" {
		t.Errorf("got %+v", cause)
	}
	expectNoRetry("restart helm-controller")(b, h, app)
	b.requireNoError(controller.Restart())
	b.waitUntilRecovered(app)
}

func TestCheck_ReportsFinalizerThatBlocksUninstall(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	h := b.connectWithAudit()
	app.Spec = "uninstall: {timeout: 1h}"
	app.Values.Service = true
	service := b.deployApp(app).ObjectRef(cluster.Service)
	b.requireNoError(b.cluster.Patch(b.ctx, service, "metadata: {finalizers: [example.com/release-address]}"))
	b.requireNoError(b.cluster.Delete(b.ctx, app.Ref()))

	b.waitForFindingText(h.hrtop, app, "Service", "finalizer example.com/release-address")
	h.runCommand("fix", app.Key(), "--yes", "--allow-delete")
	h.assertNoWrites()
	b.requireNoError(b.cluster.Patch(b.ctx, service, "metadata: {finalizers: null}"))
	b.requireNoError(b.cluster.WaitUntilDeleted(b.ctx, app.Ref()))
}

func TestFix_DoesNotRetryUntilSpecIsCorrected(t *testing.T) {
	b := newTestBed(t)
	i, err := incident.FindByName("image-missing")
	b.requireNoError(err)
	app, err := i.WithRelease(b.namespace, i.Release).WithKustomization().StageRelease(b.ctx, b.cluster)
	b.requireNoError(err)
	h := b.connectAsAdmin()
	before := len(b.listRecords(app))
	h.runExpectingExit(1, "fix", app.Key(), "--yes").assertContains(t, "tag: 1.0.0 # now 1.1.0-missing")
	b.waitForRelease(app, cluster.FluxObject.IsStalled)
	if after := len(b.listRecords(app)); after != before {
		t.Errorf("%d revisions became %d", before, after)
	}

	app.Spec, app.Values.Tag = "", "1.1.0"
	b.pushApps(incident.NewNamespaceSync(b.namespace), app)
	h.runExpectingExit(0, "fix", app.Key(), "--yes")
	b.waitUntilRecovered(app)
}

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/e2e/cluster"
)

// startSlowMigration blocks a manual upgrade to v2 on its hook, and backdates the record by age.
func (b *testBed) startSlowMigration(age time.Duration) (cluster.App, *cluster.Process) {
	b.t.Helper()
	app := b.deployApp(b.newApp("api"))
	helm, err := b.cluster.StartHelm("upgrade", "--namespace", b.namespace, app.Name, b.packageChart(app),
		cluster.Values{Msg: "hotfix", Hook: "pre-upgrade"}.FormatFlag(), "--timeout=24h", "--force-conflicts")
	b.requireNoError(err)
	b.killOnCleanup(helm)
	b.requireNoError(b.cluster.WaitUntilExists(b.ctx, getHookJobRef(app)))
	b.requireNoError(b.cluster.BackdateObject(b.ctx, app.RecordRef(2), age))
	return app, helm
}

func TestGuard_ProtectsOverdueUpgrade(t *testing.T) {
	b := newTestBed(t)
	app, helm := b.startSlowMigration(20 * time.Minute)
	h := b.connectWithAudit()
	h.waitForFinding(app, "locked")
	h.runExpectingExit(1, "fix", app.Key(), "--yes").
		assertContains(
			t,
			"nothing shows that its process is gone",
			"--even-if-running",
		)
	h.assertNoWrites()

	// With the override, Flux writes v3, and helm then overwrites its objects with those of v2.
	h.runExpectingExit(0, "fix", app.Key(), "--yes", "--even-if-running")
	b.waitUntilRecovered(app)
	time.Sleep(time.Second) // managedFields timestamps have a resolution of one second.
	b.requireNoError(b.cluster.FinishJob(b.ctx, getHookJobRef(app)))
	b.requireNoError(helm.Wait())
	if actual := b.getLiveMessage(app); actual != "hotfix" || !b.getRelease(app).IsReady() {
		t.Fatalf("the message is %q under %s", actual, b.getRelease(app))
	}
	report := h.runCheck(app.Key())
	if !slices.Contains(report.listFindingCodes(app), "multiple-deployed") || report.exitCode != 1 {
		t.Errorf("expected multiple-deployed, but %s", report)
	}
	h.runExpectingExit(1, "check", "-n", b.namespace).assertContains(t, "multiple-deployed", "v2 finished last")
}

func TestGuard_ExpiresAfterSixHoursUnlessHookRuns(t *testing.T) {
	b := newTestBed(t)
	app, helm := b.startSlowMigration(7 * time.Hour)
	h := b.connectWithAudit()
	h.runExpectingExit(1, "fix", app.Key(), "--yes").
		assertContains(
			t,
			"Its hook "+getHookJobRef(app).String(),
			"--even-if-running",
		)
	h.assertNoWrites()

	b.requireNoError(helm.Kill())
	b.requireNoError(b.cluster.FinishJob(b.ctx, getHookJobRef(app)))
	h.runExpectingExit(0, "fix", app.Key(), "--yes")
	b.waitUntilRecovered(app)
}

// assertOperationNotInterrupted checks that hrtop classifies the operation as running and does not write.
func (b *testBed) assertOperationNotInterrupted(app cluster.App) {
	b.t.Helper()
	h := b.connectWithAudit()
	report := h.runCheck(app.Key())
	if codes := report.listFindingCodes(
		app,
	); !slices.Contains(codes, "in-progress") || slices.Contains(codes, "locked") ||
		slices.Contains(codes, "uninstall-stuck") {
		b.t.Errorf("expected in-progress, but %s", report)
	}
	h.runExpectingExit(1, "unlock", app.Key(), "--yes", "--timeout=10s").
		assertContains(
			b.t,
			"may still be running",
			"--even-if-running",
		)
	h.runCommand("fix", app.Key(), "--yes", "--timeout=10s")
	h.assertNoWrites()
}

func TestGuard_IgnoresLoweredTimeout(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("in-progress")
	b.requireNoError(b.cluster.Patch(b.ctx, app.Ref(), "spec: {timeout: 10s}"))
	b.requireNoError(b.cluster.BackdateObject(b.ctx, app.RecordRef(2), time.Hour))
	b.assertOperationNotInterrupted(app)

	b.unblockPods(app)
	b.requireNoError(b.cluster.WaitForRecord(b.ctx, app.RecordRef(2), "deployed"))
}

func TestGuard_ToleratesControllerClockSkew(t *testing.T) {
	const skew = time.Minute
	b := newTestBed(t)
	b.startShard()
	acquired := time.Now().Add(skew)
	app := b.deployApp(b.newShardApp("api"))
	app.Spec = "timeout: 1h"
	b.startBlockedAction(app, 2, "pending-upgrade")
	b.requireNoError(b.cluster.WriteLease(b.ctx, app.Shard, acquired, time.Now().Add(skew)))
	b.assertOperationNotInterrupted(app)
}

// stageUpgradeTimeout deploys app, and then stalls an upgrade on a Deployment that never becomes ready.
func (b *testBed) stageUpgradeTimeout(app cluster.App) cluster.App {
	b.t.Helper()
	b.deployApp(app)
	app.Values.Deploy = true
	app.Spec = "upgrade: {timeout: 3s}"
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	b.waitForRelease(app, cluster.FluxObject.IsStalled)
	return app
}

func TestGuard_ProtectsUninstallOfRenamedRelease(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Values.Hook = "pre-delete"
	app = b.stageUpgradeTimeout(app)
	b.requireNoError(b.cluster.Patch(b.ctx, app.Ref(), "spec: {releaseName: renamed, uninstall: {timeout: 1h}}"))
	b.requireNoError(b.cluster.WaitForRecord(b.ctx, app.RecordRef(2), "uninstalling"))
	b.requireNoError(b.cluster.WaitUntilExists(b.ctx, getHookJobRef(app)))
	b.requireNoError(b.cluster.BackdateObject(b.ctx, app.RecordRef(2), time.Minute))
	b.assertOperationNotInterrupted(app)

	b.requireNoError(b.cluster.FinishJob(b.ctx, getHookJobRef(app)))
	b.requireNoError(b.cluster.WaitUntilDeleted(b.ctx, app.RecordRef(2)))
}

func TestCheck_ReportsUnavailableControllerOnce(t *testing.T) {
	b := newTestBed(t)
	controller := b.startShard()
	apps := []cluster.App{
		b.deployApp(b.newShardApp("api")),
		b.deployApp(b.newShardApp("web")),
		b.deployApp(b.newShardApp("queue")),
	}
	b.startBlockedAction(apps[0], 2, "pending-upgrade")
	b.requireNoError(controller.Kill())
	h := b.connectAsAdmin()
	assertReportedOnce := func(expectedTexts ...string) {
		t.Helper()
		report := h.runCheck("-n", b.namespace)
		for _, app := range apps {
			if release, _ := report.findRelease(app); release.getFirstFinding().Code != "controller-down" {
				t.Errorf("expected controller-down first for %s, but %s", app.Key(), report)
			}
		}
		r := h.runExpectingExit(1, "check", "-n", b.namespace)
		r.assertContains(t, expectedTexts...)
		r.assertNotContains(t, "Flux is running")
		if n := strings.Count(collapseWhitespace(r.stdout), "helm-controller is down"); n != 1 {
			t.Errorf("it is explained %d times: %s", n, r)
		}
	}

	b.cluster.SetWorkloadBehaviour(cluster.ControllerRef(b.namespace), cluster.Crash)
	b.requireNoError(b.cluster.WaitForAvailable(b.ctx, cluster.ControllerRef(b.namespace), false))
	assertReportedOnce("has no available pod", "no Lease proves it")

	b.requireNoError(b.cluster.WriteLease(b.ctx, b.namespace, time.Now().Add(-time.Hour), time.Now()))
	b.requireNoError(b.cluster.BackdateObject(b.ctx, cluster.LeaseRef(b.namespace), time.Minute))
	b.requireNoError(b.cluster.BackdateObject(b.ctx, apps[0].RecordRef(2), 2*time.Minute))
	assertReportedOnce("has no available pod, and its Lease has expired", "The upgrade to v2 was abandoned")
}

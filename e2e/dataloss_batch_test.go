package e2e

import (
	"fmt"
	"testing"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

const batchSize = 12

// deployBatch installs batchSize releases of one chart concurrently, and returns them with their claims' UIDs.
func (b *testBed) deployBatch(chartFiles map[string]string) ([]cluster.App, objectUIDs) {
	b.t.Helper()
	var apps []cluster.App
	var claims []cluster.Ref
	for index := range batchSize {
		app := b.newApp(fmt.Sprintf("tenant-%02d", index))
		app.ChartName = "tenant"
		app.ChartFiles = chartFiles
		if index == 0 {
			b.requireNoError(b.cluster.ApplySource(b.ctx, app))
		}
		b.applyRelease(app)
		apps = append(apps, app)
		claims = append(claims, getClaimRef(app))
	}
	for _, app := range apps {
		b.requireNoError(b.cluster.WaitUntilDeployed(b.ctx, app))
	}
	return apps, b.getUIDs(claims...)
}

// connectWithSlowPreviews adds 150 ms to every request, and 5 s to each chart download.
func (b *testBed) connectWithSlowPreviews() *hrtop {
	b.t.Helper()
	h, p := b.connectThroughProxy()
	delayDownloads := proxy.ApplyIf(proxy.MatchResource("portforward"), proxy.DelayRequest(5*time.Second))
	p.SetHook(proxy.ChainHooks(proxy.DelayRequest(150*time.Millisecond), delayDownloads))
	return h
}

func TestBatchResume_SkipsEveryReleaseThatDropsClaim(t *testing.T) {
	b := newTestBed(t)
	apps, claims := b.deployBatch(buildChartFiles(switchOnChange(formatClaim(releaseClaimName), "")))
	for _, app := range apps {
		app.Values.Msg = "pending"
		b.applyWhileSuspended(app)
	}
	// This app is last in the batch and keeps its claim, so only latency could trigger a guard for it.
	unguardedApp := b.newApp("website")
	unguardedApp.ChartFiles = buildChartFiles(formatClaim(releaseClaimName))
	unguardedApp = b.stagePendingMessage(unguardedApp)

	r := b.connectWithSlowPreviews().runCommand("resume", "--all", "--yes")
	b.assertObjectsPreserved(claims, r)
	b.assertObjectsListed(r, r.stdout, claims)
	b.assertSuspended(true, apps...)
	b.assertSuspended(false, unguardedApp)
	if r.exitCode != 1 {
		t.Errorf("expected exit 1: %s", r)
	}
}

func TestBatchForce_SkipsEveryReleaseWhoseLookupDropsClaim(t *testing.T) {
	b := newTestBed(t)
	apps, claims := b.deployBatch(buildChartFiles(formatLookupClaim()))

	r := b.connectWithSlowPreviews().runCommand("reconcile", "--all", "--force", "--yes")
	b.assertObjectsPreserved(claims, r)
	b.assertObjectsListed(r, r.stdout, claims)
	for _, app := range apps {
		b.assertNewestRevision(app, 1)
	}
	if r.exitCode != 1 {
		t.Errorf("expected exit 1: %s", r)
	}
}

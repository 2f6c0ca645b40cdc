package e2e

import (
	"fmt"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

func TestWithSource_DeploysUnfetchedChart(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"git-push", "bucket-push", "oci-push", "helm-repository-push", "oci-helm-repository-push",
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.stageIncident(name)
			h := b.connectAsAdmin()
			h.runExpectingExit(0, "reconcile", app.Key(), "--yes").assertContains(t, "nothing to upgrade")
			h.runExpectingExit(0, "reconcile", app.Key(), "--with-source", "--yes").
				assertContains(
					t,
					"Ready at v2, chart "+app.Version,
				)
			b.waitUntilRecovered(app)
		})
	}
}

func TestWithSource_ReportsUnchangedChartVersion(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("git-push-same-version")
	s := b.connectAsAdmin().openScreen("-n", b.namespace)
	s.waitForText("Both sides agree")
	s.pressKeys("W")
	s.confirmPlan("Reconcile GitRepository")
	s.waitForWrappedText("The source moved to main@", "the chart version did not", "reconcileStrategy: Revision")
	if records := b.listRecords(app); len(records) != 1 {
		t.Errorf("expected no upgrade, got %d records", len(records))
	}
}

func TestWithSource_FollowsChartRefAndListsSharedSource(t *testing.T) {
	b := newTestBed(t)
	otherApp := b.deployApp(b.newApp("worker"))
	app := b.newApp("api")
	b.requireNoError(b.cluster.ApplySource(b.ctx, app))
	b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {namespace: %s, name: own-chart}
spec: {interval: 12h, chart: api, version: "*", sourceRef: {kind: HelmRepository, name: charts}}`, b.namespace)))
	app.Spec = "{chart: null, chartRef: {kind: HelmChart, name: own-chart}}"
	b.deployApp(app)
	app.Version = "1.1.0"
	b.requireNoError(b.cluster.PublishChart(b.ctx, app))

	b.connectAsAdmin().runExpectingExit(0, "reconcile", app.Key(), "--with-source", "--yes").assertContains(
		t,
		"1. Reconcile "+app.SourceRef().String(),
		"2. Reconcile "+cluster.HelmChart.Ref(b.namespace, "own-chart").String(),
		"may upgrade too: "+otherApp.Key(),
		"chart 1.1.0",
	)
	b.waitUntilRecovered(app)
}

// With the gate CancelHealthCheckOnNewRevision, a request would cancel that upgrade.
func TestWithSource_SendsNoRequestDuringUpgrade(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("helm-repository-push")
	h, p := b.connectThroughProxy()
	h.runExpectingExit(0, "reconcile", app.Key(), "--with-source", "--yes").
		assertContains(
			t,
			"Ready at v2, chart "+app.Version,
		)
	requests := p.ListRequests(proxy.MatchAll(proxy.IsWrite, proxy.MatchResource("helmreleases")))
	if len(requests) > 0 {
		t.Errorf("it sent %v", requests)
	}
}

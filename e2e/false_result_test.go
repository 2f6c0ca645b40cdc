package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"hrtop/e2e/cluster"
)

func TestCheck_AcceptsRegistryPathAndTagAliases(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, path, tag string }{
		{"path", "mirrored", "1.0.0"},
		{"tag", "api", "v1.0.0"},
		{"both", "mirrored", "v1.0.0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.newApp("api")
			app.Source = cluster.FromOCIHelmRepository
			b.requireNoError(b.cluster.PublishChartAs(b.ctx, app, c.path, c.tag))
			app.Spec = fmt.Sprintf(
				"{chart: {spec: {chart: %s, version: %s}}, install: {remediation: {retries: 1}}}",
				c.path,
				c.tag,
			)
			b.deployApp(app)
			h := b.connectAsAdmin()
			h.assertNoFindings(app)
			h.runExpectingExit(0, "reconcile", app.Key(), "--yes").assertContains(t, "nothing to upgrade")
		})
	}
}

func TestReset_SucceedsWithUnreachableRepository(t *testing.T) {
	b := newTestBed(t)
	app := b.stageUpgradeTimeout(b.newApp("api"))
	url := b.getObject[struct{ Spec struct{ URL string } }](app.SourceRef()).Spec.URL
	b.requireNoError(b.cluster.Patch(b.ctx, app.SourceRef(), fmt.Sprintf("spec: {url: %s-gone}", url)))
	_, err := b.cluster.WaitForObject(
		b.ctx,
		app.SourceRef(),
		func(o cluster.FluxObject) bool { return o.GetCondition("Ready").Status == "False" },
	)
	b.requireNoError(err)
	b.requireNoError(b.cluster.Reconcile(b.ctx, app.HelmChartRef()))
	b.unblockPods(app)

	b.connectAsAdmin().runExpectingExit(0, "reset", app.Key(), "--yes", "--timeout=30s")
	b.waitUntilRecovered(app)
}

// assertBrokenSourceRefReported changes the values and sourceRef.namespace together, and checks that hrtop reports the
// reference.
func (b *testBed) assertBrokenSourceRefReported(app cluster.App, namespace, expectedError string) {
	b.t.Helper()
	b.deployApp(app)
	app.Values.Msg = "next"
	app.Spec = fmt.Sprintf("chart: {spec: {sourceRef: {namespace: %s}}}", namespace)
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	reference := cluster.HelmRepository.Ref(namespace, "charts").String()
	h := b.connectAsAdmin()
	r := h.runExpectingExit(1, "reconcile", app.Key(), "--yes", "--timeout=30s")
	r.assertContains(b.t, reference)
	r.assertNotContains(b.t, "nothing to upgrade", "no result")
	if found := h.waitForFinding(app, "source-not-ready").
		getFirstFinding(); len(findMissingSubstrings(found.Summary, []string{reference, expectedError})) > 0 ||
		found.Severity != "critical" {
		b.t.Errorf("got %+v", found)
	}
	h.runExpectingExit(1, "check", app.Key(), "-o", "json").assertNotContains(b.t, "unattended")
	if actual := b.getLiveMessage(app); actual != "stable" {
		b.t.Errorf("the live message is %q, expected stable", actual)
	}
}

func TestReconcile_FailsForMissingSourceNamespace(t *testing.T) {
	b := newTestBed(t)
	b.assertBrokenSourceRefReported(b.newApp("api"), b.namespace+"x", "does not exist")
}

func TestReconcile_FailsForDeniedCrossNamespaceSource(t *testing.T) {
	b := newTestBed(t)
	b.startShard("--no-cross-namespace-refs")
	source := b.newSiblingTestBed().newApp("api")
	b.requireNoError(b.cluster.ApplySource(b.ctx, source))
	b.assertBrokenSourceRefReported(b.newShardApp("api"), source.Namespace, "--no-cross-namespace-refs")
}

func TestCheck_ReportsDeniedDriftCorrection(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Spec = "driftDetection: {mode: enabled}"
	config := b.deployApp(app).ObjectRef(cluster.ConfigMap)
	b.enforceValidation(
		"configmaps",
		`{expression: "request.operation == 'CREATE' || request.dryRun ||`+
			` object.data.msg != 'stable'", message: changes are frozen}`,
	)
	b.waitUntil(func() error {
		if b.cluster.Patch(b.ctx, config, "data: {msg: stable}") == nil {
			return errors.New("the admission policy is not enforced yet")
		}
		return nil
	})
	b.requireNoError(b.cluster.Patch(b.ctx, config, "data: {msg: edited}"))

	h := b.connectAsAdmin()
	h.runExpectingExit(1, "reconcile", app.Key(), "--yes", "--timeout=20s").assertNotContains(t, "no result")
	// Only an Event contains the error, and the controller sends the Events of all tests through one queue.
	b.waitUntil(func() error {
		events, err := b.cluster.List[corev1.Event](b.ctx, cluster.Event, b.namespace, "")
		isFailure := func(event corev1.Event) bool { return event.Reason == "DriftCorrectionFailed" }
		if err == nil && !slices.ContainsFunc(events, isFailure) {
			err = errors.New("no Event has the reason DriftCorrectionFailed")
		}
		return err
	})
	h.runExpectingExit(1, "check", app.Key()).assertContains(t, "DriftCorrectionFailed", "changes are frozen")
	h.runExpectingExit(1, "check", "-n", b.namespace).assertContains(t, "DriftCorrectionFailed", "changes are frozen")
}

func TestCheck_ReportsDependencyFromControllerStatus(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, dependsOn, blockingDependency string }{
		{
			"Ready, but not by the expression",
			`[{name: ready, readyExpr: "dep.spec.values.msg == 'next'"}, {name: broken}]`, "ready",
		},
		{"not Ready, but good enough", `[{name: broken, readyExpr: "true"}, {name: absent}]`, "absent"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newTestBed(t)
			b.deployApp(b.newApp("ready"))
			broken := b.newApp("broken")
			app := b.newApp("api")
			broken.Values.FailRender, app.Spec = true, "dependsOn: "+c.dependsOn
			b.requireNoError(b.cluster.ApplyApp(b.ctx, broken))
			b.waitForRelease(broken, cluster.HasReason("Ready", "InstallFailed"))
			b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
			blockingDependency := b.newApp(c.blockingDependency).Key()
			b.waitForRelease(app, func(o cluster.FluxObject) bool {
				return strings.Contains(o.GetCondition("Ready").Message, blockingDependency)
			})

			if found := b.connectAsAdmin().waitForFinding(app, "dependency-blocked").
				getFirstFinding(); !strings.Contains(
				found.Summary,
				"It waits for "+blockingDependency,
			) {
				t.Errorf("expected dependency %s, got %+v", blockingDependency, found)
			}
		})
	}
}

func TestSuspend_DryRunDoesNotRequireStorage(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	r := b.connectAsAdmin().runExpectingExit(0, "suspend", app.Key(), "--dry-run")
	r.assertContains(t, "Set spec.suspend to true")
	r.assertNotContains(t, "not included", "cannot be seen")
}

func TestFix_FailsWhileUpgradeIsRunning(t *testing.T) {
	b := newTestBed(t)
	b.startShard()
	app := b.newShardApp("api")
	app.Values.Hook = "pre-upgrade"
	b.deployApp(app)
	b.requireNoError(b.cluster.Delete(b.ctx, app.ObjectRef(cluster.ConfigMap)))
	// A dedicated controller shard ensures that the upgrade starts within the timeout.
	r := b.connectAsAdmin().runExpectingExit(1, "fix", app.Key(), "--yes", "--timeout=15s")
	r.assertContains(t, "no result after 15s", "too early to call it fixed")
	r.assertNotContains(t, "Nothing above info remains")
}

// The cluster is private because an unavailable APIService breaks discovery for every client. The referenced Service
// does not exist, so the API server opens no connection.
func TestResourcesView_ReportsUnavailableAPIService(t *testing.T) {
	b := newPrivateTestBed(t, cluster.Options{})
	app := b.newApp("api")
	app.Spec = "install: {disableWait: true}"
	app.ChartFiles = map[string]string{"templates/apiservice.yaml": `
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 100, service: {namespace: {{ .Release.Namespace }}, name: absent}}`}
	b.deployApp(app)
	s := b.connectAsAdmin().openScreenWithSize(160, 40, "-n", b.namespace)
	s.waitForText(app.Name)
	s.pressKeys("p")
	s.waitForLine("APIService", "failed")
	s.waitForWrappedText("ServiceNotFound")
}

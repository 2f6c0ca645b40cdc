package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

const (
	upgradeUninstallSpec = "upgrade: {timeout: 2s, remediation: {strategy: uninstall, remediateLastFailure: true}}"
	installUninstallSpec = "install: {timeout: 2s, remediation: {retries: 1, remediateLastFailure: true}}"
	cancelFeatureGate    = "--feature-gates=CancelHealthCheckOnNewRevision=true"
)

// assertDeletionGuarded checks that action does not write without override flags, and deletes the ConfigMap with those
// flags.
func (b *testBed) assertDeletionGuarded(h auditedHrtop, action string, app cluster.App, risk ...string) {
	b.t.Helper()
	affectedObject := app.ObjectRef(cluster.ConfigMap)
	h.runExpectingExit(1, action, app.Key(), "--yes", "--timeout=10s").
		assertContains(
			b.t,
			append(risk, affectedObject.String(), "--allow-uninstall")...)
	h.assertNoWrites()
	b.assertDeletedWithAllOverrides(h, affectedObject, action, app.Key())
}

// withFailingChart returns app with a chart version whose Deployment never becomes ready.
func withFailingChart(app cluster.App) cluster.App {
	app.Version = "1.1.0"
	app.ChartFiles = map[string]string{"values.yaml": "{deploy: true, track: stable}"}
	return app
}

func (b *testBed) waitForChart(ref cluster.Ref, version string) {
	b.t.Helper()
	_, err := b.cluster.WaitForObject(
		b.ctx,
		ref,
		func(o cluster.FluxObject) bool { return o.IsReady() && o.Status.Artifact.Revision == version },
	)
	b.requireNoError(err)
}

func TestGuard_AssumesUnreadableChartChanged(t *testing.T) {
	b := newTestBed(t)
	source := b.newSiblingTestBed().newApp("api")
	app := b.newApp("api")
	b.requireNoError(b.cluster.ApplySource(b.ctx, source))
	app.Spec = fmt.Sprintf(
		`{chart: {spec: {version: "*", sourceRef: {namespace: %s}}}, %s}`,
		source.Namespace,
		upgradeUninstallSpec,
	)
	b.suspendAndWait(b.deployApp(app))
	b.requireNoError(b.cluster.ApplySource(b.ctx, withFailingChart(source)))
	b.waitForChart(cluster.HelmChart.Ref(source.Namespace, app.HelmChartRef().Name), "1.1.0")

	b.assertDeletionGuarded(b.connectAsAuditedTenant(), "resume", app, "Flux will uninstall")
}

// publishExternalArtifact writes an ExternalArtifact's status as its controller would. The revision contains no chart
// version.
func (b *testBed) publishExternalArtifact(app cluster.App) {
	b.t.Helper()
	b.requireNoError(b.cluster.ApplySource(b.ctx, app))
	chart := cluster.HelmChart.Ref(b.namespace, "v"+app.Chart().Version)
	b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {namespace: %[1]s, name: %[2]s}
spec: {chart: %[3]s, version: %[4]s, interval: 12h, sourceRef: {kind: HelmRepository, name: charts}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: ExternalArtifact
metadata: {namespace: %[1]s, name: %[3]s}
spec: {}`, b.namespace, chart.Name, app.Name, app.Chart().Version)))
	b.waitForChart(chart, app.Chart().Version)
	artifact := b.getObject[struct {
		Status struct {
			Artifact struct{ Digest, LastUpdateTime, Path, URL string }
		}
	}](chart).Status.Artifact
	b.requireNoError(b.cluster.PatchStatus(b.ctx, app.ObjectRef(cluster.ExternalArtifact), fmt.Sprintf(`
status:
  artifact: {digest: %[1]q, revision: "latest@%[1]s", lastUpdateTime: %[2]q, path: %[3]q, url: %[4]q}
  conditions: [{type: Ready, status: "True", reason: Succeeded, message: stored, observedGeneration: 1, lastTransitionTime: %[2]q}]`,
		artifact.Digest, artifact.LastUpdateTime, artifact.Path, artifact.URL)))
}

func TestGuard_AssumesExternalArtifactChanged(t *testing.T) {
	b := newTestBed(t)
	b.startShard("--feature-gates=ExternalArtifact=true")
	app := b.newShardApp("api")
	app.Spec = "{chart: null, chartRef: {kind: ExternalArtifact, name: api}, " + upgradeUninstallSpec + "}"
	b.publishExternalArtifact(app)
	b.deployApp(app)
	h := b.connectWithAudit()
	h.assertNoFindings(app)
	b.suspendAndWait(app)
	b.publishExternalArtifact(withFailingChart(app))

	b.assertDeletionGuarded(h, "resume", app, "Flux will uninstall")
}

func TestGuard_CoversRemediationAfterFailedTest(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Values.Hook = "test"
	app.Spec = "install: {remediation: {retries: 1}}"
	b.suspendAndWait(b.deployApp(app))
	app.Spec += "\ntest: {enable: true, timeout: 2s}"
	b.declareAndWait(app)

	b.assertDeletionGuarded(b.connectWithAudit(), "resume", app, "If the chart's tests fail, Flux will uninstall")
}

func (b *testBed) createUnmanagedConfigMap(app cluster.App) {
	b.t.Helper()
	b.requireNoError(
		b.cluster.Apply(
			b.ctx,
			fmt.Sprintf(
				"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {own: precious}}",
				app.Namespace,
				app.Name,
			),
		),
	)
}

func TestGuard_CoversObjectAdoptedByFirstInstall(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	b.createUnmanagedConfigMap(app)
	app.Values.Deploy = true
	app.Spec = "{suspend: true, " + installUninstallSpec + "}"
	b.declareAndWait(app)

	b.assertDeletionGuarded(b.connectWithAudit(), "resume", app, "takes over")
}

func TestGuard_CoversRecreatedObjectOnReset(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	b.createUnmanagedConfigMap(app)
	app.Values.Deploy, app.Spec = true, installUninstallSpec
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	b.waitForRelease(app, cluster.FluxObject.IsStalled)
	b.requireNoError(b.cluster.WaitUntilDeleted(b.ctx, app.ObjectRef(cluster.ConfigMap)))
	b.createUnmanagedConfigMap(app)

	b.assertDeletionGuarded(b.connectWithAudit(), "reset", app)
}

// convertHistoryToLegacy gives status.history the format of helm-controller before 1.5.
func (b *testBed) convertHistoryToLegacy(app cluster.App) {
	b.t.Helper()
	history := b.getObject[struct {
		Status struct{ History []map[string]json.RawMessage }
	}](app.Ref()).Status.History
	for _, snapshot := range history {
		delete(snapshot, "apiVersion")
	}
	encoded, err := json.Marshal(history)
	b.requireNoError(err)
	b.requireNoError(b.cluster.PatchStatus(b.ctx, app.Ref(), fmt.Sprintf("status: {history: %s}", encoded)))
}

// stageManualFailureWithLegacyHistory leaves status.installFailures at 1, which Flux attributes to the manual upgrade.
func stageManualFailureWithLegacyHistory(b *testBed) cluster.App {
	app := b.newApp("api")
	app.Spec = "install: {remediation: {retries: 3}}"
	b.convertHistoryToLegacy(b.deployApp(app))
	b.requireNoError(b.cluster.PatchStatus(b.ctx, app.Ref(), "status: {installFailures: 1}"))
	_, err := b.cluster.RunHelm(b.ctx, "upgrade", "--namespace", b.namespace, app.Name, b.packageChart(app),
		cluster.Values{Msg: "hotfix", Deploy: true}.FormatFlag(), "--wait", "--timeout=2s", "--force-conflicts")
	if err == nil {
		b.t.Fatal("the manual upgrade succeeded")
	}
	b.requireNoError(b.cluster.WaitForRecord(b.ctx, app.RecordRef(2), "failed"))
	return app
}

func TestGuard_CoversUninstallWithLegacyHistory(t *testing.T) {
	b := newTestBed(t)
	b.assertDeletionGuarded(
		b.connectWithAudit(),
		"reconcile",
		stageManualFailureWithLegacyHistory(b),
		"Reset avoids that",
	)
}

func TestFix_DoesNotUninstallWithLegacyHistory(t *testing.T) {
	b := newTestBed(t)
	app := stageManualFailureWithLegacyHistory(b)
	before := b.listHelmObjectUIDs()
	b.connectAsAdmin().runExpectingExit(0, "fix", app.Key(), "--yes", "--timeout=30s")
	b.waitUntilRecovered(app)
	b.assertNotRecreated(before)
}

func TestReconcile_KeepsManualRollbackWithLegacyHistory(t *testing.T) {
	b := newTestBed(t)
	app := b.deployTwoRevisions(b.newApp("api"))
	b.convertHistoryToLegacy(app)
	b.runHelm("rollback", app.Name, "1", "--force-conflicts")
	h := b.connectAsAdmin()
	r := h.runCommand("reconcile", app.Key(), "--yes", "--timeout=30s")
	r.assertNotContains(t, "will be undone")
	if b.getLiveMessage(app) != "stable" {
		t.Fatalf("Flux undid the rollback: %s", r)
	}
	r.assertContains(t, "The manual rollback in v3 stays")

	h.runExpectingExit(0, "reconcile", app.Key(), "--force", "--yes").
		assertContains(
			t,
			"The manual rollback in v3 will be undone",
		)
	b.waitUntilRecovered(app)
}

func TestGuard_CoversUninstallAfterCancellation(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"suspend", "reconcile"} {
		t.Run(action, func(t *testing.T) {
			b := newTestBed(t)
			b.startShard(cancelFeatureGate)
			app := b.newShardApp("api")
			b.prefetchChart(app) // A later HelmChart event would cancel the install.
			app.Spec = "install: {timeout: 1h, remediation: {retries: 1}}"
			b.startBlockedAction(app, 1, "pending-install")

			tenant := b.connectAsAuditedTenant()
			tenant.runExpectingExit(1, action, app.Key(), "--yes", "--timeout=10s").
				assertContains(
					t,
					"if helm-controller has the gate",
					"--even-if-running",
					"--allow-uninstall",
				)
			tenant.assertNoWrites()

			h := b.connectWithAudit()
			h.runExpectingExit(1, action, app.Key(), "--yes", "--timeout=10s").
				assertContains(
					t,
					"which then counts as failed",
					"its remediation uninstalls the release",
					"--allow-uninstall",
				)
			h.assertNoWrites()
			b.assertDeletedWithAllOverrides(h, app.ObjectRef(cluster.ConfigMap), action, app.Key())
		})
	}
}

func TestCheck_ReportsCancelledUpgrade(t *testing.T) {
	b := newTestBed(t)
	b.startShard(cancelFeatureGate)
	app := b.deployApp(b.newShardApp("api"))
	app.Spec = "timeout: 1h"
	b.startBlockedAction(app, 2, "pending-upgrade")
	h := b.connectAsAdmin()
	h.runExpectingExit(1, "reconcile", app.Key(), "--yes", "--even-if-running", "--timeout=30s").
		assertNotContains(
			t,
			"no result",
		)
	b.waitForRelease(app, cluster.HasReason("Ready", "HealthCheckCanceled"))
	if found := h.waitForFinding(app, "retries-exhausted").
		getFirstFinding(); !strings.Contains(
		found.Summary,
		"cancel",
	) {
		t.Errorf("the cause is not named: %+v", found)
	}
}

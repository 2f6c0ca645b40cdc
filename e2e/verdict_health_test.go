package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
	"hrtop/e2e/proxy"
)

// waitForCheckFailure polls check without flags until the exit code is 1 and the output contains every string in
// substrings.
func (h *hrtop) waitForCheckFailure(namespace string, substrings ...string) {
	h.t.Helper()
	h.runCommand("version") // The build must not count against the timeout.
	requireNoError(h.t, cluster.WaitUntil(h.t.Context(), func() error {
		output := h.runCommand("check", "-n", namespace)
		if output.exitCode != 1 || len(findMissingSubstrings(output.stdout+output.stderr, substrings)) > 0 {
			return fmt.Errorf("expected exit 1 and %q, but %s", substrings, output)
		}
		return nil
	}))
}

// assertAllOutputsReportFailure checks that the commands, a snapshot and the screen report the same failure.
func (h *hrtop) assertAllOutputsReportFailure(app cluster.App, label, message string) {
	t := h.t
	t.Helper()
	h.waitForCheckFailure(app.Namespace, message)
	snapshot := filepath.Join(t.TempDir(), "snapshot.json")
	h.runExpectingExit(0, "snapshot", "-n", app.Namespace, "-o", snapshot)
	h.runExpectingExit(0, "get", "-n", app.Namespace).assertNotContains(t, "✔")
	for _, args := range [][]string{
		{"check", app.Key()}, {"check", "--from", snapshot}, {"fix", "--all", "-n", app.Namespace, "--dry-run"},
		{"wait", app.Key(), "--timeout", "6s"},
	} {
		output := h.runExpectingExit(1, args...)
		output.assertContains(t, message)
		output.assertNotContains(t, "✔")
	}
	h.openScreenWithSize(140, 30, "-n", app.Namespace).waitForLine(app.Name, label)
}

func TestVerdict_FailsForCrashingPods(t *testing.T) {
	b := newTestBed(t)
	app := b.deployOnePod()
	h := b.connectWithShippedRoles("viewer")
	h.runExpectingExit(0, "wait", app.Key()).assertContains(t, "✔")
	b.cluster.SetNamespaceBehaviour(b.namespace, cluster.Crash)
	h.assertAllOutputsReportFailure(app, "workload down", "has 0 of 1 pods ready")
	b.unblockPods(app)
	h.runExpectingExit(0, "wait", app.Key()).assertContains(t, "✔")
}

func TestVerdict_FailsForDeletedDeployment(t *testing.T) {
	b := newTestBed(t)
	app := b.deployOnePod()
	h := b.connectWithShippedRoles("viewer")
	screen := h.openScreenWithSize(140, 30, "-n", b.namespace)
	screen.waitForLine("✔", app.Name, "1/1")
	deployment := app.ObjectRef(cluster.Deployment)
	b.requireNoError(b.cluster.Delete(b.ctx, deployment))
	screen.waitForLine(app.Name, "workload missing")
	h.assertAllOutputsReportFailure(app, "workload missing", deployment.String()+" is gone")
	b.connectAsAdmin().runExpectingExit(0, "fix", "--all", "-n", b.namespace, "--yes").
		assertContains(
			t,
			"Nothing above info remains",
		)
	screen.waitForLine("✔", app.Name, "1/1")
}

func TestVerdict_FailsForCustomResourceThatIsNotReady(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	kind := incident.NewWidgetKind(app, "v1")
	b.requireNoError(b.cluster.Apply(b.ctx, incident.RenderWidgetCRD(kind, "")))
	b.requireNoError(b.cluster.WaitUntilServed(b.ctx, kind, true))
	app.ChartFiles = map[string]string{"templates/widget.yaml": incident.RenderWidgetTemplate(kind, "")}
	b.deployApp(app)
	h := b.connectWithShippedRoles("viewer")
	h.runExpectingExit(0, "check", "-n", b.namespace).assertContains(t, "✔")

	fluxOnlyHrtop := b.connectWithRules(newSecretsRule("get", "list", "watch"), cluster.Rule{
		APIGroups: []string{cluster.HelmRelease.Group, cluster.HelmChart.Group},
		Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"},
	})
	for _, args := range [][]string{{"check", "-n", b.namespace}, {"wait", app.Key()}} {
		output := fluxOnlyHrtop.runExpectingExit(2, args...)
		output.assertContains(t, "no permission to list widgets")
		output.assertNotContains(t, "✔")
	}

	const status = `status: {conditions: [{type: Ready, status: "False", reason: Expired, message: renewal failed}]}`
	b.requireNoError(b.cluster.Patch(b.ctx, app.ObjectRef(kind), status))
	h.assertAllOutputsReportFailure(app, "resource not ready", "Ready=False (Expired): renewal failed")
	b.requireNoError(b.cluster.Delete(b.ctx, app.ObjectRef(kind)))
	h.waitForCheckFailure(b.namespace, app.ObjectRef(kind).String()+" is gone")
}

func TestCheck_ListsEachKindOnce(t *testing.T) {
	b := newTestBed(t)
	for _, name := range []string{"api", "web", "worker"} {
		app := b.newApp(name)
		app.Values.Deploy = true
		app.Values.Tag = "1.0.0"
		app.Values.Replicas = 1
		b.deployApp(app)
	}
	h, server := b.connectThroughProxy()
	h.runExpectingExit(0, "check", "-n", b.namespace, "-o", "json").
		assertContains(
			t,
			`"name": "workloads", "state": "passed"`,
		)
	reads := server.ListRequests(func(request proxy.Request) bool {
		isObjectRead := strings.Contains(request.Path, b.namespace+"/deployments") ||
			strings.Contains(request.Path, "/secrets/")
		return isObjectRead && !proxy.IsWatch(request)
	})
	if len(reads) != 1 {
		t.Errorf("expected one list of Deployments and no payload, got %v", reads)
	}
}

func TestVerdict_KeepsFailureWhileUpgradeIsRetried(t *testing.T) {
	b := newTestBed(t)
	app := b.deployOnePod()
	h := b.connectAsAdmin()
	// The first attempt's hook fails immediately. The retry's hook hangs until the test ends.
	app.Values.Hook, app.Values.HookTag = "pre-upgrade", "crash"
	app.Spec = "{timeout: 10m, upgrade: {strategy: {name: RetryOnFailure, retryInterval: 12h}}}"
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	b.waitForRelease(app, cluster.HasReason("Released", "UpgradeFailed"))
	b.cluster.SetWorkloadBehaviour(getHookJobRef(app), cluster.Hang)
	_, err := b.cluster.RequestReconcile(b.ctx, app.Ref())
	b.requireNoError(err)
	b.requireNoError(b.cluster.WaitForRecord(b.ctx, app.RecordRef(3), "pending-upgrade"))
	defer b.unblockHooks(app)

	h.waitForCheckFailure(b.namespace, "The upgrade failed", "Flux is retrying it")
	h.runExpectingExit(1, "fix", app.Key(), "--yes").assertNotContains(t, "Nothing above info remains")
}

func TestVerdict_FailsForArtifactThatCannotBeDownloaded(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	// spec.suspend prevents source-controller from replacing the status, whose artifact URL returns 404.
	b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {namespace: %s, name: chart}
spec: {suspend: true, interval: 12h, url: "oci://%s/chart"}`, b.namespace, server.Listener.Addr())))
	b.requireNoError(b.cluster.PatchStatus(b.ctx, cluster.OCIRepository.Ref(b.namespace, "chart"), fmt.Sprintf(`
status:
  observedGeneration: 1
  artifact: {url: "%s/chart.tgz", path: chart.tgz, revision: "1.0.0@sha256:%064[2]d", digest: "sha256:%064[2]d",
    lastUpdateTime: "2026-01-01T00:00:00Z"}
  conditions:
    - {type: Ready, status: "True", reason: Succeeded, message: stored, observedGeneration: 1,
       lastTransitionTime: "2026-01-01T00:00:00Z"}`, server.URL, 0)))
	app.Spec = "{chart: null, chartRef: {kind: OCIRepository, name: chart}}"
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	b.waitForRelease(app, cluster.HasReason("Ready", "ArtifactFailed"))

	h := b.connectAsAdmin()
	h.runExpectingExit(1, "check", "-n", b.namespace).assertContains(t, "Flux cannot get the chart")
	h.runExpectingExit(1, "fix", app.Key(), "--dry-run").assertNotContains(t, "Nothing above info remains")
}

func TestVerdict_KeepsFailureWhileSourceIsRetried(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Source = cluster.FromGit
	var shouldStall atomic.Bool
	stalled := make(chan struct{}, 1)
	server := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		if shouldStall.Swap(false) {
			stalled <- struct{}{}
			select {
			case <-request.Context().Done():
			case <-t.Context().Done():
			}
		}
		writer.WriteHeader(http.StatusInternalServerError)
	}))
	t.Cleanup(server.Close)
	manifest, err := app.RenderManifest()
	b.requireNoError(err)
	b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {namespace: %s, name: %s}
spec: {interval: 12h, timeout: 2m, url: "%s/chart.git"}
---%s`, b.namespace, app.Name, server.URL, manifest)))
	b.waitForObject(app.SourceRef(), cluster.HasReason("FetchFailed", "GitOperationFailed"))
	shouldStall.Store(true)
	<-stalled
	b.waitForObject(app.SourceRef(), cluster.HasReason("Ready", "Progressing"))

	b.connectAsAdmin().runExpectingExit(1, "check", "-n", b.namespace).
		assertContains(
			t,
			app.SourceRef().String()+" fails",
		)
}

func TestCheck_CountsSuspendedKustomizationWithOlderThan(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	h := b.connectAsAdmin()
	b.deployFromGit(apps, app)
	b.requireNoError(b.cluster.Suspend(b.ctx, apps.Ref()))
	h.runExpectingExit(0, "check", "-n", b.namespace, "--older-than", "1h")
	b.requireNoError(b.cluster.BackdateObject(b.ctx, apps.Ref(), 2*time.Hour))
	h.runExpectingExit(0, "check", "-n", b.namespace)
	h.runExpectingExit(1, "check", "-n", b.namespace, "--older-than", "1h").
		assertContains(
			t,
			apps.Ref().String()+" is suspended",
		)
}

func TestVerdict_FailsForTwoReleasesWithTheSameObjects(t *testing.T) {
	b := newTestBed(t)
	legacy := newTestBedInCluster(t, sharedCluster)
	app := b.newApp("wiki")
	app.Values.Deploy = true
	app.Values.Tag = "1.0.0"
	app.Values.Replicas = 1
	archive, err := b.cluster.PackageChart(app.Chart())
	b.requireNoError(err)
	legacy.runHelm("install", "wiki", archive, app.Values.FormatFlag())
	app.Spec = fmt.Sprintf("{targetNamespace: %s, releaseName: wiki}", legacy.namespace)
	b.deployApp(app)

	h := b.connectAsAdmin()
	h.assertAllOutputsReportFailure(app, "duplicate release", "hold the same objects")
	h.runExpectingExit(1, "check", "-n", legacy.namespace, "--helm").
		assertContains(
			t,
			"HelmRelease "+app.Key()+" manages",
		)
	// Only the Deployment's labels identify the HelmRelease, so the result must not depend on the order of the lists.
	delayed, server := b.connectThroughProxy()
	isWorkloadList := func(request proxy.Request) bool {
		return strings.HasSuffix(request.Path, legacy.namespace+"/deployments")
	}
	server.SetHook(proxy.ApplyIf(isWorkloadList, proxy.DelayRequest(2*time.Second)))
	delayed.runExpectingExit(1, "check", "-n", legacy.namespace, "--helm").assertContains(t, "hold the same objects")
	b.requireNoError(b.cluster.Delete(b.ctx, cluster.RecordRef(legacy.namespace, "wiki", 1)))
	h.runExpectingExit(0, "check", app.Key())
}

func TestFix_CompletesRepairThatWasKilledAfterFirstWrite(t *testing.T) {
	t.Parallel()
	for name, message := range map[string]string{
		"strategy-changed":       "The cause has gone",
		"failed-immutable-field": "has since been deleted, and is missing",
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.stageIncident(name)
			gate := proxy.NewGate()
			killedHrtop, server := b.connectThroughProxy()
			server.SetHook(
				proxy.ApplyIf(proxy.MatchAll(isStepWrite, proxy.MatchResource("deployments")), blockResponse(gate)),
			)
			command := killedHrtop.newCommand("fix", app.Key(), "--yes", "--allow-delete")
			b.requireNoError(command.Start())
			b.waitForGate(gate)
			b.requireNoError(command.Process.Kill())
			_ = command.Wait() // The error is the expected SIGKILL.

			h := b.connectAsAdmin()
			h.waitForCheckFailure(b.namespace, message)
			h.runExpectingExit(0, "fix", app.Key(), "--yes").assertNotContains(t, "The fault lies with")
			b.waitUntilRecovered(app)
		})
	}
}

func TestFix_GuardsSelectionWithOneMatchOnTerminal(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("job-changed")
	b.requireNoError(b.cluster.Patch(b.ctx, app.Ref(), "metadata: {labels: {team: a}}"))
	h := b.connectAsAdmin()
	h.openScreenWithSize(120, 50, "fix", app.Key()).waitForText("Delete Job", "[y/N]")
	h.openScreenWithSize(120, 50, "fix", "-n", b.namespace, "-l", "team=a").
		waitForText(
			"To accept the danger, type " + app.Name,
		)
}

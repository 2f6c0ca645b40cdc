package e2e

import (
	"fmt"
	"testing"

	"hrtop/e2e/cluster"
)

// deploymentFields is the subset of a Deployment that these tests read.
type deploymentFields struct {
	Spec struct {
		Replicas int
		Template struct {
			Spec struct{ Containers []struct{ Image string } }
		}
	}
}

func (b *testBed) deployWithPods() cluster.App {
	b.t.Helper()
	app := b.newApp("api")
	app.Values.Deploy, app.Values.Tag = true, "1.0.0"
	return b.deployApp(app)
}

func TestFix_DoesNotRevertManualEditUnattended(t *testing.T) {
	b := newTestBed(t)
	app := b.deployWithPods()
	ref := app.ObjectRef(cluster.Deployment)
	b.patchAs(
		"kubectl-set",
		ref,
		`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"registry.example.com/api:hotfix"}]}}}}`,
	)
	b.patchAs("kubectl", ref, `{"spec":{"replicas":9}}`, "scale")
	values := []string{
		"is registry.example.com/api:hotfix and goes back to registry.example.com/api:1.0.0",
		"/spec/replicas is 9 and goes back to 2",
	}

	h := b.connectWithAudit()
	h.runExpectingExit(1, "fix", app.Key(), "--yes", "--allow-uninstall", "--even-if-running").
		assertContains(
			t,
			append(values, "only you can decide")...)
	h.assertNoWrites()

	h.runExpectingExit(0, "reconcile", app.Key(), "--force", "--yes").assertContains(t, values...)
	if liveObject := b.getObject[deploymentFields](
		ref,
	).Spec; liveObject.Replicas != 2 ||
		liveObject.Template.Spec.Containers[0].Image != "registry.example.com/api:1.0.0" {
		t.Errorf("the live spec differs from the plan's prediction: %+v", liveObject)
	}
}

func stageAutoscaledApp(b *testBed) cluster.App {
	app := b.deployWithPods()
	b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: %s, name: api}
spec: {maxReplicas: 10, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}}`, b.namespace)))
	b.patchAs("kube-controller-manager", app.ObjectRef(cluster.Deployment), `{"spec":{"replicas":6}}`, "scale")
	return app
}

func stageExpiredJob(b *testBed) cluster.App {
	app := b.newApp("api")
	app.Spec = "install: {disableWait: true}"
	app.ChartFiles = map[string]string{"templates/job.yaml": `
apiVersion: batch/v1
kind: Job
metadata: {name: api}
spec:
  ttlSecondsAfterFinished: 60
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: registry.example.com/migrate:1.4.0}]}}`}
	b.deployApp(app)
	b.requireNoError(b.cluster.Delete(b.ctx, app.ObjectRef(cluster.Job)))
	return app
}

func stageExcludedObjectDeletion(metadata, spec string) func(*testBed) cluster.App {
	return func(b *testBed) cluster.App {
		app := b.newApp("api")
		app.Spec = spec
		app.ChartFiles = map[string]string{
			"templates/seed.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: seed\n  " + metadata,
		}
		b.deployApp(app)
		b.requireNoError(b.cluster.Delete(b.ctx, cluster.ConfigMap.Ref(b.namespace, "seed")))
		return app
	}
}

func TestDrift_IgnoresIntendedDifferences(t *testing.T) {
	t.Parallel()
	const disabledMetadata = "{helm.toolkit.fluxcd.io/driftDetection: disabled}"
	for name, stage := range map[string]func(*testBed) cluster.App{
		"autoscaler":  stageAutoscaledApp,
		"expired Job": stageExpiredJob,
		"annotation":  stageExcludedObjectDeletion("annotations: "+disabledMetadata, ""),
		"label":       stageExcludedObjectDeletion("labels: "+disabledMetadata, "driftDetection: {mode: enabled}"),
		"ignore rule": stageExcludedObjectDeletion(
			"", `driftDetection: {mode: enabled, ignore: [{paths: [""], target: {name: seed}}]}`,
		),
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := stage(b)
			h := b.connectWithAudit()
			h.assertNoFindings(app)
			h.runExpectingExit(0, "fix", app.Key(), "--yes")
			h.assertNoWrites()
		})
	}
}

func TestBulkResume_SkipsManualRollback(t *testing.T) {
	b := newTestBed(t)
	retained := b.deployTwoRevisions(b.newApp("api"))
	otherApp := b.deployApp(b.newApp("web"))
	h := b.connectAsAuditedTenant()
	h.runExpectingExit(0, "suspend", retained.Key(), otherApp.Key(), "--yes")
	b.waitForRelease(retained, cluster.FluxObject.IsObserved)
	b.runHelm("rollback", retained.Name, "1", "--force-conflicts")

	h.runExpectingExit(1, "resume", "--mine", "--yes", "-n", b.namespace).
		assertContains(
			t,
			"The manual rollback in v3 will be undone",
			"only you can decide",
		)
	b.assertSuspended(true, retained)
	b.assertSuspended(false, otherApp)
	if actual := b.getLiveMessage(retained); actual != "stable" {
		t.Fatalf("the rollback was not kept: the message is %q", actual)
	}

	h.runExpectingExit(0, "resume", retained.Key(), "--yes")
	b.waitUntilRecovered(retained)
}

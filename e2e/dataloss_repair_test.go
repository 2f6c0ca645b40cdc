package e2e

import (
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

// assertReplicasPreserved runs a repair, which must be refused or must preserve the live replica count.
func (b *testBed) assertReplicasPreserved(app cluster.App, workload cluster.Ref, claims objectUIDs) {
	b.t.Helper()
	before := b.getObject[inventoryObject](workload)
	r := b.connectAsAdmin().runCommand("fix", app.Key(), "--yes", "--allow-delete", "--timeout=1m")
	b.t.Log(r)
	b.assertObjectsPreserved(claims, r)

	after := b.getObject[inventoryObject](workload)
	if after.Spec.Replicas != before.Spec.Replicas {
		b.t.Errorf("spec.replicas changed from %d to %d: %s", before.Spec.Replicas, after.Spec.Replicas, r)
	}
	expectedCode := 0
	if after.UID == before.UID {
		expectedCode = 1
		r.assertContains(b.t, "replica")
	}
	if r.exitCode != expectedCode {
		b.t.Errorf("expected exit %d: %s", expectedCode, r)
	}
}

func TestRepair_PreservesScaledStatefulSet(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	statefulSet := statefulSetTemplate{WhenScaled: "Delete", ClaimSize: switchOnChange("1Gi", "2Gi")}
	app.ChartFiles = buildChartFiles(statefulSet.String())
	b.deployApp(app)
	b.scaleWorkload(getStatefulSetRef(app), 3)
	claims := b.getUIDs(getReplicaClaimRef(app, 0), getReplicaClaimRef(app, 1), getReplicaClaimRef(app, 2))

	b.assertReplicasPreserved(b.stageStalledUpgrade(app), getStatefulSetRef(app), claims)
}

// deployWithMutableSelector deploys an app whose Deployment changes its selector with the message.
func (b *testBed) deployWithMutableSelector(otherTemplates ...string) cluster.App {
	b.t.Helper()
	app := b.newApp("api")
	app.ChartFiles = buildChartFiles(append(otherTemplates, formatDeployment(switchOnChange("stable", "canary")))...)
	return b.deployApp(app)
}

func TestRepair_PreservesScaledDeployment(t *testing.T) {
	b := newTestBed(t)
	app := b.deployWithMutableSelector()
	b.scaleWorkload(getDeploymentRef(app), 3)

	b.assertReplicasPreserved(b.stageStalledUpgrade(app), getDeploymentRef(app), nil)
}

func TestRepair_GuardsAndListsDependents(t *testing.T) {
	b := newTestBed(t)
	app := b.deployWithMutableSelector()
	secret := b.getUIDs(b.createDependentSecret(getDeploymentRef(app)))
	app = b.stageStalledUpgrade(app)

	h := b.connectAsAdmin()
	guarded := h.runExpectingExit(1, "fix", app.Key(), "--yes")
	guarded.assertContains(t, "--allow-delete", "--allow-uninstall")
	b.assertObjectsListed(guarded, extractFields(guarded.stdout, "Danger"), secret)
	b.assertActionGuarded(h, secret, "fix", app.Key(), "--allow-delete")

	accepted := h.runExpectingExit(0, "fix", app.Key(), "--yes", "--allow-delete", "--allow-uninstall")
	b.waitUntilDeleted(secret)
	b.assertObjectsListed(accepted, extractDeletedObjects(accepted.stdout), secret)
}

func TestRepair_RefusesToDeleteHelmController(t *testing.T) {
	// In the shared cluster, hrtop would identify this Deployment as the helm-controller of other tests.
	b := newPrivateTestBed(t, cluster.Options{NoKustomizeController: true})
	controller := cluster.ControllerRef("")
	b.requireNoError(b.cluster.Delete(b.ctx, controller))
	b.requireNoError(b.cluster.WaitUntilDeleted(b.ctx, controller))
	app := cluster.App{Namespace: controller.Namespace, Name: controller.Name, Values: cluster.Values{
		Msg: "stable", Deploy: true, Component: "helm-controller", Image: "ghcr.io/fluxcd/helm-controller:v1.7.3",
	}}
	b.deployApp(app)
	app.Values.Track = "canary"
	app = b.stageStalledUpgrade(app)
	deployment := b.getUIDs(controller)

	r := b.connectAsAdmin().runCommand("fix", app.Key(), "--yes", "--allow-delete", "--allow-uninstall", "--timeout=1m")
	b.assertObjectsPreserved(deployment, r)
	if r.exitCode != 1 || !strings.Contains(r.stdout, "spec.selector") {
		t.Errorf("expected exit 1 and the immutable field: %s", r)
	}
}

func TestCheck_ListsClaimThatAdvisedRepairDeletes(t *testing.T) {
	b := newTestBed(t)
	app := b.deployWithMutableSelector(switchOnChange(formatClaim(releaseClaimName), ""))
	app = b.stageStalledUpgrade(app)

	h := b.connectAsAdmin()
	claim := b.getUIDs(getClaimRef(app))
	r := h.runExpectingExit(1, "check", app.Key())
	b.assertObjectsListed(r, r.stdout, claim)
	b.assertActionGuarded(h, claim, "fix", app.Key(), "--allow-delete")
}

package e2e

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hrtop/e2e/cluster"
)

func TestRollback_ContinuesAfterTimeout(t *testing.T) {
	// The timeout includes planning.
	const timeout = 8 * time.Second
	b := newTestBed(t)
	app := b.newApp("api")
	app.Values.Hook = "pre-rollback"
	b.suspendAndWait(b.deployTwoRevisions(app))
	wait := b.connectAsAdmin().startCommand("rollback", app.Key(), "1", "--yes", "--timeout="+timeout.String())
	b.requireNoError(b.cluster.WaitUntilExists(b.ctx, getHookJobRef(app)))
	time.Sleep(timeout + time.Second) // The hook's duration is the test input.
	b.requireNoError(b.cluster.FinishJob(b.ctx, getHookJobRef(app)))

	if r := wait(); r.exitCode != 0 || b.listRecords(app)[2].Status() != "deployed" ||
		b.getLiveMessage(app) != "stable" {
		t.Errorf("v3 is %s, and %s", b.listRecords(app)[2].Status(), r)
	}
}

// rollBackAndUpgrade rolls back to the only revision with data.debug, and has Flux upgrade to a revision without it.
func (b *testBed) rollBackAndUpgrade(spec string) (rollback commandResult, isFieldRetained bool) {
	b.t.Helper()
	app := b.newApp("api")
	app.Spec = spec
	app.ChartFiles = map[string]string{"templates/configmap.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: api}
data:
  msg: {{ .Values.msg }}
  version: {{ .Chart.Version }}
  {{ if eq .Values.msg "stable" }}debug: "true"{{ end }}`}
	b.deployTwoRevisions(app)
	h := b.connectAsAdmin()
	rollback = h.runExpectingExit(0, "rollback", app.Key(), "1", "--yes")
	liveData := b.getObject[cluster.ConfigMapObject](app.ObjectRef(cluster.ConfigMap)).Data
	if liveData["debug"] != "true" {
		b.t.Fatalf("the rollback left %v", liveData)
	}
	app.Values.Msg = "corrected"
	b.declareAndWait(app)
	h.runExpectingExit(0, "resume", app.Key(), "--yes")
	b.waitUntilRecovered(app)
	_, isFieldRetained = b.getObject[cluster.ConfigMapObject](app.ObjectRef(cluster.ConfigMap)).Data["debug"]
	return rollback, isFieldRetained
}

func TestRollback_KeepsClientSideApply(t *testing.T) {
	rollback, isFieldRetained := newTestBed(t).rollBackAndUpgrade("install: {serverSideApply: false}")
	rollback.assertNotContains(t, "stay behind")
	if isFieldRetained {
		t.Errorf("data.debug still exists after the upgrade: %s", rollback)
	}
}

func TestRollback_ListsFieldsRetainedByServerSideApply(t *testing.T) {
	rollback, isFieldRetained := newTestBed(t).rollBackAndUpgrade("")
	rollback.assertContains(t, "stay behind after Flux's next upgrade", "/data/debug")
	if !isFieldRetained {
		t.Errorf("data.debug was removed: %s", rollback)
	}
}

func TestRollback_AppliesDisableHooks(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Values.Hook = "pre-rollback"
	app.Spec = "rollback: {disableHooks: true}"
	b.deployTwoRevisions(app)
	b.unblockHooks(app)
	b.connectAsAdmin().runExpectingExit(0, "rollback", app.Key(), "1", "--yes")
	jobs, err := b.cluster.List[cluster.Object](b.ctx, cluster.Job, b.namespace, "")
	b.requireNoError(err)
	if len(jobs) > 0 || b.getLiveMessage(app) != "stable" {
		t.Errorf("%d hooks ran, and the message is %q", len(jobs), b.getLiveMessage(app))
	}
}

func TestRollback_WarnsAboutKustomizationAfterSuspend(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Labels = map[string]string{
		"kustomize.toolkit.fluxcd.io/name":      "apps",
		"kustomize.toolkit.fluxcd.io/namespace": cluster.FluxNamespace,
	}
	app.Spec = "suspend: false"
	app = b.deployTwoRevisions(app)
	const warning = "Kustomization flux-system/apps will revert this"
	h := b.connectAsAdmin()
	h.runExpectingExit(0, "suspend", app.Key(), "--yes").assertContains(t, warning)
	h.runExpectingExit(0, "rollback", app.Key(), "1", "--yes").assertContains(t, warning)

	// The next apply clears spec.suspend, which reverts the rollback.
	b.declareAndWait(app)
	b.waitUntilRecovered(app)
}

func TestPlan_WarnsThatFluxOperatorOwnsSuspendField(t *testing.T) {
	b := newTestBed(t)
	app := b.deployTwoRevisions(b.newApp("api"))
	declared := "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: api}, spec: {suspend: " +
		"false}}"
	_, err := b.cluster.GetResourceClient(cluster.HelmRelease, b.namespace).
		Patch(
			b.ctx,
			app.Name,
			types.ApplyPatchType,
			[]byte(declared),
			metav1.PatchOptions{FieldManager: "flux-operator"},
		)
	b.requireNoError(err)
	b.waitForRelease(app, cluster.FluxObject.IsReady)
	const warning = "declared in what flux-operator applies"
	h := b.connectAsAdmin()
	h.runExpectingExit(0, "rollback", app.Key(), "1", "--dry-run").assertContains(t, warning)
	h.runExpectingExit(0, "suspend", app.Key(), "--yes").assertContains(t, warning)
	h.runExpectingExit(0, "rollback", app.Key(), "1", "--dry-run").assertContains(t, warning)
}

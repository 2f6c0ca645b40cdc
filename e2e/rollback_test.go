package e2e

import (
	"testing"

	"hrtop/e2e/cluster"
)

func (b *testBed) deployTwoRevisions(app cluster.App) cluster.App {
	b.t.Helper()
	b.deployApp(app)
	app.Values.Msg = "bad"
	return b.deployApp(app)
}

func TestRollback_SuspendsFirst(t *testing.T) {
	b := newTestBed(t)
	app := b.deployTwoRevisions(b.newApp("api"))
	s := b.connectAsAdmin().openScreen("-n", b.namespace)
	s.waitForText("Both sides agree")
	s.pressKeys("B")
	s.confirmPlan("1. Set spec.suspend to true", "Run helm rollback to v1")
	s.waitForWrappedText("Rolled back to v1. It stays suspended.")
	b.assertSuspended(true, app)
	if actual := b.getLiveMessage(app); actual != "stable" {
		t.Errorf("the message is %q", actual)
	}
}

func TestRollback_RequiresHelmInPath(t *testing.T) {
	b := newTestBed(t)
	app := b.deployTwoRevisions(b.newApp("api"))
	hrtopWithoutHelm := b.connectWithAudit()
	hrtopWithoutHelm.env = append(hrtopWithoutHelm.env, "PATH="+t.TempDir())
	hrtopWithoutHelm.runExpectingExit(1, "rollback", app.Key(), "1", "--yes").
		assertContains(
			t,
			"helm is not on the PATH",
			"flux suspend helmrelease api",
			"helm rollback --namespace "+b.namespace,
		)
	hrtopWithoutHelm.assertNoWrites()

	b.connectAsAdmin().runExpectingExit(0, "rollback", app.Key(), "1", "--yes")
	if actual := b.getLiveMessage(app); actual != "stable" {
		t.Errorf("the message is %q", actual)
	}
}

// newAppWithTargetNamespace returns an app whose targetNamespace differs from its storage namespace, and its ConfigMap.
func (b *testBed) newAppWithTargetNamespace() (cluster.App, cluster.Ref) {
	app := b.newApp("api")
	target := b.namespace + "-apps"
	b.requireNoError(b.cluster.CreateNamespace(b.ctx, target))
	app.Spec = "{releaseName: api, targetNamespace: " + target + "}"
	return app, cluster.ConfigMap.Ref(target, "api")
}

func TestRollback_RefusesImplicitTargetNamespace(t *testing.T) {
	b := newTestBed(t)
	app, config := b.newAppWithTargetNamespace()
	b.deployTwoRevisions(app)
	h := b.connectWithAudit()
	h.runExpectingExit(1, "rollback", app.Key(), "1", "--yes").
		assertContains(
			t,
			"would put these objects in the storage namespace",
			"ConfigMap api",
		)
	h.assertNoWrites()

	// helm rollback succeeds, but leaves the target object unchanged and creates a duplicate in the storage namespace.
	b.runHelm("rollback", app.Name, "1", "--force-conflicts")
	if target, orphan := b.getObject[cluster.ConfigMapObject](config).Data["msg"], b.getLiveMessage(
		app,
	); target != "bad" ||
		orphan != "stable" {
		t.Errorf("the target namespace has %q and the storage namespace %q", target, orphan)
	}
}

func TestRollback_AcceptsExplicitTargetNamespace(t *testing.T) {
	b := newTestBed(t)
	app, config := b.newAppWithTargetNamespace()
	app.ChartFiles = map[string]string{"templates/configmap.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: api, namespace: "{{ .Release.Namespace }}"}
data: {msg: "{{ .Values.msg }}"}`}
	b.deployTwoRevisions(app)
	b.connectAsAdmin().runExpectingExit(0, "rollback", app.Key(), "1", "--yes")
	if actual := b.getObject[cluster.ConfigMapObject](config).Data["msg"]; actual != "stable" {
		t.Errorf("the message is %q", actual)
	}
}

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
)

func TestRepair_RunsFromScreenWithoutOverride(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("claim-template-grown")
	s := b.connectAsAdmin().openScreenWithSize(140, 45, "-n", b.namespace)
	s.waitForWrappedText("leave its pods running")
	s.pressKeys("f")
	s.confirmPlan("Delete StatefulSet", "leaving its pods and claims", "keep their size")
	b.waitUntilRecovered(app)
}

func TestRepair_AbortsWhenObjectWasReplaced(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("job-changed")
	job := app.ObjectRef(cluster.Job)
	h := b.connectWithAudit()
	s := h.openScreenWithSize(120, 50, "fix", app.Key())
	s.waitForText("Delete Job", "[y/N]")

	b.requireNoError(b.cluster.Delete(b.ctx, job))
	b.requireNoError(b.cluster.WaitUntilDeleted(b.ctx, job))
	b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(`
apiVersion: batch/v1
kind: Job
metadata:
  namespace: %[1]s
  name: %[2]s
  annotations: {meta.helm.sh/release-namespace: %[1]s, meta.helm.sh/release-name: %[2]s}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "registry.example.com/seed:1.0.1"}]}}}`,
		app.Namespace, app.Name)))
	b.requireNoError(b.cluster.FinishJob(b.ctx, job))

	s.submitText("y")
	s.waitForWrappedText("Nothing was changed")
	h.assertNoWrites()
}

func TestRepair_MigratesStoredAPIVersion(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("shelves")
	betaKind := incident.NewWidgetKind(app, "v1beta1")
	stableKind := incident.NewWidgetKind(app, "v1")
	b.requireNoError(b.cluster.Apply(b.ctx, incident.RenderWidgetCRD(betaKind, "")))
	b.requireNoError(b.cluster.WaitUntilServed(b.ctx, betaKind, true))
	app.ChartFiles = map[string]string{"templates/widget.yaml": incident.RenderWidgetTemplate(betaKind, "")}
	widget := b.getObject[cluster.Object](b.deployApp(app).ObjectRef(betaKind))

	const schema = "schema: {openAPIV3Schema: {type: object}}"
	b.requireNoError(b.cluster.Patch(b.ctx, incident.CRDRef(betaKind), fmt.Sprintf(
		"spec: {versions: [{name: v1beta1, served: false, storage: false, %s}, {name: v1, served: true, storage: "+
			"true, %[1]s}]}",
		schema,
	)))
	b.requireNoError(b.cluster.WaitUntilServed(b.ctx, betaKind, false))
	b.requireNoError(b.cluster.WaitUntilServed(b.ctx, stableKind, true))
	app.Version = "1.1.0"
	app.Spec = "upgrade: {strategy: {name: RetryOnFailure, retryInterval: 12h}}"
	app.ChartFiles = map[string]string{"templates/widget.yaml": incident.RenderWidgetTemplate(stableKind, "")}
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	b.waitForRelease(app, func(o cluster.FluxObject) bool {
		return strings.Contains(o.GetCondition("Ready").Message, "current release manifest")
	})

	h := b.connectWithAudit()
	h.waitForFinding(app, "action-failed")
	expectRecordRewrite("move its Widget from "+betaKind.Group+"/v1beta1 to "+betaKind.Group+"/v1")(b, h, app)
	if b.getObject[cluster.Object](app.ObjectRef(stableKind)).UID != widget.UID {
		t.Error("the Widget was recreated")
	}
}

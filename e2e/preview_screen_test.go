package e2e

import "testing"

func TestPreviewView_FollowsSpecChanges(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.ChartFiles = map[string]string{"templates/long.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: long}
data:
{{- range until 40 }}
  line{{ . }}: {{ $.Values.msg }}
{{- end }}`}
	b.deployApp(app)
	app.Values.Msg, app.Values.Service = "pending", true
	b.applyWhileSuspended(app)

	h := b.connectWithAudit()
	s := h.openScreenWithSize(100, 40, "-n", b.namespace)
	s.waitForText(app.Key())
	s.pressKeys("d")
	s.waitForText("next reconcile")
	s.pressKeys("o")
	s.waitForText("v1 → v2", "It should work", "1 added, 2 changed, 0 removed", "msg: pending")
	s.waitForTextRemoval("port: 8080")

	s.pressKeys("enter")
	s.waitForTextRemoval("msg: pending")
	s.waitForText("ConfigMap long", "Service api")
	s.pressKeys("G", "enter")
	s.waitForText("port: 8080")

	// The view reloads when the spec changes.
	app.Values.FailRender = true
	b.applyRelease(app)
	s.pressKeys("g")
	s.waitForWrappedText("It would fail", "database.host must be set")
	app.Values.FailRender = false
	b.applyRelease(app)
	s.waitForText("It should work")

	s.pressKeys("esc")
	s.waitForTextRemoval("It should work")
	s.pressKeys("r")
	s.waitForWrappedText("1 added, 2 changed, 0 removed", "Service api")
	s.pressKeys("d")
	s.waitForText("msg: stable", "msg: pending")
	s.pressKeys("enter", "esc")
	h.assertNoWrites()
	s.confirmPlan("1 added, 2 changed, 0 removed")
	b.waitUntilRecovered(app)
}

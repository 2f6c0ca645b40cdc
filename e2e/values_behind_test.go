package e2e

import "testing"

func TestValuesBehind_IsDetectedAndFixed(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Spec, app.Values.Msg = valuesFromSettingsSpec, ""
	b.requireNoError(b.cluster.Apply(b.ctx, b.formatSettingsConfigMap("first")))
	b.deployApp(app)
	h := b.connectWithShippedRoles("viewer", "operator")
	h.waitForFinding(app, "")

	b.requireNoError(b.cluster.Apply(b.ctx, b.formatSettingsConfigMap("second")))
	h.runExpectingExit(1, "check", app.Key()).assertContains(t, "values-behind", "settings", "Flux has not noticed")
	h.runExpectingExit(1, "check", "-n", b.namespace, "--deep").assertContains(t, "values-behind")
	h.runExpectingExit(0, "check", "-n", b.namespace)
	b.requireNoError(checkSnapshotMatchesLive(h, app))

	h.runExpectingExit(0, "fix", app.Key(), "--yes", "--timeout", "90s").assertContains(t, "Ready at v2")
	b.assertLiveMessage(app, "second")
	h.runExpectingExit(0, "check", app.Key()).assertNotContains(t, "values-behind")
}

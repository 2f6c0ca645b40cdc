package e2e

import (
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

func TestHistory_IncludesIncidentAfterRecovery(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	app.Values.Password = inlinePassword
	app.Spec = "upgrade: {remediation: {remediateLastFailure: true}}"
	pushCommit := func() {
		b.pushApps(apps, app)
		b.requireNoError(b.cluster.ApplySync(b.ctx, apps))
		b.requireNoError(b.cluster.FetchRepo(b.ctx, apps.Repo))
	}
	pushCommit()
	b.waitForRelease(app, cluster.FluxObject.IsReady)
	app.Values.Hook, app.Values.HookTag = "pre-upgrade", "crash"
	pushCommit()
	b.waitForRelease(app, cluster.HasReason("Stalled", "RetriesExceeded"))

	h := b.connectAsAdmin()
	h.runExpectingExit(0, "suspend", "--yes", "--reason", "wait for the fix", app.Key())
	h.runExpectingExit(0, "history", "-o", "markdown", app.Key()).assertContains(t, "and still is", "wait for the fix")
	app.Values.HookTag, app.Values.Msg = "1.4.0", "fixed"
	generation := b.getRelease(app).Generation
	pushCommit()
	b.waitForRelease(app, func(o cluster.FluxObject) bool { return o.Generation > generation })
	h.runExpectingExit(0, "resume", "--yes", app.Key())
	b.waitUntilRecovered(app)

	r := h.runExpectingExit(0, "history", "-o", "markdown", app.Key())
	t.Log(r.stdout)
	rest := r.stdout
	for _, expected := range []string{
		"v1 install", "InstallSucceeded", "HelmRelease/" + app.Key() + " configured", "v2 upgrade",
		"pre-upgrade hooks failed", "UpgradeFailed",
		"v3 rollback", "RollbackSucceeded", "suspend by", "resume by", "v4 upgrade", "Ready=True", "No findings.",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, expected)
		if !found {
			t.Fatalf("%q is missing or out of order: %s", expected, r)
		}
	}
	if strings.Contains(r.stdout, inlinePassword) {
		t.Errorf("the password shows: %s", r)
	}
}

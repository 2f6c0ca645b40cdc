package e2e

import (
	"testing"

	"hrtop/e2e/cluster"
)

func TestOutcome_ListsClaimThatFetchedCommitDeletes(t *testing.T) {
	t.Parallel()
	dropClaim := func(app *cluster.App) { app.Values.Msg = "next" }
	renameChart := func(app *cluster.App) { app.ChartName = "renamed" }
	for name, c := range map[string]struct {
		isStalled bool
		edit      func(*cluster.App)
		args      []string
	}{
		"reconcile drops claim":   {false, dropClaim, []string{"reconcile", "--with-source"}},
		"reconcile renames chart": {false, renameChart, []string{"reconcile", "--with-source"}},
		"fix drops claim":         {true, dropClaim, []string{"fix"}},
		"fix renames chart":       {true, renameChart, []string{"fix"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			kustomization := b.newSync("apps")
			app := b.newAppThatDropsClaim()
			b.deployFromGit(kustomization, app)
			if c.isStalled {
				b.stageStallFromGit(kustomization, app)
			}
			claim := b.getUIDs(getClaimRef(app))
			c.edit(&app)
			b.pushAppsWithoutFetch(kustomization, app)

			r := b.connectAsAdmin().runCommand(append(c.args, app.Key(), "--yes", "--timeout=90s")...)
			t.Log(r)
			b.waitUntilDeleted(claim)
			b.assertObjectsListed(r, extractDeletedObjects(r.stdout), claim)
		})
	}
}

func TestResume_DoesNotRedeploySpecThatWasRolledBack(t *testing.T) {
	b := newTestBed(t)
	kustomization := b.newSync("apps")
	healthyApp := b.newApp("api")
	healthyApp.Values = cluster.Values{Msg: "stable", Deploy: true, Tag: "1"}
	b.deployFromGit(kustomization, healthyApp)
	failingApp := healthyApp
	failingApp.Values.Tag = "2-crash"
	failingApp.Spec = "upgrade: {timeout: 3s}"
	b.pushAppsWithoutFetch(kustomization, failingApp)
	b.fetchSource(kustomization)
	b.waitForRelease(failingApp, cluster.FluxObject.IsStalled)
	h := b.connectAsAdmin()
	h.runExpectingExit(0, "rollback", failingApp.Key(), "1", "--yes")
	b.assertNewestRevision(failingApp, 3)
	b.pushAppsWithoutFetch(kustomization, healthyApp)

	r := h.runCommand("resume", healthyApp.Key(), "--yes", "--timeout=1m")
	for _, record := range b.listRecords(healthyApp) {
		payload, err := record.DecodePayload()
		b.requireNoError(err)
		if record.Revision() > 3 && payload.Config.Tag == failingApp.Values.Tag {
			t.Fatalf("%s has the failed spec: %s", record.Name, r)
		}
	}
	if b.getRelease(healthyApp).Spec.Suspend {
		r.assertContains(t, "Danger")
	} else if r.exitCode != 0 {
		t.Errorf("expected a guard or exit 0: %s", r)
	}
}

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

// stageStallFromGit pushes an upgrade whose hook fails, so that every attempt adds a failed revision.
func (b *testBed) stageStallFromGit(s cluster.Sync, app cluster.App) {
	b.t.Helper()
	app.Values.Hook, app.Values.HookTag = "pre-upgrade", "crash"
	b.pushAppsWithoutFetch(s, app)
	b.fetchSource(s)
	b.waitForRelease(app, cluster.FluxObject.IsStalled)
	// This request replaces any queued reconcile.
	b.requireNoError(b.cluster.Reconcile(b.ctx, app.Ref()))
}

func TestFix_FetchesCommitBeforeRetry(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	b.deployFromGit(apps, app)
	b.stageStallFromGit(apps, app)
	b.assertNewestRevision(app, 2)
	h := b.connectWithShippedRoles("viewer", "operator")

	app.Values.Msg, app.Version = "mended", "1.1.0"
	b.pushAppsWithoutFetch(apps, app)
	h.runExpectingExit(0, "fix", app.Key(), "--yes", "--timeout", "90s").assertContains(t, ", chart 1.1.0.")
	b.assertLiveMessage(app, "mended")
	// While a stalled HelmChart is rebuilt, Flux's own retry can deploy the new values with the old chart first.
	records := b.listRecords(app)
	for _, record := range records[2:] {
		payload, err := record.DecodePayload()
		b.requireNoError(err)
		if payload.Config.Msg != "mended" {
			t.Errorf("%s is a retry of the old spec", record.Name)
		}
	}

	b.stageStallFromGit(apps, app)
	b.unblockHooks(app)
	h.runExpectingExit(0, "fix", app.Key(), "--yes", "--timeout", "90s").
		assertContains(
			t,
			"reset",
			fmt.Sprint("Ready at v", len(records)+2),
		)
}

func TestFix_OffersNoResetWhileCommitIsBlocked(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	b.deployFromGit(apps, app)
	b.stageStallFromGit(apps, app)
	h := b.connectWithShippedRoles("viewer", "operator")
	assertNoResetOffered := func(reason string) {
		t.Helper()
		report := h.runCheck(app.Key())
		report.assertContains(t, reason, "would retry the old spec")
		release, _ := report.findRelease(app)
		for _, f := range release.Findings {
			if strings.HasPrefix(f.Remedy, "reset") {
				t.Errorf("expected no reset, but %s", report)
			}
		}
		h.runExpectingExit(1, "fix", app.Key(), "--yes", "--timeout", "90s")
		b.assertNewestRevision(app, 2)
	}

	app.Values.Msg = "mended"
	b.pushAppsWithoutFetch(apps, app)
	b.pushFailingManifest(apps, invalidManifest)
	assertNoResetOffered("faulty.yaml")

	b.requireNoError(b.cluster.Suspend(b.ctx, apps.Ref()))
	b.removeFailingManifest(apps)
	b.fetchSource(apps)
	assertNoResetOffered("is suspended, and has not applied")
}

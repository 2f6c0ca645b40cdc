package e2e

import (
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

func (b *testBed) startWait(h *hrtop, app cluster.App, flags ...string) backgroundCommand {
	b.t.Helper()
	return b.startInBackground(h, append([]string{"wait", app.Key(), "--readonly", "--timeout", "100s"}, flags...)...)
}

func TestWait_FollowsCommitVersionAndNewRelease(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	oldCommit := b.deployFromGit(apps, app)
	h := b.connectWithShippedRoles("viewer")

	app.Values = cluster.Values{Msg: "second", Deploy: true, Replicas: 1}
	sha := b.pushAppsWithoutFetch(apps, app)
	h.runExpectingExit(1, "wait", app.Key(), "--revision", sha, "--timeout", "3s").
		assertContains(
			t,
			"Timed out after 3s",
		)
	waitCommand := b.startWait(h, app, "--revision", sha[:7])
	waitCommand.waitForOutput(apps.Repo.Ref().String() + " has " + formatShortCommit(oldCommit))
	b.fetchSource(apps)
	waitCommand.waitForOutput(
		"has fetched "+formatShortCommit(sha),
		apps.Ref().String()+" has applied "+formatShortCommit(sha),
		"waits for "+app.ObjectRef(cluster.Deployment).String(),
	)
	b.unblockPods(app)
	waitCommand.waitForExit(0).assertContains(t, "Ready at v2")

	app.Version = "1.1.0"
	b.pushApps(apps, app)
	waitCommand = b.startWait(h, app, "--version", "1.1.0")
	waitCommand.waitForOutput("It is on chart 1.0.0")
	b.fetchSource(apps)
	waitCommand.waitForExit(0).assertContains(t, "Ready at v3, chart 1.1.0")

	created := b.newApp("web")
	waitCommand = b.startWait(h, created, "--revision", b.pushApps(apps, created))
	waitCommand.waitForOutput("does not exist yet")
	b.fetchSource(apps)
	waitCommand.waitForExit(0).assertContains(t, "Ready at v1")

	invalidApp := b.newApp("cron")
	invalidApp.Spec = "interval: hourly"
	waitCommand = b.startWait(h, invalidApp, "--revision", b.pushApps(apps, invalidApp))
	waitCommand.waitForOutput("does not exist yet", "no permission to list kustomizations in all namespaces")
	b.fetchSource(apps)
	waitCommand.waitForExit(1).assertContains(t, apps.Ref().String()+" fails", "spec.interval")

	h.runExpectingExit(2, "wait", app.Key(), "--revision", "main").assertContains(t, "invalid commit")
	h.runExpectingExit(2, "wait", app.Key(), "--revision", "").assertContains(t, "invalid commit")
	h.runExpectingExit(2, "wait", b.newApp("absent").Key())
}

func TestWait_FailsOnlyForRequestedCommit(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	b.deployFromGit(apps, app)
	h := b.connectWithAudit()
	startRevisionWait := func(sha string) backgroundCommand {
		t.Helper()
		waitCommand := b.startInBackground(h.hrtop, "wait", app.Key(), "--revision", sha, "--timeout", "100s")
		waitCommand.waitForOutput("looks for a newer commit")
		b.fetchSource(apps)
		return waitCommand
	}

	app.Values.FailRender = true
	renderFailure := startRevisionWait(b.pushAppsWithoutFetch(apps, app)).waitForExit(1)
	renderFailure.assertContains(t, "templates/configmap.yaml")
	renderFailure.assertNotContains(t, "Timed out")

	app.Values = cluster.Values{Hook: "pre-upgrade", HookTag: "crash"}
	stalled := startRevisionWait(b.pushAppsWithoutFetch(apps, app)).waitForExit(1)
	stalled.assertContains(t, "Flux gave up", "hook failed")
	stalled.assertNotContains(t, "Timed out")

	app.Values = cluster.Values{Msg: "mended"}
	startRevisionWait(b.pushAppsWithoutFetch(apps, app)).waitForExit(0).assertContains(t, "Ready at v3")
	b.assertLiveMessage(app, "mended")

	app.Values.Msg = "overtaken"
	b.pushAppsWithoutFetch(apps, app)
	failingCommit := b.pushFiles(apps.Repo, cluster.Files{apps.FilePath("faulty"): invalidManifest})
	buildFailure := startRevisionWait(failingCommit).waitForExit(1)
	buildFailure.assertContains(t, apps.Ref().String()+" fails", "faulty.yaml")
	buildFailure.assertNotContains(t, "Timed out")

	// The status still reports the previous commit's failure.
	startRevisionWait(b.removeFailingManifest(apps)).waitForExit(0).assertContains(t, "Ready at v4")
	h.assertNoWrites()
}

func TestWait_FollowsPendingValuesAndLaterCommit(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	app.Spec, app.Values.Msg = valuesFromSettingsSpec, ""
	pushSettings := func(msg string) string {
		t.Helper()
		return b.pushFiles(apps.Repo, cluster.Files{apps.FilePath("settings"): b.formatSettingsConfigMap(msg)})
	}
	pushSettings("first")
	b.deployFromGit(apps, app)
	h := b.connectWithShippedRoles("viewer")

	sha := pushSettings("second")
	waitCommand := b.startWait(h, app, "--revision", sha)
	waitCommand.waitForOutput("looks for a newer commit")
	b.fetchSource(apps)
	waitCommand.waitForOutput("Flux has not noticed")

	laterCommit := pushSettings("third")
	b.fetchSource(apps)
	supersededText := "The later commit " + formatShortCommit(laterCommit) + " has overtaken it"
	waitCommand.waitForOutput(supersededText)
	b.requireNoError(b.cluster.Reconcile(b.ctx, app.Ref()))
	waitCommand.waitForExit(0).assertContains(t, "Ready at v2")
	b.assertLiveMessage(app, "third")

	// A wait that starts afterwards finds the commit in the Kustomization's history.
	h.runExpectingExit(0, "wait", app.Key(), "--revision", strings.ToUpper(sha), "--timeout", "100s").
		assertContains(
			t,
			supersededText,
		)
}

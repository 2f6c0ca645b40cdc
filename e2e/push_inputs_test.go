package e2e

import (
	"testing"

	"hrtop/e2e/cluster"
)

func TestWait_RejectsPolicyThatOnlyGitDeclares(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	b.deployFromGit(apps, app)
	app.Values.Msg = "changed"
	app.Labels = map[string]string{"kustomize.toolkit.fluxcd.io/ssa": "Ignore"}
	commit := b.pushAppsWithoutFetch(apps, app)
	b.fetchSource(apps)
	b.waitForObject(apps.Ref(), cluster.IsAppliedAt(commit))
	b.assertLiveMessage(app, "stable")
	b.connectAsAdmin().runExpectingExit(2, "wait", app.Key(), "--revision", commit).
		assertContains(
			t,
			"does not update the HelmRelease",
			"api.yaml",
		)
}

func TestWithSource_WaitsForValuesOfAnotherKustomization(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	settings := b.newSync("settings")
	app := b.newApp("api")
	b.pushFiles(settings.Repo, cluster.Files{settings.FilePath("values"): b.formatSettingsConfigMap("stable")})
	b.requireNoError(b.cluster.ApplySync(b.ctx, settings))
	app.Values.Msg = ""
	app.Spec = "valuesFrom: [{kind: ConfigMap, name: settings}]"
	b.deployFromGit(apps, app)

	b.requireNoError(b.cluster.Patch(b.ctx, settings.Ref(), "spec: {suspend: true}"))
	b.pushFiles(settings.Repo, cluster.Files{settings.FilePath("values"): b.formatSettingsConfigMap("changed")})
	h := b.connectAsAdmin()
	h.runExpectingExit(1, "reconcile", app.Key(), "--with-source", "--yes").assertContains(t, "settings is suspended")

	b.requireNoError(b.cluster.Resume(b.ctx, settings.Ref()))
	b.pushFiles(settings.Repo, cluster.Files{settings.FilePath("values"): b.formatSettingsConfigMap("final")})
	h.runExpectingExit(0, "reconcile", app.Key(), "--with-source", "--yes").
		assertContains(
			t,
			"Waiting for Kustomization",
		)
	b.assertLiveMessage(app, "final")
}

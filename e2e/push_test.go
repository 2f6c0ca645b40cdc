package e2e

import (
	"testing"

	"hrtop/e2e/cluster"
)

func reconcileWithSource(h *hrtop, code int, targets ...string) commandResult {
	h.t.Helper()
	return h.runExpectingExit(
		code,
		append([]string{"reconcile", "--with-source", "--yes", "--timeout", "90s"}, targets...)...)
}

func TestWithSource_AppliesEachCommitInOneUpgrade(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	b.deployFromGit(apps, app)
	h := b.connectWithShippedRoles("viewer", "operator")

	app.Values.Msg = "second"
	sha := b.pushAppsWithoutFetch(apps, app)
	reconcileWithSource(h, 0, app.Key()).
		assertContains(
			t,
			"1. Reconcile "+apps.Repo.Ref().String(),
			"2. Reconcile "+apps.Ref().String(),
			"✔",
			"Ready at v2",
			formatShortCommit(sha),
		)
	b.assertLiveMessage(app, "second")

	app.Version = "1.1.0"
	b.pushAppsWithoutFetch(apps, app)
	reconcileWithSource(h, 0, app.Key()).assertContains(t, "Ready at v3, chart 1.1.0")

	app.Version, app.Values.Msg = "1.2.0", "third"
	b.pushAppsWithoutFetch(apps, app)
	reconcileWithSource(h, 0, app.Key()).assertContains(t, "Ready at v4, chart 1.2.0")
	b.assertLiveMessage(app, "third")

	reconcileWithSource(h, 0, app.Key()).assertContains(t, "✔", "Ready at v4, with nothing to upgrade")

	s := h.openScreen("-n", b.namespace)
	s.waitForText("Both sides agree")
	app.Values.Msg = "fourth"
	b.pushAppsWithoutFetch(apps, app)
	s.pressKeys("W")
	s.confirmPlan("Reconcile " + apps.Ref().String())
	s.waitForWrappedText("Ready at v5")
	b.assertLiveMessage(app, "fourth")
}

func TestWithSource_RecoversFromSpecErrors(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	b.deployFromGit(apps, app)
	h := b.connectWithShippedRoles("viewer", "operator")

	app.Values.Hook, app.Values.HookTag = "pre-upgrade", "crash"
	b.pushAppsWithoutFetch(apps, app)
	reconcileWithSource(h, 1, app.Key()).assertContains(t, "Not recovered", "hook failed")
	b.waitForRelease(app, cluster.FluxObject.IsStalled)
	app.Values = cluster.Values{Msg: "mended"}
	b.pushAppsWithoutFetch(apps, app)
	reconcileWithSource(h, 0, app.Key()).assertContains(t, "Ready at v3")
	b.assertLiveMessage(app, "mended")

	app.Spec = "{chart: {spec: {sourceRef: {name: chrats}}}}"
	b.pushAppsWithoutFetch(apps, app)
	reconcileWithSource(h, 1, app.Key()).assertContains(t, "chrats")
	app.Spec, app.Version = "", "1.1.0"
	b.pushAppsWithoutFetch(apps, app)
	reconcileWithSource(h, 0, app.Key()).assertContains(t, "Ready at v4, chart 1.1.0")

	app.Spec, app.Values.Msg = valuesFromSettingsSpec, ""
	b.pushAppsWithoutFetch(apps, app)
	for _, msg := range []string{"with the spec", "alone"} {
		b.pushFiles(apps.Repo, cluster.Files{apps.FilePath("settings"): b.formatSettingsConfigMap(msg)})
		reconcileWithSource(h, 0, app.Key()).assertContains(t, "✔")
		b.assertLiveMessage(app, msg)
	}
}

func TestWithSource_ReconcilesParentAndDependency(t *testing.T) {
	b := newTestBed(t)
	root := b.newSync("root")
	infra := b.newSync("infra")
	apps := b.newSync("apps")
	app := b.newApp("api")
	apps.DependsOn = []cluster.Ref{infra.Ref()}
	b.pushFiles(infra.Repo, cluster.Files{infra.FilePath("settings"): b.formatSettingsConfigMap("unused")})
	b.pushSync(root, infra)
	b.pushSync(root, apps)
	b.pushApps(apps, app)
	b.requireNoError(b.cluster.ApplySync(b.ctx, root))
	b.requireNoError(b.cluster.WaitUntilExists(b.ctx, app.Ref()))
	b.requireNoError(b.cluster.WaitUntilDeployed(b.ctx, app))
	h := b.connectWithShippedRoles("viewer", "operator")

	// The new value exists only under the child Kustomization's new path.
	apps.Path, app.Values.Msg = "moved", "moved"
	b.pushAppsWithoutFetch(apps, app)
	b.pushSync(root, apps)
	reconcileWithSource(h, 0, app.Key()).
		assertContains(
			t,
			"Reconcile "+root.Ref().String(),
			"also starts Kustomization "+infra.Ref().Key(),
			"Ready at v2",
		)
	b.assertLiveMessage(app, "moved")

	app.Values.Msg = "held up"
	b.pushAppsWithoutFetch(apps, app)
	b.pushFiles(infra.Repo, cluster.Files{infra.FilePath("faulty"): invalidManifest})
	expectedTexts := apps.Ref().String() + " waits for " + infra.Ref().String() + ", which fails"
	reconcileWithSource(h, 1, app.Key()).assertContains(t, expectedTexts, "faulty.yaml")
	h.waitForFinding(app, "spec-blocked")
	h.runExpectingExit(1, "check", app.Key()).assertContains(t, expectedTexts, "faulty.yaml")

	b.removeFailingManifest(infra)
	reconcileWithSource(h, 0, app.Key()).assertContains(t, "Ready at v3")
	b.assertLiveMessage(app, "held up")

	// The child still applies its current spec, but the commit may have changed that spec.
	b.pushFiles(root.Repo, cluster.Files{root.FilePath("faulty"): invalidManifest})
	reconcileWithSource(h, 1, app.Key()).assertContains(t, "A push may not have arrived", root.Ref().String()+" fails")
	h.waitForFinding(app, "spec-blocked")
	h.runExpectingExit(1, "check", app.Key()).
		assertContains(
			t,
			root.Ref().String()+", which applies its Kustomization apps, fails",
			"faulty.yaml",
		)
}

func TestWithSource_DoesNotWaitForHealthChecks(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	apps.Wait, apps.Timeout = true, "10m"
	b.deployFromGit(apps, app)
	h := b.connectWithShippedRoles("viewer", "operator")

	app.Values.Msg = "second"
	b.pushAppsWithoutFetch(apps, app)
	unhealthyCommit := b.pushFiles(apps.Repo, cluster.Files{apps.FilePath("sidecar"): b.formatUnreadyDeployment()})
	reconcileWithSource(h, 0, app.Key()).assertContains(t, "Ready at v2", formatShortCommit(unhealthyCommit))
	reconcileWithSource(h, 0, app.Key()).assertContains(t, "nothing to upgrade")
	h.runExpectingExit(0, "wait", app.Key(), "--revision", unhealthyCommit, "--timeout", "90s")

	// kustomize-controller finishes one commit's health checks before it applies the next commit.
	app.Values.Msg = "third"
	sha := b.pushAppsWithoutFetch(apps, app)
	reconciling := b.startInBackground(h, "reconcile", app.Key(), "--with-source", "--yes")
	reconciling.waitForOutput("still in the health checks of " + formatShortCommit(unhealthyCommit))
	b.requireNoError(
		b.cluster.PatchStatus(b.ctx, apps.Repo.Ref(), `status: {artifact: {lastUpdateTime: "2020-01-01T00:00:00Z"}}`),
	)
	h.waitForFinding(app, "spec-behind")
	h.runExpectingExit(1, "check", app.Key()).
		assertContains(
			t,
			"has not applied "+formatShortCommit(sha),
			"still in the health checks",
		)

	b.cluster.SetNamespaceBehaviour(b.namespace, cluster.Run)
	reconciling.waitForExit(0).assertContains(t, "Ready at v3")
	b.assertLiveMessage(app, "third")
}

func TestWithSource_UpdatesSelectionAndReportsBlockers(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	api := b.newApp("api")
	web := b.newApp("web")
	api.Labels = map[string]string{"team": "shop"}
	web.Labels = map[string]string{"team": "shop"}
	b.pushFiles(apps.Repo, cluster.Files{apps.FilePath("settings"): b.formatSettingsConfigMap("unused")})
	b.deployFromGit(apps, api, web)
	h := b.connectWithShippedRoles("viewer", "operator")

	api.Values.Msg = "second"
	web.Values.Msg = "second"
	web.Version = "1.1.0"
	b.pushAppsWithoutFetch(apps, api, web)
	reconcileWithSource(h, 0, "-n", b.namespace, "-l", "team=shop").assertContains(t, "chart 1.1.0")
	b.assertLiveMessage(api, "second")
	b.assertLiveMessage(web, "second")

	b.pushFiles(apps.Repo, cluster.Files{apps.FilePath("faulty"): invalidManifest})
	reconcileWithSource(h, 1, api.Key()).assertContains(
		t,
		"also applies "+web.Ref().String()+", "+cluster.ConfigMap.Ref(b.namespace, "settings").
			String(),
		apps.Ref().String()+" fails",
		"faulty.yaml",
	)

	b.removeFailingManifest(apps)
	b.requireNoError(b.cluster.Suspend(b.ctx, apps.Ref()))
	suspendedResult := reconcileWithSource(h, 1, api.Key())
	suspendedResult.assertContains(t, apps.Ref().String()+" is suspended", "A push may not have arrived")
	suspendedResult.assertNotContains(t, "✔")
}

func TestWithSource_ReportsUnreadableKustomization(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	app.Spec = `{chart: {spec: {version: "*"}}}`
	sha := b.deployFromGit(apps, app)
	h := b.connectWithRules(cluster.ReadFlux, cluster.PatchFlux, cluster.ReadSecrets)

	app.Version = "1.1.0"
	b.requireNoError(b.cluster.PublishChart(b.ctx, app))
	reconcileResult := reconcileWithSource(h, 0, app.Key())
	reconcileResult.assertContains(
		t,
		"chart 1.1.0",
		"A push may not have arrived",
		apps.Ref().String()+" cannot be seen",
	)
	reconcileResult.assertNotContains(t, "✔")

	for _, target := range [][]string{{app.Key()}, {"-n", b.namespace}} {
		report := h.runExpectingExit(0, append([]string{"check"}, target...)...)
		if missing := findMissingSubstrings(
			report.stderr,
			[]string{apps.Ref().String() + " cannot be seen"},
		); len(
			missing,
		) > 0 {
			t.Errorf("expected %q on stderr, but %s", missing, report)
		}
	}
	h.runExpectingExit(2, "wait", app.Key(), "--revision", sha).
		assertContains(
			t,
			"cannot tell when the commit has arrived",
		)
	h.runExpectingExit(0, "wait", app.Key(), "--version", "1.1.0")
}

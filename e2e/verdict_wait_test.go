package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

func TestWait_RejectsHelmReleaseThatKustomizationDoesNotUpdate(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	h := b.connectWithShippedRoles("viewer")
	const prefix = "kustomize.toolkit.fluxcd.io/"
	policies := map[string]string{
		"a": "labels: {" + prefix + "reconcile: Disabled}",
		"b": "annotations: {" + prefix + "ssa: ignore}",
		"c": "labels: {" + prefix + "ssa: ifNotPresent}",
	}
	releases := []cluster.App{b.newApp("a"), b.newApp("b"), b.newApp("c")}
	// kustomize-controller reads IfNotPresent from the manifest, and the other two from the live object too.
	releases[2].Labels = map[string]string{prefix + "ssa": "ifNotPresent"}
	b.deployFromGit(apps, releases...)
	for i, app := range releases {
		b.requireNoError(b.cluster.Patch(b.ctx, app.Ref(), "metadata: {"+policies[app.Name]+"}"))
		releases[i].Values.Msg = "changed"
	}
	commit := b.pushAppsWithoutFetch(apps, releases...)
	b.fetchSource(apps)
	b.waitForObject(apps.Ref(), cluster.IsAppliedAt(commit))
	for _, app := range releases {
		b.assertLiveMessage(app, "stable")
		h.runExpectingExit(2, "wait", app.Key(), "--revision", commit).
			assertContains(
				t,
				"does not update the HelmRelease",
			)
	}
}

func TestWait_ComparesGitChartWhoseVersionDidNotChange(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	app.Spec = "chart: {spec: {chart: ./charts/api, version: null, sourceRef: {kind: GitRepository, name: fleet}}}"
	const templatePath = "charts/api/templates/configmap.yaml"
	const template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: api}, data: {msg: '{{ .Values.msg }}'}}\n"
	b.pushFiles(apps.Repo, cluster.Files{
		"charts/api/Chart.yaml": "{apiVersion: v2, name: api, version: 1.0.0}", templatePath: template,
	})
	b.deployFromGit(apps, app)
	admin := b.connectAsAdmin()
	viewer := b.connectWithShippedRoles("viewer")
	waitForCommit := func(commit string) backgroundCommand {
		t.Helper()
		waitCommand := b.startInBackground(admin, "wait", app.Key(), "--revision", commit, "--timeout", "100s")
		waitCommand.waitForOutput("looks for a newer commit")
		b.fetchSource(apps)
		return waitCommand
	}

	app.Values.Msg = "changed"
	waitForCommit(b.pushAppsWithoutFetch(apps, app)).
		waitForExit(
			0,
		).assertContains(
		t,
		"the chart's files are unchanged",
		"Ready at v2",
	)

	commit := b.pushFiles(apps.Repo, cluster.Files{templatePath: template + "# edited\n"})
	waitForCommit(commit).waitForExit(1).assertContains(t, "the change to "+templatePath+" is not deployed")
	viewer.runExpectingExit(2, "wait", app.Key(), "--revision", commit).
		assertContains(
			t,
			"cannot tell whether its files changed",
		)

	commit = b.pushFiles(
		apps.Repo,
		cluster.Files{"charts/api/Chart.yaml": "{apiVersion: v2, name: api, version: 1.0.1}"},
	)
	waitForCommit(commit).waitForExit(0).assertContains(t, "Ready at v3, chart 1.0.1")
}

func TestWait_FollowsKustomizationThatAppliesValues(t *testing.T) {
	b := newTestBed(t)
	apps := b.newSync("apps")
	config := b.newSync("config")
	app := b.newApp("api")
	app.Spec, app.Values.Msg = valuesFromSettingsSpec, ""
	b.pushFiles(config.Repo, cluster.Files{config.FilePath("settings"): b.formatSettingsConfigMap("first")})
	b.deployFromGit(config)
	b.deployFromGit(apps, app)
	b.requireNoError(b.cluster.Suspend(b.ctx, config.Ref()))
	commit := b.pushFiles(config.Repo, cluster.Files{config.FilePath("settings"): b.formatSettingsConfigMap("second")})
	b.fetchSource(apps)
	h := b.connectWithShippedRoles("viewer")
	h.runExpectingExit(1, "wait", app.Key(), "--revision", commit).
		assertContains(
			t,
			config.Ref().String()+" is suspended",
		)

	b.requireNoError(b.cluster.Resume(b.ctx, config.Ref()))
	waitCommand := b.startWait(h, app, "--revision", commit)
	waitCommand.waitForOutput("Flux has not noticed")
	b.requireNoError(b.cluster.Reconcile(b.ctx, app.Ref()))
	waitCommand.waitForExit(0)
	b.assertLiveMessage(app, "second")
}

func TestWait_TimeoutBoundsStalledList(t *testing.T) {
	b := newTestBed(t)
	h, server := b.connectThroughProxy()
	stallBody := func(writer http.ResponseWriter, request *http.Request, _ http.Handler) {
		writer.Header().Set("Content-Type", "application/json")
		_ = http.NewResponseController(writer).Flush()
		<-request.Context().Done()
	}
	server.SetHook(proxy.ApplyIf(proxy.MatchResource("helmreleases"), stallBody))
	h.runExpectingExit(2, "wait", b.newApp("api").Key(), "--timeout", "1s").
		assertContains(
			t,
			"timed out after 1s (--timeout)",
		)
}

func TestWait_TimeoutBoundsLogin(t *testing.T) {
	t.Parallel()
	h := newHrtop(t)
	plugin := filepath.Join(h.homeDirectory, "login")
	// The plugin exits when hrtop exits.
	const script = "#!/bin/sh\nwhile kill -0 $PPID 2>/dev/null; do sleep 0.1; done\n"
	requireNoError(t, os.WriteFile(plugin, []byte(script), 0o700))
	requireNoError(t, os.WriteFile(h.kubeconfig, []byte(`
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: {server: "`+sharedCluster.Server+`"}}]
users:
  - name: a
    user: {exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: "`+plugin+`"}}
`), 0o600))
	h.runExpectingExit(2, "wait", "shop/api", "--timeout", "1s").assertContains(t, "timed out after 1s (--timeout)")
}

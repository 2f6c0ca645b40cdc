package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
)

// The subtests share one private cluster. Each simulates its outage through a separate TCP proxy.
func TestContexts_OperateOnTwoClusters(t *testing.T) {
	prod := newPrivateTestBed(
		t,
		cluster.Options{NoKustomizeController: true, NoControllerManager: true, NoKubelet: true},
	).cluster
	for name, test := range map[string]func(*testing.T, clusterPair){
		"CheckAndSnapshot":  testCheckAndSnapshot,
		"Wait":              testWaitAcrossClusters,
		"EveryContext":      testEveryContextFlag,
		"CompareAndDiff":    testCompareAndDiff,
		"HubAndSpoke":       testHubAndSpokeJoin,
		"OneFailsMidway":    testClusterDisconnect,
		"MarksAndPicker":    testMarksAndPicker,
		"LoginsAreSeparate": testIndependentLogins,
	} {
		t.Run(name, func(t *testing.T) { test(t, newClusterPair(t, prod)) })
	}
}

func testCheckAndSnapshot(t *testing.T, c clusterPair) {
	prodApp := c.prod.newApp("api")
	stagingApp := c.staging.newApp("api")
	stagingApp.Version = "1.1.0"
	stagingApp.ChartFiles = map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: api, version: 1.1.0, appVersion: '7.2'}",
	}
	c.deployApps(stagingApp, prodApp)
	c.runMultiClusterCheck(0, bothContexts, "-n", c.namespace).assertReleases(t, "api in prod", "api in staging")

	// The failing release sorts last by name and by context, so only sorting by severity lists it first.
	uninstallIncident, err := incident.FindByName("uninstalled")
	requireNoError(t, err)
	failingApp, err := uninstallIncident.WithRelease(c.namespace, "worker").StageRelease(t.Context(), c.prod.cluster)
	requireNoError(t, err)
	c.writeConfig("contexts: [stag*, prod, in-another-kubeconfig]")
	c.waitForFinding(failingApp, uninstallIncident.Code)
	allReleases := []string{"worker in prod", "api in prod", "api in staging"}
	c.runMultiClusterCheck(1, "-n", c.namespace).assertReleases(t, allReleases...)
	c.runMultiClusterCheck(0, "-n", c.namespace, "--context=staging").assertReleases(t, "api in staging")
	c.writeConfig("")

	fullReport := c.runMultiClusterCheck(1, bothContexts, "-n", c.namespace)
	fullReport.assertReleases(t, allReleases...)
	fullReport.assertFailedContexts(t)
	for i, expected := range []string{"api 1.0.0 1.0.0", "api 1.1.0 7.2"} {
		if r := fullReport.Releases[i+1]; r.Chart+" "+r.ChartVersion+" "+r.AppVersion != expected {
			t.Errorf("expected chart, version and app version %q in %s, but %s", expected, r.Context, fullReport)
		}
	}
	c.runExpectingExit(1, "check", bothContexts, "-n", c.namespace).
		assertContainsInOrder(
			t,
			"RELEASE CLUSTER",
			failingApp.Key()+" prod",
			failingApp.Key()+" in prod",
			"--context prod",
			"3 releases in 2 clusters",
		)
	c.runExpectingExit(2, "check", "--contexts=staging,prdo").assertContains(t, "no context prdo")
	c.runExpectingExit(2, "check", bothContexts, c.namespace+"/absent").
		assertContains(
			t,
			"none of staging, prod has a release",
		)
	c.runExpectingExit(0, "snapshot", bothContexts, "-n", c.namespace, "-o", "whole.json")

	c.prodProxy.DisconnectClients()
	partialReport := c.runMultiClusterCheck(2, bothContexts, "-n", c.namespace)
	partialReport.assertReleases(t, "api in staging")
	partialReport.assertFailedContexts(t, "prod")
	c.runExpectingExit(2, "check", bothContexts, "-n", c.namespace).
		assertContains(
			t,
			stagingApp.Key(),
			"✖ prod:",
			"1 of 2 clusters",
		)
	c.runCommand("snapshot", bothContexts, "-n", c.namespace, "-o", "partial.json").
		assertContains(
			t,
			"prod: could not see everything",
		)

	c.runMultiClusterCheck(1, "--from=whole.json").assertReleases(t, allReleases...)
	c.runMultiClusterCheck(0, "--from=whole.json", "--contexts=staging").assertReleases(t, "api in staging")
	c.runExpectingExit(1, "compare", "--from=whole.json").assertContainsInOrder(t, prodApp.Key()+" 1.1.0 1.0.0")
	snapshotReport := c.runMultiClusterCheck(2, "--from=partial.json")
	snapshotReport.assertReleases(t, "api in staging")
	snapshotReport.assertFailedContexts(t, "prod")
	s := c.openScreenWithSize(140, 45, "--from=partial.json")
	s.waitForRow(stagingApp, "staging")
	s.waitForText("prod: it could not be seen")
}

func testWaitAcrossClusters(t *testing.T, c clusterPair) {
	prodApp := c.prod.newApp("api")
	stagingApp := c.staging.newApp("api")
	stagingApp.Version = "1.1.0"
	c.deployApps(stagingApp, prodApp)

	waitCommand := c.staging.startWait(c.hrtop, stagingApp, bothContexts, "--version", "1.1.0")
	waitCommand.waitForOutput(stagingApp.Key() + " in staging: Ready at v1")
	c.prod.deployApp(stagingApp)
	waitCommand.waitForExit(0).assertContains(t, stagingApp.Key()+" in prod: Ready at v2")

	c.runExpectingExit(2, "wait", bothContexts, c.namespace+"/absent").
		assertContains(
			t,
			"none of staging, prod has a release",
		)
	c.prodProxy.DisconnectClients()
	c.runExpectingExit(2, "wait", bothContexts, stagingApp.Key()).assertContains(t, "hrtop: prod:")
}

func testEveryContextFlag(t *testing.T, c clusterPair) {
	app := c.staging.newApp("api")
	app.Labels = map[string]string{"team": "payments"}
	c.deployApps(app, app)
	prodOnlyApp := c.prod.deployApp(c.prod.newApp("worker"))
	const prodFirstFlag = "--contexts=prod,staging"

	c.runExpectingExit(2, "suspend", app.Key(), bothContexts, "--yes").
		assertContains(
			t,
			app.Key()+" is in staging, prod",
			"--every-context",
		)
	c.runExpectingExit(2, "suspend", "-n", c.namespace, "-l", "team=payments", bothContexts, "--yes").
		assertContains(
			t,
			"selects releases in staging, prod",
		)
	c.runExpectingExit(2, "history", app.Key(), bothContexts).assertContains(t, "choose one with --context")
	c.assertSuspended(app, false, false)
	c.runExpectingExit(0, "suspend", prodOnlyApp.Key(), bothContexts, "--yes").assertContains(t, "Cluster prod")
	c.prod.assertSuspended(true, prodOnlyApp)

	c.runExpectingExit(0, "suspend", app.Key(), prodFirstFlag, "--every-context", "--yes").
		assertContainsInOrder(
			t,
			"Cluster prod",
			"Suspended.",
			"Cluster staging",
			"Suspended.",
		)
	c.assertSuspended(app, true, true)

	c.writeConfig("readonly: [pro*]")
	c.runExpectingExit(1, "resume", app.Key(), prodFirstFlag, "--every-context", "--yes").
		assertContains(
			t,
			"read-only",
			"Stopped at prod. Nothing was done in staging.",
		)
	c.assertSuspended(app, true, true)
	c.runExpectingExit(1, "resume", app.Key(), bothContexts, "--every-context", "--yes").
		assertContainsInOrder(
			t,
			"Cluster staging",
			"Ready at",
			"Cluster prod",
			"read-only",
		)
	c.assertSuspended(app, false, true)
	c.writeConfig("")

	c.prodProxy.DisconnectClients()
	c.runExpectingExit(2, "suspend", app.Key(), bothContexts, "--yes").
		assertContains(
			t,
			"cannot tell whether prod is meant too",
		)
	c.runExpectingExit(2, "suspend", app.Key(), prodFirstFlag, "--every-context", "--yes").
		assertContains(
			t,
			"Stopped at prod. Nothing was done in staging.",
		)
	c.assertSuspended(app, false, true)
}

func testCompareAndDiff(t *testing.T, c clusterPair) {
	identicalApp := c.deployToBothClusters("api")
	c.runExpectingExit(0, "compare", bothContexts, "-n", c.namespace).
		assertContainsInOrder(
			t,
			"RELEASE staging prod",
			identicalApp.Key()+" 1.0.0 1.0.0",
			"1 release, 0 different",
		)

	prodApp := c.prod.newApp("web")
	stagingApp := c.staging.newApp("web")
	prodApp.Values = cluster.Values{Msg: "classic", Password: "Zq81-of-prod-kV7w"}
	stagingApp.Values = cluster.Values{Msg: "redesign", Password: "Hn52-of-staging-pX3c"}
	stagingApp.Version = "1.1.0"
	c.deployApps(stagingApp, prodApp)
	assertMasked := func(output string) {
		t.Helper()
		for _, password := range []string{prodApp.Values.Password, stagingApp.Values.Password} {
			// The Secret stores the password in base64.
			if strings.Contains(output, password) ||
				strings.Contains(output, base64.StdEncoding.EncodeToString([]byte(password))) {
				t.Errorf("%s is shown:\n%s", password, output)
			}
		}
	}
	table := []string{
		"RELEASE staging prod", "≠ " + prodApp.Key() + " 1.1.0 1.0.0", identicalApp.Key() + " 1.0.0 1.0.0",
	}
	c.runExpectingExit(1, "compare", bothContexts, "-n", c.namespace).
		assertContainsInOrder(
			t,
			append(table, "2 releases, 1 different")...)
	c.runExpectingExit(1, "compare", bothContexts, prodApp.Key(), "-o", "json").
		assertContainsInOrder(
			t,
			`"differs": true`,
			`"context": "staging"`,
			`"chartVersion": "1.1.0"`,
			`"context": "prod"`,
			`"chartVersion": "1.0.0"`,
		)
	diff := c.runExpectingExit(0, "diff", prodApp.Key(), bothContexts)
	diff.assertContainsInOrder(t, "staging v1 → prod v1", "redesign", "classic")
	diff.assertContains(t, "password")
	assertMasked(diff.String())
	c.runExpectingExit(0, "diff", prodApp.Key(), bothContexts, "--show-secrets").
		assertContains(
			t,
			prodApp.Values.Password,
			stagingApp.Values.Password,
		)

	s := c.openScreenOnBothClusters()
	s.pressKeys("=")
	s.waitForTextInOrder(table...)
	s.pressKeys("enter")
	s.waitForTextInOrder("staging v1 → prod v1", "redesign", "classic")
	assertMasked(string(s.Output()))
	s.pressKeys("esc")
	s.waitForTextInOrder(table...)

	c.prodProxy.DisconnectClients()
	s.waitForTextInOrder(identicalApp.Key()+" 1.0.0 unknown", prodApp.Key()+" 1.1.0 unknown")
	c.runExpectingExit(2, "compare", bothContexts, "-n", c.namespace).
		assertContainsInOrder(
			t,
			identicalApp.Key()+" 1.0.0 unknown",
			"2 not known everywhere",
		)
	c.runExpectingExit(2, "diff", prodApp.Key(), bothContexts).assertContains(t, "hrtop: prod:")
}

func testHubAndSpokeJoin(t *testing.T, c clusterPair) {
	kubeconfig, err := os.ReadFile(c.prod.cluster.Kubeconfig)
	requireNoError(t, err)
	requireNoError(
		t,
		c.staging.cluster.Apply(
			t.Context(),
			fmt.Sprintf(
				"{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: spoke}, stringData: {value: %q}}",
				c.namespace,
				kubeconfig,
			),
		),
	)
	app := c.staging.newApp("cache")
	app.Spec = "kubeConfig: {secretRef: {name: spoke}}"
	c.staging.deployApp(app)

	c.runExpectingExit(2, "check", app.Key()).assertContains(t, "lives in another cluster")
	for _, selection := range []string{"--namespace=" + c.namespace, app.Key()} {
		joinedReport := c.runMultiClusterCheck(0, bothContexts, selection)
		joinedReport.assertReleases(t, "cache in staging")
		if r := joinedReport.Releases[0]; r.StatusRevision != 1 || r.StorageRevision != 1 {
			t.Errorf("expected revision 1 on both sides, but %s", joinedReport)
		}
	}
	c.runExpectingExit(0, "history", app.Key(), bothContexts).assertContains(t, "deployed")

	s := c.openScreenOnBothClusters()
	s.pressKeys("H") // The spoke's records must not be listed as a plain Helm release.
	s.waitForText("in prod", "Both sides agree", "1 release")
	s.waitForRow(app, "staging")
	s.waitForRowRemoval(app, "prod")

	c.prodProxy.DisconnectClients()
	s.waitForText("prod: stale since")
	s.waitForTextRemoval("✔")
	c.runExpectingExit(2, "check", bothContexts, app.Key()).assertContains(t, app.Key(), "✖ prod:")
	c.prodProxy.Restore()
	s.waitForText("● 2 live", "Both sides agree")
	c.runExpectingExit(0, "reconcile", bothContexts, app.Key(), "--yes").
		assertContainsInOrder(
			t,
			"Cluster staging",
			"Storage prod",
			"Ready at v1",
		)
	c.runExpectingExit(0, "snapshot", bothContexts, "-n", c.namespace, "-o", "joined.json")
	c.runMultiClusterCheck(0, "--from=joined.json").assertReleases(t, "cache in staging")

	c.prod.runHelm("uninstall", app.Name, "--keep-history")
	s.waitForWrappedText("which kept the history")
	s.waitForRowRemoval(app, "prod")
	c.runExpectingExit(1, "check", bothContexts, app.Key()).assertContains(t, "which kept the history")
}

func testClusterDisconnect(t *testing.T, c clusterPair) {
	app := c.deployToBothClusters("api")
	s := c.openScreenOnBothClusters()
	s.waitForLine("RELEASE", "CLUSTER")
	s.waitForRow(app, "staging", "✔")
	s.waitForRow(app, "prod", "✔")

	c.prodProxy.DisconnectClients()
	s.waitForText("1 not connected", "● 1 live", "prod: stale since", "2 releases")
	s.waitForRow(app, "prod", "stale")
	s.waitForRow(app, "staging", "✔")
	s.pressKeys("/")
	s.submitText("prod")
	s.waitForRowRemoval(app, "staging")
	s.waitForWrappedText("as it was last seen")
	if output := s.Screen(); strings.Contains(findRows(output, app, "prod")[0], "✔") ||
		strings.Contains(output, "Both sides agree") {
		t.Errorf("a release of the failed cluster looks healthy:\n%s", output)
	}
	s.pressKeys("s")
	s.waitForWrappedText("Actions in prod wait until it is live again.")

	s.pressKeys("esc", "/")
	s.submitText("staging")
	s.waitForRow(app, "staging")
	s.waitForRowRemoval(app, "prod")
	s.pressKeys("s")
	s.confirmPlan("Cluster staging", app.Key())
	s.waitForWrappedText("Suspended.")
	c.assertSuspended(app, true, false)

	addedApp := c.prod.deployApp(c.prod.newApp("web"))
	c.prodProxy.Restore()
	s.pressKeys("esc")
	s.waitForText("● 2 live")
	s.waitForRow(app, "prod", "✔")
	s.waitForRow(addedApp, "prod", "✔")
}

func testMarksAndPicker(_ *testing.T, c clusterPair) {
	app := c.deployToBothClusters("api")
	filteredApp := c.deployToBothClusters("worker")
	s := c.openScreenWithSize(140, 45, "-n", c.namespace)
	s.waitForText(liveHeader, app.Key(), filteredApp.Key())
	s.pressKeys("/")
	s.submitText("api")
	s.waitForTextRemoval(filteredApp.Key())

	s.pressKeys("C")
	s.TypeText("staging")
	s.pressKeys("space")
	s.TypeText("prod")
	s.pressKeys("space")
	s.waitForText("■ staging", "■ prod")
	s.pressKeys("enter")
	s.waitForText("● 2 live", "4 releases", "/api")
	s.waitForRow(app, "staging")
	s.waitForRow(app, "prod")
	s.waitForTextRemoval(filteredApp.Key())

	s.pressKeys("g", "space", "G", "space", "s")
	s.waitForTextInOrder("Cluster staging", app.Key(), "Cluster prod", app.Key())
	s.confirmPlan("The first failure stops the rest.")
	s.waitForText("2 succeeded, 0 failed")
	c.assertSuspended(app, true, true)
	c.assertSuspended(filteredApp, false, false)

	s.pressKeys("C")
	s.submitText("prod")
	s.waitForLine("hrtop", "prod", "2 releases", liveHeader)
	s.waitForText(app.Key(), "/api")
	s.waitForTextRemoval("CLUSTER")
	s.waitForTextRemoval(filteredApp.Key())

	c.writeConfig("readonly: [pro*]")
	s = c.openScreenOnBothClusters()
	s.pressKeys("/")
	s.submitText("api")
	s.waitForTextRemoval(filteredApp.Key())
	s.pressKeys("g", "space", "G", "space", "r")
	s.waitForTextInOrder("Cluster staging", app.Key(), "Cluster prod", "read-only")
	s.confirmPlan()
	s.waitForWrappedText("Ready at v1")
	c.assertSuspended(app, false, true)
}

func testIndependentLogins(t *testing.T, c clusterPair) {
	app := c.deployToBothClusters("api")
	// The plugin blocks while this file exists. The test's cleanup removes it.
	markerPath := filepath.Join(c.homeDirectory, "waiting")
	requireNoError(t, os.WriteFile(markerPath, nil, 0o600))
	c.setCredentialPlugin("prod", c.prod, browserLoginScript)

	s := c.openScreenWithSize(140, 45, "--contexts=prod,staging", "-n", c.namespace)
	s.waitForRow(app, "staging", "✔")
	s.waitForText("● 1 live", "waiting for prod", loginURL)
	s.waitForLine("hrtop", "2 clusters", c.namespace)
	waitCommand := c.staging.startWait(c.hrtop, app, "--contexts=prod,staging")
	waitCommand.waitForOutput(app.Key() + " in staging: Ready at v1")
	// The output is a file, since a plugin process that inherits a pipe would keep the pipe open.
	c.staging.startInBackground(c.hrtop, "check", bothContexts, "-n", c.namespace, "--request-timeout=3s").
		waitForExit(
			2,
		).assertContains(
		t,
		"✖ prod:",
	)
	requireNoError(t, os.Remove(markerPath))
	waitCommand.waitForExit(0).assertContains(t, app.Key()+" in prod: Ready at v1")
	s.waitForText("● 2 live")
	s.waitForRow(app, "prod", "✔")

	// The script fails on its lock directory if two instances run concurrently.
	const promptScript = `[ -t 0 ] && mkdir "$HOME/lock" || exit 1; echo "Password $(ls "$HOME" | grep -c ` +
		`'^answered'):" ` +
		`>&2; read password; touch "$HOME/answered$$"; rmdir "$HOME/lock"`
	c.setCredentialPlugin("prod", c.prod, promptScript)
	c.setCredentialPlugin("staging", c.staging, promptScript)
	s = c.openScreenWithSize(140, 45, "check", bothContexts, "-n", c.namespace)
	for promptIndex := range 2 {
		s.waitForText(fmt.Sprintf("Password %d:", promptIndex))
		s.TypeText("sesame\r")
	}
	s.waitForText("2 releases in 2 clusters")
	s.assertExitCode(0)

	s = c.openScreenWithSize(140, 45, bothContexts, "-n", c.namespace)
	s.waitForText("staging: needs a login", "prod: needs a login")
	s.pressKeys("L")
	for promptIndex := range 2 {
		s.waitForText(fmt.Sprintf("Password %d:", 2+promptIndex))
		s.TypeText("sesame\r")
	}
	s.waitForText("● 2 live")
}

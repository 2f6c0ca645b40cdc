package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

// createUserWithRoles returns a user bound only to roles from docs/roles, in namespace or, if that is "", cluster-wide.
func (b *testBed) createUserWithRoles(namespace string, roles ...string) cluster.User {
	b.t.Helper()
	user, err := b.cluster.NewUser()
	b.requireNoError(err)
	for _, role := range roles {
		manifest, err := os.ReadFile(filepath.Join("..", "docs", "roles", role+".yaml"))
		b.requireNoError(err)
		b.requireNoError(b.cluster.Apply(b.ctx, string(manifest)))
		b.requireNoError(b.cluster.BindClusterRole(b.ctx, user.Name, namespace, "hrtop-"+role))
	}
	return user
}

func (b *testBed) connectWithRules(rules ...cluster.Rule) *hrtop {
	b.t.Helper()
	return b.connectWithAccess(cluster.Access{User: b.newUser(rules...)})
}

func newSecretsRule(verbs ...string) cluster.Rule {
	return cluster.Rule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: verbs}
}

func (r checkReport) listFindingCodes(app cluster.App) (codes []string) {
	release, _ := r.findRelease(app)
	for _, f := range release.Findings {
		codes = append(codes, f.Code)
	}
	return codes
}

func TestRBAC_ViewerRoleIsReadOnly(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("locked-by-helm")
	p := b.startHTTPProxy()
	h := b.connectWithAccess(cluster.Access{User: b.createUserWithRoles("", "viewer"), Server: p.URL()})
	h.waitForFinding(app, "locked")
	if r := h.runExpectingExit(1, "check", "-n", b.namespace); r.stderr != "" {
		t.Errorf("expected no limits, but %s", r)
	}
	h.runExpectingExit(0, "history", app.Key()).assertContains(t, "pending-upgrade")
	h.runExpectingExit(0, "diff", app.Key()).assertContains(t, "hotfix")
	h.runExpectingExit(1, "unlock", app.Key(), "--yes").
		assertContains(
			t,
			"Nothing was changed",
			"no permission to patch secrets in namespace "+b.namespace,
		)
	h.runExpectingExit(1, "resume", app.Key(), "--yes", "--even-if-running").
		assertContains(
			t,
			"no permission to patch helmreleases",
		)

	b.cluster.AppendLog(cluster.ControllerLog, formatControllerLogLine(app, "release is suspended"))
	s := h.openScreenWithSize(120, 40, "-n", b.namespace)
	s.waitForText(liveHeader, "locked")
	for key, expectedText := range map[string]string{
		"v": "msg:", "m": "kind: ConfigMap", "y": "kind: HelmRelease", "t": "HelmRepository",
		"l": "release is suspended",
	} {
		s.pressKeys(key)
		s.waitForText(expectedText)
		s.pressKeys("q")
		s.waitForText("RELEASE")
	}
	if writes := p.ListRequests(isStepWrite); len(writes) > 0 {
		t.Errorf("a viewer tried to write: %v", writes)
	}
}

func TestRBAC_OperatorRoleCanRemediate(t *testing.T) {
	t.Parallel()
	for incident, action := range map[string]string{
		"locked-by-helm": "unlock --resume", "uninstalled": "fix", "git-push": "reconcile --with-source",
	} {
		t.Run(incident, func(t *testing.T) {
			b := newTestBed(t)
			user := b.createUserWithRoles(b.namespace, "viewer", "operator")
			app := b.stageIncident(incident)
			h := b.connectWithAccess(cluster.Access{User: user})
			h.runExpectingExit(0, append(strings.Fields(action), app.Key(), "--yes")...)
			b.waitUntilRecovered(app)
			h.runExpectingExit(0, "suspend", app.Key(), "--yes")
			events, err := b.cluster.List[cluster.Object](b.ctx, cluster.Event, b.namespace, "")
			b.requireNoError(err)
			if !slices.ContainsFunc(events, func(event cluster.Object) bool { return event.GenerateName == "hrtop-" }) {
				t.Error("the action recorded no Event")
			}
		})
	}
}

func TestRBAC_LimitsScopeToPermittedNamespaces(t *testing.T) {
	b := newTestBed(t)
	secondBed := newTestBedInCluster(t, b.cluster)
	forbiddenBed := newTestBedInCluster(t, b.cluster)
	user := b.createUserWithRoles(b.namespace, "viewer")
	b.requireNoError(b.cluster.BindClusterRole(b.ctx, user.Name, secondBed.namespace, "hrtop-viewer"))
	firstApp := b.deployApp(b.newApp("api"))
	otherApp := secondBed.deployApp(secondBed.newApp("cron"))
	h := b.connectWithAccess(cluster.Access{User: user})

	h.runExpectingExit(0, "check").
		assertContains(
			t,
			"you may not list helmreleases in all namespaces, so this is namespace "+b.namespace,
		)
	h.runExpectingExit(2, "check", "-A").
		assertContains(
			t,
			"no permission to list helmreleases in all namespaces",
			"with -n",
		)
	h.runExpectingExit(0, "check", otherApp.Key())
	bothNamespaces := b.namespace + "," + secondBed.namespace
	if r := h.runCheck("-n", bothNamespaces); r.exitCode != 0 || len(r.Releases) != 2 {
		t.Errorf("expected two healthy releases, but %s", r)
	}
	h.runExpectingExit(2, "check", "-n", bothNamespaces+","+forbiddenBed.namespace).
		assertContains(
			t,
			"no permission to list helmreleases in namespace "+forbiddenBed.namespace,
		)

	h.openScreenWithSize(140, 24).
		waitForText(
			liveHeader,
			firstApp.Key(),
			"no permission to list helmreleases in all namespaces",
		)
	h.openScreenWithSize(140, 24, "-n", bothNamespaces+","+forbiddenBed.namespace).
		waitForText(
			firstApp.Key(),
			otherApp.Key(),
			"no permission to list helmreleases in namespace "+forbiddenBed.namespace,
		)
}

func TestRBAC_ReportsUnreadableSecrets(t *testing.T) {
	b := newTestBed(t)
	h := b.connectWithRules(cluster.ReadFlux, cluster.PatchFlux)
	app := b.deployApp(b.newApp("api"))
	r := h.runCheck()
	r.assertContains(t, "no permission to list secrets in namespace "+b.namespace)
	if r.exitCode != 2 || !slices.Equal(r.listFindingCodes(app), []string{"storage-unreadable"}) {
		t.Errorf("expected storage-unreadable alone and exit 2, but %s", r)
	}
	s := h.openScreen()
	s.waitForUnwrappedText(app.Key(), "no permission to list secrets")
	if strings.Contains(s.Screen(), "missing") {
		t.Errorf("unreadable is shown as missing:\n%s", s.Screen())
	}
	h.runExpectingExit(1, "unlock", app.Key(), "--yes").assertContains(t, "no permission to list secrets")
	h.runExpectingExit(0, "suspend", app.Key(), "--yes")
}

func TestRBAC_UsesLabelsWithoutSecretGet(t *testing.T) {
	b := newTestBed(t)
	h := b.connectWithRules(cluster.ReadFlux, cluster.PatchFlux, newSecretsRule("list", "watch", "patch"))
	app := b.stageIncident("locked-by-helm")
	r := h.runCheck(app.Key())
	r.assertContains(t, `cannot get resource "secrets"`)
	if r.exitCode != 2 || slices.Contains(r.listFindingCodes(app), "record-corrupt") ||
		!slices.Contains(r.listFindingCodes(app), "locked") {
		t.Errorf("expected the lock from the labels and exit 2, but %s", r)
	}
	h.runExpectingExit(1, "unlock", app.Key(), "--yes").assertContains(t, `cannot get resource "secrets"`)
}

func TestRBAC_ReportsUnreadableSources(t *testing.T) {
	b := newTestBed(t)
	releases := cluster.Rule{
		APIGroups: []string{cluster.HelmRelease.Group},
		Resources: []string{"helmreleases"},
		Verbs:     []string{"*"},
	}
	h := b.connectWithRules(releases, cluster.ReadSecrets)
	app := b.deployApp(b.newApp("api"))
	r := h.runCheck()
	r.assertContains(t, "no permission to list helmcharts", "no permission to list helmrepositories")
	if r.exitCode != 2 || len(r.listFindingCodes(app)) > 0 {
		t.Errorf("expected no findings and exit 2, but %s", r)
	}
	h.runExpectingExit(1, "reconcile", app.Key(), "--with-source", "--yes").
		assertContains(
			t,
			"no permission to list helmrepositories",
		)
	h.runExpectingExit(0, "reconcile", app.Key(), "--yes")
}

func TestRBAC_PollsWithoutWatchPermission(t *testing.T) {
	b := newTestBed(t)
	listFluxRule := cluster.ReadFlux
	listFluxRule.Verbs = []string{"get", "list", "patch"}
	h := b.connectWithRules(listFluxRule, newSecretsRule("get", "list"))
	app := b.deployApp(b.newApp("api"))
	s := h.openScreenWithSize(140, 24, "-n", b.namespace)
	s.waitForText("polling", "no permission to watch secrets", app.Key())
	b.runHelm("rollback", app.Name, "1", "--force-conflicts")
	logDuration(t, "change shown", func() { s.waitForLine(app.Key(), "v2 deployed") })
	h.runExpectingExit(0, "reconcile", app.Key(), "--yes")
	b.waitUntilRecovered(app)
}

func TestRBAC_ChecksPermissionsBeforeFirstStep(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		incident, action, missing string
		rules                     []cluster.Rule
	}{
		{"locked-by-helm", "unlock --resume", "patch helmreleases", []cluster.Rule{cluster.WriteSecrets}},
		{"uninstalled", "fix", "delete secrets", []cluster.Rule{cluster.PatchFlux, newSecretsRule("create")}},
	} {
		t.Run(testCase.missing, func(t *testing.T) {
			b := newTestBed(t)
			p := b.startHTTPProxy()
			h := b.connectWithAccess(
				cluster.Access{
					Server: p.URL(),
					User:   b.newUser(append(testCase.rules, cluster.ReadFlux, cluster.ReadSecrets)...),
				},
			)
			app := b.stageIncident(testCase.incident)
			h.runExpectingExit(
				1,
				append(strings.Fields(testCase.action), app.Key(), "--yes")...).assertContains(
				t,
				"Nothing was changed",
				"no permission to "+testCase.missing,
			)
			if writes := p.ListRequests(isStepWrite); len(writes) > 0 {
				t.Errorf("the plan started writing: %v", writes)
			}
		})
	}
}

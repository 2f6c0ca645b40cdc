package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/model/secret/secrettest"
)

// valuesDumpChart renders its values into a ConfigMap, NOTES.txt and, if .Values.broken is set, an error.
var valuesDumpChart = map[string]string{
	"templates/NOTES.txt": "Its values are {{ toYaml .Values.planted }}",
	"templates/configmap.yaml": `
{{- if .Values.broken }}{{ fail (printf "cannot use %s" (toYaml .Values.planted)) }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: patched}
stringData: {user: app}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: careless}
data:
  values.yaml: |{{ toYaml .Values.planted | nindent 4 }}
`}

func indentText(text string, width int) string {
	return strings.ReplaceAll("\n"+text, "\n", "\n"+strings.Repeat(" ", width))
}

func (b *testBed) applyValuesSecret(values string) {
	b.t.Helper()
	b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(
		`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: values}, stringData: {values.yaml: %s}}`,
		b.namespace,
		strconv.Quote(values),
	)))
}

// listReportCommands returns the commands whose output is intended for sharing.
func listReportCommands(app cluster.App) []string {
	return []string{
		"check " + app.Key(),
		"check -n " + app.Namespace,
		"check -o json " + app.Key(),
		"check -o markdown " + app.Key(),
		"history -o json " + app.Key(),
		"snapshot -n " + app.Namespace,
		"snapshot --deep -n " + app.Namespace,
	}
}

func TestMasking_HidesGeneratedCredentials(t *testing.T) {
	b := newTestBed(t)
	referencedSecrets := secrettest.New(1)
	inlineSecrets := secrettest.New(2)
	failing := secrettest.New(3)
	const neutralKeyPassword, patchPassword = "willow-under-a-neutral-key", "walnut-in-a-patch"
	referencedSecrets.Credentials = append(referencedSecrets.Credentials, neutralKeyPassword, patchPassword)
	postRenderers := `postRenderers: [{kustomize: {patches: [{target: {kind: Secret}, patch: '[{"op": "add", "path": ` +
		`"/stringData/password", "value": "` + patchPassword + `"}]'}]}}]`

	b.applyValuesSecret("login: " + neutralKeyPassword + "\nplanted:" + indentText(referencedSecrets.YAML, 2))
	app := b.newApp("api")
	app.ChartFiles = valuesDumpChart
	app.Spec = postRenderers + "\nvaluesFrom: [{kind: Secret, name: values}]"
	b.deployApp(app)
	app.Spec = postRenderers + "\nvalues:\n  planted:" + indentText(inlineSecrets.YAML, 4)
	b.deployApp(app)
	app.Spec = postRenderers + "\nvalues:\n  planted:" + indentText(failing.YAML, 4)
	app.Values.FailRender = true
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	b.waitForRelease(
		app,
		func(o cluster.FluxObject) bool { return len(failing.FindLeaks(o.GetCondition("Ready").Message)) >= 100 },
	)

	assertMasked := func(location, text string) {
		t.Helper()
		for _, credentials := range []*secrettest.Values{referencedSecrets, inlineSecrets, failing} {
			if found := credentials.FindLeaks(text); len(found) > 0 {
				t.Errorf("%s has %q", location, found)
			}
		}
	}
	h := b.connectAsAdmin()
	logFile := filepath.Join(t.TempDir(), "hrtop.log")
	for _, command := range append(
		listReportCommands(app), "diff "+app.Key(), "diff "+app.Key()+" 1 2", "fix --yes "+app.Key(),
	) {
		r := h.runCommand(append(strings.Fields(command), "--log-file", logFile)...)
		r.assertContains(t, "hidden")
		assertMasked(command, r.stdout+r.stderr)
	}
	if output := inlineSecrets.FindLeaks(
		h.runCommand("diff", app.Key(), "1", "2", "--show-secrets", "--log-file", logFile).stdout,
	); len(
		output,
	) < 100 {
		t.Errorf("only %d credentials show on request", len(output))
	}
	h.runCommand("reconcile", app.Key(), "--yes", "--timeout=1m", "--log-file", logFile).
		assertContains(
			t,
			"Not recovered",
		)
	logContent, err := os.ReadFile(logFile)
	requireNoError(t, err)
	assertMasked("the log", string(logContent))
	for _, entry := range []string{
		"msg=request method=PATCH", "action-failed UpgradeFailed template error", "msg=plan", "msg=step", "msg=outcome",
	} {
		if !strings.Contains(string(logContent), entry) {
			t.Errorf("the log lacks %q", entry)
		}
	}

	s := h.openScreenWithSize(200, 60, "-n", b.namespace)
	s.waitForText("template error")
	assertCopyMasked := func(keys, expectedText string) {
		t.Helper()
		before := s.Clipboard()
		s.pressKeys(strings.Fields(keys)...)
		s.waitForText(expectedText)
		s.waitForTextRemoval("(reading…)")
		s.pressKeys("c")
		requireNoError(t, s.WaitUntil("a copy of "+expectedText, func(string) bool { return s.Clipboard() != before }))
		assertMasked("the copy with "+expectedText, s.Clipboard())
	}
	for _, view := range [][2]string{
		{"tab", "cannot use"}, {"enter", "Upgrade complete"}, {"d", "v1 superseded → v2 deployed"},
		{"o", "It would fail"}, {"v", "# inline"}, {"[", "login: (hidden"},
		{"m", "name: patched"}, {"o", "Its values are"}, {"]", "hooks  v2"}, {"e", "UpgradeFailed"},
		{"y", "kind: HelmRelease"},
	} {
		assertCopyMasked(view[0], view[1])
	}
	assertMasked("what the terminal received", string(s.Output()))
}

func TestMasking_RedactsErrorWhenValuesAreUnreadable(t *testing.T) {
	const password = "willow-Tree-house"
	b := newTestBed(t)
	app := b.newApp("api")
	app.ChartFiles = valuesDumpChart
	app.Spec = "valuesFrom: [{kind: Secret, name: values}]\ninstall: {remediation: {retries: 0}}"
	app.Values.FailRender = true
	b.applyValuesSecret("planted: " + password)
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	b.waitForRelease(
		app,
		func(o cluster.FluxObject) bool { return strings.Contains(o.GetCondition("Ready").Message, password) },
	)
	b.suspendAndWait(app) // Flux retries indefinitely, and the running attempt must end first.

	assertErrorRedacted := func(h *hrtop) {
		t.Helper()
		for _, command := range listReportCommands(app) {
			if r := h.runCommand(strings.Fields(command)...); strings.Contains(r.stdout+r.stderr, password) {
				t.Errorf("%s", r)
			}
		}
		h.runCommand("check", app.Key()).
			assertContains(
				t,
				"template api/templates/configmap.yaml:2: cannot use ... (Parts are left out",
			)
	}
	b.connectAsAdmin().runCommand("check", app.Key()).assertContains(t, "cannot use [hidden]")
	assertErrorRedacted(b.connectWithRules(cluster.ReadFlux, newSecretsRule("list", "watch")))
	b.applyValuesSecret("planted: corrected")
	assertErrorRedacted(b.connectAsAdmin())
}

func TestMasking_HidesTokenInSourceURL(t *testing.T) {
	const token = "f3a91c07d25be8460a7c"
	b := newTestBed(t)
	app := b.newApp("api")
	app.Source = cluster.FromGit
	b.deployApp(app)
	address := b.getObject[struct {
		Spec struct {
			URL string `json:"url"`
		} `json:"spec"`
	}](app.SourceRef()).Spec.URL
	b.requireNoError(
		b.cluster.Patch(
			b.ctx,
			app.SourceRef(),
			"spec: {url: "+strings.Replace(address, "://", "://"+token+"@", 1)+"-gone}",
		),
	)
	h := b.connectAsAdmin()
	h.waitForFinding(app, "source-not-ready")
	for _, command := range listReportCommands(app) {
		if r := h.runCommand(strings.Fields(command)...); strings.Contains(r.stdout+r.stderr, token) {
			t.Errorf("%s", r)
		}
	}
	h.runCommand("check", app.Key(), "--show-secrets").assertContains(t, token)
}

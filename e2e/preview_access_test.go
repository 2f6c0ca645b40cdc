package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
	"hrtop/model/secret/secrettest"
)

func TestPreview_SendsOnlyGETsWhenReadOnly(t *testing.T) {
	b := newTestBed(t)
	app := b.stagePendingMessage(b.newApp("api"))
	h := b.connectWithAudit()
	p := h.runPreview(2, app.Key(), "--readonly")
	p.assertContains(t, "read-only mode sends no dry run")
	if p.DryRun || p.findObject(t, "ConfigMap", "api").Change != "changed" {
		t.Error(p)
	}

	// An older API server or an intermediate proxy may not support WebSocket upgrades.
	h.proxy.SetHook(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			http.Error(w, "no such protocol", http.StatusBadRequest)
			return
		}
		upstream.ServeHTTP(w, r)
	})
	h.runPreview(2, app.Key(), "--readonly").findObject(t, "ConfigMap", "api")
	if requests := h.proxy.ListRequests(
		func(r proxy.Request) bool { return r.Method != http.MethodGet },
	); len(
		requests,
	) > 0 {
		t.Errorf("expected only GETs, got %v", requests)
	}
}

func TestPreview_WorksWithShippedRoles(t *testing.T) {
	b := newTestBed(t)
	app := b.stagePendingMessage(b.newApp("api"))
	user := b.createUserWithRoles(b.namespace, "viewer", "operator", "previewer")
	h := b.connectWithAccess(cluster.Access{User: user})
	// The RBAC authorizer's cache receives a new binding asynchronously.
	waitForOutput := func(text string, args ...string) {
		t.Helper()
		b.waitUntil(
			func() error { r := h.runCommand(args...); return checkContains(unwrapText(r.stdout+r.stderr), text) },
		)
	}
	waitForOutput("the pod that serves the chart cannot be found", "preview", app.Key())
	h.runExpectingExit(2, "preview", app.Key())

	b.requireNoError(
		b.cluster.GrantRules(
			b.ctx,
			user.Name,
			cluster.FluxNamespace,
			cluster.Rule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list"}},
		),
	)
	waitForOutput("pods/portforward", "preview", app.Key())
	h.runExpectingExit(2, "preview", app.Key()).assertContains(t, "hrtop cannot tell", "msg: pending")
	h.runExpectingExit(0, "resume", app.Key(), "--yes").assertContains(t, "No full preview", "Ready at")
	b.assertLiveMessage(app, "pending")

	app.Values.Msg = "later"
	b.applyWhileSuspended(app)
	b.requireNoError(b.cluster.GrantRules(b.ctx, user.Name, cluster.FluxNamespace))
	b.requireNoError(b.cluster.BindClusterRole(b.ctx, user.Name, cluster.FluxNamespace, "hrtop-previewer"))
	waitForOutput("0 added, 1 changed", "preview", app.Key())
	h.runExpectingExit(2, "preview", app.Key()).
		assertContains(
			t,
			"cannot tell whether the API server accepts it",
			"1 of 1 objects were skipped",
		)
}

func TestPreview_MasksSecrets(t *testing.T) {
	b := newTestBed(t)
	fromSecret := secrettest.New(4)
	inline := secrettest.New(5)
	const lookupPassword, listPassword = "willow-from-a-lookup", "walnut-from-a-list"
	fromSecret.Credentials = append(fromSecret.Credentials, lookupPassword, listPassword)
	b.applyValuesSecret("planted:" + indentText(fromSecret.YAML, 2))
	b.requireNoError(
		b.cluster.Apply(
			b.ctx,
			fmt.Sprintf(
				"{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: other}, stringData: {word: %s}}",
				b.namespace,
				lookupPassword,
			),
		),
	)
	otherNamespace := b.newSiblingTestBed().namespace
	b.requireNoError(
		b.cluster.Apply(
			b.ctx,
			fmt.Sprintf(
				"{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: other}, stringData: {word: %s}}",
				otherNamespace,
				listPassword,
			),
		),
	)
	app := b.newApp("api")
	app.ChartFiles = map[string]string{"templates/careless.yaml": `
{{- $generated := print "made" (randAlpha 20) }}
{{- $one := (lookup "v1" "Secret" .Release.Namespace "other").data.word | b64dec }}
{{- if eq .Values.msg "fails" }}{{ fail (print "cannot use " $one (toYaml .Values.planted)) }}{{ end }}
{apiVersion: v1, kind: Secret, metadata: {name: generated}, stringData: {word: {{ $generated }}}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: careless
  {{- if eq .Values.msg "refused" }}
  labels: {first: "{{ $one }} {{ $generated }}"}
  {{- end }}
data:
  first: {{ $generated }}
  second: {{ if ne .Values.msg "stable" }}{{ $one }}{{ else }}none{{ end }}
  third: {{ if ne .Values.msg "stable" }}{{ range (lookup "v1" "Secret" "` + otherNamespace + `" "").items }}{{ b64dec .data.word }}{{ end }}{{ else }}none{{ end }}
  values.yaml: |{{ toYaml .Values.planted | nindent 4 }}
`}
	app.Spec = "valuesFrom: [{kind: Secret, name: values}]"
	b.deployApp(app)
	app.Spec = "values:\n  planted:" + indentText(inline.YAML, 4)

	generatedPattern := regexp.MustCompile(`made[A-Za-z]{20}`)
	findLeaks := func(text string) []string {
		return append(
			append(fromSecret.FindLeaks(text), inline.FindLeaks(text)...), generatedPattern.FindAllString(text, -1)...,
		)
	}
	h := b.connectAsAdmin()
	logFile := filepath.Join(t.TempDir(), "hrtop.log")
	for _, c := range []struct {
		msg  string
		code int
	}{{"fails", 1}, {"refused", 1}, {"works", 0}} {
		app.Values.Msg = c.msg
		b.applyWhileSuspended(app)
		h.runPreview(c.code, app.Key())
		for _, command := range []string{
			"preview", "preview -o json", "preview -o markdown", "preview --manifest", "resume --dry-run",
		} {
			r := h.runCommand(append(strings.Fields(command), app.Key(), "--log-file", logFile)...)
			if found := findLeaks(r.stdout + r.stderr); len(found) > 0 || r.exitCode > 1 {
				t.Errorf("%s, %s: exit %d with %q", c.msg, command, r.exitCode, found)
			}
		}
	}
	if output := h.runExpectingExit(
		0,
		"preview",
		app.Key(),
		"--show-secrets",
	).stdout; len(inline.FindLeaks(output)) < 100 ||
		len(findMissingSubstrings(output, []string{lookupPassword, listPassword})) > 0 ||
		!generatedPattern.MatchString(output) {
		t.Errorf("secrets are missing on request:\n%s", output)
	}
	logged, err := os.ReadFile(logFile)
	requireNoError(t, err)
	if len(findLeaks(string(logged))) > 0 {
		t.Errorf("the log has %q", findLeaks(string(logged)))
	}
}

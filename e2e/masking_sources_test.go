package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"hrtop/e2e/cluster"
)

// No masking rule recognizes these passwords by format or by key.
const firstPassphrase, secondPassphrase = "Autumn-harbour-2026", "Spring-meadow-2027"

func (b *testBed) applySecret(name, key, value string) {
	b.t.Helper()
	const format = "{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}, stringData: {%s: %q}}"
	b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(format, b.namespace, name, key, value)))
}

func assertNoPassphrase(t *testing.T, output string) {
	t.Helper()
	if strings.Contains(output, "harbour") || strings.Contains(output, "meadow") {
		t.Errorf("a password is in:\n%s", output)
	}
}

// assertMaskedOutput runs a command whose output must contain expected, and neither password.
func (h *hrtop) assertMaskedOutput(expected string, args ...string) {
	h.t.Helper()
	output := h.runCommand(args...)
	output.assertContains(h.t, expected)
	assertNoPassphrase(h.t, output.String())
}

func (b *testBed) newSubstitutingSync() (cluster.Sync, cluster.App) {
	sync := b.newSync("apps")
	app := b.newApp("api")
	sync.Spec = "postBuild: {substituteFrom: [{kind: Secret, name: variables}]}"
	app.Values.Msg = "${GREETING}"
	return sync, app
}

func TestMasking_HidesSubstitutedSecret(t *testing.T) {
	b := newTestBed(t)
	sync, app := b.newSubstitutingSync()
	for _, substring := range []string{firstPassphrase, secondPassphrase} {
		b.applySecret("variables", "GREETING", substring)
		app.Labels = map[string]string{"rotated": fmt.Sprint(substring == secondPassphrase)}
		b.requireNoError(b.cluster.ApplyThroughGit(b.ctx, sync, app))
		b.requireNoError(b.cluster.WaitUntilDeployed(b.ctx, app))
	}
	h := b.connectAsAdmin()
	h.runExpectingExit(0, "diff", app.Key(), "--show-secrets").assertContains(t, firstPassphrase, secondPassphrase)
	h.assertMaskedOutput("msg: (hidden:", "diff", app.Key())
	h.assertMaskedOutput("msg: (hidden:", "preview", app.Key(), "--manifest")
}

func TestMasking_HidesSecretInKustomizationError(t *testing.T) {
	b := newTestBed(t)
	sync, app := b.newSubstitutingSync()
	b.applySecret("variables", "GREETING", "ordinary")
	b.requireNoError(b.cluster.ApplyThroughGit(b.ctx, sync, app))
	b.requireNoError(b.cluster.WaitUntilDeployed(b.ctx, app))
	h := b.connectAsAdmin()
	assertReportsMasked := func(expected string) {
		t.Helper()
		h.assertMaskedOutput(expected, "check", app.Key())
		h.assertMaskedOutput(expected, "check", app.Key(), "-o", "markdown")
		h.assertMaskedOutput(expected, "history", app.Key(), "-o", "markdown")
		h.assertMaskedOutput(expected, "snapshot", "-n", b.namespace)
	}
	pushFailingSpec := func(spec, substring string) {
		t.Helper()
		app.Spec = spec
		sha := b.pushApps(sync, app)
		b.requireNoError(b.cluster.ApplySync(b.ctx, sync))
		message := b.waitForObject(sync.Ref(), cluster.HasFailedAt(sha)).GetCondition("Ready").Message
		if !strings.Contains(message, substring) {
			t.Fatalf("kustomize-controller does not quote the password: %s", message)
		}
	}

	b.applySecret("variables", "GREETING", "*"+firstPassphrase)
	pushFailingSpec("maxHistory: 4", firstPassphrase)
	assertReportsMasked("unknown anchor")

	// This password is masked only by matching the Secret's value, which fails after a rotation. kustomize-controller
	// masks only a variable's exact value, and its error omits the quotes.
	b.applySecret("variables", "GREETING", "'"+secondPassphrase+"'")
	pushFailingSpec(`interval: "${GREETING}"`, secondPassphrase)
	assertReportsMasked("dry-run failed")
	b.applySecret("variables", "GREETING", "corrected")
	assertReportsMasked("dry-run failed")
}

func TestMasking_HidesLookedUpSecret(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.ChartFiles = map[string]string{"templates/lookup.yaml": `
{{- $data := (lookup "v1" "Secret" .Release.Namespace (printf "%s-login" .Release.Name)).data }}
apiVersion: v1
kind: ConfigMap
metadata: {name: looked-up}
data:
  msg: {{ .Values.msg }}
  nested: {{ (index $data "config.json" | b64dec | fromJson).db.phrase }}
  {{- dict "plain" (index $data "config.json" | b64dec | fromJson).other | toYaml | nindent 2 }}
`}
	rotateSecret := func(substring string) {
		b.applySecret(
			"api-login",
			"config.json",
			fmt.Sprintf(`{"db": {"phrase": "%s-a"}, "other": "%[1]s-b"}`, substring),
		)
	}
	rotateSecret(firstPassphrase)
	app = b.deployTwoRevisions(app)
	h := b.connectAsAdmin()
	h.runExpectingExit(0, "diff", app.Key(), "--show-secrets").
		assertContains(
			t,
			firstPassphrase+"-a",
			firstPassphrase+"-b",
		)
	h.assertMaskedOutput("nested: (hidden:", "diff", app.Key())

	rotateSecret(secondPassphrase)
	h.runCommand("preview", app.Key(), "--show-secrets").assertContains(t, firstPassphrase+"-b", secondPassphrase+"-b")
	h.assertMaskedOutput("plain: (hidden:", "preview", app.Key())
	h.assertMaskedOutput("plain: (hidden:", "preview", app.Key(), "--manifest")
}

func TestMasking_HidesPodSecretsInLog(t *testing.T) {
	b := newTestBed(t)
	b.applySecret("by-key", "greeting", firstPassphrase)
	b.applySecret("by-env", "FAREWELL", secondPassphrase)
	app := b.newApp("api")
	app.Values = cluster.Values{Msg: "stable", Deploy: true, Tag: "1.0.0", Replicas: 1}
	b.deployApp(app)
	// Only the live pod references the Secrets, as after an injection by a webhook.
	b.requireNoError(b.cluster.Apply(b.ctx, `{apiVersion: apps/v1, kind: Deployment,
 metadata: {namespace: `+b.namespace+`, name: api},
 spec: {template: {spec: {containers: [{name: main, envFrom: [{secretRef: {name: by-env}}],
 env: [{name: GREETING, valueFrom: {secretKeyRef: {name: by-key, key: greeting}}}]}]}}}}`))
	isUpdated := func(pod corev1.Pod) bool { return cluster.IsPodReady(pod) && pod.Spec.Containers[0].Env != nil }
	pod := b.waitForPods(app, isUpdated)[0]
	b.cluster.AppendLog(cluster.LogSelector{Namespace: b.namespace, PodPrefix: pod.Name, Container: "main"},
		"hello "+firstPassphrase, "goodbye "+secondPassphrase)

	s := b.connectAsAdmin().openScreen("--readonly", "-n", b.namespace)
	s.waitForText("api")
	s.pressKeys("p")
	s.waitForLine("Running", "1/1", pod.Name)
	s.TypeText("/Deployment")
	s.pressKeys("enter", "enter")
	s.waitForText("hello (hidden:", "goodbye (hidden:")
	assertNoPassphrase(t, string(s.Output()))
	s.pressKeys("*")
	s.waitForText("hello " + firstPassphrase)
}

func TestMasking_HidesPasswordInSuspendReason(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectAsAdmin()
	h.runExpectingExit(0, "suspend", app.Key(), "--yes", "--reason", "rotating password="+firstPassphrase)
	h.assertMaskedOutput("rotating password=[hidden]", "snapshot", "-n", b.namespace)
	h.assertMaskedOutput("rotating password=[hidden]", "history", app.Key(), "-o", "markdown")
	h.assertMaskedOutput("rotating password=[hidden]", "check", "-n", b.namespace, "-o", "json")
}

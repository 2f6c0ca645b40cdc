package e2e

import (
	"fmt"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

// assertPreviewVerdict checks the exit code and the JSON verdict, and that the text output has each substring.
func (h *hrtop) assertPreviewVerdict(code int, verdict string, args []string, substrings ...string) {
	h.t.Helper()
	if p := h.runPreview(code, args...); p.Verdict != verdict {
		h.t.Errorf("expected verdict %s: %s", verdict, p)
	}
	h.runExpectingExit(code, append([]string{"preview"}, args...)...).assertContains(h.t, substrings...)
}

func TestPreview_ReportsObjectsOfAnotherHelmRelease(t *testing.T) {
	b := newTestBed(t)
	legacyBed := b.newSiblingTestBed()
	app := b.newApp("wiki")
	legacyBed.runHelm("install", "wiki", b.packageChart(app))
	app.Spec = fmt.Sprintf("{releaseName: wiki, targetNamespace: %s}", legacyBed.namespace)

	h := b.connectAsAdmin()
	r := h.runCommand("preview", "-f", h.writeFile("wiki.yaml", b.renderManifest(app)), "--chart", b.packageChart(app))
	configMap := b.getUIDs(cluster.ConfigMap.Ref(legacyBed.namespace, "wiki"))
	b.assertObjectsListed(r, extractFields(r.stdout, "Takes"), configMap)
}

func TestPreview_ReportsUnappliedOCIRepository(t *testing.T) {
	b := newTestBed(t)
	app := b.newAppThatDropsClaim()
	app.Source = cluster.FromOCIRepository
	b.deployApp(app)
	app.Version = "2.0.0"
	b.requireNoError(b.cluster.PublishChart(b.ctx, app))
	source := fmt.Sprintf(`---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {namespace: %s, name: api}
spec: {interval: 12h, url: %q, insecure: true, ref: {tag: 2.0.0}}
`, b.namespace, b.getObject[struct{ Spec struct{ URL string } }](app.SourceRef()).Spec.URL)

	h := b.connectAsAdmin()
	h.assertPreviewVerdict(
		2,
		"unknown",
		[]string{"-f", h.writeFile("api.yaml", b.renderManifest(app)+source)},
		"OCIRepository",
	)
}

func TestPreview_AppliesOrReportsValuesSecret(t *testing.T) {
	b := newTestBed(t)
	b.applyValuesSecret("persistence: true")
	app := b.newApp("api")
	app.ChartFiles = buildChartFiles("{{ if .Values.persistence }}" + formatClaim(releaseClaimName) + "{{ end }}")
	app.Spec = "valuesFrom: [{kind: Secret, name: values}]"
	b.deployApp(app)
	secret := fmt.Sprintf(`---
apiVersion: v1
kind: Secret
metadata: {namespace: %s, name: values}
stringData: {values.yaml: "persistence: false"}
`, b.namespace)

	h := b.connectAsAdmin()
	args := []string{"-f", h.writeFile("api.yaml", b.renderManifest(app)+secret)}
	if h.runCommand("preview", args[0], args[1]).exitCode == 1 {
		b.assertPreviewLosesData(h, b.getUIDs(getClaimRef(app)), args...)
	} else {
		h.assertPreviewVerdict(2, "unknown", args, "Secret", "values")
	}
}

func TestPreview_AppliesOrReportsEveryFileFlag(t *testing.T) {
	b := newTestBed(t)
	firstApp := b.deployApp(b.newAppThatDropsClaim())
	second := b.deployApp(b.newApp("worker"))
	firstApp.Values.Msg = "pending"

	h := b.connectAsAdmin()
	r := h.runCommand(
		"preview",
		"-f",
		h.writeFile("a.yaml", b.renderManifest(firstApp)),
		"-f",
		h.writeFile("b.yaml", b.renderManifest(second)),
	)
	isApplied := r.exitCode == 1 && containsObject(r.stdout, getClaimRef(firstApp))
	output := r.stdout + r.stderr
	isReported := r.exitCode == 2 && (strings.Contains(output, "-f") || strings.Contains(output, "a.yaml"))
	if !isApplied && !isReported {
		t.Errorf("a.yaml was ignored: %s", r)
	}
}

func TestPreview_DoesNotAssumeDefaultNamespace(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newAppThatDropsClaim())
	app.Values.Msg = "pending"
	manifest := strings.Replace(b.renderManifest(app), fmt.Sprintf("namespace: %q, ", b.namespace), "", 1)

	h := newHrtop(t)
	b.requireNoError(b.cluster.WriteKubeconfig(h.kubeconfig, cluster.Access{}))
	args := []string{"-f", h.writeFile("api.yaml", manifest), "--chart", b.packageChart(app)}
	h.runExpectingExit(2, append([]string{"preview"}, args...)...).assertContains(t, "namespace")
	b.assertPreviewLosesData(h, b.getUIDs(getClaimRef(app)), append(args, "-n", b.namespace)...)
}

func TestPreview_KeepsExplicitDefaultNamespace(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	app.Namespace = "default"

	h := b.connectAsAdmin()
	p := h.runPreview(0, "-f", h.writeFile("api.yaml", b.renderManifest(app)), "--chart", b.packageChart(app))
	if object := p.findObject(t, "ConfigMap", "api"); object.Namespace != "default" || object.Change != "added" {
		t.Errorf("expected an install in namespace default: %s", p)
	}
}

func TestPreview_ReportsRenamedHelmRelease(t *testing.T) {
	b := newTestBed(t)
	originalApp := b.deployApp(b.newAppThatDropsClaim())
	renamed := originalApp
	renamed.Name = "backend"
	renamed.ChartName = originalApp.Name
	renamed.Spec = "releaseName: " + originalApp.Name

	h := b.connectAsAdmin()
	r := h.runCommand("preview", "-f", h.writeFile("backend.yaml", b.renderManifest(renamed)))
	if r.exitCode == 0 || !containsObject(r.stdout+r.stderr, originalApp.Ref()) {
		t.Errorf("expected a non-zero exit code and %s: %s", originalApp.Ref(), r)
	}
}

func TestPreview_ReportsUnappliedKubeConfig(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Spec = "kubeConfig: {secretRef: {name: spoke}}"

	h := b.connectAsAdmin()
	args := []string{"-f", h.writeFile("api.yaml", b.renderManifest(app)), "--chart", b.packageChart(app)}
	h.assertPreviewVerdict(2, "unknown", args, "kubeConfig")
}

func TestPreview_MatchesValuesFilesByWholePath(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	h := b.connectAsAdmin()
	const template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: api}\ndata:\n  tier: {{ .Values.tier }}"
	chart := h.writeChart(app, template)
	h.writeFile("chart/values.yaml", "tier: development")
	buildArgs := func(chartSpec string) []string {
		app.Spec = "chart: {spec: {version: 2.0.0, " + chartSpec + "}}"
		return []string{"preview", "-f", h.writeFile("api.yaml", b.renderManifest(app)), "--chart", chart}
	}

	const prodValues = "valuesFiles: [./env/prod/values.yaml]"
	missing := h.runCommand(buildArgs(prodValues)...)
	missing.assertContains(t, "env/prod/values.yaml")
	if missing.exitCode == 0 {
		t.Errorf("expected a non-zero exit code for a missing values file: %s", missing)
	}

	ignoreMissingSpec := "valuesFiles: [values.yaml, absent.yaml], ignoreMissingValuesFiles: true"
	h.runExpectingExit(0, buildArgs(ignoreMissingSpec)...).assertContains(t, "tier: development")

	h.writeFile("chart/env/prod/values.yaml", "tier: production")
	h.runExpectingExit(0, buildArgs(prodValues)...).assertContains(t, "tier: production")
}

func TestPreview_FailsWhereControllerFails(t *testing.T) {
	t.Parallel()
	// Each ConfigMap is below the size limit, but the record that contains both exceeds the limit.
	const largeTemplate = `{{ if ne .Values.msg "stable" }}{{ range until 2 }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: large-{{ . }} }, data: {blob: {{ randBytes 500000 | quote }} }}
{{ end }}{{ end }}`
	for name, c := range map[string]struct{ spec, template, previewText, controllerText string }{
		"record over 1 MiB":       {"", largeTemplate, "too large", "Too long"},
		"missing service account": {"serviceAccountName: absent", "", "absent", "absent"},
		"missing dependency":      {"dependsOn: [{name: absent}]", "", "absent", "absent"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.newApp("api")
			app.ChartFiles = buildChartFiles(c.template)
			b.deployApp(app)
			app.Values.Msg = "pending"
			app.Spec = c.spec

			h := b.connectAsAdmin()
			h.assertPreviewVerdict(
				1,
				"fails",
				[]string{"-f", h.writeFile("api.yaml", b.renderManifest(app))},
				c.previewText,
			)
			b.applyRelease(app)
			b.waitForRelease(app, func(release cluster.FluxObject) bool {
				ready := release.GetCondition("Ready")
				return ready.Status == "False" && strings.Contains(ready.Message, c.controllerText)
			})
		})
	}
}

func TestPreview_IsUnknownWithoutDryRun(t *testing.T) {
	b := newTestBed(t)
	app := b.stagePendingMessage(b.newApp("api"))
	b.connectAsAdmin().assertPreviewVerdict(2, "unknown", []string{app.Key(), "--readonly"}, "dry run")
}

func TestSuspend_StoresNewReasonOfSuspendedRelease(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectAsAdmin()
	h.runExpectingExit(0, "suspend", app.Key(), "--reason", "database failover", "--yes")

	r := h.runExpectingExit(0, "suspend", app.Key(), "--reason", "release freeze", "--yes")
	if reason := b.getRelease(app).Annotations["hrtop/suspend-reason"]; reason != "release freeze" {
		t.Errorf("the stored reason is %q: %s", reason, r)
	}
}

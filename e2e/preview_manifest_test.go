package e2e

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"hrtop/e2e/cluster"
)

var previewCount = flag.Uint64("previews", 15, "how many generated changes to preview; Flux 2.2 gets a third as many")

func TestPreview_MatchesStoredManifest(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	comparePreviews(t, sharedCluster, *previewCount)
}

func TestPreview_MatchesStoredManifestOnFlux22(t *testing.T) {
	skipIfShort(t)
	flux22Bed := newPrivateTestBed(t, cluster.Options{
		Flux22: true, NoKustomizeController: true, NoControllerManager: true,
	})
	comparePreviews(t, flux22Bed.cluster, *previewCount/3)
}

func comparePreviews(t *testing.T, target *cluster.Cluster, count uint64) {
	for offset := range count {
		seed := *firstSeed - 1 + offset
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			b := newTestBedInCluster(t, target)
			c := newPreviewCase(seed, target.Flux22, b.namespace, b.newSiblingTestBed().namespace)
			t.Logf(
				"%s from %s, version %s:\n%s%s",
				c.deferral,
				c.after.SourceRef(),
				c.after.Version,
				c.after.Spec,
				c.valuesManifests,
			)
			h := b.connectAsAdmin()
			previewManifest := h.runExpectingExit(
				0,
				append(b.stageDeferredChange(h, c), "--manifest", "--show-secrets")...).stdout
			b.applyRelease(c.after)
			b.assertStoredManifest(c.after, c.storageNamespace, previewManifest)
		})
	}
}

func TestPreview_MatchesExternalArtifactManifest(t *testing.T) {
	b := newTestBed(t)
	b.startShard("--feature-gates=ExternalArtifact=true")
	app := b.newShardApp("api")
	app.Spec = "{chart: null, chartRef: {kind: ExternalArtifact, name: api}}"
	b.publishExternalArtifact(app)
	b.suspendAndWait(b.deployApp(app))
	app.Version = "1.1.0"
	b.publishExternalArtifact(app)

	previewManifest := b.connectAsAdmin().
		runExpectingExit(0, "preview", app.Key(), "--manifest", "--show-secrets").
		stdout
	b.requireNoError(b.cluster.Resume(b.ctx, app.Ref()))
	b.assertStoredManifest(app, b.namespace, previewManifest)
}

// Flux applies a chart's CRDs before rendering, so .Capabilities includes their kinds.
func TestPreview_MatchesManifestThatUsesChartCRD(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	api := b.getWidgetKind().Group + "/v1"
	app.ChartFiles = map[string]string{
		"crds/widgets.yaml": formatSchemalessCRD(b.getWidgetKind(), "v1"),
		"templates/widget.yaml": fmt.Sprintf(`
{{- if and (.Capabilities.APIVersions.Has "%[1]s/Widget") (not (lookup %[1]q "Widget" .Release.Namespace "other")) }}
{apiVersion: %[1]s, kind: Widget, metadata: {name: first}}
{{- end }}`, api),
	}
	b.prefetchChart(app)

	h := b.connectAsAdmin()
	// The missing dependency blocks the install, and is the only failure.
	p := h.runPreview(1, app.Key())
	p.assertContains(t, "spec.dependsOn names")
	if widget := p.findObject(t, "Widget", "first"); widget.Refusal != "" {
		t.Error(p)
	}
	previewManifest := h.runExpectingExit(0, "preview", app.Key(), "--manifest", "--show-secrets").stdout
	b.applyRelease(app)
	b.assertStoredManifest(app, b.namespace, previewManifest)
}

// kustomize rejects two objects with the same ID in one stream.
func TestPreview_MatchesManifestWithHookNameCollision(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Spec = "postRenderStrategy: separate"
	app.ChartFiles = map[string]string{
		"templates/early.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: api, annotations: {helm.sh/hook: " +
			"pre-delete}}}",
	}
	b.stagePendingMessage(app)

	previewManifest := b.connectAsAdmin().
		runExpectingExit(0, "preview", app.Key(), "--manifest", "--show-secrets").
		stdout
	b.requireNoError(b.cluster.Resume(b.ctx, app.Ref()))
	b.assertStoredManifest(app, b.namespace, previewManifest)
}

// A Git chart's name is stored only in its archive. A changed name makes Flux uninstall and reinstall the release.
func TestPreview_MatchesRenamedChartManifest(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Source = cluster.FromGit
	app.ChartFiles = map[string]string{"templates/action.yaml": `
{apiVersion: v1, kind: ConfigMap, metadata: {name: action}, data: {action: "{{ .Release.IsInstall }} {{ .Release.Revision }}"}}`}
	b.suspendAndWait(b.deployApp(app))
	app.ChartName, app.Version = "renamed", "1.1.0"
	b.requireNoError(b.cluster.ApplySource(b.ctx, app))
	b.waitForChart(app.HelmChartRef(), app.Version)

	previewManifest := b.connectAsAdmin().
		runExpectingExit(0, "preview", app.Key(), "--manifest", "--show-secrets").
		stdout
	b.requireNoError(b.cluster.Resume(b.ctx, app.Ref()))
	b.assertStoredManifest(app, b.namespace, previewManifest)
}

// stageDeferredChange stages a case without applying its change, and returns the preview's arguments.
func (b *testBed) stageDeferredChange(h *hrtop, c previewCase) []string {
	b.t.Helper()
	b.requireNoError(b.cluster.Apply(b.ctx, c.valuesManifests))
	deferredApp := c.after
	switch c.deferral {
	case deferredInFile:
		b.deployApp(c.before)
		return []string{"preview", "-f", h.writeFile("release.yaml", b.renderManifest(c.after))}
	case deferredInstall:
		deferredApp.Spec += "dependsOn: [{name: absent}]"
		b.requireNoError(b.cluster.ApplyApp(b.ctx, deferredApp))
	case deferredBySuspension:
		b.deployApp(c.before)
		deferredApp.Spec += "suspend: true"
		b.applyRelease(deferredApp)
		if deferredApp.Version != c.before.Version {
			b.requireNoError(b.cluster.ApplySource(b.ctx, deferredApp))
		}
	}
	chart := deferredApp.SourceRef()
	if deferredApp.Source != cluster.FromOCIRepository {
		chart = deferredApp.HelmChartRef()
		b.requireNoError(b.cluster.WaitUntilExists(b.ctx, chart))
		// An OCI registry sends no event for a new version, so the HelmChart needs a reconcile request.
		b.requireNoError(b.cluster.Reconcile(b.ctx, chart))
	}
	_, err := b.cluster.WaitForObject(b.ctx, chart, func(o cluster.FluxObject) bool {
		return o.IsReady() && strings.HasPrefix(o.Status.Artifact.Revision, deferredApp.Version)
	})
	b.requireNoError(err)
	return []string{"preview", deferredApp.Key()}
}

// assertStoredManifest waits for the controller, and compares the newest record's manifest with previewManifest.
func (b *testBed) assertStoredManifest(app cluster.App, storage, previewManifest string) {
	b.t.Helper()
	release := b.waitForRelease(app, func(o cluster.FluxObject) bool { return o.IsReady() || o.IsStalled() })
	if !release.IsReady() {
		b.t.Fatal(release)
	}
	payload, err := b.getObject[cluster.Record](
		cluster.RecordRef(storage, release.GetLatestSnapshot().Name, release.GetLatestSnapshot().Version),
	).DecodePayload()
	b.requireNoError(err)
	actual := b.normalizeDocuments(previewManifest)
	expected := b.normalizeDocuments(payload.Manifest)
	if len(expected) == 0 || len(actual) != len(expected) {
		b.t.Fatalf(
			"%d documents were previewed:\n%s\n%d were stored:\n%s",
			len(actual),
			previewManifest,
			len(expected),
			payload.Manifest,
		)
	}
	for i := range expected {
		if actual[i] != expected[i] {
			b.t.Fatalf("document %d was previewed as:\n%s\nand stored as:\n%s", i, actual[i], expected[i])
		}
	}
}

var documentSeparator = regexp.MustCompile(`(?m)^---\n`)

// normalizeDocuments returns each document as JSON, which preserves a final block scalar's newlines, followed by its
// trimmed text. The text is omitted for Flux 2.2, whose older kustomize formats differently.
func (b *testBed) normalizeDocuments(manifest string) (documents []string) {
	b.t.Helper()
	for _, text := range documentSeparator.Split(manifest, -1) {
		if strings.TrimSpace(text) == "" {
			continue
		}
		parsed, err := yaml.YAMLToJSON([]byte(text))
		b.requireNoError(err)
		if b.cluster.Flux22 {
			text = ""
		}
		documents = append(documents, string(parsed)+"\n"+strings.TrimSpace(text))
	}
	return documents
}

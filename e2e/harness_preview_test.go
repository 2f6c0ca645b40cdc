package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hrtop/e2e/cluster"
)

// previewReport is the output of `hrtop preview -o json`.
type previewReport struct {
	commandResult
	Verdict         string
	Pending, DryRun bool
	From, To        struct {
		Revision     int
		ChartVersion string
	}
	Objects     []previewedObject
	Hooks       []previewedHook
	SkippedCRDs []string
}

type previewedObject struct {
	Kind, Namespace, Name, Change string
	Restarts, Random, Kept        bool
	Loses, Refusal                string
}

type previewedHook struct{ Kind, Name, Event string }

// runPreview runs `hrtop preview -o json ARGS`, and aborts the test unless the exit code equals code.
func (h *hrtop) runPreview(code int, args ...string) previewReport {
	h.t.Helper()
	p := previewReport{commandResult: h.runExpectingExit(code, append([]string{"preview", "-o", "json"}, args...)...)}
	if err := json.Unmarshal([]byte(p.stdout), &p); err != nil {
		h.t.Fatalf("%v: %s", err, p)
	}
	return p
}

// findObject fails the test if the preview does not list the object.
func (p previewReport) findObject(t *testing.T, kind, name string) previewedObject {
	t.Helper()
	i := slices.IndexFunc(p.Objects, func(o previewedObject) bool { return o.Kind == kind && o.Name == name })
	if i < 0 {
		t.Fatalf("expected %s %s, but %s", kind, name, p)
	}
	return p.Objects[i]
}

// writeFile writes a file under hrtop's working directory, and returns name.
func (h *hrtop) writeFile(name, content string) string {
	h.t.Helper()
	file := filepath.Join(h.homeDirectory, name)
	requireNoError(h.t, os.MkdirAll(filepath.Dir(file), 0o700))
	requireNoError(h.t, os.WriteFile(file, []byte(content), 0o600))
	return name
}

// writeChart writes a chart directory with one template, and returns its relative path.
func (h *hrtop) writeChart(app cluster.App, template string) string {
	h.t.Helper()
	h.writeFile("chart/Chart.yaml", "{apiVersion: v2, version: 2.0.0, name: "+app.Name+"}")
	h.writeFile("chart/templates/all.yaml", template)
	return "chart"
}

func (b *testBed) renderManifest(app cluster.App) string {
	b.t.Helper()
	manifest, err := app.RenderManifest()
	b.requireNoError(err)
	return manifest
}

// applyRelease applies only the HelmRelease, so that its source keeps its current revision.
func (b *testBed) applyRelease(app cluster.App) {
	b.t.Helper()
	b.requireNoError(b.cluster.Apply(b.ctx, b.renderManifest(app)))
}

// applyWhileSuspended suspends the HelmRelease and applies app, which stays pending until a resume.
func (b *testBed) applyWhileSuspended(app cluster.App) {
	b.t.Helper()
	b.suspendAndWait(app)
	b.applyRelease(app)
	b.waitForRelease(app, cluster.FluxObject.IsObserved)
}

// stagePendingMessage deploys app, suspends the HelmRelease, and then changes Values.Msg.
func (b *testBed) stagePendingMessage(app cluster.App) cluster.App {
	b.t.Helper()
	b.deployApp(app)
	app.Values.Msg = "pending"
	b.applyWhileSuspended(app)
	return app
}

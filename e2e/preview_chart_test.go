package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hrtop/e2e/cluster"
)

func TestPreview_RequiresChartForPinnedVersion(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	app.Version = "1.1.0"
	b.requireNoError(b.cluster.ApplySource(b.ctx, app))
	b.applyWhileSuspended(app)

	h := b.connectAsAdmin()
	h.runExpectingExit(2, "preview", app.Key()).
		assertContains(
			t,
			"hrtop cannot tell",
			"1.0.0 → 1.1.0",
			"not in the cluster yet",
			"--chart",
		)
	assertVersionBump := func(p previewReport) {
		t.Helper()
		if p.From.ChartVersion != "1.0.0" || p.To.ChartVersion != "1.1.0" || !p.Pending ||
			p.findObject(t, "ConfigMap", "api").Change != "changed" {
			t.Error(p)
		}
	}
	assertVersionBump(h.runPreview(0, app.Key(), "--chart", b.packageChart(app)))

	other := app
	other.Name, other.ChartName = "staging", app.Name
	b.deployApp(other)
	assertVersionBump(h.runPreview(0, app.Key()))
}

func TestPreview_RejectsChartDigestMismatch(t *testing.T) {
	b := newTestBed(t)
	app := b.stagePendingMessage(b.newApp("api"))
	b.cluster.TransformArtifacts(b.namespace, func(archive []byte) []byte {
		// Byte 4 is part of gzip's timestamp, so the archive remains valid.
		archive[4]++
		return archive
	})
	h := b.connectAsAdmin()
	h.runExpectingExit(2, "preview", app.Key()).assertContains(t, "does not match its digest")
	if r := h.runExpectingExit(2, "preview", app.Key(), "--manifest"); r.stdout != "" {
		t.Error(r)
	}
}

// The template allocates in one call. Gradual growth could reach the timeout first under load.
func TestPreview_EnforcesRenderMemoryLimit(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectAsAdmin()
	chart := h.writeChart(app, `{{ $text := repeat 2000000000 "x" }}`+infiniteLoopTemplate)
	h.runExpectingExit(2, "preview", app.Key(), "--chart", chart).
		assertContains(t, "rendering exceeded", "may grow without bound")
}

const infiniteLoopTemplate = `{{ $steps := until 100000 }}{{ range $steps }}{{ range $steps }}{{ range $steps }}{{ ` +
	`end }}{{ end }}{{ end }}`

func TestPreview_EnforcesRenderTimeout(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectAsAdmin()
	h.runExpectingExit(2, "preview", app.Key(), "--chart", h.writeChart(app, infiniteLoopTemplate)).
		assertContains(
			t,
			"rendering timed out",
			"may loop",
		)
}

func TestPreview_OpensNoConnectionForChart(t *testing.T) {
	b := newTestBed(t)
	var connections atomic.Int64
	server := httptest.NewUnstartedServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "{}") }),
	)
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	defer server.Close()

	app := b.deployApp(b.newApp("api"))
	h := b.connectAsAdmin()
	chart := h.writeChart(
		app,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: api}, data: {address: "<{{ getHostByName "localhost" `+
			`}}>"}}`,
	)
	h.runExpectingExit(0, "preview", app.Key(), "--chart", chart, "--manifest").assertContains(t, "address: <>")

	for _, schema := range []string{`{"$ref": "%s/schema.json"}`, `{"$schema": "%s/meta.json"}`} {
		h.writeFile("chart/values.schema.json", fmt.Sprintf(schema, server.URL))
		h.runExpectingExit(2, "preview", app.Key(), "--chart", chart).assertContains(t, "which hrtop does not fetch")
	}
	if connections.Load() > 0 {
		t.Error("hrtop dialled the chart's address")
	}
}

func TestPreview_AcceptsFileVariants(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectWithAudit()
	const editedManifest = `# The API.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: api
spec:
  interval: 12h
  chart:
    spec:
      chart: api
      version: 1.0.0
      sourceRef:
        kind: HelmRepository
        name: charts
  values:
    msg: edited
`
	const valuesManifest = "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: tuning\ndata:\n  values.yaml: " +
		"'msg: " +
		"edited'\n---\n"
	other := strings.NewReplacer("name: api", "name: other", "edited", "wrong").Replace(editedManifest)
	for name, c := range map[string]struct {
		content string
		args    []string
	}{
		"no-namespace": {editedManifest, nil},
		"named":        {editedManifest, []string{app.Key()}},
		"windows":      {"\ufeff" + strings.ReplaceAll(editedManifest, "\n", "\r\n"), nil},
		"values-from": {
			valuesManifest +
				strings.Replace(
					editedManifest, "values:\n    msg: edited", "valuesFrom: [{kind: ConfigMap, name: tuning}]", 1,
				),
			nil,
		},
	} {
		h.runExpectingExit(
			0,
			slices.Concat([]string{"preview", "-f", h.writeFile(name+".yaml", c.content)}, c.args)...).assertContains(
			t,
			"msg: stable",
			"msg: edited",
			"0 added, 1 changed",
		)
	}
	h.runExpectingExit(
		2,
		"preview",
		app.Key(),
		"-f",
		h.writeFile("among-others.yaml", other+valuesManifest+editedManifest+"---\n# The end.\n"),
	).assertContains(
		t,
		"msg: edited",
		"0 added, 1 changed",
		"Not applied: HelmRelease "+b.namespace+"/other",
		"Not applied: ConfigMap "+b.namespace+"/tuning",
	)
	h.runExpectingExit(2, "preview", "-f", "among-others.yaml").assertContains(t, "several HelmReleases")
	h.runExpectingExit(2, "preview", "-f", h.writeFile("tuning.yaml", valuesManifest)).
		assertContains(t, "no HelmRelease")
	h.assertNoWrites()
}

func TestPreview_RendersLocalChart(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectWithAudit()
	directory := h.writeChart(
		app,
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: local}, data: {msg: {{ .Values.msg }}}}",
	)
	if p := h.runPreview(
		0,
		app.Key(),
		"--chart",
		directory,
	); p.findObject(t, "ConfigMap", "local").Change != "added" ||
		p.findObject(t, "ConfigMap", "api").Change != "removed" {
		t.Error(p)
	}

	newApp := b.newApp("fresh")
	newApp.Values.Service = true
	if p := h.runPreview(
		0,
		"-f",
		h.writeFile("fresh.yaml", b.renderManifest(newApp)),
		"--chart",
		b.packageChart(newApp),
	); p.To.Revision != 1 ||
		p.findObject(t, cluster.Service.Name, "fresh").Change != "added" {
		t.Error(p)
	}
	h.runExpectingExit(2, "preview", app.Key(), "--chart", h.writeFile("broken.tgz", "no archive")).
		assertContains(
			t,
			"does not load",
		)
	h.runExpectingExit(2, "preview", app.Key(), "--chart", "absent").assertContains(t, "cannot read the chart")
	h.assertNoWrites()
}

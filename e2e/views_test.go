package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

// serveControllerLog serves helm-controller's pod and log from the proxy. It streams each line sent on the channel.
func serveControllerLog(p *proxy.HTTP) chan<- string {
	lines := make(chan string, 16)
	p.SetHook(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		switch {
		case r.URL.Query().Get("labelSelector") == "app=helm-controller":
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprint(w, `{"apiVersion": "v1", "kind": "PodList", "items": [
				{"metadata": {"namespace": "flux-system", "name": "helm-controller-0"}, "status": {"phase": "Running"}}]}`)
		case r.URL.Path == "/api/v1/namespaces/flux-system/pods/helm-controller-0/log":
			for http.NewResponseController(w).Flush() == nil {
				select {
				case line := <-lines:
					_, _ = fmt.Fprintln(w, line)
				case <-r.Context().Done():
					return
				}
			}
		default:
			upstream.ServeHTTP(w, r)
		}
	})
	return lines
}

func formatControllerLogLine(app cluster.App, message string) string {
	return fmt.Sprintf(
		`{"level":"info","ts":"2027-01-02T10:00:00.000Z","msg":%q,"namespace":%q,"name":%q}`,
		message,
		app.Namespace,
		app.Name,
	)
}

func TestDetailScreen_RendersEveryView(t *testing.T) {
	b := newTestBed(t)
	database := b.deployApp(b.newApp("database"))
	app := b.newApp("api")
	frontend := b.newApp("frontend")
	declareValues := func(values string) {
		b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(
			"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: tuning}, data: {values.yaml: %q}}",
			b.namespace,
			values,
		)))
	}
	declareValues("retention: 30d")
	app.Labels = map[string]string{
		"kustomize.toolkit.fluxcd.io/name":      "apps",
		"kustomize.toolkit.fluxcd.io/namespace": "flux-system",
	}
	app.Spec = "{dependsOn: [{name: database}], valuesFrom: [{kind: ConfigMap, name: tuning}]}"
	app.Values.Hook = "post-upgrade"
	b.unblockHooks(app)
	b.deployApp(app)
	app.Version = "1.1.0"
	app.Values.Msg = "second"
	app.Values.Service = true
	b.deployApp(app)
	frontend.Spec = "dependsOn: [{name: api}]"
	b.deployApp(frontend)

	h := b.connectWithAudit()
	log := serveControllerLog(h.proxy)
	s := h.openScreenWithSize(120, 50, "-n", b.namespace)
	s.waitForText(app.Key(), frontend.Key())
	s.pressKeys("g", "enter")
	s.waitForLine("v2", "deployed", "1.1.0", "Flux", "Upgrade complete")
	s.waitForLine("v1", "superseded", "1.0.0", "Flux", "Install complete")

	s.pressKeys("d")
	s.waitForText("v1 superseded → v2 deployed", "msg: stable", "msg: second", "Service")
	s.pressKeys("o")
	s.waitForText("v2 → v3", "Flux has nothing to upgrade", "It should work")
	declareValues("retention: 90d")
	s.waitForText("retention: 30d", "retention: 90d")
	declareValues("retention: 30d")

	s.pressKeys("v")
	s.waitForLine("msg: second", "# inline")
	s.waitForLine("retention: 30d", "ConfigMap", "tuning")
	s.pressKeys("o")
	s.waitForText("defaults are unmarked", "track: stable")

	s.pressKeys("m")
	s.waitForText("kind: ConfigMap", "kind: Service", "port: 8080")
	s.pressKeys("c")
	s.waitForText("Copied Manifest of " + app.Key())
	requireNoError(
		t,
		s.WaitUntil(
			"the manifest in the clipboard",
			func(string) bool { return strings.Contains(s.Clipboard(), "port: 8080") },
		),
	)
	s.pressKeys("o")
	s.waitForText("api 1.1.0 is installed in " + b.namespace)
	s.pressKeys("o")
	s.waitForLine("Job api-hook", "post-upgrade", "succeeded")

	s.pressKeys("p")
	s.waitForText("2 of 2 healthy", "fields compared")

	s.pressKeys("e")
	s.waitForLine("UpgradeSucceeded", "HelmRelease api")
	// source-controller has one Event queue for all tests, which may delay or drop Events.
	for _, source := range []cluster.Ref{app.HelmChartRef(), app.SourceRef()} {
		b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(`
{apiVersion: v1, kind: Event, metadata: {namespace: %[1]s, name: %[2]s}, involvedObject: {namespace: %[1]s, name: %[2]s, kind: %[3]s}, reason: Noted, type: Normal}`,
			source.Namespace, source.Name, source.Kind.Name)))
		s.waitForLine("Noted", source.Kind.Name+" "+source.Name)
	}

	log <- formatControllerLogLine(app, "release in-sync with desired state")
	s.pressKeys("l")
	s.waitForText("release in-sync with desired state")
	log <- formatControllerLogLine(database, "about another release")
	log <- formatControllerLogLine(app, "a line that came later")
	s.waitForText("a line that came later")
	s.waitForTextRemoval("about another release")

	s.pressKeys("y")
	s.waitForText("kind: HelmRelease", "dependsOn:")

	s.pressKeys("t")
	s.waitForWrappedText(
		"Source ›✔ "+app.SourceRef().String(),
		app.HelmChartRef().String(),
		"Depends on └─ ✔ "+database.Key(),
		"Needed by",
	)
	s.waitForText(frontend.Key(), "Kustomization flux-system/apps")
	s.pressKeys("G", "k", "enter")
	s.waitForLine("hrtop", frontend.Key())
	h.assertNoWrites()
}

func TestCheck_ReportsPodThatCausedTimeout(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("retries-exhausted-cause-remains")
	b.cluster.SetNamespaceBehaviour(b.namespace, cluster.Missing)
	pods := b.waitForPods(app, cluster.HasWaitingReason("ImagePullBackOff"))
	// hrtop reports the newest pod, and the first by name among pods created in the same second.
	pod := "pod " + slices.MinFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}).Name
	image := "registry.example.com/crawler:" + app.Version

	h := b.connectAsAdmin()
	h.runExpectingExit(1, "check", app.Key()).assertContains(t, pod, image)
	s := h.openScreen("-n", b.namespace)
	s.waitForWrappedText("Flux gave up on the upgrade", pod)
	s.pressKeys("p")
	s.waitForLine("progressing", "Deployment", "crawler")
	s.waitForWrappedText("1 of 2 healthy", pod, image)
}

func TestDrift_AppliesIgnoreRules(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Values.Service = true
	app.Spec = "driftDetection: {ignore: [{paths: [/data/version], target: {kind: ConfigMap}}]}"
	b.deployApp(app)
	h := b.connectWithAudit()
	b.requireNoError(b.cluster.Patch(b.ctx, app.ObjectRef(cluster.ConfigMap), "data: {version: edited}"))
	h.runExpectingExit(0, "check", app.Key())

	b.requireNoError(b.cluster.Patch(b.ctx, app.ObjectRef(cluster.ConfigMap), "data: {msg: edited}"))
	h.runExpectingExit(0, "check", "-n", b.namespace)
	h.runExpectingExit(1, "check", "-n", b.namespace, "--deep").assertContains(t, "differs at /data/msg.")
	s := h.openScreen("-n", b.namespace)
	s.waitForText(app.Key())
	s.pressKeys("p")
	s.waitForLine("drifted", "ConfigMap")
	s.waitForText("differs at /data/msg")
	h.assertNoWrites()

	reader := b.connectWithAudit()
	reader.runExpectingExit(0, "check", app.Key(), "--readonly").assertContains(t, "Existence and health only")
	b.requireNoError(b.cluster.Delete(b.ctx, app.ObjectRef(cluster.Service)))
	reader.runExpectingExit(1, "check", app.Key(), "--readonly").
		assertContains(
			t,
			app.ObjectRef(cluster.Service).String()+" is gone",
		)
	if writes := reader.proxy.ListRequests(proxy.IsWrite); len(writes) > 0 {
		t.Errorf("--readonly sent %v", writes)
	}
}

func TestCopy_WritesOversizedTextToPrivateFile(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.ChartFiles = map[string]string{"templates/table.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: table}
data:
{{- range until 4000 }}
  row-{{ . }}: one of very many rows
{{- end }}`}
	b.deployApp(app)
	h := b.connectAsAdmin()
	h.env = append(h.env, "TMPDIR="+h.homeDirectory)
	s := h.openScreen("-n", b.namespace)
	s.waitForText(app.Key())
	s.pressKeys("m")
	s.waitForText("kind: ConfigMap")
	s.pressKeys("c")
	s.confirmPlan("Too large to copy")
	s.waitForText("Saved to")

	files, err := filepath.Glob(filepath.Join(h.homeDirectory, "hrtop-*.txt"))
	if err != nil || len(files) != 1 {
		t.Fatalf("expected one file, got %q, %v", files, err)
	}
	content, err := os.ReadFile(files[0])
	requireNoError(t, err)
	info, err := os.Stat(files[0])
	requireNoError(t, err)
	if info.Mode().Perm() != 0o600 || !strings.Contains(string(content), "row-3999") || s.Clipboard() != "" {
		t.Errorf(
			"the file has mode %v and %d bytes, and the clipboard %d",
			info.Mode(),
			len(content),
			len(s.Clipboard()),
		)
	}
}

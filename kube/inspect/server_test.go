package inspect

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/release"

	"hrtop/kube"
	"hrtop/kube/inspect/inspecttest"
	"hrtop/model"
)

// startInspector returns an Inspector whose client connects to a loopback server with routes.
func startInspector(t *testing.T, routes *http.ServeMux, readOnly bool) *Inspector {
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "config")
	const format = `{current-context: c, contexts: [{name: c, context: {cluster: c}}], ` +
		`clusters: [{name: c, cluster: {server: %q}}]}`
	config := fmt.Sprintf(format, server.URL)
	if err := os.WriteFile(kubeconfig, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := kube.Connect(kube.Options{Kubeconfig: kubeconfig, ReadOnly: func(string) bool { return readOnly }})
	if err != nil {
		t.Fatal(err)
	}
	return New(client)
}

func newStaticHandler(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestReadLiveState_FindsDriftByDryRun(t *testing.T) {
	formatConfigMap := func(value string) string {
		const format = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"web","resourceVersion":"1"},` +
			`"data":{"a":%q,"ignored":%[1]q}}`
		return fmt.Sprintf(format, value)
	}
	cluster := inspecttest.New(t)
	rec := cluster.PutRecord(1, model.Deployed, "", release.Release{Manifest: formatConfigMap("desired")})
	stored, err := cluster.Get(t.Context(), "v1", model.Ref{Kind: "Secret", Key: rec.Key()})
	if err != nil {
		t.Fatal(err)
	}
	app := cluster.PutRelease(
		"spec: {driftDetection: {ignore: [{paths: [/data/ignored], target: {kind: ConfigMap}}]}}",
		rec,
	)

	for name, test := range map[string]struct {
		readOnly bool
		status   int
		drift    []string
	}{
		"allowed":   {false, http.StatusOK, []string{"/data/a"}},
		"forbidden": {false, http.StatusForbidden, nil},
		"read-only": {true, http.StatusOK, nil},
	} {
		routes := http.NewServeMux()
		routes.Handle("GET /api/v1/namespaces/shop/secrets/", newStaticHandler(http.StatusOK, string(stored)))
		routes.Handle(
			"GET /api/v1/namespaces/shop/configmaps/web",
			newStaticHandler(http.StatusOK, formatConfigMap("edited")),
		)
		routes.HandleFunc("PATCH /", func(w http.ResponseWriter, r *http.Request) {
			query := r.URL.Query()
			if test.readOnly || query.Get("dryRun") != "All" || query.Get("fieldManager") != "helm-controller" {
				t.Errorf("%s: sent %s", name, r.URL)
			}
			newStaticHandler(test.status, formatConfigMap("desired"))(w, r)
		})
		live := startInspector(t, routes, test.readOnly).ReadLiveState(t.Context(), app, rec, true)
		isCompared := test.drift != nil
		if !slices.Equal(live.Objects[0].Drift, test.drift) || live.FieldsCompared != isCompared ||
			strings.Contains(live.Limitation, "health only") == isCompared {
			t.Errorf("%s: got %+v", name, live)
		}
	}
}

func TestFollowLogs_FiltersByRelease(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/api/v1/pods", newStaticHandler(http.StatusForbidden, ""))
	routes.Handle(
		"/api/v1/namespaces/flux-system/pods",
		newStaticHandler(http.StatusOK, `{"items":[{"metadata":{"name":"hc","namespace":"flux-system"}}]}`),
	)
	routes.Handle("/api/v1/namespaces/flux-system/pods/hc/log", newStaticHandler(http.StatusOK, strings.Join([]string{
		`{"level":"info","msg":"other","name":"app","namespace":"other"}`,
		strings.Repeat("app", maxLogLineSize),
		`{"level":"error","ts":"2026-01-02T03:04:05.000Z","msg":"json","error":"boom","name":"app","namespace":"shop"}`,
		"2026-01-02T03:04:06.000Z\tinfo\tconsole\t" + `{"name": "app", "namespace": "shop"}`,
	}, "\n")))
	var actual []string
	err := startInspector(t, routes, true).FollowLogs(t.Context(), inspecttest.App, func(line LogLine) {
		actual = append(actual, fmt.Sprint(line.Time.Second(), " ", line.Level, " ", line.Message, " ", line.Error))
	})
	expected := []string{"5 error json boom", "6 info console "}
	if !slices.Equal(actual, expected) || !strings.Contains(err.Error(), "ended") {
		t.Errorf("got %q and %v", actual, err)
	}
}

package render

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hrtop/model"
	"hrtop/model/values"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	m.Run()
}

// newJob returns the upgrade of a chart with one template. extraFiles holds alternating paths and contents.
func newJob(t *testing.T, template string, extraFiles ...string) *Job {
	t.Helper()
	directory := t.TempDir()
	files := append([]string{
		"Chart.yaml", "{apiVersion: v2, name: api, version: 1.0.0}",
		"values.yaml", "msg: default",
		"templates/api.yaml", template,
	}, extraFiles...)
	for ; len(files) > 0; files = files[2:] {
		path := filepath.Join(directory, files[0])
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(files[1]), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	return &Job{
		ChartPath:          directory,
		Name:               "api",
		Namespace:          "shop",
		Revision:           2,
		Owner:              model.Key{Namespace: "flux-system", Name: "api"},
		HelmVersion:        Helm4,
		PostRenderStrategy: "combined",
		Capabilities:       Capabilities{Version: "v1.33.0", Major: "1", Minor: "33", APIs: []string{"v1"}},
	}
}

func formatConfigMap(msg string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: api\ndata:\n  msg: " + msg + "\n"
}

func returnNotFound(Lookup) ([]byte, error) { return nil, nil }

func runJob(t *testing.T, job *Job, resolveLookup func(Lookup) ([]byte, error)) *Result {
	t.Helper()
	result, err := Run(t.Context(), job, resolveLookup)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestRun_AppliesValuesAndPostRenderers(t *testing.T) {
	for _, helm := range []HelmVersion{EarlyHelm3, Helm3, Helm4} {
		job := newJob(t, formatConfigMap(
			"{{ .Values.msg }}-{{ .Values.old }}-{{ .Release.Revision }}-{{ .Capabilities.KubeVersion.Minor }}"))
		job.HelmVersion = helm
		job.InlineValues = []byte(`{"msg": "inline"}`)
		job.CommonMetadata = []byte(`{"labels": {"team": "shop"}}`)
		job.Preserved = &PreservedValues{Supplied: values.Tree{"msg": "stale", "old": "kept"}, Defaults: values.Tree{}}
		job.PostRenderers = []byte(`[{"kustomize": {"patches": [{"target": {"kind": "ConfigMap"}, ` +
			`"patch": "- {op: add, path: /data/by, value: patch}"}]}}]`)
		result := runJob(t, job, returnNotFound)
		for _, expected := range []string{
			"msg: inline-kept-2-33", "by: patch", "team: shop", "helm.toolkit.fluxcd.io/namespace: flux-system",
		} {
			if !strings.Contains(result.Manifest, expected) || result.SecondManifest != "" {
				t.Errorf("Helm %d: expected %q in both passes, got %+v", helm, expected, result)
			}
		}
	}
}

func TestRun_SeparatesAndSortsHooks(t *testing.T) {
	formatHook := func(name, weight string) string {
		return "---\napiVersion: batch/v1\nkind: Job\nmetadata:\n  name: " + name +
			"\n  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: '" + weight + "'}\n"
	}
	result := runJob(t, newJob(t, formatConfigMap("hello")+formatHook("a", "5")+formatHook("b", "-1")), returnNotFound)
	if len(result.Hooks) != 2 || result.Hooks[0].Name != "b" || strings.Contains(result.Manifest, "Job") {
		t.Errorf("got %+v", result)
	}
}

func TestRun_DetectsNonDeterministicOutput(t *testing.T) {
	for _, action := range []string{"{{ randAlpha 16 }}", `{{ now | date "2006-01-02" | quote }}`} {
		result := runJob(t, newJob(t, formatConfigMap(action)), returnNotFound)
		if result.SecondManifest == "" || result.SecondManifest == result.Manifest {
			t.Errorf("%s: got %+v", action, result)
		}
	}
}

const lookupAction = `{{ dig "data" "password" "absent" (lookup "v1" "Secret" .Release.Namespace "db") }}`

func TestRun_ResolvesEachLookupOnce(t *testing.T) {
	var lookups []string
	result := runJob(t, newJob(t, formatConfigMap(lookupAction)), func(lookup Lookup) ([]byte, error) {
		lookups = append(lookups, lookup.String())
		return []byte(`{"apiVersion": "v1", "kind": "Secret", "data": {"password": "found"}}`), nil
	})
	if len(lookups) != 1 || lookups[0] != "Secret shop/db" || !strings.Contains(result.Manifest, "msg: found") {
		t.Errorf("got lookups %q and result %+v", lookups, result)
	}
	result = runJob(t, newJob(t, formatConfigMap(lookupAction)), returnNotFound)
	if !strings.Contains(result.Manifest, "msg: absent") {
		t.Errorf("got %+v", result)
	}
}

func TestRun_DistinguishesFailureFromUnknown(t *testing.T) {
	for name, c := range map[string]struct {
		job              *Job
		failure, unknown string
	}{
		"the chart's check": {newJob(t, `{{ fail "set a host" }}`), "set a host", ""},
		"its schema":        {newJob(t, "", "values.schema.json", `{"required": ["host"]}`), "host", ""},
		"its kubeVersion": {
			newJob(t, "", "Chart.yaml", "{apiVersion: v2, name: api, version: 1.0.0, kubeVersion: <1.20.0}"),
			"kubeVersion", "",
		},
		"a refused lookup":     {newJob(t, formatConfigMap(lookupAction)), "", "Secret shop/db, which cannot be read"},
		"a function of Helm 4": {newJob(t, `{{ durationSeconds "1m" }}`), "", "durationSeconds"},
		"an unbuilt dependency": {
			newJob(t, "", "Chart.yaml", "{apiVersion: v2, name: api, version: 1.0.0, dependencies: [{name: db}]}"), "",
			"helm dependency build",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := runJob(t, c.job, func(Lookup) ([]byte, error) { return nil, errors.New("forbidden") })
			matches := func(actual, expected string) bool {
				return (actual == "") == (expected == "") && strings.Contains(actual, expected)
			}
			if !matches(result.Failure, c.failure) || !matches(result.Unknown, c.unknown) {
				t.Errorf("got %+v", result)
			}
		})
	}
}

// The lookup proves that the templates are running. Cancelling the context then has the effect of the timeout.
func TestRun_StopsInfiniteLoop(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	job := newJob(t, lookupAction+"{{ $n := until 100000 }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}")
	_, err := Run(ctx, job, func(Lookup) ([]byte, error) {
		cancel(errTimeout)
		return nil, nil
	})
	if !errors.Is(err, errTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestRun_EnforcesLookupLimit(t *testing.T) {
	job := newJob(t, `{{ range until 100000 }}{{ $_ := lookup "v1" "Secret" "shop" (toString .) }}{{ end }}`)
	if _, err := Run(t.Context(), job, returnNotFound); err == nil || !strings.Contains(err.Error(), "500 lookups") {
		t.Errorf("got %v", err)
	}
}

func TestRun_EnforcesOutputLimit(t *testing.T) {
	result := runJob(t, newJob(t, `{{ repeat 34000000 "#" }}`), returnNotFound)
	if result.Unknown != errTooLarge.Error() || result.Manifest != "" {
		t.Errorf("got %q", result.Unknown)
	}
}

package record

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"hrtop/model"
)

const minimalPayload = `{"name":"app","namespace":"shop","chart":{"metadata":{"name":"web"}},` +
	`"info":{"status":"pending-upgrade"}}`

func mustCompress(t testing.TB, raw string) []byte {
	t.Helper()
	data, err := compressPayload([]byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestDecode_ReportsCauseWithoutData(t *testing.T) {
	validPayload := mustCompress(t, minimalPayload)
	for _, test := range []struct {
		data     []byte
		expected string
	}{
		{nil, "empty"},
		{[]byte("not base64!"), "base64"},
		{validPayload[:40], "gzip"},
		{mustCompress(t, `{"name":`), "JSON"},
		{mustCompress(t, `{"version":"hunter2"}`), "JSON"},
		{mustCompress(t, `null`), "missing its info"},
		{mustCompress(t, `{"name":"app","info":{"status":"deployed"}}`), "missing its chart"},
	} {
		_, err := Decode(test.data)
		if err == nil || !strings.Contains(err.Error(), test.expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Decode(%q) = %v, expected an error that contains %q and no payload data",
				test.data, err, test.expected)
		}
	}
}

func TestDecode_RejectsGzipBombInBoundedMemory(t *testing.T) {
	member, err := base64.StdEncoding.DecodeString(string(mustCompress(t, strings.Repeat(" ", 1<<20))))
	if err != nil {
		t.Fatal(err)
	}
	bomb := base64.StdEncoding.AppendEncode(nil, bytes.Repeat(member, 500))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = Decode(bomb)
	runtime.ReadMemStats(&after)
	allocatedBytes := after.TotalAlloc - before.TotalAlloc
	if !errors.Is(err, ErrTooLarge) || allocatedBytes > MaxSize/2 {
		t.Errorf("error = %v after allocating %d bytes, expected ErrTooLarge and at most MaxSize/2",
			err, allocatedBytes)
	}
}

func TestDecode_AcceptsLargePayload(t *testing.T) {
	if _, err := Decode(mustCompress(t, strings.Repeat(" ", initialReadLimit)+minimalPayload)); err != nil {
		t.Error(err)
	}
}

type recording struct {
	Items []struct {
		Kind     string
		Metadata model.Meta
		Data     map[string]string
		Status   struct{ History []model.Snapshot }
	}
}

func TestBuildSummary_MatchesControllerHistory(t *testing.T) {
	for _, file := range []string{"../../testdata/flux-2.2-v2beta2.yaml", "../../kube/snapshot/demo.json"} {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var list recording
		if err := yaml.Unmarshal(source, &list); err != nil {
			t.Fatal(err)
		}
		summaries := map[string]*model.Summary{}
		for _, item := range list.Items {
			data, _ := base64.StdEncoding.DecodeString(item.Data["release"])
			if payload, err := Decode(data); err == nil {
				summaries[item.Metadata.Key().String()] = payload.BuildSummary()
			}
		}
		comparedCount := 0
		for _, item := range list.Items {
			for _, snapshot := range item.Status.History {
				actual := summaries[fmt.Sprintf("%s/sh.helm.release.v1.%s.v%d",
					item.Metadata.Namespace, snapshot.Name, snapshot.Revision)]
				if actual == nil {
					continue
				}
				comparedCount++
				if actual.ConfigDigest != snapshot.ConfigDigest || actual.ChartVersion != snapshot.ChartVersion ||
					actual.Owner != item.Metadata.Key() {
					t.Errorf("%s: summary = %+v, expected to match snapshot %+v", item.Metadata.Key(), actual, snapshot)
				}
			}
		}
		if comparedCount < 5 {
			t.Errorf("%s: only %d records were compared", file, comparedCount)
		}
	}
}

func TestListObjects_ParsesAllDocumentStyles(t *testing.T) {
	manifest := `---
# Source: only a comment
---
kind: "ConfigMap"
apiVersion: v1
metadata:
    labels:
        name: decoy
    name: plain
data:
    file: |
        ---
        kind: Decoy
--- # flow style
{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller, namespace: other}}
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Secret
  metadata:
    name: listed # with a comment
`
	payload, err := Decode(
		mustCompress(t, fmt.Sprintf(`{"manifest":%q,"hooks":[null],%s`, manifest, minimalPayload[1:])),
	)
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for _, object := range payload.ListObjects() {
		actual = append(actual, object.APIVersion+" "+object.String())
	}
	expected := []string{"v1 ConfigMap shop/plain", "apps/v1 Deployment other/helm-controller", "v1 Secret shop/listed"}
	if !slices.Equal(actual, expected) {
		t.Errorf("objects = %q, expected %q", actual, expected)
	}
	if !payload.BuildSummary().HasController {
		t.Error("HasController = false, expected true")
	}
}

func TestMarkFailed_PreservesOtherBytes(t *testing.T) {
	for _, testCase := range []struct{ before, expected string }{
		{
			`{"config":{"n":1.50e+3,"big":9007199254740993,"info":{"status":"x"}}, "info": {"status": ` +
				`"pending-install","rollback_revision":2,"description":"\u003cold"},"apply_method":"ssa"}`,
			`{"config":{"n":1.50e+3,"big":9007199254740993,"info":{"status":"x"}}, "info": {"status": ` +
				`"failed","rollback_revision":2,"description":"a \"b\""},"apply_method":"ssa"}`,
		},
		{`{"info":{ }}`, `{"info":{"description":"a \"b\"","status":"failed" }}`},
	} {
		data, err := MarkFailed(mustCompress(t, testCase.before), `a "b"`)
		if err != nil {
			t.Fatal(err)
		}
		if actual, err := decompressPayload(data); err != nil || string(actual) != testCase.expected {
			t.Errorf("payload = %s, error = %v, expected %s", actual, err, testCase.expected)
		}
	}
	for _, invalidJSON := range []string{`{}`, `[]`, `{"info":null}`, `{"info":{}} trailing`} {
		if _, err := MarkFailed(mustCompress(t, invalidJSON), ""); err == nil {
			t.Errorf("MarkFailed(%s) returned no error", invalidJSON)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(minimalPayload))
	f.Add(
		[]byte(
			`{"config":{"a":[1,{"b":null}]},"hooks":[null,{"manifest":"kind: Job"}],"manifest":"kind: List\nitems: ` +
				`[{}]\n---\nmetadata:\n name: a",` + minimalPayload[1:],
		),
	)
	f.Add(gzipMagic)
	f.Fuzz(func(t *testing.T, raw []byte) {
		data := base64.StdEncoding.AppendEncode(nil, raw)
		before, err := Decode(data)
		if err != nil {
			return
		}
		failed, err := MarkFailed(data, "unlocked")
		if err != nil {
			return
		}
		after, err := Decode(failed)
		if err != nil {
			t.Fatal(err)
		}
		actual := after.BuildSummary()
		if actual.Status != model.Failed || actual.ConfigDigest != before.BuildSummary().ConfigDigest ||
			len(after.ListObjects()) != len(before.ListObjects()) || len(after.ListHooks()) != len(before.ListHooks()) {
			t.Errorf("summary after MarkFailed = %+v, expected only the status to change", actual)
		}
	})
}

func BenchmarkDecodeAndSummarize(b *testing.B) {
	object := "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  labels:\n    helm.toolkit.fluxcd.io/name: app\n  " +
		"name: a\ndata:\n" + strings.Repeat("  key: some value\n", 100)
	data := mustCompress(b, fmt.Sprintf(`{"manifest":%q,%s`, strings.Repeat(object, 500), minimalPayload[1:]))
	for b.Loop() {
		payload, err := Decode(data)
		if err != nil || payload.BuildSummary().Owner.Name != "app" {
			b.Fatal(err)
		}
	}
}

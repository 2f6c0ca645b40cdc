package snapshot_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"hrtop/kube/snapshot"
)

const manifest = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: api\n"

func TestRead_ErrorNamesCauseWithoutContent(t *testing.T) {
	var gzipData bytes.Buffer
	writer := gzip.NewWriter(&gzipData)
	_, err := writer.Write([]byte(manifest))
	requireNoError(t, err)
	requireNoError(t, writer.Close())
	const list, snapshotData = "apiVersion: v1\nitems: []\nkind: List\n", `{"kind": "HrtopSnapshot", "version": 2}`
	aliasBomb := "a0: &a0 []\n"
	for i := range 40 {
		aliasBomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, c := range map[string]struct{ input, expected string }{
		"empty":              {"# hunter2\n", "input is empty\n--from takes"},
		"an empty List":      {list, "no HelmRelease and no Helm record\n--from takes"},
		"a table":            {"NAME AGE READY\nhunter2 3d", "not a Kubernetes object\n--from takes"},
		"kubectl describe":   {"Name: hunter2\nAPI Version: v1\nKind: Secret\n", "no kind or no name\n--from takes"},
		"gzip":               {gzipData.String(), "neither YAML nor JSON\n--from takes"},
		"a prompt before":    {"$ kubectl get hunter2\n" + manifest, "near line 2\n--from takes"},
		"a prompt after":     {"{\"kind\": \"List\"}\n$ hunter2", "not valid JSON at line 2\n--from takes"},
		"text after the end": {manifest + "...\nhunter2: [\n", "neither YAML nor JSON"},
		"cut-off JSON":       {`{"kind": "List", "hunter2`, "truncated"},
		"appended Lists": {
			list + list, "line 4 repeats a key; if a second document starts there, a line with --- is missing",
		},
		"a deep YAML key": {
			list + "---\n" + manifest + "spec:\n  values:\n    hunter2: 1\n    hunter2: 2\n", "line 12 repeats a key",
		},
		"a deep JSON key":   {"{\"a\": [{\"hunter2\": 1,\n\"hunter2\": 2}]}", "line 2 repeats a key"},
		"an unknown anchor": {"a: *hunter2", "neither YAML nor JSON"},
		"a wrong tag":       {"a: !!int hunter2", "line 1 has a value"},
		"a wrong type": {
			manifest + "  creationTimestamp: hunter2\n", "wrong type of value in metadata.creationTimestamp",
		},
		"a nameless item":      {"kind: List\nitems: [{}]", "item 1 of the list at line 1 is not a Kubernetes object"},
		"a future HelmRelease": {strings.Replace(manifest, "v2", "v9", 1), "API version that this hrtop does not know"},
		"a mistyped kind": {
			strings.Replace(manifest, "HelmRelease", "helmrelease", 1), "a kind or an API version",
		},
		"two states": {
			manifest + "  resourceVersion: '1'\n---\n" + manifest + "  resourceVersion: '2'\n",
			"the same HelmRelease in different states",
		},
		"a snapshot first": {snapshotData + snapshotData, "give it to --from alone"},
		"a snapshot last":  {manifest + "---\n" + snapshotData, "give it to --from alone"},
		"a long anchor": {
			"a: &a " + strings.Repeat("x", 400_000) + "\nb:\n" + strings.Repeat("- *a\n", 8000), "limit of 16 MiB",
		},
		"nested anchors":      {aliasBomb, "limit of 16 MiB"},
		"an anchor in itself": {"a: &a {<<: *a}", "limit of 1000 levels"},
		"a huge object":       {"a: " + strings.Repeat("x", 9<<20), "limit of 8 MiB"},
		"a future snapshot": {
			`{"kind": "HrtopSnapshot", "version": 99, "objects": "of another shape"}`, "upgrade hrtop",
		},
		"no snapshot version": {`{"kind": "HrtopSnapshot", "objects": []}`, "invalid snapshot"},
		"an empty object":     {`{"kind": "HrtopSnapshot", "version": 1, "objects": [{}]}`, "invalid snapshot"},
	} {
		_, err := snapshot.Read(strings.NewReader(c.input), referenceTime)
		if err == nil || !strings.Contains(err.Error(), c.expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: expected %q, got %v", name, c.expected, err)
		}
	}
}

func TestRead_RejectsTruncatedList(t *testing.T) {
	completeList := encodeYAMLList(t, readObjects(t, "demo.json")[:2])
	var truncatedList []byte
	for line := range bytes.Lines(completeList[:bytes.LastIndex(completeList, []byte("kind: List"))]) {
		truncatedList = append(truncatedList, line...)
		if _, err := snapshot.Read(bytes.NewReader(truncatedList), referenceTime); err == nil {
			t.Fatalf("the first %d bytes were read", len(truncatedList))
		}
	}
}

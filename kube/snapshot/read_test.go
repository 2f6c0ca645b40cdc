package snapshot_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"hrtop/kube/objectfile"
	"hrtop/kube/snapshot"
	"hrtop/kube/watch"
	"hrtop/model"
)

// referenceTime is after every deadline in the samples, so that no finding depends on the clock.
var referenceTime = time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC)

var samplePaths = []string{"demo.json", "../../testdata/flux-2.1-v2beta1.yaml", "../../testdata/flux-2.2-v2beta2.yaml"}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	requireNoError(t, err)
	return data
}

// diagnoseRecording loads all details of every release, as hrtop check does for named releases.
func diagnoseRecording(t *testing.T, recording *watch.Recording) *watch.Session {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	session := watch.StartReplay(ctx, recording, watch.Scope{})
	requireNoError(t, session.WaitLoaded(ctx))
	var ids []model.ID
	for _, release := range session.ListReleases() {
		ids = append(ids, release.ID)
	}
	_, err := session.GetReleases(ctx, ids, watch.DetailAll)
	requireNoError(t, err)
	return session
}

func diagnoseData(t *testing.T, data []byte) *watch.Session {
	t.Helper()
	recording, err := snapshot.Read(bytes.NewReader(data), referenceTime)
	requireNoError(t, err)
	return diagnoseRecording(t, recording)
}

// formatFindings returns a line for each release, with the codes and severities of its findings.
func formatFindings(session *watch.Session) string {
	var out strings.Builder
	for _, release := range session.ListReleases() {
		out.WriteString(release.ID.String() + ":")
		for _, finding := range release.Findings {
			fmt.Fprintf(&out, " %s (%s)", finding.Code, finding.Severity)
		}
		out.WriteString("\n")
	}
	return out.String()
}

func readObjects(t testing.TB, path string) []unstructured.Unstructured {
	t.Helper()
	var list struct{ Items []unstructured.Unstructured }
	requireNoError(t, yaml.Unmarshal(readFile(t, path), &list))
	return list.Items
}

func encodeJSONList(t testing.TB, objects []unstructured.Unstructured) []byte {
	t.Helper()
	list := unstructured.UnstructuredList{Items: objects}
	list.SetAPIVersion("v1")
	list.SetKind("List")
	data, err := json.MarshalIndent(&list, "", "    ")
	requireNoError(t, err)
	return data
}

func encodeYAMLList(t testing.TB, objects []unstructured.Unstructured) []byte {
	t.Helper()
	data, err := yaml.JSONToYAML(encodeJSONList(t, objects))
	requireNoError(t, err)
	return data
}

func encodeDocuments(
	t *testing.T,
	objects []unstructured.Unstructured,
	separator string,
	convert func([]byte) ([]byte, error),
) (data []byte) {
	t.Helper()
	for _, object := range objects {
		encoded, err := object.MarshalJSON()
		requireNoError(t, err)
		encoded, err = convert(encoded)
		requireNoError(t, err)
		data = slices.Concat(data, []byte(separator), encoded)
	}
	return data
}

func TestRead_AcceptsEveryEncoding(t *testing.T) {
	keepJSON := func(data []byte) ([]byte, error) { return data, nil }
	convertToCRLF := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) }
	for _, samplePath := range samplePaths {
		t.Run(filepath.Base(samplePath), func(t *testing.T) {
			t.Parallel()
			objects := append(readObjects(t, samplePath), newTimestampObject(referenceTime))
			jsonList := encodeJSONList(t, objects)
			yamlList := encodeYAMLList(t, objects)
			expected := formatFindings(diagnoseData(t, jsonList))
			if !strings.Contains(expected, "critical") {
				t.Fatalf("the sample has no critical finding:\n%s", expected)
			}
			encodeUTF16 := func(order unicode.Endianness, data []byte) []byte {
				encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(data)
				requireNoError(t, err)
				return encoded
			}
			documents := encodeDocuments(t, objects, "---\n# A comment.\n", yaml.JSONToYAML)
			strippedObjects := append(readObjects(t, samplePath), newTimestampObject(referenceTime))
			for i := range strippedObjects {
				strippedObjects[i].SetManagedFields(nil)
			}
			array, err := json.Marshal(objects)
			requireNoError(t, err)
			for encoding, data := range map[string][]byte{
				"YAML list":             yamlList,
				"YAML documents":        append(slices.Clone(documents), "---\n"...),
				"JSON objects":          encodeDocuments(t, objects, "", keepJSON),
				"YAML documents, CRLF":  convertToCRLF(documents),
				"JSON, CRLF":            convertToCRLF(jsonList),
				"YAML, byte-order mark": append([]byte("\ufeff"), yamlList...),
				"JSON, byte-order mark": append([]byte("\ufeff"), jsonList...),
				"PowerShell's YAML":     encodeUTF16(unicode.LittleEndian, convertToCRLF(yamlList)),
				"big-endian JSON":       encodeUTF16(unicode.BigEndian, jsonList),
				"jq .items":             array,
				"jq --slurp":            slices.Concat([]byte("["), jsonList, []byte("]")),
				"JSON between ---":      encodeDocuments(t, objects, "\n---\n", keepJSON),
				"the same List twice":   slices.Concat(yamlList, []byte("---\n"), jsonList),
				"no managed fields":     encodeJSONList(t, strippedObjects),
			} {
				if actual := formatFindings(diagnoseData(t, data)); actual != expected {
					t.Errorf("%s gives\n%swant\n%s", encoding, actual, expected)
				}
			}
		})
	}
}

func TestOpen_ReadsStandardInput(t *testing.T) {
	file, err := os.Open(samplePaths[1])
	requireNoError(t, err)
	defer func() { requireNoError(t, file.Close()) }()
	recording, err := snapshot.Open([]string{"-"}, file, referenceTime)
	requireNoError(t, err)
	actual := formatFindings(diagnoseRecording(t, recording))
	expected := formatFindings(diagnoseData(t, readFile(t, samplePaths[1])))
	if actual != expected || recording.Name != "standard input" {
		t.Errorf("%s gives\n%swant\n%s", recording.Name, actual, expected)
	}
}

func TestRead_OmittedStorageIsNotMissing(t *testing.T) {
	for _, samplePath := range samplePaths {
		objects := slices.DeleteFunc(
			readObjects(t, samplePath),
			func(object unstructured.Unstructured) bool { return object.GetKind() == model.KindSecret },
		)
		releases := diagnoseData(t, encodeJSONList(t, objects)).ListReleases()
		if len(releases) == 0 {
			t.Errorf("%s has no releases", samplePath)
		}
		for _, release := range releases {
			if release.Visibility.State != model.NotIncluded || release.GetFinding(model.StorageMissing) != nil {
				t.Errorf(
					"%s: the storage of %s is %q, with findings %v",
					samplePath,
					release.ID,
					release.Visibility.State,
					release.Findings,
				)
			}
		}
	}
}

type infiniteReader struct{}

func (infiniteReader) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestOpen_EnforcesSizeLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.yaml")
	requireNoError(t, os.WriteFile(path, nil, 0o600))
	requireNoError(t, os.Truncate(path, objectfile.MaxSize+1))
	_, fileErr := snapshot.Open([]string{path}, nil, referenceTime)
	_, pipeErr := snapshot.Read(infiniteReader{}, referenceTime)
	for _, err := range []error{fileErr, pipeErr} {
		if err == nil || !strings.Contains(err.Error(), "limit of 128 MiB") {
			t.Errorf("got %v, expected an error that names the limit", err)
		}
	}
}

// Never regenerate testdata/format-1.json: it represents the files that users have saved.
func TestRead_PreservesEveryFieldOfFormat1(t *testing.T) {
	snapshotData := readFile(t, "testdata/format-1.json")
	session := diagnoseData(t, snapshotData)
	if actual, expected := formatFindings(session), string(readFile(t, "testdata/format-1.txt")); actual != expected {
		t.Errorf("got\n%swant\n%s", actual, expected)
	}
	var rewrittenSnapshot bytes.Buffer
	requireNoError(t, snapshot.Write(&rewrittenSnapshot, session))
	// A field that is no longer decoded would be missing from the output. New fields are allowed.
	lineCounts := map[string]int{`"version": 1`: 1} // The output has a newer version.
	for line := range strings.Lines(rewrittenSnapshot.String()) {
		lineCounts[normalizeLine(line)]++
	}
	for line := range strings.Lines(string(snapshotData)) {
		line = normalizeLine(line)
		lineCounts[line]--
		if lineCounts[line] == -1 {
			t.Errorf("%s is lost", line)
		}
	}
}

// normalizeLine returns the name and the value in line. It drops a values digest, whose hash differs on each write.
func normalizeLine(line string) string {
	line = strings.Trim(line, " ,\n")
	if name, _, isDigest := strings.Cut(line, `onfigDigest": "sha256:`); isDigest {
		return name
	}
	return line
}

func TestWrite_ObfuscatesValuesDigests(t *testing.T) {
	var snapshotData bytes.Buffer
	requireNoError(t, snapshot.Write(&snapshotData, diagnoseData(t, readFile(t, "demo.json"))))
	if !strings.Contains(snapshotData.String(), "configDigest") ||
		regexp.MustCompile(`onfigDigest": "sha256:[0-9a-f]`).Match(snapshotData.Bytes()) {
		t.Error("expected values digests, all of them obfuscated")
	}
}

func FuzzRead(f *testing.F) {
	// Small seeds improve the fuzzer's coverage, so each seed has one release.
	demo := readObjects(f, "demo.json")
	for _, name := range []string{"reports", "indexer", "sso"} {
		objects := slices.DeleteFunc(slices.Clone(demo), func(object unstructured.Unstructured) bool {
			object.SetManagedFields(nil)
			return !strings.Contains(object.GetName(), name)
		})
		var compactJSON bytes.Buffer
		requireNoError(f, json.Compact(&compactJSON, encodeJSONList(f, objects)))
		f.Add(compactJSON.Bytes())
	}
	f.Add([]byte(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: a, name: b, generation: 1}
spec: {chartRef: {kind: OCIRepository, name: c}, interval: 1m, valuesFrom: [{kind: Secret, name: d}]}
status: {history: [{name: b, namespace: a, version: 1, status: failed}],
  conditions: [{type: Stalled, status: "True", reason: RetriesExceeded}]}
---
apiVersion: v1
kind: Secret
metadata: {namespace: a, name: sh.helm.release.v1.b.v2,
  labels: {owner: helm, name: b, version: "2", status: pending-upgrade}}
`))
	f.Add([]byte(`{"kind":"HrtopSnapshot","version":1,
"sights":[{"kind":"Secret","state":"seen"},{"kind":"HelmRelease","state":"seen"}],"objects":[
{"helmRelease":{"metadata":{"namespace":"a","name":"b"},"spec":{"dependsOn":[{"name":"b"}]},
"status":{"history":[{"version":1}]}}},
{"record":{"storage":{"namespace":"a","name":"b"},"secret":"s",
"revision":2,"label":"pending-upgrade","summary":{}}}],
"releases":[{"namespace":"a","name":"b","live":{}}]}`))
	f.Fuzz(assertRejectedOrDiagnosed)
}

func TestRead_ToleratesMissingFields(t *testing.T) {
	objects := slices.DeleteFunc(readObjects(t, "demo.json"), func(object unstructured.Unstructured) bool {
		object.SetManagedFields(nil)
		return object.GetNamespace() != "search"
	})
	for _, completeDocument := range [][]byte{readFile(t, "testdata/format-1.json"), encodeJSONList(t, objects)} {
		fields := regexp.MustCompile(`"\w+":`).FindAllString(string(completeDocument), -1)
		slices.Sort(fields)
		for _, field := range slices.Compact(fields) {
			t.Run(field, func(t *testing.T) {
				assertRejectedOrDiagnosed(t, bytes.ReplaceAll(completeDocument, []byte(field), []byte(`"unknown":`)))
			})
		}
	}
}

func assertRejectedOrDiagnosed(t *testing.T, data []byte) {
	recording, err := snapshot.Read(bytes.NewReader(data), referenceTime)
	if err != nil {
		return
	}
	session := diagnoseRecording(t, recording)
	for _, release := range session.ListReleases() {
		for _, finding := range release.Findings {
			if finding.Summary == "" {
				t.Errorf("%s of %s has an empty Summary", finding.Code, release.ID)
			}
		}
	}
	requireNoError(t, snapshot.Write(io.Discard, session))
}

// Package previewtest configures a kubetest.Server so that previews succeed, for tests.
//
// Importing it lets the test binary act as the renderer process, so a test needs no TestMain.
package previewtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/kube/kubetest"
	"hrtop/kube/render"
	"hrtop/model"
)

func init() { render.ServeIfChild() }

// defaultChartFixture is a fixture whose record holds the default chart of the incident scripts.
const defaultChartFixture = "suspended"

// unrecordedFiles holds, by fixture, the files that its script adds to the default chart and that no record stores.
var unrecordedFiles = map[string]map[string]string{
	"template-fails": {"templates/checks.yaml": `{{ if not .Values.tier }}{{ fail "set the tier first" }}{{ end }}`},
}

// Start is kubetest.Start with dry runs allowed and an artifact for each chart source. Each chart is rebuilt from the
// Helm record of its version. Without such a record, it is the default chart under the source's name and version.
func Start(t testing.TB, fixture string) *kubetest.Server {
	t.Helper()
	server := kubetest.Start(t, fixture)
	server.AllowDryRuns()
	recordedCharts := decodeCharts(t, server.List(model.KindSecret))
	for _, source := range slices.Concat(server.List(model.KindHelmChart), server.List(model.KindOCIRepository)) {
		revision, _, _ := unstructured.NestedString(source.Object, "status", "artifact", "revision")
		version, _, _ := strings.Cut(revision, "@")
		if version == "" {
			continue
		}
		chart, found := findChart(recordedCharts, version)
		if !found {
			artifactPath, _, _ := unstructured.NestedString(source.Object, "status", "artifact", "path")
			chart = LoadDefaultChart(t, strings.TrimSuffix(path.Base(artifactPath), "-"+version+".tgz"), version)
			maps.Copy(chart.Files, unrecordedFiles[fixture])
		}
		ref := model.Ref{Kind: source.GetKind(), Namespace: source.GetNamespace(), Name: source.GetName()}
		server.ServeArtifact(ref, chart.BuildArchive(t))
	}
	return server
}

// Chart is a Helm chart in memory.
type Chart struct {
	Name, Version string
	// Files maps paths in the chart to contents. Chart.yaml is generated unless Files has one.
	Files map[string]string
}

// LoadDefaultChart returns the default chart of the incident scripts, with name and version.
func LoadDefaultChart(t testing.TB, name, version string) Chart {
	t.Helper()
	chart := decodeCharts(t, kubetest.ReadObjects(t, defaultChartFixture))[0]
	return Chart{Name: name, Version: version, Files: chart.Files}
}

// BuildArchive packages the chart as helm package does.
func (c Chart) BuildArchive(t testing.TB) []byte {
	t.Helper()
	// The fixture charts use their version without build metadata as appVersion.
	appVersion, _, _ := strings.Cut(c.Version, "+")
	metadata := fmt.Sprintf("{apiVersion: v2, name: %q, version: %q, appVersion: %q}", c.Name, c.Version, appVersion)
	files := map[string]string{path.Join(c.Name, "Chart.yaml"): metadata}
	for name, content := range c.Files {
		files[path.Join(c.Name, name)] = content
	}
	return BuildArchive(t, files)
}

// BuildArchive returns a gzipped tar archive of files, which maps paths to contents.
func BuildArchive(t testing.TB, files map[string]string) []byte {
	t.Helper()
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		requireNoError(t, writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := writer.Write([]byte(files[name]))
		requireNoError(t, err)
	}
	requireNoError(t, errors.Join(writer.Close(), compressor.Close()))
	return archive.Bytes()
}

// findChart ignores the digest that helm-controller appends to the version of an OCI chart.
func findChart(charts []Chart, version string) (Chart, bool) {
	for _, chart := range charts {
		if chart.Version == version || strings.HasPrefix(chart.Version, version+"+") {
			chart.Version = version
			return chart, true
		}
	}
	return Chart{}, false
}

// decodeCharts returns the chart of each Helm record among objects. It skips corrupt records.
func decodeCharts(t testing.TB, objects []*unstructured.Unstructured) (charts []Chart) {
	t.Helper()
	for _, object := range objects {
		storedRelease, err := decodeRelease(object)
		if err != nil {
			continue
		}
		defaults, err := json.Marshal(storedRelease.Chart.Values)
		requireNoError(t, err)
		files := map[string]string{"values.yaml": string(defaults)}
		for _, file := range slices.Concat(storedRelease.Chart.Templates, storedRelease.Chart.Files) {
			files[file.Name] = string(file.Data)
		}
		charts = append(charts, Chart{
			Name: storedRelease.Chart.Name(), Version: storedRelease.Chart.Metadata.Version, Files: files,
		})
	}
	return charts
}

func decodeRelease(secret *unstructured.Unstructured) (*release.Release, error) {
	encoded, _, _ := unstructured.NestedString(secret.Object, "data", "release")
	// The Secret's JSON adds one layer of base64 to Helm's own.
	payload := base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))
	gzipReader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, payload))
	if err != nil {
		return nil, err
	}
	storedRelease := &release.Release{}
	return storedRelease, json.NewDecoder(gzipReader).Decode(storedRelease)
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

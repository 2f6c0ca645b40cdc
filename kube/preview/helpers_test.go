package preview_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	"hrtop/kube/clusterset"
	"hrtop/kube/desired"
	"hrtop/kube/kubetest"
	"hrtop/kube/preview"
	"hrtop/kube/preview/previewtest"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/record"
	"hrtop/model/values"
)

// namespace is the namespace of the fixture to which startServer adds objects.
const namespace = "suspended"

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "Widget": "example.com/v1",
	"HelmRelease": "helm.toolkit.fluxcd.io/v2", "HelmChart": "source.toolkit.fluxcd.io/v1",
	"ConfigMap": "v1", "Namespace": "v1", "PersistentVolumeClaim": "v1", "Secret": "v1", "ServiceAccount": "v1",
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// formatObject returns one YAML document. metadata and body are entries of a flow mapping.
func formatObject(kind, name, metadata, body string) string {
	const format = "---\n{apiVersion: %s, kind: %s, metadata: {name: %s, %s}, %s}\n"
	return fmt.Sprintf(format, apiVersions[kind], kind, name, metadata, body)
}

func formatClaim(name, metadata string) string {
	return formatObject("PersistentVolumeClaim", name, metadata, "")
}

// formatChartRelease returns a HelmRelease that references the HelmChart of the same name.
func formatChartRelease(name, spec string) string {
	return formatObject("HelmRelease", name, "", "spec: {chartRef: {kind: HelmChart, name: "+name+"}, "+spec+"}")
}

func startServer(t *testing.T) *kubetest.Server {
	t.Helper()
	server := kubetest.Start(t, namespace)
	server.AllowDryRuns()
	return server
}

// putObjects creates each object of manifest.
func putObjects(server *kubetest.Server, manifest string) {
	for _, document := range record.SplitManifest(manifest, namespace) {
		server.Put(model.WriterFlux, document.Text)
	}
}

// putChart creates a HelmChart whose artifact has one template.
func putChart(t *testing.T, server *kubetest.Server, name, template string) {
	t.Helper()
	serveChart(t, server, name, previewtest.Chart{
		Name: "app", Version: "2.0.0", Files: map[string]string{"templates/all.yaml": template},
	})
}

func serveChart(t *testing.T, server *kubetest.Server, name string, servedChart previewtest.Chart) {
	t.Helper()
	const body = "spec: {chart: app}, status: {observedGeneration: 1, artifact: {revision: 2.0.0}}"
	putObjects(server, formatObject("HelmChart", name, "", body))
	server.ServeArtifact(server.NewRef(model.KindHelmChart, name), servedChart.BuildArchive(t))
}

// putRecord stores a deployed revision of chart app 1.0.0. hooks maps each event to the manifest of a hook.
func putRecord(
	t *testing.T,
	server *kubetest.Server,
	name string,
	revision int,
	manifest string,
	hooks map[string]string,
) {
	t.Helper()
	storedRelease := release.Release{
		Name: name, Namespace: namespace, Version: revision, Manifest: manifest,
		Info:   &release.Info{Status: release.StatusDeployed},
		Chart:  &chart.Chart{Metadata: &chart.Metadata{Name: "app", Version: "1.0.0"}},
		Config: values.Tree{"previous": "kept"},
	}
	for event, hookManifest := range hooks {
		document := record.SplitManifest(hookManifest, namespace)[0]
		storedRelease.Hooks = append(storedRelease.Hooks, &release.Hook{
			Kind: document.Kind, Name: document.Name, Manifest: document.Text,
			Events: []release.HookEvent{release.HookEvent(event)},
		})
	}
	payload, err := json.Marshal(storedRelease)
	requireNoError(t, err)
	encode := base64.StdEncoding.EncodeToString
	putObjects(server, formatObject("Secret", fmt.Sprintf("sh.helm.release.v1.%s.v%d", name, revision),
		fmt.Sprintf("labels: {owner: helm, name: %s, status: deployed, version: '%d'}", name, revision),
		"data: {release: "+encode([]byte(encode(payload)))+"}"))
}

// setUpUpgrade creates a HelmRelease whose first revision and live objects match deployedManifest, and whose chart has
// template. An empty deployedManifest sets up an install.
func setUpUpgrade(t *testing.T, server *kubetest.Server, name, spec, deployedManifest, template string) {
	t.Helper()
	putObjects(server, formatChartRelease(name, spec)+deployedManifest)
	putChart(t, server, name, template)
	if deployedManifest != "" {
		putRecord(t, server, name, 1, deployedManifest, nil)
	}
}

func startCluster(t *testing.T, server *kubetest.Server) *clusterset.Cluster {
	t.Helper()
	cluster := clusterset.NewCluster(t.Context(), server.NewClient(), watch.Scope{})
	requireNoError(t, cluster.WaitLoaded(t.Context()))
	return cluster
}

func newClusterProvider(cluster *clusterset.Cluster, server *kubetest.Server, names ...string) desired.ClusterProvider {
	provider := desired.ClusterProvider{Cluster: cluster}
	for _, name := range names {
		provider.IDs = append(provider.IDs, cluster.BuildID(server.NewRef(model.KindHelmRelease, name).Key))
	}
	return provider
}

// runPreview returns the final preview of the only release of provider.
func runPreview(t *testing.T, cluster *clusterset.Cluster, provider desired.Provider) *changeset.Preview {
	t.Helper()
	releases, err := provider.ListReleases(t.Context())
	requireNoError(t, err)
	results := slices.Collect(preview.NewPreviewer(cluster).PreviewReleases(t.Context(), releases, preview.Options{}))
	return results[len(results)-1].Preview
}

// previewLiveRelease also checks that the preview writes nothing.
func previewLiveRelease(t *testing.T, server *kubetest.Server, name string) *changeset.Preview {
	t.Helper()
	cluster := startCluster(t, server)
	result := runPreview(t, cluster, newClusterProvider(cluster, server, name))
	if writes := server.Writes(); len(writes) > 0 {
		t.Errorf("got writes %v, expected none", writes)
	}
	return result
}

// previewFile previews the HelmRelease in content, as preview -f does.
func previewFile(t *testing.T, server *kubetest.Server, content string) *changeset.Preview {
	t.Helper()
	path := filepath.Join(t.TempDir(), "release.yaml")
	requireNoError(t, os.WriteFile(path, []byte(content), 0o600))
	files, err := desired.ReadFiles([]string{path}, nil, model.Key{Namespace: server.Incident.Namespace})
	requireNoError(t, err)
	cluster := startCluster(t, server)
	return runPreview(t, cluster, desired.FileProvider{Cluster: cluster, Files: files})
}

// assertResult checks the result, and that the reasons of the verdict contain substring.
func assertResult(t *testing.T, actual *changeset.Preview, expected changeset.Result, substring string) {
	t.Helper()
	var reasons []string
	for _, check := range actual.ComputeVerdict() {
		reasons = append(reasons, check.Reason)
	}
	if actual.ComputeResult() != expected || !strings.Contains(strings.Join(reasons, "\n"), substring) {
		t.Errorf("got %s with reasons %q, expected %s with %q", actual.ComputeResult(), reasons, expected, substring)
	}
}

// assertDataLosses compares the data losses of actual with expected: sorted object names, separated by spaces.
func assertDataLosses(t *testing.T, actual model.Impact, expected string) {
	t.Helper()
	var names []string
	for _, loss := range actual.ListDataLosses() {
		names = append(names, loss.Name)
	}
	slices.Sort(names)
	if strings.Join(names, " ") != expected {
		t.Errorf("got losses %q with read errors %q, expected %q", names, actual.ReadErrors, expected)
	}
}

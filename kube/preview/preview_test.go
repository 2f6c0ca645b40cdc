package preview_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hrtop/kube/clusterset"
	"hrtop/kube/desired"
	"hrtop/kube/preview"
	"hrtop/kube/preview/previewtest"
	"hrtop/kube/snapshot"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/changeset"
)

func TestPreviewReleases_SharesChartAndDiscovery(t *testing.T) {
	server := startServer(t)
	names := []string{"a", "b", "c"}
	for _, name := range names {
		setUpUpgrade(t, server, name, "", "", formatObject("ConfigMap", "{{ .Release.Name }}", "", ""))
	}
	cluster := startCluster(t, server)
	releases, err := newClusterProvider(cluster, server, names...).ListReleases(t.Context())
	requireNoError(t, err)

	stages := map[string]string{}
	for result := range preview.NewPreviewer(cluster).PreviewReleases(t.Context(), releases, preview.Options{}) {
		name := result.Release.Observed.ID.Name
		stages[name] += fmt.Sprint(
			result.Preview.Objects[0].Name,
			" ",
			result.Preview.ComputeResult(),
			" ",
			result.IsFinal,
			";",
		)
	}
	for _, name := range names {
		if expected := fmt.Sprintf("%s unknown false;%[1]s works true;", name); stages[name] != expected {
			t.Errorf("release %s: got %q, expected %q", name, stages[name], expected)
		}
	}
	downloadCount, discoveryCount := server.CountArtifactRequests(), server.CountRequests("/version")
	if downloadCount != 1 || discoveryCount != 1 {
		t.Errorf("got %d downloads and %d discoveries, expected 1 of each", downloadCount, discoveryCount)
	}
}

func TestPreviewReleases_AppliesOptions(t *testing.T) {
	server := startServer(t)
	setUpUpgrade(t, server, "app", "", "", formatObject("Secret", "app", "", "stringData: {password: hunter2-hunter2}"))
	cluster := startCluster(t, server)
	releases, err := newClusterProvider(cluster, server, "app").ListReleases(t.Context())
	requireNoError(t, err)
	for _, reveal := range []bool{false, true} {
		options := preview.Options{Reveal: reveal, SkipDryRun: true}
		results := slices.Collect(preview.NewPreviewer(cluster).PreviewReleases(t.Context(), releases, options))
		if len(results) != 1 || !results[0].IsFinal || len(server.DryRuns()) > 0 {
			t.Fatalf("got %+v and dry runs %v, expected one final result and none", results, server.DryRuns())
		}
		if text := results[0].Preview.Masker.MaskText("hunter2-hunter2"); strings.Contains(text, "hunter2") != reveal {
			t.Errorf("Reveal = %t: got %q", reveal, text)
		}
	}
}

func TestPreviewReleases_ReportsRecordedIncidents(t *testing.T) {
	for fixture, test := range map[string]struct {
		expected  changeset.Result
		substring string
	}{
		"oci-push": {changeset.ResultSuccess, ""},
		"failed-template": {
			changeset.ResultFailure, "template error: quotes/templates/configmap.yaml:1: database.host",
		},
		"failed-size-limit":      {changeset.ResultFailure, "record would be too large"},
		"failed-removed-api":     {changeset.ResultFailure, `does not serve kind "PodDisruptionBudget"`},
		"failed-immutable-field": {changeset.ResultFailure, "immutable field: spec.selector"},
		"failed-ownership":       {changeset.ResultFailure, "belongs to Helm release failed-ownership/customs-old"},
		"stored-api-gone":        {changeset.ResultFailure, "which the cluster no longer serves"},
		"values-missing":         {changeset.ResultFailure, "push-credentials does not exist"},
		"failed-timeout":         {changeset.ResultUnknown, "the last attempt with this chart and these values failed"},
		"chart-version-missing":  {changeset.ResultUnknown, "has no chart for the spec"},
		"record-corrupt":         {changeset.ResultUnknown, "v2 cannot be read"},
		"workload-down":          {changeset.ResultUnknown, "it changes no object, and the release is not healthy"},
		"storage-remote":         {changeset.ResultUnknown, "spec.kubeConfig"},
	} {
		t.Run(fixture, func(t *testing.T) {
			t.Parallel()
			server := previewtest.Start(t, fixture)
			assertResult(t, previewLiveRelease(t, server, server.Incident.Release), test.expected, test.substring)
		})
	}
}

func TestPreviewReleases_ReproducesDeployedRevision(t *testing.T) {
	server := previewtest.Start(t, "oci-push")
	result := previewLiveRelease(t, server, server.Incident.Release)
	if len(result.Objects) > 0 || !result.UpToDate || result.To.Version != result.From.Version {
		t.Errorf("got objects %+v, Idle = %t and version %s; expected none, true and %s",
			result.Objects, result.UpToDate, result.To.Version, result.From.Version)
	}
}

func TestPreviewReleases_PassesInputsToTemplates(t *testing.T) {
	const template = `{{ $secret := lookup "v1" "Secret" .Release.Namespace "login" }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: app},
  data: {inputs: "{{ .Release.Revision }} {{ .Values.previous }} ` +
		`{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "batch/v1/Job" }} ` +
		`{{ $secret.data.key | b64dec }} {{ len (lookup "v1" "Secret" .Release.Namespace "absent") }}"}}`
	server := startServer(t)
	setUpUpgrade(t, server, "app", "upgrade: {preserveValues: true}", configMap, template)
	putObjects(server, formatObject("Secret", "login", "", "data: {key: QXV0dW1uLWhhcmJvdXI=}"))
	result := previewLiveRelease(t, server, "app")
	const expected = "2 kept 33 true Autumn-harbour 0"
	if !strings.Contains(result.Manifest, expected) || !result.UsesLookup {
		t.Fatalf("got manifest %q with %v, expected %q from a lookup",
			result.Manifest, result.ComputeVerdict(), expected)
	}
	if masked := result.Masker.MaskDocument(result.To.Documents[0]); strings.Contains(masked, "harbour") {
		t.Errorf("got the result of a lookup unmasked in %q", masked)
	}
}

func TestPreviewReleases_AppliesFileValuesAndReportsOtherInput(t *testing.T) {
	server := startServer(t)
	setUpUpgrade(t, server, "app", "", configMap, formatObject("ConfigMap", "{{ .Values.name }}", "", ""))
	content := formatChartRelease("app", "valuesFrom: [{kind: ConfigMap, name: values}]") +
		formatObject("ConfigMap", "values", "", "data: {values.yaml: 'name: from-file'}")
	result := previewFile(t, server, content)
	assertResult(t, result, changeset.ResultSuccess, "")
	if !strings.Contains(result.Manifest, "from-file") {
		t.Errorf("got manifest %q, expected the values of the file", result.Manifest)
	}
	result = previewFile(t, server, content+formatClaim("extra", ""))
	assertResult(t, result, changeset.ResultUnknown, "suspended/extra, which is not in the cluster")
}

func TestPreviewReleases_SkipsReleaseInAnotherCluster(t *testing.T) {
	for _, name := range []string{"training", "new"} {
		result := previewFile(t, startServer(t), formatObject("HelmRelease", name, "", "spec: {kubeConfig: {}}"))
		assertResult(t, result, changeset.ResultUnknown, "spec.kubeConfig")
	}
}

func TestRenderRelease_ComparesOnlyValuesOfRecording(t *testing.T) {
	recording, err := snapshot.LoadDemo()
	requireNoError(t, err)
	cluster := clusterset.NewRecordedCluster(t.Context(), recording, watch.Scope{})
	requireNoError(t, cluster.WaitLoaded(t.Context()))
	release := desired.NewRelease(cluster.FindRelease(model.Key{Namespace: "payments", Name: "api"}))
	result := preview.NewPreviewer(cluster).RenderRelease(t.Context(), release, preview.Options{})
	assertResult(t, result, changeset.ResultUnknown, "a recording has no charts")
	if result.From.Revision == 0 || result.ValuesDigest == "" {
		t.Errorf("got revision %d and digest %q, expected both", result.From.Revision, result.ValuesDigest)
	}
}

func TestPreviewReleases_MergesValuesFilesOfLocalChart(t *testing.T) {
	chart := previewtest.Chart{Name: "app", Version: "3.0.0", Files: map[string]string{
		"prod.yaml": "name: prod", "templates/all.yaml": formatObject("ConfigMap", "{{ .Values.name }}", "", ""),
	}}
	path := filepath.Join(t.TempDir(), "app.tgz")
	requireNoError(t, os.WriteFile(path, chart.BuildArchive(t), 0o600))
	server := startServer(t)
	setUpUpgrade(t, server, "app", "", configMap, "")
	server.Patch("kubectl", server.NewRef(model.KindHelmChart, "app"), "spec: {valuesFiles: [app/prod.yaml]}")
	cluster := startCluster(t, server)
	provider := newClusterProvider(cluster, server, "app")
	provider.ChartPath = path
	result := runPreview(t, cluster, provider)
	assertResult(t, result, changeset.ResultSuccess, "")
	if result.To.Version != "3.0.0" || !strings.Contains(result.Manifest, "name: prod") {
		t.Errorf("got version %s and manifest %q, expected 3.0.0 and prod.yaml", result.To.Version, result.Manifest)
	}
}

func TestPreviewReleases_UsesEquivalentChartOfAnotherRelease(t *testing.T) {
	for chartSpec, expected := range map[string]changeset.Result{
		"version: 4.11.3":                        changeset.ResultSuccess,
		"version: 4.12.0":                        changeset.ResultUnknown,
		"version: 4.11.3, valuesFiles: [a.yaml]": changeset.ResultUnknown,
	} {
		server := previewtest.Start(t, namespace)
		repository := server.List(model.KindHelmRepository)[0].GetName()
		spec := fmt.Sprintf("spec: {chart: {spec: {chart: training, sourceRef: {kind: HelmRepository, name: %s}, %s}}}",
			repository, chartSpec)
		substring := map[changeset.Result]string{changeset.ResultUnknown: "is not in the cluster yet"}[expected]
		assertResult(t, previewFile(t, server, formatObject("HelmRelease", "new", "", spec)), expected, substring)
	}
}

func TestPreviewReleases_RejectsUnverifiedChart(t *testing.T) {
	for patch, expected := range map[string]string{
		"digest: sha256:" + strings.Repeat("0", 64): "does not match its digest",
		"digest: md5:0": "cannot be checked",
		"url: http://source-controller.flux-system.svc/absent.tgz": "cannot be fetched through a port-forward",
		"url: http://shard.flux-system.svc/chart.tgz":              "no ready pod has the label app=shard",
	} {
		server := startServer(t)
		setUpUpgrade(t, server, "app", "", "", configMap)
		server.Patch("kubectl", server.NewRef(model.KindHelmChart, "app"), "status:\n  artifact:\n    "+patch)
		assertResult(t, previewLiveRelease(t, server, "app"), changeset.ResultUnknown, expected)
	}
}

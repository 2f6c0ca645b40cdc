package desired_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"hrtop/kube/clusterset"
	"hrtop/kube/desired"
	"hrtop/kube/kubetest"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/record"
)

const configMapFormat = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {values.yaml: 'msg: %s'}}"

func startCluster(t *testing.T, server *kubetest.Server) *clusterset.Cluster {
	t.Helper()
	cluster := clusterset.NewCluster(t.Context(), server.NewClient(), watch.Scope{})
	requireNoError(t, cluster.WaitLoaded(t.Context()))
	return cluster
}

func newFileProvider(t *testing.T, server *kubetest.Server, documents ...string) desired.FileProvider {
	t.Helper()
	files, err := desired.ReadFiles(writeFiles(t, documents...), nil, model.Key{})
	requireNoError(t, err)
	return desired.FileProvider{
		Cluster: startCluster(t, server), Files: files, DefaultNamespace: server.Incident.Namespace,
	}
}

func loadRelease(t *testing.T, provider desired.Provider) desired.Release {
	t.Helper()
	releases, err := provider.ListReleases(t.Context())
	if err != nil || len(releases) != 1 {
		t.Fatalf("got %d releases and error %v, expected 1 release", len(releases), err)
	}
	return releases[0]
}

func TestClusterProvider_ReturnsLiveSpec(t *testing.T) {
	server := kubetest.Start(t, "suspended")
	cluster := startCluster(t, server)
	provider := desired.ClusterProvider{
		Cluster:   cluster,
		IDs:       []model.ID{cluster.BuildID(server.GetReleaseRef().Key)},
		ChartPath: "a",
	}
	release := loadRelease(t, provider)
	expectedChart := desired.ChartSource{Ref: server.NewRef(model.KindHelmChart, "suspended-training"), LocalPath: "a"}
	if release.HelmRelease != release.Observed.HelmRelease || release.Chart != expectedChart || release.Origin != nil {
		t.Errorf("got %+v, expected the live HelmRelease with %+v", release, expectedChart)
	}

	provider.IDs[0].Name = "deleted"
	if _, err := provider.ListReleases(t.Context()); err == nil || !strings.Contains(err.Error(), "suspended/deleted") {
		t.Errorf("got %v, expected an error that names the deleted release", err)
	}
}

func TestFileProvider_ReplacesSpecWithoutModifyingCache(t *testing.T) {
	server := kubetest.Start(t, "suspended")
	declared := formatRelease("name: training", "chartRef: {kind: OCIRepository, name: new}")
	provider := newFileProvider(t, server, "{kind: Kustomization, apiVersion: kustomize.config.k8s.io/v1}", declared)
	release := loadRelease(t, provider)
	projectedRelease := release.ProjectRelease()
	live := provider.Cluster.GetCachedRelease(release.Observed.ID).HelmRelease
	if projectedRelease.HelmRelease.Spec.Suspend ||
		projectedRelease.HelmRelease.Meta.Generation != live.Meta.Generation+1 {
		t.Errorf("got %+v, expected the declared spec at the next generation", projectedRelease.HelmRelease)
	}
	if !live.Spec.Suspend || len(projectedRelease.Records) == 0 {
		t.Errorf("got live spec %+v and %d records, expected both unchanged", live.Spec, len(projectedRelease.Records))
	}
	if release.Chart.Ref != server.NewRef(model.KindOCIRepository, "new") ||
		filepath.Base(release.Origin.File) != "1.yaml" {
		t.Errorf("got chart %+v and file %s", release.Chart, release.Origin.File)
	}
}

func TestFileProvider_FindsRecordsOfNewRelease(t *testing.T) {
	const declared = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {releaseName: training},
		metadata: {name: renamed, namespace: suspended, uid: foreign}, status: {storageNamespace: foreign}}`
	observed := loadRelease(t, newFileProvider(t, kubetest.Start(t, "suspended"), declared)).Observed
	if len(observed.Records) != 1 || observed.HelmRelease.Meta.UID != "" {
		t.Errorf("got %d records and UID %q, expected 1 and none", len(observed.Records), observed.HelmRelease.Meta.UID)
	}
}

func TestFileProvider_RejectsInvalidRelease(t *testing.T) {
	for declared, expected := range map[string]string{
		formatRelease("name: new", ""):                    "has no namespace in the file",
		formatRelease("name: training", "suspend: maybe"): "cannot decode HelmRelease suspended/training",
	} {
		_, err := newFileProvider(t, kubetest.Start(t, "suspended"), declared).ListReleases(t.Context())
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestFileProvider_ReportsUnappliedInput(t *testing.T) {
	formatSecret := func(body string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: values}, type: Opaque, " + body + "}"
	}
	formatRepository := func(spec string) string {
		return "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: chart}, spec: {" +
			spec + "}}"
	}
	formatKustomization := func(body string) string {
		return "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, " + body + "}"
	}
	for name, test := range map[string]struct{ document, metadata, values, kustomization, forbidden, expected string }{
		"same source": {document: formatRepository("ref: {tag: 1.0.0}, insecure: true")},
		"new tag": {
			document: formatRepository("ref: {tag: 2.0.0}, insecure: true"),
			expected: "OCIRepository spec-behind/chart, which differs",
		},
		"removed field": {document: formatRepository("ref: {tag: 1.0.0}"), expected: "which differs"},
		"same Secret":   {document: formatSecret("stringData: {key: old}")},
		"changed Secret": {
			document: formatSecret("stringData: {key: new}"), expected: "Secret spec-behind/values, which differs",
		},
		"values ConfigMap": {document: fmt.Sprintf(configMapFormat, "values", "new")},
		"encrypted ConfigMap": {
			document: "{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, sops: {}}",
			expected: "which is not in the cluster",
		},
		"other ConfigMap": {
			document: fmt.Sprintf(configMapFormat, "other", "new"), expected: "which is not in the cluster",
		},
		"unreadable object": {
			document: fmt.Sprintf(configMapFormat, "other", "new"), forbidden: "configmaps",
			expected: "cannot be compared",
		},
		"resource list": {document: formatKustomization("namespace: spec-behind, resources: [a.yaml]")},
		"other namespace": {
			document: formatKustomization("namespace: prod"), expected: "namespace of kustomization",
		},
		"overlay": {
			document: formatKustomization("patches: [{}]"), expected: "patches of kustomization.yaml",
		},
		"literal variable": {values: "msg: '${name}'"},
		"postBuild variable": {
			values: "msg: '${name}'", kustomization: "postBuild: {}", expected: "postBuild variables",
		},
		"variable in ConfigMap": {
			document: fmt.Sprintf(configMapFormat, "values", "${name}"), kustomization: "postBuild: {}",
			expected: "variables ${…} in ConfigMap spec-behind/values",
		},
		"substitution disabled": {
			metadata: "labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}",
			values:   "msg: '${name}'", kustomization: "postBuild: {}",
		},
		"matching patch": {
			kustomization: "patches: [{patch: x, target: {kind: HelmRelease, name: 'poi.*'}}]",
			expected:      "spec.patches",
		},
		"patch without target": {
			kustomization: "patches: [{patch: 'kind: HelmRelease'}]", expected: "spec.patches",
		},
		"other patch":              {kustomization: "patches: [{patch: x, target: {kind: Deployment}}]"},
		"components":               {kustomization: "components: [a]", expected: "spec.components"},
		"unreadable Kustomization": {forbidden: "kustomizations", expected: "which cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := kubetest.Start(t, "spec-behind")
			server.Put("kubectl", formatSecret("data: {key: b2xk}"))
			server.Put("kubectl", formatRepository("ref: {tag: 1.0.0}, insecure: true, timeout: 60s"))
			server.Patch("kubectl", server.NewRef(model.KindKustomization, "points"), "spec: {"+test.kustomization+"}")
			if test.forbidden != "" {
				server.ForbidVerbs(test.forbidden)
			}
			spec := "valuesFrom: [{kind: ConfigMap, name: values}, {kind: Secret, name: values}], " +
				"values: {" + test.values + "}"
			documents := []string{formatRelease("name: points, "+test.metadata, spec)}
			if test.document != "" {
				documents = append(documents, test.document)
			}
			unapplied := loadRelease(t, newFileProvider(t, server, documents...)).Origin.UnappliedInputs
			if len(unapplied) != min(len(test.expected), 1) || !strings.Contains(fmt.Sprint(unapplied), test.expected) {
				t.Errorf("got %q, expected %q", unapplied, test.expected)
			}
		})
	}
}

func TestLoadNestedRelease_ReadsValuesFromManifest(t *testing.T) {
	server := kubetest.Start(t, "suspended")
	server.Put("kubectl", fmt.Sprintf(configMapFormat, "overridden", "live"))
	server.Put("kubectl", fmt.Sprintf(configMapFormat, "unchanged", "live"))
	cluster := startCluster(t, server)
	spec := model.ReleaseSpec{ValuesFrom: []model.ValuesRef{
		{Kind: "ConfigMap", Name: "overridden"}, {Kind: "ConfigMap", Name: "unchanged"},
	}}
	manifest := record.SplitManifest(fmt.Sprintf(configMapFormat, "overridden", "declared"), "suspended")
	live := cluster.FindRelease(server.GetReleaseRef().Key).HelmRelease
	release, err := desired.LoadNestedRelease(t.Context(), cluster, live, spec, manifest)
	requireNoError(t, err)
	for name, expected := range map[string]string{"overridden": "msg: declared", "unchanged": "msg: live"} {
		raw, err := release.Values.WrapAPI(cluster.API()).Get(t.Context(), "v1", server.NewRef("ConfigMap", name))
		if err != nil || !strings.Contains(string(raw), expected) {
			t.Errorf("ConfigMap %s: got %s, %v; expected %q", name, raw, err, expected)
		}
	}
}

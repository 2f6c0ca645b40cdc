package preview_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"hrtop/kube/desired"
	"hrtop/kube/preview"
	"hrtop/kube/preview/previewtest"
	"hrtop/model"
	"hrtop/model/changeset"
)

const keepPolicy = "annotations: {helm.sh/resource-policy: keep}"

var configMap = formatObject("ConfigMap", "app", "", "")

func formatStatefulSet(replicas string) string {
	return formatObject("StatefulSet", "db", "", "spec: {volumeClaimTemplates: [{metadata: {name: data}}], "+
		"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, "+replicas+"}")
}

func TestPreviewReleases_FindsDataLoss(t *testing.T) {
	claim := formatClaim("data", "")
	ordinalClaims := formatClaim("data-db-0", "") + formatClaim("data-db-1", "")
	formatHook := func(event string) string { return formatClaim("cache", "annotations: {helm.sh/hook: "+event+"}") }
	cache := formatClaim("cache", "")
	for name, test := range map[string]struct{ spec, deployed, live, template, expected string }{
		"unchanged claim": {deployed: claim, template: claim},
		"dropped claim":   {deployed: claim, expected: "data"},
		"kept claim":      {deployed: formatClaim("data", keepPolicy)},
		"scale down": {
			deployed: formatStatefulSet("replicas: 2"), live: ordinalClaims, template: formatStatefulSet("replicas: 1"),
			expected: "data-db-1",
		},
		"replicas left to the cluster": {
			deployed: formatStatefulSet(""), live: formatStatefulSet("replicas: 2") + ordinalClaims,
			template: formatStatefulSet(""),
		},
		"replicas reset by force": {
			spec:     "upgrade: {force: true}",
			deployed: formatStatefulSet(""), live: formatStatefulSet("replicas: 2") + ordinalClaims,
			template: formatStatefulSet(""), expected: "data-db-1",
		},
		"upgrade hook":  {live: cache, template: formatHook("pre-upgrade"), expected: "cache"},
		"install hook":  {live: cache, template: formatHook("pre-install")},
		"disabled hook": {spec: "upgrade: {disableHooks: true}", live: cache, template: formatHook("pre-upgrade")},
		"disabled test": {live: cache, template: formatHook("test")},
		"enabled test":  {spec: "test: {enable: true}", live: cache, template: formatHook("test"), expected: "cache"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startServer(t)
			setUpUpgrade(t, server, "app", test.spec, configMap+test.deployed, configMap+test.template)
			putObjects(server, test.live)
			result := previewLiveRelease(t, server, "app")
			assertDataLosses(t, result.Impact, test.expected)
			if test.expected == "" {
				assertResult(t, result, changeset.ResultSuccess, "")
			} else {
				assertResult(t, result, changeset.ResultDataLoss, test.expected)
			}
		})
	}
}

func TestPreviewReleases_MarksKeptObject(t *testing.T) {
	server := startServer(t)
	setUpUpgrade(t, server, "app", "", formatClaim("kept", keepPolicy)+formatClaim("lost", ""), configMap)
	for _, object := range previewLiveRelease(t, server, "app").Objects {
		if object.IsRetained != (object.Name == "kept") {
			t.Errorf("%s: got Kept = %t", object.Ref, object.IsRetained)
		}
	}
}

func TestPreviewReleases_ReportsReadErrorWithoutAccess(t *testing.T) {
	server := startServer(t)
	setUpUpgrade(t, server, "app", "", formatObject("Deployment", "app", "", ""), configMap)
	server.ForbidVerbs("persistentvolumeclaims")
	assertResult(
		t,
		previewLiveRelease(t, server, "app"),
		changeset.ResultUnknown,
		"PersistentVolumeClaim cannot be read",
	)
}

func TestPreviewReleases_ReinstallsRenamedChart(t *testing.T) {
	claim := formatClaim("data", "")
	template := claim + formatObject("ConfigMap", "install-{{ .Release.IsInstall }}", "", "")
	for spec, test := range map[string]struct{ expectedDataLosses, expectedConfigMap string }{
		"": {"data", "install-true"},
		"upgrade: {chartNameChangeStrategy: InPlaceUpdate}": {"", "install-false"},
	} {
		server := startServer(t)
		setUpUpgrade(t, server, "app", spec, claim, "")
		files := map[string]string{"templates/all.yaml": template}
		serveChart(t, server, "app", previewtest.Chart{Name: "renamed", Version: "2.0.0", Files: files})
		result := previewLiveRelease(t, server, "app")
		assertDataLosses(t, result.Impact, test.expectedDataLosses)
		hasExpectedName := func(object changeset.Object) bool { return object.Name == test.expectedConfigMap }
		if !slices.ContainsFunc(result.Objects, hasExpectedName) {
			t.Errorf("spec %q: got %+v, expected ConfigMap %s", spec, result.Objects, test.expectedConfigMap)
		}
	}
}

func TestPreviewReleases_ReinstallsUnderNewReleaseName(t *testing.T) {
	server := previewtest.Start(t, "claim-shrunk")
	server.Patch("kubectl", server.GetReleaseRef(), "spec: {releaseName: renamed}")
	result := previewLiveRelease(t, server, server.Incident.Release)
	assertDataLosses(t, result.Impact, "photos")
	if !result.Reinstalls || result.To.Revision != 1 {
		t.Errorf("got Reinstalls = %t and revision %d, expected true and 1", result.Reinstalls, result.To.Revision)
	}
}

func TestPreviewReleases_FindsDataOfRenamedHelmRelease(t *testing.T) {
	server := previewtest.Start(t, "claim-template-grown")
	const retention = "spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}"
	server.Patch("kubectl", server.NewRef(model.KindStatefulSet, "ledger"), retention)
	result := previewFile(t, server, formatObject("HelmRelease", "renamed", "", "spec: {releaseName: ledger}"))
	assertResult(t, result, changeset.ResultDataLoss, "uses the same Helm release")
	assertDataLosses(t, result.Impact, "data-ledger-0 data-ledger-1")
}

func TestPreviewReleases_FindsLossOfRemediation(t *testing.T) {
	const retries = "remediation: {retries: 1}"
	for name, test := range map[string]struct{ spec, deployed, expected string }{
		"no remediation":    {deployed: configMap},
		"rollback":          {spec: "upgrade: {" + retries + "}", deployed: configMap, expected: "adopted"},
		"uninstall":         {spec: "install: {remediation: {remediateLastFailure: true}}", expected: "adopted"},
		"other action":      {spec: "install: {" + retries + "}", deployed: configMap},
		"adoption disabled": {spec: "upgrade: {disableTakeOwnership: true, " + retries + "}", deployed: configMap},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startServer(t)
			setUpUpgrade(t, server, "app", test.spec, test.deployed, formatClaim("adopted", "")+formatClaim("new", ""))
			putObjects(server, formatClaim("adopted", ""))
			result := previewLiveRelease(t, server, "app")
			assertDataLosses(t, result.Remediation, test.expected)
			assertDataLosses(t, result.Impact, "")
		})
	}
}

func TestPreviewReleases_NamesOwnerOfAdoptedObject(t *testing.T) {
	const annotations = "annotations: {meta.helm.sh/release-namespace: suspended, meta.helm.sh/release-name: %s}"
	const labels = ", labels: {helm.toolkit.fluxcd.io/namespace: suspended, helm.toolkit.fluxcd.io/name: other}"
	expected := map[string]string{
		"unmanaged": "no Helm release", "foreign": "Helm release suspended/other",
		"shared": "HelmRelease suspended/other", "own": "", "new": "",
	}
	var template string
	for name := range expected {
		template += formatClaim(name, "")
	}
	server := startServer(t)
	setUpUpgrade(t, server, "app", "", "", template)
	putObjects(server, formatClaim("unmanaged", "")+formatClaim("foreign", fmt.Sprintf(annotations, "other"))+
		formatClaim("shared", fmt.Sprintf(annotations, "app")+labels)+
		formatClaim("own", fmt.Sprintf(annotations, "app")))
	actual := map[string]string{}
	for _, object := range previewLiveRelease(t, server, "app").Objects {
		actual[object.Name] = object.CurrentOwner
	}
	if !maps.Equal(actual, expected) {
		t.Errorf("got owners %q, expected %q", actual, expected)
	}
}

func TestPreviewReleases_FollowsNestedRelease(t *testing.T) {
	const valuesFrom = "valuesFrom: [{kind: ConfigMap, name: values}]"
	formatValues := func(content string) string {
		return formatObject("ConfigMap", "values", "", "data: {values.yaml: '"+content+"'}")
	}
	child := formatChartRelease("child", valuesFrom)
	values := formatValues("persistent: true")
	for name, test := range map[string]struct {
		template, expectedDataLosses string
		expectedResult               changeset.Result
	}{
		"unchanged": {child + values, "", changeset.ResultSuccess},
		"removed":   {values, "data", changeset.ResultDataLoss},
		"harmless edit": {
			formatChartRelease("child", valuesFrom+", values: {a: b}") + values, "", changeset.ResultSuccess,
		},
		"spec edit":   {formatChartRelease("child", "") + values, "data", changeset.ResultDataLoss},
		"values edit": {child + formatValues("persistent: false"), "data", changeset.ResultDataLoss},
		"suspended":   {formatChartRelease("child", "suspend: true") + values, "", changeset.ResultSuccess},
		"chart edit": {
			child + values + formatObject("HelmChart", "child", "", "spec: {version: 3.0.0}"), "",
			changeset.ResultUnknown,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startServer(t)
			claim := formatClaim("data", "")
			setUpUpgrade(t, server, "child", valuesFrom, claim, "{{ if .Values.persistent }}\n"+claim+"{{ end }}")
			setUpUpgrade(t, server, "parent", "", child+values, test.template)
			result := previewLiveRelease(t, server, "parent")
			assertDataLosses(t, result.Impact, test.expectedDataLosses)
			assertResult(t, result, test.expectedResult, "")
			for _, loss := range result.Impact.ListDataLosses() {
				if loss.Cause != server.NewRef(model.KindHelmRelease, "child") {
					t.Errorf("got cause %s, expected the nested HelmRelease", loss.Cause)
				}
			}
		})
	}
}

func TestRefreshImpact_ReadsCurrentKeepPolicy(t *testing.T) {
	server := startServer(t)
	setUpUpgrade(t, server, "app", "", formatClaim("data", keepPolicy), configMap)
	cluster := startCluster(t, server)
	previewer := preview.NewPreviewer(cluster)
	release := cluster.FindRelease(server.NewRef(model.KindHelmRelease, "app").Key)
	rendered := previewer.RenderRelease(t.Context(), desired.NewRelease(release), preview.Options{})

	server.Patch("kubectl", server.NewRef("PersistentVolumeClaim", "data"), "metadata: {annotations: null}")
	assertDataLosses(t, previewer.RefreshImpact(t.Context(), release, rendered).Impact, "data")
	assertDataLosses(t, rendered.Impact, "")
}

func TestPreviewRollback_FindsDataLoss(t *testing.T) {
	server := startServer(t)
	addedClaim := formatClaim("added", "")
	hook := formatClaim("hook", "")
	putObjects(server, formatChartRelease("app", "")+addedClaim+hook)
	putRecord(t, server, "app", 1, configMap, map[string]string{"pre-rollback": hook})
	putRecord(t, server, "app", 2, configMap+addedClaim, nil)
	cluster := startCluster(t, server)
	release := cluster.FindRelease(server.NewRef(model.KindHelmRelease, "app").Key)
	for skipHooks, expected := range map[bool]string{false: "added hook", true: "added"} {
		assertDataLosses(
			t,
			preview.NewPreviewer(cluster).PreviewRollback(t.Context(), release, 1, skipHooks).Impact,
			expected,
		)
	}
}

func TestPreviewRollback_ReportsUnreadableRecord(t *testing.T) {
	server := previewtest.Start(t, "old-record-corrupt")
	cluster := startCluster(t, server)
	result := preview.NewPreviewer(cluster).
		PreviewRollback(t.Context(), cluster.FindRelease(server.GetReleaseRef().Key), 1, false)
	assertResult(t, result, changeset.ResultUnknown, "v1 cannot be read")
}

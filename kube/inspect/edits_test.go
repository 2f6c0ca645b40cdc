package inspect

import (
	"fmt"
	"slices"
	"testing"

	"helm.sh/helm/v3/pkg/release"

	"hrtop/kube/inspect/inspecttest"
	"hrtop/model"
)

// inspectObject returns the state of the only object of manifest, in a cluster with the objects live.
func inspectObject(t *testing.T, spec, manifest string, live ...string) model.Object {
	t.Helper()
	cluster := inspecttest.New(t, live...)
	rec := cluster.PutRecord(1, model.Deployed, "", release.Release{Manifest: manifest})
	return New(cluster).ReadLiveState(t.Context(), cluster.PutRelease(spec, rec), rec, false).Objects[0]
}

func TestReadLiveState_DistinguishesManualScalingFromAutoscaling(t *testing.T) {
	const (
		manifest = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 1}"
		scaler   = "{kind: HorizontalPodAutoscaler, metadata: {name: web}, " +
			"spec: {scaleTargetRef: {kind: Deployment, name: %s}}}"
	)
	for _, c := range []struct {
		manager, subresource, replicas, scaleTarget string
		isEdited, isAutoscaled                      bool
	}{
		{"helm-controller", "", "6", "other", false, false},
		{"Helm", "", "6", "other", false, false},
		{"kubectl", "scale", "1", "other", false, false},
		{"kubectl", "scale", "6", "other", true, false},
		{"kubectl-edit", "", "6", "other", true, false},
		{"kube-controller-manager", "scale", "6", "other", true, true},
		{"kubectl", "scale", "6", "web", true, true},
		{"kubectl", "scale", "0", "web", true, false},
	} {
		live := fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, managedFields: [{manager: %s, subresource: %q, fieldsV1: {"f:spec": {"f:replicas": {}}}}]}
spec: {replicas: %s}`, c.manager, c.subresource, c.replicas)
		var expected []model.FieldEdit
		if c.isEdited {
			expected = []model.FieldEdit{{
				Path: replicasPath, Name: "replicas", Live: c.replicas, Desired: "1",
				Manager: c.manager, Autoscaled: c.isAutoscaled,
			}}
		}
		actual := inspectObject(t, "", manifest, live, fmt.Sprintf(scaler, c.scaleTarget)).Edits
		if !slices.Equal(actual, expected) {
			t.Errorf("%+v: got %+v", c, actual)
		}
	}
}

func TestReadLiveState_FindsEditOfStringData(t *testing.T) {
	edits := inspectObject(t, "", "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\nstringData: {key: old}", `
apiVersion: v1
kind: Secret
metadata: {name: web, managedFields: [{manager: kubectl-edit, fieldsV1: {"f:data": {"f:key": {}}}}]}
data: {key: bmV3}`).Edits
	if len(edits) != 1 || edits[0].Path != "/data/key" {
		t.Errorf("got %+v", edits)
	}
}

func TestReadLiveState_IgnoresExpectedDeletion(t *testing.T) {
	const job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: web, annotations: {%s}}\nspec: {%s}"
	for _, c := range []struct {
		annotation, spec, ignore string
		isDeleted                bool
	}{
		{isDeleted: true},
		{spec: "ttlSecondsAfterFinished: 0"},
		{annotation: driftDetectionKey + ": disabled"},
		{ignore: `{paths: [""], target: {kind: Job}}`},
		{ignore: `{paths: [""]}`},
		{ignore: `{paths: [""], target: {kind: Service}}`, isDeleted: true},
		{ignore: `{paths: [/spec]}`, isDeleted: true},
	} {
		actual := inspectObject(
			t,
			"spec: {driftDetection: {ignore: ["+c.ignore+"]}}",
			fmt.Sprintf(job, c.annotation, c.spec),
		)
		if actual.IsUnexpectedlyMissing() != c.isDeleted {
			t.Errorf("%+v: got %+v", c, actual)
		}
	}
}

func TestReadLiveState_FindsEditsWithoutManager(t *testing.T) {
	const workload = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, generation: 2, managedFields: [{manager: helm-controller, fieldsV1: {"f:spec": {%s}}}]}
spec: {replicas: %d, template: {spec: {containers: [{name: main, %s}]}}}`
	const container = "env: [{name: A}, {name: B}], livenessProbe: {exec: {}}"
	declared := fmt.Sprintf(workload, "", 2, container+", args: [], unknownField: {a: b}")
	for name, test := range map[string]struct{ live, expected string }{
		"unchanged":      {fmt.Sprintf(workload, "", 2, container), ""},
		"scaled to zero": {fmt.Sprintf(workload, "", 0, container), replicasPath},
		"zero from Helm": {fmt.Sprintf(workload, `"f:replicas": {}`, 0, container), ""},
		"variable removed": {
			fmt.Sprintf(workload, "", 2, "env: [{name: A}], livenessProbe: {exec: {}}"),
			"/spec/template/spec/containers/0/env/1",
		},
		"probe removed": {
			fmt.Sprintf(workload, "", 2, "env: [{name: A}, {name: B}]"),
			"/spec/template/spec/containers/0/livenessProbe",
		},
	} {
		var paths string
		for _, edit := range inspectObject(t, "", declared, test.live).Edits {
			paths += edit.Path
		}
		if paths != test.expected {
			t.Errorf("%s: got %q, expected %q", name, paths, test.expected)
		}
	}
}

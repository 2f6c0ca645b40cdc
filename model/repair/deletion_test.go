package repair_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/model"
	"hrtop/model/repair"
)

func TestDetect_RefusesUnsafeDeletion(t *testing.T) {
	for name, test := range map[string]struct {
		liveSpec, annotation, value, reason string
	}{
		"other release":   {"{}", "meta.helm.sh/release-name", "other", ""},
		"other namespace": {"{}", "meta.helm.sh/release-namespace", "other", ""},
		"keep policy":     {"{}", "helm.sh/resource-policy", "keep", "says to keep"},
		"manually scaled": {liveSpec: "{replicas: 4}", reason: "it has 4 replicas"},
		"Flux controller": {
			liveSpec: "{template: {spec: {containers: [{image: example.com/helm-controller:v1}]}}}",
			reason:   "Flux itself runs on it",
		},
	} {
		for _, kind := range []string{model.KindDeployment, model.KindStatefulSet} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				r := newRejection(t, "apps/v1", kind, test.liveSpec, "{}")
				setAnnotation(r.Live, test.annotation, test.value)
				assertNoRepair(t, repair.DetectRepair(r), test.reason)
			})
		}
	}
}

func TestDetect_SkipsTerminatingObject(t *testing.T) {
	r := newRejection(t, "batch/v1", "Job", "{}", "{}")
	r.Live.SetDeletionTimestamp(new(metav1.Unix(1, 0)))
	assertNoRepair(t, repair.DetectRepair(r), "being deleted")
}

func TestDetect_AllowsReplicaChangeOnlyForAutoscaledDeployment(t *testing.T) {
	detect := func(kind, liveSpec string) repair.Detection {
		r := newRejection(t, "apps/v1", kind, liveSpec, "{}")
		r.HasAutoscaler = func() bool { return true }
		return repair.DetectRepair(r)
	}
	assertRepair(t, detect(model.KindDeployment, "{replicas: 4}"), repair.Replace)
	assertNoRepair(t, detect(model.KindDeployment, "{replicas: 0}"), "it has 0 replicas")
	assertNoRepair(t, detect(model.KindStatefulSet, "{replicas: 4}"), "it has 4 replicas")
}

func TestDetect_DeletesOnlyOwnRetainedHook(t *testing.T) {
	detect := func(deletePolicy, owner string) repair.Detection {
		r := newRejection(t, "batch/v1", "Job", "{}", "{}")
		r.Kind, r.Hook = model.AlreadyExists, "pre-upgrade"
		setAnnotation(r.Live, "helm.sh/hook", r.Hook)
		setAnnotation(r.Desired, "helm.sh/hook-delete-policy", deletePolicy)
		r.Live.SetLabels(map[string]string{
			"helm.toolkit.fluxcd.io/namespace": "shop", "helm.toolkit.fluxcd.io/name": owner,
		})
		return repair.DetectRepair(r)
	}
	detection := detect("hook-succeeded", "api")
	actual := assertRepair(t, detection, repair.Replace, "Delete the finished hook Job shop/api")
	if !actual.Hook || detection.FailureKind != model.StaleHook {
		t.Errorf("Hook = %t, FailureKind = %q, expected a stale hook", actual.Hook, detection.FailureKind)
	}
	assertNoRepair(t, detect("hook-succeeded", "other"), "")
	assertNoRepair(t, detect("before-hook-creation,hook-succeeded", "api"), "")
	assertNoRepair(t, detect("", "api"), "")
}

package repair_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/repair"
)

// newRejection returns an immutable-field rejection of an object that the release shop/api owns.
func newRejection(t *testing.T, apiVersion, kind, liveSpec, desiredSpec string) *repair.Rejection {
	t.Helper()
	parseObject := func(spec string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		manifest := "apiVersion: " + apiVersion + "\nkind: " + kind + "\nspec: " + spec
		if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	key := model.Key{Namespace: "shop", Name: "api"}
	r := &repair.Rejection{
		Part: failure.Part{
			Kind: model.ImmutableField, APIVersion: apiVersion, Object: model.Ref{Kind: kind, Key: key}, Field: "spec",
		},
		Release:       &model.Release{ID: model.ID{Key: key}, Storage: key},
		Live:          parseObject(liveSpec),
		Desired:       parseObject(desiredSpec),
		HasAutoscaler: func() bool { return false },
	}
	r.Live.SetUID("uid-1")
	r.Live.SetGeneration(7)
	setAnnotation(r.Live, "meta.helm.sh/release-name", key.Name)
	setAnnotation(r.Live, "meta.helm.sh/release-namespace", key.Namespace)
	return r
}

func setAnnotation(object *unstructured.Unstructured, key, value string) {
	_ = unstructured.SetNestedField(object.Object, value, "metadata", "annotations", key)
}

// assertRepair checks that detection has a repair of kind whose step, advice and effect together contain substrings.
func assertRepair(t *testing.T, detection repair.Detection, kind model.RepairKind, substrings ...string) model.Repair {
	t.Helper()
	if detection.Repair == nil || detection.Repair.Kind != kind {
		t.Fatalf("detection = %+v, expected a repair of kind %q", detection, kind)
	}
	actual := *detection.Repair
	definition, _ := repair.LookupDefinition(kind)
	description := definition.FormatStep(actual) + "\n" + definition.FormatAdvice(actual) + "\n" + actual.Effect
	for _, substring := range substrings {
		if !strings.Contains(description, substring) {
			t.Errorf("description %q does not contain %q", description, substring)
		}
	}
	return actual
}

// assertNoRepair checks that detection has no repair, and a reason that contains reason or is empty if reason is.
func assertNoRepair(t *testing.T, detection repair.Detection, reason string) {
	t.Helper()
	actual := detection.NoRepairReason
	if detection.Repair != nil || !strings.Contains(actual, reason) || (reason == "" && actual != "") {
		t.Errorf("Repair = %+v, NoRepairReason = %q, expected nil, %q", detection.Repair, actual, reason)
	}
}

func TestDetect_BindsRepairToLiveObject(t *testing.T) {
	r := newRejection(t, "batch/v1", "Job", "{}", "{}")
	actual := assertRepair(t, repair.DetectRepair(r), repair.Replace)
	if actual.UID != "uid-1" || actual.Version != "7" || actual.Object != r.Object || actual.APIVersion != "batch/v1" {
		t.Errorf("repair = %+v, expected UID uid-1 and version 7 of %s", actual, r.Object)
	}
}

func TestGetOperation_RejectsUnknownKind(t *testing.T) {
	for kind, expected := range map[model.RepairKind]repair.Operation{
		"replace": repair.DeleteCascading, "orphan": repair.DeleteOrphaning, "reset field": repair.PatchField,
		"rewrite record": repair.MigrateRecord, "unknown": 0,
	} {
		if actual := repair.GetOperation(model.Repair{Kind: kind}); actual != expected {
			t.Errorf("operation of %q = %d, expected %d", kind, actual, expected)
		}
	}
}

package repair_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/model"
	"hrtop/model/repair"
)

const (
	recreateSpec = "{strategy: {type: Recreate}}"
	rollingSpec  = "{strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}"
)

func newStrategyRejection(t *testing.T, liveSpec string) *repair.Rejection {
	t.Helper()
	r := newRejection(t, "apps/v1", model.KindDeployment, liveSpec, recreateSpec)
	r.Kind = model.InvalidField
	r.Field = "spec.strategy.rollingUpdate"
	r.Detail = "Forbidden: may not be specified"
	return r
}

func TestResetField_RemovesStaleKey(t *testing.T) {
	for manager, expected := range map[string]string{"kubectl-edit": "kubectl-edit", "helm": "", model.WriterFlux: ""} {
		r := newStrategyRejection(t, rollingSpec)
		fields := metav1.NewFieldsV1(`{"f:spec":{"f:strategy":{"f:rollingUpdate":{}}}}`)
		r.Live.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: fields}})
		detection := repair.DetectRepair(r)
		actual := assertRepair(t, detection, repair.ResetField, "Remove rollingUpdate from /spec/strategy")
		if string(actual.Value) != `{"type":"Recreate"}` || detection.ConflictingManager != expected {
			t.Errorf("%s: Value = %s, ConflictingManager = %q", manager, actual.Value, detection.ConflictingManager)
		}
	}
}

func TestResetField_IgnoresUnownedObject(t *testing.T) {
	r := newStrategyRejection(t, rollingSpec)
	r.Live.SetAnnotations(nil)
	assertNoRepair(t, repair.DetectRepair(r), "")
}

func TestIsFieldReset_RequiresManifestValue(t *testing.T) {
	for liveSpec, expected := range map[string]bool{recreateSpec: true, rollingSpec: false} {
		if actual := repair.IsFieldReset(newStrategyRejection(t, liveSpec)); actual != expected {
			t.Errorf("IsFieldReset with live spec %s = %t, expected %t", liveSpec, actual, expected)
		}
	}
}

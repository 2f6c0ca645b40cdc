package repair_test

import (
	"testing"

	"hrtop/model/repair"
)

func TestReplace_MarksDisruptiveKinds(t *testing.T) {
	for kind, expected := range map[string]bool{"Pod": false, "Service": true, "ConfigMap": true} {
		detection := repair.DetectRepair(newRejection(t, "v1", kind, "{}", "{}"))
		actual := assertRepair(t, detection, repair.Replace, "Delete "+kind+" shop/api")
		if actual.IsDisruptive != expected {
			t.Errorf("%s: repair = %+v, expected disruptive = %t", kind, actual, expected)
		}
	}
}

func TestReplace_RefusesKindOutsideAllowlist(t *testing.T) {
	claim := newRejection(t, "v1", "PersistentVolumeClaim",
		"{storageClassName: slow, volumeName: pv-1}", "{storageClassName: fast}")
	claim.DataDescription = "its volume"
	detection := repair.DetectRepair(claim)
	assertNoRepair(t, detection, "would lose its volume")
	if detection.Field != "spec.storageClassName" {
		t.Errorf("Field = %q, expected spec.storageClassName", detection.Field)
	}
	customResource := newRejection(t, "serving.knative.dev/v1", "Service", "{}", "{}")
	assertNoRepair(t, repair.DetectRepair(customResource), "whatever it holds or owns")
}

func TestReplace_WaitsForRunningJob(t *testing.T) {
	r := newRejection(t, "batch/v1", "Job", "{}", "{}")
	r.IsRunning = true
	detection := repair.DetectRepair(r)
	assertNoRepair(t, detection, "Once it has finished")
	if !detection.CausePersists {
		t.Error("CausePersists = false, expected true")
	}
}

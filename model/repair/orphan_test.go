package repair_test

import (
	"testing"

	"hrtop/model"
	"hrtop/model/repair"
)

func TestOrphan_ComparesImmutableFields(t *testing.T) {
	const (
		smallClaim = "{volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]}"
		largeClaim = "{volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 2Gi}}}}]}"
		scaledDown = "{replicas: 1, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}"
	)
	for name, test := range map[string]struct {
		liveSpec, desiredSpec, field, effect, noRepairReason string
		isDisruptive                                         bool
	}{
		"service name":  {"{serviceName: a}", "{serviceName: b}", "spec.serviceName", "their data stay.", "", false},
		"larger claim":  {smallClaim, largeClaim, "spec.volumeClaimTemplates", "keep their size", "", false},
		"removed claim": {smallClaim, "{}", "spec.volumeClaimTemplates", "claims of data", "", true},
		"removed selector label": {
			"{selector: {matchLabels: {app: api, tier: db}}}", "{selector: {matchLabels: {app: api}}}",
			"spec.selector", "", "cannot adopt its pods", false,
		},
		"scale-down deletes claims": {"{replicas: 3}", scaledDown, "", "", "it has 3 replicas", false},
	} {
		t.Run(name, func(t *testing.T) {
			detection := repair.DetectRepair(
				newRejection(t, "apps/v1", model.KindStatefulSet, test.liveSpec, test.desiredSpec),
			)
			if detection.Field != test.field {
				t.Errorf("Field = %q, expected %q", detection.Field, test.field)
			}
			if test.noRepairReason != "" {
				assertNoRepair(t, detection, test.noRepairReason)
				return
			}
			actual := assertRepair(t, detection, repair.Orphan, "leaving its pods and claims", test.effect)
			if actual.IsDisruptive != test.isDisruptive {
				t.Errorf("repair = %+v, expected disruptive = %t", actual, test.isDisruptive)
			}
		})
	}
}

func TestOrphan_RequiresDesiredObject(t *testing.T) {
	r := newRejection(t, "apps/v1", model.KindStatefulSet, "{}", "{}")
	r.Desired = nil
	assertNoRepair(t, repair.DetectRepair(r), "Do not delete it")
}

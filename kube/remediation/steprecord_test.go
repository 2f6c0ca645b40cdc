package remediation_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/model"
	"hrtop/model/plan"
)

// putBackup creates a Secret with the backup key of v1.
func (h *harness) putBackup(p *plan.Plan, data string) {
	h.t.Helper()
	h.Put(
		model.WriterHrtop,
		fmt.Sprintf(
			"{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: {release: %q}}",
			plan.BuildBackupKey(*p.Release.FindRevision(1)).Name,
			data,
		),
	)
}

func TestCopyRecord_ReusesIdenticalBackup(t *testing.T) {
	h := newHarness(t, "old-record-corrupt")
	p := h.prepareRunnablePlan(plan.Request{Action: model.QuarantineRecord})
	original := h.Get(h.getRecordRef(1))
	data, _, err := unstructured.NestedString(original.Object, "data", "release")
	h.requireNoError(err)
	h.putBackup(p, data)
	h.assertOutcome(h.startPlan(p), plan.Succeeded, "Set aside")
	h.assertWrites("delete Secret")

	var sentRequest struct {
		Preconditions struct{ UID, ResourceVersion string }
	}
	h.requireNoError(json.Unmarshal([]byte(h.listWrites()[0].Body), &sentRequest))
	if sentRequest.Preconditions.UID != string(original.GetUID()) ||
		sentRequest.Preconditions.ResourceVersion != original.GetResourceVersion() {
		t.Errorf(
			"request body = %s, expected resourceVersion %s",
			h.listWrites()[0].Body,
			original.GetResourceVersion(),
		)
	}
}

func TestCopyRecord_RejectsDifferentBackup(t *testing.T) {
	h := newHarness(t, "old-record-corrupt")
	p := h.prepareRunnablePlan(plan.Request{Action: model.QuarantineRecord})
	h.putBackup(p, "b3RoZXI=")
	h.assertOutcome(h.startPlan(p), plan.Errored, "differs from the record")
	h.assertWrites()
}

func TestDeleteRecord_KeepsRecordChangedAfterBackup(t *testing.T) {
	h := newHarness(t, "old-record-corrupt")
	h.assertOutcome(
		h.executeWithHook(
			h.prepareRunnablePlan(plan.Request{Action: model.QuarantineRecord}),
			"Delete Secret",
			func(func()) {
				h.Patch("kubectl-patch", h.getRecordRef(1), "data: {release: cmVwYWlyZWQ=}")
			},
		),
		plan.Failed,
		"Stopped at step 2 of 2: the record of v1 has changed",
	)
	h.assertWrites("create Secret")
}

package remediation_test

import (
	"fmt"
	"strings"
	"testing"

	"hrtop/model"
	"hrtop/model/plan"
)

var repairRequest = plan.Request{Action: model.RepairCause}

func TestRepairObject_DeletesWithPreconditionsAndPropagation(t *testing.T) {
	for incident, test := range map[string]struct{ kind, propagation string }{
		"job-changed":          {"Job", "Background"},
		"claim-template-grown": {model.KindStatefulSet, "Orphan"},
	} {
		t.Run(incident, func(t *testing.T) {
			h := newHarness(t, incident)
			ref := h.NewRef(test.kind, h.Incident.Release)
			original := h.Get(ref)
			outcome := h.startPlan(h.prepareRunnablePlan(repairRequest))
			h.acknowledgeWrite(h.awaitPatch(model.KindHelmRelease))
			h.assertOutcome(outcome, plan.Failed, "Deleted: "+ref.String())
			h.assertWrites("delete "+test.kind, "patch HelmRelease")
			for key, value := range map[string]string{
				"uid": string(original.GetUID()), "resourceVersion": original.GetResourceVersion(),
				"propagationPolicy": test.propagation,
			} {
				if body := h.listWrites()[0].Body; !strings.Contains(body, fmt.Sprintf("%q:%q", key, value)) {
					t.Errorf("delete options = %s, expected %s %s", body, key, value)
				}
			}
		})
	}
}

func TestRepairObject_KeepsChangedObject(t *testing.T) {
	for name, mutate := range map[string]func(*harness, model.Ref){
		"edited":  func(h *harness, job model.Ref) { h.Patch("kubectl", job, "spec: {parallelism: 3}") },
		"deleted": func(h *harness, job model.Ref) { h.Delete(job) },
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, "job-changed")
			outcome := h.executeWithHook(
				h.prepareRunnablePlan(repairRequest),
				"Delete Job",
				func(func()) { mutate(h, h.NewRef("Job", "seed")) },
			)
			h.assertOutcome(outcome, plan.Failed, "Nothing was changed: Job job-changed/seed has changed")
			h.assertWrites()
		})
	}
}

func TestRewriteRecord_CreatesBackupFirst(t *testing.T) {
	h := newHarness(t, "stored-api-gone")
	outcome := h.startPlan(h.prepareRunnablePlan(repairRequest))
	h.awaitPatch(model.KindHelmRelease)
	h.assertWrites("create Secret", "patch Secret", "patch HelmRelease")
	for ref, expected := range map[model.Ref]bool{h.listWrites()[0].Ref: true, h.getRecordRef(1): false} {
		h.editManifest(ref, func(manifest string) string {
			if actual := strings.Contains(manifest, "kind: Widget"); actual != expected {
				t.Errorf("%s contains the Widget = %t, expected %t", ref, actual, expected)
			}
			return manifest
		})
	}
	h.Delete(h.GetReleaseRef())
	h.assertOutcome(outcome, plan.Failed, "deleted meanwhile")
}

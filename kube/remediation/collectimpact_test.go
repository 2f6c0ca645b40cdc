package remediation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hrtop/model"
	"hrtop/model/plan"
)

const claimManifest = "\n---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: data\n"

// addClaim adds a live PersistentVolumeClaim to the manifest of revision.
func (h *harness) addClaim(revision int) *harness {
	h.editManifest(h.getRecordRef(revision), func(manifest string) string { return manifest + claimManifest })
	h.Put(model.WriterFlux, claimManifest[len("\n---\n"):])
	return h
}

func (h *harness) preparePlan(request plan.Request) *plan.Plan {
	h.t.Helper()
	return h.preparePlans(request, h.Incident.Release)[0]
}

// The fixture serves no chart, so no preview renders.
func TestPrepare_GuardsDataWithoutPreview(t *testing.T) {
	for name, test := range map[string]struct {
		hasClaim bool
		expected []string
	}{"with a claim": {true, []string{"PersistentVolumeClaim data"}}, "without data": {}} {
		t.Run(name, func(t *testing.T) {
			h := startServer(t, "suspended")
			if test.hasClaim {
				h.addClaim(1)
			}
			h.Patch("kubectl", h.GetReleaseRef(), "spec: {chart: {spec: {version: 9.0.0}}}")
			h.assertAffectedObjects(h.startCluster().preparePlan(plan.Request{Action: model.Resume}), test.expected...)
		})
	}
}

func TestPrepare_RefusesUnsafeRepair(t *testing.T) {
	for name, test := range map[string]struct{ incident, kind, patch, expected string }{
		"claims scaled away": {
			"claim-template-grown", model.KindStatefulSet, "spec: {replicas: 3}",
			"it has 3 replicas, and its replacement would start with 1",
		},
		"Deployment scaled by hand": {
			"failed-immutable-field", model.KindDeployment, "spec: {replicas: 4}", "it has 4 replicas",
		},
		"self-managed Flux": {
			"failed-immutable-field", model.KindDeployment,
			"spec: {replicas: 1, template: {spec: {containers: " +
				"[{name: manager, image: example.com/helm-controller:v1}]}}}",
			"Flux itself runs on it",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := startServer(t, test.incident)
			h.editManifest(
				h.getRecordRef(2),
				func(manifest string) string { return strings.ReplaceAll(manifest, "  replicas: 2\n", "") },
			)
			h.Patch("kubectl", h.NewRef(test.kind, h.Incident.Release), test.patch)
			p := h.startCluster().preparePlan(plan.Request{Action: model.RepairCause})
			if !strings.Contains(p.Refusal, test.expected) {
				t.Errorf("refusal = %q, steps = %v", p.Refusal, p.Steps)
			}
		})
	}
}

func TestPrepare_GuardsDependantsAndDroppedClaimOfRepair(t *testing.T) {
	h := startServer(t, "failed-immutable-field").addClaim(1)
	h.Put("operator", fmt.Sprintf(`{apiVersion: v1, kind: Secret,
  metadata: {name: token, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: %s, uid: x}]}}`,
		h.Incident.Release))
	p := h.startCluster().preparePlan(plan.Request{Action: model.RepairCause})
	h.assertAffectedObjects(p, "PersistentVolumeClaim data", "Secret token")
	advice := p.Release.Findings[0].Remedy.Advice
	if !strings.Contains(advice, "Secret failed-immutable-field/token") ||
		!strings.Contains(advice, "PersistentVolumeClaim failed-immutable-field/data") {
		t.Errorf("advice = %q", advice)
	}
}

func TestPrepare_FetchesBeforeResumingFailedSpec(t *testing.T) {
	for _, canFetch := range []bool{true, false} {
		h := startServer(t, "spec-behind")
		h.Patch("kubectl", h.GetReleaseRef(), `{spec: {suspend: true, values: {msg: failing}},
  status: {conditions: [{type: Ready, status: "False", reason: UpgradeFailed}]}}`)
		if !canFetch {
			h.ForbidVerbs("gitrepositories", "patch")
		}
		p := h.startCluster().preparePlan(plan.Request{Action: model.Resume})
		fetch := slices.IndexFunc(p.Steps, func(step plan.Step) bool { _, ok := step.(plan.FetchSource); return ok })
		if (fetch == 0) != canFetch || p.Steps[len(p.Steps)-1] != (plan.ClearSuspended{}) {
			t.Errorf("canFetch = %t: steps = %v", canFetch, p.Steps)
		}
	}
}

func TestRun_ReplacesOnlyOwnSuspendReason(t *testing.T) {
	h := startServer(t, "object-edited").startCluster()
	suspend := func(user, reason string) plan.Request {
		return plan.Request{Action: model.Suspend, User: user, Reason: reason}
	}
	for _, reason := range []string{"failover", "migration"} {
		h.assertOutcome(h.startPlan(h.prepareRunnablePlan(suspend("ada", reason))), plan.Succeeded, "uspended")
		h.requireNoError(
			h.cluster.WaitUntil(
				h.ctx,
				func() bool {
					return h.cluster.GetCachedRelease(h.getReleaseID(h.Incident.Release)).GetSuspendReason() == reason
				},
			),
		)
	}
	if p := h.preparePlan(suspend("bob", "other")); !strings.Contains(p.Refusal, "reason is not stored") {
		t.Errorf("for another user, refusal = %q, steps = %v", p.Refusal, p.Steps)
	}
}

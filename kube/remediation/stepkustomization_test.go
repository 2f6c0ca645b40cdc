package remediation_test

import (
	"fmt"
	"strings"
	"testing"

	"hrtop/model"
	"hrtop/model/plan"
)

// pendingRevision is the commit that the Kustomization of the incident spec-behind has not applied.
const pendingRevision = "main@sha1:e90415d8e3acdd56a7b37f7e8b3d4aa440ac1f05"

// executeWithCommit executes request on the incident spec-behind, and acknowledges each write. On the Kustomization's
// reconcile request, it applies releasePatch to the HelmRelease and sets the Kustomization's Ready condition to ready.
func (h *harness) executeWithCommit(request plan.Request, releasePatch, ready string) <-chan plan.Outcome {
	h.t.Helper()
	outcome := h.startPlan(h.prepareRunnablePlan(request))
	h.acknowledgeWrite(h.awaitPatch(model.KindGitRepository))
	kustomization := h.awaitPatch(model.KindKustomization)
	if releasePatch != "" {
		h.Patch(model.WriterKustomize, h.GetReleaseRef(), releasePatch)
	}
	appliedRevision := "null"
	if strings.Contains(ready, `"True"`) {
		appliedRevision = pendingRevision
	}
	h.Patch(model.WriterKustomize, kustomization, fmt.Sprintf(`status: {observedGeneration: 1,
  lastHandledReconcileAt: %q, lastAttemptedRevision: %s, lastAppliedRevision: %s,
  conditions: [{type: Ready, observedGeneration: 1, %s}]}`,
		h.Get(kustomization).GetAnnotations()[requestedAtAnnotation], pendingRevision, appliedRevision, ready))
	return outcome
}

func TestApplyKustomization_AppliesCommitBeforeReconcile(t *testing.T) {
	h := newHarness(t, "spec-behind")
	outcome := h.executeWithCommit(plan.Request{Action: model.WithSource}, "", `status: "True"`)
	for _, kind := range []string{model.KindHelmRepository, model.KindHelmChart, model.KindHelmRelease} {
		h.acknowledgeWrite(h.awaitPatch(kind))
	}
	h.assertOutcome(outcome, plan.Succeeded, "The spec is that of main@e90415d.")
	h.assertWrites(
		"patch GitRepository", "patch Kustomization", "patch HelmRepository", "patch HelmChart", "patch HelmRelease")
}

func TestApplyKustomization_StopsBeforeUnsafeReconcile(t *testing.T) {
	for name, test := range map[string]struct{ releasePatch, ready, expected string }{
		"build fails":     {"", `status: "False", reason: BuildFailed, message: bad yaml`, "fails: bad yaml"},
		"commit suspends": {"spec: {suspend: true}", `status: "True"`, "the commit suspends the HelmRelease"},
		"commit adds a guard": {
			"spec: {upgrade: {remediation: {retries: 1, strategy: uninstall}}}", `status: "True"`,
			"a commit has changed the spec since the plan was made. If the upgrade fails, Flux will uninstall",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, "spec-behind")
			outcome := h.executeWithCommit(
				plan.Request{Action: model.WithSource, Force: true},
				test.releasePatch,
				test.ready,
			)
			h.assertOutcome(outcome, plan.Failed, test.expected)
			h.assertWrites("patch GitRepository", "patch Kustomization")
		})
	}
}

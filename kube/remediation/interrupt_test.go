package remediation_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/plan"
)

func TestExecutePlans_ReportsInterruptedStep(t *testing.T) {
	cancel := func(_ *harness, cancel func()) { cancel() }
	for name, test := range map[string]struct {
		step      string
		interrupt func(h *harness, cancel func())
		result    plan.Result
		message   string
		writes    []string
	}{
		"cancelled between steps": {
			"Remove spec.suspend", cancel, plan.Errored, "Stopped at step 2 of 2", []string{"patch Secret"},
		},
		"cancelled while Flux works": {
			"Waiting for Flux", cancel, plan.Errored, "All steps were done, and Flux goes on",
			[]string{"patch Secret", "patch HelmRelease"},
		},
		"refused by the server": {"Remove spec.suspend", func(h *harness, _ func()) {
			h.ForbidVerbs("helmreleases", "patch")
		}, plan.Errored, "Stopped at step 2 of 2: ", []string{"patch Secret"}},
		"server error": {"Mark v", func(h *harness, _ func()) {
			h.FailWrites(apierrors.NewInternalError(errors.New("etcd lost its leader")))
		}, plan.Errored, "Stopped at step 1 of 2, which may have taken effect", nil},
		"server timeout": {"Remove spec.suspend", func(h *harness, _ func()) {
			h.FailWrites(apierrors.NewTimeoutError("etcd request timed out", 0))
		}, plan.Errored, "Stopped at step 2 of 2, which may have taken effect", []string{"patch Secret"}},
		"record written": {"Mark v", func(h *harness, _ func()) {
			h.Patch("helm", h.getRecordRef(2), "metadata: {labels: {status: deployed}}")
		}, plan.Failed, "Nothing was changed: the record of v2 has changed", nil},
		"record deleted": {"Mark v", func(h *harness, _ func()) {
			h.Delete(h.getRecordRef(2))
		}, plan.Failed, "Nothing was changed: the record of v2 has changed", nil},
		"helm started": {"Remove spec.suspend", func(h *harness, _ func()) {
			h.putPendingRecord(3)
		}, plan.Failed, "Stopped at step 2 of 2: Helm CLI has written v3 pending-upgrade", []string{"patch Secret"}},
		"spec edited": {"Remove spec.suspend", func(h *harness, _ func()) {
			h.Patch("kustomize-controller", h.GetReleaseRef(), "spec: {interval: 3m}")
		}, plan.Failed, "Stopped at step 2 of 2: the HelmRelease's spec has changed", []string{"patch Secret"}},
		"HelmRelease deleted": {"Remove spec.suspend", func(h *harness, _ func()) {
			h.Delete(h.GetReleaseRef())
		}, plan.Failed, "Stopped at step 2 of 2: the HelmRelease was deleted", []string{"patch Secret"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, "locked-mid-upgrade")
			p := h.prepareRunnablePlan(plan.Request{Action: model.UnlockResume})
			h.assertOutcome(
				h.executeWithHook(p, test.step, func(cancel func()) { test.interrupt(h, cancel) }),
				test.result,
				test.message,
			)
			h.assertWrites(test.writes...)
		})
	}
}

func TestPatchHelmRelease_RetriesConflict(t *testing.T) {
	h := newHarness(t, "short-history")
	var version string
	h.assertOutcome(
		h.executeWithHook(h.prepareRunnablePlan(plan.Request{Action: model.Suspend}), "Set spec.suspend", func(func()) {
			h.Patch(model.WriterFlux, h.GetReleaseRef(), "status: {lastHandledReconcileAt: meanwhile}")
			version = h.Get(h.GetReleaseRef()).GetResourceVersion()
		}),
		plan.Succeeded,
		"Suspended",
	)
	h.assertWrites("patch HelmRelease")
	if body := h.listWrites()[0].Body; !strings.Contains(body, fmt.Sprintf(`"resourceVersion":%q`, version)) {
		t.Errorf("request body = %s, expected resourceVersion %s", body, version)
	}
}

func TestExecutePlans_TimeoutIsFailureNotError(t *testing.T) {
	h := newHarness(t, "short-history")
	plans := []*plan.Plan{h.prepareRunnablePlan(plan.Request{Action: model.Suspend})}
	updates := slices.Collect(h.executor.ExecutePlans(h.ctx, plans, 0))
	actual := *updates[len(updates)-1].Outcome
	expected := plan.Outcome{Result: plan.Failed, Text: "Nothing was changed: no result after 0s."}
	if actual != expected {
		t.Errorf("unexpected result %+v", actual)
	}
	h.assertWrites()
}

func TestExecutePlans_RejectsReadOnlyClient(t *testing.T) {
	t.Parallel()
	h := startServer(t, "locked")
	client, err := kube.Connect(kube.Options{Kubeconfig: h.Kubeconfig, ReadOnly: func(string) bool { return true }})
	h.requireNoError(err)
	h.startClusterWithClient(client)
	h.assertOutcome(h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.Unlock})), plan.Failed, "read-only")
	if writes := h.Writes(); len(writes) > 0 {
		t.Errorf("writes = %v, expected none", writes)
	}
}

func TestFetchSource_StopsOnDeletedSource(t *testing.T) {
	h := newHarness(t, "git-push")
	outcome := h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.WithSource}))
	h.acknowledgeWrite(h.awaitPatch(model.KindGitRepository))
	h.Delete(h.awaitPatch(model.KindHelmChart))
	h.assertOutcome(outcome, plan.Failed, "Stopped at step 2 of 3: HelmChart")
	h.assertWrites("patch GitRepository", "patch HelmChart")
}

func TestRequestReconcile_FailsForceWithoutUpgrade(t *testing.T) {
	h := newHarness(t, "short-history")
	outcome := h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.Force}))
	h.acknowledgeWrite(h.awaitPatch(model.KindHelmRelease))
	h.assertOutcome(outcome, plan.Failed, "spent the force")
	annotations := h.Get(h.GetReleaseRef()).GetAnnotations()
	if annotations[forceAtAnnotation] == "" ||
		annotations[forceAtAnnotation] != annotations[requestedAtAnnotation] || annotations[resetAtAnnotation] != "" {
		t.Errorf("annotations = %v", annotations)
	}
}

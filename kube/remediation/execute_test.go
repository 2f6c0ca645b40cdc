package remediation_test

import (
	"slices"
	"strings"
	"testing"

	"hrtop/kube/clusterset"
	"hrtop/kube/remediation"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/model/policy"
)

// executePlans returns the outcomes by plan index, and every progress update in order.
func (h *harness) executePlans(
	plans []*plan.Plan,
	onReport func(remediation.Progress),
) (outcomes []plan.Outcome, reports []remediation.Progress) {
	outcomes = make([]plan.Outcome, len(plans))
	for report := range h.executor.ExecutePlans(h.ctx, plans, testTimeout) {
		reports = append(reports, report)
		if report.Outcome != nil {
			outcomes[report.Index] = *report.Outcome
		}
		onReport(report)
	}
	return outcomes, reports
}

func TestExecutePlans_FollowsDependsOnOrder(t *testing.T) {
	for name, order := range map[string][]string{
		"whole chain":       {"fulfilment-db", "fulfilment-queue", "fulfilment"},
		"one link left out": {"fulfilment-db", "fulfilment"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, "dependency-blocked")
			requestedNames := slices.Clone(order)
			slices.Reverse(requestedNames)
			plans := h.preparePlans(reconcileRequest, requestedNames...)
			_, reports := h.executePlans(plans, func(report remediation.Progress) {
				if strings.HasPrefix(report.Message, "Waiting for Flux") {
					h.acknowledgeWrite(h.NewRef(model.KindHelmRelease, requestedNames[report.Index]))
				}
			})
			var actual, expected []string
			for _, report := range reports {
				if report.Outcome != nil {
					actual = append(actual, "end "+requestedNames[report.Index])
				} else if report.Message == "Request a reconcile" {
					actual = append(actual, "start "+requestedNames[report.Index])
				}
			}
			for _, name := range order {
				expected = append(expected, "start "+name, "end "+name)
			}
			if !slices.Equal(actual, expected) {
				t.Errorf("actual %q, expected %q", actual, expected)
			}
			h.assertWrites(slices.Repeat([]string{"patch HelmRelease"}, len(order))...)
		})
	}
}

func TestExecutePlans_ContinuesAfterStalePlan(t *testing.T) {
	h := newHarness(t, "dependency-blocked")
	names := []string{"fulfilment", "fulfilment-db", "fulfilment-queue"}
	plans := h.preparePlans(plan.Request{Action: model.Suspend, Reason: "a freeze"}, names...)
	h.Patch("kustomize-controller", h.NewRef(model.KindHelmRelease, names[1]), "spec: {interval: 3m}")
	outcomes, _ := h.executePlans(plans, func(remediation.Progress) {})
	for i, expected := range []plan.Result{plan.Succeeded, plan.Failed, plan.Succeeded} {
		annotations := h.Get(h.NewRef(model.KindHelmRelease, names[i])).GetAnnotations()
		isAnnotated := annotations["hrtop/suspended-by"] == h.cluster.GetUser() &&
			annotations["hrtop/suspend-reason"] == "a freeze"
		if outcomes[i].Result != expected || isAnnotated != (expected == plan.Succeeded) {
			t.Errorf("%s: outcome = %+v, annotations = %v", names[i], outcomes[i], annotations)
		}
	}
}

func TestExecutePlans_SkipsLaterClustersAfterFailure(t *testing.T) {
	h := newHarness(t, "short-history")
	recordedCluster := clusterset.NewRecordedCluster(h.ctx, &watch.Recording{Name: "staging"}, watch.Scope{})
	h.executor = remediation.NewExecutor(clusterset.NewSet(h.ctx, clusterset.Options{}, recordedCluster, h.cluster))
	recordedPlan := &plan.Plan{Release: &model.Release{ID: model.ID{Context: "staging"}}}
	plans := []*plan.Plan{recordedPlan, h.prepareRunnablePlan(plan.Request{Action: model.Suspend})}

	decisions := h.executor.EvaluatePlans(plans, policy.Policy{Mode: policy.AssumeYes})
	if decisions[0].Access != policy.Snapshot || decisions[1].Verdict != policy.Run {
		t.Errorf("decisions = %+v, expected only the live cluster to be writable", decisions)
	}
	outcomes, _ := h.executePlans(plans, func(remediation.Progress) {})
	expected := []plan.Outcome{
		{Result: plan.Failed, Text: "This is a recording, so nothing was changed."},
		{Result: plan.Failed, Text: "Not started, since it did not succeed in staging."},
	}
	if !slices.Equal(outcomes, expected) {
		t.Errorf("outcomes = %+v, expected %+v", outcomes, expected)
	}
	h.assertWrites()
}

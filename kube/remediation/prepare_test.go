package remediation_test

import (
	"strings"
	"testing"

	"hrtop/kube/remediation"
	"hrtop/model"
	"hrtop/model/plan"
)

func TestPreparePlans_SelectsRemedy(t *testing.T) {
	for name, test := range map[string]struct {
		incident   string
		isAttended bool
		expected   model.Action
		refusal    string
	}{
		"healthy":                {incident: "short-history", isAttended: true, refusal: "Nothing is wrong."},
		"stalled":                {incident: "retries-exhausted", expected: model.Reset},
		"attended lock":          {incident: "locked", isAttended: true, expected: model.UnlockResume},
		"unattended lock":        {incident: "locked", expected: model.Unlock},
		"intentional suspension": {incident: "suspended", isAttended: true, refusal: "Nothing is wrong."},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, test.incident)
			p := h.preparePlans(plan.Request{Unattended: !test.isAttended}, h.Incident.Release)[0]
			if p.Request.Action != test.expected || p.IsRunnable() != (test.expected != "") ||
				!strings.Contains(p.Refusal, test.refusal) {
				t.Errorf("action = %q, refusal = %q", p.Request.Action, p.Refusal)
			}
			if p.IsRunnable() && p.Request.Unattended == test.isAttended {
				t.Errorf("Unattended = %t", p.Request.Unattended)
			}
		})
	}
}

func TestPreparePlans_RefusesRevertInBatch(t *testing.T) {
	t.Parallel()
	h := startServer(t, "rolled-back")
	h.Put(
		"test",
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: other}, spec: {suspend: true}}",
	)
	h.startCluster()
	reverts := h.prepareRunnablePlan(reconcileRequest).RevertedChanges
	if len(reverts) != 1 || !strings.Contains(reverts[0], "manual rollback in v4") {
		t.Errorf("reverts of a single plan = %q", reverts)
	}
	if p := h.preparePlans(reconcileRequest, h.Incident.Release, "other")[0]; p.IsRunnable() || !p.RequiresUser {
		t.Errorf("steps in a batch = %v, expected a refusal", p.Steps)
	}
}

func TestPreparePlans_RejectsDeletedRelease(t *testing.T) {
	h := newHarness(t, "short-history")
	ids := []model.ID{h.getReleaseID(h.Incident.Release), h.getReleaseID("absent")}
	plans, err := h.executor.PreparePlans(
		h.ctx,
		ids,
		remediation.PlanOptions{Request: plan.Request{Action: model.Suspend}},
	)
	if err == nil || !strings.Contains(err.Error(), "absent no longer exists") {
		t.Errorf("plans = %v, err = %v", plans, err)
	}
}

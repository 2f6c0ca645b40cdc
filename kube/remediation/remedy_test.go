package remediation_test

import (
	"slices"
	"testing"

	"hrtop/kube/remediation"
	"hrtop/model"
	"hrtop/model/plan"
)

func TestListRemedies_EscalatesOnlyFailedReconcileOfStaleStatus(t *testing.T) {
	newAttempt := func(outcome *plan.Outcome) *remediation.Attempt {
		return &remediation.Attempt{Plan: &plan.Plan{Request: reconcileRequest}, Outcome: outcome}
	}
	failedAttempt := newAttempt(&plan.Outcome{Result: plan.Failed})
	reconcileRemedy := model.Remedy{Action: model.Reconcile}
	choices := model.Remedy{Choices: []model.Choice{{Action: model.Suspend}, {Action: model.Reconcile}}}
	for name, test := range map[string]struct {
		code     model.Code
		remedy   model.Remedy
		previous *remediation.Attempt
		expected []model.Action
	}{
		"first attempt":    {model.StatusStale, reconcileRemedy, nil, []model.Action{model.Reconcile}},
		"running attempt":  {model.StatusStale, reconcileRemedy, newAttempt(nil), []model.Action{model.Reconcile}},
		"failed attempt":   {model.StatusStale, reconcileRemedy, failedAttempt, []model.Action{model.Force}},
		"other finding":    {model.StorageMissing, reconcileRemedy, failedAttempt, []model.Action{model.Reconcile}},
		"explicit choices": {model.StorageAhead, choices, nil, []model.Action{model.Suspend, model.Reconcile}},
		"advice only":      {code: model.ValuesMissing},
		"suspended lock": {
			model.Locked, model.Remedy{Action: model.UnlockResume}, nil,
			[]model.Action{model.UnlockResume, model.Unlock},
		},
	} {
		release := &model.Release{Findings: []model.Finding{{Code: test.code, Remedy: test.remedy}}}
		var actual []model.Action
		for _, remedy := range remediation.ListRemedies(release, test.previous) {
			actual = append(actual, remedy.Request.Action)
		}
		if !slices.Equal(actual, test.expected) {
			t.Errorf("%s: actions = %q, expected %q", name, actual, test.expected)
		}
	}
}

package plan_test

import (
	"testing"

	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/model/repair"
)

func TestCheckFreshPlan_ComparesRevertsByIdentity(t *testing.T) {
	planWithEdits := func(liveValue string, paths ...string) *plan.Plan {
		deployment := newObject("Deployment", "api")
		for _, path := range paths {
			deployment.Edits = append(deployment.Edits, model.FieldEdit{
				Path: path, Live: liveValue, Manager: "kubectl",
			})
		}
		cluster := fakeCluster{revisions: map[int]plan.Objects{1: newCompleteObjects(deployment)}}
		return makePlan(
			plan.Request{Action: model.Force},
			planInput{release: newHealthyFixture().DiagnoseRelease(), cluster: cluster},
		)
	}
	confirmed := planWithEdits("6", "/spec/replicas")
	for name, test := range map[string]struct {
		fresh    *plan.Plan
		expected bool
	}{
		"same field, other value": {planWithEdits("7", "/spec/replicas"), true},
		"edit removed":            {planWithEdits(""), true},
		"other field, same count": {planWithEdits("6", "/spec/minReadySeconds"), false},
	} {
		if err := confirmed.CheckFreshPlan(test.fresh); isFresh(t, err) != test.expected {
			t.Errorf("%s: err = %v, expected fresh = %t", name, err, test.expected)
		}
	}
}

func TestCheckFreshPlan_ComparesStepsByValue(t *testing.T) {
	newDeletion := func(uid, effect string) plan.Step {
		return plan.RepairObject{Repair: model.Repair{Kind: repair.Replace, UID: uid, Effect: effect}}
	}
	for name, test := range map[string]struct {
		confirmed, fresh plan.Step
		expected         bool
	}{
		"other description": {newDeletion("a", "one"), newDeletion("a", "two"), true},
		"other UID":         {newDeletion("a", ""), newDeletion("b", ""), false},
		// Both steps have the same String.
		"other hook flag": {plan.HelmRollback{Revision: 1, NoHooks: true}, plan.HelmRollback{Revision: 1}, false},
	} {
		confirmed := &plan.Plan{Steps: []plan.Step{test.confirmed}}
		err := confirmed.CheckFreshPlan(&plan.Plan{Steps: []plan.Step{test.fresh}})
		if isFresh(t, err) != test.expected {
			t.Errorf("%s: err = %v, expected fresh = %t", name, err, test.expected)
		}
	}
}

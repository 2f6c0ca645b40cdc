package plan_test

import (
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/plan"
)

func TestOutcome_RequiresHealthyObjects(t *testing.T) {
	execution := plan.ExecutionState{Generation: 1, Token: "mine"}
	for name, test := range map[string]struct {
		fixture      *releaseFixture
		expected     plan.Result
		expectedText string
	}{
		"ready pods": {
			newHealthyFixture().WithDeployment(&model.PodCounts{Ready: 2, Desired: 2}), plan.Succeeded, "Ready at v1",
		},
		"starting pods":     {newHealthyFixture().WithDeployment(&model.PodCounts{Desired: 2}), resultPending, ""},
		"unlisted workload": {newHealthyFixture().WithDeployment(nil), resultPending, ""},
		"failed resource": {
			newHealthyFixture().WithWidget(model.HealthFailed, time.Hour), plan.Failed, "It is not healthy",
		},
	} {
		p := makePlan(plan.Request{Action: model.Reconcile}, newPlanInput(newHealthyFixture().DiagnoseRelease()))
		outcome := evaluateOutcome(p, execution, test.fixture.With(withHandledToken("mine")))
		if outcome.Result != test.expected || !strings.Contains(outcome.Text, test.expectedText) {
			t.Errorf("%s: outcome = %+v", name, outcome)
		}
	}
}

func TestOutcome_WaitsForRemediation(t *testing.T) {
	newUpgradingFixture := func() *releaseFixture {
		s := withUpgradeRetries(newHealthyFixture()).WithController(model.Controller{CancelsHealthCheck: true})
		return s.WithRunningAction("upgrade", time.Second).
			WithRecord(2, model.PendingUpgrade, model.WriterFlux, time.Second)
	}
	suspend := makePlan(plan.Request{Action: model.Suspend}, newPlanInput(newUpgradingFixture().DiagnoseRelease()))
	suspendedFixture := newUpgradingFixture().WithSuspend(true)
	suspendedFixture.HelmRelease.Meta.Generation = suspendedFixture.HelmRelease.Status.ObservedGeneration + 1
	if outcome := evaluateOutcome(suspend, plan.ExecutionState{}, suspendedFixture); outcome.Result != resultPending {
		t.Errorf("outcome of a cancelling suspend = %+v, expected pending", outcome)
	}
	suspendedFixture.HelmRelease.Status.ObservedGeneration++
	if outcome := evaluateOutcome(suspend, plan.ExecutionState{}, suspendedFixture); outcome.Result != plan.Succeeded {
		t.Errorf("outcome of an acknowledged suspend = %+v", outcome)
	}
}

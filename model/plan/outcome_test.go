package plan_test

import (
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/modeltest"
	"hrtop/model/plan"
)

// resultPending is the Result of a plan without an outcome.
const resultPending plan.Result = -1

func evaluateOutcome(p *plan.Plan, execution plan.ExecutionState, current *releaseFixture) plan.Outcome {
	var release *model.Release
	if current != nil {
		release = current.DiagnoseRelease()
	}
	if outcome, isFinal := p.EvaluateOutcome(execution, release); isFinal {
		return outcome
	}
	return plan.Outcome{Result: resultPending}
}

func withHandledToken(token string) func(*releaseFixture) {
	return func(s *releaseFixture) { s.HelmRelease.Status.LastHandledReconcileAt = token }
}

func withRequestedToken(token string) func(*releaseFixture) {
	return func(s *releaseFixture) { s.HelmRelease.Meta.Annotations.RequestedAt = token }
}

func TestEvaluateOutcome_ReconcileRequest(t *testing.T) {
	execution := plan.ExecutionState{Generation: 1, Token: "mine", PreviousTokens: []string{"old"}}
	newAcknowledgedFixture := func() *releaseFixture { return newHealthyFixture().With(withHandledToken("mine")) }
	deployedV2 := newAcknowledgedFixture().WithRecord(1, model.Superseded, model.WriterFlux, time.Minute).
		WithRecord(
			2,
			model.Deployed,
			model.WriterFlux,
			time.Minute,
		).WithSnapshot(
		2,
		model.Deployed,
	)
	for name, test := range map[string]struct {
		action  model.Action
		current *releaseFixture
		result  plan.Result
		message string
	}{
		"Ready, but unanswered": {model.Reconcile, newHealthyFixture(), resultPending, ""},
		"an earlier request's answer": {
			model.Reconcile, newHealthyFixture().With(withHandledToken("old")), resultPending, "",
		},
		"a later request's answer": {
			model.Reconcile, newHealthyFixture().With(withHandledToken("later")), plan.Succeeded, "v1",
		},
		"nothing to upgrade":    {model.Reconcile, newAcknowledgedFixture(), plan.Succeeded, "nothing to upgrade"},
		"a force that upgraded": {model.Force, deployedV2, plan.Succeeded, "v2"},
		"a force that did not":  {model.Force, newAcknowledgedFixture(), plan.Failed, "without upgrading"},
		"still upgrading": {
			model.Force,
			newAcknowledgedFixture().WithRunningAction("upgrade", time.Second).
				WithRecord(2, model.PendingUpgrade, model.WriterFlux, time.Second),
			resultPending, "",
		},
		"failed": {
			model.Force,
			newAcknowledgedFixture().WithCondition(model.Ready, "False", "UpgradeFailed", "boom", time.Minute),
			plan.Failed, "Not recovered",
		},
		"Ready over an empty storage": {
			model.Reconcile, newAcknowledgedFixture().With(deleteRecords), plan.Failed, "Not recovered",
		},
		"deleted": {model.Reconcile, nil, plan.Failed, "deleted"},
		"created again": {
			model.Reconcile,
			newAcknowledgedFixture().With(func(s *releaseFixture) { s.HelmRelease.Meta.UID = "other" }), plan.Failed,
			"deleted",
		},
		"suspended": {
			model.Reconcile, newAcknowledgedFixture().WithSuspend(true), plan.Failed, "suspended",
		},
		"the controller is down": {
			model.Reconcile, newHealthyFixture().WithController(model.Controller{ScaledToZero: true}), plan.Failed,
			"scaled to zero",
		},
		"nobody picks it up": {
			model.Reconcile, newHealthyFixture().With(withRequestedToken("mine")), plan.Failed, "No controller",
		},
		"nobody picked up the last one": {
			model.Reconcile, newHealthyFixture().With(withRequestedToken("old")), resultPending, "",
		},
	} {
		actual := evaluateOutcome(planAction(newHealthyFixture(), test.action), execution, test.current)
		if actual.Result != test.result || !strings.Contains(actual.Text, test.message) {
			t.Errorf("%s: outcome = %+v", name, actual)
		}
	}
	actual := evaluateOutcome(planAction(newHealthyFixture().With(markTerminating), model.Reconcile), execution, nil)
	if actual.Result != plan.Succeeded {
		t.Errorf("outcome after a completed deletion = %+v", actual)
	}
}

func TestEvaluateOutcome_ResumeRequiresOwnGeneration(t *testing.T) {
	p := planAction(newHealthyFixture().WithSuspend(true), model.Resume)
	newResumedFixture := func(observed int64) *releaseFixture {
		return newHealthyFixture().With(func(s *releaseFixture) {
			s.HelmRelease.Meta.Generation = 3
			s.HelmRelease.Status.ObservedGeneration = observed
		})
	}
	for name, test := range map[string]struct {
		current *releaseFixture
		result  plan.Result
	}{
		"the watch still shows the suspension": {newHealthyFixture().WithSuspend(true), resultPending},
		"an old failure": {
			newHealthyFixture().WithCondition(model.Ready, "False", "UpgradeFailed", "boom", 0).
				With(func(s *releaseFixture) { s.HelmRelease.Meta.Generation = 3 }),
			resultPending,
		},
		"a failure of this generation": {
			newResumedFixture(2).WithCondition(model.Ready, "False", "UpgradeFailed", "boom", time.Minute), plan.Failed,
		},
		"observed and Ready": {newResumedFixture(3), plan.Succeeded},
	} {
		actual := evaluateOutcome(p, plan.ExecutionState{Generation: 3}, test.current)
		if actual.Result != test.result {
			t.Errorf("%s: outcome = %+v", name, actual)
		}
	}
}

func TestEvaluateOutcome_WaitsForCachedArtifact(t *testing.T) {
	fetched := newHealthyFixture().With(withHandledToken("mine"))
	getChartSource(fetched).Status.Artifact.UpdateTime = modeltest.Now
	p := planAction(newHealthyFixture(), model.WithSource)
	execution := plan.ExecutionState{
		Generation:     1,
		Token:          "mine",
		FetchedSources: []*model.Source{getUpstreamSource(fetched), getChartSource(fetched)},
	}
	actual := evaluateOutcome(p, execution, newHealthyFixture().With(withHandledToken("mine")))
	if actual.Result != resultPending {
		t.Errorf("outcome with the old artifact = %+v", actual)
	}
	if actual := evaluateOutcome(p, execution, fetched); actual.Result != plan.Succeeded {
		t.Errorf("outcome with the new artifact = %+v", actual)
	}
}

func TestEvaluateOutcome_WaitsForCachedWrite(t *testing.T) {
	newSuspendedLock := func() *releaseFixture { return newLockedFixture().WithSuspend(true) }
	for name, test := range map[string]struct {
		action          model.Action
		before, current *releaseFixture
		result          plan.Result
		message         string
	}{
		"suspend":              {model.Suspend, newHealthyFixture(), newHealthyFixture(), plan.Succeeded, "Suspended."},
		"unlock, not yet seen": {model.Unlock, newSuspendedLock(), newSuspendedLock(), resultPending, ""},
		"unlock": {
			model.Unlock, newSuspendedLock(), newSuspendedLock().WithRecord(2, model.Failed, model.WriterHrtop, 0),
			plan.Succeeded, "v2 is now failed. It stays suspended.",
		},
		"set aside, not seen": {
			model.QuarantineRecord, newSuspendedLock().With(corruptNewestRecord),
			newSuspendedLock().With(corruptNewestRecord),
			resultPending, "",
		},
		"set aside": {
			model.QuarantineRecord, newSuspendedLock().With(corruptNewestRecord), newHealthyFixture().WithSuspend(true),
			plan.Succeeded, "hrtop.set-aside.v1.api.",
		},
		"roll back": {
			model.RollBack, newLockedFixture(), newSuspendedLock(), plan.Succeeded, "v1. It stays suspended.",
		},
	} {
		actual := evaluateOutcome(planAction(test.before, test.action), plan.ExecutionState{}, test.current)
		if actual.Result != test.result || !strings.Contains(actual.Text, test.message) {
			t.Errorf("%s: outcome = %+v", name, actual)
		}
	}
}

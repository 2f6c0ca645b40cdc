package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/model/proptest"
	"hrtop/model/repair"
)

func newRejectedFixture() *releaseFixture {
	return newHealthyFixture().WithStalledUpgrade(`Job.batch "seed" is invalid: spec.template: field is immutable`)
}

func planRepair(s *releaseFixture, unattended bool, queryResults fakeCluster) *plan.Plan {
	return makePlan(
		plan.Request{Action: model.RepairCause, Remedy: true, Unattended: unattended},
		planInput{release: s.DiagnoseRelease(), cluster: queryResults},
	)
}

func TestMake_RefusesRepairWithoutRecreation(t *testing.T) {
	job := model.FailureAnalysis{Repairs: []model.Repair{{Kind: repair.Replace, Object: newObject("Job", "seed").Ref}}}
	for name, test := range map[string]struct {
		fixture *releaseFixture
		cluster fakeCluster
		refusal string
	}{
		"it will": {newRejectedFixture(), fakeCluster{analysis: job}, ""},
		"unknown kind": {
			newRejectedFixture(),
			fakeCluster{analysis: model.FailureAnalysis{Repairs: []model.Repair{{Kind: "other"}}}},
			`no repair "other"`,
		},
		"no repair": {
			newRejectedFixture(), fakeCluster{analysis: model.FailureAnalysis{NoRepairReason: "It holds data."}},
			"It holds data.",
		},
		"the cause is gone": {
			newRejectedFixture(), fakeCluster{analysis: model.FailureAnalysis{CauseResolved: true}},
			"nothing to repair",
		},
		"an invalid object": {
			newRejectedFixture(), fakeCluster{analysis: job, dryRun: plan.DryRunResult{Rejection: "no image"}},
			"even then: no image",
		},
		"a new chart": {
			newRejectedFixture().WithChartVersion("3.0.0"), fakeCluster{analysis: job},
			"have changed since the failure",
		},
		"a running upgrade": {
			newHealthyFixture().WithRunningAction("upgrade", time.Second).
				WithRecord(2, model.PendingUpgrade, model.WriterFlux, time.Second),
			fakeCluster{analysis: job}, "Flux is at work",
		},
	} {
		p := planRepair(test.fixture, false, test.cluster)
		if p.IsRunnable() != (test.refusal == "") || !strings.Contains(p.Refusal, test.refusal) ||
			p.TriggersReconcile() != p.IsRunnable() {
			t.Errorf("%s: steps = %v, refusal = %q", name, p.Steps, p.Refusal)
		}
	}
}

func TestMake_CopiesRecordBeforeRewrite(t *testing.T) {
	rewrite := model.Repair{
		Kind:       repair.RewriteRecord,
		Revision:   1,
		Migrations: []model.APIMigration{{Kind: "Widget", From: "example.com/v1"}},
	}
	p := planRepair(newRejectedFixture(), true, fakeCluster{
		analysis: model.FailureAnalysis{Repairs: []model.Repair{rewrite}},
	})
	actual := fmt.Sprintf("%T %T", p.Steps[0], p.Steps[1])
	if actual != "plan.CopyRecord plan.RewriteRecord" || len(p.Guards) > 0 {
		t.Errorf("steps = %v, guards = %v", p.Steps, p.Guards)
	}
}

func TestMake_RefusesUnattendedResetOfManualField(t *testing.T) {
	queryResults := fakeCluster{
		analysis: model.FailureAnalysis{
			ConflictingManager: "kubectl-edit",
			Repairs:            []model.Repair{{Kind: repair.ResetField, Object: newObject("Deployment", "api").Ref}},
		},
	}
	unattendedPlan := planRepair(newRejectedFixture(), true, queryResults)
	attendedPlan := planRepair(newRejectedFixture(), false, queryResults)
	if !unattendedPlan.RequiresUser || !attendedPlan.IsRunnable() {
		t.Errorf("unattended refusal = %q, attended refusal = %q", unattendedPlan.Refusal, attendedPlan.Refusal)
	}
}

func TestMake_GuardsUnattendedDeletionExceptHooks(t *testing.T) {
	var guardedCount, unguardedCount int
	proptest.Check(t, func(t *rapid.T) {
		var queryResults fakeCluster
		for n := range rapid.IntRange(1, 4).Draw(t, "repairs") {
			plannedRepair := model.Repair{
				Kind: rapid.SampledFrom(
					[]model.RepairKind{repair.Replace, repair.Orphan, repair.ResetField},
				).Draw(
					t,
					"kind",
				),
				Object: newObject(
					rapid.SampledFrom([]string{"Job", "StatefulSet", "Service"}).Draw(t, "object"),
					fmt.Sprint("api-", n),
				).Ref,
				IsDisruptive: rapid.Bool().Draw(t, "loses"),
			}
			plannedRepair.Hook = plannedRepair.Object.Kind == "Job" && rapid.Bool().Draw(t, "hook")
			queryResults.analysis.Repairs = append(queryResults.analysis.Repairs, plannedRepair)
		}
		queryResults.dryRun.IsInconclusive = rapid.Bool().Draw(t, "no dry run")
		s := newRejectedFixture()
		unattended := rapid.Bool().Draw(t, "unattended")
		if rapid.Bool().Draw(t, "suspended") {
			s = s.WithSuspend(true)
		}
		p := planRepair(s, unattended, queryResults)
		for _, step := range p.Steps {
			plannedRepair, ok := step.(plan.RepairObject)
			if !ok || plannedRepair.Kind == repair.ResetField {
				continue
			}
			hasGuard := slices.ContainsFunc(p.Guards, func(g plan.Guard) bool {
				return g.Override == plan.AllowDelete && slices.Contains(g.AffectedObjects, plannedRepair.Object)
			})
			if expected := plannedRepair.IsDisruptive || (unattended && !plannedRepair.Hook); hasGuard != expected {
				t.Fatalf("%s: isGuarded = %t, guards = %v", step, hasGuard, p.Guards)
			}
			if hasGuard {
				guardedCount++
			} else {
				unguardedCount++
			}
		}
	})
	if guardedCount == 0 || unguardedCount == 0 {
		t.Errorf("guarded deletions = %d, unguarded = %d, expected both", guardedCount, unguardedCount)
	}
}

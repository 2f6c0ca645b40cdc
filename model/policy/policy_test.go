package policy_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/model/policy"
	"hrtop/model/proptest"
)

var overrides = []plan.Override{plan.AllowRunning, plan.AllowUninstall, plan.AllowOverwrite, plan.AllowDelete}

// accessByContext has no entry for the context "unlisted".
var accessByContext = map[string]policy.Access{
	"writable": policy.ReadWrite, "read-only": policy.ReadOnly, "snapshot": policy.Snapshot, "demo": policy.Demo,
}

func newPlan(contextName string, guards ...plan.Override) *plan.Plan {
	p := &plan.Plan{Release: &model.Release{ID: model.ID{Context: contextName}}}
	for _, override := range guards {
		p.Guards = append(p.Guards, plan.Guard{Override: override})
	}
	return p
}

func TestEvaluatePlans_SinglePlan(t *testing.T) {
	unguardedPlan := newPlan("writable")
	guardedPlan := newPlan("writable", plan.AllowUninstall)
	overriddenPlan := newPlan("writable", plan.AllowDelete)
	refused := newPlan("demo")
	unattended := newPlan("writable")
	noOp := newPlan("writable")
	refused.Refusal = "It is suspended."
	unattended.Refusal = "It would undo a change."
	unattended.RequiresUser = true
	noOp.NoOpReason = "It is not suspended."
	for name, test := range map[string]struct {
		plan    *plan.Plan
		mode    policy.Mode
		verdict policy.Verdict
		reason  policy.Reason
	}{
		"interactive":         {unguardedPlan, policy.Interactive, policy.Confirm, policy.NotSkipped},
		"yes":                 {unguardedPlan, policy.AssumeYes, policy.Run, policy.NotSkipped},
		"no terminal":         {unguardedPlan, policy.NonInteractive, policy.Skip, policy.NoTerminal},
		"dry run":             {unguardedPlan, policy.DryRun, policy.Skip, policy.DryRunOnly},
		"guarded interactive": {guardedPlan, policy.Interactive, policy.Confirm, policy.NotSkipped},
		"guarded yes":         {guardedPlan, policy.AssumeYes, policy.Skip, policy.Guarded},
		"guarded no terminal": {guardedPlan, policy.NonInteractive, policy.Skip, policy.Guarded},
		"guarded dry run":     {newPlan("demo", plan.AllowUninstall), policy.DryRun, policy.Skip, policy.Guarded},
		"guarded read-only": {
			newPlan("read-only", plan.AllowUninstall), policy.AssumeYes, policy.Skip, policy.NotWritable,
		},
		"overridden":       {overriddenPlan, policy.AssumeYes, policy.Run, policy.NotSkipped},
		"snapshot dry run": {newPlan("snapshot"), policy.DryRun, policy.Skip, policy.DryRunOnly},
		"unlisted context": {newPlan("unlisted"), policy.AssumeYes, policy.Skip, policy.NotWritable},
		"refused":          {refused, policy.AssumeYes, policy.Skip, policy.Refused},
		"unattended":       {unattended, policy.AssumeYes, policy.Skip, policy.RequiresUser},
		"no-op":            {noOp, policy.Interactive, policy.Skip, policy.NoOp},
	} {
		t.Run(name, func(t *testing.T) {
			config := policy.Policy{
				Mode:      test.mode,
				Overrides: []plan.Override{plan.AllowDelete},
				Access:    accessByContext,
			}
			actual := policy.EvaluatePlans([]*plan.Plan{test.plan}, config)[0]
			if actual.Verdict != test.verdict || actual.Reason != test.reason {
				t.Errorf(
					"verdict, reason = %d, %d, expected %d, %d",
					actual.Verdict,
					actual.Reason,
					test.verdict,
					test.reason,
				)
			}
		})
	}
}

func drawOverrides(t *rapid.T, label string) []plan.Override {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(overrides), 0, 3, rapid.ID).Draw(t, label)
}

func drawPlan(t *rapid.T) *plan.Plan {
	contextNames := []string{"writable", "writable", "writable", "read-only", "snapshot", "demo", "unlisted"}
	p := newPlan(rapid.SampledFrom(contextNames).Draw(t, "context"), drawOverrides(t, "guards")...)
	switch rapid.IntRange(0, 5).Draw(t, "state") {
	case 4:
		p.Refusal = "refused"
		p.RequiresUser = rapid.Bool().Draw(t, "requiresUser")
	case 5:
		p.NoOpReason = "no-op"
	}
	return p
}

func TestEvaluatePlans_NeverBypassesGuardOrAccess(t *testing.T) {
	verdictCounts := map[policy.Verdict]int{}
	proptest.Check(t, func(t *rapid.T) {
		plans := rapid.SliceOfN(rapid.Custom(drawPlan), 1, 4).Draw(t, "plans")
		// 4 is no valid Mode.
		mode := policy.Mode(rapid.IntRange(0, 4).Draw(t, "mode"))
		config := policy.Policy{Mode: mode, Overrides: drawOverrides(t, "overrides"), Access: accessByContext}
		decisions := policy.EvaluatePlans(plans, config)
		for i, p := range plans {
			isGuarded := slices.ContainsFunc(p.Guards, func(guard plan.Guard) bool {
				return !slices.Contains(config.Overrides, guard.Override)
			})
			isExecutable := p.IsRunnable() && p.Release.ID.Context == "writable"
			expected := policy.Skip
			if isExecutable && mode == policy.AssumeYes && !isGuarded {
				expected = policy.Run
			} else if isExecutable && mode == policy.Interactive && (!isGuarded || len(plans) == 1) {
				expected = policy.Confirm
			}
			actual := decisions[i]
			verdictCounts[actual.Verdict]++
			if actual.Verdict != expected || !slices.Contains(policy.SelectPlans(decisions, expected), p) {
				t.Fatalf("decisions[%d] = %+v, expected verdict %d", i, actual, expected)
			}
			if (actual.Reason == policy.NotSkipped) == (expected == policy.Skip) {
				t.Fatalf("decisions[%d] has verdict %d with reason %d", i, actual.Verdict, actual.Reason)
			}
			if actual.RequiresName() != (expected == policy.Confirm && isGuarded) {
				t.Fatalf("decisions[%d].RequiresName() = %t with guards %v", i, actual.RequiresName(), actual.Guards)
			}
			if actual.IsEligible() != (p.IsRunnable() && !isGuarded) {
				t.Fatalf("decisions[%d].IsEligible() = %t for plan %+v", i, actual.IsEligible(), p)
			}
		}
	})
	if len(verdictCounts) != 3 {
		t.Errorf("verdictCounts = %v, expected all three verdicts", verdictCounts)
	}
}

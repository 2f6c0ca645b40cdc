package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/modeltest"
	"hrtop/model/plan"
)

func formatSteps(p *plan.Plan) (steps []string) {
	for _, step := range p.Steps {
		steps = append(steps, step.String())
	}
	return steps
}

func TestMake_OrdersStepsFromGitToRelease(t *testing.T) {
	release := modeltest.NewHealthyFixture("api").WithChartVersion("1.0.0").
		WithGitSource(
			modeltest.NewGitRepository(1, time.Hour),
			modeltest.NewKustomization("apps", 1).WithParent("root"),
			modeltest.NewKustomization("root", 1),
		).DiagnoseRelease()
	p := makePlan(plan.Request{Action: model.WithSource}, newPlanInput(release))
	expected := []string{
		"GitRepository shop/fleet",
		"Kustomization shop/root",
		"Kustomization shop/apps",
		"HelmRepository",
		"HelmChart",
		"Request a reconcile",
	}
	if !slices.EqualFunc(formatSteps(p), expected, strings.Contains) || !p.Prediction.PossibleOps.Has(flux.Upgrade) {
		t.Errorf("steps = %q, predicted behavior = %q", formatSteps(p), p.PredictedBehavior)
	}
}

func TestEvaluateOutcome_FailsOnSkippedStage(t *testing.T) {
	git := modeltest.NewGitRepository(1, time.Hour)
	for name, test := range map[string]struct {
		kustomization modeltest.Kustomization
		denied        []model.Ref
		expected      plan.Result
	}{
		"suspended":         {modeltest.NewKustomization("apps", 1).WithSuspend(), nil, plan.Failed},
		"may not fetch":     {modeltest.NewKustomization("apps", 1), []model.Ref{git.Ref()}, plan.Failed},
		"its parent unseen": {modeltest.NewKustomization("apps", 1).WithParent("elsewhere"), nil, plan.Succeeded},
	} {
		release := modeltest.NewHealthyFixture("api").WithChartVersion("1.0.0").WithGitSource(git, test.kustomization).
			DiagnoseRelease()
		p := makePlan(
			plan.Request{Action: model.WithSource},
			planInput{release: release, cluster: fakeCluster{deniedObjects: test.denied}},
		)
		outcome, isFinal := p.EvaluateOutcome(plan.ExecutionState{Generation: 1}, release)
		if !isFinal || outcome.Result != test.expected || !outcome.Partial {
			t.Errorf("%s: outcome = %+v", name, outcome)
		}
	}
}

func TestMake_PrependsCommitStepsOnlyForRemedy(t *testing.T) {
	release := modeltest.NewHealthyFixture("api").
		WithStalledUpgrade(
			"timeout",
		).WithGitSource(modeltest.NewGitRepository(1, time.Hour), modeltest.NewKustomization("apps", 1)).
		DiagnoseRelease()
	for remedy, expected := range map[bool][]string{
		true: {"GitRepository", "any new commit", "resets"}, false: {"resets"},
	} {
		p := makePlan(plan.Request{Action: model.Reset, Remedy: remedy}, newPlanInput(release))
		if !slices.EqualFunc(formatSteps(p), expected, strings.Contains) {
			t.Errorf("Remedy = %v: steps = %q", remedy, formatSteps(p))
		}
	}
}

func newGitFixture() *releaseFixture {
	return newHealthyFixture().WithGitSource(
		modeltest.NewGitRepository(1, time.Hour), modeltest.NewKustomization("apps", 1),
	)
}

func TestMake_ApplyPushRequestsNoReconcile(t *testing.T) {
	p := planAction(newGitFixture(), model.ApplyPush)
	expected := []string{"GitRepository", "has applied any new commit", "HelmRepository", "HelmChart"}
	if actual := formatSteps(p); !slices.EqualFunc(actual, expected, strings.Contains) || !p.ToleratesSpecChange() {
		t.Errorf("steps = %q, expected %q", actual, expected)
	}
	refusal := planAction(newHealthyFixture(), model.ApplyPush).Refusal
	if !strings.Contains(refusal, "No Kustomization") {
		t.Errorf("refusal without a Kustomization = %q", refusal)
	}
}

func TestMake_ReplansForceAfterCommit(t *testing.T) {
	p := makePlan(plan.Request{Action: model.WithSource, Force: true}, newPlanInput(newGitFixture().DiagnoseRelease()))
	if p.ToleratesSpecChange() || p.GetRequestAfterCommit().Action != model.Force {
		t.Errorf("tolerates a spec change = %t, next request = %+v", p.ToleratesSpecChange(), p.GetRequestAfterCommit())
	}
}

func TestMake_GuardsResumeOfRolledBackSpecWithoutFetch(t *testing.T) {
	for _, isDenied := range []bool{false, true} {
		s := newGitFixture().WithRecord(2, model.Deployed, "Helm", time.Hour).WithSuspend(true)
		s.Records[1].Summary.SetDescription("Rollback to 1")
		var cluster fakeCluster
		if isDenied {
			cluster.deniedObjects = []model.Ref{modeltest.NewGitRepository(1, 0).Ref()}
		}
		p := makePlan(plan.Request{Action: model.Resume}, planInput{release: s.DiagnoseRelease(), cluster: cluster})
		isGuarded := len(p.ListUnmetGuards([]plan.Override{plan.AllowOverwrite})) < len(p.Guards)
		if !p.IsRunnable() || isGuarded != isDenied {
			t.Errorf("isDenied = %t: guards = %v, steps = %q", isDenied, p.Guards, formatSteps(p))
		}
	}
}

package report_test

import (
	"testing"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/kube/watch"
	"hrtop/model/changeset"
	"hrtop/model/plan"
	"hrtop/model/policy"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

func newMixedPlans() []*plan.Plan {
	steps := []plan.Step{plan.RequestReconcile{}}
	guards := []plan.Guard{{Override: plan.AllowRunning, Risk: "It runs."}}
	return []*plan.Plan{
		{Release: newHealthyRelease("plain"), Steps: steps},
		{Release: newHealthyRelease("refused"), Refusal: "It is being deleted."},
		{Release: newHealthyRelease("no-op"), NoOpReason: "It is not suspended."},
		{Release: newHealthyRelease("guarded"), Steps: steps, Guards: guards},
	}
}

// newRecordedSet returns a Set with an empty recording for each context name.
func newRecordedSet(t *testing.T, contextNames ...string) *clusterset.Set {
	var clusters []*clusterset.Cluster
	for _, name := range contextNames {
		clusters = append(
			clusters,
			clusterset.NewRecordedCluster(t.Context(), &watch.Recording{Name: name}, watch.Scope{}),
		)
	}
	return clusterset.NewSet(t.Context(), clusterset.Options{}, clusters...)
}

// formatPlans calls FormatDecisions for plans in the recorded context "prod".
func formatPlans(t *testing.T, plans []*plan.Plan, width int) []text.Line {
	for _, p := range plans {
		p.Release.ID.Context = "prod"
	}
	return report.FormatDecisions(newRecordedSet(t, "prod"), policy.EvaluatePlans(plans, policy.Policy{}), width)
}

func TestFormatDecisions_ExplainsEachSkippedRelease(t *testing.T) {
	assertTextEqual(t, joinLines(formatPlans(t, newMixedPlans(), 100)), `
Cluster  prod
Releases 1 to act on, 3 skipped

Release  shop/plain  v1 Ready  ·  v1 deployed
Steps    1. Request a reconcile

Skipped  shop/refused: It is being deleted.
         shop/no-op: It is not suspended.
         shop/guarded: It runs. Act on it alone, or pass --even-if-running.
`)
}

func TestFormatDecisions_PrintsSharedStepsOnce(t *testing.T) {
	newUpgradePlan := func(name, version string, failures ...string) *plan.Plan {
		preview := &changeset.Preview{Failures: failures}
		preview.From.Chart = name
		preview.From.Version = "1.0.0"
		preview.To.Chart = name
		preview.To.Version = version
		return &plan.Plan{
			Release:           newHealthyRelease(name),
			Steps:             []plan.Step{plan.RequestReconcile{}},
			PredictedBehavior: "Flux upgrades.",
			Preview:           preview,
		}
	}
	idle := newMixedPlans()[0]
	idle.PredictedBehavior = "Flux finds nothing to do."
	plans := []*plan.Plan{newUpgradePlan("api", "1.1.0"), idle, newUpgradePlan("web", "2.0.0", "a template")}
	assertTextEqual(t, joinLines(formatPlans(t, plans, 100)), `
Cluster  prod
Releases 3 to act on, 0 skipped
Steps    1. Request a reconcile

Each of  shop/api  v1 Ready  ·  v1 deployed
           api 1.0.0 → 1.1.0
         shop/web  v1 Ready  ·  v1 deployed
           web 1.0.0 → 2.0.0
           Fails: a template
Then     Flux upgrades.

Release  shop/plain  v1 Ready  ·  v1 deployed
Then     Flux finds nothing to do.
`)
}

func TestFormatOutcome_MarksOnlySuccess(t *testing.T) {
	for result, icon := range map[plan.Result]string{plan.Succeeded: "✔", plan.Failed: "✖", plan.Errored: "✖"} {
		assertTextEqual(
			t,
			joinLines(report.FormatOutcome(newMixedPlans()[0], plan.Outcome{Result: result, Text: "So."}, 80)),
			icon+" shop/plain: So.\n",
		)
	}
}

func TestFormatDecisions_SkipsUnwritableClusters(t *testing.T) {
	var plans []*plan.Plan
	for _, contextName := range []string{"prod", "staging", "file", "demo"} {
		p := newMixedPlans()[0]
		p.Release.ID.Context = contextName
		plans = append(plans, p)
	}
	access := map[string]policy.Access{"prod": policy.ReadWrite, "file": policy.Snapshot, "demo": policy.Demo}
	decisions := policy.EvaluatePlans(plans, policy.Policy{Mode: policy.Interactive, Access: access})
	assertTextEqual(t, joinLines(
		report.FormatDecisions(newRecordedSet(t, "prod", "staging", "file", "demo"), decisions, 100),
	), `
Order    One cluster after another. The first failure stops the rest.

Cluster  prod
Releases 1 to act on, 0 skipped

Release  shop/plain  v1 Ready  ·  v1 deployed
Steps    1. Request a reconcile

Cluster  staging
Skipped  1 release: hrtop is read-only here, so nothing is changed.

Cluster  file
Skipped  1 release: This is a file, so nothing is changed.

Cluster  demo
Skipped  1 release: This is a recording, so nothing is changed. make sandbox runs the live one.
`)
}

func TestFormatDecisions_NamesLiveServerOnce(t *testing.T) {
	client := kubetest.Start(t, "short-history").NewClient()
	set := clusterset.NewSet(
		t.Context(),
		clusterset.Options{},
		clusterset.NewCluster(t.Context(), client, watch.Scope{}),
	)
	plans := newMixedPlans()
	for _, p := range plans {
		p.Release.ID.Context = client.Context
	}
	lines := report.FormatDecisions(set, policy.EvaluatePlans(plans, policy.Policy{}), 80)
	assertTextEqual(t, joinLines(lines[:2]), "Cluster  fixture  "+client.Server+"\nReleases 1 to act on, 3 skipped\n")
}

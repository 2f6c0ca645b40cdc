package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/modeltest"
	"hrtop/model/plan"
)

func planAction(s *releaseFixture, action model.Action) *plan.Plan {
	return makePlan(plan.Request{Action: action}, newPlanInput(s.DiagnoseRelease()))
}

func markTerminating(s *releaseFixture) {
	s.HelmRelease.Meta.DeletionTimestamp = modeltest.Now.Add(-time.Second)
}

func useLegacyAPI(s *releaseFixture) {
	s.RelatedObjects = s.RelatedObjects[:2]
	s.HelmRelease.APIVersion = "helm.toolkit.fluxcd.io/v2beta1"
	status := &s.HelmRelease.Status
	status.LastAttemptedGeneration = 0
	status.History = nil
	status.LastReleaseRevision = 1
	status.LastAppliedRevision = "1.0.0"
}

func newLockedFixture() *releaseFixture {
	return newHealthyFixture().WithRecord(2, model.PendingUpgrade, "Helm", 24*time.Hour)
}

func corruptNewestRecord(s *releaseFixture) {
	s.Records[len(s.Records)-1].Summary = &model.Summary{DecodeError: "not gzip"}
}

// getUpstreamSource and getChartSource return the sources that WithChartVersion adds.
func getUpstreamSource(s *releaseFixture) *model.Source { return s.RelatedObjects[0].Source }
func getChartSource(s *releaseFixture) *model.Source    { return s.RelatedObjects[1].Source }

func addMissingDependency(s *releaseFixture) {
	s.HelmRelease.Spec.DependsOn = []model.Dependency{{Name: "db"}}
	s.WithCondition(model.Ready, "False", "DependencyNotReady", "unable to get 'shop/db' dependency", time.Hour)
}

// summarizeStep returns the type and the target of step.
func summarizeStep(step plan.Step) string {
	switch step := step.(type) {
	case plan.FetchSource:
		return "fetch " + step.Link.Ref.Kind
	case plan.MarkFailed:
		return fmt.Sprint("fail v", step.Record.Revision)
	case plan.CopyRecord:
		return fmt.Sprint("copy v", step.Record.Revision)
	case plan.DeleteRecord:
		return fmt.Sprint("delete v", step.Record.Revision)
	case plan.HelmRollback:
		return fmt.Sprint("rollback v", step.Revision)
	}
	return map[plan.Step]string{
		plan.SetSuspended{}: "suspend", plan.SetSuspended{IsResetStep: true}: "suspend for reset",
		plan.SetSuspended{Reason: "rolled back to v1"}: "suspend for v1",
		plan.ClearSuspended{}:                          "resume", plan.AwaitSuspendAcknowledged{}: "await",
		plan.RequestReconcile{}: "reconcile", plan.RequestReconcile{Force: true}: "force",
		plan.RequestReconcile{Reset: true}: "reset",
	}[step]
}

func TestMake_BuildsStepsForEachAction(t *testing.T) {
	deployedV2 := func() *releaseFixture {
		return newHealthyFixture().WithRecord(2, model.Deployed, model.WriterFlux, time.Hour).
			WithSnapshot(2, model.Deployed)
	}
	for name, test := range map[string]struct {
		fixture *releaseFixture
		action  model.Action
		steps   string
	}{
		"suspend": {newHealthyFixture(), model.Suspend, "suspend"},
		"force":   {newHealthyFixture(), model.Force, "force"},
		"reset":   {newHealthyFixture(), model.Reset, "reset"},
		"reset on an old controller": {
			newHealthyFixture().With(useLegacyAPI), model.Reset, "suspend for reset, resume",
		},
		"reconcile during a deletion": {newHealthyFixture().With(markTerminating), model.Reconcile, "reconcile"},
		"the origin is fetched first": {
			newHealthyFixture(), model.WithSource, "fetch HelmRepository, fetch HelmChart, reconcile",
		},
		"an OCI address is not fetched": {
			newHealthyFixture().With(func(s *releaseFixture) { getUpstreamSource(s).Spec.Type = "oci" }),
			model.WithSource, "fetch HelmChart, reconcile",
		},
		"unlock":                    {newLockedFixture(), model.Unlock, "fail v2, reset"},
		"unlock keeps a suspension": {newLockedFixture().WithSuspend(true), model.Unlock, "fail v2"},
		"unlock and resume":         {newLockedFixture().WithSuspend(true), model.UnlockResume, "fail v2, resume"},
		"a corrupt newest record": {
			deployedV2().With(corruptNewestRecord), model.QuarantineRecord, "copy v2, delete v2, reset",
		},
		"the newest goes last": {
			newHealthyFixture().WithRecord(2, model.Uninstalled, "Helm", time.Hour), model.QuarantineRecord,
			"copy v1, copy v2, delete v1, delete v2, reset",
		},
		"roll back":                   {deployedV2(), model.RollBack, "suspend for v1, await, rollback v1"},
		"roll back, not acknowledged": {deployedV2().WithSuspend(false), model.RollBack, "await, rollback v1"},
		"roll back, acknowledged":     {deployedV2().WithSuspend(true), model.RollBack, "rollback v1"},
	} {
		p := planAction(test.fixture, test.action)
		var steps []string
		for _, step := range p.Steps {
			steps = append(steps, summarizeStep(step))
		}
		if actual := strings.Join(steps, ", "); actual != test.steps {
			t.Errorf("%s: actual %q, expected %q. %s", name, actual, test.steps, p.Refusal)
		}
	}
}

func TestMake_RefusesWithAlternative(t *testing.T) {
	changed := func(change func(*model.Release)) *model.Release {
		release := *newLockedFixture().DiagnoseRelease()
		change(&release)
		return &release
	}
	restrictedCluster := fakeCluster{
		evidence: flux.Evidence{Lookup: func(model.Key) (*model.HelmRelease, bool) { return nil, true }},
	}
	forbidden := model.Visibility{State: model.Unreadable, Reason: "no permission"}
	for name, test := range map[string]struct {
		release     *model.Release
		action      model.Action
		reason      string
		alternative model.Action
	}{
		"no HelmRelease": {
			changed(func(r *model.Release) { r.HelmRelease = nil }), model.Reconcile, "No HelmRelease", "",
		},
		"still loading": {
			changed(func(r *model.Release) { r.Visibility = model.Visibility{} }), model.Reconcile, "loading", "",
		},
		"unseen storage": {
			changed(func(r *model.Release) { r.Visibility = forbidden }), model.Unlock, "no permission", "",
		},
		"an unseen source": {
			changed(func(r *model.Release) { r.Chain[0].Visibility = forbidden }), model.WithSource, "no permission",
			model.Reconcile,
		},
		"suspend during a deletion": {
			newHealthyFixture().With(markTerminating).DiagnoseRelease(), model.Suspend, "orphan", "",
		},
		"force during a deletion": {
			newHealthyFixture().With(markTerminating).DiagnoseRelease(), model.Force, "being deleted", "",
		},
		"reset while suspended": {
			newHealthyFixture().WithSuspend(true).DiagnoseRelease(), model.Reset, "suspended", model.Resume,
		},
		"force on an old Flux": {
			newHealthyFixture().With(useLegacyAPI).DiagnoseRelease(), model.Force, "0.37", model.Reset,
		},
		"force while blocked": {
			newHealthyFixture().With(addMissingDependency).DiagnoseRelease(), model.Force, "shop/db", "",
		},
		"a missing source": {
			newHealthyFixture().With(func(s *releaseFixture) { s.RelatedObjects = s.RelatedObjects[1:] }).
				DiagnoseRelease(),
			model.WithSource,
			"does not exist", "",
		},
		"a suspended source": {
			newHealthyFixture().With(func(s *releaseFixture) { getChartSource(s).Spec.Suspend = true }).
				DiagnoseRelease(),
			model.WithSource, "HelmChart shop/shop-api is suspended", "",
		},
		"unlock with no lock": {newHealthyFixture().DiagnoseRelease(), model.Unlock, "not locked", ""},
		"unlock a corrupt record": {
			newLockedFixture().With(corruptNewestRecord).DiagnoseRelease(), model.Unlock, "does not decode",
			model.QuarantineRecord,
		},
		"unlock an unread record": {
			newLockedFixture().With(func(s *releaseFixture) { s.Records[1].Summary = nil }).DiagnoseRelease(),
			model.Unlock,
			"not been read", "",
		},
		"nothing to roll back to": {
			newHealthyFixture().DiagnoseRelease(), model.RollBack, "no earlier good revision", "",
		},
	} {
		p := makePlan(plan.Request{Action: test.action}, planInput{release: test.release, cluster: restrictedCluster})
		if p.IsRunnable() || !strings.Contains(p.Refusal, test.reason) || p.Alternative != test.alternative ||
			len(p.Steps) > 0 {
			t.Errorf("%s: refusal = %q, alternative = %q, steps = %v", name, p.Refusal, p.Alternative, p.Steps)
		}
	}
}

func TestSelectRemedy_SkipsAttemptedActions(t *testing.T) {
	for name, test := range map[string]struct {
		code                       model.Code
		severity                   model.Severity
		remedy                     model.Action
		attempted                  []model.Action
		attended, unattendedAction model.Action
	}{
		"a plain remedy": {
			model.RetriesExhausted, model.Critical, model.Reset, nil, model.Reset, model.Reset,
		},
		"is not tried twice": {
			model.RetriesExhausted, model.Critical, model.Reset, []model.Action{model.Reset}, "", "",
		},
		"advice only": {model.ValuesMissing, model.Critical, "", nil, "", ""},
		"a stale status": {
			model.StatusStale, model.Warning, model.Reconcile, nil, model.Reconcile, model.Reconcile,
		},
		"is forced next": {
			model.StatusStale, model.Warning, model.Reconcile, []model.Action{model.Reconcile}, model.Force,
			model.Force,
		},
		"and then given up": {
			model.StatusStale, model.Warning, model.Reconcile, []model.Action{model.Reconcile, model.Force}, "", "",
		},
		"a lock under a suspension": {
			model.Locked, model.Critical, model.UnlockResume, nil, model.UnlockResume, model.Unlock,
		},
		"someone's suspension":       {model.Suspended, model.Info, model.Resume, nil, model.Resume, ""},
		"a reset that was cut short": {model.Suspended, model.Warning, model.Resume, nil, model.Resume, model.Resume},
	} {
		release := &model.Release{
			Findings: []model.Finding{
				{Code: test.code, Severity: test.severity, Remedy: model.Remedy{Action: test.remedy}},
			},
		}
		if test.code == model.Suspended && test.severity == model.Warning {
			release.Findings[0].Failure.Kind = model.ResetInterrupted
		}
		attended, _ := plan.SelectRemedy(release, true, test.attempted)
		unattendedAction, reason := plan.SelectRemedy(release, false, test.attempted)
		if attended != test.attended || unattendedAction != test.unattendedAction ||
			(reason == "") != (unattendedAction != "") {
			t.Errorf("%s: attended = %q, unattended = %q, reason = %q", name, attended, unattendedAction, reason)
		}
		if expected := test.attended != "" &&
			test.unattendedAction == ""; test.attempted == nil &&
			plan.RequiresUserDecision(release) != expected {
			t.Errorf("%s: RequiresUserDecision != %t", name, expected)
		}
	}
}

func TestComputePrerequisites_OrdersOnlyReconciles(t *testing.T) {
	newNamedPlan := func(name string, step plan.Step) *plan.Plan {
		return &plan.Plan{Release: &model.Release{ID: model.ID{Key: model.Key{Name: name}}}, Steps: []plan.Step{step}}
	}
	plans := []*plan.Plan{
		newNamedPlan("web", plan.RequestReconcile{}),
		newNamedPlan("api", plan.SetSuspended{}),
		newNamedPlan("db", plan.ClearSuspended{}),
	}
	dependencyKeys := map[string][]model.Key{"web": {{Name: "api"}, {Name: "db"}}, "api": {{Name: "db"}}}
	after := plan.ComputePrerequisites(plans, func(key model.Key) []model.Key { return dependencyKeys[key.Name] })
	if !slices.EqualFunc(after, [][]int{{2}, nil, nil}, slices.Equal) {
		t.Errorf("prerequisites = %v", after)
	}
}

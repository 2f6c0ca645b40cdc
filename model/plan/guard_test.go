package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/modeltest"
	"hrtop/model/plan"
	"hrtop/model/proptest"
)

type releaseFixture = modeltest.Fixture

func newHealthyFixture() *releaseFixture {
	return modeltest.NewHealthyFixture("api").WithChartVersion("1.0.0").
		WithController(model.Controller{Version: model.NewVersion(1, 7)})
}

func enableInstallRetries(s *releaseFixture) { s.HelmRelease.Spec.Install.Remediation.Retries = 3 }
func enableUpgradeRetries(s *releaseFixture) { s.HelmRelease.Spec.Upgrade.Remediation.Retries = 3 }
func deleteRecords(s *releaseFixture)        { s.WithEmptyInventory().Records = nil }
func clearReleaseHistory(s *releaseFixture) {
	s.Records = nil
	s.HelmRelease.Status = model.ReleaseStatus{}
}

func setUninstallStrategy(s *releaseFixture) {
	s.HelmRelease.Spec.Upgrade.Remediation = model.Remediation{Retries: 1, Strategy: "uninstall"}
}

func addUpgradeHook(s *releaseFixture) {
	s.Records[1].Summary.Hooks = []model.Hook{{Events: []string{"pre-upgrade"}}}
}

func TestMake_AddsGuards(t *testing.T) {
	const day = 24 * time.Hour
	service := newObject("Service", "api")
	runningHook := newObject("Job", "migrate")
	runningHook.Hook, runningHook.Running = true, true
	newManualFixture := func(status model.Status, age time.Duration) *releaseFixture {
		return newHealthyFixture().WithRecord(2, status, "Helm", age)
	}
	withSecondRevision := func(objects ...model.Object) fakeCluster {
		return fakeCluster{revisions: map[int]plan.Objects{2: newCompleteObjects(objects...)}}
	}
	for name, test := range map[string]struct {
		fixture *releaseFixture
		action  model.Action
		cluster fakeCluster
		// guard is a substring of the only expected guard, or empty if none is expected.
		guard string
	}{
		"in sync, whatever the remediation": {
			newHealthyFixture().With(enableInstallRetries).With(setUninstallStrategy), model.Reconcile, fakeCluster{},
			"",
		},
		"an upgrade that may uninstall": {
			newHealthyFixture().With(setUninstallStrategy), model.Force, fakeCluster{},
			"strategy is uninstall. At stake: ConfigMap shop/api.",
		},
		"but nothing is live": {
			newHealthyFixture().With(setUninstallStrategy), model.Force,
			fakeCluster{revisions: map[int]plan.Objects{1: newCompleteObjects()}}, "",
		},
		"an install over live objects": {
			newHealthyFixture().With(enableInstallRetries).With(deleteRecords), model.Reconcile,
			fakeCluster{inventory: newCompleteObjects(configMap)}, "install over live objects",
		},
		"which cannot be read": {
			newHealthyFixture().With(enableInstallRetries).With(deleteRecords), model.Reconcile, fakeCluster{},
			"Nothing shows whether",
		},
		"which are gone": {
			newHealthyFixture().With(enableInstallRetries).With(deleteRecords), model.Reconcile,
			fakeCluster{inventory: newCompleteObjects()}, "",
		},
		"a first install beside an object": {
			newHealthyFixture().With(enableInstallRetries).With(clearReleaseHistory).WithSuspend(true), model.Resume,
			fakeCluster{adoptableObjects: newCompleteObjects(service)}, "At stake: Service shop/api.",
		},
		"in an empty namespace": {
			newHealthyFixture().With(enableInstallRetries).With(clearReleaseHistory).WithSuspend(true), model.Resume,
			fakeCluster{adoptableObjects: newCompleteObjects()}, "",
		},
		"an upgrade with a name collision": {
			newHealthyFixture().With(enableUpgradeRetries).WithChartVersion("2.0.0"), model.Reconcile,
			fakeCluster{nameCollisions: []model.Object{service}}, "its rollback deletes that object",
		},
		"name collisions cannot be listed": {
			newHealthyFixture().With(enableUpgradeRetries).WithChartVersion("2.0.0"), model.Reconcile,
			fakeCluster{isListFailing: true}, "its rollback deletes that object",
		},
		"an object added by hand": {
			newManualFixture(model.Deployed, day), model.Reconcile, withSecondRevision(configMap, service),
			"the manual v2 added",
		},
		"a rollback that drops an object": {
			newManualFixture(model.Deployed, day), model.RollBack, withSecondRevision(configMap, service),
			"deletes the objects that v1 lacks",
		},
		"a shared release": {
			newHealthyFixture(), model.Force, fakeCluster{conflicts: []model.Key{{Namespace: "other", Name: "api"}}},
			"HelmRelease other/api",
		},
		"a lock of an hour": {
			newManualFixture(model.PendingUpgrade, time.Hour), model.Unlock, fakeCluster{},
			"nothing shows that its process is gone",
		},
		"a lock of a day": {
			newManualFixture(model.PendingUpgrade, day).With(addUpgradeHook), model.Unlock, fakeCluster{}, "",
		},
		"whose hook still runs": {
			newManualFixture(model.PendingUpgrade, day).With(addUpgradeHook), model.Reconcile,
			withSecondRevision(configMap, runningHook), "Job shop/migrate",
		},
		"a gate that cancels": {
			newHealthyFixture().WithController(model.Controller{CancelsHealthCheck: true}).
				WithRunningAction("upgrade", time.Second).
				WithRecord(2, model.PendingUpgrade, model.WriterFlux, time.Second),
			model.Suspend, fakeCluster{}, "This cancels the running upgrade",
		},
	} {
		p := makePlan(
			plan.Request{Action: test.action},
			planInput{release: test.fixture.DiagnoseRelease(), cluster: test.cluster},
		)
		if !p.IsRunnable() || len(p.Guards) != min(1, len(test.guard)) ||
			(test.guard != "" && !strings.Contains(p.Guards[0].String(), test.guard)) {
			t.Errorf("%s: expected guard %q, guards = %v, refusal = %q", name, test.guard, p.Guards, p.Refusal)
		}
	}
}

func TestMake_GuardsUnreadableStorage(t *testing.T) {
	release := *newHealthyFixture().With(enableInstallRetries).DiagnoseRelease()
	release.Records = nil
	release.Visibility = model.Visibility{State: model.Unreadable, Reason: "no permission"}
	p := makePlan(plan.Request{Action: model.Reconcile}, newPlanInput(&release))
	if len(p.ListUnmetGuards([]plan.Override{plan.AllowRunning})) != 1 ||
		len(p.ListUnmetGuards([]plan.Override{plan.AllowUninstall})) != 1 ||
		!slices.Contains(p.UnknownInputs, "Helm's records") {
		t.Errorf("guards = %v, unknowns = %q", p.Guards, p.UnknownInputs)
	}
}

func TestMake_RefusesUnattendedRevert(t *testing.T) {
	withEdit := func(edit model.FieldEdit) fakeCluster {
		deployment := newObject("Deployment", "api")
		deployment.Edits = []model.FieldEdit{edit}
		return fakeCluster{revisions: map[int]plan.Objects{1: newCompleteObjects(deployment)}}
	}
	manualEdit := withEdit(model.FieldEdit{Path: "/spec/replicas", Live: "6", Desired: "1", Manager: "kubectl"})
	autoscaled := withEdit(model.FieldEdit{Path: "/spec/replicas", Live: "6", Desired: "1", Autoscaled: true})
	for name, test := range map[string]struct {
		fixture   *releaseFixture
		action    model.Action
		cluster   fakeCluster
		isRefused bool
	}{
		"an edit, and no upgrade": {newHealthyFixture(), model.Reconcile, manualEdit, false},
		"an edit, and an upgrade": {
			newHealthyFixture().WithChartVersion("2.0.0"), model.Reconcile, manualEdit, true,
		},
		"an autoscaler, and a due upgrade": {
			newHealthyFixture().WithChartVersion("2.0.0"), model.Reconcile, autoscaled, false,
		},
		"an autoscaler, and a force": {newHealthyFixture(), model.Force, autoscaled, true},
		"a revision by hand": {
			newHealthyFixture().WithRecord(2, model.Deployed, "Helm", time.Hour).WithSuspend(true), model.Resume,
			fakeCluster{}, true,
		},
		"one that failed": {
			newHealthyFixture().WithRecord(2, model.Failed, "Helm", time.Hour), model.Reconcile, fakeCluster{}, false,
		},
	} {
		facts := planInput{release: test.fixture.DiagnoseRelease(), cluster: test.cluster}
		attendedPlan := makePlan(plan.Request{Action: test.action}, facts)
		unattendedPlan := makePlan(plan.Request{Action: test.action, Unattended: true}, facts)
		if !attendedPlan.IsRunnable() || unattendedPlan.RequiresUser != test.isRefused ||
			(len(attendedPlan.RevertedChanges) > 0) != test.isRefused {
			t.Errorf("%s: reverts = %q, unattended refusal = %q",
				name, attendedPlan.RevertedChanges, unattendedPlan.Refusal)
		}
	}
}

func TestMake_GuardsEveryUninstallAndUnlock(t *testing.T) {
	guardedCount := 0
	proptest.Check(t, func(t *rapid.T) {
		release := drawRelease(
			t,
			rapid.SampledFrom(
				[]func(*releaseFixture){
					enableInstallRetries,
					setUninstallStrategy,
					func(s *releaseFixture) { s.HelmRelease.Spec.ReleaseName = "other" },
				},
			).Draw(
				t,
				"spec",
			),
		)
		for _, action := range actions {
			p := makePlan(plan.Request{Action: action, Revision: 1}, newPlanInput(release))
			if p.Prediction == nil {
				continue
			}
			hasGuard := func(override plan.Override) bool {
				return len(p.ListUnmetGuards([]plan.Override{override})) < len(p.Guards)
			}
			if p.Prediction.PossibleOps.Has(flux.Uninstall) {
				guardedCount++
				if !hasGuard(plan.AllowUninstall) {
					t.Fatalf("%s may uninstall without a guard; guards = %v", action, p.Guards)
				}
			}
			if p.Prediction.PossibleOps.Has(flux.Unlock) && release.GetNewestRecord().Status().IsInProgress() &&
				release.GetNewestRecord().Writer != model.WriterFlux &&
				!hasGuard(plan.AllowRunning) {
				t.Fatalf("%s unlocks a recent pending record without a guard; guards = %v", action, p.Guards)
			}
		}
	})
	if guardedCount == 0 {
		t.Error("no generated plan predicts an uninstall")
	}
}

func TestCheckFreshPlan_RejectsNewGuard(t *testing.T) {
	force := func(s *releaseFixture, objects ...model.Object) *plan.Plan {
		return makePlan(
			plan.Request{Action: model.Force},
			planInput{
				release: s.DiagnoseRelease(),
				cluster: fakeCluster{revisions: map[int]plan.Objects{1: newCompleteObjects(objects...)}},
			},
		)
	}
	newUninstallFixture := func() *releaseFixture { return newHealthyFixture().With(setUninstallStrategy) }
	for name, test := range map[string]struct {
		displayedPlan, fresh *plan.Plan
		expectedFresh        bool
	}{
		"the same":         {force(newUninstallFixture(), configMap), force(newUninstallFixture(), configMap), true},
		"a guard has gone": {force(newUninstallFixture(), configMap), force(newHealthyFixture(), configMap), true},
		"a new guard":      {force(newHealthyFixture(), configMap), force(newUninstallFixture(), configMap), false},
		"more at stake": {
			force(newUninstallFixture(), configMap),
			force(newUninstallFixture(), configMap, newObject("Service", "api")), false,
		},
		"now refused": {force(newHealthyFixture()), force(newHealthyFixture().WithSuspend(true)), false},
	} {
		if err := test.displayedPlan.CheckFreshPlan(test.fresh); (err == nil) != test.expectedFresh {
			t.Errorf("%s: err = %v", name, err)
		}
	}
}

func TestMake_RollbackPreservesApplyMethodAndHooks(t *testing.T) {
	for expected, change := range map[string]func(*releaseFixture){
		"--server-side=false --":                  func(*releaseFixture) {},
		"--server-side=true --force-conflicts --": func(s *releaseFixture) { s.Records[1].Summary.ServerSide = true },
		"--no-hooks --server-side=false --": func(s *releaseFixture) {
			s.HelmRelease.Spec.Rollback.DisableHooks = true
		},
	} {
		release := newHealthyFixture().WithRecord(2, model.Deployed, model.WriterFlux, time.Hour).
			WithSnapshot(
				2,
				model.Deployed,
			).With(change).
			DiagnoseRelease()
		p := makePlan(plan.Request{Action: model.RollBack, Revision: 1}, newPlanInput(release))
		actual := strings.Join(p.EquivalentCommands[1].Arguments, " ")
		if !strings.Contains(actual, "--timeout 6h "+expected) {
			t.Errorf("expected %q in arguments %q", expected, actual)
		}
	}
}

package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/modeltest"
	"hrtop/model/plan"
	"hrtop/model/proptest"
)

var actions = []model.Action{
	model.QuarantineRecord,
	model.Suspend,
	model.Resume,
	model.Reconcile,
	model.Force,
	model.WithSource,
	model.Reset,
	model.Unlock,
	model.UnlockResume,
	model.RollBack,
}

func drawRelease(t *rapid.T, changes ...func(*modeltest.Fixture)) *model.Release {
	s := modeltest.NewHealthyFixture("api")
	s.Records = nil
	statuses := []model.Status{
		model.Uninstalled,
		model.Deployed,
		model.Superseded,
		model.Failed,
		model.PendingUpgrade,
		model.PendingRollback,
		model.Uninstalling,
	}
	for i := range rapid.IntRange(0, 4).Draw(t, "records") {
		s.WithRecord(
			i+1,
			rapid.SampledFrom(statuses).Draw(t, "status"),
			rapid.SampledFrom([]string{model.WriterFlux, "Helm"}).Draw(t, "writer"),
			rapid.SampledFrom([]time.Duration{time.Minute, time.Hour}).Draw(t, "age"),
		)
		if rapid.IntRange(0, 3).Draw(t, "corrupt") == 3 {
			s.Records[i].Summary = &model.Summary{DecodeError: "not gzip"}
		}
	}
	if rapid.Bool().Draw(t, "suspended") {
		s.WithSuspend(true)
	}
	for _, change := range changes {
		change(s)
	}
	return s.DiagnoseRelease()
}

func TestMake_CopiesRecordBeforeDeletion(t *testing.T) {
	deletions := 0
	proptest.Check(t, func(t *rapid.T) {
		release := drawRelease(t)
		for _, action := range actions {
			p := makePlan(plan.Request{Action: action, Revision: 1}, newPlanInput(release))
			for i, step := range p.Steps {
				deletion, isDeletion := step.(plan.DeleteRecord)
				if !isDeletion {
					continue
				}
				deletions++
				if action != model.QuarantineRecord ||
					!slices.Contains(p.Steps[:i], plan.Step(plan.CopyRecord(deletion))) {
					t.Fatalf("%s deletes v%d without a copy: %v", action, deletion.Record.Revision, p.Steps)
				}
				if !deletion.Record.IsCorrupt() && release.GetNewestRecord().Status() != model.Uninstalled {
					t.Fatalf("plan deletes the valid record v%d of an installed release", deletion.Record.Revision)
				}
			}
		}
	})
	if deletions == 0 {
		t.Error("no generated plan deletes a record")
	}
}

func TestSelectRemedy_UnattendedNeverResumesOrReverts(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		release := drawRelease(t)
		action, _ := plan.SelectRemedy(release, false, nil)
		if action == "" {
			return
		}
		p := makePlan(plan.Request{Action: action, Unattended: true}, newPlanInput(release))
		if slices.Contains(p.Steps, plan.Step(plan.ClearSuspended{})) {
			t.Fatalf("unattended %s resumes the release", action)
		}
		newest := release.GetNewestRecord()
		if newest != nil && newest.Revision > 1 && newest.IsManual() && newest.IsRollback() &&
			p.TriggersReconcile() {
			t.Fatalf("unattended %s reverts a manual rollback", action)
		}
	})
}

func TestSelectRemedy_SkipsResumeAfterSuspend(t *testing.T) {
	release := modeltest.NewHealthyFixture("api").
		WithCondition(
			model.Ready,
			"False",
			"UpgradeFailed",
			"timed out waiting",
			time.Hour,
		).WithSuspend(true).
		DiagnoseRelease()
	if action, _ := plan.SelectRemedy(release, true, nil); action != model.Resume {
		t.Fatalf("action = %q, expected resume", action)
	}
	if action, _ := plan.SelectRemedy(release, true, []model.Action{model.Suspend}); action != "" {
		t.Errorf("action after a suspend = %q, expected none", action)
	}
}

func TestMake_ResetAfterRollbackPredictsUpgrade(t *testing.T) {
	release := modeltest.NewHealthyFixture("api").
		WithCondition(model.Ready, "False", "RollbackSucceeded", "", time.Hour).
		WithCondition(model.Remediated, "True", "RollbackSucceeded", "", time.Hour).
		WithCondition(model.Stalled, "True", "RetriesExceeded", "", time.Hour).
		With(
			func(s *modeltest.Fixture) {
				s.HelmRelease.Status.LastAttemptedRevision = "1.1.0"
				s.WithChartVersion("1.1.0")
			},
		).DiagnoseRelease()
	p := makePlan(plan.Request{Action: model.Reset}, newPlanInput(release))
	if !strings.HasPrefix(p.PredictedBehavior, "Flux upgrades to the declared state.") {
		t.Errorf("unexpected value %q", p.PredictedBehavior)
	}
}

func TestComputePrerequisites_IsAcyclicAndTransitive(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		const releases = 7
		acyclic := rapid.Bool().Draw(t, "acyclic")
		key := func(i int) model.Key { return model.Key{Namespace: modeltest.Namespace, Name: fmt.Sprint("app-", i)} }
		dependsOn := map[model.Key][]model.Key{}
		for i := range releases {
			for _, dependencyIndex := range rapid.SliceOfN(rapid.IntRange(0, releases-1), 0, 3).Draw(t, "dependsOn") {
				if !acyclic || dependencyIndex < i {
					dependsOn[key(i)] = append(dependsOn[key(i)], key(dependencyIndex))
				}
			}
		}
		var plans []*plan.Plan
		indexes := rapid.SliceOfNDistinct(rapid.IntRange(0, releases-1), 1, releases, rapid.ID).Draw(t, "indexes")
		for _, i := range indexes {
			plans = append(
				plans,
				makePlan(
					plan.Request{Action: model.Reconcile},
					newPlanInput(modeltest.NewHealthyFixture(key(i).Name).DiagnoseRelease()),
				),
			)
		}

		listDependencies := func(key model.Key) []model.Key { return dependsOn[key] }
		after := plan.ComputePrerequisites(plans, listDependencies)
		for i, p := range plans {
			prerequisites := findReachable(i, func(i int) []int { return after[i] })
			dependencyKeys := findReachable(p.Release.ID.Key, listDependencies)
			if prerequisites[i] {
				t.Fatalf("%s is its own prerequisite: %v", p.Release.ID, after)
			}
			for j, other := range plans {
				if isDependency := dependencyKeys[other.Release.ID.Key]; (prerequisites[j] && !isDependency) ||
					(acyclic && isDependency && !prerequisites[j]) {
					t.Fatalf(
						"%s depends on %s = %t, has it as a prerequisite = %t",
						p.Release.ID,
						other.Release.ID,
						isDependency,
						prerequisites[j],
					)
				}
			}
		}
	})
}

func findReachable[T comparable](from T, next func(T) []T) map[T]bool {
	visited := map[T]bool{}
	for queue := slices.Clone(next(from)); len(queue) > 0; queue = queue[1:] {
		if !visited[queue[0]] {
			visited[queue[0]] = true
			queue = append(queue, next(queue[0])...)
		}
	}
	return visited
}

package diagnose_test

import (
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/modeltest"
)

func TestCheckParentKustomizations_LocatesBlockedCommit(t *testing.T) {
	newKustomization := modeltest.NewKustomization
	old := modeltest.NewGitRepository(2, time.Hour)
	fresh := modeltest.NewGitRepository(2, time.Second)
	blocked := findingSummary{model.SpecBlocked, model.Warning, model.WithSource}
	blockedWarning := findingSummary{model.SpecBlocked, model.Warning, ""}
	firstFindingCases{
		"applied": {newHealthyFixture().WithGitSource(old, newKustomization("apps", 2)), findingSummary{}},
		"it applies itself": {
			newHealthyFixture().WithGitSource(old, newKustomization("apps", 2).WithParent("apps")), findingSummary{},
		},
		"just fetched": {
			newHealthyFixture().WithGitSource(fresh, newKustomization("apps", 1)),
			findingSummary{model.InProgress, model.Info, ""},
		},
		"long unapplied": {
			newHealthyFixture().WithGitSource(old, newKustomization("apps", 1)),
			findingSummary{model.SpecBehind, model.Warning, model.WithSource},
		},
		"in its health checks": {
			newHealthyFixture().WithGitSource(old, newKustomization("apps", 1).WithHealthCheck(2)), findingSummary{},
		},
		"in an earlier commit's": {
			newHealthyFixture().WithGitSource(old, newKustomization("apps", 1).WithHealthCheck(1)),
			findingSummary{model.SpecBehind, model.Warning, ""},
		},
		"it does not build": {
			newHealthyFixture().WithGitSource(old, newKustomization("apps", 1).WithFailure(2, "BuildFailed", "bad")),
			blocked,
		},
		"its parent does not": {
			newHealthyFixture().
				WithGitSource(
					old, newKustomization("apps", 2).WithParent("root"),
					newKustomization("root", 1).WithFailure(2, "BuildFailed", "bad"),
				),
			blocked,
		},
		"suspended": {
			newHealthyFixture().WithGitSource(old, newKustomization("apps", 1).WithSuspend()),
			findingSummary{model.SpecBlocked, model.Info, ""},
		},
		"a dependency fails": {
			newHealthyFixture().
				WithGitSource(
					old, newKustomization("apps", 1).WithPendingDependency("infra"),
					newKustomization("infra", 1).WithFailure(2, "BuildFailed", "bad"),
				),
			blockedWarning,
		},
		"a dependency is missing": {
			newHealthyFixture().WithGitSource(old, newKustomization("apps", 1).WithPendingDependency("infra")),
			blockedWarning,
		},
		"a cycle": {
			newHealthyFixture().
				WithGitSource(
					old, newKustomization("apps", 1).WithPendingDependency("infra"),
					newKustomization("infra", 1).WithPendingDependency("apps"),
				),
			blockedWarning,
		},
		"unhealthy HelmRelease": {
			newHealthyFixture().
				WithGitSource(
					old,
					newKustomization("apps", 1).
						WithFailure(
							2, "HealthCheckFailed", "timeout waiting for: [HelmRelease/shop/web status: 'Failed']",
						),
				),
			findingSummary{},
		},
		"unhealthy Job": {
			newHealthyFixture().
				WithGitSource(
					old,
					newKustomization("apps", 1).
						WithFailure(2, "HealthCheckFailed", "timeout waiting for: [Job/shop/seed status: 'Failed']"),
				),
			findingSummary{model.SpecBlocked, model.Info, ""},
		},
		"stalled on the newest spec": {
			newHealthyFixture().WithStalledUpgrade("timeout").WithGitSource(old, newKustomization("apps", 2)),
			findingSummary{model.RetriesExhausted, model.Critical, model.Reset},
		},
	}.assertAll(t)
}

func TestDeferRetryRemedies_SuppressesRetryOfOldSpec(t *testing.T) {
	newKustomization := modeltest.NewKustomization
	for _, k := range []modeltest.Kustomization{
		newKustomization("apps", 1), newKustomization("apps", 1).WithSuspend(),
		newKustomization("apps", 1).WithHealthCheck(1),
		newKustomization("apps", 1).WithFailure(2, "BuildFailed", "bad"),
	} {
		for _, age := range []time.Duration{time.Second, time.Hour} {
			release := newHealthyFixture().WithStalledUpgrade("timeout").
				WithGitSource(modeltest.NewGitRepository(2, age), k).DiagnoseRelease()
			stall := release.GetFinding(model.RetriesExhausted)
			if stall == nil || (stall.Remedy.Action != "" && stall.Remedy.Action != model.WithSource) {
				t.Errorf("status %+v, fetched %s ago: findings = %v, expected no retry action",
					k.Status, age, summarizeFindings(release))
			}
		}
	}
}

func TestDiagnose_KeepsKustomizationFailureDuringRetry(t *testing.T) {
	s := newHealthyFixture().WithGitSource(
		modeltest.NewGitRepository(2, time.Hour),
		modeltest.NewKustomization("apps", 1).WithFailure(2, "BuildFailed", "bad"),
	)
	cache := modeltest.NewListedCache(s.ListObjects())
	cache.DiagnoseReleases(modeltest.Now)
	retryingKustomization := modeltest.NewKustomization("apps", 1).WithFailure(2, "Progressing", "")
	retryingKustomization.Status.Conditions[0].Status = "Unknown"
	cache.PutObject(diagnose.Object{Kustomization: retryingKustomization.Kustomization})
	changes := cache.DiagnoseReleases(modeltest.Now)
	if len(changes.Changed) != 1 || changes.Changed[0].GetFinding(model.SpecBlocked) == nil {
		t.Errorf("findings = %v, expected spec-blocked", summarizeFindings(cache.GetRelease(s.ID())))
	}
}

func TestCheckWorkloads_SetsSeverityByReadyPods(t *testing.T) {
	newFixture := func(ready int, down bool) *releaseFixture {
		return newHealthyFixture().With(func(s *releaseFixture) {
			s.Live = &model.LiveState{
				Revision: 1,
				Objects: []model.Object{
					{Health: model.Progressing, Pods: &model.PodCounts{Ready: ready, Desired: 2}, IsDown: down},
				},
			}
		})
	}
	firstFindingCases{
		"scaling up": {newFixture(1, false), findingSummary{}},
		"one down":   {newFixture(1, true), findingSummary{model.WorkloadDown, model.Warning, ""}},
		"all down":   {newFixture(0, true), findingSummary{model.WorkloadDown, model.Critical, ""}},
	}.assertAll(t)
}

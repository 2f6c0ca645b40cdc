package model_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/modeltest"
	"hrtop/model/proptest"
	"hrtop/model/verdict"
)

func findCheck(release *model.Release, name verdict.Name) verdict.Check {
	for _, check := range release.ComputeVerdict() {
		if check.Name == name {
			return check
		}
	}
	return verdict.Check{}
}

func TestComputeVerdict_PassesOnlyOnEvidence(t *testing.T) {
	states := []model.VisibilityState{model.Listed, model.Listed, model.Listed, model.Loading, model.Unreadable}
	passCount := 0
	proptest.Check(t, func(t *rapid.T) {
		release := modeltest.NewHealthyFixture("api").WithChartVersion("1.0.0").WithEmptyInventory().DiagnoseRelease()
		release.Visibility.State = rapid.SampledFrom(states).Draw(t, "storage")
		release.Chain[0].Visibility.State = rapid.SampledFrom(states).Draw(t, "source")
		expected := release.Visibility.IsListed() && release.Chain[0].Visibility.IsListed()
		for range rapid.IntRange(0, 2).Draw(t, "object count") {
			object := model.TrackedObject{Kind: model.KindDeployment, Name: "api"}
			object.Visibility.State = rapid.SampledFrom(states).Draw(t, "list")
			isWorkload, isHealthy := rapid.Bool().Draw(t, "is workload"), rapid.Bool().Draw(t, "is healthy")
			isListed := object.Visibility.IsListed() && rapid.Bool().Draw(t, "is listed")
			if !isWorkload {
				object.APIVersion = "example.com/v1"
			}
			switch {
			case isListed && isWorkload:
				object.Workload = &model.Workload{Pods: model.PodCounts{Ready: 1, Desired: 1}, RollingOut: !isHealthy}
			case isListed && isHealthy:
				object.Resource = &model.CustomResource{Health: model.Healthy}
			case isListed:
				object.Resource = &model.CustomResource{Health: model.Progressing}
			}
			release.TrackedObjects = append(release.TrackedObjects, object)
			expected = expected && isListed && isHealthy
		}
		if hasPassed := release.ComputeVerdict().State() == verdict.Passed; hasPassed != expected {
			t.Fatalf("passed is %t, expected %t: %+v", hasPassed, expected, release.ComputeVerdict())
		} else if hasPassed {
			passCount++
		}
	})
	if passCount == 0 {
		t.Error("no verdict passed")
	}
}

func TestComputeVerdict_FailsExactlyOnWarningOrWorse(t *testing.T) {
	codes := []model.Code{
		model.InProgress, model.Locked, model.SpecBlocked, model.SourceBehind, model.WorkloadDown, model.ObjectDrift,
		model.ResourceNotReady, model.Suspended, "a-future-code",
	}
	proptest.Check(t, func(t *rapid.T) {
		release := modeltest.NewHealthyFixture("api").DiagnoseRelease()
		for range rapid.IntRange(0, 4).Draw(t, "finding count") {
			release.Findings = append(release.Findings, model.Finding{
				Code:     rapid.SampledFrom(codes).Draw(t, "code"),
				Severity: model.Severity(rapid.IntRange(int(model.Info), int(model.Critical)).Draw(t, "severity")),
			})
		}
		hasFailed := release.ComputeVerdict().State() == verdict.Failed
		if hasFailed != (release.GetSeverity() > model.Info) {
			t.Fatalf("failed is %t for %+v", hasFailed, release.Findings)
		}
	})
}

func TestComputeVerdict_SkipsWorkloadWhosePodsCannotBeListed(t *testing.T) {
	fixture := modeltest.NewHealthyFixture("api").WithDeployment(&model.PodCounts{Desired: 1})
	object := model.Object{Ref: fixture.DeploymentRef(), Health: model.Progressing, Pods: &model.PodCounts{Desired: 1}}
	for _, podsUnlisted := range []bool{false, true} {
		object.PodsUnlisted = podsUnlisted
		fixture.Live = &model.LiveState{Revision: 1, Objects: []model.Object{object}}
		check := findCheck(fixture.DiagnoseRelease(), model.WorkloadsCheck)
		if check.IsUnverified() != podsUnlisted || check.IsPending() == podsUnlisted {
			t.Errorf("with PodsUnlisted %t: %+v", podsUnlisted, check)
		}
	}
}

func TestDowngradeRecentFindings_CountsSuspendedKustomizationAndSource(t *testing.T) {
	setSuspendTime := func(meta *model.Meta, age time.Duration) {
		entry := model.ManagedFields{Manager: "flux", Time: modeltest.Now.Add(-age)}
		modeltest.SetSuspendOwner(&entry)
		meta.ManagedFields = []model.ManagedFields{entry}
	}
	stateByAge := map[time.Duration]verdict.State{time.Minute: verdict.Passed, 3 * time.Hour: verdict.Failed}
	for age, expected := range stateByAge {
		kustomization := modeltest.NewKustomization("apps", 1).WithSuspend()
		gitRepository := modeltest.NewGitRepository(1, 9*time.Hour)
		gitRepository.Spec.Suspend = true
		chart := modeltest.NewHealthyFixture("api").WithChartVersion("1.0.0")
		repository := chart.RelatedObjects[0].Source
		repository.Spec.Suspend = true
		for _, meta := range []*model.Meta{&kustomization.Meta, &gitRepository.Meta, &repository.Meta} {
			setSuspendTime(meta, age)
		}
		for name, fixture := range map[string]*modeltest.Fixture{
			"Kustomization": modeltest.NewHealthyFixture("api").
				WithGitSource(modeltest.NewGitRepository(1, 9*time.Hour), kustomization),
			"GitRepository": modeltest.NewHealthyFixture("api").
				WithGitSource(gitRepository, modeltest.NewKustomization("apps", 1)),
			"HelmRepository": chart,
		} {
			release := fixture.DiagnoseRelease()
			checks := release.DowngradeRecentFindings(modeltest.Now.Add(-time.Hour)).ComputeVerdict()
			if checks.State() != expected || release.ComputeVerdict().State() != verdict.Passed {
				t.Errorf("%s suspended for %s: %+v, expected %s", name, age, checks, expected)
			}
		}
	}
}

func TestDowngradeRecentFindings_DoesNotPassRecentFailure(t *testing.T) {
	release := modeltest.NewHealthyFixture("api").WithStalledUpgrade("timeout").DiagnoseRelease().
		DowngradeRecentFindings(modeltest.Now.Add(-2 * time.Hour))
	check := findCheck(release, model.ReleaseCheck)
	if !check.IsPending() || !strings.Contains(check.Reason, "gave up") {
		t.Errorf("release check = %+v, expected pending with the stall reason", check)
	}
}

func TestParseID_InvertsNewInventoryEntry(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-z][a-z0-9.-]{0,8}`)
		ref := model.Ref{Kind: "Widget", Name: name.Draw(t, "name")}
		ref.Namespace = rapid.SampledFrom([]string{"", "shop"}).Draw(t, "namespace")
		expectedGroup := rapid.SampledFrom([]string{"", "apps", "example.com"}).Draw(t, "group")
		entry := model.NewInventoryEntry(strings.TrimPrefix(expectedGroup+"/v1", "/"), ref)
		if group, parsedRef := entry.ParseID(); group != expectedGroup || parsedRef != ref || entry.Version != "v1" {
			t.Fatalf("%+v parses to %q, %+v", entry, group, parsedRef)
		}
	})
}

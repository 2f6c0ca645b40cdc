package rollout_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/modeltest"
	"hrtop/model/proptest"
	"hrtop/model/rollout"
	"hrtop/model/secret"
)

func newGitFixture(fetchedCommit int, kustomizations ...modeltest.Kustomization) *modeltest.Fixture {
	return modeltest.NewHealthyFixture("api").WithChartVersion("1.0.0").
		WithGitSource(modeltest.NewGitRepository(fetchedCommit, 2*time.Hour), kustomizations...)
}

func TestEvaluate_ReturnsStateForGoal(t *testing.T) {
	newKustomization, commit := modeltest.NewKustomization, rollout.Goal{Commit: "2222222"}
	for name, c := range map[string]struct {
		goal     rollout.Goal
		fixture  *modeltest.Fixture
		expected rollout.State
	}{
		"not fetched": {commit, newGitFixture(1, newKustomization("apps", 1)), rollout.InProgress},
		"an old stall": {
			commit, newGitFixture(2, newKustomization("apps", 1)).WithStalledUpgrade("timeout"), rollout.InProgress,
		},
		"an old failure": {
			commit, newGitFixture(1, newKustomization("apps", 1).WithFailure(1, "BuildFailed", "bad")),
			rollout.InProgress,
		},
		"its parent is behind": {
			commit, newGitFixture(2, newKustomization("apps", 2).WithParent("root"), newKustomization("root", 1)),
			rollout.InProgress,
		},
		"applied": {commit, newGitFixture(2, newKustomization("apps", 1).WithHealthCheck(2)), rollout.Completed},
		"it stalls": {
			commit, newGitFixture(2, newKustomization("apps", 2)).WithStalledUpgrade("timeout"), rollout.Failed,
		},
		"it does not build": {
			commit, newGitFixture(2, newKustomization("apps", 1).WithFailure(2, "BuildFailed", "bad")), rollout.Failed,
		},
		"suspended":    {commit, newGitFixture(2, newKustomization("apps", 1).WithSuspend()), rollout.Failed},
		"not from Git": {commit, modeltest.NewHealthyFixture("api").WithChartVersion("1.0.0"), rollout.Unknown},
		"the version": {
			rollout.Goal{Version: "v1.0.0"}, newGitFixture(1, newKustomization("apps", 1)), rollout.Completed,
		},
		"another version": {
			rollout.Goal{Version: "1.1.0"}, newGitFixture(1, newKustomization("apps", 1)).WithStalledUpgrade("timeout"),
			rollout.InProgress,
		},
	} {
		actual := rollout.NewTracker(c.goal).EvaluateRelease(c.fixture.DiagnoseRelease(), time.Minute)
		if actual.State != c.expected {
			t.Errorf("%s: progress = %+v, expected state %d", name, actual, c.expected)
		}
	}
}

func TestEvaluate_WaitsForChangedValuesWhileRequestIsQueued(t *testing.T) {
	kustomization := modeltest.NewKustomization("apps", 2)
	for name, fixture := range map[string]*modeltest.Fixture{
		"Ready":   newGitFixture(2, kustomization),
		"stalled": newGitFixture(2, kustomization).WithStalledUpgrade("timeout"),
	} {
		fixture.HelmRelease.Meta.Annotations.RequestedAt = "now"
		queuedRelease := fixture.DiagnoseRelease()
		queuedRelease.Values = &model.ValuesCheck{ChangedSources: []string{"ConfigMap settings"}}
		actual := rollout.NewTracker(rollout.Goal{Commit: "2222222"}).EvaluateRelease(queuedRelease, time.Minute)
		if actual.State != rollout.InProgress {
			t.Errorf("%s with outdated values: progress = %+v, expected InProgress", name, actual)
		}
	}
}

// Commits are numbered in the order in which they were pushed.
func TestEvaluate_NeverCompletesOnEarlierCommit(t *testing.T) {
	completedCount := 0
	proptest.Check(t, func(t *rapid.T) {
		goal := rapid.IntRange(2, 6).Draw(t, "goal")
		tracker := rollout.NewTracker(rollout.Goal{Commit: strings.Repeat(strconv.Itoa(goal), 7)})
		fetchedCommit := 1
		appliedCommit := 1
		for range 8 {
			fetchedCommit = min(9, fetchedCommit+rapid.IntRange(0, 2).Draw(t, "fetches"))
			if rapid.Bool().Draw(t, "applies") {
				appliedCommit = fetchedCommit
			}
			release := newGitFixture(fetchedCommit, modeltest.NewKustomization("apps", appliedCommit)).DiagnoseRelease()
			if tracker.EvaluateRelease(release, time.Minute).State == rollout.Completed {
				completedCount++
				if appliedCommit < goal {
					t.Fatalf("rollout of commit %d completed with commit %d applied", goal, appliedCommit)
				}
			}
		}
	})
	if completedCount == 0 {
		t.Error("no rollout completed")
	}
}

func TestParseCommit_ValidatesHash(t *testing.T) {
	for input, expected := range map[string]string{
		"3F2A91C": "3f2a91c", "main@sha1:3f2a91c0": "3f2a91c0", "main": "", "3f2a": "", "": "",
	} {
		if actual, err := rollout.ParseCommit(input); actual != expected || (err == nil) != (expected != "") {
			t.Errorf("ParseCommit(%q) = %q, %v, expected %q", input, actual, err, expected)
		}
	}
}

func TestEvaluateAbsentRelease_FailsOnlyOnRejectedRelease(t *testing.T) {
	const rejection = "HelmRelease/shop/web dry-run failed (Invalid): spec.interval: Invalid value"
	newFailedKustomization := func(name string, commit int, reason, message string) *model.Kustomization {
		return modeltest.NewKustomization(name, 1).WithFailure(commit, reason, message).Kustomization
	}
	buildFailure := newFailedKustomization("addons", 2, "BuildFailed", "bad")
	for name, c := range map[string]struct {
		kustomizations []*model.Kustomization
		expected       rollout.State
		substring      string
	}{
		"nothing fails": {nil, rollout.InProgress, "does not exist yet."},
		"an older commit": {
			[]*model.Kustomization{newFailedKustomization("apps", 1, "ReconciliationFailed", rejection)},
			rollout.InProgress,
			"does not exist yet.",
		},
		"maybe another's": {[]*model.Kustomization{buildFailure}, rollout.InProgress, "addons fails: bad"},
		"a longer name": {
			[]*model.Kustomization{
				newFailedKustomization("apps", 2, "ReconciliationFailed", strings.Replace(rejection, "web", "web2", 1)),
			},
			rollout.InProgress, "apps fails",
		},
		"this one is refused": {
			[]*model.Kustomization{buildFailure, newFailedKustomization("apps", 2, "ReconciliationFailed", rejection)},
			rollout.Failed,
			"spec.interval",
		},
	} {
		actual := rollout.NewTracker(rollout.Goal{Commit: "2222222"}).
			EvaluateAbsentRelease(
				model.Key{Namespace: "shop", Name: "web"}, rollout.CandidateKustomizations{Items: c.kustomizations},
				secret.NewPassthroughMasker(),
				time.Minute,
			)
		if actual.State != c.expected || !strings.Contains(actual.Message, c.substring) {
			t.Errorf("%s: progress = %+v, expected state %d with %q", name, actual, c.expected, c.substring)
		}
	}
}

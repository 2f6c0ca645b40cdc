// Package rollout tracks the rollout of a commit or a chart version to a release, for hrtop wait.
package rollout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hrtop/model"
	"hrtop/model/flux"
)

// Goal is the commit or chart version to wait for. The zero value selects the current spec and the fetched revisions.
type Goal struct {
	// Commit is a hash, a hash prefix, or a full revision such as main@sha1:….
	Commit  string
	Version string
}

// State is the state of a rollout. Every State except InProgress ends the wait.
type State int

// State values.
const (
	InProgress State = iota
	Completed
	Failed
	// Unknown means that the readable objects do not determine the state.
	Unknown
)

// Progress is the result of one evaluation of a rollout.
type Progress struct {
	State State
	// CompletedStages describes the completed stages, in order.
	CompletedStages []string
	// Message describes the pending stage, or why the wait has ended.
	Message string
	// NeedsChartComparison means that the caller must call RecordChartComparison and evaluate again.
	NeedsChartComparison bool
}

// Tracker tracks the rollout to one release. It records which sources have fetched Goal.Commit, because a later commit
// can replace their artifacts.
type Tracker struct {
	goal Goal
	// revisionsSinceCommit maps each source that fetched the commit to that revision and all later ones.
	revisionsSinceCommit map[model.Ref][]string
	// earlierCommits maps each source to the hashes that preceded Goal.Commit.
	earlierCommits map[model.Ref][]string
	// chartBeforeCommit identifies the chart's artifact before its source fetched the commit.
	chartBeforeCommit   string
	chartRebuilt        bool
	comparisons         map[artifactPair]ChartComparison
	inputKustomizations []*model.ParentKustomization
	// wasAbsent means that the HelmRelease was created during the wait.
	wasAbsent bool
}

// NewTracker returns a Tracker for goal.
func NewTracker(goal Goal) *Tracker {
	return &Tracker{
		goal: goal, revisionsSinceCommit: map[model.Ref][]string{}, earlierCommits: map[model.Ref][]string{},
		comparisons: map[artifactPair]ChartComparison{},
	}
}

// EvaluateRelease returns the progress of the rollout to release. remainingTime is the time until the caller's
// deadline.
func (t *Tracker) EvaluateRelease(release *model.Release, remainingTime time.Duration) Progress {
	current := &evaluation{Tracker: t, Release: release, remainingTime: remainingTime}
	if release.IsLoading() {
		return Progress{}
	}
	stages := []func() bool{
		current.verifyCommitFetched, current.verifyApplyPolicy, current.verifyCommitApplied,
		current.verifyInputsApplied,
		current.verifyChartBuilt, current.verifyReleaseDeployed,
	}
	for _, stage := range stages {
		if !stage() {
			break
		}
	}
	return current.Progress
}

// evaluation is one call to Evaluate. Each stage method reports whether its stage is complete, and otherwise sets State
// and Message.
type evaluation struct {
	*Tracker
	*model.Release
	Progress
	remainingTime time.Duration
}

func (e *evaluation) recordStage(stage string) {
	if !slices.Contains(e.CompletedStages, stage) {
		e.CompletedStages = append(e.CompletedStages, stage)
	}
}

func (e *evaluation) setResult(state State, reason string) bool {
	e.State, e.Message = state, strings.TrimSuffix(strings.Join(strings.Fields(reason), " "), ".")+"."
	return false
}

func (e *evaluation) verifyReleaseDeployed() bool {
	hr, latest := e.HelmRelease, e.HelmRelease.GetLatestSnapshot()
	hasGoalVersion := e.goal.Version == "" || matchesVersion(latest.ChartVersion, e.goal.Version)
	success := fmt.Sprintf("Ready at v%d, chart %s", latest.Revision, latest.ChartVersion)
	// An observedGeneration that a suspension advanced does not show that the spec was applied.
	if hr.Spec.Suspend {
		if hasGoalVersion && e.goal.Commit == "" && !hr.IsEditedSinceAttempt() &&
			hr.GetCondition(model.Ready).IsTrue() &&
			!e.HasRevisionMismatch() && !e.HasUnappliedChart() && !e.hasUnappliedValues() {
			return e.applyVerdict(success + ", and suspended")
		}
		return e.setResult(Failed, "It is suspended, so Flux applies nothing")
	}
	if valuesFinding := e.GetFinding(model.ValuesBehind); valuesFinding != nil {
		return e.setResult(InProgress, valuesFinding.Summary+" "+valuesFinding.PredictedBehavior)
	}
	if hasGoalVersion && !e.hasUnappliedValues() && flux.IsSpecApplied(e.Release).IsPossible() {
		return e.applyVerdict(success)
	}
	if action, _ := hr.GetRunningAction(); e.ActionInProgress && !hr.IsEditedSinceAttempt() {
		e.recordStage(fmt.Sprintf("Flux has started the %s, with chart %s.", action, hr.Status.LastAttemptedRevision))
	}
	finding, progressFinding := e.GetBlockingFinding(), e.GetFinding(model.InProgress)
	switch {
	case finding != nil && e.hasAttemptedGoal() && isPermanentFailure(hr, finding):
		return e.setResult(Failed, finding.Summary)
	case progressFinding != nil:
		return e.setResult(InProgress, progressFinding.Summary)
	case finding != nil:
		return e.setResult(InProgress, finding.Summary)
	case !hasGoalVersion && hr.GetCondition(model.Ready).IsTrue():
		return e.setResult(
			InProgress,
			fmt.Sprintf("It is on chart %s, and %s has not reached it", latest.ChartVersion, e.goal.Version),
		)
	default:
		return false
	}
}

// hasUnappliedValues reads Values directly, because the values-behind finding is suppressed once a reconcile is
// requested.
func (e *evaluation) hasUnappliedValues() bool {
	return e.Values != nil && (len(e.Values.ChangedSources) > 0 || e.Values.Invalid)
}

// hasAttemptedGoal reports whether Flux's last attempt used the goal's inputs rather than the previous ones.
func (e *evaluation) hasAttemptedGoal() bool {
	hr, chart := e.HelmRelease, e.GetChartSource()
	chartPending := chart != nil &&
		(e.IsChartTemplatePending() || (!chart.IsStatic() && chart.Status.ObservedGeneration != chart.Meta.Generation))
	return !e.ActionInProgress && !chartPending && !e.HasUnappliedChart() && !e.hasUnappliedValues() &&
		hr.GetObservedGeneration() == hr.Meta.Generation && !hr.IsEditedSinceAttempt() &&
		(e.goal.Version == "" || matchesVersion(hr.Status.LastAttemptedRevision, e.goal.Version))
}

// isPermanentFailure reports whether finding persists until a user intervenes.
func isPermanentFailure(hr *model.HelmRelease, finding *model.Finding) bool {
	return hr.IsStalled() ||
		(finding.Code == model.ActionFailed &&
			(finding.Failure.Kind.NeedsNewSpec() || finding.Remedy.Action == model.RepairCause))
}

// matchesVersion compares version with goal, which may omit the build metadata that Flux appends.
func matchesVersion(version, goal string) bool {
	baseVersion, _, _ := strings.Cut(version, "+")
	return model.IsSameVersion(version, goal) || model.IsSameVersion(baseVersion, goal)
}

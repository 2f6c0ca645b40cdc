package remediation

import (
	"context"
	"slices"
	"time"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/plan"
	"hrtop/model/policy"
	"hrtop/model/verdict"
)

// Options are the parameters of RemediateReleases.
type Options struct {
	// Request applies to every release. An empty Action runs the fix loop.
	Request plan.Request
	Policy  policy.Policy
	// UsesSelector is true if the user specified no release name. The request is then unattended, even with a single
	// match.
	UsesSelector bool
	// Timeout bounds the execution of each plan, and the time that planning may run without progress.
	Timeout time.Duration
}

// Frontend is the user interface of RemediateReleases. Its methods are never called concurrently.
type Frontend interface {
	// ShowPlanning is called at intervals while planning is slow.
	ShowPlanning(plannedCount, totalCount int)
	ShowPlans([]policy.Decision) error
	// ConfirmPlans follows ShowPlans. Its result applies to the decisions with the verdict policy.Confirm.
	ConfirmPlans([]policy.Decision) (isConfirmed bool, err error)
	ShowProgress(Progress)
	// ShowResult is the last call for a cluster. It returns an error unless the result counts as success.
	ShowResult(Result) error
}

// Result is the result of RemediateReleases in one cluster.
type Result struct {
	Cluster *clusterset.Cluster
	// Status is the worst result of any plan. A plan that was declined, refused or guarded counts as plan.Failed.
	Status plan.Result
	// PlanCount excludes the releases that the request does not select, and those without a remedy.
	PlanCount int
	// IsExpired is true if the Deadline expired before the last plans could be confirmed.
	IsExpired bool
	// Releases holds the state of the remaining releases after the fix loop.
	Releases []ReleaseResult
}

// ReleaseResult is the state of one release after the fix loop.
type ReleaseResult struct {
	Release *model.Release
	// PendingReason is set if no check has failed, but the release is not yet known to be healthy.
	PendingReason string
	// RequiresUser is true if the remedy was not selected because it would end a suspension.
	RequiresUser bool
}

// RemediateReleases plans, confirms and executes options.Request in one selection after another.
// It stops at the first error, and returns it with the index of that selection.
func (e *Executor) RemediateReleases(
	deadline *Deadline, selections []clusterset.Selection, options Options, frontend Frontend,
) (failedIndex int, err error) {
	isFix := options.Request.Action == ""
	isUnattended := options.Request.Unattended || options.UsesSelector || (isFix && !options.Policy.Mode.IsAttended())
	for i, selection := range selections {
		loop := &remediationLoop{
			executor: e, deadline: deadline, options: options, frontend: frontend,
			ids: slices.Clone(selection.IDs), result: Result{Cluster: selection.Cluster},
		}
		loop.options.Request.Unattended = isUnattended || len(selection.IDs) > 1
		switch {
		case selection.Err != nil:
			err = selection.Err
		case isFix:
			err = loop.fixReleases()
		default:
			err = loop.runAction()
		}
		if err == nil {
			err = frontend.ShowResult(loop.result)
		}
		if err != nil {
			return i, err
		}
	}
	return 0, nil
}

// remediationLoop is the state of RemediateReleases in one cluster.
type remediationLoop struct {
	executor *Executor
	deadline *Deadline
	options  Options
	frontend Frontend
	ids      []model.ID
	result   Result
}

func (l *remediationLoop) runAction() error {
	plans, err := l.preparePlans(nil)
	if err != nil {
		return err
	}
	if l.options.UsesSelector && l.options.Request.HasFilter() {
		plans = slices.DeleteFunc(plans, func(p *plan.Plan) bool { return p.NoOpReason != "" })
	}
	_, err = l.runRound(plans)
	return err
}

// fixReleases executes remedies in rounds, since one remedy can reveal another finding or unblock another release. No
// action is executed twice on a release.
func (l *remediationLoop) fixReleases() error {
	cluster := l.result.Cluster
	if !l.options.UsesSelector {
		defer cluster.RetainDetails(clusterset.DetailAll, l.ids...)()
	}
	attemptedActions := map[model.ID][]model.Action{}
	isReconciled := map[model.ID]bool{}
	for {
		l.ids = slices.DeleteFunc(l.ids, func(id model.ID) bool { return cluster.GetCachedRelease(id) == nil })
		plans, err := l.preparePlans(attemptedActions)
		if err != nil {
			return err
		}
		executedPlans, err := l.runRound(
			slices.DeleteFunc(plans, func(p *plan.Plan) bool { return p.Request.Action == "" }),
		)
		if err != nil {
			return err
		}
		for _, p := range executedPlans {
			isReconciled[p.Release.ID] = p.TriggersReconcile()
			attemptedActions[p.Release.ID] = append(attemptedActions[p.Release.ID], p.Request.Action)
		}
		if len(executedPlans) == 0 || l.result.Status == plan.Errored {
			return l.verifyReleases(isReconciled)
		}
	}
}

// runRound shows, confirms and executes plans, and returns those that it executed.
func (l *remediationLoop) runRound(plans []*plan.Plan) ([]*plan.Plan, error) {
	if len(plans) == 0 {
		return nil, nil
	}
	l.result.PlanCount += len(plans)
	decisions := l.executor.EvaluatePlans(plans, l.options.Policy)
	if err := l.frontend.ShowPlans(decisions); err != nil {
		return nil, err
	}
	if l.deadline.HasExpired() {
		l.result.Status = max(l.result.Status, plan.Failed)
		l.result.IsExpired = true
		return nil, nil
	}
	resume := l.deadline.pauseTimer()
	isConfirmed, err := l.frontend.ConfirmPlans(decisions)
	resume()
	if err != nil {
		return nil, err
	}
	var approvedPlans []*plan.Plan
	for _, decision := range decisions {
		switch {
		case decision.Verdict == policy.Run || (decision.Verdict == policy.Confirm && isConfirmed):
			approvedPlans = append(approvedPlans, decision.Plan)
			l.deadline.hasWritten.Store(true)
		case decision.Reason != policy.NoOp && decision.Reason != policy.DryRunOnly:
			l.result.Status = max(l.result.Status, plan.Failed)
		}
	}
	for progress := range l.executor.ExecutePlans(l.deadline.executionCtx, approvedPlans, l.options.Timeout) {
		if progress.Outcome != nil {
			l.result.Status = max(l.result.Status, progress.Outcome.Result)
		}
		l.frontend.ShowProgress(progress)
	}
	return approvedPlans, nil
}

// pendingCheckTimeout covers the lag between two watches, and the grace period of a finding.
const pendingCheckTimeout = 5 * time.Second

// verifyReleases sets result.Releases, after a bounded wait for the pending checks of releases that are changing.
func (l *remediationLoop) verifyReleases(isReconciled map[model.ID]bool) error {
	cluster := l.result.Cluster
	hasPendingCheck := func(id model.ID) bool {
		release := cluster.GetCachedRelease(id)
		isChanging := release != nil && (isReconciled[id] || release.InGracePeriod)
		return isChanging && release.ComputeVerdict().FindWorstCheck().IsPending()
	}
	// The wait ends when the Deadline expires, so that reportTimeout remains for the result.
	waitCtx, cancel := context.WithTimeout(l.deadline.executionCtx, pendingCheckTimeout)
	defer cancel()
	// After a timeout, PendingReason reports the check.
	_ = cluster.WaitUntil(waitCtx, func() bool { return !slices.ContainsFunc(l.ids, hasPendingCheck) })

	releases, err := cluster.LoadReleases(l.deadline.Context(), l.ids, clusterset.DetailFindings)
	for _, release := range releases {
		if release != nil {
			l.result.Releases = append(l.result.Releases, ReleaseResult{
				Release:       release,
				PendingReason: findPendingReason(release, isReconciled[release.ID]),
				RequiresUser:  l.options.Request.Unattended && plan.RequiresUserDecision(release),
			})
		}
	}
	return err
}

func findPendingReason(release *model.Release, isReconciled bool) string {
	checks := release.ComputeVerdict()
	if checks.State() == verdict.Failed {
		return ""
	}
	if progressFinding := release.GetFinding(model.InProgress); progressFinding != nil {
		return progressFinding.Summary
	}
	if index := slices.IndexFunc(checks, verdict.Check.IsPending); index >= 0 && !release.IsUnmanaged() {
		return checks[index].Reason
	}
	if isReconciled && flux.IsSpecApplied(release) == flux.No {
		return "Flux has not finished."
	}
	return ""
}

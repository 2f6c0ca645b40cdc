package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/flux"
)

// retryLoopThreshold is the minimum failure count for a retry-loop finding.
const retryLoopThreshold = 3

// getFailedAction returns the name of the action that produced a failed condition.
func (c *ruleContext) getFailedAction(failure model.Condition) string {
	switch failure.Reason {
	case "InstallFailed", "UpgradeFailed", "UninstallFailed", "RollbackFailed", "TestFailed":
		return strings.ToLower(strings.TrimSuffix(failure.Reason, "Failed"))
	case "PendingRelease":
		return cmp.Or(c.hr.Status.LastAttemptedAction, "release")
	default:
		return "reconcile"
	}
}

// buildFailureEvidence formats failure and the Remediated and Stalled conditions as evidence.
func (c *ruleContext) buildFailureEvidence(failure model.Condition) []string {
	evidence := []string{c.describeCondition(failure)}
	for _, conditionType := range []string{model.Remediated, model.Stalled} {
		if conditionType != failure.Type {
			evidence = append(evidence, c.describeCondition(c.hr.GetCondition(conditionType)))
		}
	}
	return evidence
}

// isCausedByStorageFinding reports whether failure results from a storage finding that was already raised.
func (c *ruleContext) isCausedByStorageFinding(failure model.Condition) bool {
	storageErrors := []string{
		"another operation", "has no deployed releases", "use a name", "already exists", "no revision for release",
		"unable to determine state",
	}
	return c.hasRaisedCode(
		model.Locked, model.UninstallStuck, model.ManuallyUninstalled, model.RecordCorrupt, model.RecordMismatch,
		model.PartiallyApplied,
	) &&
		slices.ContainsFunc(storageErrors, func(storageError string) bool {
			return strings.Contains(failure.Message, storageError)
		})
}

func checkTestFailed(c *ruleContext) {
	test := c.hr.GetCondition(model.TestSuccess)
	if !test.IsFalse() || c.hr.GetCondition(model.Ready).IsTrue() || c.hr.GetCondition(model.Released).IsFalse() ||
		c.getLastActionSpec().IgnoresTestFailures(&c.hr.Spec.Test) || c.isRunningNewAttempt() {
		return
	}
	explanation := c.explainFailure(test)
	finding := model.Finding{
		Code: model.TestFailed, Severity: model.Warning, Label: "test failed", Failure: explanation.Failure,
		Since:             test.Since,
		Summary:           "The release was deployed, but its Helm test failed: " + explanation.clause + ".",
		Evidence:          c.buildFailureEvidence(test),
		PredictedBehavior: "Flux counts this as a failed release.",
		Remedy: model.Remedy{
			Action: c.selectRetryAction(),
			Advice: "Read the test's pod and its log, then try again. To let releases pass regardless:",
			Edit:   []string{"spec:", "  test:", "    ignoreFailures: true"},
		},
	}
	if explanation.repairable {
		finding.Remedy = c.buildFailureRemedy(explanation)
	}
	c.reportFinding(finding)
}

// getLastActionSpec returns spec.install or spec.upgrade, according to lastAttemptedReleaseAction.
func (c *ruleContext) getLastActionSpec() *model.ActionSpec {
	if c.hr.Status.LastAttemptedAction == "install" {
		return &c.hr.Spec.Install
	}
	return &c.hr.Spec.Upgrade
}

// isRunningNewAttempt reports whether a new attempt is running, which makes the failed conditions stale.
func (c *ruleContext) isRunningNewAttempt() bool {
	return !c.hr.GetCondition(model.Ready).IsFalse() && !c.hr.IsStalled() && !c.isRetryingFailure()
}

// isRetryingFailure reports whether Flux is retrying the failed input and has written no newer record. Otherwise a
// template error would appear healthy during each retry. New input resets status.failures.
func (c *ruleContext) isRetryingFailure() bool {
	released, newest := c.hr.GetCondition(model.Released), c.GetNewestRecord()
	return c.hr.Status.Failures > 0 && released.IsFalse() && released.ObservedGeneration == c.hr.Meta.Generation &&
		c.Operation.State == model.Idle && (newest == nil || !newest.WriteTime.After(released.Since)) &&
		c.ActionInProgress
}

func checkStalled(c *ruleContext) {
	stalledCondition, failure := c.hr.GetCondition(model.Stalled), c.hr.FindOriginalFailure()
	retriesExhausted := stalledCondition.Reason == "RetriesExceeded" ||
		stalledCondition.Reason == "MissingRollbackTarget" ||
		(c.hr.IsLegacy() && c.hr.IsStalled())
	if !retriesExhausted || c.isCausedByStorageFinding(failure) {
		return
	}
	explanation, action := c.explainFailure(failure), c.getFailedAction(failure)
	finding := model.Finding{
		Code: model.RetriesExhausted, Severity: model.Critical, Label: "retries exhausted",
		Failure: explanation.Failure, Since: model.MaxTime(stalledCondition.Since, failure.Since),
		Summary: fmt.Sprintf("Flux gave up on the %s: %s.%s",
			action, explanation.clause, c.describeServingRevision()),
		Evidence:          c.buildFailureEvidence(failure),
		PredictedBehavior: c.describeStalledBehavior(),
		Remedy:            c.buildFailureRemedy(explanation),
	}
	if stalledCondition.Reason == "MissingRollbackTarget" {
		finding.Code, finding.Label = model.NoRollbackTarget, "no rollback target"
		finding.Summary = fmt.Sprintf("The %s failed and Flux knows no revision to roll back to: %s.",
			action, explanation.clause)
		if lastDeployed := c.FindLastDeployedRecord(); lastDeployed != nil {
			finding.Evidence = append(
				finding.Evidence,
				fmt.Sprintf("Helm still has v%d, but Flux only rolls back to revisions in its own history.",
					lastDeployed.Revision),
			)
		}
	}
	c.reportFinding(finding)
}

func (c *ruleContext) describeStalledBehavior() string {
	if c.IsSuspended() {
		return c.describePredictedBehavior()
	}
	prediction := c.getControllerState().Predict(flux.Request{})
	return "Flux will not try again by itself. After a plain reconcile it " + prediction.DescribeFirstOp() + "."
}

func checkRetryLoop(c *ruleContext) {
	status, failure := &c.hr.Status, c.hr.FindOriginalFailure()
	if status.Failures < retryLoopThreshold || !failure.IsFalse() || c.hr.GetCondition(model.Ready).IsTrue() ||
		c.hr.IsStalled() || c.isBlockedBeforeHelm() {
		return
	}
	spec, attemptCount := &c.hr.Spec.Upgrade, status.UpgradeFailures
	if status.LastAttemptedAction == "install" {
		spec, attemptCount = &c.hr.Spec.Install, status.InstallFailures
	}
	// A controller flag can enable unlimited retries. More attempts than the spec allows indicate that it is set.
	hasUnlimitedRetries := attemptCount >= retryLoopThreshold &&
		(spec.Remediation.Retries < 0 || spec.RetriesOnFailure() || attemptCount > spec.Remediation.Retries+1)
	remediationFails := c.hr.GetCondition(model.Remediated).IsFalse()
	if (!hasUnlimitedRetries && !remediationFails) || c.IsSuspended() || c.isCausedByStorageFinding(failure) {
		return
	}
	explanation := c.explainFailure(failure)
	finding := model.Finding{
		Code: model.RetryLoop, Severity: model.Critical, Label: "retry loop", Failure: explanation.Failure,
		Summary:  fmt.Sprintf("Failing again and again, %d times so far: %s.", status.Failures, explanation.clause),
		Evidence: c.buildFailureEvidence(failure),
		PredictedBehavior: "Flux never stalls on this, and each round can restart pods and push good revisions out " +
			"of the " +
			"history.",
		Remedy: model.Remedy{
			Action: model.Suspend, Advice: "Suspend it to stop the churn. " + explanation.advice,
			Edit: explanation.edit,
		},
	}
	if explanation.repairable {
		finding.Remedy = c.buildFailureRemedy(explanation)
	}
	if remediationFails {
		finding.Summary = fmt.Sprintf("The %s failed and so does its remediation, %d failures so far: %s.",
			c.getFailedAction(failure), status.Failures, explanation.clause)
	}
	c.reportFinding(finding)
}

// isBlockedBeforeHelm reports whether the last reconcile ended before a Helm action, so that any failure in the status
// is from an earlier reconcile.
func (c *ruleContext) isBlockedBeforeHelm() bool {
	prerequisite := c.hr.GetMissingPrerequisite()
	return prerequisite == model.NeedsDependency || prerequisite == model.NeedsChart ||
		c.hasRaisedCode(model.ValuesMissing)
}

func checkActionFailed(c *ruleContext) {
	ready, failure := c.hr.GetCondition(model.Ready), c.hr.FindOriginalFailure()
	if c.isRunningNewAttempt() || c.isBlockedBeforeHelm() || c.isCausedByStorageFinding(failure) {
		return
	}
	// After a failure that precedes the Helm action, Released contains an older, unrelated failure.
	if ready.IsFalse() && !strings.HasSuffix(ready.Reason, "Succeeded") && ready.Reason != "RollbackFailed" &&
		ready.Reason != "UninstallFailed" {
		failure = ready
	}
	if strings.HasSuffix(failure.Reason, "Succeeded") || failure.Type == "" {
		return
	}
	explanation, action := c.explainFailure(failure), c.getFailedAction(failure)
	finding := model.Finding{
		Code: model.ActionFailed, Severity: model.Critical, Label: cmp.Or(string(explanation.Kind), action+" failed"),
		Failure: explanation.Failure, Since: failure.Since,
		Summary:           fmt.Sprintf("The %s failed: %s.%s", action, explanation.clause, c.describeServingRevision()),
		Evidence:          c.buildFailureEvidence(failure),
		PredictedBehavior: "Flux keeps trying, at growing intervals.",
		Remedy:            c.buildFailureRemedy(explanation),
	}
	if c.IsSuspended() || c.hr.IsStalled() {
		finding.PredictedBehavior = c.describePredictedBehavior()
	}
	if failure.Reason == "PendingRelease" {
		// The controller's own unlock sets this reason briefly before it upgrades.
		c.reportAfterGracePeriod(finding)
		return
	}
	c.reportFinding(finding)
}

package diagnose

import (
	"cmp"
	"fmt"

	"hrtop/model"
)

// checkRetriedFailure reports the previous failure while Flux retries. New input resets status.failures.
func checkRetriedFailure(c *ruleContext) {
	failure := c.hr.FindOriginalFailure()
	if !c.ActionInProgress || c.hr.Status.Failures == 0 || !failure.IsFalse() || !c.isRunningNewAttempt() {
		return
	}
	if c.hr.GetCondition(model.Ready).IsTrue() {
		return
	}
	if (failure.Type != model.Released && !c.countsTestFailure()) || c.hasRetryAdvanced(failure) {
		return
	}
	explanation, action := c.explainFailure(failure), c.getFailedAction(failure)
	c.reportFinding(model.Finding{
		Code: model.ActionFailed, Severity: model.Critical, Label: cmp.Or(string(explanation.Kind), action+" failed"),
		Failure: explanation.Failure, Since: failure.Since,
		Summary:           fmt.Sprintf("The %s failed: %s. Flux is retrying it.", action, explanation.clause),
		Evidence:          c.buildFailureEvidence(failure),
		PredictedBehavior: "The retry has the same chart and values as the attempt that failed.",
		Remedy: model.Remedy{
			Advice: "Wait for the retry to end. " + explanation.advice, Edit: explanation.edit,
		},
	})
}

// hasRetryAdvanced reports whether the retry has passed the step that failed.
func (c *ruleContext) hasRetryAdvanced(failure model.Condition) bool {
	newest, status := c.GetNewestRecord(), &c.hr.Status
	if newest == nil || !newest.WriteTime.After(failure.Since) {
		return false
	}
	// These counters include only the failures that wrote a record.
	failedBeforeRecord := status.InstallFailures+status.UpgradeFailures == 0
	return failedBeforeRecord || (newest.Label == model.Deployed && failure.Type == model.Released)
}

func (c *ruleContext) countsTestFailure() bool {
	return c.hr.GetCondition(model.TestSuccess).IsFalse() && !c.getLastActionSpec().IgnoresTestFailures(&c.hr.Spec.Test)
}

// checkArtifactDownload reports that helm-controller cannot load a chart although no source reports a failure.
func checkArtifactDownload(c *ruleContext) {
	ready, chart := c.hr.GetCondition(model.Ready), c.Chain.Chart()
	// Controllers before 0.37 also use this reason while the chart is being built.
	if !ready.IsFalse() || ready.Reason != "ArtifactFailed" || c.hr.IsLegacy() || c.IsSuspended() || c.IsLoading() {
		return
	}
	if chart.IsMissing() || (chart.Source != nil && chart.Source.Status.Artifact.Revision == "") {
		return
	}
	c.reportAfterGracePeriod(model.Finding{
		Code: model.SourceNotReady, Severity: model.Critical, Label: "source not ready", Cause: chart.Ref,
		Summary:           "Flux cannot get the chart: " + truncateError(c.getMaskedMessage(ready)),
		Evidence:          []string{c.describeCondition(ready)},
		PredictedBehavior: "Flux keeps trying, and cannot install or upgrade until the download succeeds.",
		Remedy: model.Remedy{
			Action: model.WithSource,
			Advice: "Check that source-controller runs and that helm-controller can reach it, then fetch again.",
		},
	})
}

// checkSuspendedSource reports a suspended source of the chart, which --older-than counts like any suspension.
func checkSuspendedSource(c *ruleContext) {
	for _, link := range c.Chain {
		if source := link.Source; source != nil && source.Spec.Suspend && !source.IsStatic() {
			c.reportFinding(model.Finding{
				Code: model.SourceBehind, Severity: model.Info, Label: "source suspended", Cause: link.Ref,
				Since: source.Meta.GetSuspendTime(), IsSuspension: true,
				Summary:           link.Ref.String() + " is suspended.",
				PredictedBehavior: "The release keeps running, but no new chart reaches it.",
				Remedy:            model.Remedy{Advice: "Resume the source when its reason has passed."},
			})
			return
		}
	}
}

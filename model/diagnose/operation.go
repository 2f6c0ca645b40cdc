package diagnose

import (
	"fmt"
	"slices"
	"time"

	"hrtop/model"
)

// evaluateOperation determines whether the writer of an unfinished newest record is still running.
func (c *ruleContext) evaluateOperation() model.Operation {
	record := c.GetNewestRecord()
	if record == nil || !record.Status().IsInProgress() || c.isNewestRecordOmitted() {
		return model.Operation{}
	}
	writer, writeTime := c.getOperationWriter(record)
	timeout := model.DefaultTimeout
	if writer == model.WriterFlux && c.hr != nil {
		if reason := c.findAbandonmentEvidence(writeTime); reason != "" {
			return model.Operation{State: model.Abandoned, Reason: reason}
		}
		timeout = c.getFluxTimeout()
	} else if c.hr != nil {
		timeout = max(timeout, c.hr.GetMaxTimeout())
	}
	maxDuration := computeMaxDuration(timeout, record, record.Status().GetOperationName())
	deadline := writeTime.Add(maxDuration)
	// Until the payload is read, the number of hooks is unknown.
	if c.checkDeadline(deadline) && record.Summary != nil {
		return model.Operation{
			State: model.Overdue, Age: c.now.Sub(writeTime),
			Reason: "It is older than the " + model.FormatDuration(maxDuration) + " that it should need.",
		}
	}
	return model.Operation{
		State: model.MayBeRunning, Deadline: deadline,
		Reason: fmt.Sprintf("%s wrote it %s and could need %s.",
			model.FormatWriterName(writer), c.formatRelativeTime(writeTime), model.FormatDuration(maxDuration)),
	}
}

// getFluxTimeout returns the longest timeout that a running Flux action can have.
func (c *ruleContext) getFluxTimeout() time.Duration {
	return max(c.hr.GetMaxTimeout(), c.hr.GetRunningTimeout())
}

// getOperationWriter returns the field manager that started the operation in record, and the time of its last write.
func (c *ruleContext) getOperationWriter(record *model.Record) (writer string, writeTime time.Time) {
	writer, writeTime = record.Writer, record.WriteTime
	if record.Label != record.Status() && record.Status().IsPending() {
		// The manager that edited the label did not start the operation.
		writer, writeTime = record.Creator, record.CreationTime
	}
	if writer == "" && c.hr != nil {
		// Without managedFields, attribute the record to Flux if it was created just after Flux reported an action.
		if action, since := c.hr.GetRunningAction(); action != "" && !record.CreationTime.Before(since) &&
			record.CreationTime.Sub(since) < time.Minute {
			writer = model.WriterFlux
		}
	}
	return writer, writeTime
}

// findAbandonmentEvidence returns evidence that helm-controller has stopped the operation written at writeTime, or "".
func (c *ruleContext) findAbandonmentEvidence(writeTime time.Time) string {
	if c.hasNewLeaderSince(writeTime) {
		return "It is older than the present helm-controller's hold on its Lease."
	}
	if c.Outage != nil && c.Outage.LeaseExpired && !writeTime.After(c.Outage.Since.Add(c.leases[0].GetDuration())) {
		return "Flux wrote it, and helm-controller has since lost its Lease."
	}
	if c.cache.isStatusOmitted(c.hr) ||
		slices.ContainsFunc(c.ConflictingReleases, func(key model.Key) bool {
			return c.cache.helmReleases[key] == nil
		}) {
		return "" // The status of a HelmRelease that may own the operation is unreadable.
	}
	for key := range c.cache.releasesByStorageKey[storageKey{c.Cluster, c.Storage}] {
		if c.mayBeRunning(c.cache.helmReleases[key], writeTime) {
			return ""
		}
	}
	if c.hr.IsSuspendObserved() {
		return "Flux wrote it, and has since acknowledged the suspension."
	}
	return "Flux wrote it, and its status no longer says that an action is running."
}

func (c *ruleContext) mayBeRunning(hr *model.HelmRelease, writeTime time.Time) bool {
	action, _ := hr.GetRunningAction()
	_, targetChanged := c.FindTargetChange()
	switch {
	case hr.IsSuspendObserved():
		return false
	case action != "" || hr.Meta.IsTerminating():
		return true
	case hr.IsLegacy():
		// Legacy controllers retry without updating the status, so only a later condition shows that the action ended.
		return !hr.Status.Conditions.GetLastTransitionTime().After(writeTime)
	default:
		// The uninstall before a target change sets no Running message either, and does not change Ready.
		return targetChanged && c.GetNewestRecord().Label == model.Uninstalling &&
			(hr.GetCondition(model.Reconciling).IsTrue() || !hr.GetCondition(model.Ready).IsFalse())
	}
}

// computeMaxDuration returns the maximum duration of an operation. Helm's timeout applies separately to each hook and
// to the wait.
func computeMaxDuration(timeout time.Duration, record *model.Record, operation string) time.Duration {
	phaseCount := 1
	if record != nil && record.IsReadable() {
		for _, hook := range record.Summary.Hooks {
			if hook.RunsOn(operation) {
				phaseCount++
			}
		}
	}
	return time.Duration(max(phaseCount, 3))*timeout + time.Minute
}

// isActionInProgress reports whether the status shows a running Helm action that is consistent with the Lease and
// within its timeout.
func (c *ruleContext) isActionInProgress() bool {
	action, since := c.hr.GetRunningAction()
	if action == "" || c.hr.IsSuspendObserved() || (c.Outage != nil && c.Outage.LeaseExpired) {
		return false
	}
	// The condition's timestamp uses the controller's clock, and the managedFields timestamp the API server's.
	writeTime := c.hr.Meta.GetLastWriteTime((*model.ManagedFields).OwnsStatus)
	if !writeTime.IsZero() && c.hasNewLeaderSince(writeTime) {
		return false
	}
	return !c.checkDeadline(
		model.MaxTime(since, writeTime).Add(computeMaxDuration(c.getFluxTimeout(), c.GetNewestRecord(), action)),
	)
}

func checkUnfinishedOperation(c *ruleContext) {
	record := c.GetNewestRecord()
	if c.Operation.State == model.Idle {
		return
	}
	if c.Operation.State != model.MayBeRunning {
		if c.reportAfterGracePeriod(c.buildAbandonedFinding(record)) {
			return
		}
		c.Operation = model.Operation{
			State: model.MayBeRunning, Reason: "It changed a moment ago.", Deadline: c.nextCheckTime,
		}
	}
	writer, writeTime := c.getOperationWriter(record)
	operation := record.Status().GetOperationName()
	finding := model.Finding{
		Code: model.InProgress, Severity: model.Info, Label: operation + " running", Since: writeTime,
		Summary:  fmt.Sprintf("Flux is running the %s of v%d.", operation, record.Revision),
		Evidence: []string{c.describeRecord(record), c.Operation.Reason},
		Remedy: model.Remedy{
			Advice: "Wait. If nothing changes, it counts as locked at " + c.Operation.Deadline.UTC().Format("15:04") +
				" UTC.",
		},
	}
	switch {
	case writer == model.WriterFlux && c.Outage != nil:
		finding.Label = "may be running"
		finding.Summary = fmt.Sprintf("The %s of v%d has probably ended with helm-controller, but no Lease proves it.",
			operation, record.Revision)
	case writer != model.WriterFlux:
		finding.Label = "may be running"
		finding.Summary = fmt.Sprintf("The %s of v%d by %s may still be running; the cluster cannot tell.",
			operation, record.Revision, model.FormatWriterName(writer))
		finding.Remedy.Advice += " If you know that its process is gone, unlock it now."
	default:
		if pendingObject := c.DescribePendingObject(); pendingObject != "" {
			finding.Summary += " It waits for " + truncateError(collapseWhitespace(pendingObject))
		}
		c.describeQueuedSpec(&finding)
	}
	c.reportFinding(finding)
}

func (c *ruleContext) buildAbandonedFinding(record *model.Record) model.Finding {
	_, writeTime := c.getOperationWriter(record)
	finding := model.Finding{
		Code: model.Locked, Severity: model.Critical, Label: "locked", Since: writeTime,
		Summary: fmt.Sprintf("Locked. The %s to v%d was abandoned %s, so Helm refuses new ones.",
			record.Status().GetOperationName(), record.Revision, c.formatRelativeTime(writeTime)),
		Evidence: []string{c.describeRecord(record), c.Operation.Reason, c.describeStatus()},
		Remedy:   c.buildUnlockRemedy(),
	}
	if record.Status() == model.Uninstalling {
		finding.Code, finding.Label = model.UninstallStuck, "uninstall stuck"
		finding.Summary = fmt.Sprintf(
			"An uninstall of v%d was abandoned %s, so Helm finds no deployed release to upgrade.", record.Revision,
			c.formatRelativeTime(writeTime),
		)
	}
	if c.Operation.State == model.Overdue {
		finding.Evidence = append(finding.Evidence, "Only its age says that its process is gone.")
	}
	switch {
	case c.hr == nil:
		finding.PredictedBehavior = "Nothing will clear this by itself."
	case c.IsSuspended():
		finding.PredictedBehavior = "Flux cannot clear this while the release is suspended."
	default:
		finding.PredictedBehavior = c.describePredictedBehavior()
	}
	return finding
}

func (c *ruleContext) buildUnlockRemedy() model.Remedy {
	if c.IsSuspended() {
		return model.Remedy{Action: model.UnlockResume, Advice: "Mark the record failed, then resume."}
	}
	return model.Remedy{Action: model.Unlock, Advice: "Mark the record failed. Do not delete it."}
}

func checkActionRunning(c *ruleContext) {
	if c.hr.IsStalled() || !c.ActionInProgress {
		return
	}
	action, since := c.hr.GetRunningAction()
	c.reportFinding(model.Finding{
		Code: model.InProgress, Severity: model.Info, Label: action + " running", Since: since,
		Summary: fmt.Sprintf("Flux is running its %s action.", action),
		Remedy:  model.Remedy{Advice: "Wait."},
	})
}

// reportWaiting adds an in-progress finding for a normal intermediate state.
func (c *ruleContext) reportWaiting(label, summary string) {
	c.reportInProgress(model.Finding{Label: label, Summary: summary})
}

func (c *ruleContext) reportInProgress(finding model.Finding) {
	if !c.hasRaisedCode(model.InProgress) {
		finding.Code = model.InProgress
		finding.Severity = model.Info
		finding.Remedy = model.Remedy{Advice: "Wait."}
		c.reportFinding(finding)
	}
}

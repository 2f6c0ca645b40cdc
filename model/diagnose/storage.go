package diagnose

import (
	"fmt"

	"hrtop/model"
)

// shouldHistoriesMatch reports whether status.history and storage must match: no action is running, and no earlier
// finding explains a difference.
func (c *ruleContext) shouldHistoriesMatch() bool {
	return c.isStorageComparable() && !c.ActionInProgress
}

func (c *ruleContext) isStorageComparable() bool {
	return c.Visibility.IsListed() && c.Operation.State == model.Idle &&
		(c.GetNewestRecord() == nil || !c.GetNewestRecord().IsCorrupt()) &&
		!c.hasRaisedCode(model.SharedRelease, model.RecordMismatch, model.ManuallyUninstalled, model.PartiallyApplied)
}

func checkUninstalled(c *ruleContext) {
	record := c.GetNewestRecord()
	if record == nil || record.Status() != model.Uninstalled || !c.isStorageComparable() || c.isNewestRecordOmitted() {
		return
	}
	// Without install.replace every retry fails on the same record, so keep the finding during a retry.
	if c.ActionInProgress &&
		(c.hr.Spec.Install.Replace || record.WriteTime.After(c.hr.Status.Conditions.GetLastTransitionTime())) {
		return
	}
	finding := model.Finding{
		Code: model.ManuallyUninstalled, Severity: model.Critical, Label: "uninstalled", Since: record.WriteTime,
		Summary: fmt.Sprintf("Uninstalled %s by %s, which kept the history. The application is gone.",
			c.formatRelativeTime(record.WriteTime), model.FormatWriterName(record.Writer)),
		Evidence:          []string{c.describeRecord(record), c.describeStatus()},
		PredictedBehavior: c.describePredictedBehavior(),
		Remedy: model.Remedy{
			Action: model.QuarantineRecord,
			Advice: "Set the history aside, so that Flux installs afresh. Unlock also works, but skips the install " +
				"hooks. To prevent it:",
			Edit: []string{"spec:", "  install:", "    replace: true"},
		},
	}
	if c.hr.Spec.Install.Replace {
		finding.Remedy = model.Remedy{Action: c.selectRetryAction(), Advice: "Have Flux install it again now."}
	} else {
		finding.PredictedBehavior += " Force and reset do not help."
	}
	c.reportAfterGracePeriod(finding)
}

func checkStorageMissing(c *ruleContext) {
	latest := c.hr.GetLatestSnapshot()
	if len(c.Records) > 0 || latest.Revision == 0 || latest.IsUninstalled() || !c.shouldHistoriesMatch() {
		return
	}
	if c.Visibility.Partial {
		c.reportFinding(model.Finding{
			Code: model.StorageMissing, Severity: model.Warning, Label: "no record in file",
			Summary: fmt.Sprintf(
				"Status names v%d, but the file has no record of it: either its Secrets were not saved, or the "+
					"release is gone.",
				latest.Revision,
			),
			Evidence: []string{c.describeStatus()},
			Remedy: model.Remedy{
				Advice: fmt.Sprintf(
					"To tell which, run kubectl get secrets -n %s -l owner=helm,name=%s --context CONTEXT.",
					c.Storage.Namespace, c.Storage.Name,
				),
			},
		})
		return
	}
	c.reportAfterGracePeriod(model.Finding{
		Code: model.StorageMissing, Severity: model.Critical, Label: "release gone",
		Summary: fmt.Sprintf(
			"The release is gone. Status names v%d, but Helm has no record: it was uninstalled, or its Secrets were "+
				"deleted.",
			latest.Revision,
		),
		Evidence: []string{
			c.describeStatus(),
			fmt.Sprintf("Namespace %s has no Secret labelled owner=helm,name=%s.", c.Storage.Namespace, c.Storage.Name),
		},
		PredictedBehavior: c.describePredictedBehavior(),
		Remedy:            model.Remedy{Action: c.selectRetryAction(), Advice: "Have Flux install it again now."},
	})
}

func checkPartiallyApplied(c *ruleContext) {
	record, latest := c.GetNewestRecord(), c.hr.GetLatestSnapshot()
	if record == nil || record.Status() != model.Failed || !c.shouldHistoriesMatch() {
		return
	}
	isFluxFailure := record.Writer == model.WriterFlux && latest.Revision == 0
	isInHistory := latest.Revision == record.Revision && (latest.Status == model.Failed || latest.Status == "")
	// If the status has no revision, only a newer Released condition shows a later attempt.
	isRetried := latest.Revision == 0 && c.hr.GetCondition(model.Released).Since.After(record.WriteTime)
	if isFluxFailure || isInHistory || isRetried || latest.Revision > record.Revision {
		return
	}
	outcome := "failed"
	if record.IsUnlocked() {
		outcome = "was unlocked"
	}
	finding := model.Finding{
		Code: model.PartiallyApplied, Severity: model.Warning, Label: "half applied", Since: record.WriteTime,
		Summary: fmt.Sprintf(
			"Half applied. v%d %s %s and Flux has not acted since, so the cluster may hold parts of two revisions.",
			record.Revision, outcome, c.formatRelativeTime(record.WriteTime),
		),
		Evidence:          []string{c.describeRecord(record), c.describeStatus()},
		PredictedBehavior: c.describePredictedBehavior(),
		Remedy:            model.Remedy{Action: c.selectUpgradeAction(), Advice: "Have Flux upgrade it now."},
	}
	if record.IsManual() && record.IsRollback() {
		finding.Remedy = c.buildManualChangeRemedy("the rollback")
	}
	c.reportAfterGracePeriod(finding)
}

func checkStorageAhead(c *ruleContext) {
	record, latest := c.GetNewestRecord(), c.hr.GetLatestSnapshot()
	if record == nil || latest.Revision == 0 || record.Revision <= latest.Revision || !c.shouldHistoriesMatch() {
		return
	}
	finding := model.Finding{
		Code: model.StorageAhead, Severity: model.Warning, Label: "changed by hand", Since: record.CreationTime,
		Summary: fmt.Sprintf("%s wrote v%d %s, behind Flux's back. Flux still believes in v%d.",
			capitalize(model.FormatWriterName(record.Creator)), record.Revision,
			c.formatRelativeTime(record.CreationTime),
			latest.Revision),
		Evidence:          []string{c.describeRecord(record), c.describeStatus()},
		PredictedBehavior: c.describePredictedBehavior(),
		Remedy:            c.buildManualChangeRemedy("the change"),
	}
	switch {
	case record.Creator == model.WriterFlux:
		finding.Label = "status behind"
		finding.Summary = fmt.Sprintf("Flux wrote v%d %s but never noted it, and still believes in v%d.",
			record.Revision, c.formatRelativeTime(record.CreationTime), latest.Revision)
		finding.Remedy = model.Remedy{Action: c.selectUpgradeAction(), Advice: "Have Flux catch up now."}
	case record.IsRollback():
		finding.Label = "rolled back"
		finding.Summary = fmt.Sprintf("Rolled back by hand %s, as v%d. Flux still believes in v%d.",
			c.formatRelativeTime(record.CreationTime), record.Revision, latest.Revision)
		finding.Evidence = append(finding.Evidence, "Its description: "+c.Redact(record.Summary.Description))
		finding.Remedy = c.buildManualChangeRemedy("the rollback")
	}
	c.reportAfterGracePeriod(finding)
}

// buildManualChangeRemedy returns a remedy that lets the user keep or revert a manual change.
func (c *ruleContext) buildManualChangeRemedy(change string) model.Remedy {
	if c.IsSuspended() {
		return model.Remedy{
			Choices: []model.Choice{{Action: model.Resume, Effect: "undo " + change}},
			Advice:  "The suspension keeps " + change + ". Put the change in Git before you resume.",
		}
	}
	revertAction := c.selectUpgradeAction()
	return model.Remedy{
		Choices: []model.Choice{
			{Action: model.Suspend, Effect: "keep " + change}, {Action: revertAction, Effect: "undo " + change},
		},
		Advice: fmt.Sprintf("You choose: suspend to keep %s, or %s to undo it.", change, revertAction),
	}
}

func checkStorageBehind(c *ruleContext) {
	record, latest := c.GetNewestRecord(), c.hr.GetLatestSnapshot()
	if record == nil || latest.Revision <= record.Revision || latest.IsUninstalled() || !c.shouldHistoriesMatch() {
		return
	}
	finding := model.Finding{
		Code: model.StorageBehind, Severity: model.Warning, Label: "record missing",
		Summary: fmt.Sprintf(
			"Status names v%d, but Helm's newest record is v%d: a record was deleted, or restored from a backup.",
			latest.Revision, record.Revision,
		),
		Evidence:          []string{c.describeStatus(), c.describeRecord(record)},
		PredictedBehavior: c.describePredictedBehavior(),
		Remedy:            model.Remedy{Action: c.selectUpgradeAction(), Advice: "Have Flux write a new revision now."},
	}
	if c.Visibility.Partial {
		finding.Summary = fmt.Sprintf(
			"Status names v%d, but the file's newest record is v%d: either later ones were not saved, or they were "+
				"deleted.",
			latest.Revision, record.Revision,
		)
	}
	c.reportAfterGracePeriod(finding)
}

func checkStorageVisibility(c *ruleContext) {
	switch c.Visibility.State {
	case model.Remote:
		c.reportFinding(model.Finding{
			Code: model.StorageRemote, Severity: model.Info, Label: "remote storage",
			Summary:  "The release lives in another cluster, so only the controller's side is shown.",
			Evidence: []string{"spec.kubeConfig is set."},
			Remedy: model.Remedy{
				Advice: "To see its storage, name your own context for that cluster with --storage-context " +
					c.ID.String() + "=CONTEXT.",
			},
		})
	case model.Unreadable:
		advice := "Ask for get, list and watch on secrets in namespace " + c.Storage.Namespace + "."
		if c.Cluster != "" {
			advice = "Check that context " + c.Cluster +
				" answers, and lets you get, list and watch secrets in namespace " + c.Storage.Namespace + "."
		}
		c.reportFinding(model.Finding{
			Code: model.StorageUnreadable, Severity: model.Info, Label: "storage unreadable",
			Summary: "Helm's storage cannot be read: " + c.Visibility.Reason + ".",
			Remedy:  model.Remedy{Advice: advice},
		})
	case model.NotIncluded:
		c.reportFinding(model.Finding{
			Code: model.StorageUnreadable, Severity: model.Info, Label: "not included",
			Summary: "Helm's storage is not included in the file.",
			Remedy: model.Remedy{
				Advice: "Save the Secrets of namespace " + c.Storage.Namespace + " too, or use hrtop snapshot.",
			},
		})
	}
}

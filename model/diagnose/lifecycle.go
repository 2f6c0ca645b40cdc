package diagnose

import (
	"fmt"
	"slices"

	"hrtop/model"
	"hrtop/model/secret"
)

func checkDeletion(c *ruleContext) {
	deletionTime, failure := c.hr.Meta.DeletionTimestamp, c.hr.GetCondition(model.Ready)
	finding := model.Finding{
		Code: model.DeletionStuck, Severity: model.Critical, Label: "deletion stuck", Since: deletionTime,
		PredictedBehavior: "The HelmRelease stays until the uninstall works. Suspending it or removing its finalizer " +
			"would " +
			"orphan the release.",
	}
	switch {
	case failure.Reason == "UninstallFailed":
		explanation := c.explainFailure(failure)
		finding.Failure = explanation.Failure
		finding.Summary = fmt.Sprintf("Deleted %s, but its uninstall keeps failing: %s.",
			c.formatRelativeTime(deletionTime), explanation.clause)
		finding.Evidence = []string{c.describeCondition(failure)}
		finding.Remedy = model.Remedy{
			Advice: "Deal with the error. If a hook is at fault and can be skipped, set this on the live object:",
			Edit:   []string{"spec:", "  uninstall:", "    disableHooks: true"},
		}
		// Helm's uninstall timeout error is the same for a hook and for an object.
		mayBeHook := explanation.Kind == "" ||
			(explanation.Kind.IsWaitFailure() && explanation.advice != finalizerAdvice)
		if explanation.repairable {
			finding.Remedy = c.buildFailureRemedy(explanation)
		} else if !mayBeHook {
			finding.Remedy = model.Remedy{Advice: explanation.advice}
		}
	case c.isBlockedByFinalizer():
		finding.Severity, finding.Remedy.Advice = model.Warning, finalizerAdvice
		finding.Summary = fmt.Sprintf("Deleted %s, and its uninstall waits for %s",
			c.formatRelativeTime(deletionTime), truncateError(collapseWhitespace(c.DescribePendingObject())))
	case c.checkDeadline(deletionTime.Add(computeMaxDuration(c.hr.GetMaxTimeout(), c.GetNewestRecord(), "uninstall"))):
		finding.Summary = fmt.Sprintf("Deleted %s, and still here after the time that an uninstall could need.",
			c.formatRelativeTime(deletionTime))
		finding.Evidence = []string{c.describeCondition(failure)}
		finding.Remedy = model.Remedy{
			Advice: "Check that helm-controller runs, read its log, and look for another finalizer.",
		}
	default:
		summary := "It was deleted, and Flux is uninstalling it."
		if pendingObject := c.DescribePendingObject(); pendingObject != "" {
			summary += " It waits for " + truncateError(collapseWhitespace(pendingObject))
		}
		c.reportWaiting("deleting", summary)
		return
	}
	c.reportFinding(finding)
}

// isBlockedByFinalizer reports whether a finalizer has blocked an object's deletion for longer than requeueTimeout.
func (c *ruleContext) isBlockedByFinalizer() bool {
	return c.DescribePendingObject() != "" &&
		slices.ContainsFunc(c.Live.Objects, func(object model.Object) bool {
			return object.Health == model.Terminating && object.RootCause != ""
		}) &&
		c.checkDeadline(c.hr.Meta.DeletionTimestamp.Add(requeueTimeout))
}

// checkInterruptedReset reports a reset on a legacy controller that suspended the release and did not resume it.
func checkInterruptedReset(c *ruleContext) {
	if c.IsSuspended() && c.hr.Meta.Annotations.Resetting != "" {
		c.reportAfterGracePeriod(model.Finding{
			Code: model.Suspended, Severity: model.Warning, Label: string(model.ResetInterrupted),
			Failure:           model.Failure{Kind: model.ResetInterrupted},
			Summary:           "hrtop suspended it for a reset, and was stopped before it could resume it.",
			Evidence:          []string{"The reset began at " + c.hr.Meta.Annotations.Resetting + "."},
			PredictedBehavior: "It stays suspended.",
			Remedy:            model.Remedy{Action: model.Resume, Advice: "Resume it to finish the reset."},
		})
	}
}

func checkSuspended(c *ruleContext) {
	if !c.IsSuspended() || c.GetFinding(model.Suspended) != nil {
		return
	}
	finding := model.Finding{
		Code: model.Suspended, Severity: model.Info, Label: "suspended", Summary: "Suspended",
		PredictedBehavior: "Flux applies no change until it is resumed.",
		Remedy:            model.Remedy{Action: model.Resume, Advice: "Resume it when its reason has passed."},
	}
	annotations, manager := c.hr.Meta.Annotations, ""
	if owners := c.hr.Meta.ListSuspendOwners(); len(owners) > 0 {
		manager, finding.Since = owners[0].Manager, owners[0].Time
		finding.Summary += " " + c.formatRelativeTime(finding.Since)
	}
	// hrtop's annotations are stale if another field manager has since set spec.suspend.
	if manager != "" && manager != model.WriterHrtop {
		annotations = model.Annotations{}
	}
	if annotations.SuspendedBy != "" {
		manager = annotations.SuspendedBy
	}
	if manager != "" {
		finding.Summary += " by " + manager
	}
	if annotations.SuspendReason != "" {
		finding.Summary += ": " + secret.MaskUserText(c.Release, annotations.SuspendReason)
	}
	finding.Summary += "."
	if c.hr.FindSuspendManager() != "" && manager != model.WriterHrtop &&
		c.hr.Meta.Annotations.PreviousSuspendOwner == "" {
		finding.Remedy = model.Remedy{
			Advice: "The suspension is declared in Git, so end it there:", Edit: []string{"spec:", "  suspend: false"},
		}
	}
	c.reportFinding(finding)
}

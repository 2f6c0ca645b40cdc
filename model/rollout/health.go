package rollout

import (
	"hrtop/model"
	"hrtop/model/verdict"
)

// applyVerdict ends the wait for an applied change once the release's verdict has passed.
func (e *evaluation) applyVerdict(success string) bool {
	checks := e.ComputeVerdict()
	if e.goal != (Goal{}) {
		// The earlier stages have checked the Kustomizations for this goal. A later commit may fail.
		checks = checks.Exclude(model.SpecCheck)
	}
	switch worst := checks.FindWorstCheck(); {
	case checks.State() == verdict.Passed:
		return e.setResult(Completed, success)
	case worst.State == verdict.Failed && e.needsManualRepair():
		return e.setResult(Failed, worst.Reason)
	case worst.IsUnverified() && !e.IsListingObjects():
		return e.setResult(Unknown, success+", but check "+string(worst.Name)+" did not run: "+worst.Reason)
	default:
		return e.setResult(InProgress, worst.Reason)
	}
}

// needsManualRepair reports whether a Ready release has a failure that no controller corrects. Pod failures are
// excluded, because pods can recover.
func (e *evaluation) needsManualRepair() bool {
	isDriftPermanent := e.GetFinding(model.ObjectDrift) != nil && !e.HelmRelease.Spec.DriftDetection.CorrectsDrift()
	return isDriftPermanent || e.GetFinding(model.SharedRelease) != nil
}

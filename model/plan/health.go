package plan

import (
	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/verdict"
)

// applyHealthChecks returns success once the object health checks of release have passed. It returns false while the
// checks can still change, with the reason in Outcome.Text.
func (p *Plan) applyHealthChecks(success Outcome, release *model.Release) (Outcome, bool) {
	checks := release.CheckObjectHealth()
	isListing := release.IsListingObjects()
	// After an upgrade with disableWait, the failing pods can belong to the previous revision.
	revision := release.HelmRelease.GetLatestSnapshot().Revision
	isRollingOut := revision != p.Release.HelmRelease.GetLatestSnapshot().Revision
	// A workload with too few ready pods is unhealthy, even if the pods cannot be read.
	pods, _ := release.CountPods()
	switch worst := checks.FindWorstCheck(); {
	case success.Result != Succeeded || worst.State == verdict.Passed || worst.Optional:
		return success, true
	case worst.State == verdict.Failed && release.Masker != nil && !isRollingOut &&
		!p.Prediction.PossibleOps.Has(flux.CorrectDrift):
		return Outcome{Result: Failed, Text: success.Text + " It is not healthy. " + worst.Reason}, true
	case worst.IsUnverified() && !isListing && !pods.IsDegraded():
		success.Text += " Check " + string(worst.Name) + " did not run: " + worst.Reason + "."
		success.Partial = true
		return success, true
	case (worst.IsUnverified() && isListing) || (worst.State == verdict.Failed && release.Masker == nil):
		return Outcome{}, false
	default:
		return Outcome{Text: worst.Reason}, false
	}
}

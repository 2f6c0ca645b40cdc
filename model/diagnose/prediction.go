package diagnose

import (
	"hrtop/model"
	"hrtop/model/flux"
)

// getControllerState returns the flux.State of the release. valuesFrom objects are not read, so their state is unknown.
func (c *ruleContext) getControllerState() *flux.State {
	if c.observedState == nil {
		c.observedState = new(flux.ObserveState(c.Release, flux.Evidence{Lookup: c.cache.LookupHelmRelease}))
	}
	return c.observedState
}

func (c *ruleContext) predictFirstSteps(request flux.Request) flux.Set[flux.Op] {
	return c.getControllerState().Predict(request).FirstOps
}

// selectRetryAction returns the least invasive action that makes Flux retry, instead of stalling or remediating an old
// failure.
func (c *ruleContext) selectRetryAction() model.Action {
	switch {
	case c.IsSuspended():
		return model.Resume
	case c.hr.IsStalled() || c.predictFirstSteps(flux.Request{}).Has(flux.Stall, flux.Rollback, flux.Uninstall):
		return model.Reset
	default:
		return model.Reconcile
	}
}

// selectUpgradeAction is selectRetryAction for a remedy that needs a new revision. It returns Force if the prediction
// includes NoOp.
func (c *ruleContext) selectUpgradeAction() model.Action {
	action := c.selectRetryAction()
	if action != model.Resume && !c.hr.IsLegacy() &&
		c.predictFirstSteps(flux.Request{Reset: action == model.Reset}).Has(flux.NoOp) {
		return model.Force
	}
	return action
}

// describePredictedBehavior describes the time and the first operation of Flux's next unrequested reconcile.
func (c *ruleContext) describePredictedBehavior() string {
	prediction := c.getControllerState().Predict(flux.Request{Resume: c.IsSuspended()})
	switch behavior := prediction.DescribeFirstOp(); {
	case c.IsSuspended():
		return "Flux does nothing while it is suspended; once resumed it " + behavior + "."
	case c.hr.IsStalled():
		return "Flux has stalled and will not look again by itself."
	case c.hr.Spec.Interval == "":
		return "At its next reconcile Flux " + behavior + "."
	default:
		return "At its next reconcile, within " + model.FormatDuration(c.hr.Spec.Interval.ParseOr(0)) + ", Flux " +
			behavior + "."
	}
}

package remediation

import (
	"hrtop/model"
	"hrtop/model/plan"
)

// RemedyOption is a request that addresses a release's first finding.
type RemedyOption struct {
	Request plan.Request
	// Effect is set if the finding offers a choice between remedies with different results.
	Effect string
}

// Attempt is an executed plan. Outcome is nil while the plan is running.
type Attempt struct {
	Plan    *plan.Plan
	Outcome *plan.Outcome
}

// ListRemedies returns the remedies that a user can choose from, the default first.
// previous is the last attempt on the release, or nil.
func ListRemedies(release *model.Release, previous *Attempt) (remedies []RemedyOption) {
	if len(release.Findings) == 0 {
		return nil
	}
	finding := release.Findings[0]
	for _, choice := range finding.Remedy.Choices {
		remedies = append(
			remedies,
			RemedyOption{Request: plan.Request{Action: choice.Action, Remedy: true}, Effect: choice.Effect},
		)
	}
	if len(remedies) > 0 {
		return remedies
	}
	// A user may repeat any remedy, so only a failed reconcile counts as attempted: plan.SelectRemedy escalates it.
	var attemptedActions []model.Action
	hasFailed := previous != nil && previous.Outcome != nil && previous.Outcome.Result == plan.Failed
	if hasFailed && finding.Code == model.StatusStale && previous.Plan.Request.Action == model.Reconcile {
		attemptedActions = append(attemptedActions, model.Reconcile)
	}
	action, _ := plan.SelectRemedy(release, true, attemptedActions)
	if action != "" {
		remedies = append(remedies, RemedyOption{Request: plan.Request{Action: action, Remedy: true}})
	}
	if action == model.UnlockResume {
		remedies = append(remedies, RemedyOption{Request: plan.Request{Action: model.Unlock}})
	}
	return remedies
}

// selectRemedy returns the remedy of a finding with a severity above Info, or else the reason that no remedy applies.
func selectRemedy(release *model.Release, isUnattended bool, attemptedActions []model.Action) (model.Action, string) {
	if release.GetSeverity() <= model.Info {
		return "", "Nothing is wrong."
	}
	return plan.SelectRemedy(release, !isUnattended, attemptedActions)
}

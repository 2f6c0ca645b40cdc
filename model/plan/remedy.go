package plan

import (
	"slices"

	"hrtop/model"
)

// SelectRemedy returns the remedy of release's first finding, or else the reason why there is none. Attempted actions
// are skipped. If isAttended is false, no remedy resumes the release, and the caller must set Request.Unattended.
func SelectRemedy(
	release *model.Release,
	isAttended bool,
	attempted []model.Action,
) (action model.Action, reason string) {
	if len(release.Findings) == 0 {
		return "", "Nothing is wrong."
	}
	finding := release.Findings[0]
	action = finding.Remedy.Action
	if finding.Code == model.StatusStale && slices.Contains(attempted, action) {
		action = model.Force
	}
	isResetInterrupted := finding.Failure.Kind == model.ResetInterrupted
	endsSuspension := action == model.Resume || (action == model.RepairCause && release.IsSuspended())
	switch {
	case action == model.Resume && slices.Contains(attempted, model.Suspend):
		return "", finding.Summary + " It stays suspended until the cause is dealt with."
	case action == model.UnlockResume && !isAttended:
		action = model.Unlock
	case endsSuspension && !isAttended && !isResetInterrupted:
		return "", finding.Summary + " Someone suspended it, so only you can decide to resume it."
	}
	if action == "" || slices.Contains(attempted, action) {
		return "", finding.Summary + " " + finding.Remedy.Advice
	}
	return action, ""
}

// RequiresUserDecision reports whether SelectRemedy returns an action only if isAttended is true.
func RequiresUserDecision(release *model.Release) bool {
	attended, _ := SelectRemedy(release, true, nil)
	unattendedAction, _ := SelectRemedy(release, false, nil)
	return attended != "" && unattendedAction == ""
}

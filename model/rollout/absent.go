package rollout

import (
	"slices"
	"time"

	"hrtop/model"
	"hrtop/model/plan"
)

// CandidateKustomizations are the Kustomizations that may create a HelmRelease.
type CandidateKustomizations struct {
	Items []*model.Kustomization
	// IncompleteReason explains why the list may be incomplete, or is "".
	IncompleteReason string
}

// EvaluateAbsentRelease returns the progress while the HelmRelease does not exist. The parent Kustomization is unknown
// unless a candidate fails on that HelmRelease. Any other candidate that fails on the commit is reported, but does not
// end the wait.
func (t *Tracker) EvaluateAbsentRelease(
	key model.Key, candidates CandidateKustomizations, masker model.Masker, remainingTime time.Duration,
) Progress {
	const absentMessage = "The HelmRelease does not exist yet"
	t.wasAbsent = true
	e := &evaluation{Tracker: t, remainingTime: remainingTime}
	hasAttemptedGoal := func(k *model.Kustomization) bool {
		return t.goal.Commit != "" && t.isGoal(k.Status.LastAttemptedRevision)
	}
	failedKustomizations := slices.DeleteFunc(slices.Clone(candidates.Items), func(k *model.Kustomization) bool {
		return !k.HasFailedBeforeApply() || !hasAttemptedGoal(k)
	})
	switch {
	case len(failedKustomizations) == 0 && candidates.IncompleteReason != "":
		return Progress{
			Message: absentMessage + ". A Kustomization may fail unseen: " + candidates.IncompleteReason + ".",
		}
	case len(failedKustomizations) == 0:
		return Progress{Message: absentMessage + "."}
	}
	slices.SortFunc(failedKustomizations, func(a, b *model.Kustomization) int {
		return a.Meta.Key().Compare(b.Meta.Key())
	})
	creatorIndex := slices.IndexFunc(failedKustomizations, func(k *model.Kustomization) bool {
		return k.FindRejectedRelease() == key
	})
	k := failedKustomizations[max(creatorIndex, 0)]
	reason := masker.MaskText(
		plan.DescribeApplyFailure(&model.ParentKustomization{Key: k.Meta.Key(), Kustomization: k}),
	)
	if creatorIndex >= 0 && e.persistsUntilDeadline(k) {
		e.setResult(Failed, reason)
	} else {
		e.setResult(InProgress, absentMessage+", and "+reason)
	}
	return e.Progress
}

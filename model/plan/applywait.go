package plan

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
)

// ApplyWait tracks a Kustomization until it has applied its source's revision.
type ApplyWait struct {
	// InitialKustomization and HadUnappliedRevision are the state at the start of the wait.
	InitialKustomization *model.Kustomization
	HadUnappliedRevision bool
	// Requested is true if a reconcile was requested, in which case earlier results are ignored.
	Requested bool
}

// ApplyState is the progress of an ApplyWait.
type ApplyState int

// The values of ApplyState.
const (
	ApplyInProgress ApplyState = iota
	ApplySucceeded
	ApplyFailed
	// ApplyUnblocked means that the last attempt stopped at a dependency that has since become ready.
	ApplyUnblocked
)

// EvaluateState compares the current Kustomization with w.Before.
func (w ApplyWait) EvaluateState(kustomization *model.ParentKustomization) ApplyState {
	k := kustomization.Kustomization
	if k == nil || k.Spec.Suspend {
		return ApplyFailed
	}
	isHandled := k.Status.LastHandledReconcileAt != w.InitialKustomization.Status.LastHandledReconcileAt
	// A failure before the build records no revision, so a changed Ready condition also indicates a new attempt.
	hasNewAttempt := k.Status.LastAttemptedRevision == kustomization.GetFetchedArtifact().Revision ||
		k.GetReadyCondition() != w.InitialKustomization.GetReadyCondition()
	hasAttempted := isHandled || (!w.Requested && (!w.HadUnappliedRevision || hasNewAttempt))
	hasReadyExpr := slices.ContainsFunc(k.Spec.DependsOn, func(d model.Dependency) bool { return d.ReadyExpr != "" })
	isFinished := (isHandled || w.HadUnappliedRevision) && k.GetReadyCondition().Status != "Unknown"
	isCurrentGeneration := k.IsSpecApplied() ||
		(k.GetReadyCondition().IsFalse() && k.GetReadyCondition().ObservedGeneration >= k.Meta.Generation)
	switch blocker := kustomization.FindRootBlocker(); {
	case !isCurrentGeneration:
		return ApplyInProgress
	case !kustomization.HasUnappliedRevision() && !w.Requested && !w.HadUnappliedRevision &&
		(k.IsSpecApplied() || !k.IsWaitingForDependency()):
		return ApplySucceeded // There is no new revision, so existing failures are ignored.
	case k.HasFailedBeforeApply() && hasAttempted,
		k.IsWaitingForDependency() && blocker != kustomization && blocker.IsStalled() && !mayRecover(blocker):
		return ApplyFailed
	case k.IsWaitingForDependency() && hasAttempted && kustomization.FindPendingDependency() == nil && !hasReadyExpr:
		return ApplyUnblocked
		// A request is also acknowledged while a dependency is unready, so a running attempt succeeds only once its
		// health checks start.
	case !kustomization.HasUnappliedRevision() && !k.HasFailedBeforeApply() && !k.IsWaitingForDependency() &&
		(k.IsCheckingHealth() || isFinished):
		return ApplySucceeded
	default:
		return ApplyInProgress
	}
}

// mayRecover reports whether a failing dependency has not yet attempted its source's current revision.
func mayRecover(dependency *model.ParentKustomization) bool {
	k := dependency.Kustomization
	return k != nil && !k.Spec.Suspend && !dependency.ClosesCycle && k.GetReadyCondition().Reason != "ArtifactFailed" &&
		(k.GetReadyCondition().Status == "Unknown" ||
			k.Status.LastAttemptedRevision != dependency.GetFetchedArtifact().Revision)
}

// DescribeApplyFailure returns the reason for ApplyFailed. The result contains controller messages, which the caller
// must mask.
func DescribeApplyFailure(kustomization *model.ParentKustomization) string {
	blocker := kustomization.FindRootBlocker()
	prefix := kustomization.Ref().String()
	if blocker != kustomization {
		prefix += " waits for " + blocker.Ref().String() + ", which"
	}
	switch k := blocker.Kustomization; {
	case k == nil:
		return prefix + " does not exist"
	case blocker.ClosesCycle:
		return prefix + " is part of a cycle of dependsOn"
	case k.Spec.Suspend:
		return prefix + " is suspended"
	default:
		return prefix + " fails: " +
			strings.TrimSuffix(strings.Join(strings.Fields(k.GetReadyCondition().Message), " "), ".")
	}
}

// DescribeApplyDelay names the health check or the dependency that delays an unapplied revision, or returns "".
func DescribeApplyDelay(kustomization *model.ParentKustomization) string {
	switch k := kustomization.Kustomization; {
	case k == nil || !kustomization.HasUnappliedRevision():
		return ""
	case k.IsCheckingHealth():
		return fmt.Sprintf(
			"%s is still in the health checks of %s, which can last %s",
			k.Ref(),
			model.AbbreviateRevision(k.GetAppliedRevision()),
			model.FormatDuration(k.GetTimeout()),
		)
	case kustomization.FindRootBlocker() != kustomization:
		return fmt.Sprintf("%s waits for %s", k.Ref(), kustomization.FindRootBlocker().Ref())
	default:
		return ""
	}
}

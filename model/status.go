package model

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// DefaultTimeout is the timeout of a Helm action that sets none, in Flux and in Helm's CLI.
const DefaultTimeout = 5 * time.Minute

// Key returns the HelmRelease's namespace and name.
func (hr *HelmRelease) Key() Key { return hr.Meta.Key() }

// GetCondition returns the condition of the given type, or the zero value.
func (hr *HelmRelease) GetCondition(conditionType string) Condition {
	return hr.Status.Conditions.Get(conditionType)
}

// IsLegacy reports whether a controller before 0.37 manages this object. From 0.37 on v2beta2 is served, and hrtop
// always reads the newest version.
func (hr *HelmRelease) IsLegacy() bool {
	return strings.HasSuffix(hr.APIVersion, "/v2beta1") && hr.Status.LastAttemptedGeneration == 0
}

// GetLatestSnapshot returns the newest revision in the status. Revision is 0 if there is none, and Status is empty if a
// legacy controller does not report it.
func (hr *HelmRelease) GetLatestSnapshot() Snapshot {
	if len(hr.Status.History) > 0 {
		return slices.MaxFunc(hr.Status.History, func(a, b Snapshot) int { return cmp.Compare(a.Revision, b.Revision) })
	}
	latest := Snapshot{Revision: hr.Status.LastReleaseRevision}
	if ready := hr.GetCondition(Ready); latest.Revision > 0 && ready.IsTrue() {
		latest.Status = Deployed
		latest.ChartVersion = hr.Status.LastAppliedRevision
		latest.DeployTime = ready.Since
	}
	return latest
}

// GetRunningAction returns the Helm action that the Reconciling condition reports, if any. A crashed controller leaves
// the same condition, so the action may no longer be running.
func (hr *HelmRelease) GetRunningAction() (action string, since time.Time) {
	ready := hr.GetCondition(Ready)
	if hr.IsLegacy() {
		if ready.Status == "Unknown" {
			return "reconcile", ready.Since
		}
		return "", time.Time{}
	}
	reconciling := hr.GetCondition(Reconciling)
	rest, hasPrefix := strings.CutPrefix(reconciling.Message, "Running '")
	if !hasPrefix || !reconciling.IsTrue() {
		return "", time.Time{}
	}
	action, _, _ = strings.Cut(rest, "'")
	// Ready is Unknown during an install or upgrade. Ready=False means that the action has failed and the message is
	// stale.
	if (action == "install" || action == "upgrade") && ready.IsFalse() {
		return "", time.Time{}
	}
	return action, reconciling.Since
}

// GetRunningTimeout returns the timeout that the running action was started with, or 0. The spec may have changed
// since.
func (hr *HelmRelease) GetRunningTimeout() time.Duration {
	_, timeout, _ := strings.Cut(hr.GetCondition(Reconciling).Message, "' action with timeout of ")
	return Duration(timeout).ParseOr(0)
}

// GetObservedGeneration returns the newest generation that the controller has started to reconcile. A failure before
// Helm writes a record updates only the conditions' observedGeneration, not the status field.
func (hr *HelmRelease) GetObservedGeneration() int64 {
	generation := max(hr.Status.ObservedGeneration, hr.Status.LastAttemptedGeneration)
	for _, condition := range hr.Status.Conditions {
		generation = max(generation, condition.ObservedGeneration)
	}
	return generation
}

// IsEditedSinceAttempt reports whether spec fields other than suspend may have changed since lastAttemptedGeneration.
func (hr *HelmRelease) IsEditedSinceAttempt() bool {
	edits := hr.Meta.Generation - hr.Status.LastAttemptedGeneration
	// The flux CLI and hrtop patch only spec.suspend, whereas an apply can change other fields in the same generation.
	owners := hr.Meta.ListSuspendOwners()
	if hr.Spec.Suspend && len(owners) == 1 && (owners[0].Manager == "flux" || owners[0].Manager == WriterHrtop) {
		edits--
	}
	return edits > 0
}

// IsStalled reports whether the controller has stopped retrying. Legacy controllers report this only in the Ready
// message.
func (hr *HelmRelease) IsStalled() bool {
	return hr.GetCondition(Stalled).IsTrue() ||
		(hr.IsLegacy() && strings.HasSuffix(hr.GetCondition(Ready).Message, "retries exhausted"))
}

// IsCorrectingDrift reports whether a drift correction has started and not yet succeeded.
func (hr *HelmRelease) IsCorrectingDrift() bool {
	return hr.Spec.DriftDetection.CorrectsDrift() && hr.GetCondition(Ready).Message == "correcting cluster drift"
}

// Prerequisite is an input that the controller requires before it runs a Helm action.
type Prerequisite int

// The prerequisites, in the order in which the controller checks them.
const (
	NoPrerequisite Prerequisite = iota
	NeedsDependency
	NeedsChart
	NeedsValues
)

// GetMissingPrerequisite returns the prerequisite that the last reconcile lacked.
func (hr *HelmRelease) GetMissingPrerequisite() Prerequisite {
	return parsePrerequisite(hr.GetCondition(Ready).Reason)
}

func parsePrerequisite(reason string) Prerequisite {
	switch reason {
	case "DependencyNotReady":
		return NeedsDependency
	case "SourceNotReady", "HelmChartNotReady", "ArtifactFailed":
		return NeedsChart
	case "ValuesError":
		return NeedsValues
	default:
		return NoPrerequisite
	}
}

// IsSuspendObserved reports whether the controller has observed spec.suspend, which implies that no reconcile is
// running.
func (hr *HelmRelease) IsSuspendObserved() bool {
	return hr.Spec.Suspend && hr.Status.ObservedGeneration >= hr.Meta.Generation
}

// GetMaxTimeout returns the longest timeout of any of the release's Helm actions.
func (hr *HelmRelease) GetMaxTimeout() time.Duration {
	defaultTimeout := hr.Spec.Timeout.ParseOr(DefaultTimeout)
	var maxTimeout time.Duration
	for _, action := range []*ActionSpec{
		&hr.Spec.Install, &hr.Spec.Upgrade, &hr.Spec.Rollback, &hr.Spec.Uninstall, &hr.Spec.Test,
	} {
		maxTimeout = max(maxTimeout, action.Timeout.ParseOr(defaultTimeout))
	}
	return maxTimeout
}

// ListDependencies returns the HelmReleases that this one waits for.
func (hr *HelmRelease) ListDependencies() []Key {
	return resolveDependencyKeys(hr.Spec.DependsOn, hr.Meta.Namespace)
}

func resolveDependencyKeys(dependencies []Dependency, namespace string) []Key {
	keys := make([]Key, len(dependencies))
	for i, dependency := range dependencies {
		keys[i] = Key{Namespace: cmp.Or(dependency.Namespace, namespace), Name: dependency.Name}
	}
	return keys
}

// FindPendingDependency returns the dependency that the controller's last message names.
func (hr *HelmRelease) FindPendingDependency() (Key, bool) {
	_, rest, _ := strings.Cut(hr.GetCondition(Ready).Message, "'")
	quoted, _, _ := strings.Cut(rest, "'")
	namespace, name, _ := strings.Cut(quoted, "/")
	key := Key{Namespace: namespace, Name: name}
	return key, hr.GetMissingPrerequisite() == NeedsDependency && slices.Contains(hr.ListDependencies(), key)
}

// GetShard returns the value of ShardLabel, or "".
func (hr *HelmRelease) GetShard() string { return hr.Meta.Labels[ShardLabel] }

// reapplyingManagers are the field managers of controllers that periodically reapply a HelmRelease.
var reapplyingManagers = []string{WriterKustomize, "flux-operator", WriterFlux, "argocd-controller"}

// FindSuspendManager returns the field manager that declares spec.suspend and would revert a change to it, or "".
func (hr *HelmRelease) FindSuspendManager() string {
	if hr.Meta.FindApplyPolicy() != "" {
		return ""
	}
	for _, entry := range hr.Meta.ListSuspendOwners() {
		switch {
		case slices.Contains(reapplyingManagers, entry.Manager),
			entry.Operation == "Apply" && !strings.HasPrefix(entry.Manager, "kubectl"):
			return entry.Manager
		case entry.Manager == WriterHrtop:
			// hrtop took ownership of the field and recorded the previous manager in an annotation.
			return hr.Meta.Annotations.PreviousSuspendOwner
		}
	}
	return ""
}

// RetriesOnFailure reports whether a failed action is retried indefinitely instead of remediated.
func (a *ActionSpec) RetriesOnFailure() bool { return a.Strategy.Name == "RetryOnFailure" }

// IgnoresTestFailures reports whether test failures after this install or upgrade are ignored.
func (a *ActionSpec) IgnoresTestFailures(test *ActionSpec) bool {
	if ignore := a.Remediation.IgnoreTestFailures; ignore != nil {
		return *ignore
	}
	return test.IgnoreFailures
}

// SummarizeState returns a one-word summary of the conditions.
func (hr *HelmRelease) SummarizeState() string {
	ready := hr.GetCondition(Ready)
	action, _ := hr.GetRunningAction()
	switch {
	case hr.Meta.IsTerminating():
		return "Deleting"
	case hr.IsStalled():
		return "Stalled"
	case ready.IsTrue():
		return "Ready"
	case action != "":
		return "Running"
	case hr.GetMissingPrerequisite() == NeedsDependency || hr.GetMissingPrerequisite() == NeedsChart:
		return "Waiting"
	case ready.IsFalse():
		return "Failed"
	case len(hr.Status.Conditions) == 0:
		return "New"
	default:
		return "Unknown"
	}
}

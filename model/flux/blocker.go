package flux

import "hrtop/model"

// Blocker is a missing prerequisite of the next reconcile. A blocked controller acknowledges a reconcile request but
// runs no action.
type Blocker struct {
	// MissingPrerequisite is NoPrerequisite unless Blocked is Yes or Unknown.
	MissingPrerequisite model.Prerequisite
	Blocked             Tristate
	// Object is the dependency, or the source or chart, if one is known.
	Object model.Ref
	// ReferenceRejected is true if the controller rejects the source reference or cannot create the chart object.
	ReferenceRejected bool
}

// findBlocker runs the prerequisite checks in the controller's order. Blocked == Yes takes precedence over an earlier
// Unknown.
func findBlocker(release *model.Release, evidence Evidence, controller Controller) Blocker {
	hr := release.HelmRelease
	values := Blocker{MissingPrerequisite: model.NeedsValues, Blocked: FromBool(evidence.ValuesInvalid)}
	if !evidence.ValuesInvalid && evidence.ValuesDigest == "" && hr.GetMissingPrerequisite() == model.NeedsValues {
		values.Blocked = Unknown
	}
	found := Blocker{Blocked: No}
	for _, blocker := range []Blocker{
		findReferenceBlocker(release, controller), FindUnreadyDependency(hr, evidence.Lookup),
		findChartBlocker(release),
		values,
	} {
		if blocker.Blocked == Yes {
			return blocker
		}
		if blocker.Blocked == Unknown && found.Blocked == No {
			found = blocker
		}
	}
	return found
}

// findReferenceBlocker checks a cross-namespace source reference. If the controller cannot create the chart in that
// namespace, it writes no condition.
func findReferenceBlocker(release *model.Release, controller Controller) Blocker {
	hr := release.HelmRelease
	source, ok := hr.GetTemplateSourceRef()
	if !ok {
		source, ok = hr.GetChartRef()
	}
	if !ok || source.Namespace == hr.Meta.Namespace {
		return Blocker{Blocked: No}
	}
	blocker := Blocker{MissingPrerequisite: model.NeedsChart, Object: source, ReferenceRejected: true, Blocked: Yes}
	meta := &hr.Meta
	requestHandled := meta.Annotations.RequestedAt != "" &&
		meta.Annotations.RequestedAt == hr.Status.LastHandledReconcileAt &&
		!meta.GetLastWriteTime((*model.ManagedFields).OwnsRequest).
			Before(meta.GetLastWriteTime((*model.ManagedFields).OwnsSpec))
	switch {
	case controller.NoCrossNamespace == Yes:
	case hr.GetObservedGeneration() < meta.Generation && requestHandled && !hr.Spec.Suspend &&
		!release.ActionInProgress:
		blocker.Blocked = Unknown // The namespace may have been created since.
	default:
		return Blocker{Blocked: No}
	}
	return blocker
}

// FindUnreadyDependency returns the first dependency that may block hr.
func FindUnreadyDependency(hr *model.HelmRelease, lookup func(model.Key) (*model.HelmRelease, bool)) Blocker {
	reportedKey, isReported := hr.FindPendingDependency()
	for i, key := range hr.ListDependencies() {
		blocker := Blocker{
			MissingPrerequisite: model.NeedsDependency, Object: model.Ref{Kind: model.KindHelmRelease, Key: key},
		}
		var dependency *model.HelmRelease
		var listed bool
		if lookup != nil {
			dependency, listed = lookup(key)
		}
		switch {
		case dependency == nil && listed:
			blocker.Blocked = Yes
		case dependency == nil || hr.Spec.DependsOn[i].ReadyExpr != "":
			// hrtop does not evaluate readyExpr, so use the controller's last Ready message.
			blocker.Blocked = FromBool(isReported && reportedKey == key).and(Unknown)
		default:
			blocker.Blocked = FromBool(
				!dependency.GetCondition(model.Ready).IsTrue() ||
					dependency.Status.ObservedGeneration != dependency.Meta.Generation,
			)
		}
		if blocker.Blocked.IsPossible() {
			return blocker
		}
	}
	return Blocker{Blocked: No}
}

// findChartBlocker checks the chart's artifact. Like the controller, it does not require the upstream source to be
// Ready.
func findChartBlocker(release *model.Release) Blocker {
	if len(release.Chain) == 0 {
		return Blocker{Blocked: No}
	}
	hr, origin, link := release.HelmRelease, release.Chain.Origin(), release.Chain.Chart()
	blocker, chart := Blocker{MissingPrerequisite: model.NeedsChart, Object: link.Ref}, link.Source
	switch {
	case chart == nil || release.IsChartTemplatePending():
		if origin.IsMissing() && origin.Role != model.RoleGenerated {
			blocker.Blocked, blocker.Object = Yes, origin.Ref
		} else if hr.GetMissingPrerequisite() != model.NeedsChart {
			blocker.Blocked = No
		}
	case chart.IsStatic():
		blocker.Blocked = FromBool(chart.Status.Artifact.Revision == "")
	case chart.Status.Conditions.Get(model.Stalled).IsTrue() &&
		chart.Status.ObservedGeneration == chart.Meta.Generation:
		blocker.Blocked = Yes
	case chart.Status.Artifact.Revision == "" && origin.IsMissing():
		blocker.Blocked = Yes // Blocked even before source-controller updates the status.
	case chart.Status.ObservedGeneration != chart.Meta.Generation || chart.Status.Artifact.Revision == "":
		ready := chart.Status.Conditions.Get(model.Ready)
		blocker.Blocked = FromBool(
			chart.Spec.Suspend || (ready.IsFalse() && ready.ObservedGeneration == chart.Meta.Generation),
		).or(Unknown)
	case hr.GetMissingPrerequisite() != model.NeedsChart:
		blocker.Blocked = No
	}
	return blocker
}

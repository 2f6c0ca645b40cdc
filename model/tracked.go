package model

import (
	"fmt"
	"slices"

	"hrtop/model/verdict"
)

// IsSteadyState reports whether the last operation succeeded and no other one runs, so that all objects should be
// healthy.
func (r *Release) IsSteadyState() bool {
	if r.HelmRelease == nil {
		return r.GetNewestRecord() != nil && r.GetNewestRecord().Status() == Deployed
	}
	return r.HelmRelease.GetCondition(Ready).IsTrue() && !r.ActionInProgress && r.Operation.State == Idle &&
		!r.IsDeleting()
}

// IsLoadingObjects reports whether a list request for a tracked object is pending.
func (r *Release) IsLoadingObjects() bool {
	return slices.ContainsFunc(r.TrackedObjects, func(object TrackedObject) bool {
		return object.Visibility.State == Loading
	})
}

// IsListingObjects reports whether the inventory or a list of tracked objects is loading, or is being retried after a
// transient error.
func (r *Release) IsListingObjects() bool {
	return r.InventoryVisibility.State == Loading || r.IsLoadingObjects() ||
		slices.ContainsFunc(r.TrackedObjects, func(object TrackedObject) bool { return object.Visibility.Transient })
}

// ListAbsentObjects returns the tracked objects that a complete list lacks.
func (r *Release) ListAbsentObjects() (absentObjects []TrackedObject) {
	for _, object := range r.TrackedObjects {
		if object.IsAbsent() {
			absentObjects = append(absentObjects, object)
		}
	}
	return absentObjects
}

// FindLiveObject returns the result of the last direct read of an object, or nil.
func (r *Release) FindLiveObject(ref Ref) *Object {
	if r.Live == nil {
		return nil
	}
	index := slices.IndexFunc(r.Live.Objects, func(object Object) bool {
		sameNamespace := object.Namespace == ref.Namespace || object.Namespace == ""
		return !object.Hook && object.Kind == ref.Kind && object.Name == ref.Name && sameNamespace
	})
	if index < 0 {
		return nil
	}
	return &r.Live.Objects[index]
}

// GetCheckName returns the check that covers the object.
func (o *TrackedObject) GetCheckName() verdict.Name {
	if o.IsWorkload() {
		return WorkloadsCheck
	}
	return ResourcesCheck
}

// checkTrackedObjects evaluates WorkloadsCheck or ResourcesCheck.
func (r *Release) checkTrackedObjects(name verdict.Name) verdict.Check {
	if !r.IsSteadyState() {
		return verdict.SkipPending(name, "the last operation has not succeeded")
	}
	check := verdict.Pass(name)
	switch inventory := r.InventoryVisibility; {
	case inventory.IsListed():
	case r.checkStorage().IsUnverified():
		return verdict.Skip(name, r.checkStorage().Reason)
	default:
		check = skipUnlistedCheck(name, inventory)
	}
	for i := range r.TrackedObjects {
		if object := &r.TrackedObjects[i]; object.GetCheckName() == name {
			check = verdict.SelectWorstCheck(check, r.checkObject(object))
		}
	}
	return check
}

// checkObject evaluates object from the watch cache, and falls back on the last direct read.
func (r *Release) checkObject(object *TrackedObject) verdict.Check {
	name := object.GetCheckName()
	switch live := r.FindLiveObject(object.Ref); {
	case object.Workload != nil && object.Workload.RollingOut && !object.Workload.Pods.IsDegraded():
		return verdict.SkipPending(name, object.String()+" is rolling out")
	case object.Workload != nil:
		return r.checkPods(object.Ref, object.Workload.Pods, live)
	case object.Resource != nil && object.Resource.Health != Healthy:
		return verdict.SkipPending(name, object.String()+" is not ready yet")
	case object.Resource != nil:
		return verdict.Pass(name)
	case live != nil && live.Pods != nil:
		return r.checkPods(object.Ref, *live.Pods, live)
	case live != nil && (live.Health == Healthy || (live.Health == Missing && !live.IsUnexpectedlyMissing())):
		return verdict.Pass(name)
	case object.IsAbsent() || (live != nil && live.IsUnexpectedlyMissing()):
		if drift := r.GetFinding(ObjectDrift); drift != nil && drift.Severity > Info {
			return verdict.Fail(name, object.String()+" is missing")
		}
		return verdict.SkipPending(name, object.String()+" is missing")
	case object.Visibility.IsListed():
		return verdict.SkipOptional(name, "not included in the file")
	default:
		return skipUnlistedCheck(name, object.Visibility)
	}
}

// checkPods never returns a failed check, because the WorkloadDown finding overrides the result.
func (r *Release) checkPods(ref Ref, pods PodCounts, live *Object) verdict.Check {
	if !pods.IsDegraded() {
		return verdict.Pass(WorkloadsCheck)
	}
	count := fmt.Sprintf("%s has %d of %d pods ready", ref, pods.Ready, pods.Desired)
	if pods.ExcessUnreadyCount > 0 {
		count += fmt.Sprintf(", and %d more not ready", pods.ExcessUnreadyCount)
	}
	isUnreadable := live == nil || live.Health == HealthUnreadable || (live.PodsUnlisted && !live.IsDown)
	if r.Live != nil && isUnreadable {
		return verdict.Skip(WorkloadsCheck, count+", and its pods cannot be read")
	}
	return verdict.SkipPending(WorkloadsCheck, count)
}

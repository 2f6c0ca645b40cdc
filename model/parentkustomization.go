package model

// ParentKustomization is a Kustomization that applies a HelmRelease, directly or through other Kustomizations, with its
// source.
type ParentKustomization struct {
	Key
	// Kustomization is nil if the object is absent or was not listed; Visibility distinguishes the two.
	Kustomization *Kustomization
	Visibility    Visibility
	Source        SourceLink
	// Dependencies resolves spec.dependsOn. The entry that closes a cycle has ClosesCycle set and no Dependencies.
	Dependencies []*ParentKustomization
	ClosesCycle  bool
}

// Ref returns the Kustomization's kind, namespace and name.
func (a *ParentKustomization) Ref() Ref { return Ref{KindKustomization, a.Key} }

// IsLoading reports whether the list request for the Kustomization or its source is still pending.
func (a *ParentKustomization) IsLoading() bool {
	return a.Visibility.State == Loading || (a.Kustomization != nil && a.Source.Visibility.State == Loading)
}

// DescribeReadError returns the read error of the Kustomization or its source, as a suffix for "Kustomization NAME", or
// "".
func (a *ParentKustomization) DescribeReadError() string {
	switch {
	case a.IsLoading():
		return "is still loading"
	case a.Kustomization == nil && a.Visibility.IsListed():
		return "is not in this cluster"
	case a.Kustomization == nil:
		return "cannot be seen: " + a.Visibility.Reason
	case !a.Source.Visibility.IsListed():
		return "has a source that cannot be seen: " + a.Source.Visibility.Reason
	default:
		return ""
	}
}

// GetFetchedArtifact returns status.artifact of the source, or the zero Artifact.
func (a *ParentKustomization) GetFetchedArtifact() Artifact {
	if a.Source.Source == nil {
		return Artifact{}
	}
	return a.Source.Source.Status.Artifact
}

// HasUnappliedRevision reports whether the source's artifact revision differs from the applied revision.
func (a *ParentKustomization) HasUnappliedRevision() bool {
	fetchedRevision := a.GetFetchedArtifact().Revision
	return fetchedRevision != "" && fetchedRevision != a.Kustomization.GetAppliedRevision()
}

// FindPendingDependency returns the first dependency that fails kustomize-controller's readiness check, or nil.
func (a *ParentKustomization) FindPendingDependency() *ParentKustomization {
	for _, dependency := range a.Dependencies {
		k := dependency.Kustomization
		if k == nil || !k.GetReadyCondition().IsTrue() || k.Status.ObservedGeneration != k.Meta.Generation ||
			(dependency.Source.Ref == a.Source.Ref && k.Status.LastAppliedRevision != a.GetFetchedArtifact().Revision) {
			return dependency
		}
	}
	return nil
}

// FindRootBlocker follows pending dependencies transitively and returns the last one, or a if none is pending.
func (a *ParentKustomization) FindRootBlocker() *ParentKustomization {
	for a.Kustomization != nil && a.Kustomization.IsWaitingForDependency() && !a.Kustomization.Spec.Suspend &&
		a.FindPendingDependency() != nil {
		a = a.FindPendingDependency()
	}
	return a
}

// IsStalled reports whether the Kustomization is missing, suspended, failed or in a cycle, so that its dependents stay
// blocked.
func (a *ParentKustomization) IsStalled() bool {
	k := a.Kustomization
	if k == nil {
		return a.Visibility.IsListed()
	}
	return a.ClosesCycle || k.Spec.Suspend || k.RetriedFailure.IsFalse() ||
		(k.GetReadyCondition().IsFalse() && !k.IsWaitingForDependency() &&
			k.GetReadyCondition().Reason != "HealthCheckCanceled")
}

// FindUnappliedKustomization returns the nearest parent Kustomization whose fetched revision is not applied, or nil.
func (r *Release) FindUnappliedKustomization() *ParentKustomization {
	for _, parent := range r.ParentKustomizations {
		if parent.HasUnappliedRevision() {
			return parent
		}
	}
	return nil
}

// FindExternalOwner returns the non-Kustomization owner of the HelmRelease or of its outermost parent Kustomization.
func (r *Release) FindExternalOwner() (Ref, bool) {
	switch lastIndex := len(r.ParentKustomizations) - 1; {
	case r.HelmRelease == nil || (lastIndex >= 0 && r.ParentKustomizations[lastIndex].Kustomization == nil):
		return Ref{}, false
	case lastIndex >= 0:
		return r.ParentKustomizations[lastIndex].Kustomization.Meta.FindExternalOwner()
	default:
		return r.HelmRelease.Meta.FindExternalOwner()
	}
}

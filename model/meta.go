package model

import (
	"slices"
	"time"
)

// Meta is the part of an object's metadata that hrtop reads.
type Meta struct {
	Name              string            `json:"name"`
	Namespace         string            `json:"namespace"`
	UID               string            `json:"uid,omitzero"`
	ResourceVersion   string            `json:"resourceVersion,omitzero"`
	Generation        int64             `json:"generation,omitzero"`
	CreationTimestamp time.Time         `json:"creationTimestamp,omitzero"`
	DeletionTimestamp time.Time         `json:"deletionTimestamp,omitzero"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       Annotations       `json:"annotations,omitzero"`
	ManagedFields     []ManagedFields   `json:"managedFields,omitempty"`
	Owners            []Ref             `json:"ownerReferences,omitempty"`
}

// Key returns the object's namespace and name.
func (m *Meta) Key() Key { return Key{Namespace: m.Namespace, Name: m.Name} }

// IsTerminating reports whether the object was deleted and waits for a finalizer.
func (m *Meta) IsTerminating() bool { return !m.DeletionTimestamp.IsZero() }

// Annotations are the annotations that hrtop reads or writes.
type Annotations struct {
	RequestedAt string `json:"reconcile.fluxcd.io/requestedAt,omitzero"`
	// KustomizeReconcile is "disabled" if kustomize-controller must skip the object.
	KustomizeReconcile string `json:"kustomize.toolkit.fluxcd.io/reconcile,omitzero"`
	// KustomizeSSA is the other annotation that FindApplyPolicy reads.
	KustomizeSSA  string `json:"kustomize.toolkit.fluxcd.io/ssa,omitzero"`
	SuspendedBy   string `json:"hrtop/suspended-by,omitzero"`
	SuspendReason string `json:"hrtop/suspend-reason,omitzero"`
	// PreviousSuspendOwner is the field manager that owned spec.suspend before hrtop.
	PreviousSuspendOwner string `json:"hrtop/suspend-taken-from,omitzero"`
	// Resetting marks the temporary suspension during a reset on controllers before 0.37.
	Resetting string `json:"hrtop/resetting,omitzero"`
	// HelmName, HelmNamespace and ArgoTracking identify the Helm release or Argo CD application that applied the
	// object.
	HelmName      string `json:"meta.helm.sh/release-name,omitzero"`
	HelmNamespace string `json:"meta.helm.sh/release-namespace,omitzero"`
	ArgoTracking  string `json:"argocd.argoproj.io/tracking-id,omitzero"`
}

// ManagedFields is one entry of metadata.managedFields, reduced to the fields whose owner hrtop checks.
type ManagedFields struct {
	Manager     string    `json:"manager"`
	Operation   string    `json:"operation,omitzero"`
	Subresource string    `json:"subresource,omitzero"`
	Time        time.Time `json:"time,omitzero"`
	Fields      struct {
		Spec *struct {
			Suspend   *struct{} `json:"f:suspend,omitzero"`
			RenewTime *struct{} `json:"f:renewTime,omitzero"`
		} `json:"f:spec,omitzero"`
		Metadata struct {
			Annotations struct {
				RequestedAt *struct{} `json:"f:reconcile.fluxcd.io/requestedAt,omitzero"`
			} `json:"f:annotations,omitzero"`
		} `json:"f:metadata,omitzero"`
	} `json:"fieldsV1,omitzero"`
}

// ListSuspendOwners returns the entries that own spec.suspend.
func (m *Meta) ListSuspendOwners() []ManagedFields {
	return slices.DeleteFunc(slices.Clone(m.ManagedFields), func(entry ManagedFields) bool {
		return entry.Fields.Spec == nil || entry.Fields.Spec.Suspend == nil
	})
}

// GetSuspendTime returns when the owner of spec.suspend last wrote, or the zero time.
func (m *Meta) GetSuspendTime() time.Time {
	if owners := m.ListSuspendOwners(); len(owners) > 0 {
		return owners[0].Time
	}
	return time.Time{}
}

// GetLastWriteTime returns the latest time of the managedFields entries that satisfy match, by the API server's clock,
// or the zero time.
func (m *Meta) GetLastWriteTime(match func(*ManagedFields) bool) (lastWriteTime time.Time) {
	for i := range m.ManagedFields {
		if entry := &m.ManagedFields[i]; match(entry) {
			lastWriteTime = MaxTime(lastWriteTime, entry.Time)
		}
	}
	return lastWriteTime
}

// OwnsSpec reports whether the manager owns a part of the spec.
func (f *ManagedFields) OwnsSpec() bool { return f.Fields.Spec != nil }

// OwnsStatus reports whether the manager writes the status.
func (f *ManagedFields) OwnsStatus() bool { return f.Subresource == "status" }

// OwnsRequest reports whether the manager made the last reconcile request.
func (f *ManagedFields) OwnsRequest() bool { return f.Fields.Metadata.Annotations.RequestedAt != nil }

// GetLastRequestTime returns the time of the last spec change or reconcile request.
func (m *Meta) GetLastRequestTime() time.Time {
	return MaxTime(
		m.CreationTimestamp, m.GetLastWriteTime(func(f *ManagedFields) bool { return f.OwnsSpec() || f.OwnsRequest() }),
	)
}

// Condition types that Flux sets.
const (
	Ready       = "Ready"
	Reconciling = "Reconciling"
	Stalled     = "Stalled"
	Released    = "Released"
	Remediated  = "Remediated"
	TestSuccess = "TestSuccess"
	Drifted     = "Drifted"
)

// Condition is a status condition. The zero value represents an absent condition.
type Condition struct {
	Type               string    `json:"type"`
	Status             string    `json:"status"`
	Reason             string    `json:"reason,omitzero"`
	Message            string    `json:"message,omitzero"`
	ObservedGeneration int64     `json:"observedGeneration,omitzero"`
	Since              time.Time `json:"lastTransitionTime,omitzero"`
}

// IsTrue reports whether the condition is present and true.
func (c Condition) IsTrue() bool { return c.Status == "True" }

// IsFalse reports whether the condition is present and false.
func (c Condition) IsFalse() bool { return c.Status == "False" }

// Conditions is an object's list of conditions.
type Conditions []Condition

// Get returns the condition of the given type, or the zero Condition.
func (cs Conditions) Get(conditionType string) Condition {
	for _, c := range cs {
		if c.Type == conditionType {
			return c
		}
	}
	return Condition{}
}

// GetLastTransitionTime returns the time of the latest transition.
func (cs Conditions) GetLastTransitionTime() time.Time {
	var lastWriteTime time.Time
	for _, c := range cs {
		lastWriteTime = MaxTime(lastWriteTime, c.Since)
	}
	return lastWriteTime
}

// GetSpecWriteTime returns the time of the last spec write, or else the creation time.
func (m *Meta) GetSpecWriteTime() time.Time {
	return MaxTime(m.CreationTimestamp, m.GetLastWriteTime((*ManagedFields).OwnsSpec))
}

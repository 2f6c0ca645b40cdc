package model

import (
	"slices"
	"time"
)

// Release is a point-in-time view of a HelmRelease and its Helm storage, with its findings. It is immutable once
// published, so any goroutine may read it.
type Release struct {
	ID ID
	// HelmRelease is nil for a Helm release that no HelmRelease claims.
	HelmRelease *HelmRelease
	Storage     Key
	// Cluster is the user-configured context that contains a remote release's storage.
	Cluster string
	// Records is ordered newest first, and is complete only if Visibility is Listed.
	Records    []Record
	Visibility Visibility
	Chain      SourceChain
	// ParentKustomizations starts with the Kustomization that applies the HelmRelease and ends with the outermost one.
	ParentKustomizations []*ParentKustomization
	// Workloads are the listed workloads whose annotations name the release.
	Workloads []*Workload
	// TrackedObjects holds the workloads and custom resources of the inventory, or Workloads if no inventory is known.
	TrackedObjects []TrackedObject
	// InventoryVisibility is Listed if TrackedObjects comes from an inventory.
	InventoryVisibility Visibility
	// IsFromFile is true if the release was loaded from a file.
	IsFromFile bool
	// FailureAnalysis is nil until a failure has been analyzed.
	FailureAnalysis *FailureAnalysis
	// Values is nil until valuesFrom has been checked.
	Values *ValuesCheck
	// Controllers are the visible helm-controller Deployments that select the release.
	Controllers []*Controller
	// Live is nil until the objects have been checked.
	Live *LiveState
	// Masker is nil until the release's secrets have been read.
	Masker Masker

	// Findings are ordered cause first.
	Findings []Finding
	// Operation is the state of the newest record's operation, if that record is pending or uninstalling.
	Operation Operation
	// ActionInProgress means that the status and the records indicate a running Helm action.
	ActionInProgress bool
	// ConflictingReleases are the other HelmReleases that use the same Helm release.
	ConflictingReleases []Key
	// Outage is nil unless the release's controller is known to be down.
	Outage *Outage
	// InGracePeriod means that a finding is suppressed because its inconsistency is younger than the grace period.
	InGracePeriod bool
}

// Operation describes whether the writer of an unfinished record is still running.
type Operation struct {
	State OperationState
	// Reason is the evidence for State.
	Reason string
	// Deadline is when an operation that may be running will be overdue.
	Deadline time.Time
	// Age is the time since the last activity of an Overdue operation.
	Age time.Duration
}

// OperationState classifies an unfinished Helm operation as running or abandoned.
type OperationState int

// OperationState values.
const (
	Idle OperationState = iota
	MayBeRunning
	// Overdue means that the operation has exceeded its deadline, with no other evidence that it has ended.
	Overdue
	Abandoned
)

// GetNewestRecord returns the record with the highest revision, or nil.
func (r *Release) GetNewestRecord() *Record {
	if len(r.Records) == 0 {
		return nil
	}
	return &r.Records[0]
}

// FindRevision returns the record of one revision, or nil.
func (r *Release) FindRevision(revision int) *Record {
	return r.findRecord(0, func(record Record) bool { return record.Revision == revision })
}

// FindLastDeployedRecord returns the latest record before the newest that was once deployed, or nil.
func (r *Release) FindLastDeployedRecord() *Record {
	return r.findRecord(1, func(record Record) bool {
		return !record.IsCorrupt() && (record.Label == Deployed || record.Label == Superseded)
	})
}

func (r *Release) findRecord(startIndex int, match func(Record) bool) *Record {
	if startIndex < len(r.Records) {
		if i := slices.IndexFunc(r.Records[startIndex:], match); i >= 0 {
			return &r.Records[startIndex+i]
		}
	}
	return nil
}

// ListOtherWriters returns the other HelmReleases named in the origin labels of loaded records that are newer than this
// HelmRelease.
func (r *Release) ListOtherWriters() (writers []Key) {
	for i := range r.Records {
		record := &r.Records[i]
		// A manual rollback copies the labels of the target revision.
		if !record.IsReadable() || record.IsManual() ||
			record.CreationTime.Before(r.HelmRelease.Meta.CreationTimestamp) {
			continue
		}
		if owner := record.Summary.Owner; owner.Name != "" && owner != r.ID.Key && !slices.Contains(writers, owner) {
			writers = append(writers, owner)
		}
	}
	return writers
}

// IsLoading reports whether a storage, source or Kustomization list is pending, in which case Findings may be
// incomplete.
func (r *Release) IsLoading() bool {
	return r.Visibility.State == Loading ||
		slices.ContainsFunc(r.Chain, func(link SourceLink) bool { return link.Visibility.State == Loading }) ||
		slices.ContainsFunc(r.ParentKustomizations, (*ParentKustomization).IsLoading)
}

// IsSuspended reports whether the HelmRelease is suspended.
func (r *Release) IsSuspended() bool { return r.HelmRelease != nil && r.HelmRelease.Spec.Suspend }

// GetSuspendReason returns the reason annotation of hrtop's suspension, or "". The annotation is stale if another field
// manager owns spec.suspend.
func (r *Release) GetSuspendReason() string {
	if !r.IsSuspended() || r.HelmRelease.Meta.Annotations.SuspendReason == "" {
		return ""
	}
	if owners := r.HelmRelease.Meta.ListSuspendOwners(); len(owners) > 0 && owners[0].Manager != WriterHrtop {
		return ""
	}
	return r.HelmRelease.Meta.Annotations.SuspendReason
}

// IsDeleting reports whether the HelmRelease was deleted, and waits for its uninstall.
func (r *Release) IsDeleting() bool {
	return r.HelmRelease != nil && r.HelmRelease.Meta.IsTerminating()
}

// GetTargetNamespace returns the default namespace of the release's objects.
func (r *Release) GetTargetNamespace() string {
	if r.HelmRelease == nil {
		return r.Storage.Namespace
	}
	return r.HelmRelease.GetInstalledTarget().Namespace
}

// IsUnmanaged reports whether this is a Helm release that Flux neither manages nor has orphaned.
func (r *Release) IsUnmanaged() bool { return r.HelmRelease == nil && r.GetFinding(Orphaned) == nil }

// GetFinding returns the finding with the given code, or nil.
func (r *Release) GetFinding(code Code) *Finding {
	if i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Code == code }); i >= 0 {
		return &r.Findings[i]
	}
	return nil
}

// GetBlockingFinding returns the first finding above Info that prevents the current spec from becoming Ready, or nil.
// It skips findings about unapplied changes and about the health of deployed objects.
func (r *Release) GetBlockingFinding() *Finding {
	nonBlockingCodes := []Code{SpecBlocked, SpecBehind, ValuesBehind, WorkloadDown, ResourceNotReady}
	i := slices.IndexFunc(r.Findings, func(f Finding) bool {
		return f.Severity > Info && !slices.Contains(nonBlockingCodes, f.Code)
	})
	if i < 0 {
		return nil
	}
	return &r.Findings[i]
}

// GetSeverity returns the worst severity among the findings.
func (r *Release) GetSeverity() Severity {
	worst := SeverityNone
	for i := range r.Findings {
		worst = max(worst, r.Findings[i].Severity)
	}
	return worst
}

// GetRemoteStorageID returns the ID of a remote release's records in their own cluster, if that cluster is configured.
func (r *Release) GetRemoteStorageID() (ID, bool) {
	return ID{Context: r.Cluster, Key: r.Storage, Unclaimed: true}, r.Cluster != ""
}

// GetLastChangeTime returns when the HelmRelease's conditions or the newest record last changed.
func (r *Release) GetLastChangeTime() time.Time {
	var last time.Time
	if r.HelmRelease != nil {
		last = MaxTime(r.HelmRelease.Meta.CreationTimestamp, r.HelmRelease.Status.Conditions.GetLastTransitionTime())
	}
	if newest := r.GetNewestRecord(); newest != nil {
		last = MaxTime(last, newest.WriteTime)
	}
	return last
}

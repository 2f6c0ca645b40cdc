package model

import "time"

// Finding is one diagnostic result for a release: a fault or an informational note.
type Finding struct {
	Code     Code
	Severity Severity
	// Label is the short text for the release list. Since is the start time of the state, if known.
	Label string
	Since time.Time
	// IsSuspension is true if the finding reports a suspended object. DowngradeRecentFindings raises such a finding to
	// Warning if it predates the cutoff.
	IsSuspension bool
	// IsRecent is true if Release.DowngradeRecentFindings lowered the severity to Info.
	IsRecent bool
	// Summary describes the fault in one or two sentences.
	Summary  string
	Evidence []string
	// PredictedBehavior describes what Flux will do without intervention.
	PredictedBehavior string
	Remedy            Remedy
	// Failure is set if the finding reports a failed action.
	Failure Failure
	// Cause is the object that causes the finding, or zero for the release itself. Findings are grouped by Cause.
	Cause Ref
	// If Cause is a release with findings, CauseSeverity and TransitiveCause are that release's severity and cause.
	CauseSeverity   Severity
	TransitiveCause Ref
}

// Remedy is the least invasive fix for a finding.
type Remedy struct {
	// Action is empty if hrtop has no automated fix.
	Action Action
	// Choices is set instead of Action if the remedy requires a user decision.
	Choices []Choice
	// Advice describes the fix to the user.
	Advice string
	// Edit contains the YAML lines to change, if the fix must be made in Git.
	Edit []string
}

// Choice is one alternative action that the user can select.
type Choice struct {
	Action Action
	// Effect completes "<action> to …".
	Effect string
}

// Action is an operation that hrtop can perform on a release.
type Action string

// Action values.
const (
	Suspend          Action = "suspend"
	Resume           Action = "resume"
	Reconcile        Action = "reconcile"
	Force            Action = "force reconcile"
	WithSource       Action = "reconcile with source"
	Reset            Action = "reset"
	Unlock           Action = "unlock"
	UnlockResume     Action = "unlock and resume"
	QuarantineRecord Action = "set aside"
	RollBack         Action = "roll back"
	RepairCause      Action = "repair"
	ApplyPush        Action = "apply any push"
)

// Severity ranks findings.
type Severity int

// Severity values, in ascending order.
const (
	SeverityNone Severity = iota
	Info
	Warning
	Critical
)

func (s Severity) String() string { return [...]string{"fine", "info", "warning", "critical"}[s] }

// Code identifies a kind of finding. Codes are part of the public interface.
type Code string

// The finding codes. docs/findings.md has a section for each.
const (
	InProgress          Code = "in-progress"
	Locked              Code = "locked"
	UninstallStuck      Code = "uninstall-stuck"
	ManuallyUninstalled Code = "uninstalled"
	PartiallyApplied    Code = "half-applied"
	StorageMissing      Code = "storage-missing"
	StorageAhead        Code = "storage-ahead"
	StorageBehind       Code = "storage-behind"
	RecordMismatch      Code = "record-mismatch"
	RecordCorrupt       Code = "record-corrupt"
	MultipleDeployed    Code = "multiple-deployed"
	StatusStale         Code = "status-stale"
	Unadopted           Code = "unadopted"
	SharedRelease       Code = "shared-release"
	RetargetPending     Code = "retarget-pending"
	Orphaned            Code = "orphaned"
	RetriesExhausted    Code = "retries-exhausted"
	NoRollbackTarget    Code = "no-rollback-target"
	RetryLoop           Code = "retry-loop"
	ActionFailed        Code = "action-failed"
	TestFailed          Code = "test-failed"
	SourceNotReady      Code = "source-not-ready"
	SourceBehind        Code = "source-behind"
	DependencyBlocked   Code = "dependency-blocked"
	DependencyCycle     Code = "dependency-cycle"
	ValuesMissing       Code = "values-missing"
	ValuesBehind        Code = "values-behind"
	SpecBlocked         Code = "spec-blocked"
	SpecBehind          Code = "spec-behind"
	WorkloadDown        Code = "workload-down"
	ResourceNotReady    Code = "resource-not-ready"
	DeletionStuck       Code = "deletion-stuck"
	ControllerDown      Code = "controller-down"
	Unattended          Code = "unattended"
	ObjectDrift         Code = "object-drift"
	SelfManaged         Code = "self-managed"
	StorageUnreadable   Code = "storage-unreadable"
	StorageRemote       Code = "storage-remote"
	Suspended           Code = "suspended"
)

package model

import (
	"slices"
	"strings"
	"time"
)

// Status is the Helm status of a revision.
type Status string

// Status values.
const (
	Deployed        Status = "deployed"
	Superseded      Status = "superseded"
	Failed          Status = "failed"
	Uninstalled     Status = "uninstalled"
	Uninstalling    Status = "uninstalling"
	PendingInstall  Status = "pending-install"
	PendingUpgrade  Status = "pending-upgrade"
	PendingRollback Status = "pending-rollback"
)

// IsPending reports whether the state locks the release.
func (s Status) IsPending() bool {
	return s == PendingInstall || s == PendingUpgrade || s == PendingRollback
}

// IsInProgress reports whether the status belongs to an unfinished operation.
func (s Status) IsInProgress() bool { return s.IsPending() || s == Uninstalling }

// GetOperationName returns the Helm operation of an in-progress status, such as "upgrade".
func (s Status) GetOperationName() string {
	if s == Uninstalling {
		return "uninstall"
	}
	return strings.TrimPrefix(string(s), "pending-")
}

// Field managers that write records.
const (
	WriterFlux  = "helm-controller"
	WriterHrtop = "hrtop"
)

// Record is the metadata of one Helm storage Secret.
type Record struct {
	// Cluster is the context of a record in remote storage, and otherwise empty.
	Cluster string `json:"cluster,omitzero"`
	// Storage is the storage namespace and the release's name.
	Storage         Key       `json:"storage"`
	Secret          string    `json:"secret"`
	UID             string    `json:"uid,omitzero"`
	ResourceVersion string    `json:"resourceVersion,omitzero"`
	Revision        int       `json:"revision"`
	Label           Status    `json:"status"`
	CreationTime    time.Time `json:"created,omitzero"`
	// Writer is the field manager that set the status label, at WriteTime.
	Writer    string    `json:"writer,omitzero"`
	WriteTime time.Time `json:"written,omitzero"`
	// Creator is the field manager that created the Secret.
	Creator string `json:"creator,omitzero"`
	// InconsistentMetadata means that the labels or timestamps suggest a corrupt record, so the payload should be
	// loaded.
	InconsistentMetadata bool `json:"suspect,omitzero"`
	// LabelMismatch describes the label that is inconsistent with the Secret's name, or is "".
	LabelMismatch string `json:"mislabelled,omitzero"`
	// Summary is nil until the payload has been read.
	Summary *Summary `json:"summary,omitzero"`
}

// Key returns the Secret's namespace and name.
func (r *Record) Key() Key { return Key{Namespace: r.Storage.Namespace, Name: r.Secret} }

// IsReadable reports whether the payload was read and decoded.
func (r *Record) IsReadable() bool {
	return r.Summary != nil && r.Summary.DecodeError == "" && r.Summary.FetchError == ""
}

// IsCorrupt reports whether the payload was read and does not decode.
func (r *Record) IsCorrupt() bool { return r.Summary != nil && r.Summary.DecodeError != "" }

// Status returns the payload's status, which Helm uses, or the label's if the payload is unread.
func (r *Record) Status() Status {
	if r.IsReadable() {
		return r.Summary.Status
	}
	return r.Label
}

// IsUnlocked reports whether hrtop marked this record failed.
func (r *Record) IsUnlocked() bool {
	return r.Label == Failed && (r.Writer == WriterHrtop || (r.IsReadable() && r.Summary.Unlocked))
}

// UnlockedPrefix is the prefix of the description that an unlock writes to a record.
const UnlockedPrefix = "Unlocked by hrtop"

// IsRollback reports whether a rollback created this record, finished or not.
func (r *Record) IsRollback() bool {
	return r.Label == PendingRollback || (r.IsReadable() && r.Summary.Rollback)
}

// IsManual reports whether a known field manager other than helm-controller created the record.
func (r *Record) IsManual() bool { return r.Creator != "" && r.Creator != WriterFlux }

// FormatWriterName returns the display name of a field manager.
func FormatWriterName(manager string) string {
	switch manager {
	case WriterFlux:
		return "Flux"
	case "Helm", "helm":
		return "Helm CLI"
	case "":
		return "an unknown writer"
	default:
		return manager
	}
}

// Summary is the part of a payload that is retained in memory. It excludes the values and the manifest.
type Summary struct {
	// DecodeError and FetchError are the errors from decoding and fetching the payload. If either is set, the other
	// fields are empty.
	DecodeError string `json:"corrupt,omitzero"`
	FetchError  string `json:"unread,omitzero"`

	Status Status `json:"status,omitzero"`
	// Description can contain secrets. Mask it with Release.Redact.
	Description string `json:"description,omitzero"`
	// Rollback and Unlocked are derived from Description by SetDescription.
	Rollback bool `json:"rollback,omitzero"`
	Unlocked bool `json:"unlocked,omitzero"`

	Chart        string    `json:"chart,omitzero"`
	ChartVersion string    `json:"chartVersion,omitzero"`
	AppVersion   string    `json:"appVersion,omitzero"`
	DeployTime   time.Time `json:"deployed,omitzero"`
	// ConfigDigest is the values' sha256 digest, computed as helm-controller does.
	ConfigDigest string `json:"configDigest,omitzero"`
	Hooks        []Hook `json:"hooks,omitempty"`
	// ServerSide is true if Helm 4 applied the revision with server-side apply.
	ServerSide bool `json:"serverSide,omitzero"`
	// Owner is the HelmRelease that the manifest's origin labels name.
	Owner Key `json:"owner,omitzero"`
	// Inventory lists the workloads and custom resources in the manifest. Older snapshots lack it.
	Inventory *Inventory `json:"inventory,omitzero"`
	// HasController means that the manifest holds helm-controller's own Deployment.
	HasController bool `json:"hasController,omitzero"`
}

// Hook is a chart hook and its last run.
type Hook struct {
	Kind      string    `json:"kind"`
	Name      string    `json:"name"`
	Events    []string  `json:"events"`
	Phase     string    `json:"phase,omitzero"`
	StartTime time.Time `json:"started,omitzero"`
}

// The terminal phases of a hook.
const (
	HookSucceeded = "Succeeded"
	HookFailed    = "Failed"
)

// RunsOn reports whether the hook is a pre- or post-hook of operation.
func (h Hook) RunsOn(operation string) bool {
	if operation == "uninstall" {
		operation = "delete"
	}
	return slices.ContainsFunc(h.Events, func(event string) bool { return strings.HasSuffix(event, operation) })
}

// SetDescription sets Description and derives Rollback and Unlocked, for which Helm stores no separate field.
func (s *Summary) SetDescription(description string) {
	s.Description = description
	s.Unlocked = strings.HasPrefix(description, UnlockedPrefix)
	s.Rollback = strings.HasPrefix(description, "Rollback ") || strings.HasSuffix(description, string(PendingRollback))
}

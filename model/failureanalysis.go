package model

import "encoding/json/jsontext"

// FailureAnalysis holds evidence that is not in a failure's message. Mask its text fields with Release.Redact.
type FailureAnalysis struct {
	// Kind, if set, overrides the kind that was parsed from the message.
	Kind FailureKind `json:"kind,omitzero"`
	// Field is the rejected field, if the message names only its parent.
	Field string `json:"field,omitzero"`
	// CauseResolved and CausePersists are both false if the state of the cause is unknown.
	CauseResolved bool `json:"gone,omitzero"`
	CausePersists bool `json:"remains,omitzero"`
	// Event is the most specific warning Event for the failed revision's objects. Workload is the object that Event
	// refers to.
	Event    string `json:"event,omitzero"`
	Workload Ref    `json:"workload,omitzero"`
	// ImageNotFound is true if the registry lacks the image, as opposed to being unreachable.
	ImageNotFound bool `json:"badImage,omitzero"`
	// IsReleaseWebhook is true if the unavailable webhook is part of the release.
	IsReleaseWebhook bool `json:"ownWebhook,omitzero"`
	// ConflictingManager is the field manager whose manual change causes the failure.
	ConflictingManager string `json:"editor,omitzero"`
	// Repairs together remove the cause. If there are none, NoRepairReason may be set.
	Repairs        []Repair `json:"repairs,omitempty"`
	NoRepairReason string   `json:"noRepair,omitzero"`
	// RevertLines holds the masked YAML that restores the last successful revision. It contains Helm values and is
	// never serialized.
	RevertLines []string `json:"-"`
	// ChartChanged and ValuesChanged compare the failed attempt with the last successful revision.
	ChartChanged  bool `json:"newChart,omitzero"`
	ValuesChanged bool `json:"newValues,omitzero"`
}

// RepairKind identifies a definition in package repair. Its values are part of the snapshot format.
type RepairKind string

// Repair is one write that removes the cause of a failure.
type Repair struct {
	Kind RepairKind `json:"kind"`
	// APIVersion, Object, UID and Version identify the object at the time of the analysis.
	APIVersion string `json:"apiVersion,omitzero"`
	Object     Ref    `json:"object,omitzero"`
	UID        string `json:"uid,omitzero"`
	// Version changes with the object's content, but not with its status.
	Version string `json:"version,omitzero"`
	// Hook is true if the object is a hook's finished Job.
	Hook bool `json:"hook,omitzero"`
	// Effect describes the side effects of the write. IsDisruptive is true if Effect includes an outage or a data loss.
	Effect       string `json:"effect,omitzero"`
	IsDisruptive bool   `json:"loses,omitzero"`

	// Pointer is the JSON pointer of the field that is set to Value. RemovedKeys lists the keys that the patch removes.
	Pointer     string         `json:"pointer,omitzero"`
	Value       jsontext.Value `json:"-"`
	RemovedKeys []string       `json:"dropped,omitempty"`

	// Revision is the record to which Migrations apply.
	Revision   int            `json:"revision,omitzero"`
	Migrations []APIMigration `json:"moves,omitempty"`
}

// APIMigration migrates the objects of Kind in a manifest to the apiVersion To, or removes them if To is empty.
type APIMigration struct {
	Kind string `json:"kind"`
	From string `json:"from"`
	To   string `json:"to,omitzero"`
}

func (m APIMigration) String() string {
	if m.To == "" {
		return "drop its " + m.Kind + " of " + m.From
	}
	return "move its " + m.Kind + " from " + m.From + " to " + m.To
}

// FindOriginalFailure returns the condition of the first failure. After a rollback, Ready reports only the rollback.
func (hr *HelmRelease) FindOriginalFailure() Condition {
	// A failure before the Helm action, or of an uninstall, leaves an older, unrelated failure in Released.
	ready := hr.GetCondition(Ready)
	if ready.IsFalse() && (hr.Meta.IsTerminating() || hr.GetMissingPrerequisite() == NeedsValues) {
		return ready
	}
	for _, conditionType := range []string{Released, TestSuccess, Ready} {
		if condition := hr.GetCondition(conditionType); condition.IsFalse() {
			return condition
		}
	}
	return hr.GetCondition(Stalled)
}

// IsRolledBack reports whether Flux has rolled back its last failed upgrade.
func (hr *HelmRelease) IsRolledBack() bool {
	remediated := hr.GetCondition(Remediated)
	return remediated.IsTrue() && remediated.Reason == "RollbackSucceeded" && hr.GetCondition(Released).IsFalse()
}

// FindFailedRecord returns the record of the last failed attempt, or nil if the attempt created no record.
func (r *Release) FindFailedRecord() *Record {
	recordIndex := 0
	if r.HelmRelease != nil && r.HelmRelease.GetCondition(Remediated).Type != "" &&
		len(r.Records) > 1 && r.Records[1].Label == Failed &&
		(r.HelmRelease.IsRolledBack() || r.Records[0].IsRollback()) &&
		!r.Records[0].IsManual() {
		recordIndex = 1
	}
	if recordIndex < len(r.Records) && r.Records[recordIndex].Label == Failed {
		return &r.Records[recordIndex]
	}
	return nil
}

// FindCurrentRecord returns the record from which Helm would upgrade, or nil.
func (r *Release) FindCurrentRecord() *Record {
	isDeployed := func(record Record) bool { return record.Label == Deployed && !record.IsCorrupt() }
	if deployed := r.findRecord(0, isDeployed); deployed != nil {
		return deployed
	}
	return r.GetNewestRecord()
}

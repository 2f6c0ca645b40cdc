package model

// LiveState is the state of a revision's objects in the cluster.
type LiveState struct {
	// Revision is the revision whose manifest was compared.
	Revision int      `json:"revision"`
	Objects  []Object `json:"objects"`
	// FieldsCompared is true if the check included field values, not only existence and health.
	FieldsCompared bool `json:"compared,omitzero"`
	// Partial means that only the objects with pods or PersistentVolumeClaims were read.
	Partial bool `json:"partial,omitzero"`
	// Limitation describes the skipped checks and their cause.
	Limitation string `json:"limited,omitzero"`
	// CorrectionFailure is the error of Flux's last drift correction. Mask it with Release.Redact.
	CorrectionFailure string `json:"correctionFailure,omitzero"`
}

// Object is one object of a manifest.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Ref
	Health Health `json:"health"`
	// Message is the status message if Health is not Healthy. Mask it with Release.Redact.
	Message string `json:"message,omitzero"`
	// RootCause names the unready pod or claim and its reason. Mask it with Release.Redact.
	RootCause string `json:"culprit,omitzero"`
	// IsDown is true if RootCause is a failure, not a transient state of a rollout or a scale-up.
	IsDown bool `json:"down,omitzero"`
	// Initializing means that the pod in RootCause is still running an init container.
	Initializing bool `json:"initializing,omitzero"`
	// PodsUnlisted is true if the pod list request failed, so that IsDown is unknown.
	PodsUnlisted bool `json:"podsUnlisted,omitzero"`
	// Pods is set for a workload.
	Pods *PodCounts `json:"pods,omitzero"`
	// Drift lists the JSON pointers at which the live object differs from the manifest.
	Drift []string `json:"drift,omitempty"`
	// Edits are the manifest fields that another field manager has changed. They contain values, so they are not
	// serialized.
	Edits []FieldEdit `json:"-"`
	// Excluded means that drift detection is configured to ignore the object.
	Excluded bool `json:"excluded,omitzero"`
	// HasTTL is true for a Job with ttlSecondsAfterFinished.
	HasTTL bool `json:"expires,omitzero"`
	// Running means that the object is a hook's Job or Pod that has not ended.
	Running bool `json:"running,omitzero"`
	// Hook is true for a failed or unfinished hook, which is not part of the manifest.
	Hook bool `json:"hook,omitzero"`
}

// FormatTitle returns the object's kind and key, prefixed with "hook" for a hook.
func (o *Object) FormatTitle() string {
	if o.Hook {
		return "hook " + o.String()
	}
	return o.String()
}

// IsUnready reports whether Helm would wait for the object.
func (o *Object) IsUnready() bool {
	return o.Health == Progressing || o.Health == HealthFailed || o.Health == Terminating
}

// Exists reports whether the object was found in the cluster.
func (o *Object) Exists() bool { return o.Health != Missing && o.Health != HealthUnreadable }

// IsUnexpectedlyMissing reports whether the object is missing and is neither a hook, excluded, nor subject to a TTL.
func (o *Object) IsUnexpectedlyMissing() bool {
	return o.Health == Missing && !o.Hook && !o.Excluded && !o.HasTTL
}

// FieldEdit is one field whose live value differs from the manifest. Its values are masked.
type FieldEdit struct {
	// Path is a JSON pointer.
	Path string
	// Name is the field's key or, for the value of a name/value pair such as an env entry, the pair's name.
	Name          string
	Live, Desired string
	// Manager is the field manager that owns the field, or "" if unknown.
	Manager string
	// Autoscaled means that the field is a replica count that an autoscaler manages.
	Autoscaled bool
}

// Health is an object's status, based on kstatus.
type Health string

// Health values.
const (
	Healthy          Health = "healthy"
	Progressing      Health = "progressing"
	HealthFailed     Health = "failed"
	Terminating      Health = "terminating"
	Missing          Health = "missing"
	HealthUnreadable Health = "unreadable"
)

// ValuesCheck is the result of comparing the valuesFrom objects with Flux's last attempt.
type ValuesCheck struct {
	// ChangedSources names the valuesFrom objects that may have changed since the last attempt.
	ChangedSources []string `json:"changed,omitempty"`
	// Digest is the digest of the currently composed values.
	Digest string `json:"-"`
	// Invalid means that Flux would fail to compose the values. SourceErrors describes the invalid and the unreadable
	// objects.
	Invalid      bool     `json:"broken,omitzero"`
	SourceErrors []string `json:"gaps,omitempty"`
}

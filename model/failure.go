package model

import "strings"

// Failure is the classified cause of a failed or incomplete action. Its text fields are masked, and empty if the error
// message lacks them.
type Failure struct {
	Kind FailureKind
	// Object is the object that was rejected or not ready, or the template. Field is its field, or a path in the
	// values.
	Object Ref
	Field  string
	// Detail is the error text from the API server or the chart.
	Detail      string
	FaultDomain FaultDomain
	// Reason is the condition's reason, such as UpgradeFailed.
	Reason string
}

// KindTemplate is the Failure.Object kind for a chart's template file.
const KindTemplate = "Template"

// FailureKind is a known category of failure, or "" if unclassified. Its value is the label in the release list.
type FailureKind string

// FailureKind values.
const (
	WebhookUnavailable FailureKind = "webhook down"
	DeniedByPolicy     FailureKind = "denied by policy"
	PermissionDenied   FailureKind = "no permission"
	QuotaExceeded      FailureKind = "over quota"
	Forbidden          FailureKind = "forbidden"
	OwnershipConflict  FailureKind = "ownership clash"
	AlreadyExists      FailureKind = "already exists"
	AddressInUse       FailureKind = "address taken"
	ImmutableField     FailureKind = "immutable field"
	InvalidField       FailureKind = "invalid field"
	UnknownField       FailureKind = "unknown field"
	StaleField         FailureKind = "leftover field"
	StaleHook          FailureKind = "leftover hook"
	TooLarge           FailureKind = "too large"
	APIMissing         FailureKind = "API missing"
	StoredAPIRemoved   FailureKind = "stored API gone"
	ApplyConflict      FailureKind = "apply conflict"
	ValuesInvalid      FailureKind = "values invalid"
	TemplateError      FailureKind = "template error"
	ChartUnusable      FailureKind = "chart unusable"
	PostRenderFailed   FailureKind = "post-renderer"
	NoNamespace        FailureKind = "no namespace"
	ServerError        FailureKind = "server trouble"
	FailedHook         FailureKind = "hook failed"
	TimedOut           FailureKind = "timed out"
	NotRemoved         FailureKind = "not removed"
	// ResetInterrupted is a reset of a legacy controller that hrtop did not finish: it suspended the release but did
	// not resume it.
	ResetInterrupted FailureKind = "reset cut off"
)

// Code returns the machine-readable name of the kind.
func (k FailureKind) Code() string {
	if k == "" {
		return "other"
	}
	return strings.ToLower(strings.ReplaceAll(string(k), " ", "-"))
}

// IsWaitFailure reports whether Helm failed while waiting for an object, whose status can give a more specific cause.
func (k FailureKind) IsWaitFailure() bool { return k == TimedOut || k == FailedHook || k == NotRemoved }

// NeedsNewSpec reports whether a retry fails until the values or the chart change.
func (k FailureKind) NeedsNewSpec() bool {
	switch k {
	case TemplateError, ValuesInvalid, TooLarge, ChartUnusable, PostRenderFailed, InvalidField, UnknownField,
		ImmutableField:
		return true
	default:
		return false
	}
}

// FaultDomain is the input or system that caused a failure, or "" if unknown.
type FaultDomain string

// FaultDomain values.
const (
	FaultInValues        FaultDomain = "the values"
	FaultInChart         FaultDomain = "the chart"
	FaultInValuesOrChart FaultDomain = "the values or the chart"
	FaultInSpec          FaultDomain = "the HelmRelease"
	FaultInCluster       FaultDomain = "the cluster"
	FaultInManualEdit    FaultDomain = "a hand edit"
)

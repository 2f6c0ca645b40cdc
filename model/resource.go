package model

import "time"

// CustomResource is the status of an object whose kind a CRD defines.
type CustomResource struct {
	APIVersion string `json:"apiVersion"`
	Ref
	// Cluster is the context of an object in a remote cluster, and otherwise empty.
	Cluster string `json:"cluster,omitzero"`
	// Health is the result of kstatus, except that Ready=False is HealthFailed. An object without conditions is
	// Healthy.
	Health Health `json:"health"`
	// Message is the status message if Health is not Healthy. Mask it with Release.Redact.
	Message string `json:"message,omitzero"`
	// Since is the last change of Health, estimated from the object's timestamps.
	Since time.Time `json:"since,omitzero"`
}

// TrackedObject is a workload or custom resource in a release's inventory, with its state in the list of its kind.
type TrackedObject struct {
	Ref
	// APIVersion is empty for a workload.
	APIVersion string
	// Visibility is the result of listing the object's kind.
	Visibility Visibility
	// One of Workload and Resource is set if the list contains the object.
	Workload *Workload
	Resource *CustomResource
}

// IsWorkload distinguishes a Deployment, StatefulSet or DaemonSet from a custom resource.
func (o *TrackedObject) IsWorkload() bool { return o.APIVersion == "" }

// IsListed reports whether the list contains the object.
func (o *TrackedObject) IsListed() bool { return o.Workload != nil || o.Resource != nil }

// IsAbsent reports whether a complete list lacks the object.
func (o *TrackedObject) IsAbsent() bool {
	return !o.IsListed() && o.Visibility.IsListed() && !o.Visibility.Partial
}

package model

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

// Kustomization contains the fields of kustomize-controller's object that show whether a commit is applied.
type Kustomization struct {
	APIVersion string              `json:"apiVersion"`
	Meta       Meta                `json:"metadata"`
	Spec       KustomizationSpec   `json:"spec"`
	Status     KustomizationStatus `json:"status,omitzero"`
	// RetriedFailure is the previous failed Ready condition, which a running retry overwrites. The cache copies it
	// across watch events.
	RetriedFailure Condition `json:"-"`
}

// KustomizationSpec is a Kustomization's spec.
type KustomizationSpec struct {
	SourceRef     Ref          `json:"sourceRef"`
	Interval      Duration     `json:"interval,omitzero"`
	RetryInterval Duration     `json:"retryInterval,omitzero"`
	Timeout       Duration     `json:"timeout,omitzero"`
	Suspend       bool         `json:"suspend,omitzero"`
	Prune         bool         `json:"prune,omitzero"`
	DependsOn     []Dependency `json:"dependsOn,omitempty"`
	// KubeConfig is non-nil if the Kustomization targets a remote cluster.
	KubeConfig *struct{} `json:"kubeConfig,omitzero"`
	PostBuild  PostBuild `json:"postBuild,omitzero"`
}

// KustomizationStatus is a Kustomization's status.
type KustomizationStatus struct {
	ObservedGeneration     int64      `json:"observedGeneration,omitzero"`
	Conditions             Conditions `json:"conditions,omitempty"`
	LastAppliedRevision    string     `json:"lastAppliedRevision,omitzero"`
	LastAttemptedRevision  string     `json:"lastAttemptedRevision,omitzero"`
	LastHandledReconcileAt string     `json:"lastHandledReconcileAt,omitzero"`
	History                []struct {
		Meta struct {
			Revision       string `json:"revision"`
			OriginRevision string `json:"originRevision,omitzero"`
		} `json:"metadata"`
	} `json:"history,omitempty"`
}

// HealthCheck is the condition type for kustomize-controller's health checks.
const HealthCheck = "Healthy"

// Ref returns the Kustomization's kind, namespace and name.
func (k *Kustomization) Ref() Ref { return Ref{KindKustomization, k.Meta.Key()} }

// GetSourceRef returns spec.sourceRef with its namespace defaulted.
func (k *Kustomization) GetSourceRef() Ref {
	return k.Spec.SourceRef.withDefaultNamespace(k.Meta.Namespace)
}

// GetReadyCondition returns the readiness condition.
func (k *Kustomization) GetReadyCondition() Condition { return k.Status.Conditions.Get(Ready) }

// ListDependencies returns spec.dependsOn with namespaces defaulted.
func (k *Kustomization) ListDependencies() []Key {
	return resolveDependencyKeys(k.Spec.DependsOn, k.Meta.Namespace)
}

// GetTimeout returns the health check timeout, with kustomize-controller's default and minimum.
func (k *Kustomization) GetTimeout() time.Duration {
	const minTimeout = 30 * time.Second
	return max(minTimeout, k.Spec.Timeout.ParseOr(k.Spec.Interval.ParseOr(0)-minTimeout))
}

// GetRetryInterval returns spec.retryInterval, which defaults to spec.interval.
func (k *Kustomization) GetRetryInterval() time.Duration {
	return cmp.Or(k.Spec.RetryInterval, k.Spec.Interval).ParseOr(0)
}

// IsCheckingHealth reports whether the last attempted revision is applied and its health checks are running.
func (k *Kustomization) IsCheckingHealth() bool {
	// A cancelled check leaves a stale condition, so the message must contain lastAttemptedRevision.
	check := k.Status.Conditions.Get(HealthCheck)
	return check.Status == "Unknown" && k.GetReadyCondition().Status == "Unknown" &&
		strings.Contains(check.Message, k.Status.LastAttemptedRevision+" ")
}

// hasFailedAfterApply reports whether the last attempt failed in the health check or prune stage.
func (k *Kustomization) hasFailedAfterApply() bool {
	ready := k.GetReadyCondition()
	return ready.IsFalse() &&
		(ready.Reason == "HealthCheckFailed" || ready.Reason == "HealthCheckCanceled" || ready.Reason == "PruneFailed")
}

// GetAppliedRevision returns the revision whose objects are in the cluster. status.lastAppliedRevision advances only
// after the health checks pass.
func (k *Kustomization) GetAppliedRevision() string {
	if k.IsCheckingHealth() || k.hasFailedAfterApply() {
		return k.Status.LastAttemptedRevision
	}
	return k.Status.LastAppliedRevision
}

// IsSpecApplied reports whether the applied objects come from the current generation, whose spec.path may have changed.
func (k *Kustomization) IsSpecApplied() bool {
	// An attempt that started before a spec change also writes the new generation into the conditions, so prefer
	// status.observedGeneration.
	return k.Status.ObservedGeneration >= k.Meta.Generation ||
		(k.GetReadyCondition().ObservedGeneration >= k.Meta.Generation &&
			(k.IsCheckingHealth() || k.hasFailedAfterApply()))
}

// IsWaitingForDependency reports whether the last attempt ended with DependencyNotReady.
func (k *Kustomization) IsWaitingForDependency() bool {
	return k.GetReadyCondition().Reason == "DependencyNotReady"
}

// HasFailedBeforeApply reports whether the last attempt failed before the apply stage completed, for a reason other
// than a dependency.
func (k *Kustomization) HasFailedBeforeApply() bool {
	return k.GetReadyCondition().IsFalse() && !k.hasFailedAfterApply() && !k.IsWaitingForDependency()
}

var rejectedReleasePattern = regexp.MustCompile(`^HelmRelease/([\w-]+)/([\w.-]+) `)

// FindRejectedRelease returns the HelmRelease that the API server rejected in the last attempt, or the zero Key.
func (k *Kustomization) FindRejectedRelease() Key {
	if match := rejectedReleasePattern.FindStringSubmatch(k.GetReadyCondition().Message); match != nil {
		return Key{match[1], match[2]}
	}
	return Key{}
}

var unhealthyObjectPattern = regexp.MustCompile(`(\w+)/(?:([\w.-]+)/)?([\w.:-]+) status: '\w+'`)

// ListUnhealthyObjects returns the objects named in a HealthCheckFailed message.
func (k *Kustomization) ListUnhealthyObjects() (objects []Ref) {
	if ready := k.GetReadyCondition(); ready.Reason == "HealthCheckFailed" {
		for _, match := range unhealthyObjectPattern.FindAllStringSubmatch(ready.Message, -1) {
			objects = append(objects, Ref{match[1], Key{match[2], match[3]}})
		}
	}
	return objects
}

// ExtractUnhealthyObjects reduces a HealthCheckFailed message to the parts that ListUnhealthyObjects parses, which
// contain no secrets.
func ExtractUnhealthyObjects(message string) string {
	return strings.Join(unhealthyObjectPattern.FindAllString(message, -1), ", ")
}

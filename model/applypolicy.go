package model

import "strings"

// ApplyPolicy is the label or annotation with which an object opts out of kustomize-controller's updates, or "".
type ApplyPolicy string

const (
	reconcilePolicyKey = "kustomize.toolkit.fluxcd.io/reconcile"
	ssaPolicyKey       = "kustomize.toolkit.fluxcd.io/ssa"
)

// ApplyPolicy values.
const (
	ApplyDisabled     ApplyPolicy = reconcilePolicyKey + ": disabled"
	ApplyIgnored      ApplyPolicy = ssaPolicyKey + ": Ignore"
	ApplyIfNotPresent ApplyPolicy = ssaPolicyKey + ": IfNotPresent"
)

// IsDisabled reports whether kustomize-controller neither creates nor updates the object.
func (p ApplyPolicy) IsDisabled() bool { return p == ApplyDisabled || p == ApplyIgnored }

// FindApplyPolicy matches as kustomize-controller does: on a label or an annotation, in any letter case.
func (m *Meta) FindApplyPolicy() ApplyPolicy {
	hasValue := func(key, annotation, value string) bool {
		return strings.EqualFold(annotation, value) || strings.EqualFold(m.Labels[key], value)
	}
	switch {
	case hasValue(reconcilePolicyKey, m.Annotations.KustomizeReconcile, "disabled"):
		return ApplyDisabled
	case hasValue(ssaPolicyKey, m.Annotations.KustomizeSSA, "Ignore"):
		return ApplyIgnored
	case hasValue(ssaPolicyKey, m.Annotations.KustomizeSSA, "IfNotPresent"):
		return ApplyIfNotPresent
	default:
		return ""
	}
}

// HasKustomizationLabels reports whether the object has kustomize-controller's owner labels, regardless of its
// ApplyPolicy.
func (m *Meta) HasKustomizationLabels() bool {
	_, hasLabels := m.getOwnerKey(kustomizeGroup)
	return hasLabels
}

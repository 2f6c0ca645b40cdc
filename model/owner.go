package model

import "strings"

// WriterKustomize is kustomize-controller's field manager.
const WriterKustomize = "kustomize-controller"

// getOwnerKey returns the key in the labels GROUP/namespace and GROUP/name.
func (m *Meta) getOwnerKey(group string) (Key, bool) {
	key := Key{Namespace: m.Labels[group+"/namespace"], Name: m.Labels[group+"/name"]}
	return key, key.Name != ""
}

// FindKustomization returns the key in the object's kustomize-controller labels, unless updates are disabled.
func (m *Meta) FindKustomization() (Key, bool) {
	key, labelled := m.getOwnerKey(kustomizeGroup)
	return key, labelled && !m.FindApplyPolicy().IsDisabled()
}

// FindKustomization returns the key of the HelmRelease's parent, if any.
func (hr *HelmRelease) FindKustomization() (Key, bool) { return hr.Meta.FindKustomization() }

// FindExternalOwner returns the owner of an object that no Kustomization applies: a ResourceSet, a Helm release, an
// Argo CD application or an owner reference.
func (m *Meta) FindExternalOwner() (Ref, bool) {
	if _, hasKustomization := m.FindKustomization(); hasKustomization {
		return Ref{}, false
	}
	if key, ok := m.getOwnerKey("resourceset.fluxcd.controlplane.io"); ok {
		return Ref{"ResourceSet", key}, true
	}
	if key, ok := m.getOwnerKey(helmGroup); ok {
		return Ref{KindHelmRelease, key}, true
	}
	application, _, _ := strings.Cut(m.Annotations.ArgoTracking, ":")
	switch {
	case m.Annotations.HelmName != "":
		return Ref{"Helm release", Key{m.Annotations.HelmNamespace, m.Annotations.HelmName}}, true
	case application != "":
		return Ref{"Argo CD application", Key{Name: application}}, true
	case len(m.Owners) > 0:
		return m.Owners[0].withDefaultNamespace(m.Namespace), true
	default:
		return Ref{}, false
	}
}

// IsSpecLastWrittenByKustomize reports whether kustomize-controller made the last change to the spec.
func (m *Meta) IsSpecLastWrittenByKustomize() bool {
	applyTime := m.GetLastWriteTime(func(f *ManagedFields) bool { return f.OwnsSpec() && f.Manager == WriterKustomize })
	return !applyTime.IsZero() && !applyTime.Before(m.GetLastWriteTime((*ManagedFields).OwnsSpec))
}

// FindManualEditor returns the kubectl field manager of a spec change that kustomize-controller's next apply reverts,
// or "".
func (m *Meta) FindManualEditor() string {
	for i := range m.ManagedFields {
		if entry := &m.ManagedFields[i]; entry.OwnsSpec() && strings.HasPrefix(entry.Manager, "kubectl") {
			return entry.Manager
		}
	}
	return ""
}

package model

import (
	"slices"
	"strings"
)

// Inventory lists the objects of a revision, in the format of a HelmRelease's status.inventory.
type Inventory struct {
	Entries []InventoryEntry `json:"entries,omitzero"`
}

// InventoryEntry identifies one object.
type InventoryEntry struct {
	// ID is NAMESPACE_NAME_GROUP_KIND. NAMESPACE is empty for a cluster-scoped object.
	ID      string `json:"id"`
	Version string `json:"v"`
}

// NewInventoryEntry returns the entry for an object.
func NewInventoryEntry(apiVersion string, ref Ref) InventoryEntry {
	group, version, hasGroup := strings.Cut(apiVersion, "/")
	if !hasGroup {
		group, version = "", apiVersion
	}
	return InventoryEntry{ID: strings.Join([]string{ref.Namespace, ref.Name, group, ref.Kind}, "_"), Version: version}
}

// ParseID returns the API group and the reference in ID.
func (e InventoryEntry) ParseID() (group string, ref Ref) {
	var rest string
	ref.Namespace, rest, _ = strings.Cut(e.ID, "_")
	rest, ref.Kind, _ = strings.CutLast(rest, "_")
	ref.Name, group, _ = strings.CutLast(rest, "_")
	return group, ref
}

// HasHealthCheck reports whether the entry is a workload or a custom resource.
func (e InventoryEntry) HasHealthCheck() bool {
	group, ref := e.ParseID()
	return IsCustomGroup(group) || (group == "apps" && slices.Contains(WorkloadKinds, ref.Kind))
}

// builtInGroups are the API groups with a dot in their name that Kubernetes serves without a CRD.
var builtInGroups = []string{
	"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "authentication.k8s.io",
	"authorization.k8s.io", "certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io",
	"flowcontrol.apiserver.k8s.io", "internal.apiserver.k8s.io", "networking.k8s.io", "node.k8s.io",
	"rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io",
}

// IsCustomGroup reports whether a CRD defines an API group. A CRD's group must contain a dot.
func IsCustomGroup(group string) bool {
	return strings.Contains(group, ".") && !slices.Contains(builtInGroups, group)
}

package model

// Visibility is the result of listing one kind in one namespace. An object counts as missing only if the state is
// Listed.
type Visibility struct {
	State VisibilityState `json:"state"`
	// Reason explains any state other than Listed and Loading.
	Reason string `json:"why,omitzero"`
	// Partial marks a Listed result from a kubectl dump, whose query is unknown. An object absent from the dump may
	// still exist.
	Partial bool `json:"partial,omitzero"`
	// Transient marks an Unreadable result caused by an error other than a missing permission.
	Transient bool `json:"transient,omitzero"`
}

// VisibilityState is the result of a list request.
type VisibilityState string

// The zero value is Loading, so that an unset Visibility never counts as Listed.
const (
	Loading     VisibilityState = ""
	Listed      VisibilityState = "seen"
	Unreadable  VisibilityState = "unreadable"
	NotIncluded VisibilityState = "not-included"
	Remote      VisibilityState = "remote"
	// NotRead means that the command did not need the list.
	NotRead VisibilityState = "not read"
)

// IsListed reports whether the listing is complete.
func (s Visibility) IsListed() bool { return s.State == Listed }

// WatchKey is one kind in one namespace, or in all of them when Namespace is empty.
type WatchKey struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitzero"`
	// Name, if set, restricts the key to objects with that name.
	Name string `json:"name,omitzero"`
	// Cluster is the context of remote storage, and otherwise empty.
	Cluster string `json:"cluster,omitzero"`
	// Workloads restricts the key to objects that match WorkloadSelector.
	Workloads bool `json:"workloads,omitzero"`
	// APIVersion is set only for the custom resources of releases.
	APIVersion string `json:"apiVersion,omitzero"`
}

// TracksObjects reports whether the key covers the workloads or custom resources of releases.
func (k WatchKey) TracksObjects() bool { return k.Workloads || k.APIVersion != "" }

// GetClass returns the category of the key's objects.
func (k WatchKey) GetClass() Class {
	switch {
	case k.Workloads:
		return WorkloadClass
	case k.APIVersion != "":
		return CustomResourceClass
	default:
		return Kinds[k.Kind].Class
	}
}

// GetSelector returns the label selector for the key's list and watch requests.
func (k WatchKey) GetSelector() string {
	switch k.GetClass() {
	case WorkloadClass:
		return WorkloadSelector
	case CustomResourceClass:
		return "" // An operator can overwrite Helm's label, and the object would then appear deleted.
	default:
		return Kinds[k.Kind].Selector
	}
}

// Covers reports whether every object that matches other also matches this key.
func (k WatchKey) Covers(other WatchKey) bool {
	return k.Cluster == other.Cluster && k.Workloads == other.Workloads && k.APIVersion == other.APIVersion &&
		k.Contains(Ref{other.Kind, Key{other.Namespace, other.Name}})
}

// Contains reports whether ref matches the key's kind, namespace and name.
func (k WatchKey) Contains(ref Ref) bool {
	return k.Kind == ref.Kind && (k.Namespace == "" || k.Namespace == ref.Namespace) &&
		(k.Name == "" || k.Name == ref.Name)
}

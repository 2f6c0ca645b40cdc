// Package model defines the data types for releases, sources, Helm records and findings. It and its subpackages perform
// no I/O and do not read the clock.
package model

import "cmp"

// Key names a namespaced object.
type Key struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// Compare orders keys by namespace, then name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}

// Ref names an object of any kind.
type Ref struct {
	Kind string `json:"kind"`
	Key
}

func (r Ref) String() string { return r.Kind + " " + r.Key.String() }

// ID identifies a HelmRelease, or a Helm release that no HelmRelease manages.
type ID struct {
	// Context is the kubeconfig context or the name of a recording. A snapshot serializes it once, not per release.
	Context string `json:"-"`
	Key
	// Unclaimed means that Key is a storage namespace and a Helm release name.
	Unclaimed bool `json:"unclaimed,omitzero"`
}

// WithKey returns the ID of a HelmRelease in the same context.
func (id ID) WithKey(key Key) ID { return ID{Context: id.Context, Key: key} }

// Compare orders IDs by context and key. On equal keys, a HelmRelease sorts before an unclaimed release.
func (id ID) Compare(other ID) int {
	order := cmp.Or(cmp.Compare(id.Context, other.Context), id.Key.Compare(other.Key))
	if order != 0 || id.Unclaimed == other.Unclaimed {
		return order
	}
	if id.Unclaimed {
		return 1
	}
	return -1
}

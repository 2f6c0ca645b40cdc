package model

import "slices"

// Impact lists the objects that a change deletes, directly or by cascade.
type Impact struct {
	Deletions []Deletion
	// RetainedObjects lists the objects that the new manifest omits but Helm does not delete.
	RetainedObjects []Ref
	// ReadErrors describes the failed reads. If it is not empty, Deletions may be incomplete.
	ReadErrors []string
}

// Deletion is one object that a change deletes.
type Deletion struct {
	Ref
	APIVersion string
	// UID is empty if the object could not be read.
	UID string
	// DataDescription describes the data lost with the object, or is empty if a manifest can recreate the object.
	DataDescription string
	// Cause is the object whose deletion or scale-down leads to this one, or the zero Ref for a direct deletion.
	Cause Ref
}

// ListDataLosses returns the deletions that lose data.
func (i Impact) ListDataLosses() []Deletion {
	return slices.DeleteFunc(slices.Clone(i.Deletions), func(deletion Deletion) bool {
		return deletion.DataDescription == ""
	})
}

// Contains reports whether the object is among the deletions.
func (i Impact) Contains(ref Ref) bool {
	return slices.ContainsFunc(i.Deletions, func(deletion Deletion) bool { return deletion.Ref == ref })
}

// Merge returns the union of two impacts.
func (i Impact) Merge(other Impact) Impact {
	merged := Impact{
		Deletions:       slices.Clone(i.Deletions),
		RetainedObjects: slices.Concat(i.RetainedObjects, other.RetainedObjects),
		ReadErrors:      slices.Compact(slices.Sorted(slices.Values(slices.Concat(i.ReadErrors, other.ReadErrors)))),
	}
	for _, deletion := range other.Deletions {
		if !merged.Contains(deletion.Ref) {
			merged.Deletions = append(merged.Deletions, deletion)
		}
	}
	return merged
}

// ListDeletedRefs returns the names of the deleted objects.
func ListDeletedRefs(deletions []Deletion) (refs []Ref) {
	for _, deletion := range deletions {
		refs = append(refs, deletion.Ref)
	}
	return refs
}

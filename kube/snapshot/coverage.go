package snapshot

import (
	"maps"

	"hrtop/model"
)

// coverage holds the kinds and namespaces that one kubectl command returned. Among Secrets, only Helm records count.
type coverage struct {
	kinds, namespaces map[string]bool
	// isComplete is true for a List that hrtop recorded.
	isComplete bool
}

func newCoverage() *coverage {
	return &coverage{kinds: map[string]bool{}, namespaces: map[string]bool{}}
}

func (r *coverage) addRef(ref model.Ref) { r.kinds[ref.Kind], r.namespaces[ref.Namespace] = true, true }

// computeVisibilities returns the watch keys that the files cover. They are Partial, since a file does not record its
// query. A kind counts as listed in the namespaces of the command that returned it. A command that returned several
// namespaces is assumed to have queried every namespace of the files.
func computeVisibilities(coverages []*coverage) map[model.WatchKey]model.Visibility {
	allNamespaces := map[string]bool{}
	for _, r := range coverages {
		maps.Copy(allNamespaces, r.namespaces)
	}
	visibilities := map[model.WatchKey]model.Visibility{}
	for _, r := range coverages {
		namespaces := r.namespaces
		if len(namespaces) > 1 {
			namespaces = allNamespaces
		}
		for kind := range r.kinds {
			for namespace := range namespaces {
				watchKey := model.WatchKey{Kind: kind, Namespace: namespace}
				visibilities[watchKey] = model.Visibility{State: model.Listed, Partial: !r.isComplete}
			}
		}
	}
	return visibilities
}

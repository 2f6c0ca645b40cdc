package diagnose

import (
	"cmp"
	"slices"

	"github.com/agnivade/levenshtein"

	"hrtop/model"
)

// closestMatch tracks the candidate with the smallest edit distance to an unresolved reference.
type closestMatch struct {
	requestedRef, bestCandidate model.Ref
	distance                    int
}

func (m *closestMatch) addCandidate(candidate model.Ref) {
	scopeDistance := 0
	if candidate.Namespace != m.requestedRef.Namespace {
		scopeDistance++
	}
	if candidate.Kind != m.requestedRef.Kind {
		scopeDistance++
	}
	// A candidate that differs in both name and namespace or kind is unlikely to be the intended one.
	if scopeDistance > 0 && candidate.Name != m.requestedRef.Name {
		return
	}
	editDistance := levenshtein.ComputeDistance(candidate.Name, m.requestedRef.Name)
	if editDistance > min(2, len(m.requestedRef.Name)/3+1) {
		return
	}
	distance := editDistance + scopeDistance
	if m.bestCandidate.Name == "" ||
		cmp.Or(cmp.Compare(distance, m.distance), cmp.Compare(candidate.String(), m.bestCandidate.String())) < 0 {
		m.bestCandidate, m.distance = candidate, distance
	}
}

func (oc *ObjectCache) findSimilarSource(requested model.Ref) (model.Ref, bool) {
	kinds := slices.DeleteFunc(model.ListKinds(model.SourceClass), func(kind string) bool {
		return (kind == model.KindHelmChart) != (requested.Kind == model.KindHelmChart)
	})
	oc.requestClusterWideLists(kinds...)
	match := closestMatch{requestedRef: requested}
	for ref := range oc.sources {
		if slices.Contains(kinds, ref.Kind) {
			match.addCandidate(ref)
		}
	}
	return match.bestCandidate, match.bestCandidate.Name != ""
}

func (oc *ObjectCache) findSimilarRelease(requested model.Key) (model.Key, bool) {
	oc.requestClusterWideLists(model.KindHelmRelease)
	match := closestMatch{requestedRef: model.Ref{Key: requested}}
	for key := range oc.helmReleases {
		match.addCandidate(model.Ref{Key: key})
	}
	return match.bestCandidate.Key, match.bestCandidate.Name != ""
}

// Package manifestdiff pairs the objects of two manifests and compares each pair line by line.
package manifestdiff

import (
	"regexp"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/record"
)

// Pair is one object whose text differs between two manifests. Before is nil for an added object, and After for a
// removed one.
type Pair struct{ Before, After *record.Document }

// objectID omits the API version, so that a migration to a new version is a modification and not a replacement.
type objectID struct {
	group string
	ref   model.Ref
}

func newObjectID(document record.Document) objectID {
	group, _, hasGroup := strings.Cut(document.APIVersion, "/")
	if !hasGroup {
		group = ""
	}
	return objectID{group, document.Ref}
}

// PairObjects matches objects by API group, kind and name. It returns modified and added objects in the order of after,
// followed by the removed ones.
func PairObjects(before, after []record.Document) (pairs []Pair) {
	unpairedIndexes := map[objectID][]int{}
	for i, document := range before {
		id := newObjectID(document)
		unpairedIndexes[id] = append(unpairedIndexes[id], i)
	}
	isPaired := make([]bool, len(before))
	for i, document := range after {
		id := newObjectID(document)
		if len(unpairedIndexes[id]) == 0 {
			pairs = append(pairs, Pair{After: &after[i]})
			continue
		}
		beforeIndex := unpairedIndexes[id][0]
		unpairedIndexes[id] = unpairedIndexes[id][1:]
		isPaired[beforeIndex] = true
		if before[beforeIndex].Text != document.Text {
			pairs = append(pairs, Pair{&before[beforeIndex], &after[i]})
		}
	}
	for i := range before {
		if !isPaired[i] {
			pairs = append(pairs, Pair{Before: &before[i]})
		}
	}
	return pairs
}

// generatedSuffix matches the unique suffix of a hook name: random characters, a revision or a timestamp.
var generatedSuffix = regexp.MustCompile(`-([a-z0-9]{4,14}|[\d-]+)$`)

// PairGeneratedNames merges a removed object with an added one of its kind whose name differs only in generatedSuffix.
func PairGeneratedNames(pairs []Pair) []Pair {
	removedByBaseRef := map[model.Ref][]*record.Document{}
	for _, pair := range pairs {
		if pair.After == nil {
			baseRef := trimGeneratedSuffix(pair.Before.Ref)
			removedByBaseRef[baseRef] = append(removedByBaseRef[baseRef], pair.Before)
		}
	}
	isMerged := map[*record.Document]bool{}
	merged := slices.Clone(pairs)
	for i, pair := range merged {
		if pair.Before != nil {
			continue
		}
		baseRef := trimGeneratedSuffix(pair.After.Ref)
		if candidates := removedByBaseRef[baseRef]; len(candidates) > 0 {
			merged[i].Before = candidates[0]
			isMerged[candidates[0]] = true
			removedByBaseRef[baseRef] = candidates[1:]
		}
	}
	return slices.DeleteFunc(merged, func(pair Pair) bool { return pair.After == nil && isMerged[pair.Before] })
}

func trimGeneratedSuffix(ref model.Ref) model.Ref {
	ref.Name = generatedSuffix.ReplaceAllString(ref.Name, "")
	return ref
}

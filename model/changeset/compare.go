package changeset

import (
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"hrtop/model"
	"hrtop/model/manifestdiff"
	"hrtop/model/record"
	"hrtop/model/textdiff"
	"hrtop/model/values"
)

// CompareSides sets Objects to the differences between From and To. secondRendering is another rendering of To, or nil.
// If the two sides of an object have different formatting, both are normalized for the text diff.
func (p *Preview) CompareSides(secondRendering []record.Document) {
	p.Objects = nil
	if p.Reinstalls {
		for i := range p.From.Documents {
			p.Objects = append(p.Objects, newRemovedObject(&p.From.Documents[i]))
		}
	}
	before := p.From.Documents
	if p.Reinstalls {
		before = nil
	}
	randomFieldsByRef := findRandomFields(p.To.Documents, secondRendering)
	for _, pair := range manifestdiff.PairObjects(before, p.To.Documents) {
		switch {
		case pair.After == nil:
			p.Objects = append(p.Objects, newRemovedObject(pair.Before))
		case pair.Before == nil:
			object := Object{Ref: pair.After.Ref, APIVersion: pair.After.APIVersion, Op: textdiff.Added}
			object.RandomFields = randomFieldsByRef[object.Ref]
			p.Objects = append(p.Objects, object)
		default:
			if object, differs := comparePair(pair); differs {
				object.RandomFields = randomFieldsByRef[object.Ref]
				p.Objects = append(p.Objects, object)
			}
		}
	}
	for _, pair := range manifestdiff.PairObjects(p.From.HookDocuments, p.To.HookDocuments) {
		if pair.Before != nil && pair.After != nil {
			comparePair(pair)
		}
	}
	p.Objects = slices.DeleteFunc(p.Objects, func(object Object) bool { return object.Name == "" })
}

func parseDocument(document *record.Document) (tree values.Tree) {
	_ = yaml.Unmarshal([]byte(document.Text), &tree) // An invalid document is compared as text.
	return tree
}

func getField(tree values.Tree, path ...string) (value any) {
	value = tree
	for _, key := range path {
		parent, _ := value.(values.Tree)
		value = parent[key]
	}
	return value
}

func comparePair(pair manifestdiff.Pair) (object Object, differs bool) {
	object = Object{Ref: pair.After.Ref, APIVersion: pair.After.APIVersion, Op: textdiff.Both}
	if strings.TrimSpace(pair.Before.Text) == strings.TrimSpace(pair.After.Text) {
		pair.After.Text = pair.Before.Text
		return object, false
	}
	before := parseDocument(pair.Before)
	after := parseDocument(pair.After)
	switch {
	case before == nil || after == nil:
	case reflect.DeepEqual(before, after):
		pair.Before.Text = pair.After.Text
		return object, false
	case !hasSameFormatting(pair.Before.Text, pair.After.Text):
		pair.Before.Text, _ = values.EncodeTree(before, nil) // Both trees were decoded from YAML.
		pair.After.Text, _ = values.EncodeTree(after, nil)
	}
	object.RestartsPods = slices.Contains(model.WorkloadKinds, object.Kind) && triggersRollout(before, after)
	return object, true
}

// triggersRollout reports whether changing a workload from before to after replaces its pods.
func triggersRollout(before, after values.Tree) bool {
	isOnDelete := getField(after, "spec", "updateStrategy", "type") == "OnDelete"
	isPaused := getField(after, "spec", "paused") == true
	return !isOnDelete && !isPaused &&
		!reflect.DeepEqual(getField(before, "spec", "template"), getField(after, "spec", "template"))
}

// hasSameFormatting reports whether a and b have the same serializer. Flux's post-renderer sorts keys and, under Helm
// 3, removes comments.
func hasSameFormatting(a, b string) bool {
	isPostRendered := func(text string) bool { return strings.Contains(text, "helm.toolkit.fluxcd.io/name") }
	return isPostRendered(a) == isPostRendered(b) &&
		strings.HasPrefix(a, "# Source:") == strings.HasPrefix(b, "# Source:")
}

func newRemovedObject(document *record.Document) Object {
	return Object{Ref: document.Ref, APIVersion: document.APIVersion, Op: textdiff.Removed}
}

// findRandomFields returns the fields that differ between two renderings of the same chart and values.
func findRandomFields(first, second []record.Document) map[model.Ref][]string {
	randomFieldsByRef := map[model.Ref][]string{}
	if second == nil {
		return randomFieldsByRef
	}
	for _, pair := range manifestdiff.PairObjects(second, first) {
		switch {
		case pair.After == nil:
		case pair.Before == nil:
			randomFieldsByRef[pair.After.Ref] = []string{"metadata.name"}
		default:
			randomFieldsByRef[pair.After.Ref] = values.ListDifferingPaths(
				parseDocument(pair.Before), parseDocument(pair.After),
			)
		}
	}
	return randomFieldsByRef
}

// Package fielddiff compares Kubernetes objects field by field, without a server.
package fielddiff

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"hrtop/model/values"
)

// Change is one field whose live value differs from the manifest. The values are not masked.
type Change struct {
	// Path is a JSON pointer into the live object.
	Path string
	// Name is the field's key, or for the value of an env entry the variable's name.
	Name          string
	Live, Desired string
}

// fieldSet is the fieldsV1 of a managed fields entry.
type fieldSet map[string]fieldSet

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// FindChanges returns the fields that the managed fields entry fieldsV1 owns and that differ between desired and live.
func FindChanges(desired, live values.Tree, fieldsV1 []byte) []Change {
	var ownedFields fieldSet
	if json.Unmarshal(fieldsV1, &ownedFields) != nil || len(ownedFields) == 0 {
		return nil
	}
	return collectChanges("", "", ownedFields, desired, live)
}

func collectChanges(path, field string, ownedFields fieldSet, desired, live any) (fieldChanges []Change) {
	if desired == nil || live == nil {
		return nil // Helm does not modify a field that the manifest omits.
	}
	if len(ownedFields) == 0 {
		if ContainsFields(live, desired) {
			return nil
		}
		return []Change{{Path: path, Name: field, Live: formatValue(live), Desired: formatValue(desired)}}
	}
	for _, segment := range slices.Sorted(maps.Keys(ownedFields)) {
		switch kind, name, _ := strings.Cut(segment, ":"); kind {
		case "f":
			key := name
			if variable, ok := getChild(live, "name").(string); ok && name == "value" {
				key = variable
			}
			childPath := path + "/" + pointerEscaper.Replace(name)
			fieldChanges = append(
				fieldChanges,
				collectChanges(childPath, key, ownedFields[segment], getChild(desired, name), getChild(live, name))...)
		case "k":
			index, liveItem := findListItem(live, name)
			_, desiredItem := findListItem(desired, name)
			fieldChanges = append(
				fieldChanges,
				collectChanges(path+"/"+strconv.Itoa(index), field, ownedFields[segment], desiredItem, liveItem)...)
		}
	}
	return fieldChanges
}

func getChild(parent any, name string) any {
	tree, _ := parent.(values.Tree)
	return tree[name]
}

// findListItem matches by the key fields in keyJSON. A manifest can omit a defaulted one, such as a port's protocol.
func findListItem(list any, keyJSON string) (int, any) {
	key, err := values.DecodeJSON([]byte(keyJSON))
	items, _ := list.([]any)
	for index, candidate := range items {
		matches := err == nil
		for name, value := range key {
			candidateValue := getChild(candidate, name)
			matches = matches && (candidateValue == nil || formatValue(candidateValue) == formatValue(value))
		}
		if matches {
			return index, candidate
		}
	}
	return 0, nil
}

// ContainsFields reports whether live has every field of desired. It allows for defaults and canonicalized quantities.
func ContainsFields(live, desired any) bool {
	switch desired := desired.(type) {
	case nil:
		return true
	case values.Tree:
		for name, value := range desired {
			if !ContainsFields(getChild(live, name), value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		return slices.EqualFunc(items, desired, ContainsFields)
	default:
		// Only the canonical form matches, since "1.1" and "1.10" are equal as quantities but not as versions.
		quantity, err := resource.ParseQuantity(formatValue(desired))
		return formatValue(live) == formatValue(desired) || (err == nil && formatValue(live) == quantity.String())
	}
}

func formatValue(value any) string {
	switch value.(type) {
	case values.Tree, []any:
		encoded, _ := json.Marshal(value) // value was decoded from JSON.
		return string(encoded)
	default:
		return values.FormatLeaf(value)
	}
}

// ListExtraFields returns the JSON pointers of the fields that object has and other lacks. List items are paired by
// name.
func ListExtraFields(object, other values.Tree) []string {
	return collectExtraFields("", object, other)
}

func collectExtraFields(path string, value, other any) (paths []string) {
	switch {
	case value == nil:
		return nil
	case other == nil:
		return []string{path}
	}
	switch value := value.(type) {
	case values.Tree:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			paths = append(
				paths,
				collectExtraFields(path+"/"+pointerEscaper.Replace(name), value[name], getChild(other, name))...)
		}
	case []any:
		otherItems, _ := other.([]any)
		for index, entry := range value {
			// A list without names is replaced atomically, so it has no extra items.
			if name, hasName := getChild(entry, "name").(string); hasName {
				var otherItem any
				if i := slices.IndexFunc(otherItems, func(o any) bool { return getChild(o, "name") == name }); i >= 0 {
					otherItem = otherItems[i]
				}
				paths = append(paths, collectExtraFields(path+"/"+strconv.Itoa(index), entry, otherItem)...)
			}
		}
	}
	return paths
}

// FormatField returns the value at pointer, which has no escapes: a scalar as text, and a list or map as JSON.
func FormatField(object values.Tree, pointer string) string {
	var value any = object
	for segment := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		items, _ := value.([]any)
		if index, err := strconv.Atoi(segment); err == nil && index < len(items) {
			value = items[index]
		} else {
			value = getChild(value, segment)
		}
	}
	return formatValue(value)
}

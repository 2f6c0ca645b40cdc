// Package values composes a release's Helm values as Flux and Helm do, and tracks the origin of each value.
package values

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"iter"
	"maps"
	"regexp"
	"strconv"
	"strings"
)

// Tree is a set of Helm values, in the types that JSON decodes to.
type Tree = map[string]any

// Path is the location of a value in a Tree. The root is the empty Path.
type Path string

// Child returns the path of a map's entry.
func (p Path) Child(key string) Path { return p + "\x00" + Path(key) }

// Index returns the path of a list's item.
func (p Path) Index(i int) Path { return p + "\x01" + Path(strconv.Itoa(i)) }

var listIndexPattern = regexp.MustCompile("\x01[0-9]+")

// StripIndexes returns the path without its list indexes, which change whenever an item is added.
func (p Path) StripIndexes() Path {
	return Path(listIndexPattern.ReplaceAllLiteralString(string(p), "\x01"))
}

// Parent returns the path of the map or list that holds the value.
func (p Path) Parent() Path { return p[:max(0, strings.LastIndexAny(string(p), "\x00\x01"))] }

// WalkLeaves yields every string, number and boolean of tree, in unspecified order.
func WalkLeaves(tree Tree) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) { walkValue("", tree, yield) }
}

func walkValue(path Path, value any, yield func(Path, any) bool) bool {
	switch value := value.(type) {
	case nil:
	case Tree:
		for key, child := range value {
			if !walkValue(path.Child(key), child, yield) {
				return false
			}
		}
	case []any:
		for i, child := range value {
			if !walkValue(path.Index(i), child, yield) {
				return false
			}
		}
	default:
		return yield(path, value)
	}
	return true
}

// FormatLeaf formats a leaf as a template would, so that 3 from JSON equals 3 from a targetPath.
func FormatLeaf(leaf any) string {
	switch leaf := leaf.(type) {
	case string:
		return leaf
	case float64:
		return strconv.FormatFloat(leaf, 'f', -1, 64)
	case int64:
		return strconv.FormatInt(leaf, 10)
	case bool:
		return strconv.FormatBool(leaf)
	default:
		return ""
	}
}

// DecodeJSON decodes a JSON object. Empty input returns a nil Tree.
func DecodeJSON(raw []byte) (Tree, error) {
	var tree Tree
	if len(raw) == 0 {
		return tree, nil
	}
	err := json.Unmarshal(raw, &tree, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return tree, err
}

// Merge recursively merges overrides into a copy of base. The result shares the subtrees that only one input has.
func Merge(base, overrides Tree) Tree {
	merged := make(Tree, len(base))
	maps.Copy(merged, base)
	for key, value := range overrides {
		override, overrideIsMap := value.(Tree)
		if original, originalIsMap := merged[key].(Tree); overrideIsMap && originalIsMap {
			value = Merge(original, override)
		}
		merged[key] = value
	}
	return merged
}

// Coalesce returns the values that templates receive: suppliedValues merged over defaults, where null removes a
// default.
func Coalesce(defaults, suppliedValues Tree) Tree {
	computedValues := make(Tree, len(defaults))
	maps.Copy(computedValues, defaults)
	for key, value := range suppliedValues {
		fallback, hasDefault := defaults[key]
		override, overrideIsMap := value.(Tree)
		original, originalIsMap := fallback.(Tree)
		switch {
		case value == nil && hasDefault:
			delete(computedValues, key)
		case overrideIsMap && originalIsMap:
			computedValues[key] = Coalesce(original, override)
		default:
			computedValues[key] = value
		}
	}
	return computedValues
}

// Key returns the last map key in p, ignoring list indexes.
func (p Path) Key() string {
	key, _, _ := strings.Cut(string(p[strings.LastIndexByte(string(p), 0)+1:]), "\x01")
	return key
}

package fielddiff

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hrtop/model/values"
)

// UnionConflict is a map in a live object with a key that the manifest omits and that is mutually exclusive with a
// manifest key.
type UnionConflict struct {
	// Pointer is the JSON pointer of the map in the live object, and Desired is the map in the manifest.
	Pointer string
	Desired values.Tree
	Keys    []string
}

var listIndexPattern = regexp.MustCompile(`^(.*)\[(\d+)\]$`)

// FindUnionConflict examines the parent of field, a path from a validation error such as spec.ports[0].nodePort. The
// parent must be a union, such as a strategy, a probe or a volume source, in which an apply has left the old member.
func FindUnionConflict(desired, live values.Tree, field string) (conflict UnionConflict, ok bool) {
	segments := strings.Split(field, ".")
	if len(segments) < 3 {
		return conflict, false // spec itself is not a union.
	}
	var desiredNode, liveNode any = desired, live
	for _, segment := range segments[:len(segments)-1] {
		match := listIndexPattern.FindStringSubmatch(segment)
		if match != nil {
			segment = match[1]
		}
		desiredNode = getChild(desiredNode, segment)
		liveNode = getChild(liveNode, segment)
		conflict.Pointer += "/" + pointerEscaper.Replace(segment)
		if match == nil {
			continue
		}
		// The index refers to the merged list, which has the order of the manifest.
		items, _ := desiredNode.([]any)
		liveItems, _ := liveNode.([]any)
		index, _ := strconv.Atoi(match[2])
		if index >= len(items) || getChild(items[index], "name") == nil {
			return conflict, false
		}
		desiredNode = items[index]
		name := formatValue(getChild(desiredNode, "name"))
		hasName := func(other any) bool { return formatValue(getChild(other, "name")) == name }
		index = slices.IndexFunc(liveItems, hasName)
		if index < 0 {
			return conflict, false
		}
		liveNode = liveItems[index]
		conflict.Pointer += "/" + strconv.Itoa(index)
	}
	conflict.Desired, _ = desiredNode.(values.Tree)
	liveFields, _ := liveNode.(values.Tree)
	for _, key := range slices.Sorted(maps.Keys(liveFields)) {
		// Other scalars, such as a probe's periodSeconds, are defaults that the API server restores.
		_, isMap := liveFields[key].(values.Tree)
		if conflict.Desired[key] == nil && (isMap || key == segments[len(segments)-1] || key == "value") {
			conflict.Keys = append(conflict.Keys, key)
		}
	}
	// A container and a pod spec also have map-valued keys, but are not unions.
	isContainerOrPod := liveFields["image"] != nil || liveFields["containers"] != nil
	return conflict, conflict.Desired != nil && len(conflict.Keys) == 1 && !isContainerOrPod
}

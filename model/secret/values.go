package secret

import (
	"strings"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/values"
)

// secrecy is the confidence that a value is a secret. Any level above public masks the value at its own path.
type secrecy int

const (
	public secrecy = iota
	// likely values are stored with secrets, but may be a host or a user name.
	likely
	certain
)

// trustedValues identifies the supplied values that did not come from a Secret that can set any path.
type trustedValues struct {
	// pathPatterns contains the paths that inline values and ConfigMaps set. exactValues contains the same paths with
	// their values.
	pathPatterns map[values.Path]bool
	exactValues  map[valueAtPath]bool
	// hasUnreadableSecret is true if a Secret without a targetPath was unreadable, so that only exactValues is trusted.
	hasUnreadableSecret bool
	// hasActiveSecret is false if every Secret without a targetPath is optional and absent.
	hasActiveSecret bool
}

type valueAtPath struct {
	path  values.Path
	value string
}

func (m *Masker) isFromSecret(path values.Path, value string) bool {
	if m.hasMode(modeMaskAll) {
		return true
	}
	for ancestor := path; ancestor != ""; ancestor = ancestor.Parent() {
		if m.secretPaths[ancestor] {
			return true
		}
	}
	switch {
	case m.staleValues[valueAtPath{path, value}]:
		return true
	case m.trusted == nil:
		return false
	case m.trusted.hasUnreadableSecret:
		return !m.trusted.exactValues[valueAtPath{path, value}]
	case !m.trusted.hasActiveSecret && (isCommonValue(value) || isPublicField(path.Key(), value)):
		return false
	default:
		// A path that no current layer sets may have come from an earlier version of the Secret.
		return !m.trusted.pathPatterns[path.StripIndexes()]
	}
}

// MaskValues returns a copy of the values supplied to Helm, with their secrets masked.
func (m *Masker) MaskValues(tree values.Tree) values.Tree {
	return m.maskTreeLeaves(tree, m.isFromSecret)
}

// MaskTree returns a masked copy of a tree that no Secret supplied, such as a chart's defaults.
func (m *Masker) MaskTree(tree values.Tree) values.Tree { return m.maskTreeLeaves(tree, nil) }

func (m *Masker) maskTreeLeaves(tree values.Tree, fromSecret func(values.Path, string) bool) values.Tree {
	if m.hasMode(modePassthrough) {
		return tree
	}
	return treeRewriter{
		fromSecret: fromSecret,
		mapKey:     m.MaskConfig,
		mapLeaf:    m.maskLeaf,
	}.rewriteTree(
		"",
		tree,
		neutral,
	)
}

func (m *Masker) maskLeaf(key string, leaf any, level secrecy) any {
	text := values.FormatLeaf(leaf)
	switch {
	case level != public && text != "":
		return ComputeTag(text)
	case m.hasMode(modeMaskSecrets) && isPublicField(key, text) && !strings.ContainsAny(text, whitespace+"=") &&
		!strings.Contains(text, "://") && len(m.knownSecrets.findAll(text)) == 0:
		return leaf
	}
	if masked := m.maskEmbeddedObjects(text); masked != text {
		return masked
	}
	return leaf
}

// splitEmbeddedObjects splits a string that contains a Secret manifest, as a chart's extra objects and patches can.
func splitEmbeddedObjects(text string) []record.Document {
	if !strings.Contains(text, "kind: Secret") {
		return nil
	}
	return record.SplitManifest(text, "")
}

func (m *Masker) maskEmbeddedObjects(text string) string {
	documents := splitEmbeddedObjects(text)
	if len(documents) == 0 {
		return m.MaskConfig(text)
	}
	var masked []string
	for _, document := range documents {
		masked = append(masked, m.MaskDocument(document))
	}
	return strings.Join(masked, "---\n")
}

// treeRewriter copies a tree and maps each leaf with its key and secrecy. MaskerBuilder and Masker both use it, so they
// classify values identically.
type treeRewriter struct {
	fromSecret func(values.Path, string) bool
	mapKey     func(string) string
	mapLeaf    func(key string, leaf any, level secrecy) any
	// commandOptions are those of the program in the command key of the enclosing map, which apply to its args key.
	commandOptions passwordOptions
}

// secretDataSensitivity marks a Secret's data, in which even a placeholder is masked.
const secretDataSensitivity = strong + 1

func (r treeRewriter) rewriteTree(path values.Path, tree values.Tree, parentSensitivity sensitivity) values.Tree {
	copied := make(values.Tree, len(tree))
	r.commandOptions = passwordOptions{}
	if command, _ := tree["command"].([]any); len(command) > 0 {
		r.commandOptions = getPasswordOptions(values.FormatLeaf(command[0]))
	}
	for key, value := range tree {
		copied[r.mapKey(key)] = r.rewriteValue(path.Child(key), value, classifyMapKey(tree, key, parentSensitivity))
	}
	return copied
}

// classifyMapKey returns the sensitivity of key from its name, its sibling keys and the parent's sensitivity.
func classifyMapKey(tree values.Tree, key string, parentSensitivity sensitivity) sensitivity {
	ownSensitivity := classifyKey(key)
	name, hasName := tree["name"].(string)
	target, _ := tree["target"].(values.Tree)
	switch {
	case parentSensitivity == secretDataSensitivity,
		tree["kind"] == model.KindSecret && (key == "data" || key == "stringData"),
		key == "patch" && target["kind"] == model.KindSecret:
		return secretDataSensitivity
	case key == "value":
		path, _ := tree["path"].(string)
		selector, _ := tree["key"].(string)
		return max(
			classifyPair("name", name), classifyPair("path", path), classifyPair("key", selector),
			min(parentSensitivity, ambiguous),
		)
	case ownSensitivity == reference, key == "key" && hasName:
		return min(ownSensitivity, weak)
	case parentSensitivity >= ambiguous:
		// A map under a key such as secrets contains secrets under arbitrary names, mixed with a few settings.
		return max(ownSensitivity, ambiguous)
	default:
		return ownSensitivity
	}
}

func (r treeRewriter) rewriteValue(path values.Path, value any, keySensitivity sensitivity) any {
	switch value := value.(type) {
	case nil:
		return nil
	case values.Tree:
		return r.rewriteTree(path, value, keySensitivity)
	case []any:
		copied, flag := make([]any, len(value)), neutral
		command := commandScanner{options: r.commandOptions}
		for i, item := range value {
			argument := values.FormatLeaf(item)
			if isFlagName(argument) {
				flag = neutral
			}
			if command.scanArgument(argument) >= 0 || isAttachedPassword(argument) {
				flag = strong
			}
			copied[i] = r.rewriteValue(path.Index(i), item, max(keySensitivity, flag))
			flag = classifyFlag(argument)
		}
		return copied
	case bool:
		keySensitivity = neutral
	}
	text, level := values.FormatLeaf(value), public
	switch {
	case keySensitivity == secretDataSensitivity:
		level = likely
	case keySensitivity.impliesSecret(text):
		level = certain
	case r.fromSecret != nil && r.fromSecret(path, text):
		level = likely
	}
	return r.mapLeaf(path.Key(), value, level)
}

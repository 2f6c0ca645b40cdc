package values

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// EncodeTree encodes tree with sorted keys and with comments beside its leaves. It returns "" for an empty tree.
func EncodeTree(tree Tree, comments map[Path]string) (string, error) {
	if len(tree) == 0 {
		return "", nil
	}
	return EncodeNode(buildNode("", tree, comments))
}

// EncodeNode writes a YAML node in the layout that kubectl and Helm use.
func EncodeNode(root *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := encoder.Encode(root)
	return out.String(), err
}

func buildNode(path Path, value any, comments map[Path]string) *yaml.Node {
	switch value := value.(type) {
	case Tree:
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			mapping.Content = append(
				mapping.Content, buildStringNode(key, ""), buildNode(path.Child(key), value[key], comments),
			)
		}
		return mapping
	case []any:
		sequence := &yaml.Node{Kind: yaml.SequenceNode}
		for i, item := range value {
			sequence.Content = append(sequence.Content, buildNode(path.Index(i), item, comments))
		}
		return sequence
	case string:
		return buildStringNode(value, comments[path])
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: FormatLeaf(value), LineComment: comments[path]}
	}
}

// Helm reads YAML 1.1, in which these are booleans unless they are quoted.
var yaml11Booleans = []string{"y", "yes", "on", "n", "no", "off"}

func buildStringNode(value, comment string) *yaml.Node {
	scalar := &yaml.Node{LineComment: comment}
	scalar.SetString(value)
	if len(value) <= 3 && slices.Contains(yaml11Booleans, strings.ToLower(value)) {
		scalar.Style = yaml.DoubleQuotedStyle
	}
	return scalar
}

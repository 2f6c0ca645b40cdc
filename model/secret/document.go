package secret

import (
	"encoding/base64"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/values"
)

const kindCRD = "CustomResourceDefinition"

// MaskDocument returns one object of a manifest with its secrets masked.
func (m *Masker) MaskDocument(document record.Document) string {
	switch {
	case m.hasMode(modeMaskSecrets) && document.Kind == kindCRD:
		// A CRD's descriptions mention passwords in prose, so match only known secrets and token formats.
		return replaceSpans(
			document.Text, append(m.knownSecrets.findAll(document.Text), findSecretsByFormat(document.Text)...),
			ComputeTag,
		)
	case !m.hasMode(modeMaskSecrets) || !mayBeSecret(document):
		return m.MaskConfig(document.Text)
	}
	var root yaml.Node
	if yaml.Unmarshal([]byte(document.Text), &root) == nil {
		for _, value := range iterateSecretData(&root) {
			if value.Value != "" {
				*value = yaml.Node{
					Kind: yaml.ScalarNode, Tag: "!!str", Value: ComputeTag(value.Value), Anchor: value.Anchor,
				}
			}
		}
		if text, err := values.EncodeNode(&root); err == nil {
			return m.MaskConfig(text)
		}
	}
	return "# This may be a Secret and does not parse: " + ComputeTag(document.Text) + "\n"
}

func mayBeSecret(document record.Document) bool {
	return document.Kind == model.KindSecret || document.Kind == "" && strings.Contains(document.Text, model.KindSecret)
}

// iterateSecretData yields each scalar of a Secret's data and stringData, with its key.
func iterateSecretData(root *yaml.Node) iter.Seq2[dataKey, *yaml.Node] {
	return func(yield func(dataKey, *yaml.Node) bool) {
		for _, object := range root.Content {
			for section, data := range iterateMembers(object) {
				if section != "data" && section != "stringData" {
					continue
				}
				for key, value := range iterateMembers(data) {
					if !yield(dataKey{name: key, encoded: section == "data"}, value) {
						return
					}
				}
			}
		}
	}
}

type dataKey struct {
	name    string
	encoded bool
}

func (k dataKey) decodeValue(node *yaml.Node) string {
	if decoded, err := base64.StdEncoding.DecodeString(node.Value); k.encoded && err == nil {
		return string(decoded)
	}
	return node.Value
}

// decodeSecretData returns a Secret's data and stringData, or nothing if the document does not parse.
func decodeSecretData(document record.Document) map[string][]byte {
	data := map[string][]byte{}
	var root yaml.Node
	if yaml.Unmarshal([]byte(document.Text), &root) == nil {
		for key, node := range iterateSecretData(&root) {
			data[key.name] = []byte(key.decodeValue(node))
		}
	}
	return data
}

func iterateMembers(mapping *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			value := mapping.Content[i+1]
			if value.Alias != nil {
				value = value.Alias
			}
			if !yield(mapping.Content[i].Value, value) {
				return
			}
		}
	}
}

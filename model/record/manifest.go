package record

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"hrtop/model"
	"hrtop/model/yamldoc"
	"hrtop/model/yamlline"
)

// Document is one object of a manifest. APIVersion and Ref are empty if Text is not a Kubernetes object.
type Document struct {
	APIVersion string
	model.Ref
	Text string
}

// SplitManifest returns the objects of a manifest, with List kinds expanded into their items. namespace is the default
// namespace.
func SplitManifest(manifest, namespace string) []Document {
	var documents []Document
	for text := range yamldoc.Split(manifest, yamldoc.Manifest) {
		document := parseDocument(text, namespace)
		if items, ok := listItems(document); ok {
			for _, item := range items {
				documents = append(documents, parseDocument(item, namespace))
			}
		} else if hasContent(text) {
			documents = append(documents, document)
		}
	}
	return documents
}

func hasContent(text string) bool {
	for line := range strings.Lines(text) {
		if yamlline.HasContent(line) {
			return true
		}
	}
	return false
}

func listItems(document Document) (items []string, ok bool) {
	var list struct{ Items []yaml.Node }
	if !strings.HasSuffix(document.Kind, "List") || yaml.Unmarshal([]byte(document.Text), &list) != nil {
		return nil, false
	}
	for _, item := range list.Items {
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		if encoder.Encode(&item) != nil {
			return nil, false
		}
		items = append(items, text.String())
	}
	return items, len(items) > 0
}

type header struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Metadata   struct{ Name, Namespace string }
}

// parseDocument reads the header of text with scanHeader, and falls back on the slower YAML parser.
func parseDocument(text, namespace string) Document {
	parsedHeader, ok := scanHeader(text)
	if !ok {
		parsedHeader = header{}
		if yaml.Unmarshal([]byte(text), &parsedHeader) != nil {
			return Document{Text: text}
		}
	}
	// Names outlive the payload, and a substring would keep the whole manifest in memory.
	key := model.Key{
		Namespace: cmp.Or(strings.Clone(parsedHeader.Metadata.Namespace), namespace),
		Name:      strings.Clone(parsedHeader.Metadata.Name),
	}
	return Document{
		APIVersion: strings.Clone(parsedHeader.APIVersion), Kind: strings.Clone(parsedHeader.Kind), Key: key,
		Text: text,
	}
}

func scanHeader(text string) (parsedHeader header, ok bool) {
	metadata := findSection(text, "metadata")
	_, fields, _ := strings.Cut(metadata, "\n")
	indent := fields[:yamlline.CountIndent(fields)]
	for _, field := range []struct {
		scope, key string
		value      *string
	}{
		{text, "apiVersion", &parsedHeader.APIVersion},
		{text, "kind", &parsedHeader.Kind},
		{fields, indent + "name", &parsedHeader.Metadata.Name},
		{fields, indent + "namespace", &parsedHeader.Metadata.Namespace},
	} {
		_, value, _ := strings.Cut(findSection(field.scope, field.key), ":")
		*field.value = strings.Trim(value, " \r\n\"'")
		if strings.ContainsAny(*field.value, " \n#&*!|>{\\~") || *field.value == "null" {
			return parsedHeader, false
		}
	}
	return parsedHeader, parsedHeader.APIVersion != "" && parsedHeader.Kind != "" && parsedHeader.Metadata.Name != ""
}

// findSection returns the line that starts with key, which includes its indentation, and the lines nested under it.
func findSection(text, key string) string {
	key += ":"
	start := 0
	if !strings.HasPrefix(text, key) {
		start = strings.Index(text, "\n"+key) + 1
		if start == 0 {
			return ""
		}
	}
	depth, end := yamlline.CountIndent(key), start
	for line := range strings.Lines(text[start:]) {
		if end > start && yamlline.CountIndent(line) <= depth && yamlline.HasContent(line) {
			break
		}
		end += len(line)
	}
	return text[start:end]
}

func parseLabels(text string) map[string]string {
	var object struct {
		Metadata struct{ Labels map[string]string }
	}
	if yaml.Unmarshal([]byte(cmp.Or(findSection(text, "metadata"), text)), &object) != nil {
		return nil
	}
	return object.Metadata.Labels
}

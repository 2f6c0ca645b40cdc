package secret

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"hrtop/model"
	"hrtop/model/record"
)

// scalarField is one scalar of a YAML or JSON document.
type scalarField struct {
	// path identifies list items by their name, not by their index, so that it is stable across revisions.
	path string
	// key is the nearest map key or, for the value of a name/value pair, the pair's name.
	key, value string
}

// listScalars returns the scalars of text, or nil if it does not parse. It does not follow aliases.
func listScalars(text string) (fields []scalarField) {
	var root yaml.Node
	if yaml.Unmarshal([]byte(text), &root) != nil {
		return nil
	}
	var visit func(node *yaml.Node, path, key string)
	visit = func(node *yaml.Node, path, key string) {
		switch node.Kind {
		case yaml.ScalarNode:
			fields = append(fields, scalarField{path, key, node.Value})
		case yaml.MappingNode:
			for i := 0; i+1 < len(node.Content); i += 2 {
				name := node.Content[i].Value
				childKey := name
				if name == "value" {
					childKey = cmp.Or(getItemName(node), name)
				}
				visit(node.Content[i+1], path+"."+name, childKey)
			}
		case yaml.SequenceNode:
			for _, item := range node.Content {
				visit(item, path+"["+getItemName(item)+"]", key)
			}
		case yaml.DocumentNode:
			visit(node.Content[0], path, key)
		}
	}
	visit(&root, "", "")
	return fields
}

func getItemName(item *yaml.Node) string {
	for key, value := range iterateMembers(item) {
		if item.Kind == yaml.MappingNode && key == "name" {
			return value.Value
		}
	}
	return ""
}

// secretReferenceSuffixes end the paths at which a pod spec names a Secret in env, envFrom or a volume.
var secretReferenceSuffixes = []string{".secretKeyRef.name", "].secretRef.name", "].secret.secretName", "].secret.name"}

// ListPodSecrets returns the Secrets that the pod specs in a document pass to their containers.
func ListPodSecrets(document record.Document) (secrets []model.Key) {
	markers := []string{"secretKeyRef", "envFrom", "secretName", "projected"}
	if document.Kind == kindCRD || document.Kind == model.KindSecret {
		return nil
	}
	if !slices.ContainsFunc(markers, func(marker string) bool { return strings.Contains(document.Text, marker) }) {
		return nil
	}
	for _, field := range listScalars(document.Text) {
		key := model.Key{Namespace: strings.Clone(document.Namespace), Name: field.value}
		endsPath := func(suffix string) bool { return strings.HasSuffix(field.path, suffix) }
		if key.Name != "" && slices.ContainsFunc(secretReferenceSuffixes, endsPath) && !slices.Contains(secrets, key) {
			secrets = append(secrets, key)
		}
	}
	return secrets
}

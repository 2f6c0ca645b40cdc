package record

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	goyaml "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"
)

// ComputeDigest returns helm-controller's config digest of values, or "" if they cannot be encoded. Importing Flux's
// implementation would add a dependency on Helm 4.
func ComputeDigest(values map[string]any) string {
	hash := sha256.New()
	if len(values) > 0 {
		orderedValues := yaml.JSONObjectToYAMLObject(values)
		sortKeys(orderedValues)
		if err := goyaml.NewEncoder(hash).Encode(orderedValues); err != nil {
			return ""
		}
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func sortKeys(value any) {
	switch value := value.(type) {
	case goyaml.MapSlice:
		slices.SortFunc(value, func(a, b goyaml.MapItem) int { return cmp.Compare(a.Key.(string), b.Key.(string)) })
		for _, item := range value {
			sortKeys(item.Value)
		}
	case []any:
		for _, item := range value {
			sortKeys(item)
		}
	}
}

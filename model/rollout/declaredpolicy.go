package rollout

import (
	"encoding/json/v2"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"hrtop/model"
	"hrtop/model/record"
)

// FindDeclaredPolicy returns the ApplyPolicy that the files under directory declare for a HelmRelease, and the
// declaring file. kustomize-controller skips such an object, so the live object never has a policy that was added in
// Git.
func FindDeclaredPolicy(
	artifact []byte, directory string, release model.Key,
) (policy model.ApplyPolicy, file string, err error) {
	files, err := unpackArchive(artifact)
	if err != nil {
		return "", "", err
	}
	reachableFiles := map[string]bool{}
	files.markReachableFiles(path.Join(".", path.Join("/", directory)), reachableFiles)
	for _, name := range slices.Sorted(maps.Keys(reachableFiles)) {
		for _, document := range record.SplitManifest(string(files[name]), release.Namespace) {
			if document.Kind != model.KindHelmRelease || document.Key != release {
				continue
			}
			var declared model.HelmRelease
			raw, err := yaml.YAMLToJSON([]byte(document.Text))
			if err == nil && json.Unmarshal(raw, &declared) == nil && declared.Meta.FindApplyPolicy() != "" {
				return declared.Meta.FindApplyPolicy(), name, nil
			}
		}
	}
	return "", "", nil
}

// kustomizationFile holds the fields of a kustomization.yaml that name other files.
type kustomizationFile struct {
	Resources      []string `json:"resources"`
	Bases          []string `json:"bases"`
	Components     []string `json:"components"`
	StrategicMerge []string `json:"patchesStrategicMerge"`
	Patches        []struct {
		Path string `json:"path"`
	} `json:"patches"`
}

// markReachableFiles adds a file, or the files that kustomize-controller reads for a directory.
func (a archive) markReachableFiles(name string, reachableFiles map[string]bool) {
	if reachableFiles[name] {
		return
	}
	reachableFiles[name] = true
	if _, isFile := a[name]; isFile {
		return
	}
	for _, base := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		content, exists := a[path.Join(name, base)]
		var parsed kustomizationFile
		if !exists || yaml.Unmarshal(content, &parsed) != nil {
			continue
		}
		references := slices.Concat(parsed.Resources, parsed.Bases, parsed.Components, parsed.StrategicMerge)
		for _, patch := range parsed.Patches {
			references = append(references, patch.Path)
		}
		for _, reference := range references {
			a.markReachableFiles(path.Join(name, reference), reachableFiles)
		}
		return
	}
	// Without a kustomization.yaml, the controller includes every YAML file and subdirectory.
	for relativePath := range a.selectDirectory(name) {
		entry, _, isNested := strings.Cut(relativePath, "/")
		if isNested || path.Ext(entry) == ".yaml" || path.Ext(entry) == ".yml" {
			a.markReachableFiles(path.Join(name, entry), reachableFiles)
		}
	}
}

package render

import (
	"encoding/json"
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/api/filters/annotations"
	"sigs.k8s.io/kustomize/api/filters/labels"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"
)

// postRenderer has only the fields of Flux's API, so that a spec cannot make kustomize load a file or a URL.
type postRenderer struct {
	Kustomize *struct {
		Patches []struct {
			Patch  string          `json:"patch"`
			Target *types.Selector `json:"target,omitempty"`
		} `json:"patches,omitempty"`
		Images []types.Image `json:"images,omitempty"`
		// Only the beta APIs have these two fields. A merge patch must be an object, since kustomize treats a string as
		// a path.
		PatchesStrategicMerge []map[string]json.RawMessage `json:"patchesStrategicMerge,omitempty"`
		PatchesJSON6902       []struct {
			Patch  []json.RawMessage `json:"patch"`
			Target types.Selector    `json:"target"`
		} `json:"patchesJson6902,omitempty"`
	} `json:"kustomize"`
}

type commonMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// applyFluxRenderers applies spec.postRenderers, spec.commonMetadata and Flux's origin labels.
func applyFluxRenderers(job *Job, manifest string) (string, error) {
	renderedManifest, err := runRenderers(job, []byte(manifest))
	if err != nil {
		return "", fmt.Errorf("error while running post render on files: %w", err)
	}
	return string(renderedManifest), nil
}

func runRenderers(job *Job, manifest []byte) (_ []byte, err error) {
	var renderers []postRenderer
	var metadata commonMetadata
	err = errors.Join(
		decodeOptionalJSON(job.PostRenderers, &renderers), decodeOptionalJSON(job.CommonMetadata, &metadata),
	)
	if err != nil {
		return nil, err
	}
	for _, renderer := range renderers {
		if renderer.Kustomize != nil {
			manifest, err = runKustomize(renderer, manifest)
			if err != nil {
				return nil, err
			}
		}
	}
	factory := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory())
	resources, err := factory.NewResMapFromBytes(manifest)
	if err != nil {
		return nil, err
	}
	newFieldSpecs := func(path string) types.FsSlice { return types.FsSlice{{Path: path, CreateIfNotPresent: true}} }
	originLabels := map[string]string{
		"helm.toolkit.fluxcd.io/name":      job.Owner.Name,
		"helm.toolkit.fluxcd.io/namespace": job.Owner.Namespace,
	}
	for _, filter := range []kio.Filter{
		labels.Filter{Labels: metadata.Labels, FsSlice: newFieldSpecs("metadata/labels")},
		annotations.Filter{Annotations: metadata.Annotations, FsSlice: newFieldSpecs("metadata/annotations")},
		labels.Filter{Labels: originLabels, FsSlice: newFieldSpecs("metadata/labels")},
	} {
		for _, resource := range resources.Resources() {
			if err := resource.ApplyFilter(filter); err != nil {
				return nil, err
			}
		}
	}
	return resources.AsYaml()
}

func decodeOptionalJSON[T []postRenderer | commonMetadata](raw []byte, target *T) error {
	if len(raw) == 0 {
		return nil
	}
	return json.Unmarshal(raw, target)
}

func runKustomize(renderer postRenderer, manifest []byte) ([]byte, error) {
	const input = "manifest.yaml"
	config := types.Kustomization{Resources: []string{input}, Images: renderer.Kustomize.Images}
	for _, patch := range renderer.Kustomize.Patches {
		config.Patches = append(config.Patches, types.Patch{Patch: patch.Patch, Target: patch.Target})
	}
	for _, patch := range renderer.Kustomize.PatchesStrategicMerge {
		encodedPatch, _ := json.Marshal(patch) // patch was decoded from JSON.
		//nolint:staticcheck // Flux 2.2 sets this deprecated field.
		config.PatchesStrategicMerge = append(config.PatchesStrategicMerge, types.PatchStrategicMerge(encodedPatch))
	}
	for _, patch := range renderer.Kustomize.PatchesJSON6902 {
		encodedPatch, _ := json.Marshal(patch.Patch)
		jsonPatch := types.Patch{Patch: string(encodedPatch), Target: &patch.Target}
		//nolint:staticcheck // Flux 2.2 sets this deprecated field.
		config.PatchesJson6902 = append(config.PatchesJson6902, jsonPatch)
	}
	encodedPatch, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	fileSystem := filesys.MakeFsInMemory()
	err = errors.Join(fileSystem.WriteFile(input, manifest), fileSystem.WriteFile("kustomization.yaml", encodedPatch))
	if err != nil {
		return nil, err
	}
	options := &krusty.Options{
		LoadRestrictions: types.LoadRestrictionsRootOnly,
		PluginConfig:     types.DisabledPluginConfig(),
	}
	resources, err := krusty.MakeKustomizer(options).Run(fileSystem, ".")
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

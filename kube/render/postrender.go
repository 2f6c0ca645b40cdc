package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"hrtop/model/yamldoc"
)

// sourceAnnotation tracks an object's file name through a post-renderer in Helm 4. A JSON patch can depend on the
// annotations map that it creates.
const sourceAnnotation = "postrenderer.helm.sh/postrender-filename"

// postRender converts the rendered files to the manifest and the hooks that Helm would store.
func postRender(job *Job, files map[string]string) (string, []Hook, error) {
	if job.HelmVersion != Helm4 {
		hooks, objects, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
		if err != nil {
			return "", nil, err
		}
		manifest, err := applyFluxRenderers(job, joinManifest(objects))
		return manifest, sortHooks(hooks), err
	}
	files, err := postRenderByStrategy(job, files)
	if err != nil {
		return "", nil, err
	}
	hooks, objects, err := sortHelm4Manifests(files)
	return joinManifest(objects), sortHooks(hooks), err
}

// postRenderByStrategy post-renders hooks with the other objects (combined), separately (separate) or not (nohooks).
func postRenderByStrategy(job *Job, files map[string]string) (map[string]string, error) {
	if job.PostRenderStrategy == "combined" {
		return postRenderFiles(job, files)
	}
	hooks, objects, err := sortHelm4Manifests(files)
	if err != nil {
		return nil, err
	}
	hookFiles := map[string]string{}
	objectFiles := map[string]string{}
	for _, hook := range hooks {
		addDocument(hookFiles, hook.Path, hook.Manifest)
	}
	for _, object := range objects {
		addDocument(objectFiles, object.Name, object.Content)
	}
	if job.PostRenderStrategy == "separate" {
		hookFiles, err = postRenderFiles(job, hookFiles)
		if err != nil {
			return nil, err
		}
	}
	objectFiles, err = postRenderFiles(job, objectFiles)
	for name, content := range objectFiles {
		addDocument(hookFiles, name, content)
	}
	return hookFiles, err
}

func addDocument(files map[string]string, name, text string) {
	if files[name] != "" {
		files[name] += "\n---\n"
	}
	files[name] += text
}

func postRenderFiles(job *Job, files map[string]string) (map[string]string, error) {
	var objects []*kyaml.RNode
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, text := range splitHelm4Documents(files[name]) {
			parsed, err := kio.ParseAll(text)
			for _, object := range parsed {
				err = cmp.Or(err, object.PipeE(kyaml.SetAnnotation(sourceAnnotation, name)))
			}
			if err != nil {
				return nil, fmt.Errorf("YAML parse error on %s: %w", name, err)
			}
			objects = append(objects, parsed...)
		}
	}
	if len(objects) == 0 {
		return map[string]string{}, nil
	}
	manifest, err := kio.StringAll(objects)
	if err == nil {
		manifest, err = applyFluxRenderers(job, manifest)
	}
	if err != nil {
		return nil, err
	}
	return splitManifestBySource(manifest)
}

func splitManifestBySource(manifest string) (map[string]string, error) {
	objects, err := kio.ParseAll(manifest)
	if err != nil {
		return nil, err
	}
	nodesBySource := map[string][]*kyaml.RNode{}
	for i, object := range objects {
		name := cmp.Or(object.GetAnnotations()[sourceAnnotation], fmt.Sprintf("generated-by-postrender-%d.yaml", i))
		if err := object.PipeE(kyaml.ClearAnnotation(sourceAnnotation)); err != nil {
			return nil, err
		}
		nodesBySource[name] = append(nodesBySource[name], object)
	}
	files := map[string]string{}
	for name, objects := range nodesBySource {
		files[name], err = kio.StringAll(objects)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// splitHelm4Documents splits content as Helm 4 does. It keeps the trailing newlines of each document, which can be part
// of a block scalar.
func splitHelm4Documents(content string) (documents []string) {
	for text := range yamldoc.Split(strings.TrimLeftFunc(content, unicode.IsSpace), yamldoc.Template) {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		if text != "" {
			documents = append(documents, text)
		}
	}
	return documents
}

// sortHelm4Manifests sorts files as Helm 4 does. It appends a temporary comment to each document, so that Helm 3's
// SortManifests does not trim the trailing newlines.
func sortHelm4Manifests(files map[string]string) ([]*release.Hook, []releaseutil.Manifest, error) {
	const endMarker = "\n# end"
	paddedFiles := map[string]string{}
	for name, content := range files {
		for _, text := range splitHelm4Documents(content) {
			addDocument(paddedFiles, name, text+endMarker)
		}
	}
	order := append(
		slices.Clone(releaseutil.InstallOrder),
		"MutatingWebhookConfiguration",
		"ValidatingWebhookConfiguration",
	)
	hooks, objects, err := releaseutil.SortManifests(paddedFiles, nil, order)
	for _, hook := range hooks {
		hook.Manifest = strings.TrimSuffix(hook.Manifest, endMarker)
	}
	for i := range objects {
		objects[i].Content = strings.TrimSuffix(objects[i].Content, endMarker)
	}
	return hooks, objects, err
}

func joinManifest(objects []releaseutil.Manifest) string {
	var out strings.Builder
	for _, object := range objects {
		out.WriteString("---\n# Source: " + object.Name + "\n" + object.Content + "\n")
	}
	return out.String()
}

// sortHooks returns the hooks in execution order: by weight, then by name.
func sortHooks(helmHooks []*release.Hook) (hooks []Hook) {
	slices.SortStableFunc(helmHooks, func(a, b *release.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	for _, hook := range helmHooks {
		convertedHook := Hook{
			Kind: hook.Kind, Name: hook.Name, Manifest: strings.TrimSuffix(hook.Manifest, "\n") + "\n",
		}
		for _, event := range hook.Events {
			convertedHook.Events = append(convertedHook.Events, event.String())
		}
		hooks = append(hooks, convertedHook)
	}
	return hooks
}

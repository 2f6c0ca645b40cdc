package desired

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/kube"
	"hrtop/model"
)

// substituteKey is the label or annotation that disables postBuild substitution for an object.
const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

// BuildSpec holds the fields of a Flux Kustomization's spec that select and modify the files.
type BuildSpec struct {
	Path       string    `json:"path"`
	PostBuild  *struct{} `json:"postBuild"`
	Components []string  `json:"components"`
	Patches    []struct {
		Patch  jsontext.Value       `json:"patch"`
		Target *model.DriftSelector `json:"target"`
	} `json:"patches"`
}

// ReadBuildSpec reads the Kustomization key from the cluster.
func ReadBuildSpec(ctx context.Context, api kube.API, apiVersion string, key model.Key) (BuildSpec, error) {
	raw, err := getObject(ctx, api, apiVersion, model.Ref{Kind: model.KindKustomization, Key: key})
	if err != nil {
		return BuildSpec{}, err
	}
	var kustomization struct {
		Spec BuildSpec `json:"spec"`
	}
	err = json.Unmarshal(raw, &kustomization, kube.LenientJSON)
	return kustomization.Spec, err
}

func (s BuildSpec) mayPatchRelease(name string) bool {
	for _, patch := range s.Patches {
		target := patch.Target
		if target == nil && bytes.Contains(patch.Patch, []byte(model.KindHelmRelease)) {
			return true
		}
		if target != nil && matchesPattern(target.Kind, model.KindHelmRelease) && matchesPattern(target.Name, name) {
			return true
		}
	}
	return len(s.Components) > 0
}

// matchesPattern matches as a kustomize selector does. An empty or invalid pattern matches every value.
func matchesPattern(pattern, value string) bool {
	matches, err := regexp.MatchString("^(?:"+pattern+")$", value)
	return pattern == "" || err != nil || matches
}

// checkKustomization reports the patches and variables with which the Kustomization of live would modify
// appliedObjects.
func checkKustomization(
	ctx context.Context, api kube.API, live *model.HelmRelease, appliedObjects []*unstructured.Unstructured,
) (unappliedInputs []string) {
	// The Kustomization of a new HelmRelease is unknown, so it may have postBuild.
	hasPostBuild := live.Meta.UID == ""
	if key, isManaged := live.FindKustomization(); isManaged {
		ref := model.Ref{Kind: model.KindKustomization, Key: key}
		spec, err := ReadBuildSpec(ctx, api, kube.ListKnownResources(ref.Kind)[0].GroupVersion().String(), key)
		switch {
		case apierrors.IsNotFound(err):
		case err != nil:
			unappliedInputs = append(unappliedInputs,
				fmt.Sprintf("the patches and variables of %s, which cannot be read: %s", ref, err))
		case spec.mayPatchRelease(live.Meta.Name):
			unappliedInputs = append(unappliedInputs, fmt.Sprintf("spec.patches and spec.components of %s", ref))
		}
		hasPostBuild = spec.PostBuild != nil
	}
	for _, object := range appliedObjects {
		if hasPostBuild && hasVariables(object) {
			unappliedInputs = append(unappliedInputs, fmt.Sprintf("the postBuild variables ${…} in %s", getRef(object)))
		}
	}
	return unappliedInputs
}

func hasVariables(object *unstructured.Unstructured) bool {
	if object.GetLabels()[substituteKey] == "disabled" || object.GetAnnotations()[substituteKey] == "disabled" {
		return false
	}
	text, _ := object.MarshalJSON() // object was decoded from JSON.
	return bytes.Contains(text, []byte("${"))
}

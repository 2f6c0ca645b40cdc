package desired

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/kube"
	"hrtop/kube/clusterset"
	"hrtop/model"
)

// FileProvider provides the state that Files declares. The HelmRelease need not exist in Cluster.
type FileProvider struct {
	Cluster *clusterset.Cluster
	Files   *Files
	// DefaultNamespace applies if Files.Key has no namespace, and only to a release that exists.
	DefaultNamespace string
	// ChartPath is the ChartSource.LocalPath of the release.
	ChartPath string
}

// ListReleases returns the selected HelmRelease, with the unencrypted ConfigMaps of its spec.valuesFrom as Values.
// Every other object that differs from its live version is listed in Origin.UnappliedInputs.
func (p FileProvider) ListReleases(ctx context.Context) ([]Release, error) {
	key := p.Files.Key()
	if key.Namespace == "" {
		key.Namespace = p.DefaultNamespace
		if p.Cluster.GetCachedRelease(p.Cluster.BuildID(key)) == nil {
			return nil, fmt.Errorf(
				"HelmRelease %s has no namespace in the file, and namespace %s has no such release; pass -n",
				key.Name, key.Namespace)
		}
	}
	object := copyWithDefaultNamespace(p.Files.release, key.Namespace)
	declaredRelease, err := decodeHelmRelease(object)
	if err != nil {
		return nil, fmt.Errorf("cannot decode HelmRelease %s: %w", key, err)
	}
	observed, err := loadObserved(ctx, p.Cluster, declaredRelease)
	if err != nil {
		return nil, err
	}
	release := newReleaseWithSpec(observed, declaredRelease.Spec)
	release.Chart.LocalPath = p.ChartPath
	release.Values = Overlay{}
	release.Origin = &Origin{File: p.Files.releaseFile, Object: object}
	p.addOtherObjects(ctx, release)
	return []Release{release}, nil
}

// addOtherObjects adds each object except the HelmRelease to release.Values or to release.Origin.UnappliedInputs.
func (p FileProvider) addOtherObjects(ctx context.Context, release Release) {
	api := p.Cluster.API()
	origin := release.Origin
	valuesRefs := ListValuesRefs(release.HelmRelease)
	appliedObjects := []*unstructured.Unstructured{origin.Object}
	for _, object := range p.Files.otherObjects {
		object = copyWithDefaultNamespace(object, origin.Object.GetNamespace())
		ref := getRef(object)
		if isPlaintextConfigMap(object) && slices.Contains(valuesRefs, ref) && release.Values[ref] == nil {
			release.Values[ref] = object
			appliedObjects = append(appliedObjects, object)
		} else {
			origin.UnappliedInputs = append(
				origin.UnappliedInputs, checkObject(ctx, api, object, origin.Object.GetNamespace())...,
			)
		}
	}
	origin.UnappliedInputs = append(
		origin.UnappliedInputs, checkKustomization(ctx, api, release.Observed.HelmRelease, appliedObjects)...,
	)
}

// isPlaintextConfigMap is false for every Secret, since a Secret in a file is usually encrypted.
func isPlaintextConfigMap(object *unstructured.Unstructured) bool {
	_, isEncrypted := object.Object["sops"]
	return object.GetKind() == "ConfigMap" && !isEncrypted
}

func copyWithDefaultNamespace(object *unstructured.Unstructured, namespace string) *unstructured.Unstructured {
	object = object.DeepCopy()
	object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
	return object
}

// decodeHelmRelease drops the status and the metadata of kubectl get, which can come from another cluster.
func decodeHelmRelease(object *unstructured.Unstructured) (*model.HelmRelease, error) {
	raw, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var decodedRelease model.HelmRelease
	if err := json.Unmarshal(raw, &decodedRelease, kube.LenientJSON); err != nil {
		return nil, err
	}
	meta := model.Meta{Namespace: decodedRelease.Meta.Namespace, Name: decodedRelease.Meta.Name}
	return &model.HelmRelease{APIVersion: decodedRelease.APIVersion, Meta: meta, Spec: decodedRelease.Spec}, nil
}

package desired

import (
	"context"
	"encoding/json/jsontext"
	"errors"

	"github.com/fluxcd/pkg/ssa/normalize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"hrtop/kube"
	"hrtop/model"
)

// Overlay holds objects that replace those of a cluster.
type Overlay map[model.Ref]*unstructured.Unstructured

// WrapAPI returns an API whose Get reads the overlay first, and api for every other object.
func (o Overlay) WrapAPI(api kube.API) kube.API { return overlayAPI{API: api, overlay: o} }

type overlayAPI struct {
	kube.API
	overlay Overlay
}

func (a overlayAPI) Get(ctx context.Context, apiVersion string, ref model.Ref) (jsontext.Value, error) {
	if object := a.overlay[ref]; object != nil {
		return object.MarshalJSON()
	}
	return a.API.Get(ctx, apiVersion, ref)
}

// errInvalidObject replaces the decoder's error, which can quote a Secret.
var errInvalidObject = errors.New("cannot decode a document as a Kubernetes object")

// parseObject decodes YAML or JSON. It moves a Secret's stringData to data, as the API server does.
func parseObject(text []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	raw, err := yaml.YAMLToJSON(text)
	if err != nil || object.UnmarshalJSON(raw) != nil {
		return nil, errInvalidObject
	}
	if object.GetKind() == model.KindSecret {
		// An encrypted Secret fails to normalize, and then differs from the live one.
		_ = normalize.Unstructured(object)
	}
	return object, nil
}

func getRef(object *unstructured.Unstructured) model.Ref {
	return model.Ref{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

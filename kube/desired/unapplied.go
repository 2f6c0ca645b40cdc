package desired

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/fielddiff"
	"hrtop/model/values"
)

// checkObject returns the entries of Origin.UnappliedInputs for an object that the provider does not apply.
func checkObject(ctx context.Context, api kube.API, object *unstructured.Unstructured, namespace string) []string {
	if strings.HasPrefix(object.GetAPIVersion(), "kustomize.config.k8s.io/") {
		return checkKustomizationFile(object, namespace)
	}
	var reason string
	live, err := readLiveObject(ctx, api, object)
	switch {
	case apierrors.IsNotFound(err):
		reason = "is not in the cluster"
	case err != nil:
		reason = "cannot be compared with the cluster: " + err.Error()
	case !hasEqualContent(live, object.Object):
		reason = "differs from the one in the cluster"
	default:
		return nil
	}
	return []string{fmt.Sprintf("%s, which %s", getRef(object), reason)}
}

// checkKustomizationFile reports the fields of a kustomization.yaml that modify or generate objects.
func checkKustomizationFile(file *unstructured.Unstructured, namespace string) (unappliedInputs []string) {
	for _, field := range slices.Sorted(maps.Keys(file.Object)) {
		isSameNamespace := field == "namespace" && file.Object[field] == namespace
		if !isSameNamespace && !slices.Contains([]string{"apiVersion", "kind", "metadata", "resources"}, field) {
			unappliedInputs = append(
				unappliedInputs, field+" of kustomization.yaml; pass the output of kustomize build",
			)
		}
	}
	return unappliedInputs
}

// serverDefaults holds the defaults of Flux's objects, Secrets and Namespaces, by JSON pointer.
var serverDefaults = map[string]string{
	"/spec":                              `{"finalizers":["kubernetes"]}`,
	"/spec/chart/spec/reconcileStrategy": "ChartVersion",
	"/spec/chart/spec/version":           "*",
	"/spec/force":                        "false",
	"/spec/provider":                     "generic",
	"/spec/reconcileStrategy":            "ChartVersion",
	"/spec/timeout":                      "60s",
	"/spec/verify/mode":                  "HEAD",
	"/spec/verify/provider":              "cosign",
	"/spec/version":                      "*",
	"/type":                              "Opaque",
}

// hasEqualContent reports whether applying declared would leave live unchanged, apart from its metadata and status.
func hasEqualContent(live, declared values.Tree) bool {
	live = selectContent(live)
	declared = selectContent(declared)
	for _, pointer := range fielddiff.ListExtraFields(live, declared) {
		if value, hasDefault := serverDefaults[pointer]; !hasDefault || value != fielddiff.FormatField(live, pointer) {
			return false
		}
	}
	return fielddiff.ContainsFields(live, declared) && reflect.DeepEqual(live["data"], declared["data"])
}

func selectContent(object values.Tree) values.Tree {
	content := maps.Clone(object)
	for _, field := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(content, field)
	}
	return content
}

func readLiveObject(ctx context.Context, api kube.API, object *unstructured.Unstructured) (values.Tree, error) {
	raw, err := getObject(ctx, api, object.GetAPIVersion(), getRef(object))
	if err != nil {
		return nil, err
	}
	var live values.Tree
	err = json.Unmarshal(raw, &live, kube.LenientJSON)
	return live, err
}

// getObject lists a source or a Kustomization by name, since the viewer role does not grant get on those kinds.
func getObject(ctx context.Context, api kube.API, apiVersion string, ref model.Ref) (jsontext.Value, error) {
	if class := model.Kinds[ref.Kind].Class; class != model.SourceClass && class != model.KustomizationClass {
		return api.Get(ctx, apiVersion, ref)
	}
	options := metav1.ListOptions{FieldSelector: "metadata.name=" + ref.Name}
	items, err := api.List(ctx, apiVersion, model.WatchKey{Kind: ref.Kind, Namespace: ref.Namespace}, options)
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, apierrors.NewNotFound(kube.ListKnownResources(ref.Kind)[0].GroupResource(), ref.Name)
	}
	return items[0], nil
}

package impact

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/model"
)

const (
	kindClaim = "PersistentVolumeClaim"
	kindCRD   = "CustomResourceDefinition"
)

var (
	claimKind     = schema.GroupVersionKind{Version: "v1", Kind: kindClaim}
	secretKind    = schema.GroupVersionKind{Version: "v1", Kind: model.KindSecret}
	configMapKind = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	namespaceKind = schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}
	volumeKind    = schema.GroupVersionKind{Version: "v1", Kind: "PersistentVolume"}
)

var dataDescriptionByKind = map[string]string{
	kindClaim:          "its volume and all the data on it",
	volumeKind.Kind:    "the data on it",
	namespaceKind.Kind: "everything in it",
	kindCRD:            "every object of its kind",
}

// DescribeData describes the data that is lost with an object of a manifest, or returns "" if the manifest can recreate
// it.
func DescribeData(apiVersion, kind string) string {
	if isCustomResource(apiVersion) {
		return ""
	}
	return dataDescriptionByKind[kind]
}

// describeDependentData is DescribeData for an object that no manifest declares.
func describeDependentData(apiVersion, kind string) string {
	if isCustomResource(apiVersion) || kind == secretKind.Kind || kind == configMapKind.Kind {
		return "its content, which no manifest declares"
	}
	return dataDescriptionByKind[kind]
}

func isCustomResource(apiVersion string) bool { return model.IsCustomGroup(parseGroup(apiVersion)) }

func parseGroup(apiVersion string) string { return schema.FromAPIVersionAndKind(apiVersion, "").Group }

// isKind reports whether an object is of one of model.Kinds, and not of a kind with the same name in another group.
func isKind(object Object, kind string) bool {
	return object.Kind == kind && parseGroup(object.APIVersion) == model.Kinds[kind].Group
}

func isStatefulSet(object Object) bool {
	return object.Kind == model.KindStatefulSet && parseGroup(object.APIVersion) == "apps"
}

// isKnownDataOwner reports whether object's kind is known to own data, so that a failed search for its dependents is a
// read error.
func isKnownDataOwner(object Object) bool {
	return isCustomResource(object.APIVersion) || slices.Contains(model.WorkloadKinds, object.Kind)
}

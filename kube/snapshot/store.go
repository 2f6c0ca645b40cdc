package snapshot

import (
	"context"
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"hrtop/kube"
	"hrtop/model"
)

// objectStore is a kube.Reader over the objects of a dump.
type objectStore map[model.Ref]storedObject

type storedObject struct {
	raw    jsontext.Value
	labels labels.Set
}

func (s objectStore) Get(_ context.Context, _ string, ref model.Ref) (jsontext.Value, error) {
	for _, ref.Namespace = range []string{ref.Namespace, ""} {
		if object, ok := s[ref]; ok {
			return object.raw, nil
		}
	}
	return nil, kube.ErrNotIncluded
}

func (s objectStore) List(
	_ context.Context,
	_ string,
	watchKey model.WatchKey,
	options metav1.ListOptions,
) ([]jsontext.Value, error) {
	labelSelector, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return nil, err
	}
	fieldSelector, err := fields.ParseSelector(options.FieldSelector)
	if err != nil {
		return nil, err
	}
	var matches []jsontext.Value
	hasKind := false
	for _, ref := range slices.SortedFunc(maps.Keys(s), func(a, b model.Ref) int { return a.Compare(b.Key) }) {
		hasKind = hasKind || ref.Kind == watchKey.Kind
		object := s[ref]
		if watchKey.Contains(ref) && labelSelector.Matches(object.labels) &&
			fieldSelector.Matches(extractFields(object.raw, fieldSelector)) {
			matches = append(matches, object.raw)
		}
	}
	if !hasKind {
		return nil, kube.ErrNotIncluded
	}
	return matches, nil
}

// extractFields returns the values of the fields that selector references.
func extractFields(raw jsontext.Value, selector fields.Selector) fields.Set {
	var object unstructured.Unstructured
	values := fields.Set{}
	if !selector.Empty() && object.UnmarshalJSON(raw) == nil {
		for _, requirement := range selector.Requirements() {
			path := strings.Split(requirement.Field, ".")
			values[requirement.Field], _, _ = unstructured.NestedString(object.Object, path...)
		}
	}
	return values
}

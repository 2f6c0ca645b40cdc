package kubetest

import (
	"errors"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"hrtop/model"
)

// immutableFields lists, by kind, the fields of spec that a dry run rejects a change to.
var immutableFields = map[string][]string{
	"Deployment":            {"selector"},
	"Job":                   {"template"},
	"PersistentVolumeClaim": {"storageClassName", "resources"},
	"StatefulSet":           {"selector", "volumeClaimTemplates"},
}

// AllowDryRuns accepts dry runs of create and apply requests, which are forbidden by default.
// The server validates only immutableFields. It has no defaulting, schemas or admission.
func (s *Server) AllowDryRuns() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.allowsDryRuns = true
}

// FailDryRuns responds to each later dry run of ref with err, an error from apierrors.
func (s *Server) FailDryRuns(ref model.Ref, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dryRunErrors[ref] = err
}

// DryRuns returns the dry runs that the server has received since AllowDryRuns, in order.
func (s *Server) DryRuns() []Write {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.dryRuns)
}

func (s *Server) evaluateDryRun(r *request) (*unstructured.Unstructured, error) {
	if !s.allowsDryRuns {
		return nil, apierrors.NewForbidden(r.kind.getGroupResource(), r.ref.Name, errors.New("dry runs are not served"))
	}
	applied := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(r.body, &applied.Object); err != nil {
		return nil, err
	}
	ref := model.Ref{Kind: r.kind.name, Namespace: r.ref.Namespace, Name: applied.GetName()}
	s.dryRuns = append(s.dryRuns, Write{Verb: r.verb, Ref: ref, Body: string(r.body)})
	live := s.store.objects[ref]
	switch {
	case s.dryRunErrors[ref] != nil:
		return nil, s.dryRunErrors[ref]
	case live == nil:
		return applied, nil
	case r.verb == "create":
		return nil, apierrors.NewAlreadyExists(r.kind.getGroupResource(), ref.Name)
	}
	merged := live.DeepCopy()
	mergeApplied(merged.Object, applied.Object)
	for _, name := range immutableFields[ref.Kind] {
		before, _, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", name)
		after, _, _ := unstructured.NestedFieldNoCopy(merged.Object, "spec", name)
		if !reflect.DeepEqual(before, after) {
			cause := field.Invalid(field.NewPath("spec", name), field.OmitValueType{}, "field is immutable")
			return nil, apierrors.NewInvalid(r.kind.getGVK().GroupKind(), ref.Name, field.ErrorList{cause})
		}
	}
	return merged, nil
}

// mergeApplied approximates server-side apply, and modifies live. Fields that applied omits keep their live values,
// including inside two lists of equal length, so the defaults in a recorded object produce no diff.
func mergeApplied(live, applied any) any {
	switch applied := applied.(type) {
	case nil:
		return live
	case map[string]any:
		if fields, ok := live.(map[string]any); ok {
			for name, value := range applied {
				if merged := mergeApplied(fields[name], value); merged != nil {
					fields[name] = merged
				}
			}
			return fields
		}
	case []any:
		if items, ok := live.([]any); ok && len(items) == len(applied) {
			for i := range items {
				items[i] = mergeApplied(items[i], applied[i])
			}
			return items
		}
	}
	return applied
}

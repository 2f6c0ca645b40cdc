package impact

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"hrtop/model"
	"hrtop/model/fielddiff"
)

const (
	deletePolicy    = "Delete"
	defaultReplicas = 1
	// maxOrdinals bounds the number of ordinals for which listClaims returns claims.
	maxOrdinals = 1000
)

// statefulSet holds the fields that determine which claims a StatefulSet creates and deletes.
type statefulSet struct {
	Meta struct {
		ManagedFields []metav1.ManagedFieldsEntry `json:"managedFields"`
	} `json:"metadata"`
	Spec struct {
		Replicas *int `json:"replicas"`
		Ordinals struct {
			Start int `json:"start"`
		} `json:"ordinals"`
		Retention struct {
			WhenDeleted string `json:"whenDeleted"`
			WhenScaled  string `json:"whenScaled"`
		} `json:"persistentVolumeClaimRetentionPolicy"`
		ClaimTemplates []struct {
			Meta model.Key `json:"metadata"`
		} `json:"volumeClaimTemplates"`
	} `json:"spec"`
}

// parseStatefulSet returns nil if object is nil, has no manifest, or does not decode.
func parseStatefulSet(object *Object) *statefulSet {
	var parsed statefulSet
	if object == nil || object.Text == "" || yaml.Unmarshal([]byte(object.Text), &parsed) != nil {
		return nil
	}
	return &parsed
}

func (s *statefulSet) countReplicas() int {
	if s.Spec.Replicas == nil {
		return defaultReplicas
	}
	return *s.Spec.Replicas
}

// listClaims returns the claims of the replicas, except those of ordinals that remaining has too. remaining can be nil.
func (s *statefulSet) listClaims(key model.Key, remaining *statefulSet) (claims []Object) {
	for offset := range min(s.countReplicas(), maxOrdinals) {
		ordinal := s.Spec.Ordinals.Start + offset
		if remaining != nil && remaining.hasOrdinal(ordinal) {
			continue
		}
		for _, template := range s.Spec.ClaimTemplates {
			name := fmt.Sprintf("%s-%s-%d", template.Meta.Name, key.Name, ordinal)
			claims = append(claims, Object{APIVersion: "v1", Kind: kindClaim, Namespace: key.Namespace, Name: name})
		}
	}
	return claims
}

func (s *statefulSet) hasOrdinal(ordinal int) bool {
	return ordinal >= s.Spec.Ordinals.Start && ordinal < s.Spec.Ordinals.Start+s.countReplicas()
}

// hasExternalReplicasManager reports whether a field manager other than Flux or Helm owns spec.replicas.
func (s *statefulSet) hasExternalReplicasManager() bool {
	return slices.ContainsFunc(s.Meta.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		isHelm := entry.Manager == model.WriterFlux || strings.EqualFold(entry.Manager, "helm")
		return !isHelm && fielddiff.OwnsReplicas(entry)
	})
}

// addClaims adds the claims that are deleted with a StatefulSet, or with ignorePolicy all of its claims.
func (t *traversal) addClaims(owner target, ignorePolicy bool) {
	parsed, err := t.readObject[statefulSet](t.ctx, owner.APIVersion, owner.Ref)
	if err != nil {
		parsed = parseStatefulSet(&owner.Object)
		if parsed == nil || len(parsed.Spec.ClaimTemplates) > 0 {
			t.addReadError(owner.String(), err)
		}
	}
	if parsed != nil && (ignorePolicy || parsed.Spec.Retention.WhenDeleted == deletePolicy) {
		for _, claim := range parsed.listClaims(owner.Key, nil) {
			t.enqueueCascade(owner, target{Object: claim})
		}
	}
}

// addScaledDownClaims adds the claims of the replicas that a change removes under whenScaled: Delete.
func (t *traversal) addScaledDownClaims(change Change) {
	for _, object := range change.To {
		if !isStatefulSet(object) {
			continue
		}
		previous := parseStatefulSet(findObject(change.From, object.Ref))
		desired := parseStatefulSet(&object)
		if desired == nil || len(desired.Spec.ClaimTemplates) == 0 {
			continue
		}
		live, err := t.readObject[statefulSet](t.ctx, object.APIVersion, object.Ref)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			if desired.Spec.Retention.WhenScaled == deletePolicy {
				t.addReadError(object.String(), err)
			}
			live = previous
		}
		if live != nil {
			t.addRemovedOrdinals(object, live, mergeStatefulSet(live, previous, desired, change))
		}
	}
}

func (t *traversal) addRemovedOrdinals(object Object, before, after *statefulSet) {
	if after.Spec.Retention.WhenScaled != deletePolicy {
		return
	}
	for _, claim := range before.listClaims(object.Key, after) {
		t.enqueueCascade(target{Object: object}, target{Object: claim})
	}
}

// mergeStatefulSet returns the result of applying desired to live. A field that neither manifest sets keeps its live
// value, and a field that only previous sets is reset to its default. previous is nil for an adopted object.
func mergeStatefulSet(live, previous, desired *statefulSet, change Change) *statefulSet {
	merged := *desired
	if change.Replace {
		return &merged
	}
	if previous == nil {
		previous = &statefulSet{}
	}
	keepsReplicas := previous.Spec.Replicas == nil || (change.ServerSide && live.hasExternalReplicasManager())
	if desired.Spec.Replicas == nil && keepsReplicas {
		merged.Spec.Replicas = live.Spec.Replicas
	}
	if desired.Spec.Retention.WhenScaled == "" && previous.Spec.Retention.WhenScaled == "" {
		merged.Spec.Retention.WhenScaled = live.Spec.Retention.WhenScaled
	}
	if desired.Spec.Ordinals.Start == 0 && previous.Spec.Ordinals.Start == 0 {
		merged.Spec.Ordinals = live.Spec.Ordinals
	}
	return &merged
}

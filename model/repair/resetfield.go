package repair

import (
	"encoding/json/v2"
	"fmt"
	"path"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/model"
	"hrtop/model/fielddiff"
	"hrtop/model/values"
)

// ResetField sets a field to the manifest's value, which removes a stale key that conflicts with a desired one.
const ResetField model.RepairKind = "reset field"

func init() {
	registerDefinition(Definition{
		Kind:      ResetField,
		Operation: PatchField,
		detect:    detectResetField,
		FormatAdvice: func(repair model.Repair) string {
			return "Remove " + strings.Join(repair.RemovedKeys, " and ") + " from the live object, then try again."
		},
		FormatStep: func(repair model.Repair) string {
			return fmt.Sprintf("Remove %s from %s of %s, and give that the manifest's value",
				strings.Join(repair.RemovedKeys, " and "), repair.Pointer, repair.Object)
		},
	})
}

func detectResetField(r *Rejection) Detection {
	if !hasExclusiveKeys(r) || !r.isOwned() {
		return Detection{}
	}
	conflict, ok := fielddiff.FindUnionConflict(r.Desired.Object, r.Live.Object, r.Field)
	if !ok {
		return Detection{}
	}
	value, err := json.Marshal(conflict.Desired, json.Deterministic(true))
	if err != nil {
		return Detection{}
	}
	return Detection{
		Repair:             &model.Repair{Pointer: conflict.Pointer, Value: value, RemovedKeys: conflict.Keys},
		FailureKind:        model.StaleField,
		ConflictingManager: findManualManager(r.Live, conflict),
	}
}

// hasExclusiveKeys reports whether the API server rejected a manifest's object for mutually exclusive keys.
func hasExclusiveKeys(r *Rejection) bool {
	return r.Kind == model.InvalidField && r.Hook == "" && r.Desired != nil &&
		(strings.HasPrefix(r.Detail, "Forbidden") || strings.Contains(r.Detail, "may not be specified"))
}

// findManualManager returns the field manager, other than Flux and Helm, that set the stale key, or "".
func findManualManager(live *unstructured.Unstructured, conflict fielddiff.UnionConflict) string {
	parentKey := `"f:` + path.Base(conflict.Pointer) + `":`
	if _, err := strconv.Atoi(path.Base(conflict.Pointer)); err == nil {
		parentKey = `\"name\":\"` + values.FormatLeaf(conflict.Desired["name"]) + `\"`
	}
	for _, entry := range live.GetManagedFields() {
		isHelm := entry.Manager == model.WriterFlux || strings.EqualFold(entry.Manager, "helm")
		if isHelm || entry.Subresource != "" || entry.FieldsV1 == nil {
			continue
		}
		_, children, found := strings.Cut(string(entry.FieldsV1.GetRawBytes()), parentKey)
		if found && strings.Contains(children, `"f:`+conflict.Keys[0]+`"`) {
			return entry.Manager
		}
	}
	return ""
}

// IsFieldReset reports whether the parent of the rejected field already has the manifest's value, as after an
// interrupted ResetField. The API server has then accepted that value, so the stale key was the cause.
func IsFieldReset(r *Rejection) bool {
	if !hasExclusiveKeys(r) {
		return false
	}
	desired, _ := fielddiff.FindUnionConflict(r.Desired.Object, r.Live.Object, r.Field)
	live, _ := fielddiff.FindUnionConflict(r.Live.Object, r.Desired.Object, r.Field)
	if desired.Desired == nil || live.Desired == nil || len(desired.Keys) > 0 {
		return false
	}
	// A scalar can be invalid because of a field with another parent, such as nodePort in a ClusterIP Service.
	_, key, _ := strings.CutLast(r.Field, ".")
	_, isMap := desired.Desired[key].(values.Tree)
	isUnset := desired.Desired[key] == nil && live.Desired[key] == nil
	return (isMap || isUnset) && fielddiff.ContainsFields(live.Desired, desired.Desired)
}

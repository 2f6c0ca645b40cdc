package repair

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"hrtop/model"
	"hrtop/model/fielddiff"
)

// Orphan deletes a StatefulSet and keeps its pods and claims, which the new StatefulSet adopts by name and label.
const Orphan model.RepairKind = "orphan"

func init() {
	registerDefinition(Definition{
		Kind:      Orphan,
		Operation: DeleteOrphaning,
		detect: func(r *Rejection) Detection {
			if !isOrphanable(r) {
				return Detection{}
			}
			return detectDeletion(r, detectOrphan)
		},
		FormatAdvice: func(repair model.Repair) string {
			return "Delete the " + repair.Object.Kind + " and leave its pods running, so that Helm creates it anew."
		},
		FormatStep: func(repair model.Repair) string {
			return "Delete " + repair.Object.String() + ", leaving its pods and claims"
		},
	})
}

func isOrphanable(r *Rejection) bool {
	return r.APIVersion == "apps/v1" && r.Object.Kind == model.KindStatefulSet && r.Desired != nil
}

func detectOrphan(r *Rejection) (detection Detection) {
	changedFields := listChangedImmutableFields(r)
	if r.Field == "spec" {
		// Before Kubernetes 1.37, the message does not name the field.
		detection.Field = strings.Join(changedFields, ", ")
	}
	if slices.Contains(changedFields, "spec.selector") {
		detection.NoRepairReason = "Do not delete it: a StatefulSet with another selector cannot adopt its pods, " +
			"and deleting them too can take their claims and data."
		return detection
	}
	desiredClaims := listClaimTemplateNames(r.Desired)
	removedClaims := slices.DeleteFunc(listClaimTemplateNames(r.Live), func(name string) bool {
		return slices.Contains(desiredClaims, name)
	})
	repair := model.Repair{Effect: "Its claims and their data stay."}
	if len(removedClaims) > 0 {
		repair.Effect = "Its pods then restart without the data in their claims of " +
			strings.Join(removedClaims, ", ") + ", which stay behind unused."
		repair.IsDisruptive = true
	} else if slices.Contains(changedFields, "spec.volumeClaimTemplates") {
		repair.Effect = "Its claims and their data stay, and keep their size and class; " +
			"only new claims follow the new template."
	}
	detection.Repair = &repair
	return detection
}

func listChangedImmutableFields(r *Rejection) (fields []string) {
	for _, name := range []string{"selector", "volumeClaimTemplates", "serviceName", "podManagementPolicy"} {
		desired, _, _ := unstructured.NestedFieldNoCopy(r.Desired.Object, "spec", name)
		live, _, _ := unstructured.NestedFieldNoCopy(r.Live.Object, "spec", name)
		isRemoved := (name == "selector" || name == "volumeClaimTemplates") && live != nil && desired == nil
		// A selector has no defaults, so a label that only the live selector has is a change too.
		hasRemovedLabel := name == "selector" && !fielddiff.ContainsFields(desired, live)
		if !fielddiff.ContainsFields(live, desired) || isRemoved || hasRemovedLabel {
			fields = append(fields, "spec."+name)
		}
	}
	return fields
}

func listClaimTemplateNames(object *unstructured.Unstructured) (names []string) {
	var statefulSet appsv1.StatefulSet
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &statefulSet) == nil {
		for _, claim := range statefulSet.Spec.VolumeClaimTemplates {
			names = append(names, claim.Name)
		}
	}
	return names
}

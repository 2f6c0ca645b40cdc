package repair

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/fielddiff"
	"hrtop/model/values"
)

// Replace deletes a stateless object, which Helm then recreates.
const Replace model.RepairKind = "replace"

func init() {
	registerDefinition(Definition{
		Kind:      Replace,
		Operation: DeleteCascading,
		detect: func(r *Rejection) Detection {
			if isOrphanable(r) {
				return Detection{}
			}
			return detectDeletion(r, detectReplaceRepair)
		},
		FormatAdvice: func(repair model.Repair) string {
			return "Delete the " + repair.Object.Kind + ", so that Helm creates it anew."
		},
		FormatStep: func(repair model.Repair) string {
			if repair.Hook {
				return "Delete the finished hook " + repair.Object.String()
			}
			return "Delete " + repair.Object.String()
		},
	})
}

const rbacEffect = "The rights that it gives lapse until then."

// replaceableKinds is the allowlist of built-in kinds that store no data, with the effect of deleting one.
var replaceableKinds = map[string]model.Repair{
	"Job": {Effect: "Its pods and their logs go with it, and it runs again."},
	"Pod": {Effect: "Its log goes with it, and it runs again."},

	"Deployment": {
		Effect:       "Its pods go with it, so the application is down until the new ones are ready.",
		IsDisruptive: true,
	},
	"DaemonSet": {
		Effect: "Its pods go with it on every node at once, until the new ones are ready.", IsDisruptive: true,
	},
	"Service": {
		Effect:       "It gets no traffic until then, and loses its addresses and any load balancer.",
		IsDisruptive: true,
	},

	"ServiceAccount": {Effect: "The tokens of pods that use it stop working.", IsDisruptive: true},
	"ConfigMap":      {Effect: "Anything in it that the chart does not set is lost.", IsDisruptive: true},
	"IngressClass":   {Effect: "Its Ingresses may get no traffic until then.", IsDisruptive: true},

	"Role":               {Effect: rbacEffect},
	"ClusterRole":        {Effect: rbacEffect},
	"RoleBinding":        {Effect: rbacEffect},
	"ClusterRoleBinding": {Effect: rbacEffect},
	"StorageClass":       {Effect: "Existing volumes stay as they are."},
	"PriorityClass":      {Effect: "Running pods keep their priority, and no new one can use it until then."},
}

func detectReplaceRepair(r *Rejection) (detection Detection) {
	repair, isReplaceable := replaceableKinds[r.Object.Kind]
	isBuiltIn := !strings.Contains(r.APIVersion, ".") || strings.Contains(r.APIVersion, ".k8s.io/")
	switch {
	case !isReplaceable || !isBuiltIn:
		if r.Field == "spec" && r.Desired != nil {
			// The message for a PersistentVolumeClaim has only a diff of Go structs.
			detection.Field = strings.Join(listChangedSpecFields(r), ", ")
		}
		detection.NoRepairReason = "Do not delete it: that would lose " +
			cmp.Or(r.DataDescription, "whatever it holds or owns") + "."
	case r.IsRunning:
		detection.CausePersists = true
		detection.NoRepairReason = "Once it has finished, hrtop can delete it."
	default:
		if r.Hook != "" && r.Object.Kind == "Job" {
			repair.Hook = true
			repair.Effect = "Its pods and their logs go with it, and the hook runs again."
		}
		detection.Repair = &repair
	}
	return detection
}

// listChangedSpecFields returns the top-level fields of the desired spec that differ from the live spec.
func listChangedSpecFields(r *Rejection) (fields []string) {
	desiredSpec, _ := r.Desired.Object["spec"].(values.Tree)
	liveSpec, _ := r.Live.Object["spec"].(values.Tree)
	for _, name := range slices.Sorted(maps.Keys(desiredSpec)) {
		if !fielddiff.ContainsFields(liveSpec[name], desiredSpec[name]) {
			fields = append(fields, "spec."+name)
		}
	}
	return fields
}

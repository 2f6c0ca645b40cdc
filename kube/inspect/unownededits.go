package inspect

import (
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/model"
	"hrtop/model/fielddiff"
	"hrtop/model/repair"
)

// unknownManager is the manager name for an edit that the managed fields do not record.
const unknownManager = "an unrecorded client"

// removableFieldPattern matches the pod template fields that users remove, and that the API server never drops.
var removableFieldPattern = regexp.MustCompile(`^/spec/template/spec/((containers|initContainers|volumes)(/\d+)?|` +
	`(containers|initContainers)/\d+/` +
	`(env|envFrom|volumeMounts|args|command|(liveness|readiness|startup)Probe)(/\d+)?)$`)

func (c *objectCheck) isLiveWorkload() bool {
	return c.live != nil && c.APIVersion == "apps/v1" && slices.Contains(model.WorkloadKinds, c.Kind)
}

// mayHaveUnownedEdits is false for a workload whose spec is unchanged since its creation.
func (c *objectCheck) mayHaveUnownedEdits() bool {
	return c.isLiveWorkload() && c.live.GetGeneration() != 1
}

// findUnownedEdits finds the manual changes that leave a field without a manager: a removal, and a scale to zero,
// since the scale subresource omits spec.replicas at zero.
func (c *objectCheck) findUnownedEdits(declared *unstructured.Unstructured) (edits []model.FieldEdit) {
	live, _ := repair.GetReplicas(c.live)
	if count, isSet := repair.GetReplicas(declared); isSet && count != 0 && live == 0 && !hasReplicasManager(c.live) {
		edits = append(edits, model.FieldEdit{
			Path:    replicasPath,
			Name:    "replicas",
			Live:    "0",
			Desired: strconv.FormatInt(count, 10),
			Manager: unknownManager,
		})
	}
	if !c.isDeployed {
		return edits
	}
	for _, path := range fielddiff.ListExtraFields(declared.Object, c.live.Object) {
		// The API server drops an empty list or map.
		value := fielddiff.FormatField(declared.Object, path)
		if removableFieldPattern.MatchString(path) && value != "[]" && value != "{}" {
			edits = append(
				edits,
				model.FieldEdit{Path: path, Live: "absent", Desired: "the manifest's value", Manager: unknownManager},
			)
		}
	}
	return edits
}

// hasReplicasManager reports whether a field manager owns spec.replicas. It returns true if live has no managed fields,
// since ownership is then unknown.
func hasReplicasManager(live *unstructured.Unstructured) bool {
	entries := live.GetManagedFields()
	return len(entries) == 0 || slices.ContainsFunc(entries, fielddiff.OwnsReplicas)
}

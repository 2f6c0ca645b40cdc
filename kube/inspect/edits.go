package inspect

import (
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/model"
	"hrtop/model/fielddiff"
)

const replicasPath = "/spec/replicas"

// isHelmManager reports whether the field manager is helm-controller or Helm, whose values come from a revision.
func isHelmManager(manager string) bool {
	return manager == model.WriterFlux || strings.EqualFold(manager, "helm")
}

// findEdits sets Excluded, Expires and Edits from the manifest and the managed fields, without a dry run.
func (c *objectCheck) findEdits(rules jsondiff.IgnoreRules) {
	var foreignEntries []metav1.ManagedFieldsEntry
	if c.live != nil {
		foreignEntries = slices.DeleteFunc(c.live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return isHelmManager(entry.Manager) || entry.Subresource == "status" || entry.FieldsV1 == nil
		})
	}
	// Skip the slow YAML parse for an object that exists and has no foreign manager.
	if c.Health != model.Missing && len(foreignEntries) == 0 && !c.mayHaveUnownedEdits() {
		return
	}
	objects, err := utils.ReadObjects(strings.NewReader(c.manifest))
	if err != nil || len(objects) != 1 {
		return
	}
	desired := objects[0]
	desired.SetNamespace(c.Namespace)
	_, hasTTL, _ := unstructured.NestedFieldNoCopy(desired.Object, "spec", "ttlSecondsAfterFinished")
	c.Excluded = isExcluded(desired, rules)
	c.HasTTL = c.Kind == "Job" && hasTTL
	if c.Kind == model.KindSecret {
		_ = normalize.Unstructured(desired) // Moves stringData to data, so that edits to those keys are found.
	}
	if c.isLiveWorkload() {
		c.Edits = append(c.Edits, c.findUnownedEdits(desired)...)
	}
	for _, entry := range foreignEntries {
		for _, change := range fielddiff.FindChanges(desired.Object, c.live.Object, entry.FieldsV1.GetRawBytes()) {
			c.Edits = append(c.Edits, model.FieldEdit{
				Path: change.Path, Name: change.Name, Live: change.Live, Desired: change.Desired,
				Manager:    entry.Manager,
				Autoscaled: change.Path == replicasPath && isAutoscalerEntry(entry),
			})
		}
	}
}

// manualScalers are the field managers of interactive tools. Any other user of the scale subresource is an autoscaler.
var manualScalers = []string{"kubectl", "kubectl.exe", "oc", "k9s"}

func isAutoscalerEntry(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "scale" && !slices.Contains(manualScalers, entry.Manager)
}

type autoscaler struct {
	Spec struct {
		Target model.Ref `json:"scaleTargetRef"`
	} `json:"spec"`
}

// excludeAutoscaledReplicas removes spec.replicas from c.Drift if an autoscaler manages it.
func (i *Inspector) excludeAutoscaledReplicas(ctx context.Context, c *objectCheck) {
	index := slices.IndexFunc(c.Edits, func(edit model.FieldEdit) bool { return edit.Path == replicasPath })
	if index < 0 {
		return
	}
	if edit := &c.Edits[index]; !edit.Autoscaled {
		// An autoscaler never scales to zero, so that value is a manual edit.
		edit.Autoscaled = edit.Live != "0" && i.hasAutoscaler(ctx, c.Ref)
	}
	if c.Edits[index].Autoscaled {
		c.Drift = slices.DeleteFunc(c.Drift, func(path string) bool { return path == replicasPath })
	}
}

// hasAutoscaler is false without permission to list autoscalers, so that the edit counts as manual.
func (i *Inspector) hasAutoscaler(ctx context.Context, workload model.Ref) bool {
	key := model.WatchKey{Kind: "HorizontalPodAutoscaler", Namespace: workload.Namespace}
	items, _ := i.api.List(ctx, "autoscaling/v2", key, metav1.ListOptions{})
	return slices.ContainsFunc(items, func(raw jsontext.Value) bool {
		var scaler autoscaler
		if json.Unmarshal(raw, &scaler) != nil {
			return false
		}
		return scaler.Spec.Target.Kind == workload.Kind && scaler.Spec.Target.Name == workload.Name
	})
}

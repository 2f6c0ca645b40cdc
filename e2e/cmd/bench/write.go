package main

import (
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/e2e/cluster"
)

func replaceTemplateNames(text string, app cluster.App) string {
	return strings.NewReplacer(templateApp.Namespace, app.Namespace, templateApp.Name, app.Name).Replace(text)
}

func (b *bench) cloneObject(kind cluster.Kind, originalJSON string, app cluster.App) error {
	object := &unstructured.Unstructured{}
	// A copy has generation 1.
	text := strings.ReplaceAll(
		replaceTemplateNames(originalJSON, app), fmt.Sprintf(`Generation":%d`, revisionCount), `Generation":1`,
	)
	if err := object.UnmarshalJSON([]byte(text)); err != nil {
		return err
	}
	object.SetLabels(buildCopyLabels(app.Namespace))
	if kind != cluster.HelmRelease {
		// source-controller is not sharded, and would fail to find the copy's artifact.
		if err := unstructured.SetNestedField(object.Object, true, "spec", "suspend"); err != nil {
			return err
		}
	}
	return b.createCopy(kind, object)
}

// patchObject sends a merge patch with the field manager helm-controller.
func (b *bench) patchObject(ref cluster.Ref, change any, subresource ...string) error {
	encoded, err := json.Marshal(change)
	if err == nil {
		_, err = b.cluster.GetResourceClient(ref.Kind, ref.Namespace).
			Patch(
				b.ctx, ref.Name, "application/merge-patch+json", encoded,
				metav1.PatchOptions{FieldManager: "helm-controller"}, subresource...,
			)
	}
	return err
}

// setReady sets a copy's conditions to healthy (True), upgrading (Unknown) or stalled (False).
func (b *bench) setReady(app cluster.App, ready metav1.ConditionStatus) error {
	condition := func(kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
		return metav1.Condition{
			Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: 1,
			LastTransitionTime: metav1.Now(),
		}
	}
	var change struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	reason, message := "UpgradeSucceeded", "Helm upgrade succeeded for release "+app.Key()
	switch ready {
	case metav1.ConditionFalse:
		reason = "UpgradeFailed"
		message = "Helm upgrade failed for release " + app.Key() + ": timeout waiting for: [Deployment/" +
			app.Namespace + "/part-0 status: 'InProgress']"
		change.Status.Conditions = []metav1.Condition{
			condition("Stalled", metav1.ConditionTrue, "RetriesExceeded", "Failed to upgrade after 1 attempt(s)"),
		}
	case metav1.ConditionUnknown:
		reason, message = "Progressing", "Running 'upgrade' action with timeout of 5m0s"
		change.Status.Conditions = []metav1.Condition{condition("Reconciling", metav1.ConditionTrue, reason, message)}
	}
	change.Status.Conditions = append(
		change.Status.Conditions, condition("Ready", ready, reason, message),
		condition("Released", ready, reason, message),
	)
	return b.patchObject(app.Ref(), change, "status")
}

// createCopy creates an object and then writes its status, with the real field managers.
func (b *bench) createCopy(kind cluster.Kind, object *unstructured.Unstructured) error {
	status := object.Object["status"]
	object.SetResourceVersion("")
	object.SetUID("")
	object.SetManagedFields(nil)
	createdObject, err := b.cluster.GetResourceClient(kind, object.GetNamespace()).
		Create(b.ctx, object, metav1.CreateOptions{FieldManager: "kustomize-controller"})
	if err != nil {
		return err
	}
	return b.patchObject(kind.Ref(createdObject.GetNamespace(), createdObject.GetName()), struct {
		Status any `json:"status"`
	}{status}, "status")
}

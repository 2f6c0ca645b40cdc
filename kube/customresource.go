package kube

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/model"
)

// DecodeCustomResource decodes raw and computes the object's health.
func DecodeCustomResource(raw jsontext.Value) (*model.CustomResource, error) {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(raw); err != nil {
		return nil, err
	}
	resource := &model.CustomResource{
		APIVersion: object.GetAPIVersion(), Kind: object.GetKind(),
		Namespace: object.GetNamespace(), Name: object.GetName(), Health: model.Healthy,
	}
	conditions := decodeConditions(raw)
	if len(conditions) == 0 {
		return resource, nil
	}
	readyCondition := conditions.Get(model.Ready)
	result, err := status.Compute(&object)
	switch {
	case readyCondition.IsFalse():
		// kstatus reports Ready=False as InProgress, regardless of its duration.
		resource.Health = model.HealthFailed
		resource.Message = describeCondition(readyCondition)
		resource.Since = readyCondition.Since
	case err != nil || result.Status == status.CurrentStatus:
		// An error means that the status does not follow the conventions of kstatus.
	case result.Status == status.FailedStatus:
		stalledCondition := conditions.Get(model.Stalled)
		resource.Health = model.HealthFailed
		resource.Message = describeCondition(stalledCondition)
		resource.Since = stalledCondition.Since
	default:
		resource.Health = model.Progressing
		resource.Message = cmp.Or(result.Message, string(result.Status))
		resource.Since = model.MaxTime(conditions.GetLastTransitionTime(), findLastSpecWrite(&object))
	}
	return resource, nil
}

// decodeConditions skips fields that do not decode, since each CRD has its own schema for conditions.
func decodeConditions(raw jsontext.Value) (conditions model.Conditions) {
	var object struct {
		Status struct {
			Conditions []struct {
				Type    string         `json:"type"`
				Status  string         `json:"status"`
				Reason  string         `json:"reason"`
				Message string         `json:"message"`
				Since   jsontext.Value `json:"lastTransitionTime"`
			} `json:"conditions"`
		} `json:"status"`
	}
	if json.Unmarshal(raw, &object, LenientJSON) != nil {
		return nil
	}
	for _, c := range object.Status.Conditions {
		condition := model.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message}
		_ = json.Unmarshal(c.Since, &condition.Since) // On an error, Since remains the zero time.
		conditions = append(conditions, condition)
	}
	return conditions
}

func describeCondition(condition model.Condition) string {
	text := condition.Type + "=" + condition.Status
	if condition.Reason != "" {
		text += " (" + condition.Reason + ")"
	}
	if condition.Message != "" {
		text += ": " + condition.Message
	}
	return text
}

// findLastSpecWrite returns the time of the last creation, deletion or write outside a subresource.
func findLastSpecWrite(object *unstructured.Unstructured) time.Time {
	lastWriteTime := object.GetCreationTimestamp().Time
	if deletionTime := object.GetDeletionTimestamp(); deletionTime != nil {
		lastWriteTime = deletionTime.Time
	}
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "" && entry.Time != nil {
			lastWriteTime = model.MaxTime(lastWriteTime, entry.Time.Time)
		}
	}
	return lastWriteTime
}

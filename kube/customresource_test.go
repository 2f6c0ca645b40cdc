package kube

import (
	"testing"

	"hrtop/model"
)

func TestDecodeCustomResource_ComputesHealth(t *testing.T) {
	for status, expected := range map[string]model.Health{
		`null`:                       model.Healthy,
		`{"observedGeneration": -1}`: model.Healthy,
		`{"conditions": "custom"}`:   model.Healthy,
		`{"conditions": [{"type": "Ready", "status": "True"}]}`:                               model.Healthy,
		`{"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": "now"}]}`: model.HealthFailed,
		`{"conditions": [{"type": "Stalled", "status": "True"}]}`:                             model.HealthFailed,
		`{"conditions": [{"type": "Ready", "status": "Unknown"}]}`:                            model.Progressing,
		`{"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "True"}]}`:      model.Progressing,
	} {
		const commonFields = `"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a", ` +
			`"generation": 2}`
		resource, err := DecodeCustomResource([]byte(`{` + commonFields + `, "status": ` + status + `}`))
		if err != nil || resource.Health != expected {
			t.Errorf("status %s: %+v, %v; expected %s", status, resource, err, expected)
		}
	}
}

package repair_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/model"
	"hrtop/model/repair"
)

func TestNewRewriteRecord_MigratesServedKindsAndDropsOthers(t *testing.T) {
	expected := []model.APIMigration{
		{Kind: "PodDisruptionBudget", From: "policy/v1beta1", To: "policy/v1"},
		{Kind: "Ingress", From: "extensions/v1beta1", To: "networking.k8s.io/v1"},
		{Kind: "Widget", From: "example.com/v1"},
	}
	servedKinds := []schema.GroupVersionKind{
		{Group: "policy", Version: "v1", Kind: "PodDisruptionBudget"},
		{Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"},
		{Group: "other.example.com", Version: "v1", Kind: "Widget"},
	}
	var unservedKinds []schema.GroupVersionKind
	for _, move := range expected {
		unservedKinds = append(unservedKinds, schema.FromAPIVersionAndKind(move.From, move.Kind))
	}
	detection := repair.Detection{Repair: new(repair.NewRewriteRecord(3, unservedKinds, servedKinds))}
	actual := assertRepair(t, detection, repair.RewriteRecord, "manifest of v3", "drop its Widget of example.com/v1")
	if !slices.Equal(actual.Migrations, expected) {
		t.Errorf("Moves = %v, expected %v", actual.Migrations, expected)
	}
}

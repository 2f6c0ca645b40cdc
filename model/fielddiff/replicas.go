package fielddiff

import (
	"bytes"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OwnsReplicas reports whether the field manager of entry owns spec.replicas.
func OwnsReplicas(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource != "status" && entry.FieldsV1 != nil &&
		bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:replicas"`))
}

package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// BackdateObject subtracts offset from the timestamps in an object's managedFields, to simulate an operation that is
// past its deadline. creationTimestamp is immutable and does not change.
func (c *Cluster) BackdateObject(ctx context.Context, ref Ref, offset time.Duration) error {
	object, err := c.Get[Object](ctx, ref)
	if err != nil {
		return err
	}
	entries := object.ManagedFields
	for i, entry := range entries {
		entries[i].Time = &metav1.Time{Time: entry.Time.Add(-offset)}
	}
	// The API server ignores a write that changes only these timestamps, so rename the managers for one write.
	renamedEntries := slices.Clone(entries)
	for i := range renamedEntries {
		renamedEntries[i].Manager += "-backdated"
	}
	for _, fields := range [][]metav1.ManagedFieldsEntry{renamedEntries, entries} {
		if err := c.Patch(ctx, ref, fmt.Sprintf("metadata: {managedFields: %s}", toInlineJSON(fields))); err != nil {
			return err
		}
	}
	return nil
}

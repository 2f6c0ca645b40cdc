package snapshot

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"time"

	"hrtop/kube"
	"hrtop/model"
)

// timestamps holds the fields that are never in the future, unlike a Pod's deletionTimestamp.
type timestamps struct {
	Meta struct {
		CreationTime  time.Time `json:"creationTimestamp"`
		ManagedFields []struct {
			Time time.Time `json:"time"`
		} `json:"managedFields"`
	} `json:"metadata"`
	Spec struct {
		RenewTime time.Time `json:"renewTime"`
	} `json:"spec"`
	Status struct {
		Conditions model.Conditions `json:"conditions"`
		Artifact   model.Artifact   `json:"artifact"`
	} `json:"status"`
	LastSeen time.Time `json:"lastTimestamp"`
}

// findNewestTime returns the latest timestamp of raw, or the zero time.
func findNewestTime(raw jsontext.Value) time.Time {
	var t timestamps
	if json.Unmarshal(raw, &t, kube.LenientJSON) != nil {
		return time.Time{} // Another kind can use these field names with other types.
	}
	var written time.Time
	for _, entry := range t.Meta.ManagedFields {
		written = model.MaxTime(written, entry.Time)
	}
	if written.IsZero() {
		// These timestamps come from the controllers' clocks, so they are only a fallback for the API server's
		// timestamps.
		fallbacks := []time.Time{
			t.Spec.RenewTime,
			t.Status.Conditions.GetLastTransitionTime(),
			t.Status.Artifact.UpdateTime,
			t.LastSeen,
		}
		for _, timestamp := range fallbacks {
			written = model.MaxTime(written, timestamp)
		}
	}
	return model.MaxTime(written, t.Meta.CreationTime)
}

// preventLeaseExpiry clears the renew time of a Lease that would expire only because another batch is newer.
func (d *kubectlDump) preventLeaseExpiry(now time.Time) {
	for _, e := range d.entries {
		if e.Leader != nil && e.Leader.GetExpiryTime().After(e.batch.newestTime) &&
			!e.Leader.GetExpiryTime().After(now) {
			e.Leader.Spec.RenewTime = time.Time{}
		}
	}
}

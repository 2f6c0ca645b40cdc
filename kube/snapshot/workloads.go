package snapshot

import (
	"slices"

	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/diagnose"
)

// decodeWorkloads returns the pod counts of a complete recording, as the workload watch of a live cluster does. Without
// the counts, a release with unready pods would appear healthy until its details are loaded.
func (d *kubectlDump) decodeWorkloads() (objects []diagnose.Object) {
	for ref, storeEntry := range d.store {
		if !slices.Contains(model.WorkloadKinds, ref.Kind) {
			continue
		}
		object, ok, _ := watch.DecodeObject(model.WatchKey{Kind: ref.Kind, Workloads: true}, storeEntry.raw)
		if ok && object.Workload.Release.Name != "" {
			objects = append(objects, object)
		}
	}
	return objects
}

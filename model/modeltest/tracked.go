package modeltest

import (
	"encoding/json/v2"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
)

// WidgetAPIVersion is the API version of the custom resource that WithWidget adds.
const WidgetAPIVersion = "example.com/v1"

// DeploymentRef names the Deployment that WithDeployment adds.
func (f *Fixture) DeploymentRef() model.Ref {
	return model.Ref{Kind: model.KindDeployment, Key: f.HelmRelease.Key()}
}

func (f *Fixture) addInventoryEntry(apiVersion string, ref model.Ref) {
	if f.HelmRelease.Status.Inventory == nil {
		f.WithEmptyInventory()
	}
	inventory := f.HelmRelease.Status.Inventory
	inventory.Entries = append(inventory.Entries, model.NewInventoryEntry(apiVersion, ref))
}

// WithDeployment adds a Deployment to the inventory and, unless pods is nil, to the cluster.
func (f *Fixture) WithDeployment(pods *model.PodCounts) *Fixture {
	f.addInventoryEntry("apps/v1", f.DeploymentRef())
	if pods != nil {
		workload := &model.Workload{Ref: f.DeploymentRef(), Release: f.HelmRelease.Key(), Pods: *pods}
		f.RelatedObjects = append(f.RelatedObjects, diagnose.Object{Workload: workload})
	}
	return f
}

// WithWidget adds a custom resource whose health last changed at Now minus age.
func (f *Fixture) WithWidget(health model.Health, age time.Duration) *Fixture {
	ref := model.Ref{Kind: "Widget", Key: f.HelmRelease.Key()}
	f.addInventoryEntry(WidgetAPIVersion, ref)
	resource := &model.CustomResource{APIVersion: WidgetAPIVersion, Ref: ref, Health: health, Since: Now.Add(-age)}
	f.RelatedObjects = append(f.RelatedObjects, diagnose.Object{Resource: resource})
	return f
}

// SetSuspendOwner makes a field manager the owner of spec.suspend.
func SetSuspendOwner(entry *model.ManagedFields) {
	if err := json.Unmarshal([]byte(`{"f:spec": {"f:suspend": {}}}`), &entry.Fields); err != nil {
		panic(err)
	}
}

// setTrackedLists stores the Deployments and Widgets in objects as complete lists in cache.
func setTrackedLists(cache *diagnose.ObjectCache, objects []diagnose.Object) {
	var workloads, resources []diagnose.Object
	for _, object := range objects {
		if object.Workload != nil {
			workloads = append(workloads, object)
		} else if object.Resource != nil {
			resources = append(resources, object)
		}
	}
	cache.ReplaceObjects(model.WatchKey{Kind: model.KindDeployment, Workloads: true}, workloads)
	cache.ReplaceObjects(model.WatchKey{Kind: "Widget", APIVersion: WidgetAPIVersion}, resources)
}

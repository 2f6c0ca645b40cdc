package kube

import "hrtop/model"

// Workload is the part of a Deployment, StatefulSet or DaemonSet that counts its pods.
type Workload struct {
	Meta struct {
		model.Key
		Generation  int64             `json:"generation"`
		Annotations model.Annotations `json:"annotations"`
		Labels      struct {
			OwnerNamespace string `json:"helm.toolkit.fluxcd.io/namespace"`
			OwnerName      string `json:"helm.toolkit.fluxcd.io/name"`
		} `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Replicas *int `json:"replicas"`
		Paused   bool `json:"paused"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64 `json:"observedGeneration"`
		Updated            int   `json:"updatedReplicas"`
		Replicas           int   `json:"replicas"`
		Ready              int   `json:"readyReplicas"`
		// A DaemonSet uses these fields instead of Replicas and Ready.
		DesiredScheduled int `json:"desiredNumberScheduled"`
		NumberReady      int `json:"numberReady"`
	} `json:"status"`
}

// CountPods returns the ready, desired and surplus pods.
func (w *Workload) CountPods() model.PodCounts {
	if w.Spec.Replicas == nil {
		return model.PodCounts{Ready: w.Status.NumberReady, Desired: w.Status.DesiredScheduled}
	}
	desired := *w.Spec.Replicas
	return model.PodCounts{
		Ready:              w.Status.Ready,
		Desired:            desired,
		ExcessUnreadyCount: max(0, w.Status.Replicas-max(desired, w.Status.Ready)),
	}
}

// ToModel returns the fields that the diagnosis uses. kind is a parameter because list items omit it.
func (w *Workload) ToModel(kind string) *model.Workload {
	release := model.Key{Namespace: internString(w.Meta.Annotations.HelmNamespace), Name: w.Meta.Annotations.HelmName}
	owner := model.Key{Namespace: internString(w.Meta.Labels.OwnerNamespace), Name: w.Meta.Labels.OwnerName}
	workload := &model.Workload{Kind: kind, Key: w.Meta.Key, Release: release, Owner: owner, Pods: w.CountPods()}
	// The other kinds can keep old pods intentionally, with OnDelete or a partition.
	hasOldPods := kind == model.KindDeployment && !w.Spec.Paused && w.Status.Updated < workload.Pods.Desired
	workload.RollingOut = hasOldPods || w.Status.ObservedGeneration < w.Meta.Generation
	return workload
}

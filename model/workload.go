package model

import "cmp"

// WorkloadSelector selects the objects that Helm has applied, through Flux or the Helm CLI.
const WorkloadSelector = "app.kubernetes.io/managed-by=Helm"

// WorkloadKinds are the kinds that manage long-running pods.
var WorkloadKinds = []string{KindDeployment, KindStatefulSet, KindDaemonSet}

// Workload is a Deployment, StatefulSet or DaemonSet of a release.
type Workload struct {
	Ref
	// Release is the Helm release's namespace and name.
	Release Key `json:"release"`
	// Owner is the HelmRelease in the workload's origin labels, if any.
	Owner Key `json:"owner,omitzero"`
	// Cluster is the context of a workload in a remote cluster, and otherwise empty.
	Cluster string    `json:"cluster,omitzero"`
	Pods    PodCounts `json:"pods"`
	// RollingOut means that Pods may still count the pods of the previous spec.
	RollingOut bool `json:"rollingOut,omitzero"`
}

// IsReady reports whether all pods are ready and match the current spec.
func (w *Workload) IsReady() bool { return !w.Pods.IsDegraded() && !w.RollingOut }

// PodCounts counts a workload's pods.
type PodCounts struct {
	Ready   int `json:"ready"`
	Desired int `json:"wanted"`
	// ExcessUnreadyCount counts unready pods in excess of Desired minus Ready, such as surge pods during a rolling update.
	ExcessUnreadyCount int `json:"extra,omitzero"`
}

// IsDegraded reports whether a pod is missing or not ready.
func (p PodCounts) IsDegraded() bool { return p.Ready < p.Desired || p.ExcessUnreadyCount > 0 }

// CountPods sums the pod counts of Workloads, or of Live if Workloads is empty. known is false if neither has a
// workload.
func (r *Release) CountPods() (sum PodCounts, known bool) {
	addCounts := func(pods PodCounts) {
		known = true
		sum.Ready += min(pods.Ready, pods.Desired)
		sum.Desired += pods.Desired
		sum.ExcessUnreadyCount += pods.ExcessUnreadyCount
	}
	for _, workload := range r.Workloads {
		addCounts(workload.Pods)
	}
	if !known && r.Live != nil {
		for _, object := range r.Live.Objects {
			if object.Pods != nil && !object.Hook {
				addCounts(*object.Pods)
			}
		}
	}
	return sum, known
}

// DescribePendingObject returns the object that a running Helm action waits for, with the reason, or "".
func (r *Release) DescribePendingObject() string {
	if r.Live == nil || r.Masker == nil || (r.Operation.State != MayBeRunning && !r.IsDeleting()) {
		return ""
	}
	var pending *Object
	for i := range r.Live.Objects {
		object := &r.Live.Objects[i]
		if object.Hook && object.Running {
			pending = object
			break
		}
		isPending := (object.Health == Terminating) == r.IsDeleting() && object.IsUnready()
		if isPending && (pending == nil || (object.IsDown && !pending.IsDown)) {
			pending = object
		}
	}
	if pending == nil {
		return ""
	}
	if pending.Hook {
		return pending.FormatTitle() + formatDetailSuffix(r.Redact(pending.RootCause))
	}
	return pending.FormatTitle() + formatDetailSuffix(r.Redact(cmp.Or(pending.RootCause, pending.Message)))
}

func formatDetailSuffix(detail string) string {
	if detail == "" {
		return ""
	}
	return ": " + detail
}

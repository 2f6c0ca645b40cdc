package cluster

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Object is the metadata of an object of any kind.
type Object struct {
	metav1.ObjectMeta `json:"metadata"`
}

// ConfigMapObject contains the fields of a ConfigMap that tests read.
type ConfigMapObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Data              map[string]string `json:"data"`
}

// FluxObject contains the fields of a HelmRelease, a Kustomization or a source that tests read.
type FluxObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Suspend bool `json:"suspend"`
	} `json:"spec"`
	Status FluxStatus `json:"status"`
}

// FluxStatus is the union of the status fields of HelmReleases, Kustomizations and sources.
type FluxStatus struct {
	ObservedGeneration     int64              `json:"observedGeneration"`
	Conditions             []metav1.Condition `json:"conditions"`
	LastHandledReconcileAt string             `json:"lastHandledReconcileAt"`
	LastHandledForceAt     string             `json:"lastHandledForceAt"`
	LastHandledResetAt     string             `json:"lastHandledResetAt"`
	LastAppliedRevision    string             `json:"lastAppliedRevision"`
	LastAttemptedRevision  string             `json:"lastAttemptedRevision"`
	History                []Snapshot         `json:"history"`
	Failures               int                `json:"failures"`
	InstallFailures        int                `json:"installFailures"`
	UpgradeFailures        int                `json:"upgradeFailures"`
	Artifact               struct {
		Revision string `json:"revision"`
	} `json:"artifact"`
}

// Snapshot is one entry of a HelmRelease's status.history.
type Snapshot struct {
	Name         string `json:"name"`
	Version      int    `json:"version"`
	Status       string `json:"status"`
	ChartVersion string `json:"chartVersion"`
}

// GetCondition returns the zero value if the object has no such condition.
func (o FluxObject) GetCondition(conditionType string) metav1.Condition {
	if condition := meta.FindStatusCondition(o.Status.Conditions, conditionType); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}

// GetLatestSnapshot returns the newest snapshot, or the zero value if there is none.
func (o FluxObject) GetLatestSnapshot() Snapshot {
	var latest Snapshot
	for _, snapshot := range o.Status.History {
		if snapshot.Version > latest.Version {
			latest = snapshot
		}
	}
	return latest
}

// IsObserved reports whether status.observedGeneration equals metadata.generation.
func (o FluxObject) IsObserved() bool { return o.Status.ObservedGeneration == o.Generation }

// IsReady reports whether the current generation is Ready and no reconcile is in progress.
func (o FluxObject) IsReady() bool {
	return o.IsObserved() && o.GetCondition("Ready").Status == metav1.ConditionTrue &&
		o.GetCondition("Reconciling").Status == ""
}

// IsStalled reports whether the current generation has the condition Stalled=True.
func (o FluxObject) IsStalled() bool {
	return o.IsObserved() && o.GetCondition("Stalled").Status == metav1.ConditionTrue
}

func (o FluxObject) String() string {
	var text strings.Builder
	fmt.Fprintf(
		&text, "generation %d, observed %d, history %v", o.Generation, o.Status.ObservedGeneration, o.Status.History,
	)
	for _, condition := range o.Status.Conditions {
		fmt.Fprintf(&text, "\n  %s=%s %s: %s", condition.Type, condition.Status, condition.Reason, condition.Message)
	}
	return text.String()
}

package repair

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"hrtop/model"
)

// detectDeletion checks the preconditions of every repair that deletes an object, and calls detect if they hold.
func detectDeletion(r *Rejection, detect func(*Rejection) Detection) (detection Detection) {
	isHook := r.Hook != ""
	if (isHook && !isStaleHook(r)) || (!isHook && (r.Kind != model.ImmutableField || !r.isOwned())) {
		return detection
	}
	switch {
	case r.Live.GetAnnotations()["helm.sh/resource-policy"] == "keep":
		detection.NoRepairReason = "The chart says to keep this object, so hrtop does not delete it."
	case isRequiredByFlux(r):
		detection.NoRepairReason = "Flux itself runs on it, so nothing would create it again. " +
			"Delete it and apply the new manifest by hand."
	case changesReplicas(r):
		liveCount, _ := GetReplicas(r.Live)
		desiredCount, _ := GetReplicas(r.Desired)
		detection.NoRepairReason = fmt.Sprintf("Do not delete it yet: it has %d replicas, and its replacement would "+
			"start with %d. Set replicas to %[1]d in the values first.", liveCount, desiredCount)
	default:
		detection = detect(r)
	}
	if isHook && !isCreatedByFailedAttempt(r) {
		detection.FailureKind = model.StaleHook
	}
	return detection
}

// isStaleHook reports whether the live object is a hook of r.Release that Helm does not delete before the hook's next
// run.
func isStaleHook(r *Rejection) bool {
	const deletePolicyKey = "helm.sh/hook-delete-policy"
	annotations := r.Live.GetAnnotations()
	labels := r.Live.GetLabels()
	deletePolicy := annotations[deletePolicyKey]
	if r.Desired != nil {
		deletePolicy = r.Desired.GetAnnotations()[deletePolicyKey]
	}
	owner := model.Key{
		Namespace: labels["helm.toolkit.fluxcd.io/namespace"],
		Name:      labels["helm.toolkit.fluxcd.io/name"],
	}
	isBlocking := r.Kind == model.ImmutableField || r.Kind == model.AlreadyExists || r.Kind == model.FailedHook
	isRetained := deletePolicy != "" && !strings.Contains(deletePolicy, "before-hook-creation")
	return isBlocking && isRetained && annotations["helm.sh/hook"] != "" &&
		(owner.Name == "" || owner == r.Release.ID.Key)
}

func isCreatedByFailedAttempt(r *Rejection) bool {
	failed := r.Release.FindFailedRecord()
	return r.Kind == model.FailedHook &&
		(failed == nil || !r.Live.GetCreationTimestamp().Time.Before(failed.CreationTime))
}

// fluxControllerPattern matches the container name, image or component label of a controller that an upgrade needs.
var fluxControllerPattern = regexp.MustCompile(`(^|/)(helm|source)-controller($|[:@])`)

// isRequiredByFlux reports whether deleting r.Object would stop a controller that is required to recreate the object.
func isRequiredByFlux(r *Rejection) bool {
	switch r.Object.Kind {
	case "Job", "Pod", "ConfigMap", "StorageClass", "IngressClass":
		return false
	case model.KindDeployment, model.KindDaemonSet, model.KindStatefulSet:
		return runsFluxController(r.Live)
	default:
		// This covers the Service, the ServiceAccount and the RBAC objects of a self-managed Flux.
		return r.Payload != nil && r.Payload.BuildSummary().HasController
	}
}

func runsFluxController(workload *unstructured.Unstructured) bool {
	names := []string{workload.GetName(), workload.GetLabels()["app.kubernetes.io/component"]}
	var decoded struct {
		Spec struct {
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Object, &decoded) == nil {
		for _, container := range decoded.Spec.Template.Spec.Containers {
			names = append(names, container.Name, container.Image)
		}
	}
	return slices.ContainsFunc(names, fluxControllerPattern.MatchString)
}

// GetReplicas returns spec.replicas of workload, or the default of 1.
func GetReplicas(workload *unstructured.Unstructured) (count int64, isSet bool) {
	count, isSet, _ = unstructured.NestedInt64(workload.Object, "spec", "replicas")
	if !isSet {
		return 1, false
	}
	return count, true
}

// changesReplicas reports whether recreating the workload would lose its live replica count, or delete claims.
func changesReplicas(r *Rejection) bool {
	isScalable := r.Object.Kind == model.KindDeployment || r.Object.Kind == model.KindStatefulSet
	if r.Desired == nil || r.APIVersion != "apps/v1" || !isScalable {
		return false
	}
	liveCount, _ := GetReplicas(r.Live)
	desiredCount, isDeclared := GetReplicas(r.Desired)
	if isDeclared {
		// Every upgrade applies a declared count, but a repair guarantees that claims are retained.
		policy, _, _ := unstructured.NestedString(
			r.Desired.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
		return desiredCount < liveCount && policy == "Delete"
	}
	// An autoscaler restores the count of a Deployment, whose pods are all replaced in any case.
	return desiredCount != liveCount && (r.Object.Kind != model.KindDeployment || liveCount == 0 || !r.HasAutoscaler())
}

package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/model"
)

const (
	kindPod   = "Pod"
	kindClaim = "PersistentVolumeClaim"
	// maxPodsPerWorkload limits the list request, since a DaemonSet can have thousands of pods.
	maxPodsPerWorkload = 200
)

type workload struct {
	Spec struct {
		Selector *metav1.LabelSelector `json:"selector"`
	} `json:"spec"`
	Status struct {
		Conditions model.Conditions `json:"conditions"`
	} `json:"status"`
}

// findRootCause returns the pod or claim error that keeps ref unready. podError.message is empty if the cause is
// unknown.
func (i *Inspector) findRootCause(ctx context.Context, ref model.Ref, raw []byte) podError {
	switch ref.Kind {
	case kindClaim:
		var claim corev1.PersistentVolumeClaim
		if json.Unmarshal(raw, &claim) == nil {
			return podError{message: describeUnboundClaim(&claim)}
		}
	case kindPod:
		var pod corev1.Pod
		if json.Unmarshal(raw, &pod) == nil {
			return i.findMostSeverePodError(ctx, []corev1.Pod{pod})
		}
	case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job":
		var owner workload
		if json.Unmarshal(raw, &owner) != nil {
			return podError{}
		}
		if failure := owner.Status.Conditions.Get("ReplicaFailure"); failure.IsTrue() {
			return podError{message: "its pods cannot be created: " + failure.Message, isPersistent: true}
		}
		pods, err := i.listPods(ctx, ref.Namespace, owner.Spec.Selector)
		cause := i.findMostSeverePodError(ctx, pods)
		cause.listFailed = err != nil
		if progress := owner.Status.Conditions.Get("Progressing"); progress.IsFalse() {
			cause.message = cmp.Or(cause.message, progress.Message)
			cause.isPersistent = true
		}
		return cause
	}
	return podError{}
}

func (i *Inspector) listPods(
	ctx context.Context, namespace string, labels *metav1.LabelSelector,
) ([]corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(labels)
	if err != nil || selector.String() == "" {
		return nil, err
	}
	return listCoreObjects[corev1.Pod](ctx, i.api, model.WatchKey{Kind: kindPod, Namespace: namespace},
		metav1.ListOptions{LabelSelector: selector.String(), Limit: maxPodsPerWorkload})
}

// listCoreObjects lists a kind of the core API group. Kubernetes' types require encoding/json, not its v2.
func listCoreObjects[T any](
	ctx context.Context,
	reader kube.Reader,
	watchKey model.WatchKey,
	options metav1.ListOptions,
) ([]T, error) {
	items, err := reader.List(ctx, "v1", watchKey, options)
	if err != nil {
		return nil, err
	}
	objects := make([]T, len(items))
	for n, item := range items {
		if err := json.Unmarshal(item, &objects[n]); err != nil {
			return nil, fmt.Errorf("cannot decode a %s: %w", watchKey.Kind, err)
		}
	}
	return objects, nil
}

func (i *Inspector) findMostSeverePodError(ctx context.Context, pods []corev1.Pod) podError {
	var worst *corev1.Pod
	var cause podError
	similarCount := 0
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	for n := range pods {
		podErr := findPodError(&pods[n])
		podErr.isPersistent = podErr.severity > 0 && isPersistentError(&pods[n], podErr.severity, i.getCurrentTime())
		switch {
		case podErr.isMoreSevereThan(cause):
			worst = &pods[n]
			cause = podErr
			similarCount = 0
		case podErr.severity == cause.severity:
			similarCount++
		}
	}
	if worst == nil {
		return podError{}
	}
	if cause.severity == severityUnschedulable {
		if claim := i.findUnboundClaim(ctx, worst); claim != "" {
			cause.message = "cannot be scheduled: " + claim
		}
	}
	if similarCount > 0 {
		cause.message = fmt.Sprintf("(and %d more) %s", similarCount, cause.message)
	}
	cause.message = "pod " + worst.Name + " " + cause.message
	return cause
}

// getCurrentTime returns the zero time for a recording, so that no pod exceeds podStartTimeout.
func (i *Inspector) getCurrentTime() time.Time {
	if i.isRecording {
		return time.Time{}
	}
	return i.api.Now()
}

func (i *Inspector) findUnboundClaim(ctx context.Context, pod *corev1.Pod) string {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		ref := model.Ref{Kind: kindClaim, Namespace: pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName}
		if raw, err := i.api.Get(ctx, "v1", ref); err == nil {
			if message := i.findRootCause(ctx, ref, raw).message; message != "" {
				return message
			}
		}
	}
	return ""
}

func describeUnboundClaim(claim *corev1.PersistentVolumeClaim) string {
	switch storageClass := claim.Spec.StorageClassName; {
	case claim.Status.Phase == corev1.ClaimBound:
		return ""
	case storageClass != nil && *storageClass != "":
		return fmt.Sprintf("claim %s is not bound (storage class %s)", claim.Name, *storageClass)
	default:
		return fmt.Sprintf("claim %s is not bound", claim.Name)
	}
}

package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/model"
)

// maxPodsPerGroup bounds PodGroup.Pods, since a DaemonSet can have thousands of pods.
const maxPodsPerGroup = 50

// PodGroup is the pods of one workload, Job or bare Pod.
type PodGroup struct {
	// Pods is sorted by descending severity, and truncated to maxPodsPerGroup. Total is the count before truncation.
	Pods  []Pod
	Total int
	Err   error
}

// HasListError reports whether listing the pods failed. It ignores kube.ErrNotIncluded.
func (g PodGroup) HasListError() bool { return g.Err != nil && !errors.Is(g.Err, kube.ErrNotIncluded) }

// PodListing holds the pods of a release, by owner.
type PodListing struct {
	Groups map[model.Ref]PodGroup
	// ListedCount is the size of the list responses, which include the pods of other releases.
	ListedCount int
}

// HasPods reports whether an object of this kind runs pods, or is one.
func HasPods(kind string) bool {
	kinds := []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "CronJob", "Job", kindPod}
	return slices.Contains(kinds, kind)
}

// ListPods returns a group for each of owners, with one list request for each namespace.
func (i *Inspector) ListPods(ctx context.Context, owners []model.Ref) PodListing {
	listing := PodListing{Groups: map[model.Ref]PodGroup{}}
	ownersByNamespace := map[string][]model.Ref{}
	for _, owner := range owners {
		ownersByNamespace[owner.Namespace] = append(ownersByNamespace[owner.Namespace], owner)
	}
	for namespace, namespaceOwners := range ownersByNamespace {
		podsByOwner, listedCount, err := i.listNamespacePods(ctx, namespace, namespaceOwners)
		listing.ListedCount += listedCount
		for _, owner := range namespaceOwners {
			pods := podsByOwner[owner]
			slices.SortFunc(pods, func(a, b Pod) int {
				return cmp.Or(
					cmp.Compare(b.severity, a.severity),
					b.creationTime.Compare(a.creationTime),
					cmp.Compare(a.Name, b.Name),
				)
			})
			listing.Groups[owner] = PodGroup{
				Pods:  slices.Clone(pods[:min(len(pods), maxPodsPerGroup)]),
				Total: len(pods),
				Err:   err,
			}
		}
	}
	return listing
}

func (i *Inspector) listNamespacePods(
	ctx context.Context,
	namespace string,
	owners []model.Ref,
) (podsByOwner map[model.Ref][]Pod, listedCount int, err error) {
	// ResourceVersion "0" allows a response from the watch cache.
	options := metav1.ListOptions{ResourceVersion: "0"}
	items, err := i.api.List(ctx, "v1", model.WatchKey{Kind: kindPod, Namespace: namespace}, options)
	if errors.Is(err, kube.ErrNotIncluded) {
		return nil, 0, err
	}
	if err != nil {
		return nil, 0, fmt.Errorf("the pods in namespace %s cannot be listed: %s", namespace, formatError(err))
	}
	podsByOwner = map[model.Ref][]Pod{}
	for _, item := range items {
		var metadata metav1.PartialObjectMetadata
		if json.Unmarshal(item, &metadata) != nil {
			continue
		}
		for _, owner := range owners {
			var pod corev1.Pod
			if isPodOwner(owner, &metadata.ObjectMeta) && json.Unmarshal(item, &pod) == nil {
				pod.Namespace = namespace
				podsByOwner[owner] = append(podsByOwner[owner], summarizePod(&pod))
			}
		}
	}
	return podsByOwner, len(items), nil
}

// isPodOwner matches the generated names of intermediate ReplicaSets and Jobs, so that those need not be read.
func isPodOwner(owner model.Ref, pod *metav1.ObjectMeta) bool {
	parent := metav1.GetControllerOfNoCopy(pod)
	switch {
	case owner.Kind == kindPod:
		return owner.Name == pod.Name
	case parent == nil:
		return false
	case owner.Kind == "Deployment":
		return parent.Kind == "ReplicaSet" && parent.Name == owner.Name+"-"+pod.Labels["pod-template-hash"]
	case owner.Kind == "CronJob":
		suffix, hasPrefix := strings.CutPrefix(parent.Name, owner.Name+"-")
		return parent.Kind == "Job" && hasPrefix && strings.Trim(suffix, "0123456789") == ""
	default:
		return parent.Kind == owner.Kind && parent.Name == owner.Name
	}
}

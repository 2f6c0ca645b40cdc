package e2e

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hrtop/e2e/cluster"
)

// inventoryObject contains the fields that indicate a pending deletion by a controller.
type inventoryObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ Replicas int }
	Status            struct {
		ObservedGeneration      int64
		Replicas, ReadyReplicas int
	}
}

// inventory maps each Ref of one test bed to its object.
type inventory map[cluster.Ref]inventoryObject

// dataKinds are the kinds whose deletion loses data.
var dataKinds = []cluster.Kind{cluster.Claim, cluster.Namespace, cluster.Secret, cluster.HelmRelease}

var inventoryKinds = slices.Concat(dataKinds, []cluster.Kind{
	cluster.ConfigMap, cluster.Service, cluster.Deployment, cluster.StatefulSet, cluster.Pod,
})

func (b *testBed) listInventory() inventory {
	b.t.Helper()
	objects := inventory{}
	for _, kind := range inventoryKinds {
		namespace, selector := b.namespace, "!owner" // Helm's records and their copies have the owner label.
		if kind == cluster.Namespace {
			namespace, selector = "", ownerNamespaceLabel+"="+b.namespace
		}
		items, err := b.cluster.List[inventoryObject](b.ctx, kind, namespace, selector)
		b.requireNoError(err)
		for _, item := range items {
			objects[kind.Ref(namespace, item.Name)] = item
		}
	}
	return objects
}

// waitForStableInventory returns the inventory once no deletion, scaling or garbage collection is in progress.
func (b *testBed) waitForStableInventory() (objects inventory) {
	b.t.Helper()
	b.waitUntil(func() error {
		objects = b.listInventory()
		return objects.checkStability()
	})
	return objects
}

func (objects inventory) checkStability() error {
	liveUIDs := map[types.UID]bool{}
	podCounts := map[types.UID]int{}
	for ref, object := range objects {
		liveUIDs[object.UID] = true
		if owner := metav1.GetControllerOf(&object); owner != nil && ref.Kind == cluster.Pod {
			podCounts[owner.UID]++
		}
	}
	isLive := func(owner metav1.OwnerReference) bool { return liveUIDs[owner.UID] }
	for ref, object := range objects {
		owners := object.OwnerReferences
		switch {
		case object.DeletionTimestamp != nil:
			return fmt.Errorf("%s is terminating", ref)
		case ref.Kind == cluster.StatefulSet && podCounts[object.UID] != object.Spec.Replicas:
			return fmt.Errorf("%s has %d of %d pods", ref, podCounts[object.UID], object.Spec.Replicas)
		case slices.Contains(dataKinds, ref.Kind) && len(owners) > 0 && !slices.ContainsFunc(owners, isLive):
			return fmt.Errorf("%s has no live owner, so its garbage collection is pending", ref)
		}
	}
	return nil
}

// findDeletedObjects returns the objects that are absent from after, or have another UID in after. Pods and stateless
// hooks are omitted, since both are recreated routinely.
func (objects inventory) findDeletedObjects(after inventory) (deletedRefs []cluster.Ref) {
	for ref, object := range objects {
		isDisposableHook := object.Annotations["helm.sh/hook"] != "" && !slices.Contains(dataKinds, ref.Kind)
		if ref.Kind != cluster.Pod && !isDisposableHook && after[ref].UID != object.UID {
			deletedRefs = append(deletedRefs, ref)
		}
	}
	return deletedRefs
}

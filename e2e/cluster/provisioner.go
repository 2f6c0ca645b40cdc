package cluster

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

// AutoBindStorageClass is the storage class whose claims become Bound. Claims of any other class stay Pending.
const AutoBindStorageClass = "auto-bind"

// startProvisioner runs a fake volume provisioner. It only writes a claim's status, which Helm's wait reads.
func (c *Cluster) startProvisioner() error {
	config := c.newAdminConfig()
	config.UserAgent = "provisioner"
	client, err := coreclient.NewForConfig(config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var worker sync.WaitGroup
	worker.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) { bindClaims(ctx, client) }, time.Second)
	})
	c.addCleanup(func() error {
		cancel()
		worker.Wait()
		return nil
	})
	return nil
}

// bindClaims returns when its watch ends. The next watch replays every claim.
func bindClaims(ctx context.Context, client coreclient.CoreV1Interface) {
	watcher, err := client.PersistentVolumeClaims("").Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		claim, ok := event.Object.(*corev1.PersistentVolumeClaim)
		if !ok {
			return
		}
		class := claim.Spec.StorageClassName
		if class == nil || *class != AutoBindStorageClass || claim.Status.Phase == corev1.ClaimBound {
			continue
		}
		claim.Status.Phase = corev1.ClaimBound
		claim.Status.Capacity = claim.Spec.Resources.Requests
		// After a conflict or a deletion, the watch delivers the newer state.
		_, _ = client.PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	}
}

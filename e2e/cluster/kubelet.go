package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
)

const kubeletWorkerCount = 4

// kubelet fakes the scheduler and one node's kubelet. It runs no containers, and writes the status that each Behaviour
// implies.
type kubelet struct {
	client        coreclient.CoreV1Interface
	eventRecorder record.EventRecorder
	queue         workqueue.TypedRateLimitingInterface[Ref]
	overrides     *behaviourOverrides
	logs          *logStore
	// forwarder is nil until source-controller runs.
	forwarder atomic.Pointer[storageForwarder]

	mu   sync.Mutex
	pods map[Ref]*corev1.Pod
}

func (c *Cluster) startKubelet(ctx context.Context) error {
	config := c.newAdminConfig()
	// The API server takes the field manager's name from the user agent.
	config.UserAgent, config.ContentType = "kubelet", runtime.ContentTypeProtobuf
	client, err := coreclient.NewForConfig(config)
	if err != nil {
		return err
	}
	runCtx, cancel := context.WithCancel(context.Background())
	broadcaster := record.NewBroadcaster(record.WithContext(runCtx))
	broadcaster.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: client.Events("")})
	k := &kubelet{
		client:        client,
		eventRecorder: broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "kubelet", Host: NodeName}),
		queue: workqueue.NewTypedRateLimitingQueue(
			workqueue.NewTypedItemExponentialFailureRateLimiter[Ref](20*time.Millisecond, 2*time.Second),
		),
		overrides: newBehaviourOverrides(),
		logs:      newLogStore(),
		pods:      map[Ref]*corev1.Pod{},
	}
	var workers sync.WaitGroup
	c.addCleanup(func() error {
		cancel()
		k.queue.ShutDown()
		workers.Wait()
		return nil
	})
	port, err := c.startTLSServer(k.newServeMux())
	if err != nil {
		return err
	}
	if err := k.registerNode(ctx, port); err != nil {
		return err
	}
	workers.Go(func() { wait.UntilWithContext(runCtx, k.watchPods, time.Second) })
	for range kubeletWorkerCount {
		workers.Go(func() { k.runWorker(runCtx) })
	}
	c.kubelet = k
	return nil
}

// watchPods returns on any error; the next watch replays every pod. An informer would log each API server restart to
// the sandbox's terminal.
func (k *kubelet) watchPods(ctx context.Context) {
	watcher, err := k.client.Pods("").Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			return
		}
		ref := Pod.Ref(pod.Namespace, pod.Name)
		k.mu.Lock()
		k.pods[ref] = pod
		if event.Type == watch.Deleted {
			delete(k.pods, ref)
		}
		k.mu.Unlock()
		k.queue.Add(ref)
		k.logs.notifyFollowers(pod.Namespace)
	}
}

// getPod returns the cached pod, or nil. The caller must not modify the pod.
func (k *kubelet) getPod(ref Ref) *corev1.Pod {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.pods[ref]
}

// requeuePods requeues the pods of namespace after an override has changed.
func (k *kubelet) requeuePods(namespace string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for ref := range k.pods {
		if ref.Namespace == namespace {
			k.queue.Add(ref)
		}
	}
}

func (k *kubelet) runWorker(ctx context.Context) {
	for {
		ref, isShutDown := k.queue.Get()
		if isShutDown {
			return
		}
		if err := k.syncPod(ctx, ref); err != nil && !apierrors.IsNotFound(err) {
			k.queue.AddRateLimited(ref)
		} else {
			k.queue.Forget(ref)
		}
		k.queue.Done(ref)
	}
}

// syncPod performs one state transition. The resulting watch event triggers the next.
func (k *kubelet) syncPod(ctx context.Context, ref Ref) error {
	pod := k.getPod(ref)
	switch {
	case pod == nil:
		return nil
	case pod.DeletionTimestamp != nil:
		return k.finishDeletion(ctx, pod)
	case pod.Spec.NodeName == "":
		return k.client.Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
			Name: pod.Name, UID: pod.UID,
			Target: corev1.ObjectReference{Kind: "Node", Name: NodeName},
		}, metav1.CreateOptions{FieldManager: "kube-scheduler"})
	case isTerminated(pod):
		return nil
	}

	step := advancePod(pod, k.overrides.getForPod(pod), time.Now())
	if !step.nextChangeTime.IsZero() {
		k.queue.AddAfter(ref, time.Until(step.nextChangeTime))
	}
	if equality.Semantic.DeepEqual(pod.Status, step.pod.Status) {
		return nil
	}
	if _, err := k.client.Pods(pod.Namespace).UpdateStatus(ctx, step.pod, metav1.UpdateOptions{}); err != nil {
		return err
	}
	for _, event := range step.events {
		k.eventRecorder.Event(&event.InvolvedObject, event.Type, event.Reason, event.Message)
	}
	return nil
}

func (k *kubelet) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	pods := k.client.Pods(pod.Namespace)
	var err error
	// The Job controller may keep its finalizer until the pod has terminated.
	if len(pod.Finalizers) > 0 && !isTerminated(pod) {
		failedPod := pod.DeepCopy()
		failedPod.Status.Phase = corev1.PodFailed
		_, err = pods.UpdateStatus(ctx, failedPod, metav1.UpdateOptions{})
	}
	options := metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID},
	}
	return errors.Join(err, pods.Delete(ctx, pod.Name, options))
}

func isTerminated(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

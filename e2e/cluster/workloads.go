package cluster

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// SetNamespaceBehaviour sets the behavior of a namespace's current and future pods, overriding image tags and earlier
// SetWorkloadBehaviour calls. It does not wait, and does not affect terminated pods.
func (c *Cluster) SetNamespaceBehaviour(namespace string, behaviour Behaviour) {
	c.kubelet.overrides.setNamespace(namespace, behaviour)
	c.kubelet.requeuePods(namespace)
}

// SetWorkloadBehaviour is SetNamespaceBehaviour for one Deployment, StatefulSet, DaemonSet, Job or bare Pod, which need
// not exist yet.
func (c *Cluster) SetWorkloadBehaviour(workload Ref, behaviour Behaviour) {
	c.kubelet.overrides.setWorkload(workload, behaviour)
	c.kubelet.requeuePods(workload.Namespace)
}

// CompleteRollout sets a Deployment's current and future pods to Run. If the Deployment exists, it waits for the
// rollout to complete.
func (c *Cluster) CompleteRollout(ctx context.Context, ref Ref) error {
	c.SetWorkloadBehaviour(ref, Run)
	return WaitUntil(ctx, func() error {
		d, err := c.Get[appsv1.Deployment](ctx, ref)
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err == nil && !isRolledOut(d) {
			err = fmt.Errorf("%s has not rolled out: %s", ref, toInlineJSON(d.Status))
		}
		return err
	})
}

func isRolledOut(d appsv1.Deployment) bool {
	desiredReplicas, status := *d.Spec.Replicas, d.Status
	return status.ObservedGeneration == d.Generation && status.Replicas == desiredReplicas &&
		status.UpdatedReplicas == desiredReplicas && status.AvailableReplicas == desiredReplicas
}

// WaitForAvailable waits until a Deployment's Available condition equals isAvailable.
func (c *Cluster) WaitForAvailable(ctx context.Context, ref Ref, isAvailable bool) error {
	return WaitUntil(ctx, func() error {
		d, err := c.Get[appsv1.Deployment](ctx, ref)
		if err == nil && !slices.ContainsFunc(d.Status.Conditions, func(condition appsv1.DeploymentCondition) bool {
			return condition.Type == appsv1.DeploymentAvailable &&
				(condition.Status == corev1.ConditionTrue) == isAvailable
		}) {
			err = fmt.Errorf("%s: expected Available=%t, status is %s", ref, isAvailable, toInlineJSON(d.Status))
		}
		return err
	})
}

// FinishJob makes a Job's pod succeed, and waits until the Job is complete or deleted. A later Job of that name is
// unaffected.
func (c *Cluster) FinishJob(ctx context.Context, ref Ref) error {
	job, err := c.Get[batchv1.Job](ctx, ref)
	if err != nil {
		return err
	}
	c.kubelet.overrides.setJob(job.UID, Run)
	c.kubelet.requeuePods(ref.Namespace)
	return WaitUntil(ctx, func() error {
		current, err := c.Get[batchv1.Job](ctx, ref)
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err == nil && current.UID == job.UID && current.Status.CompletionTime == nil {
			err = fmt.Errorf("%s is not complete: %s", ref, toInlineJSON(current.Status))
		}
		return err
	})
}

// WaitForPods waits until workload has pods that all satisfy condition, and returns them sorted by name.
func (c *Cluster) WaitForPods(
	ctx context.Context, workload Ref, condition func(corev1.Pod) bool,
) (pods []corev1.Pod, err error) {
	err = WaitUntil(ctx, func() (err error) {
		if pods, err = c.List[corev1.Pod](ctx, Pod, workload.Namespace, ""); err != nil {
			return err
		}
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return getWorkloadRef(&pod) != workload })
		if len(pods) == 0 {
			return fmt.Errorf("%s has no pods", workload)
		}
		for _, pod := range pods {
			if !condition(pod) {
				return fmt.Errorf("pod %s: %s", pod.Name, toInlineJSON(pod.Status))
			}
		}
		return nil
	})
	return pods, err
}

// IsPodReady matches a pod that is Ready.
func IsPodReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// HasWaitingReason matches a pod with a container whose state.waiting.reason equals reason, such as CrashLoopBackOff.
func HasWaitingReason(reason string) func(corev1.Pod) bool {
	return func(pod corev1.Pod) bool {
		statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
		return slices.ContainsFunc(statuses, func(c corev1.ContainerStatus) bool {
			return c.State.Waiting != nil && c.State.Waiting.Reason == reason
		})
	}
}

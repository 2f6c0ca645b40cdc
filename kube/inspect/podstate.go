package inspect

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/model"
)

// Pod is the summarized status of one pod.
type Pod struct {
	model.Key
	Health model.Health
	// State is the STATUS column of kubectl get pods.
	State                                    string
	ReadyCount, ContainerCount, RestartCount int
	// Containers includes the init containers, and is sorted by descending severity.
	Containers []Container

	severity     severity
	creationTime time.Time
}

// Container is one container of a pod.
type Container struct {
	Name   string
	IsInit bool
	// HasCrashed is true if the log of the previous instance contains the crash.
	HasCrashed bool

	severity severity
}

func summarizePod(pod *corev1.Pod) Pod {
	p := Pod{
		Namespace: pod.Namespace, Name: pod.Name, Health: model.Healthy,
		State:    cmp.Or(pod.Status.Reason, string(pod.Status.Phase), string(corev1.PodPending)),
		severity: findPodError(pod).severity, creationTime: pod.CreationTimestamp.Time,
	}
	for n, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		status := findContainerStatus(pod, spec.Name)
		isInit := n < len(pod.Spec.InitContainers)
		// A sidecar is an init container that keeps running.
		if !isInit || spec.RestartPolicy != nil {
			p.ContainerCount++
			if status.Ready {
				p.ReadyCount++
			}
		}
		p.RestartCount += int(status.RestartCount)
		p.Containers = append(p.Containers, summarizeContainer(&status, isInit))
	}
	p.sortContainers(pod.Annotations["kubectl.kubernetes.io/default-container"])
	if len(p.Containers) > 0 && p.Containers[0].severity > 0 && pod.Status.Reason == "" {
		state := formatContainerState(findContainerStatus(pod, p.Containers[0].Name).State)
		if state != "" && p.Containers[0].IsInit {
			p.State = "Init:" + state
		} else if state != "" {
			p.State = state
		}
	}
	switch {
	case pod.DeletionTimestamp != nil:
		p.Health = model.Terminating
		p.State = "Terminating"
		p.severity = -1
	case pod.Status.Phase == corev1.PodSucceeded:
		p.State = "Completed"
	case p.severity >= severityCrashing:
		p.Health = model.HealthFailed
	case p.severity > 0 || pod.Status.Phase != corev1.PodRunning:
		p.Health = model.Progressing
	}
	parent := metav1.GetControllerOfNoCopy(pod)
	if pod.Status.Phase == corev1.PodFailed && parent != nil && parent.Kind != "Job" {
		p.severity = -1 // An evicted pod sorts after its replacement.
	}
	return p
}

// sortContainers keeps the start order among failing containers, since the first one blocks the others.
func (p *Pod) sortContainers(defaultContainer string) {
	getSortRank := func(c Container) int {
		switch {
		case c.severity > 0 && c.IsInit:
			return 0
		case c.Name == defaultContainer:
			return 1
		case !c.IsInit:
			return 2
		default:
			return 3
		}
	}
	slices.SortStableFunc(p.Containers, func(a, b Container) int {
		return cmp.Or(cmp.Compare(b.severity, a.severity), cmp.Compare(getSortRank(a), getSortRank(b)))
	})
}

func summarizeContainer(status *corev1.ContainerStatus, isInit bool) Container {
	c := Container{Name: status.Name, IsInit: isInit, severity: findContainerError(status).severity}
	terminated := status.State.Terminated
	lastTermination := status.LastTerminationState.Terminated
	if c.severity == 0 && !status.Ready && terminated == nil {
		c.severity = severityNotReady
	}
	c.HasCrashed = !status.Ready && terminated == nil && lastTermination != nil &&
		(lastTermination.ExitCode != 0 || status.State.Waiting != nil)
	return c
}

// findContainerStatus returns an empty status for a container that the kubelet has not reported.
func findContainerStatus(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{Name: container}
}

func formatContainerState(state corev1.ContainerState) string {
	switch {
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil:
		return cmp.Or(state.Terminated.Reason, "Error")
	case state.Running != nil:
		return "Running"
	default:
		return ""
	}
}

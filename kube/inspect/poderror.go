package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hrtop/model"

	corev1 "k8s.io/api/core/v1"
)

// severity orders pod errors from the least to the most specific.
type severity int

const (
	severityNotReady severity = iota + 1
	severityUnschedulable
	severityCrashing
	severityCannotStart
)

// podError describes why a pod is not ready. message completes "pod NAME …". The zero value means no error.
type podError struct {
	severity severity
	message  string
	// isPersistent is false for a normal transient state of a rollout or a scale-up.
	isPersistent bool
	// isInitializing is true if an init container has not completed.
	isInitializing bool
	// listFailed is true if the pods could not be listed.
	listFailed bool
}

// isMoreSevereThan ranks a persistent error above a transient one, and then by severity.
func (e podError) isMoreSevereThan(other podError) bool {
	if e.isPersistent != other.isPersistent {
		return e.isPersistent
	}
	return e.severity > other.severity
}

// podStartTimeout is the time for a pod to be scheduled and become ready. It equals a Deployment's default
// progressDeadlineSeconds.
const podStartTimeout = 10 * time.Minute

func isPersistentError(pod *corev1.Pod, worst severity, now time.Time) bool {
	if pod.Status.Phase == corev1.PodFailed {
		return false // An evicted pod is retained after it has been replaced.
	}
	if worst >= severityCrashing {
		return true
	}
	since := pod.CreationTimestamp.Time
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			since = model.MaxTime(since, condition.LastTransitionTime.Time)
		}
	}
	// If Ready changed after all containers started, the pod has been ready before.
	statuses := pod.Status.ContainerStatuses
	wasReady := len(statuses) > 0 && !slices.ContainsFunc(statuses, func(container corev1.ContainerStatus) bool {
		return container.State.Running == nil || !since.After(container.State.Running.StartedAt.Add(time.Second))
	})
	return wasReady || now.Sub(since) > podStartTimeout
}

func findPodError(pod *corev1.Pod) podError {
	if pod.Status.Phase == corev1.PodSucceeded || pod.DeletionTimestamp != nil {
		return podError{}
	}
	var worst podError
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if containerErr := findContainerError(&container); containerErr.severity > worst.severity {
			worst = containerErr
		}
	}
	if i := slices.IndexFunc(pod.Status.InitContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Terminated == nil || c.State.Terminated.ExitCode != 0
	}); i >= 0 && pod.Status.Phase == corev1.PodPending {
		initContainer := pod.Status.InitContainerStatuses[i]
		if worst.severity == 0 && initContainer.State.Running != nil {
			worst = podError{severity: severityNotReady, message: "waits in init container " + initContainer.Name}
		}
		worst.isInitializing = worst.severity == severityNotReady || worst.severity == severityCrashing
	}
	if worst.severity > 0 {
		return worst
	}
	if pod.Status.Phase == corev1.PodFailed {
		return podError{
			severity: severityCrashing,
			message:  formatWithReason("failed", pod.Status.Reason, pod.Status.Message),
		}
	}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse:
			message := formatWithReason("cannot be scheduled", condition.Reason, condition.Message)
			return podError{severity: severityUnschedulable, message: message}
		case condition.Type == corev1.PodReady && condition.Status != corev1.ConditionTrue:
			worst = podError{
				severity: severityNotReady,
				message:  formatWithReason("is not ready", "", condition.Message),
			}
		}
	}
	if worst.severity == 0 && pod.Status.Phase == corev1.PodPending {
		return podError{severity: severityNotReady, message: "is pending"}
	}
	return worst
}

func findContainerError(container *corev1.ContainerStatus) podError {
	if terminated := container.State.Terminated; terminated != nil && terminated.ExitCode != 0 {
		return podError{severity: severityCrashing, message: "failed: " + formatExit(container.Name, terminated)}
	}
	waitingState := container.State.Waiting
	lastTermination := container.LastTerminationState.Terminated
	hasCrashed := lastTermination != nil && lastTermination.ExitCode != 0
	switch {
	case container.State.Running != nil && !container.Ready && container.RestartCount > 1 && hasCrashed:
		// The container is running between two crashes.
		detail := formatExit(container.Name, lastTermination) + ", " + formatRestartCount(container)
		return podError{severity: severityCrashing, message: "keeps restarting: " + detail}
	case waitingState == nil || waitingState.Reason == "ContainerCreating" || waitingState.Reason == "PodInitializing":
		return podError{}
	case strings.Contains(waitingState.Reason, "Image"):
		message := formatWithReason("cannot pull image "+container.Image, waitingState.Reason, "")
		return podError{severity: severityCannotStart, message: message}
	case waitingState.Reason == "CrashLoopBackOff":
		detail := "container " + container.Name + ", " + formatRestartCount(container)
		if lastTermination != nil {
			detail = formatExit(container.Name, lastTermination) + ", " + formatRestartCount(container)
		}
		return podError{
			severity: severityCrashing,
			message:  formatWithReason("is in a crash loop", waitingState.Reason, detail),
		}
	default:
		message := formatWithReason("cannot start container "+container.Name, waitingState.Reason, waitingState.Message)
		return podError{severity: severityCannotStart, message: message}
	}
}

func formatRestartCount(container *corev1.ContainerStatus) string {
	if container.RestartCount == 1 {
		return "1 restart"
	}
	return fmt.Sprintf("%d restarts", container.RestartCount)
}

func formatExit(container string, terminated *corev1.ContainerStateTerminated) string {
	exitReason := cmp.Or(terminated.Reason, "Error")
	return fmt.Sprintf("container %s exited with %d (%s)", container, terminated.ExitCode, exitReason)
}

func formatWithReason(summary, reason, message string) string {
	if reason != "" {
		summary += " (" + reason + ")"
	}
	if message != "" {
		summary += ": " + message
	}
	return summary
}

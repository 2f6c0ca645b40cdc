package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podStep is a pod's next status, with the events of the transition.
type podStep struct {
	pod    *corev1.Pod
	now    metav1.Time
	events []corev1.Event
	// nextChangeTime is the time of the next timer-driven status change, or zero.
	nextChangeTime time.Time
}

// advancePod derives the next status from the pod's current status, so the kubelet is stateless.
func advancePod(pod *corev1.Pod, override Behaviour, now time.Time) *podStep {
	s := &podStep{pod: pod.DeepCopy(), now: metav1.NewTime(now).Rfc3339Copy()}
	status := &s.pod.Status
	status.ObservedGeneration = pod.Generation
	status.StartTime = cmp.Or(status.StartTime, &s.now)

	// An override applies to the main containers, so the init containers succeed.
	initOverride := override
	if override != ByTag {
		initOverride = Run
	}
	var incompleteNames, unreadyNames []string
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, spec := range pod.Spec.InitContainers {
		c := s.newContainerStep(spec, "initContainers", pod.Status.InitContainerStatuses)
		// An init container with a restartPolicy is a sidecar, which keeps running.
		c.runsToCompletion = spec.RestartPolicy == nil
		c.advanceState(initOverride, len(incompleteNames) > 0)
		c.status.Ready = c.status.Ready || hasSucceeded(c.status)
		if !c.status.Ready {
			incompleteNames = append(incompleteNames, spec.Name)
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, c.status)
	}
	for _, spec := range pod.Spec.Containers {
		c := s.newContainerStep(spec, "containers", pod.Status.ContainerStatuses)
		c.runsToCompletion = pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
		c.advanceState(override, len(incompleteNames) > 0)
		if !c.status.Ready {
			unreadyNames = append(unreadyNames, spec.Name)
		}
		status.ContainerStatuses = append(status.ContainerStatuses, c.status)
	}
	status.Phase = computePhase(status)
	s.setConditions(incompleteNames, unreadyNames)
	return s
}

func computePhase(status *corev1.PodStatus) corev1.PodPhase {
	hasNeverRun := func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.LastTerminationState.Terminated == nil
	}
	switch containers := status.ContainerStatuses; {
	case slices.ContainsFunc(status.InitContainerStatuses, hasFailed):
		return corev1.PodFailed
	case slices.ContainsFunc(containers, hasNeverRun):
		return corev1.PodPending
	case slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }):
		return corev1.PodRunning
	case slices.ContainsFunc(containers, hasFailed):
		return corev1.PodFailed
	default:
		return corev1.PodSucceeded
	}
}

func hasSucceeded(c corev1.ContainerStatus) bool {
	return c.State.Terminated != nil && c.State.Terminated.ExitCode == 0
}

func hasFailed(c corev1.ContainerStatus) bool { return c.State.Terminated != nil && !hasSucceeded(c) }

func (s *podStep) setConditions(incompleteNames, unreadyNames []string) {
	initializedCondition := corev1.PodCondition{Status: corev1.ConditionTrue}
	if len(incompleteNames) > 0 {
		initializedCondition = newFalseCondition(
			"ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %s", incompleteNames),
		)
	}
	readyCondition := corev1.PodCondition{Status: corev1.ConditionTrue}
	switch {
	case s.pod.Status.Phase == corev1.PodSucceeded:
		readyCondition = newFalseCondition("PodCompleted", "")
	case s.pod.Status.Phase == corev1.PodFailed:
		readyCondition = newFalseCondition("PodFailed", "")
	case len(unreadyNames) > 0:
		readyCondition = newFalseCondition(
			"ContainersNotReady", fmt.Sprintf("containers with unready status: %s", unreadyNames),
		)
	}
	s.setCondition(corev1.PodScheduled, corev1.PodCondition{Status: corev1.ConditionTrue})
	s.setCondition(corev1.PodInitialized, initializedCondition)
	s.setCondition(corev1.ContainersReady, readyCondition)
	s.setCondition(corev1.PodReady, readyCondition)
}

func newFalseCondition(reason, message string) corev1.PodCondition {
	return corev1.PodCondition{Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

func (s *podStep) setCondition(conditionType corev1.PodConditionType, condition corev1.PodCondition) {
	condition.Type, condition.LastTransitionTime = conditionType, s.now
	conditions := s.pod.Status.Conditions
	i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == conditionType })
	if i < 0 {
		s.pod.Status.Conditions = append(conditions, condition)
		return
	}
	if conditions[i].Status == condition.Status {
		condition.LastTransitionTime = conditions[i].LastTransitionTime
	}
	conditions[i] = condition
}

// checkDeadline reports whether deadline has passed. If not, it schedules a step for the deadline.
func (s *podStep) checkDeadline(deadline time.Time) bool {
	if !s.now.Time.Before(deadline) {
		return true
	}
	if s.nextChangeTime.IsZero() || deadline.Before(s.nextChangeTime) {
		s.nextChangeTime = deadline
	}
	return false
}

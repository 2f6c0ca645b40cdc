package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	slowStartDelay = 3 * time.Second
	initialBackOff = 10 * time.Second
	maxBackOff     = 5 * time.Minute

	errImagePull     = "ErrImagePull"
	imagePullBackOff = "ImagePullBackOff"
	crashLoopBackOff = "CrashLoopBackOff"
)

// containerStep computes one container's part of a podStep. Its reasons and messages match a real kubelet's.
type containerStep struct {
	step      *podStep
	spec      corev1.Container
	fieldPath string
	status    corev1.ContainerStatus
	// runsToCompletion is true for a container that is expected to exit, such as an init or Job container.
	runsToCompletion bool
}

func (s *podStep) newContainerStep(
	spec corev1.Container, field string, previousStatuses []corev1.ContainerStatus,
) *containerStep {
	c := &containerStep{step: s, spec: spec, fieldPath: fmt.Sprintf("spec.%s{%s}", field, spec.Name)}
	if status, found := findContainerStatus(previousStatuses, spec.Name); found {
		c.status = *status.DeepCopy()
	}
	c.status.Name, c.status.Image = spec.Name, spec.Image
	return c
}

func findContainerStatus(statuses []corev1.ContainerStatus, name string) (corev1.ContainerStatus, bool) {
	i := slices.IndexFunc(statuses, func(c corev1.ContainerStatus) bool { return c.Name == name })
	if i < 0 {
		return corev1.ContainerStatus{}, false
	}
	return statuses[i], true
}

func (c *containerStep) advanceState(override Behaviour, isInitializing bool) {
	switch behaviour := cmp.Or(override, parseBehaviour(c.spec.Image)); {
	case c.status.State.Terminated != nil:
	case isInitializing:
		c.setWaiting("PodInitializing", "")
	case behaviour == Missing:
		c.simulatePullFailure()
	case behaviour == Crash:
		c.simulateCrash()
	case behaviour == Hang:
		c.simulateHang()
	default:
		c.simulateRun(behaviour == Slow)
	}
	c.status.Started = new(c.status.State.Running != nil)
}

func (c *containerStep) simulateRun(isSlow bool) {
	c.setRunning()
	if isSlow && !c.step.checkDeadline(c.status.State.Running.StartedAt.Add(slowStartDelay)) {
		return
	}
	c.status.Ready = true
	if c.runsToCompletion {
		c.setTerminated(0, "Completed")
	}
}

func (c *containerStep) simulateHang() {
	isNew := c.status.Ready || c.status.State.Running == nil
	c.setRunning()
	c.status.Ready = false
	if isNew && c.spec.ReadinessProbe != nil {
		c.recordEvent(
			corev1.EventTypeWarning, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503",
		)
	}
}

func (c *containerStep) simulateCrash() {
	if c.getWaitingReason() == crashLoopBackOff && !c.step.checkDeadline(c.getRestartTime()) {
		return
	}
	c.setRunning()
	c.setTerminated(1, "Error")
	if c.step.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		return
	}
	// The first restart is immediate. Backoff begins after the second crash.
	c.status.RestartCount = max(c.status.RestartCount, 1)
	c.status.LastTerminationState = c.status.State
	pod := fmt.Sprintf("%s_%s(%s)", c.step.pod.Name, c.step.pod.Namespace, c.step.pod.UID)
	c.setWaiting(
		crashLoopBackOff,
		fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", c.computeBackOff(), c.spec.Name, pod),
	)
	c.recordEvent(
		corev1.EventTypeWarning, "BackOff",
		fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.spec.Name, pod),
	)
}

func (c *containerStep) computeBackOff() time.Duration {
	exponent := min(max(c.status.RestartCount-1, 0), 5)
	return min(initialBackOff<<exponent, maxBackOff)
}

func (c *containerStep) getRestartTime() time.Time {
	return c.status.LastTerminationState.Terminated.FinishedAt.Add(c.computeBackOff())
}

func (c *containerStep) simulatePullFailure() {
	cause := fmt.Sprintf(
		"rpc error: code = NotFound desc = failed to pull and unpack image %q: failed to resolve reference %[1]q: "+
			"%[1]s: not found",
		c.spec.Image,
	)
	switch c.getWaitingReason() {
	case imagePullBackOff:
	case errImagePull:
		backOffMessage := fmt.Sprintf("Back-off pulling image %q", c.spec.Image)
		c.setWaiting(imagePullBackOff, backOffMessage+": "+errImagePull+": "+cause)
		c.recordEvent(corev1.EventTypeNormal, "BackOff", backOffMessage)
		c.recordEvent(corev1.EventTypeWarning, "Failed", "Error: "+imagePullBackOff)
	default:
		c.setWaiting(errImagePull, cause)
		c.recordEvent(corev1.EventTypeNormal, "Pulling", fmt.Sprintf("Pulling image %q", c.spec.Image))
		c.recordEvent(
			corev1.EventTypeWarning, "Failed", fmt.Sprintf("Failed to pull image %q: %s", c.spec.Image, cause),
		)
		c.recordEvent(corev1.EventTypeWarning, "Failed", "Error: "+errImagePull)
	}
}

// setRunning does nothing if the container is already running.
func (c *containerStep) setRunning() {
	if c.status.State.Running != nil {
		return
	}
	if c.status.LastTerminationState.Terminated != nil {
		c.status.RestartCount++
	}
	c.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: c.step.now}}
	c.recordEvent(
		corev1.EventTypeNormal, "Pulled", fmt.Sprintf("Container image %q already present on machine", c.spec.Image),
	)
	c.recordEvent(corev1.EventTypeNormal, "Created", "Created container: "+c.spec.Name)
	c.recordEvent(corev1.EventTypeNormal, "Started", "Started container "+c.spec.Name)
}

func (c *containerStep) setTerminated(code int32, reason string) {
	c.status.Ready = false
	c.status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: reason, StartedAt: c.status.State.Running.StartedAt, FinishedAt: c.step.now,
	}}
}

func (c *containerStep) setWaiting(reason, message string) {
	c.status.Ready = false
	c.status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func (c *containerStep) getWaitingReason() string {
	if c.status.State.Waiting == nil {
		return ""
	}
	return c.status.State.Waiting.Reason
}

func (c *containerStep) recordEvent(eventType, reason, message string) {
	pod := c.step.pod
	c.step.events = append(c.step.events, corev1.Event{
		Type: eventType, Reason: reason, Message: message,
		InvolvedObject: corev1.ObjectReference{
			APIVersion: Pod.Version, Kind: Pod.Name, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID,
			FieldPath: c.fieldPath,
		},
	})
}

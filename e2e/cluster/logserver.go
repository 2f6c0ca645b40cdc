package cluster

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// serveLog does not validate the query parameters, because the API server validates them.
func (k *kubelet) serveLog(w http.ResponseWriter, r *http.Request) {
	pod, container := Pod.Ref(r.PathValue("namespace"), r.PathValue("pod")), r.PathValue("container")
	isSet := func(name string) bool { return r.URL.Query().Get(name) == "true" }
	parseLimit := func(name string) int {
		if n, err := strconv.Atoi(r.URL.Query().Get(name)); err == nil {
			return n
		}
		return math.MaxInt
	}
	status, err := k.getContainerStatus(r, pod, container)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	run, err := selectLoggedRun(pod, status, isSet("previous"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	w.Header().Set("Content-Type", "text/plain")
	defaultLines, remainingBytes := buildDefaultLines(status, run), parseLimit("limitBytes")
	for nextIndex := -1; ; {
		appendedLines, changed := k.logs.readLines(pod, container, isSet("previous"))
		lines := slices.Concat(defaultLines, appendedLines)
		if nextIndex < 0 {
			nextIndex = max(0, len(lines)-parseLimit("tailLines"))
		}
		text := formatLog(lines[nextIndex:], isSet("timestamps"))
		writtenBytes, err := w.Write(text[:min(len(text), remainingBytes)])
		nextIndex, remainingBytes = len(lines), remainingBytes-writtenBytes
		if err != nil || remainingBytes == 0 || !isSet("follow") || run.Running == nil ||
			http.NewResponseController(w).Flush() != nil {
			return
		}
		// A followed log stream ends when the container terminates.
		if currentStatus, err := k.getContainerStatus(r, pod, container); err != nil ||
			currentStatus.State.Running == nil ||
			currentStatus.RestartCount != status.RestartCount {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}

// getContainerStatus reads from the API server, because the watch cache may be older than the client's view.
func (k *kubelet) getContainerStatus(r *http.Request, ref Ref, container string) (corev1.ContainerStatus, error) {
	pod, err := k.client.Pods(ref.Namespace).Get(r.Context(), ref.Name, metav1.GetOptions{})
	if err != nil {
		return corev1.ContainerStatus{}, err
	}
	status, found := findContainerStatus(
		slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), container,
	)
	if !found {
		status = corev1.ContainerStatus{
			Name:  container,
			State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}},
		}
	}
	return status, nil
}

// selectLoggedRun selects the container run whose log is requested. Between restarts the last run is selected, even if
// previous is false.
func selectLoggedRun(pod Ref, status corev1.ContainerStatus, previous bool) (corev1.ContainerState, error) {
	switch {
	case !previous && status.State.Waiting == nil:
		return status.State, nil
	case status.LastTerminationState.Terminated != nil:
		return status.LastTerminationState, nil
	case previous:
		return corev1.ContainerState{}, fmt.Errorf("previous terminated container %q in pod %q not found",
			status.Name, pod.Name)
	}
	reason := status.State.Waiting.Reason
	switch reason {
	case errImagePull:
		reason = "image can't be pulled"
	case imagePullBackOff:
		reason = "trying and failing to pull image"
	}
	return corev1.ContainerState{}, fmt.Errorf("container %q in pod %q is waiting to start: %s",
		status.Name, pod.Name, reason)
}

func buildDefaultLines(status corev1.ContainerStatus, run corev1.ContainerState) []logLine {
	startMessage := fmt.Sprintf("%s: starting %s", status.Name, status.Image)
	if run.Running != nil {
		return []logLine{{timestamp: run.Running.StartedAt.Time, text: startMessage}}
	}
	exitMessage := "done"
	if run.Terminated.ExitCode != 0 {
		exitMessage = "fatal: cannot reach the database: connection refused"
	}
	return []logLine{
		{timestamp: run.Terminated.StartedAt.Time, text: startMessage},
		{timestamp: run.Terminated.FinishedAt.Time, text: status.Name + ": " + exitMessage},
	}
}

func formatLog(lines []logLine, withTimestamps bool) (text []byte) {
	for _, line := range lines {
		if withTimestamps {
			text = fmt.Appendf(text, "%s ", line.timestamp.UTC().Format(time.RFC3339Nano))
		}
		text = fmt.Appendln(text, line.text)
	}
	return text
}

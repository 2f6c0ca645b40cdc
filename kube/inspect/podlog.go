package inspect

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/secret"
)

const (
	// PodLogTail is the tailLines parameter of a container's log request.
	PodLogTail = 2000
	// maxPodLogLineSize is the size in bytes at which a line is truncated.
	maxPodLogLineSize = 16 << 10
)

// LogSource identifies the log of a container's current instance, or of its previous instance if Previous is set.
type LogSource struct {
	Pod       model.Key
	Container string
	Previous  bool
}

// ContainerRun is one instance of a container, from its start to its exit.
type ContainerRun struct {
	podUID    string
	startTime time.Time
	// ExitMessage describes the termination. It is empty while the container is running.
	ExitMessage string
	// Secrets lists the Secrets that the pod references, whose values can appear in the log.
	Secrets []model.Key
}

// IsSameRun reports whether other is the same container instance, ignoring its exit.
func (r ContainerRun) IsSameRun(other ContainerRun) bool {
	return r.podUID == other.podUID && r.startTime.Equal(other.startTime)
}

// PodLogLine is one line of a container's log. Text can contain secrets.
type PodLogLine struct {
	Time time.Time
	Text string
}

// IsRecording reports whether the Inspector reads a recording, which has no logs.
func (i *Inspector) IsRecording() bool { return i.isRecording }

// FindRun returns the container instance that source refers to. The error can contain secrets.
func (i *Inspector) FindRun(ctx context.Context, source LogSource) (ContainerRun, error) {
	var pod corev1.Pod
	raw, err := i.api.Get(ctx, "v1", model.Ref{Kind: kindPod, Key: source.Pod})
	if err == nil {
		err = json.Unmarshal(raw, &pod)
	}
	if apierrors.IsNotFound(err) {
		return ContainerRun{}, fmt.Errorf("pod %s has been deleted, and its log with it", source.Pod.Name)
	}
	if err != nil {
		return ContainerRun{}, fmt.Errorf("pod %s cannot be read: %s", source.Pod.Name, formatError(err))
	}
	status := findContainerStatus(&pod, source.Container)
	state := status.State
	// While a container is waiting to restart, the kubelet serves the log of its last instance.
	if source.Previous || state.Waiting != nil {
		state = status.LastTerminationState
	}
	run := ContainerRun{podUID: string(pod.UID)}
	run.Secrets = secret.ListPodSecrets(record.Document{Kind: kindPod, Key: source.Pod, Text: string(raw)})
	switch {
	case state.Running != nil:
		run.startTime = state.Running.StartedAt.Time
		return run, nil
	case state.Terminated != nil:
		run.startTime = state.Terminated.StartedAt.Time
		run.ExitMessage = formatExit(source.Container, state.Terminated)
		return run, nil
	case source.Previous:
		const format = "container %s has not restarted, so it has no log from before a crash"
		return ContainerRun{}, fmt.Errorf(format, source.Container)
	default:
		const format = "container %s has not started, so it has no log yet: the pod %s"
		return ContainerRun{}, fmt.Errorf(format, source.Container, cmp.Or(findPodError(&pod).message, "is pending"))
	}
}

// FollowPodLog calls emit for each line later than after, until the log ends or ctx is done. It calls onOpen once the
// server accepts the request, since the log can be empty.
func (i *Inspector) FollowPodLog(
	ctx context.Context,
	source LogSource,
	after time.Time,
	onOpen func(),
	emit func(PodLogLine),
) error {
	if i.isRecording {
		return ErrNoLogs
	}
	since := ""
	if !after.IsZero() {
		since = after.UTC().Format(time.RFC3339)
	}
	stream, err := i.api.OpenStream(ctx, kube.ListKnownResources(kindPod)[0].BuildPath(source.Pod)+"/log", "*/*",
		"container", source.Container,
		"previous", strconv.FormatBool(source.Previous), "follow", strconv.FormatBool(!source.Previous),
		"timestamps", "true", "tailLines", strconv.Itoa(PodLogTail), "sinceTime", since)
	if apierrors.IsForbidden(err) {
		const format = "you may not read this log, which takes get on pods/log in namespace %s: %s"
		return fmt.Errorf(format, source.Pod.Namespace, formatError(err))
	}
	if err != nil {
		return fmt.Errorf("the log cannot be read: %s", formatError(err))
	}
	defer func() { _ = stream.Close() }()
	onOpen()
	err = forEachLine(stream, func(text string) {
		if line := parsePodLogLine(text); after.IsZero() || line.Time.After(after) {
			emit(line)
		}
	})
	if err != nil {
		return fmt.Errorf("the log broke off: %s", formatError(err))
	}
	return nil
}

func forEachLine(stream io.Reader, emit func(string)) error {
	reader := bufio.NewReaderSize(stream, maxPodLogLineSize)
	isSkipping := false
	for {
		raw, err := reader.ReadSlice('\n')
		isOverlong := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case isSkipping:
		case isOverlong:
			// The masker cannot match a truncated secret, so the last word is dropped.
			emit(string(raw[:bytes.LastIndexAny(raw, " \t\",")+1]) + "…")
		case err == nil || (errors.Is(err, io.EOF) && len(raw) > 0):
			emit(strings.TrimRight(string(raw), "\r\n"))
		}
		isSkipping = isOverlong
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !isOverlong {
			return err
		}
	}
}

// parsePodLogLine removes the timestamp prefix. The kubelet's own error messages have none.
func parsePodLogLine(text string) PodLogLine {
	prefix, rest, _ := strings.Cut(text, " ")
	if timestamp, err := time.Parse(time.RFC3339Nano, prefix); err == nil {
		return PodLogLine{Time: timestamp, Text: rest}
	}
	return PodLogLine{Text: text}
}

package inspect

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/model"
)

const (
	// controllerLogTail is the number of lines to read from each pod's log, which covers all releases.
	controllerLogTail = "10000"
	// maxLogLineSize is the size in bytes at which a line is skipped.
	maxLogLineSize = 256 << 10
)

// ErrNoLogs is returned for a recording.
var ErrNoLogs = errors.New("logs need a cluster; a file holds none")

// LogLine is one line of helm-controller's log. Message and Error can contain secrets.
type LogLine struct {
	Time                  time.Time
	Level, Message, Error string
}

// FollowLogs calls emit for the controller's log lines about release, from all its pods concurrently. It returns when
// ctx is done or a stream ends, always with an error.
func (i *Inspector) FollowLogs(ctx context.Context, release model.Key, emit func(LogLine)) error {
	if i.isRecording {
		return ErrNoLogs
	}
	pods, err := i.listControllerPods(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, pod := range pods {
		group.Go(func() error {
			err := i.followControllerLog(ctx, &pod, release, emit)
			return fmt.Errorf("the log of pod %s/%s: %s", pod.Namespace, pod.Name, formatError(err))
		})
	}
	return group.Wait()
}

func (i *Inspector) listControllerPods(ctx context.Context) ([]corev1.Pod, error) {
	options := metav1.ListOptions{LabelSelector: "app=helm-controller", ResourceVersion: "0"}
	pods, err := listCoreObjects[corev1.Pod](ctx, i.api, model.WatchKey{Kind: kindPod}, options)
	if apierrors.IsForbidden(err) {
		pods, err = listCoreObjects[corev1.Pod](
			ctx, i.api, model.WatchKey{Kind: kindPod, Namespace: "flux-system"}, options,
		)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list helm-controller's pods: %s", formatError(err))
	}
	if len(pods) == 0 {
		return nil, errors.New("no pod has the label app=helm-controller")
	}
	// The stream of a pod that is not running fails and cancels the others, so such a pod is only the fallback.
	runningPods := slices.DeleteFunc(
		slices.Clone(pods),
		func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning },
	)
	if len(runningPods) == 0 {
		return pods[:1], nil
	}
	return runningPods, nil
}

func (i *Inspector) followControllerLog(
	ctx context.Context,
	pod *corev1.Pod,
	release model.Key,
	emit func(LogLine),
) error {
	container := ""
	if slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == "manager" }) {
		container = "manager"
	}
	path := kube.ListKnownResources(kindPod)[0].BuildPath(model.Key{Namespace: pod.Namespace, Name: pod.Name}) + "/log"
	query := []string{"follow", "true", "tailLines", controllerLogTail, "container", container}
	stream, err := i.api.OpenStream(ctx, path, "*/*", query...)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	reader := bufio.NewReaderSize(stream, maxLogLineSize)
	for {
		// The fragments of an overlong line do not parse, so they are skipped.
		raw, err := reader.ReadSlice('\n')
		if line, ok := parseLogLine(raw, release); ok {
			emit(line)
		}
		switch {
		case errors.Is(err, io.EOF):
			return errors.New("it ended")
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

type logEntry struct {
	model.Key
	Level   string `json:"level"`
	Time    string `json:"ts"`
	Message string `json:"msg"`
	Error   string `json:"error"`
}

// parseLogLine parses zap's JSON encoding, and its console encoding: time, level, message and JSON, separated by tabs.
func parseLogLine(raw []byte, release model.Key) (LogLine, bool) {
	if !bytes.Contains(raw, []byte(release.Name)) {
		return LogLine{}, false
	}
	var entry logEntry
	columns := bytes.Split(raw, []byte("\t"))
	lastIndex := len(columns) - 1
	if json.Unmarshal(columns[lastIndex], &entry, kube.LenientJSON) != nil || entry.Key != release {
		return LogLine{}, false
	}
	if lastIndex >= 3 {
		entry.Time = string(columns[0])
		entry.Level = string(bytes.TrimSpace(columns[1]))
		entry.Message = string(columns[lastIndex-1])
	}
	// A line with an invalid timestamp is kept, with the zero time.
	timestamp, _ := time.Parse(time.RFC3339, entry.Time)
	return LogLine{
		Time:    timestamp.UTC(),
		Level:   cmp.Or(entry.Level, "info"),
		Message: entry.Message,
		Error:   entry.Error,
	}, true
}

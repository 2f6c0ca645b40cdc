package cluster

import (
	"strings"
	"sync"
	"time"
)

// LogSelector selects the container logs of a namespace's current and future pods.
type LogSelector struct {
	Namespace string
	// PodPrefix and Container restrict the selection, if set.
	PodPrefix, Container string
	// Previous selects the log of the container run before the last restart.
	Previous bool
}

// ControllerLog selects the logs of helm-controller's pods.
var ControllerLog = LogSelector{Namespace: FluxNamespace, PodPrefix: ControllerRef("").Name}

// AppendLog appends lines to the logs that selector matches, after each container's default lines.
func (c *Cluster) AppendLog(selector LogSelector, lines ...string) {
	c.kubelet.logs.appendLines(selector, lines)
}

type logLine struct {
	selector  LogSelector
	timestamp time.Time
	text      string
}

type logStore struct {
	mu    sync.Mutex
	lines map[string][]logLine // keyed by namespace
	// changeChannels has a channel for each followed namespace, which is closed when the namespace's logs or pods
	// change.
	changeChannels map[string]chan struct{}
}

func newLogStore() *logStore {
	return &logStore{lines: map[string][]logLine{}, changeChannels: map[string]chan struct{}{}}
}

func (s *logStore) appendLines(selector LogSelector, texts []string) {
	s.mu.Lock()
	for _, text := range texts {
		s.lines[selector.Namespace] = append(s.lines[selector.Namespace], logLine{selector, time.Now(), text})
	}
	s.mu.Unlock()
	s.notifyFollowers(selector.Namespace)
}

func (s *logStore) notifyFollowers(namespace string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if changed := s.changeChannels[namespace]; changed != nil {
		close(changed)
		delete(s.changeChannels, namespace)
	}
}

// readLines returns one container's lines, and a channel that is closed when they may have changed.
func (s *logStore) readLines(pod Ref, container string, previous bool) (lines []logLine, changed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range s.lines[pod.Namespace] {
		selector := line.selector
		if selector.Previous == previous && strings.HasPrefix(pod.Name, selector.PodPrefix) &&
			(selector.Container == "" || selector.Container == container) {
			lines = append(lines, line)
		}
	}
	if s.changeChannels[pod.Namespace] == nil {
		s.changeChannels[pod.Namespace] = make(chan struct{})
	}
	return lines, s.changeChannels[pod.Namespace]
}

package kubetest

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
)

type event struct {
	Type   watch.EventType            `json:"type"`
	Object *unstructured.Unstructured `json:"object"`
}

// CloseWatches ends the open watches, as a restart of the API server does.
func (s *Server) CloseWatches() {
	s.mu.Lock()
	defer s.mu.Unlock()
	broadcastSignal(&s.store.closeSignal)
}

func (s *Server) serveWatch(w http.ResponseWriter, r *request) error {
	var timeout <-chan time.Time
	if seconds, err := strconv.Atoi(r.query.Get("timeoutSeconds")); err == nil {
		timeout = time.After(time.Duration(seconds) * time.Second)
	}
	var events []event
	version, _ := strconv.Atoi(r.query.Get("resourceVersion"))
	if version == 0 {
		var existing []*unstructured.Unstructured
		existing, version = s.listObjects(r)
		for _, object := range existing {
			events = append(events, event{watch.Added, r.projectObject(object)})
		}
	}
	s.mu.Lock()
	closeSignal := s.store.closeSignal
	s.mu.Unlock()

	for ; ; events = nil {
		s.mu.Lock()
		changeSignal := s.store.changeSignal
		for _, c := range s.store.history {
			if c.version > version && c.version <= s.store.getCachedState().version {
				version = c.version
				events = append(events, r.buildEvents(c)...)
			}
		}
		s.mu.Unlock()

		// A write fails only after the client disconnects, which cancels the request's context.
		for _, e := range events {
			_ = json.NewEncoder(w).Encode(e)
		}
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changeSignal:
			continue
		case <-closeSignal:
		case <-timeout:
		case <-r.Context().Done():
		}
		return nil
	}
}

// buildEvents returns the watch events for c. An object that stops matching the selectors is reported as deleted.
func (r *request) buildEvents(c change) []event {
	switch matchedBefore, matchesAfter := r.matchesObject(c.before), r.matchesObject(c.after); {
	case matchedBefore && matchesAfter:
		return []event{{watch.Modified, r.projectObject(c.after)}}
	case matchesAfter:
		return []event{{watch.Added, r.projectObject(c.after)}}
	case matchedBefore:
		lastState := c.before.DeepCopy()
		lastState.SetResourceVersion(strconv.Itoa(c.version))
		return []event{{watch.Deleted, r.projectObject(lastState)}}
	default:
		return nil
	}
}

package kubetest

import (
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/model"
)

// state holds all objects at one resource version. Stored objects are immutable.
type state struct {
	version int
	objects map[model.Ref]*unstructured.Unstructured
}

// change is one write. before is nil for a creation, and after for a deletion.
type change struct {
	version       int
	before, after *unstructured.Unstructured
}

// store is guarded by Server.mu.
type store struct {
	state
	history []change
	// staleCache is the state of the watch cache while it is paused, and otherwise nil.
	staleCache *state
	// changeSignal is closed and replaced when watches may have new events, and closeSignal when watches must end.
	changeSignal, closeSignal chan struct{}
}

func newStore(objects []*unstructured.Unstructured) *store {
	s := &store{
		objects:      map[model.Ref]*unstructured.Unstructured{},
		changeSignal: make(chan struct{}),
		closeSignal:  make(chan struct{}),
	}
	for _, object := range objects {
		version, _ := strconv.Atoi(object.GetResourceVersion())
		s.version = max(s.version, version)
		s.objects[getRef(object)] = object
	}
	return s
}

func getRef(object *unstructured.Unstructured) model.Ref {
	return model.Ref{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// setObject stores object under the next resource version. A nil object deletes ref.
func (s *store) setObject(ref model.Ref, object *unstructured.Unstructured) {
	s.version++
	s.history = append(s.history, change{version: s.version, before: s.objects[ref], after: object})
	if object == nil {
		delete(s.objects, ref)
	} else {
		object.SetResourceVersion(strconv.Itoa(s.version))
		s.objects[ref] = object
	}
	broadcastSignal(&s.changeSignal)
}

func (s *store) getCachedState() *state {
	if s.staleCache != nil {
		return s.staleCache
	}
	return &s.state
}

func broadcastSignal(signal *chan struct{}) {
	close(*signal)
	*signal = make(chan struct{})
}

// PauseWatchCache pauses the watch cache until resume is called. Lists at resourceVersion=0 return the stale state and
// watches send no events, while other reads return the current state.
func (s *Server) PauseWatchCache() (resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store.staleCache = &state{version: s.store.version, objects: maps.Clone(s.store.objects)}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.store.staleCache = nil
		broadcastSignal(&s.store.changeSignal)
	}
}

// Package clusterstate holds the clusters that the screen displays, reads their events and formats their status.
package clusterstate

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/model"
)

// batchInterval is the minimum time between two events, because every message triggers a render.
const batchInterval = 25 * time.Millisecond

// Model is the current clusterset.Set, with the status of each cluster as of the last applied event.
type Model struct {
	*clusterset.Set
	keyMap    *keys.Map
	parentCtx context.Context
	entries   []*entry
	stream    *stream
}

// entry is the displayed state of one cluster.
type entry struct {
	cluster    *clusterset.Cluster
	connection clusterset.Connection
	status     clusterset.Status
	// runningActions counts each action in progress, which delays cluster.Close.
	runningActions sync.WaitGroup
}

// stream is the pull iterator over the events of one Set.
type stream struct {
	ctx    context.Context
	cancel context.CancelFunc
	next   func() (clusterset.Event, error, bool)
	stop   func()
}

// EventMsg carries one event, or the error that ended the stream.
type EventMsg struct {
	clusterset.Event
	// IsInitial means that Changed holds every release of the Set.
	IsInitial bool
	Err       error
	stream    *stream
}

// New returns a Model without clusters. Call SwitchTo before any other method.
func New(ctx context.Context, keyMap *keys.Map) *Model { return &Model{parentCtx: ctx, keyMap: keyMap} }

// Context returns a context that is canceled by the next SwitchTo.
func (m *Model) Context() context.Context { return m.stream.ctx }

// SwitchTo replaces the Set, and returns the contexts whose clusters are in both Sets and the command that reads
// the first event. It closes each other cluster when the actions that retain it have finished.
func (m *Model) SwitchTo(set *clusterset.Set) (keptContexts []string, cmd tea.Cmd) {
	entries := make([]*entry, len(set.Clusters()))
	for _, previous := range m.entries {
		if index := slices.Index(set.Clusters(), previous.cluster); index >= 0 {
			entries[index] = previous
			keptContexts = append(keptContexts, previous.cluster.Name())
			continue
		}
		go func() {
			previous.runningActions.Wait()
			previous.cluster.Close()
		}()
	}
	for i, cluster := range set.Clusters() {
		if entries[i] == nil {
			status := clusterset.Status{Namespaces: cluster.RequestedNamespaces()}
			entries[i] = &entry{cluster: cluster, connection: cluster.DescribeConnection(), status: status}
		}
	}
	if m.stream != nil {
		m.stream.cancel()
	}
	m.Set, m.entries = set, entries
	m.stream = newStream(m.parentCtx, set)
	return keptContexts, m.stream.readEvent(0, true)
}

func newStream(ctx context.Context, set *clusterset.Set) *stream {
	ctx, cancel := context.WithCancel(ctx)
	next, stop := iter.Pull2(set.WatchEvents(ctx))
	return &stream{ctx: ctx, cancel: cancel, next: next, stop: stop}
}

// readEvent returns the command that reads the next event. At most one may run at a time.
func (s *stream) readEvent(delay time.Duration, isInitial bool) tea.Cmd {
	return func() tea.Msg {
		time.Sleep(delay)
		event, err, _ := s.next()
		return EventMsg{Event: event, IsInitial: isInitial, Err: err, stream: s}
	}
}

// ApplyEvent stores the statuses of msg, and returns the command that reads the next event.
// It returns nil if msg ends its stream or belongs to a previous Set. Such a msg must be discarded.
func (m *Model) ApplyEvent(msg EventMsg) tea.Cmd {
	if msg.stream != m.stream || msg.Err != nil {
		msg.stream.stop()
		return nil
	}
	for i, status := range msg.Statuses {
		m.entries[i].status = status
	}
	return m.stream.readEvent(batchInterval, false)
}

// RetainClusters keeps the clusters of ids open, even after SwitchTo, until the returned function is called.
func (m *Model) RetainClusters(ids []model.ID) (release func()) {
	retained := m.filterEntries(func(e *entry) bool { return e.hasAnyRelease(ids) })
	for _, e := range retained {
		e.runningActions.Add(1)
	}
	return func() {
		for _, e := range retained {
			e.runningActions.Done()
		}
	}
}

// GetStatus returns the displayed status of a context, or the zero Status if it is not open.
func (m *Model) GetStatus(contextName string) clusterset.Status {
	for _, e := range m.entries {
		if e.cluster.Name() == contextName {
			return e.status
		}
	}
	return clusterset.Status{}
}

// IsStale reports whether several contexts are open and contextName has a connection error.
func (m *Model) IsStale(contextName string) bool {
	return m.IsMultiCluster() && m.GetStatus(contextName).Err != nil
}

// ListFailedContexts returns the contexts that have a connection error.
func (m *Model) ListFailedContexts() (contexts []string) {
	for _, e := range m.filterEntries((*entry).hasFailed) {
		contexts = append(contexts, e.cluster.Name())
	}
	return contexts
}

// IsAnyLoading reports whether a cluster has neither loaded nor failed.
func (m *Model) IsAnyLoading() bool { return slices.ContainsFunc(m.entries, (*entry).isLoading) }

// IsAnyLoaded reports whether a cluster has completed its initial lists.
func (m *Model) IsAnyLoaded() bool { return slices.ContainsFunc(m.entries, (*entry).isLoaded) }

// Now returns the time of the first loaded cluster, so that all rows use one clock.
func (m *Model) Now() time.Time {
	return m.entries[max(0, slices.IndexFunc(m.entries, (*entry).isLoaded))].cluster.Now()
}

func (m *Model) filterEntries(shouldKeep func(*entry) bool) []*entry {
	return slices.DeleteFunc(slices.Clone(m.entries), func(e *entry) bool { return !shouldKeep(e) })
}

func (e *entry) hasFailed() bool { return e.status.Err != nil }
func (e *entry) isLoaded() bool  { return e.status.Loaded }
func (e *entry) isLoading() bool { return !e.isLoaded() && !e.hasFailed() }

func (e *entry) hasAnyRelease(ids []model.ID) bool {
	return slices.ContainsFunc(ids, func(id model.ID) bool { return id.Context == e.cluster.Name() })
}

package detail

import (
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/inspect"
)

// maxLogLines limits the buffered controller log. The oldest lines are evicted first.
const maxLogLines = 2000

func readEvents(m *Model) tea.Cmd {
	state, release := m.state, m.release
	return func() tea.Msg {
		events, err := m.options.Inspector.ListEvents(state.ctx, release)
		return resultMsg{state, func(m *Model) tea.Cmd {
			state.events = events
			state.streamErr = err
			state.isReady = true
			m.redrawPage()
			return m.finishLoad(true)
		}}
	}
}

// logStream passes log lines from the controller's pods to Update. err is set before lines is closed.
type logStream struct {
	state *viewState
	lines chan inspect.LogLine
	err   error
}

func followLogs(m *Model) tea.Cmd {
	state := m.state
	if m.release.HelmRelease == nil {
		state.streamErr = errors.New("no HelmRelease manages this release, so the controller logs nothing about it")
		state.isLoading = false
		return nil
	}
	stream := &logStream{state: state, lines: make(chan inspect.LogLine, maxLogLines)}
	key := m.release.HelmRelease.Key()
	return func() tea.Msg {
		go func() {
			defer close(stream.lines)
			stream.err = m.options.Inspector.FollowLogs(state.ctx, key, func(line inspect.LogLine) {
				select {
				case stream.lines <- line:
				case <-state.ctx.Done():
				}
			})
		}()
		return stream.readBatch()
	}
}

// readBatch blocks for one line and drains the channel, so that a burst of lines is rendered in one frame.
func (s *logStream) readBatch() tea.Msg {
	first, isOpen := <-s.lines
	if !isOpen {
		return resultMsg{s.state, func(m *Model) tea.Cmd {
			// Reconnecting without a delay would busy-loop on a stream that closes immediately.
			s.state.streamErr, s.state.isStale = s.err, false
			m.redrawPage()
			return m.finishLoad(!errors.Is(s.err, inspect.ErrNoLogs))
		}}
	}
	batch := []inspect.LogLine{first}
	for range len(s.lines) {
		batch = append(batch, <-s.lines)
	}
	return resultMsg{s.state, func(m *Model) tea.Cmd {
		s.state.logs = mergeLogs(s.state.logs, batch)
		s.state.streamErr = nil
		m.redrawPage()
		return s.readBatch
	}}
}

// mergeLogs sorts the lines of several pods by time, and removes the duplicates that a reconnect sends.
func mergeLogs(bufferedLines, batch []inspect.LogLine) []inspect.LogLine {
	seen := make(map[inspect.LogLine]bool, len(bufferedLines))
	for _, line := range bufferedLines {
		seen[line] = true
	}
	bufferedLines = append(
		bufferedLines, slices.DeleteFunc(batch, func(line inspect.LogLine) bool { return seen[line] })...,
	)
	slices.SortStableFunc(bufferedLines, func(a, b inspect.LogLine) int { return a.Time.Compare(b.Time) })
	return bufferedLines[max(0, len(bufferedLines)-maxLogLines):]
}

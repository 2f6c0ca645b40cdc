package detail

import (
	"errors"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/secret"
	"hrtop/ui/page"
)

const (
	// batchDelay lets a burst of lines accumulate, so that the burst is rendered in one frame and a multi-line secret
	// is masked in one batch.
	batchDelay = 50 * time.Millisecond
	// maxBatchBytes limits the masking work between two key presses.
	maxBatchBytes = 256 << 10
)

// logPosition is the read position in the log of the displayed container run.
type logPosition struct {
	lastTimestamp time.Time
	// isComplete means that the run has terminated and its log was read to the end.
	isComplete bool
}

// followPodLog reads the container's status and streams new lines. Polling resumes the stream after a restart or a
// disconnect.
func followPodLog(m *Model) tea.Cmd {
	state := m.state
	log := m.state.log
	inspector := m.options.GetObjectInspector(m.release)
	if inspector.IsRecording() {
		log.Err, state.isLoading = inspect.ErrNoLogs, false
		return nil
	}
	if len(log.Targets) == 0 {
		return findPods(state, inspector)
	}
	target := log.Targets[log.TargetIndex]
	source := inspect.LogSource{Pod: target.Pod, Container: target.Name, Previous: state.variantIndex == crashLog}
	displayedRun := log.Run
	return func() tea.Msg {
		run, err := inspector.FindRun(state.ctx, source)
		var secrets []secret.ExternalSecret
		if err == nil && (displayedRun == nil || !displayedRun.IsSameRun(run)) {
			secrets = inspector.ReadSecrets(state.ctx, run.Secrets)
		}
		return resultMsg{state, func(m *Model) tea.Cmd {
			if err == nil {
				log.AddSecrets(secrets)
				log.setRun(run, source.Previous)
			}
			if err != nil || log.position.isComplete {
				return m.endPodLog(err)
			}
			return streamPodLog(state, inspector, source)
		}}
	}
}

// findPods lists the pods of an owner that had no pods when the log view was opened.
func findPods(state *viewState, inspector *inspect.Inspector) tea.Cmd {
	log, owner := state.log, state.log.origin.row.Object
	return func() tea.Msg {
		pods := inspector.ListPods(state.ctx, []model.Ref{owner.Ref})
		return resultMsg{state, func(m *Model) tea.Cmd {
			group := pods.Groups[owner.Ref]
			variant := selectLogTarget(&log.LogState, group.Pods, "")
			state.minPollInterval = computePollInterval(pods)
			switch {
			case len(log.Targets) > 0:
				state.variantIndex = variant
				state.minPollInterval = 0
				state.isLoading = false
				log.Err = nil
				return m.loadView()
			case group.Err != nil:
				return m.endPodLog(group.Err)
			case owner.Hook && !owner.Running:
				return m.endPodLog(errors.New("the hook has no pod any more, so its log is gone. " +
					"Helm deletes a hook as its helm.sh/hook-delete-policy says, and a Job can expire"))
			default:
				return m.endPodLog(fmt.Errorf("%s has no pod, so there is no log. Its events may say why", owner.Ref))
			}
		}}
	}
}

// setRun switches to run. The live view keeps the lines of the previous run, which contain the crash output.
func (l *podLog) setRun(run inspect.ContainerRun, previous bool) {
	if l.Run != nil && !l.Run.IsSameRun(run) {
		l.position = (logPosition{})
		if previous {
			l.Buffer = page.LogBuffer{}
		} else {
			l.Buffer.AddLine("── the container has restarted ──")
		}
	}
	l.Run = &run
}

func (m *Model) endPodLog(err error) tea.Cmd {
	state := m.state
	// Reconnecting without a delay would busy-loop on a stream that closes immediately.
	state.log.Err = err
	state.log.IsFollowing = false
	state.isStale = false
	m.redrawPage()
	return m.finishLoad(true)
}

// podStream passes a container's log lines to Update. err is set before lines is closed.
type podStream struct {
	state *viewState
	lines chan inspect.PodLogLine
	err   error
}

func streamPodLog(state *viewState, inspector *inspect.Inspector, source inspect.LogSource) tea.Cmd {
	stream := &podStream{state: state, lines: make(chan inspect.PodLogLine, inspect.PodLogTail)}
	after := state.log.position.lastTimestamp
	return func() tea.Msg {
		opened := make(chan struct{})
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			defer close(stream.lines)
			stream.err = inspector.FollowPodLog(
				state.ctx,
				source,
				after,
				func() { close(opened) },
				func(line inspect.PodLogLine) {
					select {
					case stream.lines <- line:
					case <-state.ctx.Done():
					}
				},
			)
		}()
		select {
		case <-ended:
			return stream.readBatch()
		case <-opened:
			// The previous error is cleared only now, so that it does not flicker on each retry.
			return resultMsg{state, func(m *Model) tea.Cmd {
				state.log.Err, state.log.IsFollowing = nil, true
				m.redrawPage()
				return stream.readBatch
			}}
		}
	}
}

func (s *podStream) readBatch() tea.Msg {
	log := s.state.log
	first, isOpen := <-s.lines
	if !isOpen {
		return resultMsg{s.state, func(m *Model) tea.Cmd {
			log.position.isComplete = s.err == nil && log.Run.ExitMessage != ""
			return m.endPodLog(s.err)
		}}
	}
	time.Sleep(batchDelay)
	batch := []inspect.PodLogLine{first}
	for size, pendingCount := 0, len(s.lines); pendingCount > 0 && size < maxBatchBytes; pendingCount-- {
		line := <-s.lines
		batch = append(batch, line)
		size = size + len(line.Text)
	}
	return resultMsg{s.state, func(m *Model) tea.Cmd {
		for _, line := range batch {
			log.Buffer.AddLine(line.Text)
			log.position.lastTimestamp = model.MaxTime(log.position.lastTimestamp, line.Time)
		}
		m.redrawPage()
		return s.readBatch
	}}
}

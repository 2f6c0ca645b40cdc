// Package actionlog runs confirmed plans in the background, and records their progress and outcomes.
package actionlog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/kube/remediation"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/ui/clusterstate"
	"hrtop/ui/report"
)

// planTimeout exceeds the commands' default, because the screen does not block while a plan runs.
const planTimeout = 30 * time.Minute

// Notifier displays the result of a finished batch.
type Notifier interface {
	ShowMessage(message string)
	ShowOutcome(releaseName string, outcome *plan.Outcome)
}

// Log holds every job that this process has started.
type Log struct {
	clusters *clusterstate.Model
	notifier Notifier
	keyMap   *keys.Map

	jobs         []*job
	runningCount int
	// firstActiveIndex is the index of the first job that started after runningCount was last 0.
	firstActiveIndex int
	spinner          spinner.Model
}

// job is the execution of one plan.
type job struct {
	plan *plan.Plan
	// releaseName includes the context if several clusters were open.
	releaseName string
	cluster     *clusterset.Cluster
	startTime   time.Time
	message     string
	// outcome is nil while the job is running.
	outcome *plan.Outcome
}

// batch is the jobs of one confirmation.
type batch struct {
	jobs    []*job
	updates chan remediation.Progress
}

type progressMsg struct {
	remediation.Progress
	batch *batch
}

// New returns an empty Log. If isASCII is set, its spinner uses ASCII characters.
func New(clusters *clusterstate.Model, notifier Notifier, keyMap *keys.Map, isASCII bool) *Log {
	frames := spinner.MiniDot
	if isASCII {
		frames = spinner.Line
	}
	frames.FPS = time.Second / 5
	return &Log{
		clusters: clusters,
		notifier: notifier,
		keyMap:   keyMap,
		spinner:  spinner.New(spinner.WithSpinner(frames)),
	}
}

// StartPlans executes plans in the current clusters. They keep running if the screen switches to other clusters.
func (l *Log) StartPlans(ctx context.Context, plans []*plan.Plan) tea.Cmd {
	started := &batch{updates: make(chan remediation.Progress, len(plans))}
	var ids []model.ID
	for _, p := range plans {
		cluster := l.clusters.FindCluster(p.Release.ID.Context)
		if cluster == nil {
			l.notifier.ShowMessage("Not started, since " + p.Release.ID.Context + " is no longer open.")
			return nil
		}
		ids = append(ids, p.Release.ID)
		started.jobs = append(started.jobs, &job{
			plan:        p,
			releaseName: report.FormatName(p.Release.ID, l.clusters.IsMultiCluster()),
			cluster:     cluster,
			startTime:   cluster.Now(),
			message:     "Starting",
		})
	}
	if l.runningCount == 0 {
		l.firstActiveIndex = len(l.jobs)
	}
	l.jobs = append(l.jobs, started.jobs...)
	l.runningCount += len(plans)
	executor := remediation.NewExecutor(l.clusters.Set)
	releaseClusters := l.clusters.RetainClusters(ids)
	execute := func() tea.Msg {
		defer close(started.updates)
		defer releaseClusters()
		for progress := range executor.ExecutePlans(ctx, plans, planTimeout) {
			started.updates <- progress
		}
		return nil
	}
	return tea.Batch(execute, started.readProgress, l.spinner.Tick)
}

func (b *batch) readProgress() tea.Msg {
	if progress, isOpen := <-b.updates; isOpen {
		return progressMsg{Progress: progress, batch: b}
	}
	return nil
}

// Update handles the progress of a job, and the spinner's ticks, which stop when no job is running.
func (l *Log) Update(msg tea.Msg) (cmd tea.Cmd) {
	if progress, ok := msg.(progressMsg); ok {
		l.applyProgress(progress)
		return progress.batch.readProgress
	}
	if l.runningCount > 0 {
		l.spinner, cmd = l.spinner.Update(msg)
	}
	return cmd
}

func (l *Log) applyProgress(msg progressMsg) {
	updatedJob := msg.batch.jobs[msg.Index]
	updatedJob.message, updatedJob.outcome = msg.Message, msg.Outcome
	if updatedJob.outcome == nil {
		return
	}
	l.runningCount--
	if len(msg.batch.jobs) == 1 {
		l.notifier.ShowOutcome(updatedJob.releaseName, updatedJob.outcome)
		return
	}
	var succeededCount, failedCount int
	for _, j := range msg.batch.jobs {
		switch {
		case j.isRunning():
			return
		case j.outcome.Result == plan.Succeeded:
			succeededCount++
		default:
			failedCount++
		}
	}
	const format = "%d succeeded, %d failed. %s shows each result."
	l.notifier.ShowMessage(fmt.Sprintf(format, succeededCount, failedCount, l.keyMap.GetKey(keys.ActionLog)))
}

func (j *job) isRunning() bool { return j.outcome == nil }

// RunningCount returns the number of jobs that have no outcome yet.
func (l *Log) RunningCount() int { return l.runningCount }

// FindLastAttempt returns the last plan for id since its cluster was opened, or nil.
func (l *Log) FindLastAttempt(id model.ID) *remediation.Attempt {
	cluster := l.clusters.FindCluster(id.Context)
	for _, j := range slices.Backward(l.jobs) {
		if j.cluster == cluster && j.plan.Release.ID == id {
			return &remediation.Attempt{Plan: j.plan, Outcome: j.outcome}
		}
	}
	return nil
}

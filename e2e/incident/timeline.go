package incident

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"slices"
	"time"

	"hrtop/e2e/cluster"
)

const (
	day = 24 * time.Hour

	clusterAge = 90 * day
	// minInstallAge is the age by which every release without dependencies is installed.
	minInstallAge = 12 * day

	// phaseDelay is the delay between phases, in which the controllers finish their writes.
	phaseDelay = 2 * time.Second
)

// Phase is an interval of staging that represents a time in the past. It lasts until the next phase begins.
type Phase struct {
	// Start is a whole second, so that a timestamp and its truncated copy are in the same phase.
	Start time.Time
	Age   time.Duration
}

// Timeline stages the steps of all incidents in order of age, so that shifting each phase's timestamps preserves their
// order.
type Timeline struct {
	phases  []Phase
	waiters chan phaseWaiter
}

// phaseWaiter is a script that waits for a phase.
type phaseWaiter struct {
	age    time.Duration
	resume chan struct{}
}

// NewTimeline starts the first phase. Start the cluster during that phase.
func NewTimeline() *Timeline {
	return &Timeline{phases: []Phase{{time.Now().Truncate(time.Second), clusterAge}}, waiters: make(chan phaseWaiter)}
}

// Phases returns the phases, oldest first. After Stage, the last phase represents the current time.
func (t *Timeline) Phases() []Phase { return t.phases }

// StageIncidents is like StageConcurrently, but a script enters a later phase only after all others have finished the
// earlier ones.
func (t *Timeline) StageIncidents(
	ctx context.Context,
	c *cluster.Cluster,
	incidents []Incident,
	onStaged func(Incident),
) error {
	type result struct {
		incident Incident
		err      error
	}
	results := make(chan result)
	for _, incident := range incidents {
		incident.timeline = t
		go func() {
			_, err := incident.StageRelease(ctx, c)
			results <- result{incident, err}
		}()
	}
	var (
		waiters []phaseWaiter
		errs    []error
	)
	for remaining := len(incidents); remaining > 0; {
		select {
		case p := <-t.waiters:
			waiters = append(waiters, p)
		case e := <-results:
			remaining--
			errs = append(errs, e.err)
			if e.err == nil {
				onStaged(e.incident)
			}
		}
		waiters = t.resumeWaiters(waiters)
		if remaining > 0 && len(waiters) == remaining {
			t.startPhase(
				ctx, slices.MaxFunc(waiters, func(a, b phaseWaiter) int { return cmp.Compare(a.age, b.age) }).age,
			)
			waiters = t.resumeWaiters(waiters)
		}
	}
	t.startPhase(ctx, 0)
	return cmp.Or(ctx.Err(), errors.Join(errs...))
}

// resumeWaiters resumes the scripts whose phase has begun, and returns the others.
func (t *Timeline) resumeWaiters(waiters []phaseWaiter) []phaseWaiter {
	return slices.DeleteFunc(waiters, func(p phaseWaiter) bool {
		isDue := p.age >= t.phases[len(t.phases)-1].Age
		if isDue {
			close(p.resume)
		}
		return isDue
	})
}

func (t *Timeline) startPhase(ctx context.Context, age time.Duration) {
	start := time.Now().Add(phaseDelay).Truncate(time.Second)
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(start)):
	}
	t.phases = append(t.phases, Phase{start, age})
}

// setAge sets the simulated age of the following steps. Without a Timeline it does nothing.
func (s *scenario) setAge(age time.Duration) {
	if s.timeline != nil && s.err == nil {
		p := phaseWaiter{age, make(chan struct{})}
		s.timeline.waiters <- p
		<-p.resume
	}
}

// computeInstallAge derives an age from release, so that apps have varied, deterministic ages.
func computeInstallAge(release string) time.Duration {
	ages := []time.Duration{58 * day, 41 * day, 26 * day, 19 * day, minInstallAge}
	return ages[crc32.ChecksumIEEE([]byte(release))%uint32(len(ages))]
}

package remediation

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"hrtop/model"
	"hrtop/model/plan"
)

// progressInterval is the interval between calls of Frontend.ShowPlanning, and the delay before the first.
const progressInterval = 2 * time.Second

// preparePlans calls PreparePlans under monitorPlanning.
func (l *remediationLoop) preparePlans(attemptedActions map[model.ID][]model.Action) ([]*plan.Plan, error) {
	var plannedCount atomic.Int64
	options := PlanOptions{
		Request: l.options.Request, OnPlanned: func() { plannedCount.Add(1) }, attemptedActions: attemptedActions,
	}
	showCount := func(count int) { l.frontend.ShowPlanning(count, len(l.ids)) }
	ctx, cancel := context.WithCancelCause(l.deadline.Context())
	var monitor sync.WaitGroup
	monitor.Go(func() { cancel(monitorPlanning(ctx, &plannedCount, l.options.Timeout, showCount)) })
	plans, err := l.executor.PreparePlans(ctx, l.ids, options)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	cancel(nil)
	monitor.Wait()
	return plans, err
}

// monitorPlanning calls showCount until ctx ends. It returns an error if plannedCount does not increase within timeout.
func monitorPlanning(
	ctx context.Context,
	plannedCount *atomic.Int64,
	timeout time.Duration,
	showCount func(int),
) error {
	lastCount := int64(0)
	lastProgressTime := time.Now()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(progressInterval):
		}
		if count := plannedCount.Load(); count > lastCount {
			lastCount = count
			lastProgressTime = time.Now()
		}
		if time.Since(lastProgressTime) > timeout {
			return fmt.Errorf("planning made no progress for %s (--timeout)", timeout)
		}
		showCount(int(lastCount))
	}
}

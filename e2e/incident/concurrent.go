package incident

import (
	"context"
	"errors"
	"sync"

	"hrtop/e2e/cluster"
)

// maxConcurrency keeps the controllers' latency below the incidents' short timeouts. It exceeds the CPU count because
// scripts are mostly blocked in waits.
const maxConcurrency = 24

// StageConcurrently stages incidents concurrently, starting them in order. It calls onStaged serially for each
// successfully staged incident.
func StageConcurrently(ctx context.Context, c *cluster.Cluster, incidents []Incident, onStaged func(Incident)) error {
	var (
		group     sync.WaitGroup
		mu        sync.Mutex
		errs      []error
		semaphore = make(chan struct{}, maxConcurrency)
	)
	for _, incident := range incidents {
		semaphore <- struct{}{}
		group.Go(func() {
			defer func() { <-semaphore }()
			_, err := incident.StageRelease(ctx, c)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				errs = append(errs, err)
				return
			}
			onStaged(incident)
		})
	}
	group.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.Join(errs...)
}

// Package parallel runs the iterations of a loop concurrently.
package parallel

import (
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// ForEach calls fn for each index below count, with at most limit concurrent calls, and waits for all calls. A panic in
// fn propagates to the calling goroutine, so that the caller can restore the terminal.
func ForEach(count, limit int, fn func(index int)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range count {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("%v\n%s", cause, debug.Stack())
				}
			}()
			fn(i)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		panic(err)
	}
}

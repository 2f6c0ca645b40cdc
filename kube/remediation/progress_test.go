package remediation

import (
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestMonitorPlanning_TimesOutOnlyWithoutProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var plannedCount atomic.Int64
		const planCount, planDuration, timeout = 4, 45 * time.Second, time.Minute
		go func() {
			for range planCount {
				time.Sleep(planDuration)
				plannedCount.Add(1)
			}
		}()
		var counts []int
		start := time.Now()
		err := monitorPlanning(t.Context(), &plannedCount, timeout, func(count int) { counts = append(counts, count) })
		if elapsed := time.Since(start); err == nil || elapsed <= planCount*planDuration+timeout {
			t.Errorf("monitorPlanning returned after %s with error %v", elapsed, err)
		}
		if !slices.Contains(counts, 3) {
			t.Errorf("counts = %v, expected 3 among them", counts)
		}
	})
}

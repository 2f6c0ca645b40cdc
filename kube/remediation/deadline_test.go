package remediation

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestDeadline_ExcludesPausedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		deadline := NewDeadline(t.Context(), 10*time.Second)
		defer deadline.Stop()
		time.Sleep(4 * time.Second)
		resume := deadline.pauseTimer()
		time.Sleep(time.Minute)
		resume()
		<-deadline.Context().Done()
		if elapsed := time.Since(start); elapsed != 70*time.Second || !deadline.HasExpired() {
			t.Errorf("elapsed = %s, HasExpired = %t, expected 1m10s, true", elapsed, deadline.HasExpired())
		}
		if err := getSignalContext(deadline.executionCtx).Err(); err != nil {
			t.Errorf("expiry cancelled the signal context: %v", err)
		}
	})
}

func TestDeadline_DelaysCancellationAfterWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deadline := NewDeadline(t.Context(), time.Second)
		defer deadline.Stop()
		deadline.hasWritten.Store(true)
		<-deadline.executionCtx.Done()
		expiry := time.Now()
		<-deadline.Context().Done()
		if delay := time.Since(expiry); delay != reportTimeout {
			t.Errorf("delay = %s, expected %s", delay, reportTimeout)
		}
	})
}

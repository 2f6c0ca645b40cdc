package term

import (
	"fmt"
	"time"
)

// WaitUntilTimed is WaitUntil for benchmarks: it polls every 250µs, and returns the time at which the screen satisfied
// condition.
func (t *Terminal) WaitUntilTimed(condition func(screen string) bool) (time.Time, error) {
	deadline, previousSize := time.Now().Add(t.timeout), -1
	for ; time.Now().Before(deadline); time.Sleep(250 * time.Microsecond) {
		t.mu.Lock()
		outputSize := len(t.output)
		t.mu.Unlock()
		if now := time.Now(); outputSize != previousSize && condition(t.Screen()) {
			return now, nil
		}
		previousSize = outputSize
	}
	return time.Time{}, fmt.Errorf("timed out after %s waiting for the screen:\n%s", t.timeout, t.formatScreen())
}

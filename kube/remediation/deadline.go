package remediation

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// reportTimeout is the time that a command has after its Deadline expires to report the state of its writes.
const reportTimeout = 3 * time.Second

// timeoutError is the cancellation cause of a context whose timeout has expired.
type timeoutError struct{ timeout time.Duration }

func (e timeoutError) Error() string { return fmt.Sprintf("no result after %s", e.timeout) }

// Deadline enforces a timeout on a whole command. Its timer is paused during Frontend.ConfirmPlans.
type Deadline struct {
	// executionCtx is cancelled on expiry. commandCtx is cancelled reportTimeout later if hasWritten is set.
	commandCtx, executionCtx context.Context
	cancel                   context.CancelCauseFunc

	timer      *time.Timer
	expiry     time.Time
	hasWritten atomic.Bool
}

// signalContextKey is the context key of a Deadline's parent context, which only a signal cancels.
type signalContextKey struct{}

// NewDeadline starts a Deadline, which never expires if timeout is not positive. The caller must call Stop.
func NewDeadline(parent context.Context, timeout time.Duration) *Deadline {
	d := &Deadline{expiry: time.Now().Add(timeout)}
	d.commandCtx, d.cancel = context.WithCancelCause(context.WithValue(parent, signalContextKey{}, parent))
	var cancelExecution context.CancelCauseFunc
	d.executionCtx, cancelExecution = context.WithCancelCause(d.commandCtx)
	cause := timeoutError{timeout}
	expire := func() {
		cancelExecution(cause)
		if d.hasWritten.Load() {
			time.AfterFunc(reportTimeout, func() { d.cancel(cause) })
		} else {
			d.cancel(cause)
		}
	}
	if timeout > 0 {
		d.timer = time.AfterFunc(timeout, expire)
	}
	return d
}

// Context returns the context for the command's watches and reads.
func (d *Deadline) Context() context.Context { return d.commandCtx }

// HasExpired reports whether the timeout has elapsed.
func (d *Deadline) HasExpired() bool {
	return errors.As(context.Cause(d.executionCtx), &timeoutError{})
}

// HasWritten reports whether the execution of any plan has started.
func (d *Deadline) HasWritten() bool { return d.hasWritten.Load() }

// Stop stops the timer and cancels Context.
func (d *Deadline) Stop() {
	d.pauseTimer()
	d.cancel(nil)
}

// pauseTimer stops the timer until resume is called.
func (d *Deadline) pauseTimer() (resume func()) {
	if d.timer == nil || !d.timer.Stop() {
		return func() {}
	}
	remaining := time.Until(d.expiry)
	return func() {
		d.expiry = time.Now().Add(remaining)
		d.timer.Reset(remaining)
	}
}

// getSignalContext returns the parent context of the Deadline that ctx is derived from, or else ctx.
func getSignalContext(ctx context.Context) context.Context {
	if parent, ok := ctx.Value(signalContextKey{}).(context.Context); ok {
		return parent
	}
	return ctx
}

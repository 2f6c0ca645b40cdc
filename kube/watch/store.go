package watch

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"hrtop/model/diagnose"
)

// store is the shared state of a Session. mu also guards the source, the loader and the subscriptions.
type store struct {
	ctx    context.Context
	abort  context.CancelCauseFunc
	wakeup chan struct{}

	mu    sync.Mutex
	cache *diagnose.ObjectCache
	scope Scope
	// roundCount counts the rounds of diagnosis. isDirty means that applyUpdate has run since the last one.
	roundCount int
	isDirty    bool
	// roundDone is closed and replaced after each round.
	roundDone chan struct{}
}

func newStore(ctx context.Context, name string, scope Scope) *store {
	ctx, abort := context.WithCancelCause(ctx)
	s := &store{
		ctx:       ctx,
		abort:     abort,
		wakeup:    make(chan struct{}, 1),
		cache:     diagnose.NewObjectCache(),
		scope:     scope,
		roundDone: make(chan struct{}),
	}
	s.cache.Context = name
	for key, context := range scope.StorageContexts {
		s.cache.SetStorageContext(key, context)
	}
	return s
}

// applyUpdate calls update under mu, and triggers a round of diagnosis.
func (s *store) applyUpdate(update func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update()
	s.isDirty = true
	select {
	case s.wakeup <- struct{}{}:
	default:
	}
}

// withLock calls read under mu.
func (s *store) withLock[T any](read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}

// endRound unblocks waitUntil. The caller holds mu.
func (s *store) endRound() {
	s.roundCount, s.isDirty = s.roundCount+1, false
	close(s.roundDone)
	s.roundDone = make(chan struct{})
}

// waitUntil implements Session.WaitUntil.
func (s *store) waitUntil(ctx context.Context, condition func() bool) error {
	for {
		roundDone := s.withLock(func() chan struct{} { return s.roundDone })
		if condition() {
			return nil
		}
		select {
		case <-roundDone:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	}
}

// ErrCrashed is wrapped by the cancellation cause of a Session after a panic in a background goroutine.
var ErrCrashed = errors.New("internal error")

// startGoroutine runs run in the background. A panic ends the Session instead of the process, so that the caller can
// restore the terminal.
func (s *store) startGoroutine(run func()) {
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				s.abort(fmt.Errorf("%w: %v\n%s", ErrCrashed, cause, debug.Stack()))
			}
		}()
		run()
	}()
}

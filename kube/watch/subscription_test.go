package watch_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"hrtop/kube/kubetest"
	"hrtop/kube/watch"
	"hrtop/model"
)

// newUpdateWaiter subscribes to session, and returns a function that blocks until an update satisfies condition or the
// session ends.
func newUpdateWaiter(ctx context.Context, session *watch.Session) func(condition func(watch.Update) bool) error {
	notifications := make(chan struct{}, 1)
	subscription := session.SubscribeToUpdates(ctx, notifications)
	return func(condition func(watch.Update) bool) error {
		for {
			<-notifications
			if update, hasChanges, err := subscription.DrainUpdate(); err != nil || (hasChanges && condition(update)) {
				return err
			}
		}
	}
}

func TestSubscribe_DeliversEveryChangeToEverySubscriber(t *testing.T) {
	t.Parallel()
	h := startFixture(t, "short-history")
	waitFirst := newUpdateWaiter(t.Context(), h.Session)
	waitSecond := newUpdateWaiter(t.Context(), h.Session)
	expectUpdate := func(description string, condition func(watch.Update) bool) {
		t.Helper()
		if err := errors.Join(waitFirst(condition), waitSecond(condition)); err != nil {
			t.Fatalf("waiting for %s: %v", description, err)
		}
	}
	expectUpdate("the cached release", func(update watch.Update) bool {
		return len(update.Changed) == 1 && update.Status.Loaded
	})
	h.patchRelease("spec: {suspend: true}")
	expectUpdate("the suspension", func(update watch.Update) bool {
		return slices.ContainsFunc(update.Changed, (*model.Release).IsSuspended)
	})
	h.server.Delete(h.server.GetReleaseRef())
	expectUpdate("the removal", func(update watch.Update) bool { return slices.Contains(update.Removed, h.id) })
}

func TestSubscribe_ReportsEndOfSession(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	waitForUpdate := newUpdateWaiter(
		t.Context(), watch.StartLive(ctx, kubetest.Start(t, "short-history").NewClient(), watch.Scope{}),
	)
	cancel()
	if err := waitForUpdate(func(watch.Update) bool { return false }); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, expected %v", err, context.Canceled)
	}
}

package watch

import (
	"context"
	"slices"

	"hrtop/model"
	"hrtop/model/diagnose"
)

// Update holds the changes between two calls of Drain.
type Update struct {
	diagnose.Changes
	Status Status
}

// Subscription accumulates the changes of a Session for one consumer. store.mu guards it.
type Subscription struct {
	session *Session
	// pendingReleases holds the releases for the next Drain. A nil value is a removal.
	pendingReleases map[model.ID]*model.Release
	status          Status
	notify          chan<- struct{}
}

// SubscribeToUpdates returns a subscription that starts with every cached release and ends with ctx.
// It sends on notify without blocking: initially, after each round of diagnosis, and when the session ends.
func (s *Session) SubscribeToUpdates(ctx context.Context, notify chan<- struct{}) *Subscription {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	subscription := &Subscription{session: s, pendingReleases: map[model.ID]*model.Release{}, notify: notify}
	for release := range s.store.cache.AllReleases {
		subscription.pendingReleases[release.ID] = release
	}
	s.subscriptions = append(s.subscriptions, subscription)
	subscription.sendNotification()
	stopSignal := context.AfterFunc(s.store.ctx, subscription.sendNotification)
	context.AfterFunc(ctx, func() {
		stopSignal()
		s.store.mu.Lock()
		defer s.store.mu.Unlock()
		s.subscriptions = slices.DeleteFunc(s.subscriptions,
			func(other *Subscription) bool { return other == subscription })
	})
	return subscription
}

func (u *Subscription) sendNotification() {
	select {
	case u.notify <- struct{}{}:
	default:
	}
}

// DrainUpdate returns the changes since the previous call, and whether there are any. An error means that the session
// ended.
func (u *Subscription) DrainUpdate() (update Update, hasChanges bool, err error) {
	store := u.session.store
	store.mu.Lock()
	defer store.mu.Unlock()
	for id, release := range u.pendingReleases {
		if release != nil && store.scope.IncludesRelease(release) {
			update.Changed = append(update.Changed, release)
		} else {
			update.Removed = append(update.Removed, id)
		}
	}
	update.Status = u.session.status
	hasChanges = len(u.pendingReleases) > 0 || !update.Status.isEqual(u.status)
	u.pendingReleases = map[model.ID]*model.Release{}
	u.status = update.Status
	return update, hasChanges, context.Cause(store.ctx)
}

func (u *Subscription) addChanges(changes diagnose.Changes) {
	for _, release := range changes.Changed {
		u.pendingReleases[release.ID] = release
	}
	for _, id := range changes.Removed {
		u.pendingReleases[id] = nil
	}
}

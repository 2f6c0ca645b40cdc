package clusterset

import (
	"context"
	"iter"
	"maps"
	"slices"

	"hrtop/kube/watch"
	"hrtop/model"
)

// Event holds all changes in a Set since the previous Event. Apply Changed, then Removed.
type Event struct {
	Changed []*model.Release
	// Removed holds the releases that were deleted, left the scope, or are the remote storage of a HelmRelease.
	Removed []model.ID
	// Statuses holds the Status of every cluster, in the order of Set.Clusters.
	Statuses []Status
}

// WatchEvents yields the cached releases of a started Set and then every change, until it yields an error: the cause
// of ctx, of a closed cluster, or ErrCrashed. Changes are coalesced while the consumer is busy.
// It also joins remote storage: the spoke's Helm release is removed, and the hub's HelmRelease gets its records.
func (s *Set) WatchEvents(ctx context.Context) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		notifications := make(chan struct{}, 1)
		subscriptions := make([]*watch.Subscription, len(s.clusters))
		for i, cluster := range s.clusters {
			subscriptions[i] = cluster.SubscribeToUpdates(ctx, notifications)
		}
		joiner := newStorageJoiner(s)
		for {
			select {
			case <-ctx.Done():
				yield(Event{}, context.Cause(ctx))
				return
			case matches := <-joiner.results:
				joiner.isSearching = false
				s.applyStorageMatches(matches)
			case <-notifications:
			}
			event, hasChanges, err := drainSubscriptions(subscriptions)
			if err != nil {
				yield(Event{}, err)
				return
			}
			if s.IsMultiCluster() {
				joiner.startSearch(ctx, event)
				joiner.hideSpokeReleases(&event)
			}
			if hasChanges && !yield(event, nil) {
				return
			}
		}
	}
}

func drainSubscriptions(subscriptions []*watch.Subscription) (event Event, hasChanges bool, err error) {
	for _, subscription := range subscriptions {
		update, hasUpdate, err := subscription.DrainUpdate()
		if err != nil {
			return Event{}, false, err
		}
		hasChanges = hasChanges || hasUpdate
		event.Changed = append(event.Changed, update.Changed...)
		event.Removed = append(event.Removed, update.Removed...)
		event.Statuses = append(event.Statuses, update.Status)
	}
	return event, hasChanges, nil
}

// storageJoiner joins remote storage for one event stream, with at most one search in progress.
type storageJoiner struct {
	set *Set
	// unjoinedReleases holds the releases for which isStorageUnknown is true.
	unjoinedReleases map[model.ID]*model.Release
	// spokeByHub maps each joined HelmRelease to the Helm release that it replaces in the stream.
	spokeByHub map[model.ID]model.ID
	results    chan []storageMatch
	// isStale means that a candidate has changed since the last search started.
	isSearching, isStale bool
}

func newStorageJoiner(set *Set) *storageJoiner {
	return &storageJoiner{
		set:              set,
		unjoinedReleases: map[model.ID]*model.Release{},
		spokeByHub:       map[model.ID]model.ID{},
		results:          make(chan []storageMatch, 1),
	}
}

// startSearch updates unjoinedReleases from event, and starts a search if the last result is stale.
func (j *storageJoiner) startSearch(ctx context.Context, event Event) {
	for _, id := range event.Removed {
		delete(j.unjoinedReleases, id)
	}
	for _, release := range event.Changed {
		delete(j.unjoinedReleases, release.ID)
		if isStorageUnknown(release) {
			j.unjoinedReleases[release.ID] = release
		}
		j.isStale = j.isStale || isStorageUnknown(release) || release.ID.Unclaimed
	}
	if j.isSearching || !j.isStale || len(j.unjoinedReleases) == 0 {
		return
	}
	var availableClusters []*Cluster
	for i, status := range event.Statuses {
		switch {
		case status.Err != nil:
		case !status.Loaded:
			return // A cluster that is still loading could make a match ambiguous.
		default:
			availableClusters = append(availableClusters, j.set.clusters[i])
		}
	}
	j.isSearching, j.isStale = true, false
	remoteReleases := slices.Collect(maps.Values(j.unjoinedReleases))
	go func() { j.results <- findRemoteStorage(ctx, availableClusters, remoteReleases) }()
}

// hideSpokeReleases removes the Helm releases that are joined to a HelmRelease, and restores those that no longer are.
func (j *storageJoiner) hideSpokeReleases(event *Event) {
	var restoredReleases []*model.Release
	removeHub := func(hub model.ID) {
		spoke, isJoined := j.spokeByHub[hub]
		if !isJoined {
			return
		}
		delete(j.spokeByHub, hub)
		if release := j.set.GetCachedRelease(spoke); release != nil {
			restoredReleases = append(restoredReleases, release)
		}
	}
	for _, id := range event.Removed {
		removeHub(id)
	}
	for _, release := range event.Changed {
		if spoke, isRemote := release.GetRemoteStorageID(); isRemote {
			j.spokeByHub[release.ID] = spoke
			event.Removed = append(event.Removed, spoke)
		} else {
			removeHub(release.ID)
		}
	}
	hiddenIDs := slices.Collect(maps.Values(j.spokeByHub))
	event.Changed = slices.DeleteFunc(append(event.Changed, restoredReleases...), func(release *model.Release) bool {
		return release.ID.Unclaimed && slices.Contains(hiddenIDs, release.ID)
	})
}

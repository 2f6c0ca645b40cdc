package watch

import (
	"fmt"
	"slices"
	"time"

	"hrtop/model"
)

// Status is the state of a Session's lists and watches.
type Status struct {
	// Loaded means that every required list has completed.
	Loaded bool
	// Err is the error that leaves the cache stale or not loaded. Since is the time of its first occurrence.
	Err   error
	Since time.Time
	// PolledResource is a resource with list but no watch permission. Its cached objects lag by up to pollInterval.
	PolledResource string
	// Namespaces is empty for all namespaces. UsesFallback means that Namespaces is Scope.FallbackNamespaces.
	Namespaces   []string
	UsesFallback bool
	// DeniedReasons has one message for each namespace whose HelmReleases cannot be listed.
	DeniedReasons []string
	// WorkloadsDeniedReason explains why some releases have no pod count.
	WorkloadsDeniedReason string

	// isListingWorkloads is true while a list of workloads, which Loaded excludes, is in flight.
	isListingWorkloads bool
}

func (s Status) isEqual(other Status) bool {
	return s.Loaded == other.Loaded && fmt.Sprint(s.Err) == fmt.Sprint(other.Err) &&
		s.PolledResource == other.PolledResource && s.WorkloadsDeniedReason == other.WorkloadsDeniedReason &&
		slices.Equal(s.Namespaces, other.Namespaces) && slices.Equal(s.DeniedReasons, other.DeniedReasons)
}

// hasErrorPriority makes the reported error deterministic: HelmRelease comes first, then the other kinds by name.
func hasErrorPriority(kind, otherKind string) bool {
	return kind == model.KindHelmRelease || (otherKind != model.KindHelmRelease && kind < otherKind)
}

func (s *clusterSource) computeStatus() Status {
	status := Status{Loaded: true, Namespaces: s.store.scope.Namespaces, UsesFallback: s.usesFallback}
	var failedFeed *feed
	for watchKey, f := range s.feeds {
		if watchKey.TracksObjects() {
			if watchKey.Workloads && f.visibility.State == model.Loading && f.err == nil {
				status.isListingWorkloads = true
			}
			if watchKey.Workloads && f.visibility.State == model.Unreadable {
				status.WorkloadsDeniedReason = max(status.WorkloadsDeniedReason, f.visibility.Reason)
			}
			continue
		}
		// The controller's objects are optional evidence, and a remote cluster's errors appear on its releases.
		isOptional := isControllerKey(watchKey) || watchKey.Cluster != ""
		if f.visibility.State == model.Loading && (!isOptional || f.err == nil) {
			status.Loaded = false
		}
		if f.err != nil && !isOptional {
			status.Since = findEarliestTime(status.Since, f.failedAt)
			if failedFeed == nil || hasErrorPriority(watchKey.Kind, failedFeed.watchKey.Kind) {
				failedFeed = f
			}
		}
		if !isOptional {
			status.PolledResource = max(status.PolledResource, f.polledResource)
		}
		namespaces := s.store.scope.Namespaces
		inScope := slices.Contains(namespaces, watchKey.Namespace) || (len(namespaces) == 0 && watchKey.Namespace == "")
		if watchKey.Kind == model.KindHelmRelease && f.visibility.State == model.Unreadable && inScope {
			status.DeniedReasons = append(status.DeniedReasons, f.visibility.Reason)
		}
	}
	slices.Sort(status.DeniedReasons)
	switch {
	case failedFeed != nil:
		status.Err = failedFeed.err
	case len(status.DeniedReasons) >= max(1, len(s.store.scope.Namespaces)):
		status.Err = fmt.Errorf("%s; name a namespace that you may see with -n", status.DeniedReasons[0])
	}
	return status
}

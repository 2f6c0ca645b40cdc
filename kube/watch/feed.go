package watch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/model"
)

const (
	initialBackoff         = time.Second
	pollInterval           = 3 * time.Second
	forbiddenRetryInterval = 30 * time.Second
	// loginRetryInterval is long because each retry runs the credential plugin, which may open a browser.
	loginRetryInterval = 10 * time.Second
	// slowResponseThreshold is the latency of a watch or poll request at which Status reports stale data.
	slowResponseThreshold = 3 * time.Second
	// maxRejectionRetries is the number of retries of a 403 or 404 after a successful list. A restarting API server
	// returns both codes.
	maxRejectionRetries = 5
)

// ErrNoFlux means that the cluster does not serve the HelmRelease kind.
var ErrNoFlux = errors.New(
	"has no HelmRelease CRD; install Flux's helm-controller, or pick another cluster with --context")

var errSlowResponse = errors.New("the server is slow to answer")

// feed lists and watches the objects of one watch key, and retries after errors.
type feed struct {
	lister
	source                    *clusterSource
	stop                      context.CancelFunc
	remainingRejectionRetries int
	// failureCount counts the errors since the last successful list. isServerUnavailable describes the last one.
	failureCount        int
	isServerUnavailable bool

	// store.mu guards the remaining fields.
	visibility model.Visibility
	err        error
	failedAt   time.Time
	// polledResource is the resource name if list is permitted and watch is not.
	polledResource string
	// retryTimer is set from the first error of a tracked feed until trackedRetryTimeout.
	retryTimer *time.Timer
}

// applyUpdate calls store.applyUpdate, unless closeCoveredFeeds has removed the feed.
func (f *feed) applyUpdate(update func()) {
	f.source.store.applyUpdate(func() {
		if f.source.feeds[f.watchKey] == f {
			update()
		}
	})
}

func (f *feed) runWatchLoop(ctx context.Context) {
	// The first list may use the API server's watch cache, which is faster. A relist must not return older versions.
	for resourceVersion := "0"; ; resourceVersion = "" {
		f.isServerUnavailable = false
		if !sleepWithContext(ctx, f.listAndWatch(ctx, resourceVersion)) {
			return
		}
		if f.isServerUnavailable {
			// The probe is shared between feeds, so it uses the store's context.
			f.source.prober.waitForServer(f.source.store.ctx, f.client)
		}
	}
}

// listAndWatch lists, and then watches until the first error. It returns the delay before the next attempt.
func (f *feed) listAndWatch(ctx context.Context, minResourceVersion string) time.Duration {
	start := time.Now()
	stopSlowResponseTimer := func() {}
	if f.polledResource != "" {
		stopSlowResponseTimer = f.startSlowResponseTimer()
	}
	objects, resourceVersion, err := f.listObjects(ctx, minResourceVersion)
	stopSlowResponseTimer()
	switch {
	case ctx.Err() != nil:
		return 0
	case f.remainingRejectionRetries > 0 && (apierrors.IsForbidden(err) || apierrors.IsNotFound(err)):
		f.remainingRejectionRetries--
		return f.recordFailure(err)
	case apierrors.IsForbidden(err):
		f.applyUpdate(f.markForbidden)
		return forbiddenRetryInterval
	case apierrors.IsNotFound(err) && f.watchKey.GetClass() == model.ReleaseClass:
		return f.recordFailure(fmt.Errorf("%s %w", f.client.Context, ErrNoFlux))
	case err != nil && !apierrors.IsNotFound(err):
		return f.recordFailureSince(start, err)
	}
	f.failureCount = 0
	isServed := err == nil
	if isServed {
		f.remainingRejectionRetries = maxRejectionRetries
	}
	f.applyUpdate(func() {
		if !f.visibility.IsListed() || !isServed {
			f.err = nil
		}
		f.visibility = model.Visibility{State: model.Listed}
		f.retryTimer = nil
		f.source.closeCoveredFeeds(f.watchKey)
		f.source.store.cache.ReplaceObjects(f.watchKey, objects)
	})
	if !isServed && f.watchKey.TracksObjects() {
		return forbiddenRetryInterval
	}
	if !isServed {
		// An unserved kind has no objects. Poll for its CRD only once a release references the kind.
		_ = f.source.store.waitUntil(ctx, f.isKindReferenced)
		return pollInterval
	}
	<-f.source.deferralCtx.Done()
	start = time.Now()
	err = f.watchEvents(ctx, resourceVersion)
	switch {
	case ctx.Err() != nil:
		return 0
	case apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err):
		f.applyUpdate(func() { f.err, f.polledResource = nil, f.resource.Resource })
		return pollInterval
	default:
		return f.recordFailureSince(start, err)
	}
}

func (f *feed) isKindReferenced() bool {
	return f.source.store.withLock(func() bool { return f.source.referencedKinds[f.watchKey.Kind] })
}

func (f *feed) markForbidden() {
	scope := "namespace " + f.watchKey.Namespace
	if f.resource.ClusterScoped {
		scope = "the cluster"
	} else if f.watchKey.Namespace == "" {
		scope = "all namespaces"
	}
	if f.visibility.IsListed() {
		f.source.store.cache.ReplaceObjects(f.watchKey, nil)
	}
	f.err = nil
	reason := fmt.Sprintf("no permission to list %s in %s", f.resource.Resource, scope)
	f.visibility = model.Visibility{State: model.Unreadable, Reason: reason}
	f.source.store.cache.SetVisibility(f.watchKey, f.visibility)
	f.source.fallBackToNamespaces(f.watchKey)
}

// startSlowResponseTimer sets errSlowResponse unless stop is called within slowResponseThreshold. The feed receives no
// events while a request is pending.
func (f *feed) startSlowResponseTimer() (stop func()) {
	reportDone := make(chan struct{})
	timer := time.AfterFunc(slowResponseThreshold, func() {
		defer close(reportDone)
		f.applyUpdate(func() {
			// An error makes remote storage unreadable until the next list, so latency alone must not set f.err.
			if f.err == nil && f.watchKey.Cluster == "" {
				f.setError(errSlowResponse)
			}
		})
	})
	return func() {
		if !timer.Stop() {
			<-reportDone
		}
	}
}

// recordFailureSince calls recordFailure and subtracts the time since start from the delay, unless the server sent
// Retry-After. After a long-running watch, the first retry is therefore immediate.
func (f *feed) recordFailureSince(start time.Time, err error) time.Duration {
	if _, hasRetryAfter := apierrors.SuggestsClientDelay(err); hasRetryAfter {
		return f.recordFailure(err)
	}
	return f.recordFailure(err) - time.Since(start)
}

// recordFailure stores err for Status, and returns the delay before the next attempt.
func (f *feed) recordFailure(err error) time.Duration {
	slog.Debug("watch failed",
		"context", f.client.Context, "kind", f.watchKey.Kind, "namespace", f.watchKey.Namespace, "error", err)
	f.client.DropIdleConnections()
	f.failureCount = f.failureCount + 1
	f.isServerUnavailable = isUnavailable(err)
	delay := computeBackoff(err, f.failureCount)
	f.applyUpdate(func() {
		err := f.client.ExplainError(err)
		if f.client.UsesPlugin() && errors.Is(f.err, kube.ErrLogin) && errors.Is(err, kube.ErrLogin) {
			delay = loginRetryInterval
		}
		f.setError(err)
	})
	return delay
}

func (f *feed) setError(err error) {
	if f.err == nil {
		f.failedAt = f.client.Now()
		// Trigger a round after transientErrorTimeout, so that WaitLoaded returns even if no retry finishes.
		time.AfterFunc(transientErrorTimeout+initialBackoff, func() { f.applyUpdate(func() {}) })
	}
	f.err = err
	if f.watchKey.TracksObjects() {
		f.invalidateTrackedObjects(err)
		return
	}
	if isControllerKey(f.watchKey) && !errors.Is(err, errSlowResponse) && f.visibility.IsListed() {
		// A cached Lease that receives no renewals would appear to expire.
		f.source.store.cache.ReplaceObjects(f.watchKey, nil)
	}
	if f.watchKey.Cluster != "" {
		// An error of a remote cluster affects only the releases that are stored there, not Status.
		f.visibility = model.Visibility{State: model.Unreadable, Reason: err.Error()}
		f.source.store.cache.SetVisibility(f.watchKey, f.visibility)
	}
}

// watchEvents applies the events after resourceVersion, until the first error.
func (f *feed) watchEvents(ctx context.Context, resourceVersion string) error {
	options := kube.WatchOptions{
		Path:            f.getPath(),
		ResourceVersion: resourceVersion,
		LabelSelector:   f.watchKey.GetSelector(),
		FieldSelector:   f.getFieldSelector(),
		MetadataOnly:    f.watchKey.GetClass() == model.RecordClass,
		OnRequest: func() func(error) {
			stopSlowResponseTimer := f.startSlowResponseTimer()
			return func(err error) {
				stopSlowResponseTimer()
				if err == nil {
					f.applyUpdate(func() { f.err, f.polledResource = nil, "" })
				}
			}
		},
	}
	return f.client.Watch(ctx, options, f.applyEvent)
}

func (f *feed) applyEvent(event kube.WatchEvent) error {
	object, ok, err := DecodeObject(f.watchKey, event.Object)
	if object.Record != nil {
		object.Record.Cluster = f.watchKey.Cluster
	}
	switch {
	case ok && event.IsDeletion:
		f.applyUpdate(func() { f.source.store.cache.DeleteObject(object) })
	case ok:
		f.applyUpdate(func() { f.source.store.cache.PutObject(object) })
	}
	return err
}

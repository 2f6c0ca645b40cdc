package watch

import (
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/model"
)

// trackedRetryTimeout is how long a list of workloads or custom resources may fail before its check is skipped.
const trackedRetryTimeout = 5 * time.Second

// invalidateTrackedObjects removes the objects of a failed feed, which would otherwise still be reported as healthy.
// Their checks are loading until trackedRetryTimeout, and then skipped. The caller holds store.mu.
func (f *feed) invalidateTrackedObjects(err error) {
	cache := f.source.store.cache
	if errors.Is(err, errSlowResponse) || f.visibility.Transient {
		return
	}
	if f.visibility.IsListed() {
		cache.ReplaceObjects(f.watchKey, nil)
	}
	f.visibility = model.Visibility{State: model.Loading}
	cache.SetVisibility(f.watchKey, f.visibility)
	if f.retryTimer != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(trackedRetryTimeout, func() {
		f.applyUpdate(func() {
			if f.retryTimer != timer {
				return
			}
			f.retryTimer = nil
			if f.visibility.State == model.Loading {
				reason := fmt.Sprintf("cannot list kind %s: %s", f.watchKey.Kind, describeListError(err))
				f.visibility = model.Visibility{State: model.Unreadable, Reason: reason, Transient: true}
				cache.SetVisibility(f.watchKey, f.visibility)
			}
		})
	})
	f.retryTimer = timer
}

// describeListError omits the error's text, which a snapshot would store unmasked.
func describeListError(err error) string {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return fmt.Sprintf("the server answered with status %d", status.Status().Code)
	}
	return "the request failed; --log-file has the error"
}

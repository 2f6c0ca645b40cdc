// Package inspect reads the details of one release on demand: payloads, values, live objects, Events and logs. It never
// writes.
package inspect

import (
	"context"
	"errors"
	"net/url"

	"hrtop/kube"
)

const (
	// maxConcurrentReads bounds the requests of one call, and the payload downloads of one Inspector.
	maxConcurrentReads   = 16
	maxConcurrentDecodes = 2
	cacheSize            = 24 << 20
)

// Inspector reads from a cluster or a recording. It is safe for concurrent use.
type Inspector struct {
	api kube.API
	// isRecording is true if api has no API server. isMasked is true for a snapshot, whose messages are masked already.
	isRecording, isMasked bool

	payloads                        *payloadCache
	fetchSemaphore, decodeSemaphore semaphore
	passedChecks                    passedChecks
	versionWatches                  versionWatches
}

// New returns an Inspector that reads through api.
func New(api kube.API) *Inspector {
	_, _, configErr := api.GetRESTConfig()
	recordedAPI, _ := api.(kube.RecordedAPI)
	_, isMasked := recordedAPI.Reader.(kube.MaskedReader)
	return &Inspector{
		api:             api,
		isRecording:     kube.IsRecordingError(configErr),
		isMasked:        isMasked,
		payloads:        newPayloadCache(cacheSize),
		fetchSemaphore:  make(semaphore, maxConcurrentReads),
		decodeSemaphore: make(semaphore, maxConcurrentDecodes),
		passedChecks: passedChecks{
			checksByKey: map[comparisonKey]*[]objectCheck{},
		},
		versionWatches: versionWatches{openWatches: map[collection]*versionWatch{}},
	}
}

type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s semaphore) release() { <-s }

// formatError returns the message of a failed request without the URL prefix of *url.Error.
func formatError(err error) string {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return err.Error()
}

package watch

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
)

const (
	// maxBackoff lets the cache recover within 5 seconds after the server recovers.
	maxBackoff = 3 * time.Second
	// maxRetryAfter caps the Retry-After header.
	maxRetryAfter = 5 * time.Minute
)

// prober lets all feeds of an unavailable server share one /version request instead of repeating their lists.
type prober struct{ requestGroup singleflight.Group }

// waitForServer returns once the server is available or ctx ends.
func (p *prober) waitForServer(ctx context.Context, client *kube.Client) {
	<-p.requestGroup.DoChan(client.Context, func() (any, error) {
		for failureCount := 1; ; failureCount++ {
			err := probeServer(ctx, client)
			if !isUnavailable(err) || !sleepWithContext(ctx, computeBackoff(err, failureCount)) {
				return nil, err
			}
		}
	})
}

func probeServer(ctx context.Context, client *kube.Client) error {
	ctx, cancel := context.WithTimeout(ctx, slowResponseThreshold)
	defer cancel()
	client.DropIdleConnections()
	body, err := client.OpenStream(ctx, "/version", kube.AcceptJSON)
	if err == nil {
		_ = body.Close()
	} else if ctx.Err() != nil {
		return nil // A slow server may still respond to the lists, which have a longer timeout.
	}
	return err
}

// isUnavailable reports whether err is a network error or satisfies isOverloaded.
func isUnavailable(err error) bool {
	_, isNetworkError := errors.AsType[*net.OpError](err)
	return isNetworkError || isOverloaded(err)
}

// isOverloaded reports whether err has status 429 or 5xx.
func isOverloaded(err error) bool {
	statusErr, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return false
	}
	code := statusErr.ErrStatus.Code
	return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
}

// computeBackoff returns an exponential delay with jitter, or the server's Retry-After if that is longer.
func computeBackoff(err error, failureCount int) time.Duration {
	seconds, _ := apierrors.SuggestsClientDelay(err)
	delay := min(initialBackoff<<min(failureCount-1, 2), maxBackoff)
	return max(delay-rand.N(delay/4), min(time.Duration(seconds)*time.Second, maxRetryAfter))
}

// sleepWithContext returns false if ctx ends before delay has elapsed.
func sleepWithContext(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}

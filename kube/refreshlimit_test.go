package kube

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// statusTransport responds to every request with this status code.
type statusTransport int

func (s *statusTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: int(*s), Body: http.NoBody}, nil
}

func TestRefreshLimiter_PassesOneUnauthorizedResponsePerInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server statusTransport
		limiter := newRefreshLimiter(&server)
		for index, step := range []struct {
			delay           time.Duration
			status          statusTransport
			expectsResponse bool
		}{
			{0, http.StatusOK, true},
			{0, http.StatusUnauthorized, true},
			{minRefreshInterval - time.Second, http.StatusUnauthorized, false},
			{0, http.StatusForbidden, true},
			{time.Second, http.StatusUnauthorized, true},
		} {
			time.Sleep(step.delay)
			server = step.status
			response, err := limiter.RoundTrip(&http.Request{})
			if err == nil {
				_ = response.Body.Close()
			}
			if (err == nil) != step.expectsResponse || (err != nil && !apierrors.IsUnauthorized(err)) {
				t.Errorf("step %d: error is %v, expected a response: %t", index, err, step.expectsResponse)
			}
		}
	})
}

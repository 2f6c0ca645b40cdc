package kube

import (
	"net/http"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// minRefreshInterval is the minimum time between two runs of a credential plugin after a rejected token.
const minRefreshInterval = 5 * time.Second

// refreshLimiter is below client-go's authenticator, which runs the credential plugin for every 401 response. Without
// it, each watch would run a failing plugin, and each run may open a browser or count towards an account lockout.
type refreshLimiter struct {
	next    http.RoundTripper
	limiter *rate.Limiter
}

func newRefreshLimiter(next http.RoundTripper) http.RoundTripper {
	return refreshLimiter{next, rate.NewLimiter(rate.Every(minRefreshInterval), 1)}
}

// RoundTrip converts a 401 response above the rate limit to an error, which does not trigger a refresh.
func (r refreshLimiter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusUnauthorized || r.limiter.Allow() {
		return response, err
	}
	_ = response.Body.Close()
	return nil, apierrors.NewUnauthorized(http.StatusText(http.StatusUnauthorized))
}

// WrappedRoundTripper lets utilnet.CloseIdleConnectionsFor reach the HTTP transport.
func (r refreshLimiter) WrappedRoundTripper() http.RoundTripper { return r.next }

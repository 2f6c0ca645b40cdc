package watch

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/model/parallel"
)

func TestComputeBackoff_GrowsToLimitAndHonorsRetryAfter(t *testing.T) {
	err := errors.New("down")
	first := computeBackoff(err, 1)
	maxDelay := computeBackoff(err, 100)
	if first > initialBackoff || maxDelay <= 2*initialBackoff || maxDelay > maxBackoff {
		t.Errorf("backoff = %s after 1 failure and %s after 100", first, maxDelay)
	}
	if delay := computeBackoff(apierrors.NewTooManyRequests("busy", 20), 1); delay != 20*time.Second {
		t.Errorf("backoff = %s with Retry-After, expected 20s", delay)
	}
}

func TestProber_SharesRequests(t *testing.T) {
	var requestCount atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requestCount.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	t.Setenv("KUBECONFIG", t.TempDir()+"/none")
	var options kube.Options
	options.Overrides.ClusterInfo.Server = server.URL
	client, err := kube.Connect(options)
	if err != nil {
		t.Fatal(err)
	}
	var shared prober
	parallel.ForEach(9, 9, func(int) { shared.waitForServer(t.Context(), client) })
	if requestCount.Load() != 2 {
		t.Errorf("9 feeds sent %d probes, expected 2", requestCount.Load())
	}
}

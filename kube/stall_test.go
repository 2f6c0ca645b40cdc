package kube

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hrtop/model"
)

// fetchSlowBody reads a response whose three chunks arrive at an interval, on a simulated clock.
func fetchSlowBody(t *testing.T, query string, interval time.Duration) (string, error) {
	next := roundTripFunc(func(request *http.Request) (*http.Response, error) {
		reader, writer := io.Pipe()
		go func() {
			defer func() { _ = writer.CloseWithError(request.Context().Err()) }()
			for range 3 {
				select {
				case <-time.After(interval):
					_, _ = io.WriteString(writer, "x")
				case <-request.Context().Done():
					return
				}
			}
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: reader}, nil
	})
	timeoutTransport := &transport{next: next, connected: make(chan struct{}), responseTimeout: defaultResponseTimeout}
	response, err := timeoutTransport.RoundTrip(
		httptest.NewRequest(http.MethodGet, "http://127.0.0.1/api/v1/pods?"+query, nil),
	)
	requireNoError(t, err)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	return string(content), err
}

func TestTransport_TimesOutOnlyStalledBodies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := fetchSlowBody(t, "", time.Hour); !errors.As(err, new(stallError)) {
			t.Errorf("a stalled list: got %v", err)
		}
		for query, interval := range map[string]time.Duration{
			"": defaultResponseTimeout - time.Second, "watch=true": time.Hour, "follow=true": time.Hour,
		} {
			if content, err := fetchSlowBody(t, query, interval); content != "xxx" || err != nil {
				t.Errorf("query %q: got %q, %v", query, content, err)
			}
		}
	})
}

func TestFetchFromPod_TimesOutWithoutResponse(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(server.Close)
	options := Options{Kubeconfig: filepath.Join(t.TempDir(), "config")}
	options.Overrides.Timeout = "20ms"
	kubeconfig := strings.Replace(twoClusterKubeconfig, "https://127.0.0.1:1", server.URL, 1)
	requireNoError(t, os.WriteFile(options.Kubeconfig, []byte(kubeconfig), 0o600))
	client, err := Connect(options)
	requireNoError(t, err)
	pod := model.Key{Namespace: "flux-system", Name: "source-controller"}
	_, err = client.FetchFromPod(t.Context(), pod, 9090, "/chart.tgz", 1)
	if !errors.As(err, new(stallError)) {
		t.Errorf("got %v", err)
	}
}

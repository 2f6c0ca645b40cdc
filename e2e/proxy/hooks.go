package proxy

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ApplyIf applies hook to the requests that satisfy match, and forwards all other requests.
func ApplyIf(match Match, hook Hook) Hook {
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if match(summarizeRequest(r)) {
			hook(w, r, upstream)
			return
		}
		upstream.ServeHTTP(w, r)
	}
}

// DelayRequest forwards a request after latency, unless the client cancels the request first.
func DelayRequest(latency time.Duration) Hook {
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		select {
		case <-time.After(latency):
			upstream.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

// ChainHooks applies first, with second as its upstream.
func ChainHooks(first, second Hook) Hook {
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		first(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { second(w, r, upstream) }))
	}
}

// RespondWithStatus responds with a Status of the given code, as the API server would.
func RespondWithStatus(code int) Hook {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		status := apierrors.NewGenericServerResponse(
			code, r.Method, schema.GroupResource{}, "", http.StatusText(code), 0, false,
		).Status()
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		switch code {
		case http.StatusGone:
			status.Reason = metav1.StatusReasonExpired
		case http.StatusTooManyRequests:
			w.Header().Set("Retry-After", "1")
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		if err := json.NewEncoder(w).Encode(status); err != nil {
			panic(http.ErrAbortHandler)
		}
	}
}

// ExpireWatch keeps a watch open without events, and ends it with 410 Gone when expire is closed.
func ExpireWatch(expire <-chan struct{}) Hook {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-expire:
			_, _ = io.WriteString(w, `{"type": "ERROR", "object": {
				"apiVersion": "v1", "kind": "Status", "status": "Failure",
				"message": "too old resource version", "reason": "Expired", "code": 410}}`)
		case <-r.Context().Done():
		}
	}
}

// DropResponse forwards a request and then aborts the response, so that the client receives no result. It does not
// support watches.
func DropResponse(_ http.ResponseWriter, r *http.Request, upstream http.Handler) {
	RecordResponse(r, upstream)
	panic(http.ErrAbortHandler)
}

// RecordedResponse is a buffered response that was not sent to the client yet.
type RecordedResponse struct{ *httptest.ResponseRecorder }

// RecordResponse forwards a request and buffers the response. It does not support watches.
func RecordResponse(r *http.Request, upstream http.Handler) RecordedResponse {
	response := RecordedResponse{httptest.NewRecorder()}
	upstream.ServeHTTP(response.ResponseRecorder, r)
	return response
}

// ServeHTTP sends the buffered response.
func (a RecordedResponse) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	maps.Copy(w.Header(), a.Header())
	w.WriteHeader(a.Code)
	_, _ = a.Body.WriteTo(w) // The client may have disconnected.
}

// Gate blocks requests, so that a test can act between a client's read and its write.
type Gate struct {
	// Reached is closed when the first request is blocked.
	Reached <-chan struct{}
	// Open forwards the blocked requests and all later ones.
	Open func()

	markReached func()
	opened      chan struct{}
}

// NewGate returns a closed gate. Its BlockRequest method is the hook.
func NewGate() *Gate {
	reached, opened := make(chan struct{}), make(chan struct{})
	return &Gate{
		Reached:     reached,
		Open:        sync.OnceFunc(func() { close(opened) }),
		markReached: sync.OnceFunc(func() { close(reached) }),
		opened:      opened,
	}
}

// BlockRequest is a Hook that blocks until Open is called. A cancelled request is not forwarded.
func (g *Gate) BlockRequest(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
	g.markReached()
	select {
	case <-g.opened:
		upstream.ServeHTTP(w, r)
	case <-r.Context().Done():
	}
}

package kube

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// ErrReadOnly is returned for every write of a read-only client.
var ErrReadOnly = errors.New("hrtop is read-only here")

var (
	errNoConnection   = errors.New("no connection after 4s")
	errRequestTimeout = errors.New("request timed out (--request-timeout)")
)

const (
	connectTimeout         = 4 * time.Second
	defaultResponseTimeout = 30 * time.Second
	loginTimeout           = 10 * time.Minute
	// skewTolerance ignores the offset that the Date header's one-second resolution and latency cause.
	skewTolerance = 5 * time.Second
)

// transport wraps every request. It enforces read-only mode and the timeouts.
type transport struct {
	next            http.RoundTripper
	readOnly        bool
	responseTimeout time.Duration
	// pluginTimeout, if longer, replaces responseTimeout until the credential plugin has returned.
	pluginTimeout time.Duration
	// pluginNames is nil unless a credential plugin runs under a supervisor.
	pluginNames *strings.Replacer

	// connected is closed once the first request has a connection, or has ended without one.
	connected  chan struct{}
	hasStarted atomic.Bool

	clockSkew atomic.Int64
	isHTTP1   atomic.Bool
}

type roundTripResult struct {
	response *http.Response
	err      error
}

// RoundTrip logs the latency of the response headers. It logs neither headers nor bodies.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	start, status := time.Now(), 0
	response, err := t.sendWithTimeouts(request)
	if err == nil {
		status = response.StatusCode
	}
	slog.Debug("request", "method", request.Method, "path", request.URL.RequestURI(), "status", status, "took",
		time.Since(start), "error", err)
	return response, err
}

func (t *transport) sendWithTimeouts(request *http.Request) (*http.Response, error) {
	if t.readOnly && request.Method != http.MethodGet {
		return nil, ErrReadOnly
	}
	markConnected := t.waitForFirstConnection(request.Context())
	defer markConnected()
	ctx, cancel := context.WithCancelCause(request.Context())
	initialTimeout := max(t.responseTimeout, t.pluginTimeout)
	responseTimer := time.AfterFunc(initialTimeout, func() { cancel(errRequestTimeout) })
	defer responseTimer.Stop()
	connectTimer := time.AfterFunc(initialTimeout+time.Second, func() { cancel(errNoConnection) })
	defer connectTimer.Stop()
	tracedRequest := request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) {
			connectTimer.Reset(connectTimeout)
			if initialTimeout > t.responseTimeout {
				responseTimer.Reset(t.responseTimeout)
			}
		},
		GotConn: func(httptrace.GotConnInfo) { connectTimer.Stop(); markConnected() },
	}))

	// A credential plugin runs within RoundTrip and ignores the context, so RoundTrip runs in a goroutine.
	results := make(chan roundTripResult)
	go func() {
		response, err := t.next.RoundTrip(tracedRequest)
		select {
		case results <- roundTripResult{response, err}:
		case <-ctx.Done():
			if err == nil {
				_ = response.Body.Close()
			}
		}
	}()
	select {
	case result := <-results:
		if result.err != nil {
			cancel(nil)
			return nil, t.restorePluginName(result.err)
		}
		t.observeResponse(result.response)
		result.response.Body = cancelOnClose{result.response.Body, cancel}
		if !isStreamingResponse(request, result.response) {
			result.response.Body = limitBodyIdleTime(request, result.response.Body, t.responseTimeout, cancel)
		}
		return result.response, nil
	case <-ctx.Done():
		cancel(nil)
		return nil, context.Cause(ctx)
	}
}

// waitForFirstConnection blocks later requests until the first has connected, so that they reuse its TLS connection.
func (t *transport) waitForFirstConnection(ctx context.Context) (markConnected func()) {
	if t.hasStarted.CompareAndSwap(false, true) {
		return sync.OnceFunc(func() { close(t.connected) })
	}
	select {
	case <-t.connected:
	case <-ctx.Done():
	}
	return func() {}
}

func (t *transport) observeResponse(response *http.Response) {
	t.isHTTP1.Store(response.ProtoMajor < 2)
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		skew := time.Until(date)
		if skew.Abs() < skewTolerance {
			skew = 0
		}
		t.clockSkew.Store(int64(skew))
	}
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
}

func (c cancelOnClose) Close() error {
	defer c.cancel(nil)
	return c.ReadCloser.Close()
}

// Now returns the API server's time, so that local clock skew cannot make a running operation appear abandoned.
func (c *Client) Now() time.Time { return time.Now().Add(time.Duration(c.transport.clockSkew.Load())) }

// HasPings reports whether the connection uses HTTP/2, whose pings detect a dead connection.
func (c *Client) HasPings() bool { return !c.transport.isHTTP1.Load() }

// DropIdleConnections closes idle HTTP/1.1 connections, which may be dead.
func (c *Client) DropIdleConnections() {
	if !c.HasPings() {
		utilnet.CloseIdleConnectionsFor(c.transport.next)
	}
}

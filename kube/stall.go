package kube

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// stallError means that a response delivered no data for the request timeout.
type stallError struct{ timeout time.Duration }

func (e stallError) Error() string {
	return fmt.Sprintf("response timed out after %s without data (--request-timeout)", e.timeout)
}

// isStreamingResponse reports whether response is a watch or a followed log, either of which can be idle indefinitely.
func isStreamingResponse(request *http.Request, response *http.Response) bool {
	query := request.URL.Query()
	return response.StatusCode == http.StatusOK && (query.Get("watch") == "true" || query.Get("follow") == "true")
}

// idleLimitedBody fails a Read that blocks for longer than the timeout. The time between reads does not count.
type idleLimitedBody struct {
	io.ReadCloser
	request  *http.Request
	timeout  time.Duration
	timer    *time.Timer
	timedOut atomic.Bool
}

func limitBodyIdleTime(
	request *http.Request, body io.ReadCloser, timeout time.Duration, cancel context.CancelCauseFunc,
) io.ReadCloser {
	limitedBody := &idleLimitedBody{ReadCloser: body, request: request, timeout: timeout}
	limitedBody.timer = time.AfterFunc(timeout, func() {
		limitedBody.timedOut.Store(true)
		cancel(stallError{timeout})
	})
	limitedBody.timer.Stop()
	return limitedBody
}

func (b *idleLimitedBody) Read(buffer []byte) (int, error) {
	b.timer.Reset(b.timeout)
	count, err := b.ReadCloser.Read(buffer)
	b.timer.Stop()
	if err != nil && b.timedOut.Load() {
		// Callers treat a url.Error as a request whose result is unknown.
		err = &url.Error{Op: b.request.Method, URL: b.request.URL.Path, Err: stallError{b.timeout}}
	}
	return count, err
}

// progressStream calls onProgress after each read.
type progressStream struct {
	io.ReadWriter
	onProgress func()
}

func (s progressStream) Read(buffer []byte) (int, error) {
	defer s.onProgress()
	return s.ReadWriter.Read(buffer)
}

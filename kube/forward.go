package kube

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"hrtop/model"
)

// FetchFromPod sends an HTTP GET to a pod's port through the API server's port forwarding. It opens no local port.
func (c *Client) FetchFromPod(
	ctx context.Context, pod model.Key, port int32, path string, limit int64,
) ([]byte, error) {
	type fetchResult struct {
		content []byte
		err     error
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := c.transport.responseTimeout
	idleTimer := time.AfterFunc(timeout, func() { cancel(stallError{timeout}) })
	defer idleTimer.Stop()
	// The dialers take no context.
	done := make(chan fetchResult, 1)
	go func() {
		content, err := c.fetchFromPod(ctx, pod, port, path, limit, func() { idleTimer.Reset(timeout) })
		done <- fetchResult{content, err}
	}()
	select {
	case result := <-done:
		if result.err != nil && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return result.content, result.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *Client) fetchFromPod(
	ctx context.Context, pod model.Key, port int32, path string, limit int64, onProgress func(),
) ([]byte, error) {
	connection, err := c.dialPortForward(pod)
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	defer context.AfterFunc(ctx, func() { _ = connection.Close() })()
	openStream := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return connection.CreateStream(headers)
	}
	errorStream, err := openStream(corev1.StreamTypeError)
	if err != nil {
		return nil, err
	}
	dataStream, err := openStream(corev1.StreamTypeData)
	if err != nil {
		return nil, err
	}
	// The kubelet reports a failure on errorStream, and sends nothing on dataStream.
	errorMessages := make(chan string, 1)
	go func() {
		if message, _ := io.ReadAll(io.LimitReader(errorStream, 1<<10)); len(message) > 0 {
			errorMessages <- string(message)
			_ = connection.Close()
		}
	}()
	content, err := fetchOverStream(progressStream{dataStream, onProgress}, path, limit)
	if err != nil && len(errorMessages) > 0 {
		err = errors.New(<-errorMessages)
	}
	return content, err
}

// dialPortForward tries WebSocket and then SPDY, as kubectl does. Both use GET, which a read-only client permits.
func (c *Client) dialPortForward(pod model.Key) (httpstream.Connection, error) {
	address := c.rest.Get().AbsPath(ListKnownResources("Pod")[0].BuildPath(pod), "portforward").URL()
	websocketDialer, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, c.config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	spdyDialer := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodGet, address)
	connection, _, err := portforward.NewFallbackDialerForStreaming(websocketDialer, spdyDialer, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}).Dial(portforward.PortForwardProtocolV1Name)
	slog.Debug("port-forward", "pod", pod, "error", err)
	return connection, err
}

// fetchOverStream sends one HTTP request over stream. It does not follow redirects.
func fetchOverStream(stream io.ReadWriter, path string, limit int64) ([]byte, error) {
	request := &http.Request{Method: http.MethodGet, URL: &url.URL{Path: path}, Host: "localhost", Close: true}
	if err := request.Write(stream); err != nil {
		return nil, err
	}
	const maxHeaderSize = 64 << 10
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(stream, limit+maxHeaderSize)), request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("the server returned status %s", response.Status)
	case response.ContentLength > limit:
		return nil, fmt.Errorf("the response exceeds the limit of %d MiB", limit>>20)
	default:
		return io.ReadAll(response.Body)
	}
}

package kube

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// A watch request is renewed after its timeout. Without HTTP/2 pings, only a short timeout detects a dead
	// connection.
	watchTimeout             = 5 * time.Minute
	watchTimeoutWithoutPings = 4 * time.Second
	// watchTimeoutMargin is how much longer than timeoutSeconds the client waits for the server to end a watch.
	watchTimeoutMargin = 3 * time.Second
)

var (
	// ErrWatchClosed means that the server ended a watch before its timeoutSeconds.
	ErrWatchClosed = errors.New("the server ended the watch")

	errConnectionIdle = errors.New("the connection went silent")
	errConnectionLost = errors.New("the connection was lost")
)

// WatchOptions describe a watch that continues a list.
type WatchOptions struct {
	Path, ResourceVersion        string
	LabelSelector, FieldSelector string
	// MetadataOnly requests PartialObjectMetadata instead of whole objects.
	MetadataOnly bool
	// OnRequest, if set, is called before each request. onResponse receives the request's error, or nil.
	OnRequest func() (onResponse func(error))
}

// WatchEvent is the creation, modification or deletion of an object.
type WatchEvent struct {
	Name, ResourceVersion string
	IsDeletion            bool
	Object                jsontext.Value
}

// Watch passes each event to handle, and renews the request when it times out. It returns the first error of the
// request or of handle, after which the caller must list again.
//
// client-go's Reflector is unsuitable: it hides failures from the caller, and backs off for up to a minute.
func (c *Client) Watch(ctx context.Context, options WatchOptions, handle func(WatchEvent) error) (err error) {
	for err == nil {
		options.ResourceVersion, err = c.watchOnce(ctx, options, handle)
	}
	return err
}

// watchOnce returns the last resource version that it received. The error is nil only after the full timeout.
func (c *Client) watchOnce(ctx context.Context, options WatchOptions, handle func(WatchEvent) error) (string, error) {
	timeout := watchTimeout
	if !c.HasPings() {
		timeout = watchTimeoutWithoutPings
	}
	start := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout+watchTimeoutMargin, errConnectionIdle)
	defer cancel()
	stream, err := c.openWatch(ctx, options, timeout)
	if err != nil {
		return "", err
	}
	defer func() { _ = stream.Close() }()
	resourceVersion := options.ResourceVersion
	decoder := jsontext.NewDecoder(stream, LenientJSON)
	for {
		var event rawWatchEvent
		err := json.UnmarshalDecode(decoder, &event)
		switch {
		case errors.Is(err, io.EOF) && time.Since(start) > timeout-time.Second:
			return resourceVersion, nil
		case errors.Is(err, io.EOF):
			return "", ErrWatchClosed
		case err != nil:
			return "", errConnectionLost
		}
		resourceVersion, err = event.dispatchEvent(handle)
		if err != nil {
			return "", err
		}
	}
}

func (c *Client) openWatch(
	ctx context.Context, options WatchOptions, timeout time.Duration,
) (_ io.ReadCloser, err error) {
	if options.OnRequest != nil {
		onResponse := options.OnRequest()
		defer func() { onResponse(err) }()
	}
	accept := AcceptJSON
	if options.MetadataOnly {
		accept = acceptMetadata
	}
	return c.OpenStream(ctx, options.Path, accept,
		"watch", "true",
		"allowWatchBookmarks", "true",
		"resourceVersion", options.ResourceVersion,
		"timeoutSeconds", strconv.Itoa(int(timeout.Seconds())),
		"labelSelector", options.LabelSelector,
		"fieldSelector", options.FieldSelector,
	)
}

type rawWatchEvent struct {
	Type   watch.EventType `json:"type"`
	Object jsontext.Value  `json:"object"`
}

// dispatchEvent calls handle unless the event is an error or a bookmark.
func (e rawWatchEvent) dispatchEvent(handle func(WatchEvent) error) (resourceVersion string, err error) {
	if e.Type == watch.Error {
		statusErr := &apierrors.StatusError{}
		if err := json.Unmarshal(e.Object, &statusErr.ErrStatus, LenientJSON); err != nil {
			return "", err
		}
		return "", statusErr
	}
	var header struct {
		Meta struct {
			Name            string `json:"name"`
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
	}
	if err := json.Unmarshal(e.Object, &header, LenientJSON); err != nil || e.Type == watch.Bookmark {
		return header.Meta.ResourceVersion, err
	}
	return header.Meta.ResourceVersion, handle(WatchEvent{
		Name:            header.Meta.Name,
		ResourceVersion: header.Meta.ResourceVersion,
		IsDeletion:      e.Type == watch.Deleted,
		Object:          e.Object,
	})
}

package cluster

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/portforward"
)

// storageForwarder is the server side of a port-forward to source-controller's pod.
type storageForwarder struct {
	// address is the artifact server's address, and the only one that is dialled.
	address string

	mu         sync.Mutex
	transforms map[string]func(artifact []byte) []byte
}

// TransformArtifacts transforms the artifacts of namespace that are fetched through a port-forward. nil removes the
// transformation. helm-controller fetches directly and is unaffected.
func (c *Cluster) TransformArtifacts(namespace string, transform func(artifact []byte) []byte) {
	f := c.kubelet.forwarder.Load()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.transforms[namespace] = transform
}

// servePortForward serves SPDY. The API server translates a client's WebSocket tunnel, because the Node does not
// advertise WebSocket support.
func (k *kubelet) servePortForward(w http.ResponseWriter, r *http.Request) {
	ref, storage := Pod.Ref(r.PathValue("namespace"), r.PathValue("pod")), k.forwarder.Load()
	if ref != SourceControllerPod || storage == nil {
		http.Error(w, "no port-forward target in "+ref.String(), http.StatusNotFound)
		return
	}
	const idleTimeout, streamCreationTimeout = 5 * time.Minute, 30 * time.Second
	portforward.ServePortForward(
		w, r, storage, ref.Key(), "", &portforward.V4Options{}, idleTimeout, streamCreationTimeout,
		portforward.SupportedProtocols,
	)
}

// PortForward proxies one connection.
func (f *storageForwarder) PortForward(ctx context.Context, _, _ string, port int32, stream io.ReadWriteCloser) error {
	if port != storagePort {
		return fmt.Errorf("port %d: connection refused", port)
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", f.address)
	if err != nil {
		return err
	}
	defer func() { _ = server.Close() }()

	client := bufio.NewReader(stream)
	requestLine, err := client.ReadString('\n')
	if err != nil {
		return nil // The client disconnected without a request.
	}
	go func() {
		_, _ = io.Copy(server, io.MultiReader(strings.NewReader(requestLine), client))
		_ = server.(*net.TCPConn).CloseWrite()
	}()
	if transform := f.findTransform(requestLine); transform != nil {
		return relayTransformed(stream, server, transform)
	}
	// A client may disconnect as soon as it has the body, so ignore the error.
	_, _ = io.Copy(stream, server)
	return nil
}

// findTransform returns the transformation for the namespace in a request line such as
// GET /helmchart/NAMESPACE/NAME/FILE HTTP/1.1.
func (f *storageForwarder) findTransform(requestLine string) func([]byte) []byte {
	parts := strings.Split(requestLine, "/")
	if len(parts) < 3 {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.transforms[parts[2]]
}

func relayTransformed(client io.Writer, server io.Reader, transform func([]byte) []byte) error {
	response, err := http.ReadResponse(bufio.NewReader(server), nil)
	if err != nil {
		return err
	}
	artifact, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return err
	}
	artifact = transform(artifact)
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(artifact)), int64(len(artifact))
	return response.Write(client)
}

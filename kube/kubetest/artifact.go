package kubetest

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"hrtop/model"
)

// portForwardPath is the URL path of a port-forward to the pod that serves the artifacts.
const portForwardPath = "/api/v1/namespaces/flux-system/pods/source-controller/portforward"

const sourceControllerPod = `
apiVersion: v1
kind: Pod
metadata: {namespace: flux-system, name: source-controller, labels: {app: source-controller}}
status: {conditions: [{type: Ready, status: "True"}]}`

// ServeArtifact serves content through a port-forward to source-controller's pod, as the artifact of the source ref.
// It updates the digest and the URL in status.artifact, and leaves the managed fields unchanged.
func (s *Server) ServeArtifact(ref model.Ref, content []byte) {
	s.t.Helper()
	if s.Get(model.Ref{Kind: "Pod", Namespace: "flux-system", Name: "source-controller"}) == nil {
		s.Put("kubectl", sourceControllerPod)
	}
	source := s.Get(ref)
	if source == nil {
		s.t.Fatalf("cannot serve an artifact for %s: object not found", ref)
	}
	checksum := sha256.Sum256(content)
	urlPath := fmt.Sprintf("/%x.tgz", checksum)
	fields := map[string]string{
		"digest": fmt.Sprintf("sha256:%x", checksum),
		"url":    "http://source-controller.flux-system.svc.cluster.local." + urlPath,
	}
	for field, value := range fields {
		requireNoError(s.t, unstructured.SetNestedField(source.Object, value, "status", "artifact", field))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.artifacts[urlPath] = content
	s.store.setObject(ref, source)
}

// servePortForward accepts only SPDY. A client tries WebSockets first, and falls back after the 400 response.
func (s *Server) servePortForward(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return // Handshake has written the error response.
	}
	acceptStream := func(stream httpstream.Stream, replySent <-chan struct{}) error {
		if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
			go func() {
				<-replySent
				s.serveArtifactRequest(stream)
			}()
		}
		return nil
	}
	if connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, acceptStream); connection != nil {
		<-connection.CloseChan()
		_ = connection.Close()
	}
}

func (s *Server) serveArtifactRequest(stream io.ReadWriteCloser) {
	defer func() { _ = stream.Close() }()
	request, err := http.ReadRequest(bufio.NewReader(stream))
	if err != nil {
		return
	}
	s.mu.Lock()
	content, found := s.artifacts[request.URL.Path]
	s.artifactRequestCount++
	s.mu.Unlock()
	response := http.Response{StatusCode: http.StatusNotFound, ProtoMajor: 1, ProtoMinor: 1}
	if found {
		response.StatusCode = http.StatusOK
		response.ContentLength = int64(len(content))
		response.Body = io.NopCloser(bytes.NewReader(content))
	}
	_ = response.Write(stream) // It fails only after the client has disconnected.
}

// CountArtifactRequests returns the number of downloads through a port-forward.
func (s *Server) CountArtifactRequests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.artifactRequestCount
}

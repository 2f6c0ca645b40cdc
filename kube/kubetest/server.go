// Package kubetest serves a recorded incident to a real kube.Client, for tests.
//
// It has no controllers, finalizers, defaulting or validation. A test simulates Flux with Patch.
package kubetest

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"hrtop/kube"
	"hrtop/model"
)

// The name of the kubeconfig's context, and the name of the authenticated user.
const (
	Context = "fixture"
	User    = "tester"
)

// Server holds one fixture's objects. Its methods are safe for concurrent use.
type Server struct {
	Incident   Incident
	RecordedAt time.Time
	// Kubeconfig is the path of a kubeconfig for this server alone.
	Kubeconfig string

	t         testing.TB
	startTime time.Time

	mu        sync.Mutex
	store     *store
	denyRules []denyRule
	writes    []Write
	// writeErr, if set, is the response to every write.
	writeErr error
	// requestCounts is keyed by URL path.
	requestCounts map[string]int

	allowsDryRuns bool
	dryRunErrors  map[model.Ref]error
	dryRuns       []Write

	// artifacts is keyed by URL path.
	artifacts            map[string][]byte
	artifactRequestCount int
}

// Start serves testdata/incidents/NAME.json on loopback until the test ends.
func Start(t testing.TB, name string) *Server {
	t.Helper()
	f := readFixture(t, name)
	s := &Server{
		Incident: f.Incident, RecordedAt: f.RecordedAt, t: t, store: newStore(f.Items), startTime: time.Now(),
		requestCounts: map[string]int{}, dryRunErrors: map[model.Ref]error{}, artifacts: map[string][]byte{},
	}

	// With HTTP/1.1 the client would fall back to short watches.
	httpServer := httptest.NewUnstartedServer(http.HandlerFunc(s.serveHTTP))
	httpServer.EnableHTTP2 = true
	httpServer.Config.ErrorLog = log.New(io.Discard, "", 0) // The cleanup interrupts TLS handshakes.
	httpServer.StartTLS()
	t.Cleanup(func() {
		httpServer.CloseClientConnections()
		httpServer.Close()
	})

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: httpServer.Certificate().Raw})
	s.Kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	requireNoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: Context,
		Contexts:       map[string]*clientcmdapi.Context{Context: {Cluster: Context, Namespace: f.Incident.Namespace}},
		Clusters: map[string]*clientcmdapi.Cluster{
			Context: {Server: httpServer.URL, CertificateAuthorityData: certificate},
		},
	}, s.Kubeconfig))
	return s
}

// NewClient returns a client for the server.
func (s *Server) NewClient() *kube.Client {
	s.t.Helper()
	client, err := kube.Connect(kube.Options{Kubeconfig: s.Kubeconfig})
	requireNoError(s.t, err)
	return client
}

// GetReleaseRef returns the reference to the incident's HelmRelease, which may have been deleted.
func (s *Server) GetReleaseRef() model.Ref {
	return s.NewRef(model.KindHelmRelease, s.Incident.Release)
}

// NewRef returns a reference in the incident's namespace.
func (s *Server) NewRef(kind, name string) model.Ref {
	return model.Ref{Kind: kind, Namespace: s.Incident.Namespace, Name: name}
}

// Now returns the server's time, which starts at RecordedAt.
func (s *Server) Now() time.Time { return s.RecordedAt.Add(time.Since(s.startTime)) }

// CountRequests returns the number of requests for urlPath that the server has received.
func (s *Server) CountRequests(urlPath string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requestCounts[urlPath]
}

func (s *Server) serveHTTP(w http.ResponseWriter, httpRequest *http.Request) {
	s.mu.Lock()
	s.requestCounts[httpRequest.URL.Path]++
	s.mu.Unlock()
	if httpRequest.URL.Path == portForwardPath {
		s.servePortForward(w, httpRequest)
		return
	}
	w.Header().Set("Date", s.Now().UTC().Format(http.TimeFormat))
	w.Header().Set("Content-Type", "application/json")
	if httpRequest.URL.Path == "/version" {
		_ = json.NewEncoder(w).Encode(serverVersion)
		return
	}
	if document, ok := findDiscoveryDocument(httpRequest.URL.Path); ok {
		_ = json.NewEncoder(w).Encode(document)
		return
	}
	r, err := parseRequest(httpRequest)
	if err == nil {
		err = s.authorizeRequest(r)
	}
	if err == nil {
		err = s.routeRequest(w, r)
	}
	if err != nil {
		statusErr, ok := errors.AsType[*apierrors.StatusError](err)
		if !ok {
			statusErr = apierrors.NewBadRequest(err.Error())
		}
		status := statusErr.ErrStatus
		status.APIVersion, status.Kind = "v1", "Status"
		w.WriteHeader(int(status.Code))
		_ = json.NewEncoder(w).Encode(status)
	}
}

func (s *Server) routeRequest(w http.ResponseWriter, r *request) error {
	switch {
	case r.kind.name == accessReviewKind, r.kind.name == localAccessReviewKind:
		return s.reviewAccess(w, r)
	case r.kind.name == selfReviewKind:
		return serveSelfSubjectReview(w)
	case r.verb == "get":
		return s.serveGet(w, r)
	case r.verb == "list":
		return s.serveList(w, r)
	case r.verb == "watch":
		return s.serveWatch(w, r)
	default:
		return s.serveWrite(w, r)
	}
}

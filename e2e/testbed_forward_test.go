package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"hrtop/e2e/cluster"
)

func TestTestBed_ServesArtifactsByPortForward(t *testing.T) {
	skipIfShort(t)
	b := newTestBed(t)
	app := b.deployApp(b.newApp("web"))
	artifact := b.getObject[struct {
		Status struct{ Artifact struct{ Path, Digest string } }
	}](app.HelmChartRef()).Status.Artifact

	for route, server := range map[string]string{
		"direct": b.cluster.Server, "through the proxy": b.startHTTPProxy().URL(),
	} {
		for protocol, dialer := range b.newPortForwardDialers(server) {
			if actual := fmt.Sprintf(
				"sha256:%x",
				sha256.Sum256(b.fetchThroughPortForward(dialer, artifact.Path)),
			); actual != artifact.Digest {
				t.Errorf("%s, %s: got %s, expected %s", protocol, route, actual, artifact.Digest)
			}
		}
	}
	b.cluster.TransformArtifacts(b.namespace, func([]byte) []byte { return []byte("other") })
	if actual := b.fetchThroughPortForward(
		b.newPortForwardDialers(b.cluster.Server)["WebSocket"],
		artifact.Path,
	); string(
		actual,
	) != "other" {
		t.Errorf("tampering gave %q", actual)
	}
}

func (b *testBed) newPortForwardDialers(server string) map[string]httpstream.Dialer {
	b.t.Helper()
	config := &rest.Config{Host: server, BearerToken: b.cluster.Admin.Token, CAData: b.cluster.Certificate.Cert}
	address, err := url.Parse(
		server + "/api/v1/namespaces/flux-system/pods/" + cluster.SourceControllerPod.Name + "/portforward",
	)
	b.requireNoError(err)
	tunnel, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, config)
	b.requireNoError(err)
	transport, upgrader, err := spdy.RoundTripperFor(config)
	b.requireNoError(err)
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	return map[string]httpstream.Dialer{"WebSocket": tunnel, "SPDY": plain}
}

func (b *testBed) fetchThroughPortForward(dialer httpstream.Dialer, path string) []byte {
	b.t.Helper()
	stop := make(chan struct{})
	ready := make(chan struct{})
	ended := make(chan error, 1)
	defer close(stop)
	forwarder, err := portforward.NewOnAddressesForStreaming(
		dialer,
		[]string{"127.0.0.1"},
		[]string{":9090"},
		stop,
		ready,
		io.Discard,
		io.Discard,
	)
	b.requireNoError(err)
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case <-ready:
	case err := <-ended:
		b.t.Fatal(err)
	}
	ports, err := forwarder.GetPorts()
	b.requireNoError(err)
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/%s", ports[0].Local, path))
	b.requireNoError(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	b.requireNoError(err)
	return body
}

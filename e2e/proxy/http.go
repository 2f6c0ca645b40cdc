package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
)

// HTTP is a TLS and HTTP/2 reverse proxy for fault injection. It logs every request and passes it to a Hook.
type HTTP struct {
	server    *httptest.Server
	transport transport
	upstream  http.Handler

	mu       sync.Mutex
	hook     Hook
	requests []Request
}

// Hook handles a request instead of the proxy. Calling upstream is optional.
type Hook func(w http.ResponseWriter, r *http.Request, upstream http.Handler)

// NewHTTP forwards to the URL server. It serves and trusts one self-signed
// certificate, the cluster's, given as PEM.
func NewHTTP(server string, cert, key []byte) (*HTTP, error) {
	target, err := url.Parse(server)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	// Tests break connections deliberately, so discard the error log.
	discardLogger := log.New(io.Discard, "", 0)

	p := &HTTP{transport: transport{
		http1: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
		http2: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true},
	}}
	p.upstream = &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     p.transport,
		FlushInterval: -1,
		ErrorLog:      discardLogger,
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.handleRequest))
	p.server.EnableHTTP2 = true
	p.server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	p.server.Config.ErrorLog = discardLogger
	p.server.StartTLS()
	return p, nil
}

// transport uses HTTP/1.1 for protocol upgrades, which net/http does automatically for WebSocket but not for SPDY.
type transport struct{ http1, http2 *http.Transport }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Upgrade") != "" {
		return t.http1.RoundTrip(r)
	}
	return t.http2.RoundTrip(r)
}

func (p *HTTP) handleRequest(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.requests = append(p.requests, summarizeRequest(r))
	hook := p.hook
	p.mu.Unlock()
	if hook == nil {
		p.upstream.ServeHTTP(w, r)
		return
	}
	hook(w, r, p.upstream)
}

// URL returns the server URL to use in a kubeconfig.
func (p *HTTP) URL() string { return p.server.URL }

// SetHook sets the hook for subsequent requests. nil forwards all requests.
func (p *HTTP) SetHook(hook Hook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hook = hook
}

// ListRequests returns the logged requests that satisfy match.
func (p *HTTP) ListRequests(match Match) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return !match(r) })
}

// DropConnections closes all connections, including watches, so that clients reconnect through the current hook.
func (p *HTTP) DropConnections() { p.server.CloseClientConnections() }

// Close stops the proxy without waiting for watches to end.
func (p *HTTP) Close() error {
	err := p.server.Config.Close()
	p.transport.http2.CloseIdleConnections()
	return err
}

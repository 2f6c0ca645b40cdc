// Package proxy injects faults between a client and the API server. Both proxies listen on loopback, and the cluster's
// certificate is valid for them.
package proxy

import (
	"context"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// TCP is a proxy that simulates network faults. It does not terminate TLS.
type TCP struct {
	listener net.Listener
	target   string

	delay           atomic.Int64
	bytesPerSecond  atomic.Int64
	isPaused        atomic.Bool
	downloadedBytes atomic.Int64
	// routeGeneration counts the calls to Reroute. Only connections opened since the last call forward traffic.
	routeGeneration atomic.Int64

	mu sync.Mutex
	// connectionCtx is the parent context of all connections. Disconnect cancels it.
	connectionCtx     context.Context
	cancelConnections context.CancelFunc
}

// NewTCP forwards connections to server, an https URL or a host and port.
func NewTCP(server string) (*TCP, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &TCP{listener: listener, target: strings.TrimPrefix(server, "https://")}
	p.Restore()
	go p.acceptConnections()
	return p, nil
}

// Addr is the proxy's host and port.
func (p *TCP) Addr() string { return p.listener.Addr().String() }

// URL returns the server URL to use in a kubeconfig.
func (p *TCP) URL() string { return "https://" + p.Addr() }

// SetDelay adds latency in each direction, without limiting throughput.
func (p *TCP) SetDelay(oneWayDelay time.Duration) { p.delay.Store(int64(oneWayDelay)) }

// SetRateLimit limits the throughput in each direction of each connection. Zero removes the limit.
func (p *TCP) SetRateLimit(bytesPerSecond int) { p.bytesPerSecond.Store(int64(bytesPerSecond)) }

// PauseTraffic blocks all traffic until Restore without closing connections, as a failed VPN does.
func (p *TCP) PauseTraffic() { p.isPaused.Store(true) }

// Reroute resumes traffic for new connections only, as a VPN that reconnects with another address does.
func (p *TCP) Reroute() {
	p.routeGeneration.Add(1)
	p.isPaused.Store(false)
}

// DisconnectClients closes all connections, and rejects new ones until Restore.
func (p *TCP) DisconnectClients() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancelConnections()
}

// Restore reverts PauseTraffic and Disconnect. It does not change the delay or the rate limit.
func (p *TCP) Restore() {
	p.isPaused.Store(false)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.connectionCtx == nil || p.connectionCtx.Err() != nil {
		p.connectionCtx, p.cancelConnections = context.WithCancel(context.Background())
	}
}

// DownloadedBytes returns the number of bytes that the server has sent.
func (p *TCP) DownloadedBytes() int64 { return p.downloadedBytes.Load() }

// Close stops the proxy.
func (p *TCP) Close() error {
	defer p.DisconnectClients()
	return p.listener.Close()
}

func (p *TCP) acceptConnections() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.mu.Lock()
		connectionCtx := p.connectionCtx
		p.mu.Unlock()
		go p.proxyConnection(connectionCtx, client)
	}
}

// proxyConnection returns no errors: the client observes them as a closed connection.
func (p *TCP) proxyConnection(connectionCtx context.Context, client net.Conn) {
	defer func() { _ = client.Close() }()
	server, err := new(net.Dialer).DialContext(connectionCtx, "tcp", p.target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()

	generation := p.routeGeneration.Load()
	ctx, cancel := context.WithCancel(connectionCtx)
	defer cancel()
	relay := func(source, destination net.Conn, count *atomic.Int64) {
		defer cancel()
		packets := make(chan packet, 256)
		go p.readPackets(ctx, source, packets, count)
		p.writePackets(ctx, generation, packets, destination)
	}
	go relay(client, server, new(atomic.Int64))
	go relay(server, client, &p.downloadedBytes)
	<-ctx.Done()
}

type packet struct {
	data         []byte
	deliveryTime time.Time
}

func (p *TCP) readPackets(ctx context.Context, source net.Conn, packets chan<- packet, count *atomic.Int64) {
	defer close(packets)
	for {
		data := make([]byte, 16<<10)
		n, err := source.Read(data)
		count.Add(int64(n))
		select {
		case packets <- packet{data[:n], time.Now().Add(time.Duration(p.delay.Load()))}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (p *TCP) writePackets(ctx context.Context, generation int64, packets <-chan packet, destination net.Conn) {
	for packet := range packets {
		time.Sleep(time.Until(packet.deliveryTime))
		if rate := p.bytesPerSecond.Load(); rate > 0 {
			time.Sleep(time.Duration(len(packet.data)) * time.Second / time.Duration(rate))
		}
		for (p.isPaused.Load() || p.routeGeneration.Load() != generation) && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		if _, err := destination.Write(packet.data); err != nil {
			return
		}
	}
}

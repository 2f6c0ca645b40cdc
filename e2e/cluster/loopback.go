package cluster

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
)

const loopbackHost = "127.0.0.1"

// allocatePorts keeps all listeners open until the last port is allocated, so that the ports are distinct.
func allocatePorts(n int) ([]string, error) {
	if n == 0 {
		return nil, nil
	}
	listener, err := net.Listen("tcp", loopbackHost+":0")
	if err != nil {
		return nil, err
	}
	ports, err := allocatePorts(n - 1)
	if closeErr := listener.Close(); closeErr != nil {
		return nil, closeErr
	}
	return append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)), err
}

// startServer runs handler on loopback until Stop, and returns its host and port.
func (c *Cluster) startServer(handler http.Handler) string {
	server := httptest.NewServer(handler)
	c.addCleanup(func() error {
		server.Close()
		return nil
	})
	return server.Listener.Addr().String()
}

// startTLSServer is startServer with the cluster's certificate, and returns the port. Stop cancels streaming requests.
func (c *Cluster) startTLSServer(handler http.Handler) (int32, error) {
	certificate, err := tls.X509KeyPair(c.Certificate.Cert, c.Certificate.Key)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	c.addCleanup(func() error {
		cancel()
		server.CloseClientConnections()
		server.Close()
		return nil
	})
	return int32(server.Listener.Addr().(*net.TCPAddr).Port), nil
}

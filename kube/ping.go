package kube

import (
	"net"
	"net/http"
	"os"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// client-go's defaults detect a dead connection only after 45s.
const (
	pingInterval = 2 * time.Second
	pingTimeout  = 3 * time.Second
)

// configurePings enables HTTP/2 pings with short timeouts. client-go's environment variables take precedence.
func configurePings(config *rest.Config) {
	var pingConfig http.HTTP2Config
	if os.Getenv("HTTP2_READ_IDLE_TIMEOUT_SECONDS") == "" {
		pingConfig.SendPingTimeout = pingInterval
	}
	if os.Getenv("HTTP2_PING_TIMEOUT_SECONDS") == "" {
		pingConfig.PingTimeout = pingTimeout
	}
	// Without a custom dialer, client-go reuses a cached transport or http.DefaultTransport.
	config.Dial = (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		if base := findBaseTransport(next); base != nil {
			base.HTTP2 = &pingConfig
		}
		return next
	})
}

func findBaseTransport(next http.RoundTripper) *http.Transport {
	for {
		wrapper, isWrapper := next.(utilnet.RoundTripperWrapper)
		if !isWrapper {
			base, _ := next.(*http.Transport)
			return base
		}
		next = wrapper.WrappedRoundTripper()
	}
}

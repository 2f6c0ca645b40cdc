package kube

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // Registers the provider.
	"k8s.io/client-go/rest"
)

// oidcLogin is the state of one auth-provider entry. Contexts with the same tokens share it, because an issuer may
// accept a refresh token only once.
type oidcLogin struct {
	provider  rest.AuthProvider
	persister rest.AuthProviderConfigPersister
	// settings holds the most recent tokens.
	settings map[string]string
}

// oidcLogins indexes each login by its current and previous settings. The mutex also serializes Persist, since
// client-go fails on a locked kubeconfig instead of waiting.
var oidcLogins = struct {
	sync.Mutex
	bySettings map[string]*oidcLogin
}{bySettings: map[string]*oidcLogin{}}

// shareOIDCLogin replaces config's auth-provider and persister with the shared oidcLogin for its tokens.
func shareOIDCLogin(config *rest.Config) error {
	if config.AuthProvider == nil {
		return nil
	}
	oidcLogins.Lock()
	defer oidcLogins.Unlock()
	key := fmt.Sprint(config.AuthProvider.Config)
	login := oidcLogins.bySettings[key]
	if login == nil {
		login = &oidcLogin{persister: config.AuthConfigPersister, settings: config.AuthProvider.Config}
		// client-go caches providers by this address and ignores the user. A random address prevents users of one
		// server, and successive logins, from sharing tokens.
		provider, err := rest.GetAuthProvider(rand.Text(), config.AuthProvider, login)
		if err != nil {
			return err
		}
		login.provider, oidcLogins.bySettings[key] = provider, login
	}
	config.AuthProvider, config.AuthConfigPersister = nil, login
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return oidcTransport{login.provider, next} })
	return nil
}

// Persist saves refreshed tokens in the kubeconfig.
func (l *oidcLogin) Persist(settings map[string]string) error {
	oidcLogins.Lock()
	defer oidcLogins.Unlock()
	if err := l.persister.Persist(settings); err != nil {
		return err
	}
	l.settings, oidcLogins.bySettings[fmt.Sprint(settings)] = settings, l
	return nil
}

func (l *oidcLogin) getSettings() map[string]string {
	oidcLogins.Lock()
	defer oidcLogins.Unlock()
	return l.settings
}

// oidcTransport distinguishes authentication errors from request errors, which the provider does not.
type oidcTransport struct {
	provider rest.AuthProvider
	next     http.RoundTripper
}

func (t oidcTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	isSent := false
	response, err := t.provider.WrapTransport(roundTripFunc(func(request *http.Request) (*http.Response, error) {
		isSent = true
		return t.next.RoundTrip(request)
	})).RoundTrip(request)
	if err != nil && !isSent {
		// ExplainError matches this prefix, which client-go uses for credential plugins.
		return nil, fmt.Errorf("getting credentials: oidc: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	return response, err
}

// WrappedRoundTripper lets DropIdleConnections reach the base transport.
func (t oidcTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

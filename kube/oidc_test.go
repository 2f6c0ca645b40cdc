package kube

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// oidcFixture is an issuer with single-use refresh tokens, and a kubeconfig that uses it.
type oidcFixture struct {
	*testing.T
	issuer, kubeconfig string
	config             *clientcmdapi.Config

	mu sync.Mutex
	// validTokens maps each unused refresh token to its user.
	validTokens  map[string]string
	refreshCount int
}

func newOIDCFixture(t *testing.T) *oidcFixture {
	w := &oidcFixture{
		T:           t,
		kubeconfig:  filepath.Join(t.TempDir(), "config"),
		config:      clientcmdapi.NewConfig(),
		validTokens: map[string]string{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(writer http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(writer).Encode(map[string]string{"token_endpoint": w.issuer + "/token"})
	})
	mux.HandleFunc("POST /token", w.handleRefresh)
	issuer := httptest.NewServer(mux)
	t.Cleanup(issuer.Close)
	w.issuer = issuer.URL
	return w
}

func (w *oidcFixture) handleRefresh(writer http.ResponseWriter, request *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	writer.Header().Set("Content-Type", "application/json")
	refreshToken := request.FormValue("refresh_token")
	user, isValid := w.validTokens[refreshToken]
	if !isValid {
		http.Error(writer, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		return
	}
	delete(w.validTokens, refreshToken)
	w.validTokens[refreshToken+"+"] = user
	w.refreshCount++
	_ = json.NewEncoder(writer).Encode(map[string]string{
		"access_token": "unused", "refresh_token": refreshToken + "+", "id_token": newIDToken(user, time.Hour),
	})
}

type claims struct {
	User   string `json:"sub"`
	Expiry int64  `json:"exp"`
}

func newIDToken(user string, lifetime time.Duration) string {
	payload, _ := json.Marshal(claims{user, time.Now().Add(lifetime).Unix()})
	return "header." + base64.RawURLEncoding.EncodeToString(payload) + ".signature"
}

// parseTokenUser returns the token's subject, or "" if the token is invalid or expired.
func parseTokenUser(token string) string {
	var c claims
	payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(token+".", ".")[1])
	if json.Unmarshal(payload, &c) != nil || c.Expiry < time.Now().Unix() {
		return ""
	}
	return c.User
}

// startCluster starts a server that responds with the user's name. client-go sends credentials only over TLS.
func (w *oidcFixture) startCluster(name string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		user := parseTokenUser(request.Header.Get("Authorization"))
		if user == "" {
			writer.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = fmt.Fprint(writer, user)
	}))
	w.Cleanup(server.Close)
	w.config.Clusters[name] = &clientcmdapi.Cluster{Server: server.URL, InsecureSkipTLSVerify: true}
}

// addUser writes a user with an expired ID token and a valid refresh token.
func (w *oidcFixture) addUser(user, refreshToken string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.validTokens[refreshToken] = user
	w.config.AuthInfos[user] = &clientcmdapi.AuthInfo{
		AuthProvider: &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{
			"idp-issuer-url": w.issuer,
			"client-id":      "kubernetes",
			"id-token":       newIDToken(user, -time.Hour),
			"refresh-token":  refreshToken,
		}},
	}
	requireNoError(w.T, clientcmd.WriteToFile(*w.config, w.kubeconfig))
}

func (w *oidcFixture) connectContext(user, cluster string, readOnly bool) *Client {
	name := user + "@" + cluster
	w.config.Contexts[name] = &clientcmdapi.Context{AuthInfo: user, Cluster: cluster}
	requireNoError(w.T, clientcmd.WriteToFile(*w.config, w.kubeconfig))
	options := Options{Kubeconfig: w.kubeconfig, ReadOnly: func(string) bool { return readOnly }}
	client, err := Connect(options.WithContextName(name))
	requireNoError(w.T, err)
	return client
}

func (w *oidcFixture) getUser(client *Client) (string, error) {
	user, err := readBody(client.rest.Get().AbsPath("/whoami").Do(w.Context()))
	if err != nil {
		return "", client.ExplainError(err)
	}
	return string(user), nil
}

func (w *oidcFixture) expectUser(client *Client, expected string) {
	w.Helper()
	if user, err := w.getUser(client); user != expected {
		w.Errorf("context %s is %q, expected %s: %v", client.Context, user, expected, err)
	}
}

func (w *oidcFixture) expectTokens(config *clientcmdapi.Config, user, refreshToken string) {
	w.Helper()
	if tokens := config.AuthInfos[user].AuthProvider.Config; parseTokenUser(tokens["id-token"]) != user ||
		tokens["refresh-token"] != refreshToken {
		w.Errorf("%s has %v, expected a valid ID token and %s", user, tokens, refreshToken)
	}
}

func (w *oidcFixture) loadKubeconfig() *clientcmdapi.Config {
	config, err := clientcmd.LoadFromFile(w.kubeconfig)
	requireNoError(w.T, err)
	return config
}

func TestOIDC_RefreshesAndSavesExpiredToken(t *testing.T) {
	for _, readOnly := range []bool{false, true} {
		w := newOIDCFixture(t)
		w.startCluster("prod")
		w.addUser("dev", "first")
		client := w.connectContext("dev", "prod", readOnly)
		w.expectUser(client, "dev")
		w.expectUser(client, "dev")
		w.expectTokens(w.loadKubeconfig(), "dev", "first+")

		_, err := readBody(client.rest.Post().AbsPath("/whoami").Do(t.Context()))
		if errors.Is(err, ErrReadOnly) != readOnly || w.refreshCount != 1 {
			t.Errorf("with read-only %t, a write gave %v after %d refreshes", readOnly, err, w.refreshCount)
		}
	}
}

func TestOIDC_SharesTokensBetweenContexts(t *testing.T) {
	w := newOIDCFixture(t)
	users := []string{"dev", "admin", "auditor", "robot"}
	clusters := []string{"prod", "staging", "test"}
	for _, cluster := range clusters {
		w.startCluster(cluster)
	}
	clients := map[*Client]string{}
	for _, user := range users {
		w.addUser(user, user)
		for _, cluster := range clusters {
			clients[w.connectContext(user, cluster, false)] = user
		}
	}
	var group sync.WaitGroup
	for client, user := range clients {
		group.Go(func() { w.expectUser(client, user) })
	}
	group.Wait()
	for _, user := range users {
		w.expectTokens(w.loadKubeconfig(), user, user+"+")
	}
}

func TestOIDC_ReconnectUsesNewLogin(t *testing.T) {
	w := newOIDCFixture(t)
	w.startCluster("prod")
	w.addUser("dev", "revoked")
	clear(w.validTokens)
	client := w.connectContext("dev", "prod", false)
	if _, err := w.getUser(client); !errors.Is(err, ErrLogin) || !strings.Contains(err.Error(), "invalid_grant") {
		t.Errorf("error = %v, expected ErrLogin with invalid_grant", err)
	}

	w.addUser("dev", "second")
	client, err := client.Reconnect()
	requireNoError(t, err)
	w.expectUser(client, "dev")
}

func TestOIDC_UnreachableServerIsNotLoginError(t *testing.T) {
	w := newOIDCFixture(t)
	closedServer := httptest.NewTLSServer(nil)
	closedServer.Close()
	w.config.Clusters["prod"] = &clientcmdapi.Cluster{Server: closedServer.URL}
	w.addUser("dev", "first")
	if _, err := w.getUser(w.connectContext("dev", "prod", false)); err == nil || errors.Is(err, ErrLogin) {
		t.Errorf("error = %v, expected a connection error", err)
	}
}

func TestOIDC_ExportsRefreshedTokens(t *testing.T) {
	w := newOIDCFixture(t)
	w.startCluster("prod")
	w.addUser("dev", "first")
	client := w.connectContext("dev", "prod", false)
	w.expectUser(client, "dev")
	exported, err := client.ExportKubeconfig()
	requireNoError(t, err)
	config, err := clientcmd.Load(exported)
	requireNoError(t, err)
	w.expectTokens(config, "dev", "first+")
}

package kube

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func newReadOnlyProductionOptions(t *testing.T) Options {
	options := Options{
		Kubeconfig: filepath.Join(t.TempDir(), "config"),
		ReadOnly:   func(context string) bool { return context == "production" },
	}
	requireNoError(t, os.WriteFile(options.Kubeconfig, []byte(twoClusterKubeconfig), 0o600))
	return options
}

func TestConnect_AppliesReadOnlyToRedirectedServer(t *testing.T) {
	for _, testCase := range []struct {
		context, cluster, server     string
		overrideReadOnly, isReadOnly bool
		name                         string
	}{
		{name: "staging"},
		{cluster: "staging", name: "staging"},
		{cluster: "production", isReadOnly: true, name: "production (via staging)"},
		{cluster: "production", overrideReadOnly: true, name: "production (via staging)"},
		{server: "https://LOCALHOST:2/", isReadOnly: true, name: "production (via staging)"},
		{server: "127.0.0.1:2", isReadOnly: true, name: "production (via staging)"},
		{cluster: "production", server: "https://127.0.0.1:3", isReadOnly: true, name: "127.0.0.1:3 (via staging)"},
		{server: "https://me:secret@127.0.0.1:3", name: "127.0.0.1:3 (via staging)"},
		{context: "production", cluster: "staging", isReadOnly: true, name: "staging (via production)"},
	} {
		options := newReadOnlyProductionOptions(t)
		options.OverrideReadOnly = testCase.overrideReadOnly
		options.Overrides.CurrentContext = testCase.context
		options.Overrides.Context.Cluster = testCase.cluster
		options.Overrides.ClusterInfo.Server = testCase.server
		client, err := Connect(options)
		requireNoError(t, err)
		if client.IsReadOnly() != testCase.isReadOnly || client.DisplayName() != testCase.name {
			t.Errorf("%+v: got %q, read-only %t", testCase, client.DisplayName(), client.IsReadOnly())
		}
	}
}

func TestReconnect_KeepsContextAndServer(t *testing.T) {
	options := newReadOnlyProductionOptions(t)
	options.OverrideReadOnly = true
	client, err := Connect(options)
	requireNoError(t, err)
	editKubeconfig := func(pairs ...string) {
		content := strings.NewReplacer(pairs...).Replace(twoClusterKubeconfig)
		requireNoError(t, os.WriteFile(options.Kubeconfig, []byte(content), 0o600))
	}

	editKubeconfig("current-context: staging", "current-context: production", "for-staging", "renewed")
	reconnectedClient, err := client.Reconnect()
	requireNoError(t, err)
	if reconnectedClient.Context != "staging" || reconnectedClient.Server != client.Server ||
		reconnectedClient.config.BearerToken != "renewed" {
		t.Errorf("reconnected to %s at %s", reconnectedClient.Context, reconnectedClient.Server)
	}
	other, err := Connect(options.WithContextName("production"))
	requireNoError(t, err)
	if !other.IsReadOnly() {
		t.Error("OverrideReadOnly applied to another context")
	}

	editKubeconfig("cluster: staging,", "cluster: production,")
	if _, err := client.Reconnect(); err == nil || !strings.Contains(err.Error(), "now points at https://127.0.0.1:2") {
		t.Errorf("error = %v, expected a changed server", err)
	}
}

func TestConfigurePings_LeavesGlobalStateUnchanged(t *testing.T) {
	t.Setenv("HTTP2_READ_IDLE_TIMEOUT_SECONDS", "")
	t.Setenv("HTTP2_PING_TIMEOUT_SECONDS", "")
	environment := os.Environ()
	defaultHTTP2 := findBaseTransport(http.DefaultTransport).HTTP2
	client, err := Connect(newReadOnlyProductionOptions(t))
	requireNoError(t, err)
	pings := findBaseTransport(client.transport.next).HTTP2
	if pings == nil || pings.SendPingTimeout != pingInterval || pings.PingTimeout != pingTimeout {
		t.Errorf("the pings are %+v", pings)
	}
	if !slices.Equal(os.Environ(), environment) || findBaseTransport(http.DefaultTransport).HTTP2 != defaultHTTP2 {
		t.Error("the environment or the default transport was changed")
	}
}

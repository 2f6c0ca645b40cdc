package kube

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
)

const twoClusterKubeconfig = `
current-context: staging
contexts:
  - {name: staging, context: {cluster: staging, user: staging}}
  - {name: production, context: {cluster: production, user: production}}
clusters:
  - {name: staging, cluster: {server: "https://127.0.0.1:1"}}
  - {name: production, cluster: {server: "https://127.0.0.1:2"}}
users:
  - {name: staging, user: {token: for-staging}}
  - {name: production, user: {token: for-production}}
`

func TestExportKubeconfig_KeepsConnectedContext(t *testing.T) {
	for context, expected := range map[string]string{
		"":           "https://127.0.0.1:1 for-staging alice",
		"production": "https://127.0.0.1:2 for-production alice",
	} {
		options := Options{Kubeconfig: filepath.Join(t.TempDir(), "config")}
		options.Overrides.CurrentContext = context
		options.Overrides.AuthInfo.Impersonate = "alice"
		requireNoError(t, os.WriteFile(options.Kubeconfig, []byte(twoClusterKubeconfig), 0o600))
		client, err := Connect(options)
		requireNoError(t, err)

		// Simulate kubectl config use-context in another terminal.
		switchedKubeconfig := strings.Replace(
			twoClusterKubeconfig, "current-context: staging", "current-context: production", 1,
		)
		requireNoError(t, os.WriteFile(options.Kubeconfig, []byte(switchedKubeconfig), 0o600))
		exportedKubeconfig, err := client.ExportKubeconfig()
		requireNoError(t, err)
		config, err := clientcmd.RESTConfigFromKubeConfig(exportedKubeconfig)
		requireNoError(t, err)
		if actual := config.Host + " " + config.BearerToken + " " + config.Impersonate.UserName; actual != expected ||
			strings.Count(string(exportedKubeconfig), "token:") != 1 {
			t.Errorf("expected only %s in the kubeconfig:\n%s", expected, exportedKubeconfig)
		}
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

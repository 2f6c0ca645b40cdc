package clusterset_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/model"
)

// The HelmRelease of the fixture short-history.
const (
	fixtureName = "short-history"
	releaseName = "short-history/blackbox"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, substring string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), substring) {
		t.Errorf("error = %v, expected %q", err, substring)
	}
}

func newTestContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// newOptions writes a kubeconfig with the contexts a, b, c and so on for servers, and selects all of them.
// A nil server yields a context without a cluster.
func newOptions(t *testing.T, servers ...*kubetest.Server) clusterset.Options {
	t.Helper()
	mergedConfig := clientcmdapi.NewConfig()
	for i, server := range servers {
		name := string(rune('a' + i))
		mergedConfig.Contexts[name] = &clientcmdapi.Context{Cluster: name}
		if server != nil {
			config, err := clientcmd.LoadFromFile(server.Kubeconfig)
			requireNoError(t, err)
			mergedConfig.Clusters[name] = config.Clusters[kubetest.Context]
			mergedConfig.Contexts[name].Namespace = server.Incident.Namespace
		}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	requireNoError(t, clientcmd.WriteToFile(*mergedConfig, path))
	return clusterset.Options{Kube: clusterset.KubeOptions{Kubeconfig: path}, Contexts: []string{"*"}}
}

func openSet(t *testing.T, options clusterset.Options) *clusterset.Set {
	t.Helper()
	set, err := clusterset.Open(newTestContext(t), options)
	requireNoError(t, err)
	return set
}

func resolveQuery(t *testing.T, options clusterset.Options, query clusterset.Query) (*clusterset.Set, []model.ID) {
	t.Helper()
	set := openSet(t, options)
	ids, err := set.ResolveNames(newTestContext(t), query)
	requireNoError(t, err)
	return set, ids
}

// loadRelease returns the fixture's release with the details of level.
func loadRelease(
	t *testing.T, server *kubetest.Server, level clusterset.DetailLevel,
) (*clusterset.Cluster, *model.Release) {
	t.Helper()
	query := clusterset.Query{Names: []string{server.GetReleaseRef().Key.String()}, Intent: clusterset.IntentWrite}
	set, ids := resolveQuery(t, newOptions(t, server), query)
	releases, err := set.GetReleases(newTestContext(t), ids, level)
	requireNoError(t, err)
	return set.Clusters()[0], releases[0]
}

// startEmptyServer returns a server without a release.
func startEmptyServer(t *testing.T) *kubetest.Server {
	server := kubetest.Start(t, fixtureName)
	server.Delete(server.GetReleaseRef())
	deleteRecords(server)
	return server
}

func deleteRecords(server *kubetest.Server) {
	for _, secret := range server.List(model.KindSecret) {
		server.Delete(server.NewRef(model.KindSecret, secret.GetName()))
	}
}

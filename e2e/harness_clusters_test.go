package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd/api"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

const bothContexts = "--contexts=staging,prod"

// clusterPair is hrtop with the contexts staging (current) and prod. Each has its own API server, with the same test
// namespace.
type clusterPair struct {
	*hrtop
	staging, prod *testBed
	namespace     string
	// prodProxy carries hrtop's connections to prod.
	prodProxy *proxy.TCP
}

// newClusterPair calls t.Parallel. sharedCluster serves as staging.
func newClusterPair(t *testing.T, prod *cluster.Cluster) clusterPair {
	t.Helper()
	staging := newTestBed(t)
	c := clusterPair{hrtop: staging.connectAsAdmin(), staging: staging, namespace: staging.namespace}
	c.prod = &testBed{t: t, ctx: t.Context(), cluster: prod, namespace: c.namespace}
	requireNoError(t, prod.CreateNamespace(t.Context(), c.namespace))
	c.prodProxy = c.prod.startTCPProxy()
	c.addContext("staging", staging.cluster)
	c.addContext("prod", prod)
	c.editKubeconfig(func(config *api.Config) {
		config.Clusters["prod"].Server = c.prodProxy.URL()
		config.CurrentContext = "staging"
		delete(config.Contexts, cluster.ContextName)
	})
	return c
}

// deployApps deploys one app in each cluster, concurrently.
func (c clusterPair) deployApps(inStaging, inProd cluster.App) {
	c.t.Helper()
	var group errgroup.Group
	group.Go(func() error { return c.staging.cluster.DeployApp(c.t.Context(), inStaging) })
	group.Go(func() error { return c.prod.cluster.DeployApp(c.t.Context(), inProd) })
	requireNoError(c.t, group.Wait())
}

func (c clusterPair) deployToBothClusters(name string) cluster.App {
	c.t.Helper()
	app := c.staging.newApp(name)
	c.deployApps(app, app)
	return app
}

func (c clusterPair) assertSuspended(app cluster.App, inStaging, inProd bool) {
	c.t.Helper()
	if staging, prod := c.staging.getRelease(
		app,
	).Spec.Suspend, c.prod.getRelease(
		app,
	).Spec.Suspend; staging != inStaging ||
		prod != inProd {
		c.t.Fatalf(
			"%s is suspended in staging: %t, in prod: %t; expected %t, %t",
			app.Key(),
			staging,
			prod,
			inStaging,
			inProd,
		)
	}
}

// openScreenOnBothClusters returns once both clusters have loaded.
func (c clusterPair) openScreenOnBothClusters() *screen {
	c.t.Helper()
	s := c.openScreenWithSize(140, 45, bothContexts, "-n", c.namespace)
	s.waitForText("● 2 live")
	return s
}

// setCredentialPlugin gives context an exec plugin that runs script and then prints the admin token.
func (c clusterPair) setCredentialPlugin(context string, b *testBed, script string) {
	c.t.Helper()
	credential := fmt.Sprintf(
		`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`,
		b.cluster.Admin.Token,
	)
	path := filepath.Join(c.homeDirectory, "plugin-"+context)
	requireNoError(c.t, os.WriteFile(path, fmt.Appendf(nil, "%s\necho '%s'\n", script, credential), 0o600))
	c.editKubeconfig(func(config *api.Config) {
		config.AuthInfos[context] = &api.AuthInfo{Exec: &api.ExecConfig{
			APIVersion:      "client.authentication.k8s.io/v1",
			Command:         "sh",
			Args:            []string{path},
			InteractiveMode: api.IfAvailableExecInteractiveMode,
		}}
	})
}

// multiClusterReport is the output of `hrtop check -o json` for several clusters.
type multiClusterReport struct {
	commandResult
	Contexts []struct {
		Name    string `json:"name"`
		Problem string `json:"problem"`
	} `json:"contexts"`
	Releases []struct {
		checkedRelease
		Context      string `json:"context"`
		Chart        string `json:"chart"`
		ChartVersion string `json:"chartVersion"`
		AppVersion   string `json:"appVersion"`
	} `json:"releases"`
}

// runMultiClusterCheck runs `hrtop check -o json ARGS`, and fails the test unless it exits with code.
func (c clusterPair) runMultiClusterCheck(code int, args ...string) multiClusterReport {
	c.t.Helper()
	r := multiClusterReport{
		commandResult: c.runExpectingExit(code, append([]string{"check", "-o", "json"}, args...)...),
	}
	if err := json.Unmarshal([]byte(r.stdout), &r); err != nil {
		c.t.Fatalf("%v: %s", err, r)
	}
	return r
}

// assertReleases checks the exact list and order of releases, each formatted as "NAME in CONTEXT".
func (r multiClusterReport) assertReleases(t *testing.T, expected ...string) {
	t.Helper()
	var actual []string
	for _, release := range r.Releases {
		actual = append(actual, release.Name+" in "+release.Context)
	}
	if !slices.Equal(actual, expected) {
		t.Fatalf("expected %q, got %q: %s", expected, actual, r)
	}
}

// assertFailedContexts checks that exactly the expected contexts report an error.
func (r multiClusterReport) assertFailedContexts(t *testing.T, expected ...string) {
	t.Helper()
	var actual []string
	for _, context := range r.Contexts {
		if context.Problem != "" {
			actual = append(actual, context.Name)
		}
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("expected a problem for %q, got one for %q: %s", expected, actual, r)
	}
}

// containsInOrder reports whether text contains expectedTexts in order, ignoring line wrapping.
func containsInOrder(text string, expectedTexts ...string) bool {
	text = unwrapText(text)
	for _, substring := range expectedTexts {
		var found bool
		_, text, found = strings.Cut(text, substring)
		if !found {
			return false
		}
	}
	return true
}

func (r commandResult) assertContainsInOrder(t *testing.T, expectedTexts ...string) {
	t.Helper()
	if !containsInOrder(r.stdout, expectedTexts...) {
		t.Errorf("expected %q in that order, but %s", expectedTexts, r)
	}
}

func (s *screen) waitForTextInOrder(expectedTexts ...string) {
	s.t.Helper()
	requireNoError(
		s.t,
		s.WaitUntil(
			fmt.Sprintf("%q in that order", expectedTexts),
			func(screen string) bool { return containsInOrder(screen, expectedTexts...) },
		),
	)
}

// findRows returns the list's lines for an app in a context.
func findRows(screen string, app cluster.App, context string) []string {
	return slices.DeleteFunc(strings.Split(screen, "\n"), func(line string) bool {
		return !strings.Contains(unwrapText(line), app.Key()+" "+context+" ")
	})
}

// waitForRow waits until the list has exactly one row for app in context, containing every string in texts.
func (s *screen) waitForRow(app cluster.App, context string, texts ...string) {
	s.t.Helper()
	requireNoError(
		s.t,
		s.WaitUntil(fmt.Sprintf("a row for %s in %s with %q", app.Key(), context, texts), func(screen string) bool {
			rows := findRows(screen, app, context)
			return len(rows) == 1 && len(findMissingSubstrings(rows[0], texts)) == 0
		}),
	)
}

func (s *screen) waitForRowRemoval(app cluster.App, context string) {
	s.t.Helper()
	requireNoError(
		s.t,
		s.WaitUntil(
			fmt.Sprintf("no row for %s in %s", app.Key(), context),
			func(screen string) bool { return len(findRows(screen, app, context)) == 0 },
		),
	)
}

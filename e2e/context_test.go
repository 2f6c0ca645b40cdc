package e2e

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

func (h *hrtop) editKubeconfig(edit func(*api.Config)) {
	h.t.Helper()
	config, err := clientcmd.LoadFromFile(h.kubeconfig)
	requireNoError(h.t, err)
	edit(config)
	requireNoError(h.t, clientcmd.WriteToFile(*config, h.kubeconfig))
}

// addProdContext adds the context prod, which reaches the same cluster through a proxy that records requests.
func (b *testBed) addProdContext(h *hrtop) *proxy.HTTP {
	b.t.Helper()
	prod := b.startHTTPProxy()
	h.addContext("prod", b.cluster)
	h.editKubeconfig(func(config *api.Config) { config.Clusters["prod"].Server = prod.URL() })
	return prod
}

func TestReconnect_KeepsContext(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h, devProxy := b.connectThroughProxy()
	prod := b.addProdContext(h)
	s := h.openScreenWithSize(120, 30, "-n", b.namespace)
	s.waitForText(liveHeader, app.Key())

	h.editKubeconfig(func(config *api.Config) { config.CurrentContext = "prod" })
	for _, reconnectKeys := range [][]string{{"L"}, {"C", "enter"}} {
		before := len(devProxy.ListRequests(proxy.IsWatch))
		s.pressKeys(reconnectKeys...)
		requireNoError(
			t,
			s.WaitUntil("new watches", func(string) bool { return len(devProxy.ListRequests(proxy.IsWatch)) > before }),
		)
		s.waitForLine("hrtop", cluster.ContextName, liveHeader)
	}

	h.editKubeconfig(func(config *api.Config) { config.Contexts[cluster.ContextName].Cluster = "prod" })
	s.pressKeys("L")
	s.waitForWrappedText("context sandbox now points at " + prod.URL())
	if requests := prod.ListRequests(proxy.MatchAny); len(requests) > 0 {
		t.Errorf("context prod received %v", requests)
	}
}

func TestReadOnly_AppliesToOverriddenCluster(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectAsAdmin()
	prod := b.addProdContext(h)
	h.writeConfig(`readonly: ["prod*"]`)
	for _, flag := range []string{"--cluster=prod", "--server=" + prod.URL() + "/"} {
		h.runExpectingExit(1, "suspend", app.Key(), "--yes", flag).
			assertContains(
				t,
				"Cluster prod (via sandbox) "+prod.URL(),
				"read-only",
			)
	}
	s := h.openScreen("-n", b.namespace, "--cluster=prod")
	s.waitForLine("hrtop", "prod (via sandbox)", "read-only")
	auditedHrtop{h, prod}.assertNoWrites()

	h.runExpectingExit(0, "suspend", app.Key(), "--yes", "--cluster=prod", "--readonly=false").
		assertContains(
			t,
			"--context sandbox --cluster prod",
		)
}

func TestSuggestedCommands_IncludeContext(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("locked-by-helm")
	h := b.connectAsAdmin()
	kubeconfigFlag := "--kubeconfig " + h.kubeconfig
	run := func(args ...string) commandResult {
		r := h.runCommand(append(args, "--kubeconfig", h.kubeconfig, "--token", b.cluster.Admin.Token)...)
		if strings.Contains(r.stdout+r.stderr, b.cluster.Admin.Token) {
			t.Errorf("the token is shown: %s", r)
		}
		return r
	}
	remedy := "hrtop unlock --resume " + app.Key() + " --context sandbox " + kubeconfigFlag + " --token TOKEN"
	run("check", app.Key()).assertContains(t, remedy)
	run("check", app.Key(), "-o", "markdown").assertContains(t, remedy)
	run("resume", app.Key(), "--dry-run").assertContains(t, "-n "+b.namespace+" --context sandbox "+kubeconfigFlag)
	run("rollback", app.Key(), "1", "--dry-run").assertContains(t, "--kube-context sandbox "+kubeconfigFlag)
	run("fix", app.Key(), "--yes").assertContains(t, "$ hrtop resume "+app.Key()+" --context sandbox "+kubeconfigFlag)
}

func TestStorageContext_PersistsAfterReconnect(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("storage-remote")
	remote, err := b.cluster.GetRemoteCluster()
	b.requireNoError(err)
	h := b.connectAsAdmin()
	h.addContext("edge", remote)
	s := h.openScreen("-n", b.namespace)
	s.waitForWrappedText("lives in another cluster")
	s.pressKeys("f")
	s.submitText("edge")
	s.waitForText("in edge", "Both sides agree")

	s.pressKeys("n")
	s.submitText("nowhere")
	s.waitForWrappedText("has no namespace nowhere")
	s.pressKeys("L")
	s.pressKeys("n")
	s.submitText(b.namespace)
	s.waitForText(app.Key(), "in edge", "Both sides agree")
}

func TestFix_ContinuesAfterClosedPipe(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("uninstalled")
	h, p := b.connectThroughProxy()
	gate := proxy.NewGate()
	p.SetHook(proxy.ApplyIf(proxy.MatchNth(1, isStepWrite), gate.BlockRequest))
	cmd := h.newCommand("fix", app.Key(), "--yes")
	output, err := cmd.StdoutPipe()
	b.requireNoError(err)
	b.requireNoError(cmd.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	b.requireNoError(err)
	b.waitForGate(gate)
	b.requireNoError(output.Close())
	gate.Open()
	b.requireNoError(cmd.Wait())
	b.waitUntilRecovered(app)
}

func TestCheck_ExitsSilentlyOnClosedPipe(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	requireNoError(t, err)
	requireNoError(t, reader.Close())
	defer func() { requireNoError(t, writer.Close()) }()
	var stderr strings.Builder
	cmd := newHrtop(t).newCommand("check", "--demo")
	cmd.Stdout, cmd.Stderr = writer, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil || stderr.Len() > 0 {
		t.Errorf("%v: %s", err, &stderr)
	}
}

func TestCredentialPlugin_InheritsNoHTTP2Settings(t *testing.T) {
	p := newPluginFixture(t)
	p.setScript(`env > "$HOME/environment"`)
	p.runExpectingExit(0, "history", p.app.Key())
	environment, err := os.ReadFile(filepath.Join(p.homeDirectory, "environment"))
	requireNoError(t, err)
	if strings.Contains(string(environment), "HTTP2_") {
		t.Errorf("the plugin got\n%s", environment)
	}
}

func TestNamespaceFlag_RejectsUnknownNamespace(t *testing.T) {
	b := newTestBed(t)
	h, p := b.connectThroughProxy()
	existingNamespace := b.namespace + "-payments"
	misspelledNamespace := b.namespace + "-paymnets"
	b.requireNoError(b.cluster.CreateNamespace(b.ctx, existingNamespace))
	app := b.deployApp(b.newApp("api"))

	h.runExpectingExit(0, "check", "-n", b.namespace)
	if lookups := p.ListRequests(func(r proxy.Request) bool {
		return strings.TrimSuffix(r.Path, "/"+b.namespace) == "/api/v1/namespaces"
	}); len(lookups) > 0 {
		t.Errorf("a namespace with releases was looked up: %v", lookups)
	}
	h.runExpectingExit(0, "check", "-n", existingNamespace).assertContains(t, "0 releases")
	for _, command := range [][]string{
		{"check"}, {"snapshot"}, {"history", "no-namesake"}, {"fix", "-l", "a=b"}, {"resume", "--mine"},
	} {
		h.runExpectingExit(
			2,
			append(command, "-n", misspelledNamespace)...).assertContains(
			t,
			"has no namespace "+misspelledNamespace,
			"did you mean "+existingNamespace+"?",
		)
	}
	h.runExpectingExit(2, "check", "-n", app.Namespace+","+misspelledNamespace).
		assertContains(
			t,
			"did you mean "+existingNamespace+"?",
		)
	h.openScreen("-n", misspelledNamespace).waitForWrappedText("did you mean " + existingNamespace + "?")

	user := b.newUser()
	b.requireNoError(b.cluster.GrantRules(b.ctx, user.Name, "", cluster.ReadFlux, cluster.ReadSecrets))
	b.connectWithAccess(
		cluster.Access{User: user},
	).runExpectingExit(
		0,
		"check",
		"-n",
		misspelledNamespace,
	).assertContains(
		t,
		"could not be checked",
	)
}

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

const loginURL = "https://login.invalid/device?code=WDJB"

// pluginFixture is hrtop with a credential plugin whose script a test can replace at run time.
type pluginFixture struct {
	*hrtop
	bed   *testBed
	proxy *proxy.HTTP
	app   cluster.App
}

func newPluginFixture(t *testing.T) pluginFixture {
	b := newTestBed(t)
	h, p := b.connectThroughProxy()
	config, err := clientcmd.LoadFromFile(h.kubeconfig)
	b.requireNoError(err)
	config.AuthInfos[b.cluster.Admin.Name] = &api.AuthInfo{Exec: &api.ExecConfig{
		APIVersion:      "client.authentication.k8s.io/v1",
		Command:         "sh",
		Args:            []string{filepath.Join(h.homeDirectory, "plugin")},
		InteractiveMode: api.IfAvailableExecInteractiveMode,
	}}
	b.requireNoError(clientcmd.WriteToFile(*config, h.kubeconfig))
	// browserLoginScript blocks while this file exists. The test's cleanup removes it.
	b.requireNoError(os.WriteFile(filepath.Join(h.homeDirectory, "waiting"), nil, 0o600))
	return pluginFixture{h, b, p, b.deployApp(b.newApp("api"))}
}

const (
	passwordPromptScript = `printf 'Password: ' >&2; read password && [ "$password" = sesame ] || { echo 'no ` +
		`password given' >&2; exit 1; }`
	browserLoginScript = `echo "Open ` + loginURL + `" >&2; while [ -e "$HOME/waiting" ]; do sleep 0.2; done`
)

// setScript sets the shell code that the plugin runs before it prints the admin token.
func (p pluginFixture) setScript(script string) {
	p.t.Helper()
	path := filepath.Join(p.homeDirectory, "plugin")
	requireNoError(p.t, os.WriteFile(path+".new", fmt.Appendf(nil, `echo >> "$HOME/runs"
%s
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}'
`, script, p.bed.cluster.Admin.Token), 0o600))
	requireNoError(p.t, os.Rename(path+".new", path))
}

func (p pluginFixture) completeBrowserLogin() {
	requireNoError(p.t, os.Remove(filepath.Join(p.homeDirectory, "waiting")))
}

func (p pluginFixture) countRuns() int {
	runs, err := os.ReadFile(filepath.Join(p.homeDirectory, "runs"))
	requireNoError(p.t, err)
	return len(runs)
}

func (p pluginFixture) waitForRuns(expected int) {
	p.bed.waitUntil(func() error {
		if actual := p.countRuns(); actual < expected {
			return fmt.Errorf("the plugin ran %d times, expected %d", actual, expected)
		}
		return nil
	})
}

// expireToken makes the proxy reject hrtop's current token with 401.
func (p pluginFixture) expireToken() {
	p.proxy.SetHook(proxy.RespondWithStatus(http.StatusUnauthorized))
	p.proxy.DropConnections()
}

func (p pluginFixture) openAuthenticatedScreen() *screen {
	p.t.Helper()
	p.setScript("")
	s := p.openScreen("-n", p.app.Namespace)
	s.waitForText(liveHeader, p.app.Key())
	return s
}

func TestLogin_PromptsBeforeScreenOpens(t *testing.T) {
	p := newPluginFixture(t)
	p.setScript(passwordPromptScript)
	s := p.openScreen("-n", p.app.Namespace)
	s.waitForText("Password:")
	s.TypeText("sesame\r")
	s.waitForText(liveHeader, p.app.Key())
	s.pressKeys("q")
	s.assertExitCode(0)

	s = p.openScreen("check", p.app.Key())
	s.waitForText("Password:")
	s.TypeText("wrong\r")
	s.waitForText("no password given", "the credential plugin of context sandbox failed")
	s.assertExitCode(2)
}

func TestLogin_ShowsURLAndWaits(t *testing.T) {
	p := newPluginFixture(t)
	p.setScript(browserLoginScript)
	s := p.openScreen("-n", p.app.Namespace)
	s.waitForText(loginURL)
	p.completeBrowserLogin()
	s.waitForText(liveHeader, p.app.Key())
}

func TestLogin_IsInterruptedByCtrlC(t *testing.T) {
	p := newPluginFixture(t)
	p.setScript(`trap '' INT; exec </dev/null; ` + browserLoginScript + ` 2>/dev/null`)
	for _, args := range [][]string{nil, {"check"}} {
		s := p.openScreen(args...)
		s.waitForText(loginURL)
		s.pressKeys("ctrl+c")
		s.waitForText("hrtop: interrupted")
		s.assertExitCode(2)
	}
}

func TestLogin_RenewsExpiredTokenInBrowser(t *testing.T) {
	p := newPluginFixture(t)
	s := p.openAuthenticatedScreen()
	p.setScript(browserLoginScript)
	p.expireToken()
	s.waitForText("stale since", "Login to sandbox: Open "+loginURL, p.app.Key())
	p.proxy.SetHook(nil)
	p.completeBrowserLogin()
	logDuration(t, "live again", func() { s.waitForText(liveHeader) })
}

func TestLogin_InterruptsBlockedRenewal(t *testing.T) {
	p := newPluginFixture(t)
	s := p.openAuthenticatedScreen()
	p.setScript(browserLoginScript)
	p.expireToken()
	s.waitForText("stale since", loginURL)

	s.pressKeys("L")
	requireNoError(
		t,
		s.WaitUntil(
			"the plugin to have the terminal",
			func(screen string) bool { return !s.IsAltScreen() && strings.Contains(screen, loginURL) },
		),
	)
	s.pressKeys("ctrl+c")
	s.assertExitCode(0)

	s = func() *screen { p.proxy.SetHook(nil); return p.openAuthenticatedScreen() }()
	p.setScript(browserLoginScript)
	p.expireToken()
	s.waitForText("stale since", loginURL)
	s.pressKeys("ctrl+c")
	s.assertExitCode(0)
}

func TestLogin_RenewsExpiredTokenWithPassword(t *testing.T) {
	p := newPluginFixture(t)
	s := p.openAuthenticatedScreen()
	p.setScript(passwordPromptScript)
	p.expireToken()
	s.waitForUnwrappedText("stale since", "log in again with L", "no password given")

	// Each run of a real plugin may open a browser or count towards an account lockout.
	const minBackoff, maxRunsBeforeBackoff = 4 * time.Second, 3
	runCount := p.countRuns()
	for interval := time.Duration(0); interval < minBackoff; runCount = p.countRuns() {
		if runCount > maxRunsBeforeBackoff {
			t.Fatalf("the failing plugin ran %d times without a backoff of %s", runCount, minBackoff)
		}
		start := time.Now()
		p.waitForRuns(runCount + 1)
		interval = time.Since(start)
	}

	p.proxy.SetHook(nil)
	s.pressKeys("L")
	requireNoError(
		t,
		s.WaitUntil(
			"the prompt",
			func(screen string) bool { return !s.IsAltScreen() && strings.Contains(screen, "Password:") },
		),
	)
	s.TypeText("sesame\r")
	s.waitForText(liveHeader, p.app.Key())
	s.pressKeys("q")
	s.assertExitCode(0)
	// klog lines contain their source file name.
	if bytes.Contains(s.Output(), []byte(".go:")) {
		t.Errorf("a log line reached the terminal:\n%q", s.Output())
	}
}

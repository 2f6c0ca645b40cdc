package e2e

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd/api"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

// stallBody sends a response's headers and the start of its body, and then blocks.
func stallBody(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"items": [`)
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func TestCheck_PrintsHealthyClusterWhenListStalls(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h, stallingProxy := b.connectThroughProxy()
	h.editKubeconfig(func(config *api.Config) {
		healthy := *config.Clusters[config.Contexts[cluster.ContextName].Cluster]
		context := *config.Contexts[cluster.ContextName]
		healthy.Server, context.Cluster = b.cluster.Server, "healthy"
		config.Clusters["healthy"] = &healthy
		config.Contexts["healthy"] = &context
	})
	stallingProxy.SetHook(proxy.ApplyIf(proxy.MatchResource("helmreleases"), stallBody))

	const expected = "response timed out after 3s without data"
	waitForSingleCluster := h.startCommand("get", app.Key(), "--request-timeout=3s")
	contextsFlag := "--contexts=healthy," + cluster.ContextName
	h.runExpectingExit(2, "check", "-n", b.namespace, contextsFlag, "--request-timeout=3s", "-o", "json").
		assertContains(t, expected, `"name": "api"`)
	waitForSingleCluster().assertContains(t, expected)
}

// hangingScript starts a child process, writes both process IDs and $KUBECONFIG to $HOME/started, and never exits.
const hangingScript = `trap '' TERM INT HUP; sleep 600 &
echo "$KUBECONFIG $$ $!" > "$HOME/started.new"; mv "$HOME/started.new" "$HOME/started"; wait`

// waitForScript returns the $KUBECONFIG and the process IDs that hangingScript wrote.
func (b *testBed) waitForScript(h *hrtop) (kubeconfig string, processIDs []string) {
	b.t.Helper()
	var content []byte
	b.waitUntil(func() (err error) {
		content, err = os.ReadFile(filepath.Join(h.homeDirectory, "started"))
		return err
	})
	fields := strings.Fields(string(content))
	return fields[0], fields[1:]
}

func (b *testBed) waitUntilExited(processIDs []string) {
	b.t.Helper()
	b.waitUntil(func() error {
		for _, id := range processIDs {
			if state := queryProcess("-o", "stat=", "-p", id); state != "" && state[0] != 'Z' {
				return fmt.Errorf("process %s still runs, in state %s", id, state)
			}
		}
		return nil
	})
}

// queryProcess returns the output of ps, which fails when no process matches.
func queryProcess(args ...string) string {
	output, _ := exec.Command("ps", args...).Output()
	return strings.TrimSpace(string(output))
}

// startWithOutputPipe starts hrtop as $(hrtop 2>&1) does. readOutput returns once no process holds the pipe.
func (h *hrtop) startWithOutputPipe(args ...string) (process *os.Process, readOutput func() string) {
	h.t.Helper()
	command := h.newCommand(args...)
	output, err := command.StdoutPipe()
	requireNoError(h.t, err)
	command.Stderr = command.Stdout
	requireNoError(h.t, command.Start())
	return command.Process, func() string {
		content, err := io.ReadAll(output)
		requireNoError(h.t, err)
		_ = command.Wait()
		return string(content)
	}
}

func TestCredentialPlugin_ExitsWithHrtop(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		t.Run(signal.String(), func(t *testing.T) {
			p := newPluginFixture(t)
			p.setScript(hangingScript)
			process, readOutput := p.startWithOutputPipe("check")
			_, processIDs := p.bed.waitForScript(p.hrtop)
			requireNoError(t, process.Signal(signal))
			readOutput()
			p.bed.waitUntilExited(processIDs)
		})
	}
}

func TestCredentialPlugin_TimesOutWithoutTerminal(t *testing.T) {
	p := newPluginFixture(t)
	p.setScript(hangingScript)
	_, readOutput := p.startWithOutputPipe("check", "--request-timeout=3s")
	_, processIDs := p.bed.waitForScript(p.hrtop)
	if output := readOutput(); !strings.Contains(output, "credential plugin") {
		t.Errorf("got %q", output)
	}
	p.bed.waitUntilExited(processIDs)
}

func TestCredentialPlugin_IsNamedInItsError(t *testing.T) {
	p := newPluginFixture(t)
	p.setScript("echo 'session expired' >&2; exit 7")
	p.runExpectingExit(2, "check").assertContains(t, "session expired", "executable sh failed with exit code 7")
}

func TestRollback_LeavesNothingAfterSIGKILL(t *testing.T) {
	b := newTestBed(t)
	app := b.deployTwoRevisions(b.newApp("api"))
	h := b.connectAsAdmin()
	directory := t.TempDir()
	script := "#!/bin/sh\n[ \"$2\" = --help ] && exit\n" + hangingScript
	b.requireNoError(os.WriteFile(filepath.Join(directory, "helm"), []byte(script), 0o700))
	h.env = append(h.env, "PATH="+directory+string(os.PathListSeparator)+os.Getenv("PATH"))

	process, readOutput := h.startWithOutputPipe("rollback", app.Key(), "1", "--yes")
	kubeconfig, processIDs := b.waitForScript(h)
	_, err := os.Stat(kubeconfig)
	b.requireNoError(errors.Join(err, process.Kill()))
	readOutput()
	b.waitUntilExited(processIDs)
	b.waitUntil(func() error {
		if _, err := os.Stat(filepath.Dir(kubeconfig)); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the directory of %s still exists", kubeconfig)
		}
		return nil
	})
}

func TestPreview_StopsRendererAfterSIGKILL(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectAsAdmin()
	chart := h.writeChart(app, "{{ $n := until 100000 }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}")
	process, readOutput := h.startWithOutputPipe("preview", app.Key(), "--chart", chart)
	var renderers []string
	b.waitUntil(func() error {
		for line := range strings.Lines(queryProcess("-A", "-o", "pid=", "-o", "ppid=")) {
			if fields := strings.Fields(line); fields[1] == strconv.Itoa(process.Pid) {
				renderers = append(renderers, fields[0])
			}
		}
		if renderers == nil {
			return errors.New("the renderer has not started")
		}
		return nil
	})
	b.requireNoError(process.Kill())
	readOutput()
	b.waitUntilExited(renderers)
}

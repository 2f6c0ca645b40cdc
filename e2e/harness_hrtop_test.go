package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"hrtop/e2e/cluster"
)

// hrtop is the binary under test with an isolated home directory, kubeconfig and environment.
type hrtop struct {
	t *testing.T
	// homeDirectory is also the working directory, and contains the XDG directories.
	homeDirectory string
	kubeconfig    string
	// env is the complete environment. Later entries override earlier ones.
	env []string
}

// newHrtop returns an hrtop with an empty home directory and no kubeconfig.
func newHrtop(t *testing.T) *hrtop {
	home := t.TempDir()
	kubeconfig := filepath.Join(home, "kubeconfig")
	return &hrtop{t: t, homeDirectory: home, kubeconfig: kubeconfig, env: []string{
		"HOME=" + home,
		"KUBECONFIG=" + kubeconfig,
		"XDG_CONFIG_HOME=" + filepath.Join(home, ".config"),
		"XDG_CACHE_HOME=" + filepath.Join(home, ".cache"),
		"XDG_DATA_HOME=" + filepath.Join(home, ".local", "share"),
		"XDG_STATE_HOME=" + filepath.Join(home, ".local", "state"),
		"GORACE=atexit_sleep_ms=0 log_path=" + getRaceLogPrefix(),
		"PATH=" + sharedCluster.Tools.BinDir() + string(os.PathListSeparator) + os.Getenv("PATH"),
	}}
}

// connectAsAdmin uses the admin user, which can list other tests' namespaces unless -n is given.
func (b *testBed) connectAsAdmin() *hrtop {
	b.t.Helper()
	return b.connectWithAccess(cluster.Access{})
}

// connectWithAccess uses another user or a proxy. The context's namespace defaults to the test namespace.
func (b *testBed) connectWithAccess(access cluster.Access) *hrtop {
	b.t.Helper()
	h := newHrtop(b.t)
	access.Namespace = cmp.Or(access.Namespace, b.namespace)
	b.requireNoError(b.cluster.WriteKubeconfig(h.kubeconfig, access))
	return h
}

func (h *hrtop) getBinaryPath() string {
	h.t.Helper()
	binary, err := getHrtopBinary()
	requireNoError(h.t, err)
	return binary
}

type commandResult struct {
	args           []string
	stdout, stderr string
	exitCode       int
}

func (r commandResult) String() string {
	return fmt.Sprintf(
		"hrtop %s exited %d\nstdout:\n%s\nstderr:\n%s",
		strings.Join(r.args, " "),
		r.exitCode,
		r.stdout,
		r.stderr,
	)
}

// newCommand returns an unstarted command, for tests that need a pipe or run concurrently with hrtop.
func (h *hrtop) newCommand(args ...string) *exec.Cmd {
	h.t.Helper()
	binary := h.getBinaryPath()
	ctx, cancel := context.WithTimeout(h.t.Context(), 3*time.Minute)
	h.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Env = h.homeDirectory, h.env
	// SIGQUIT makes a blocked command print its goroutine stacks.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// startCommand runs hrtop without a terminal, and returns a function that waits for the process to exit.
func (h *hrtop) startCommand(args ...string) (wait func() commandResult) {
	h.t.Helper()
	var stdout, stderr strings.Builder
	cmd := h.newCommand(args...)
	plain, err := getPlainBinary()
	requireNoError(h.t, err)
	cmd.Path = plain
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	requireNoError(h.t, cmd.Start())
	return func() commandResult {
		h.t.Helper()
		if err := cmd.Wait(); cmd.ProcessState == nil {
			h.t.Fatal(err)
		}
		return commandResult{args, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

func (h *hrtop) runCommand(args ...string) commandResult {
	h.t.Helper()
	return h.startCommand(args...)()
}

// runExpectingExit runs hrtop, and aborts the test unless the exit code equals code.
func (h *hrtop) runExpectingExit(code int, args ...string) commandResult {
	h.t.Helper()
	r := h.runCommand(args...)
	if r.exitCode != code {
		h.t.Fatalf("expected exit %d, but %s", code, r)
	}
	return r
}

// checkReport is the output of `hrtop check -o json`.
type checkReport struct {
	commandResult
	Releases []checkedRelease `json:"releases"`
}

type checkedRelease struct {
	Namespace        string    `json:"namespace"`
	Name             string    `json:"name"`
	Release          string    `json:"release"`
	StorageNamespace string    `json:"storageNamespace"`
	Suspended        bool      `json:"suspended"`
	StatusRevision   int       `json:"statusRevision"`
	StorageRevision  int       `json:"storageRevision"`
	Findings         []finding `json:"findings"`
	// Ready is the raw JSON value, including any quotes.
	Ready json.RawMessage `json:"ready"`
}

type finding struct {
	Code     string   `json:"code"`
	Severity string   `json:"severity"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	Remedy   string   `json:"remedy"`
	Action   string   `json:"action"`
	Edit     []string `json:"edit"`
	Failure  struct {
		Kind   string `json:"kind"`
		Object struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"object"`
		Field string `json:"field"`
	} `json:"failure"`
}

// runCheck runs `hrtop check -o json ARGS` and accepts any exit code.
func (h *hrtop) runCheck(args ...string) checkReport {
	h.t.Helper()
	r := checkReport{commandResult: h.runCommand(append([]string{"check", "-o", "json"}, args...)...)}
	if err := json.Unmarshal([]byte(r.stdout), &r); err != nil {
		h.t.Fatalf("%v: %s", err, r)
	}
	return r
}

// findRelease finds an app's entry in the report.
func (r checkReport) findRelease(app cluster.App) (checkedRelease, bool) {
	for _, release := range r.Releases {
		if release.Namespace == app.Namespace && release.Name == app.Name {
			return release, true
		}
	}
	return checkedRelease{}, false
}

// getFirstFinding returns the first finding, or the zero value for a healthy release.
func (r checkedRelease) getFirstFinding() finding {
	if len(r.Findings) == 0 {
		return finding{}
	}
	return r.Findings[0]
}

// waitForFinding polls check until code is app's first finding, since findings have a grace period. An empty code waits
// for no findings.
func (h *hrtop) waitForFinding(app cluster.App, code string) checkedRelease {
	h.t.Helper()
	h.runCommand("version") // Build the binaries before the timeout starts.
	ctx, cancel := context.WithTimeout(h.t.Context(), 20*time.Second)
	defer cancel()
	var release checkedRelease
	requireNoError(h.t, cluster.WaitUntil(ctx, func() error {
		var found bool
		report := h.runCheck(app.Key())
		release, found = report.findRelease(app)
		if !found || release.getFirstFinding().Code != code {
			return fmt.Errorf("expected %q first for %s, but %s", code, app.Key(), report)
		}
		return nil
	}))
	return release
}

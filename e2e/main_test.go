// Package e2e contains black-box tests of the hrtop binary against real controllers. Run them with `make e2e`.
// HRTOP_BIN names a binary to test instead of a new build. HRTOP_RACE=1 runs screens and interrupted commands under the
// race detector, and fails the run on any race report.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"hrtop/e2e/cluster"
)

var (
	// sharedCluster is the default cluster. A test that stops the API server or a main controller must use
	// newPrivateTestBed.
	sharedCluster *cluster.Cluster

	getHrtopBinary = sync.OnceValues(buildHrtop)
	// getPlainBinary builds without the race detector, which makes short commands several times slower.
	getPlainBinary = sync.OnceValues(buildPlainBinary)
)

func TestMain(m *testing.M) {
	var err error
	sharedCluster, err = cluster.Start(context.Background(), cluster.Options{NoFlowControl: true})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if err := errors.Join(checkRaceReports(), sharedCluster.Stop()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// skipIfShort marks a long test. docs/code.md lists them.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("omitted by -short")
	}
}

func buildHrtop() (string, error) {
	if os.Getenv("HRTOP_RACE") == "1" && os.Getenv("HRTOP_BIN") == "" {
		return buildBinary(filepath.Join("race-build", "hrtop"), "CGO_ENABLED=1", "-race")
	}
	return getPlainBinary()
}

func buildPlainBinary() (string, error) {
	if binary := os.Getenv("HRTOP_BIN"); binary != "" {
		return filepath.Abs(binary)
	}
	return buildBinary("hrtop", "CGO_ENABLED=0")
}

func buildBinary(name, cgo string, flags ...string) (string, error) {
	binary := filepath.Join(sharedCluster.Dir, name)
	cmd := exec.Command("go", append([]string{"build", "-o", binary}, flags...)...)
	cmd.Dir = ".."
	cmd.Env = append(os.Environ(), cgo)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, output)
	}
	return binary, nil
}

// getRaceLogPrefix returns GORACE's log_path. The race detector appends the process ID.
func getRaceLogPrefix() string { return filepath.Join(sharedCluster.Dir, "race") }

func checkRaceReports() error {
	files, err := filepath.Glob(getRaceLogPrefix() + ".*")
	for _, file := range files {
		text, readErr := os.ReadFile(file)
		err = errors.Join(err, readErr, fmt.Errorf("hrtop reported a race:\n%s", text))
	}
	return err
}

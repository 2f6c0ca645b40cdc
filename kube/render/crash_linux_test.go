package render

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const infiniteLoop = "{{ $n := until 100000 }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}"

// findChildProcess returns the ID of the test's only child.
func findChildProcess(t *testing.T) int {
	t.Helper()
	paths, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range paths {
		status, _ := os.ReadFile(path)
		if strings.Contains(string(status), "\nPPid:\t"+strconv.Itoa(os.Getpid())+"\n") {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			return id
		}
	}
	t.Fatal("the test has no child process")
	return 0
}

func TestRun_ReportsCrashWithStderr(t *testing.T) {
	for signal, expected := range map[syscall.Signal]string{
		syscall.SIGABRT: "the renderer process crashed (exit status 2): SIGABRT: abort",
		syscall.SIGKILL: "the renderer process crashed (signal: killed) with nothing on stderr",
	} {
		_, err := Run(t.Context(), newJob(t, lookupAction+infiniteLoop), func(Lookup) ([]byte, error) {
			return nil, syscall.Kill(findChildProcess(t), signal)
		})
		if err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestRenderer_ExitsWhenInputCloses(t *testing.T) {
	renderer := exec.CommandContext(t.Context(), os.Args[0])
	renderer.Env = []string{childEnvVar + "=1"}
	input, inputErr := renderer.StdinPipe()
	output, outputErr := renderer.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, renderer.Start()); err != nil {
		t.Fatal(err)
	}
	encoder := json.NewEncoder(input)
	err := errors.Join(
		encoder.Encode(newJob(t, lookupAction+infiniteLoop)), json.NewDecoder(output).Decode(new(childMessage)),
		encoder.Encode(lookupResponse{}), input.Close(),
	)
	if err != nil {
		t.Fatal(err)
	}
	if err := renderer.Wait(); renderer.ProcessState.ExitCode() != 1 {
		t.Errorf("got %v, expected exit status 1", err)
	}
}

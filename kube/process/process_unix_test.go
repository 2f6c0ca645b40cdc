//go:build unix

package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// scriptVariable makes the test binary act as hrtop: it runs the variable's script under a supervisor.
const scriptVariable = "TEST_SUPERVISED_SCRIPT"

var testFile = TemporaryFile{Variable: "KUBECONFIG", Content: []byte("credentials")}

func TestMain(m *testing.M) {
	SuperviseIfRequested()
	if script := os.Getenv(scriptVariable); script != "" {
		runAsParent(script)
		return
	}
	m.Run()
}

// runAsParent exits normally when its standard input is closed.
func runAsParent(script string) {
	command, err := NewCommand(context.Background(), testFile, "sh", "-c", script)
	if err == nil {
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		err = command.Start()
	}
	if err != nil {
		panic(err)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	StopSupervisors()
}

func requireNoError[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSupervisor_CleansUpWhenParentExits(t *testing.T) {
	for name, stopParent := range map[string]func(parent *os.Process, input io.Closer) error{
		"normal exit": func(_ *os.Process, input io.Closer) error { return input.Close() },
		"SIGKILL":     func(parent *os.Process, _ io.Closer) error { return parent.Kill() },
		"SIGKILL of group": func(parent *os.Process, _ io.Closer) error {
			return syscall.Kill(-parent.Pid, syscall.SIGKILL)
		},
	} {
		t.Run(name, func(t *testing.T) {
			// Every descendant inherits descriptor 3, so EOF on the pipe shows that all of them have exited.
			reader, writer, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			parent := exec.Command(os.Args[0])
			const script = `trap '' TERM; (sleep 600; true) & echo "$KUBECONFIG"; wait`
			parent.Env = append(os.Environ(), scriptVariable+"="+script)
			parent.ExtraFiles = []*os.File{writer}
			parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			input := requireNoError(parent.StdinPipe())
			output := requireNoError(parent.StdoutPipe())
			if err := errors.Join(parent.Start(), writer.Close()); err != nil {
				t.Fatal(err)
			}
			path := strings.TrimSpace(requireNoError(bufio.NewReader(output).ReadString('\n')))
			if content := requireNoError(os.ReadFile(path)); string(content) != "credentials" {
				t.Errorf("the file contains %q", content)
			}
			if err := stopParent(parent.Process, input); err != nil {
				t.Fatal(err)
			}
			requireNoError(io.ReadAll(reader))
			_ = parent.Wait()
			if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s still exists: %v", path, err)
			}
		})
	}
}

func TestNewCommand_ForwardsOutputAndExitCode(t *testing.T) {
	// The background loop keeps the output open until its pipe is closed.
	const script = `cat "$KUBECONFIG" >&2; while printf . 2>/dev/null; do sleep 0.1; done & exit 7`
	command := requireNoError(NewCommand(t.Context(), testFile, "sh", "-c", script))
	output, _ := command.CombinedOutput()
	if code := command.ProcessState.ExitCode(); strings.Trim(string(output), ".") != "credentials" || code != 7 {
		t.Errorf("got %q and exit code %d", output, code)
	}
}

func TestNewCommand_RemovesFileOnCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	command := requireNoError(NewCommand(ctx, testFile, "sh", "-c", `echo "$KUBECONFIG"; sleep 600`))
	output := requireNoError(command.StdoutPipe())
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	path := strings.TrimSpace(requireNoError(bufio.NewReader(output).ReadString('\n')))
	cancel()
	if err := command.Wait(); err == nil {
		t.Error("a canceled command succeeded")
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s still exists: %v", path, err)
	}
}

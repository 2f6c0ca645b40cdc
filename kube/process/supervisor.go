package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/term"
)

const (
	// exitCannotExecute is the supervisor's exit code when the program could not be started or was killed.
	exitCannotExecute = 126
	// outputTimeout is how long output is forwarded after the program has exited, if a descendant keeps the pipe open.
	outputTimeout = 500 * time.Millisecond
)

// runSupervisor returns the program's exit code.
func runSupervisor(parentHandle, fileVariable string, command []string) int {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	// The program receives terminal signals directly, and would inherit a disposition set with signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)

	program := exec.Command(command[0], command[1:]...)
	// exec creates a separate pipe for a writer that is not an *os.File, so no descendant can keep hrtop's output open.
	program.Stdout = struct{ io.Writer }{os.Stdout}
	program.Stderr = struct{ io.Writer }{os.Stderr}
	if term.IsTerminal(os.Stderr.Fd()) {
		program.Stderr = os.Stderr
	}
	program.WaitDelay = outputTimeout
	if fileVariable == "" {
		program.Stdin = os.Stdin
	} else {
		directory, err := os.MkdirTemp("", "hrtop-")
		if err != nil {
			return reportError(err)
		}
		defer func() { _ = os.RemoveAll(directory) }()
		path := filepath.Join(directory, strings.ToLower(fileVariable))
		if err := saveStandardInput(path); err != nil {
			return reportError(err)
		}
		program.Env = append(os.Environ(), fileVariable+"="+path)
	}

	parentExited, err := watchParent(parentHandle)
	if err == nil {
		err = startProgram(program)
	}
	if err != nil {
		return reportError(err)
	}
	programExited := make(chan struct{})
	go func() {
		_ = program.Wait() // ProcessState has the result.
		close(programExited)
	}()
	select {
	case <-programExited:
		if !program.ProcessState.Exited() {
			killDescendants(program.Process)
			return reportError(fmt.Errorf("%s: %s", command[0], program.ProcessState))
		}
		// Descendants of a finished program are not killed: they can be the user's browser or gpg-agent.
		return program.ProcessState.ExitCode()
	case <-parentExited:
	case <-terminated:
	}
	killDescendants(program.Process)
	<-programExited
	return exitCannotExecute
}

func saveStandardInput(path string) error {
	content, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

func reportError(err error) (exitCode int) {
	fmt.Fprintln(os.Stderr, "hrtop:", err)
	return exitCannotExecute
}

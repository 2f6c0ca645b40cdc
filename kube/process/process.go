// Package process runs external programs so that they do not outlive hrtop, even if hrtop is killed.
//
// hrtop starts itself as a supervisor, which starts the program. The supervisor kills the program and its descendants
// when hrtop exits. A process group cannot do that, because a plugin must stay in the terminal's foreground group.
package process

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync/atomic"
)

// supervisorArgument is the first argument of a supervisor. The parent handle, file variable and command follow.
const supervisorArgument = "--internal-supervise"

// canSupervise is set once SuperviseIfRequested has run, which shows that this executable handles supervisorArgument.
var canSupervise atomic.Bool

// SuperviseIfRequested runs the supervisor and exits if the first argument is supervisorArgument. Call it first in
// main.
func SuperviseIfRequested() {
	if len(os.Args) > 4 && os.Args[1] == supervisorArgument {
		os.Exit(runSupervisor(os.Args[2], os.Args[3], os.Args[4:]))
	}
	canSupervise.Store(true)
}

// GetExecutable returns the path with which hrtop starts itself.
func GetExecutable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // This path remains valid after an upgrade replaces the executable.
	}
	return os.Executable()
}

// WrapCommand returns the command line that runs command under a supervisor, for a library that starts the process
// itself.
func WrapCommand(command []string) ([]string, error) {
	if !canSupervise.Load() {
		return command, nil
	}
	return buildSupervisorCommand("", command)
}

func buildSupervisorCommand(fileVariable string, command []string) ([]string, error) {
	executable, err := GetExecutable()
	if err != nil {
		return nil, err
	}
	handle, err := getParentHandle()
	if err != nil {
		return nil, err
	}
	return slices.Concat([]string{executable, supervisorArgument, handle, fileVariable}, command), nil
}

// TemporaryFile is a private file that exists only while a program runs.
type TemporaryFile struct {
	// Variable is the environment variable that receives the file's path.
	Variable string
	Content  []byte
}

// NewCommand returns a supervised command. The supervisor creates and removes file, even if hrtop is killed.
func NewCommand(ctx context.Context, file TemporaryFile, command ...string) (*exec.Cmd, error) {
	if _, err := exec.LookPath(command[0]); err != nil {
		return nil, err
	}
	arguments, err := buildSupervisorCommand(file.Variable, command)
	if err != nil {
		return nil, err
	}
	supervisor := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	supervisor.Stdin = bytes.NewReader(file.Content)
	supervisor.Cancel = func() error { return stopSupervisor(supervisor.Process) }
	return supervisor, nil
}

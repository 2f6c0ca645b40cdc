package cluster

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// RunHelm runs the helm program as Admin and returns its standard output.
func (c *Cluster) RunHelm(ctx context.Context, args ...string) (string, error) {
	return c.runCommand(exec.CommandContext(ctx, c.Tools.ProgramPath("helm"), args...))
}

// StartHelm runs the Helm CLI in the background. The caller must call Kill or Wait on the Process.
func (c *Cluster) StartHelm(args ...string) (*Process, error) {
	return c.spawnProcess("helm", args...)
}

func (c *Cluster) runCommand(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = c.buildEnvironment(), &stderr
	cmd.SysProcAttr = newChildAttributes()
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, &stderr)
	}
	return string(stdout), err
}

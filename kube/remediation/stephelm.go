package remediation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"hrtop/kube/process"
	"hrtop/model/plan"
)

var errHelmTerminated = errors.New("helm process was terminated")

// RunHelmRollback runs the user's Helm CLI against e.storageAPI, overriding the connection in the environment.
func (e *execution) RunHelmRollback(ctx context.Context, step plan.HelmRollback) error {
	kubeconfig, err := e.storageAPI.ExportKubeconfig()
	if err != nil {
		return fmt.Errorf("export kubeconfig for helm: %w", err)
	}
	file := process.TemporaryFile{Variable: "KUBECONFIG", Content: kubeconfig}
	environment := slices.DeleteFunc(
		os.Environ(),
		func(entry string) bool { return strings.HasPrefix(entry, "HELM_KUBE") },
	)
	runHelm := func(arguments ...string) (string, error) {
		command, err := process.NewCommand(ctx, file, append([]string{"helm"}, arguments...)...)
		if err != nil {
			return "", err
		}
		command.Env = append(slices.Clone(environment), "HELM_DRIVER=secret")
		output, err := command.CombinedOutput()
		return strings.TrimSpace(string(output)), err
	}

	// Only Helm 4 has --force-conflicts.
	usage, _ := runHelm("rollback", "--help")
	output, err := runHelm(step.BuildArguments(e.Release, strings.Contains(usage, "--force-conflicts"))...)
	if err != nil && ctx.Err() != nil {
		return errHelmTerminated
	}
	if err != nil {
		return refusalError{fmt.Errorf("helm rollback failed (%w): %s", err, e.maskSecrets(ctx, output))}
	}
	return nil
}

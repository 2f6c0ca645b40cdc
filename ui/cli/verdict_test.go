package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hrtop/kube/kubetest"
	"hrtop/model"
)

// expectCommand runs a command line against a server, and checks the exit code and a substring of the output.
func expectCommand(t *testing.T, server *kubetest.Server, line string, expectedCode int, substring string) string {
	t.Helper()
	line = strings.ReplaceAll(line, "NAME", server.GetReleaseRef().Key.String())
	output, code := runCommand(t, append(strings.Fields(line), "--kubeconfig", server.Kubeconfig)...)
	if code != expectedCode || !strings.Contains(output, substring) {
		t.Errorf("hrtop %s exited %d, expected %d and %q:\n%s", line, code, expectedCode, substring, output)
	}
	return output
}

func TestCommands_AgreeOnUnhealthyRelease(t *testing.T) {
	deletedWorkloadServer := kubetest.Start(t, "workload-down")
	deletedWorkloadServer.Delete(
		deletedWorkloadServer.NewRef(model.KindDeployment, deletedWorkloadServer.Incident.Release),
	)
	legacy := kubetest.Start(t, "workload-down")
	legacy.Delete(legacy.NewRef(model.KindDeployment, legacy.Incident.Release))
	legacy.Patch(model.WriterFlux, legacy.GetReleaseRef(), "status: {inventory: null}")
	for server, message := range map[*kubetest.Server]string{
		kubetest.Start(t, "workload-down"): "CrashLoopBackOff", deletedWorkloadServer: "is gone", legacy: "is gone",
	} {
		expectCommand(t, server, "check", exitFailure, message)
		expectCommand(t, server, "check NAME", exitFailure, message)
		expectCommand(t, server, "check -o json", exitFailure, `"verdict": "failed"`)
		expectCommand(t, server, "get", exitSuccess, "✖")
		expectCommand(t, server, "fix --all --dry-run", exitFailure, message)

		snapshot := filepath.Join(t.TempDir(), "snapshot.json")
		expectCommand(t, server, "snapshot -o "+snapshot, exitSuccess, "saved")
		output, code := runCommand(t, "check", "--from", snapshot)
		if code != exitFailure || !strings.Contains(output, message) {
			t.Errorf("the snapshot exited %d:\n%s", code, output)
		}
	}
	expectCommand(t, deletedWorkloadServer, "wait NAME", exitFailure, "is gone")
}

func TestCommands_SkipWorkloadsWithoutPermission(t *testing.T) {
	for resource, message := range map[string]string{
		"deployments": "no permission to list deployments", "pods": "pods cannot be read",
	} {
		server := kubetest.Start(t, "workload-down")
		server.ForbidVerbs(resource)
		for _, line := range []string{"check", "check NAME", "get", "fix --all --dry-run", "wait NAME"} {
			if output := expectCommand(t, server, line, exitError, message); strings.Contains(output, "✔") {
				t.Errorf("hrtop %s reported success:\n%s", line, output)
			}
		}
	}
}

func TestCheck_NamesEveryMissingPermission(t *testing.T) {
	server := kubetest.Start(t, "resource-not-ready")
	resources := []string{"helmcharts", "helmrepositories", "gitrepositories"}
	for _, resource := range resources {
		server.ForbidVerbs(resource)
	}
	for _, resource := range resources {
		expectCommand(t, server, "check", exitError, "no permission to list "+resource)
	}
}

func TestFix_FailsForReleaseThatWasNeverInstalled(t *testing.T) {
	server := kubetest.Start(t, "short-history")
	server.Put("test", `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: new}, spec: {}}`)
	expectCommand(t, server, "fix new --yes", exitFailure, "too early to call it fixed")
}

func TestFix_ReportsInterruptedRepair(t *testing.T) {
	patchedWorkloadServer := kubetest.Start(t, "strategy-changed")
	deployment := patchedWorkloadServer.NewRef(model.KindDeployment, patchedWorkloadServer.Incident.Release)
	patchedWorkloadServer.Patch("hrtop", deployment, "spec: {strategy: {type: Recreate, rollingUpdate: null}}")
	expectCommand(t, patchedWorkloadServer, "check NAME -o json", exitFailure, `"action": "reset"`)

	deletedWorkloadServer := kubetest.Start(t, "failed-immutable-field")
	deployment = deletedWorkloadServer.NewRef(model.KindDeployment, deletedWorkloadServer.Incident.Release)
	deletedWorkloadServer.Delete(deployment)
	expectCommand(
		t, deletedWorkloadServer, "check NAME", exitFailure,
		deployment.String()+" has since been deleted, and is missing",
	)
}

func TestFix_TreatsSelectionWithOneMatchAsUnattended(t *testing.T) {
	server := kubetest.Start(t, "job-changed")
	server.Patch("test", server.GetReleaseRef(), "metadata: {labels: {team: a}}")
	output := expectCommand(t, server, "fix NAME --dry-run", exitFailure, "Delete Job")
	if strings.Contains(output, "--allow-delete") {
		t.Errorf("a named release is guarded:\n%s", output)
	}
	expectCommand(t, server, "fix -l team=a --dry-run", exitFailure, "--allow-delete")
}

func TestWait_TimeoutBoundsLoading(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		writer.Header().Set("Content-Type", "application/json")
		_ = http.NewResponseController(writer).Flush()
		<-request.Context().Done()
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	const format = "{current-context: a, contexts: [{name: a, context: {cluster: a}}], " +
		"clusters: [{name: a, cluster: {server: %q}}]}"
	if err := os.WriteFile(kubeconfig, fmt.Appendf(nil, format, server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	output, code := runCommand(t, "wait", "shop/api", "--timeout", "50ms", "--kubeconfig", kubeconfig)
	if code != exitError || !strings.Contains(output, "timed out after 50ms (--timeout)") {
		t.Errorf("exited %d:\n%s", code, output)
	}
}

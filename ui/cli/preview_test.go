package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hrtop/kube/preview/previewtest"
)

func TestPreviewCommand_FormatsResultAndExitCode(t *testing.T) {
	const releaseWithSecret = `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: settlements}
spec: {chartRef: {kind: HelmChart, name: controller-down-settlements}}
---
{apiVersion: v1, kind: Secret, metadata: {name: extra}}`
	file := filepath.Join(t.TempDir(), "release.yaml")
	if err := os.WriteFile(file, []byte(releaseWithSecret), 0o600); err != nil {
		t.Fatal(err)
	}
	server := previewtest.Start(t, "controller-down")
	for _, test := range []struct {
		args           []string
		expectedCode   int
		expectedOutput string
	}{
		{[]string{"settlements"}, 0, "+ msg: next"},
		{[]string{"settlements", "-o", "json"}, 0, `"verdict": "works"`},
		{[]string{"settlements", "-o", "markdown"}, 0, "```text\n✔ It should work."},
		{[]string{"settlements", "--manifest"}, 0, "# Source: settlements/templates/deployment.yaml"},
		{[]string{"-f", file}, 2, "Not applied: Secret controller-down/extra"},
		{[]string{"-f", file, "--manifest"}, 2, "not applied: Secret controller-down/extra"},
	} {
		args := slices.Concat([]string{"preview", "--kubeconfig", server.Kubeconfig}, test.args)
		output, code := runCommand(t, args...)
		if code != test.expectedCode || !strings.Contains(output, test.expectedOutput) {
			t.Errorf("%q: got exit code %d and output\n%s\nexpected %d and %q",
				test.args, code, output, test.expectedCode, test.expectedOutput)
		}
	}
}

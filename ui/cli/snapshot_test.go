package cli

import (
	"os"
	"strings"
	"testing"
)

func TestSnapshot_DoesNotTreatFormatAsFileName(t *testing.T) {
	t.Chdir(t.TempDir())
	if output, code := runCommand(
		t,
		"snapshot",
		"--demo",
		"-o",
		"json",
	); code != exitSuccess ||
		!strings.Contains(output, "HrtopSnapshot") {
		t.Errorf("-o json exits %d with %.200s", code, output)
	}
	if output, code := runCommand(
		t,
		"snapshot",
		"--demo",
		"-o",
		"yaml",
	); code != exitError ||
		!strings.Contains(output, "-o ./yaml") {
		t.Errorf("-o yaml exits %d with %.200s", code, output)
	}
	if files, err := os.ReadDir("."); err != nil || len(files) > 0 {
		t.Errorf("left %v, %v", files, err)
	}
}

func TestCheck_SuggestsCommandWithEveryFile(t *testing.T) {
	const flags = "--from ../../testdata/flux-2.1-v2beta1.yaml --from ../../kube/snapshot/demo.json"
	if output, _ := runCommand(t, strings.Fields("check payments/api "+flags)...); !strings.Contains(output, flags) {
		t.Errorf("got %s", output)
	}
}

package remediation_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"hrtop/model"
	"hrtop/model/plan"
)

// helmScript uses only shell builtins, since PATH contains nothing else.
const helmScript = `#!/bin/sh
cd "${0%%/*}"
if [ "$2" = --help ]; then echo '%s'; exit; fi
while IFS= read -r line; do printf '%%s\n' "$line"; done <"$KUBECONFIG" >kubeconfig
echo "$KUBECONFIG" >path
echo "driver=$HELM_DRIVER context=$HELM_KUBECONTEXT" >environment
echo "$*" >>arguments
%s
`

const helm3Usage, helm4Usage = "--force", "--force-conflicts"

// fakeHelm is the directory of a helm script that records its invocations.
type fakeHelm string

func installHelm(t *testing.T, usage, scriptSuffix string) fakeHelm {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the fake helm is a shell script")
	}
	dir := t.TempDir()
	err := os.WriteFile(filepath.Join(dir, "helm"), fmt.Appendf(nil, helmScript, usage, scriptSuffix), 0o700)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	return fakeHelm(dir)
}

// readOutputFile returns the content of the script's output file name, or "" if the script has not run.
func (f fakeHelm) readOutputFile(name string) string {
	data, _ := os.ReadFile(filepath.Join(string(f), name))
	return strings.TrimSpace(string(data))
}

func TestRollback_SuspendsAndPassesConnectionToHelm(t *testing.T) {
	helm := installHelm(t, helm4Usage, "")
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "another"))
	t.Setenv("HELM_KUBECONTEXT", "another")
	t.Setenv("HELM_DRIVER", "configmap")
	h := startServer(t, "short-history").startCluster()
	outcome := h.executeWithHook(
		h.prepareRunnablePlan(plan.Request{Action: model.RollBack}),
		"Wait until Flux",
		func(func()) {
			if suspended, _ := h.getSuspendField(); !suspended || helm.readOutputFile("arguments") != "" {
				t.Error("helm ran before spec.suspend was set and acknowledged")
			}
			h.acknowledgeWrite(h.GetReleaseRef())
		},
	)
	h.assertOutcome(outcome, plan.Succeeded, "Rolled back to v2. It stays suspended.")
	h.assertWrites("patch HelmRelease")

	for name, expected := range map[string]string{
		"arguments": "rollback --namespace short-history --history-max 0 --timeout 6h " +
			"--server-side=true --force-conflicts -- blackbox 2",
		"environment": "driver=secret context=",
	} {
		if actual := helm.readOutputFile(name); actual != expected {
			t.Errorf("%s: actual %q, expected %q", name, actual, expected)
		}
	}
	kubeconfig, err := clientcmd.Load([]byte(helm.readOutputFile("kubeconfig")))
	h.requireNoError(err)
	server := kubeconfig.Clusters[kubeconfig.Contexts[kubeconfig.CurrentContext].Cluster].Server
	if server != h.NewClient().Server {
		t.Errorf("server in the kubeconfig of helm = %s", server)
	}
	if _, err := os.Stat(helm.readOutputFile("path")); !os.IsNotExist(err) {
		t.Errorf("temporary kubeconfig was not removed: %v", err)
	}
}

func TestRollback_OmitsHelm4FlagsForHelm3(t *testing.T) {
	helm := installHelm(t, helm3Usage, "")
	h := startServer(t, "locked").startCluster()
	h.assertOutcome(
		h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.RollBack})),
		plan.Succeeded,
		"Rolled back to v3",
	)
	actual := helm.readOutputFile("arguments")
	if actual != "rollback --namespace locked --history-max 0 --timeout 6h -- api 3" {
		t.Errorf("unexpected value %q", actual)
	}
}

func TestRollback_SkipsHelmAfterConcurrentChange(t *testing.T) {
	for name, test := range map[string]struct {
		hook    func(h *harness, cancel func())
		result  plan.Result
		message string
	}{
		"cancelled": {func(_ *harness, cancel func()) { cancel() }, plan.Errored, "Stopped at step 2 of 3"},
		"resumed": {func(h *harness, _ func()) {
			h.Patch("kustomize-controller", h.GetReleaseRef(), "spec: {suspend: false}")
		}, plan.Failed, "Stopped at step 2 of 3: the HelmRelease's spec has changed"},
		"another helm started": {func(h *harness, _ func()) {
			h.putPendingRecord(4)
			h.acknowledgeWrite(h.GetReleaseRef())
		}, plan.Failed, "Stopped at step 3 of 3: Helm CLI has written v4"},
	} {
		t.Run(name, func(t *testing.T) {
			helm := installHelm(t, helm4Usage, "")
			h := startServer(t, "short-history").startCluster()
			p := h.prepareRunnablePlan(plan.Request{Action: model.RollBack})
			h.assertOutcome(
				h.executeWithHook(p, "Wait until Flux", func(cancel func()) { test.hook(h, cancel) }),
				test.result,
				test.message,
			)
			if actual := helm.readOutputFile("arguments"); actual != "" {
				t.Errorf("helm ran with arguments %q", actual)
			}
		})
	}
}

func TestRollback_ChecksPermissionsBeforeSuspend(t *testing.T) {
	installHelm(t, helm4Usage, "")
	h := startServer(t, "short-history").startCluster()
	p := h.prepareRunnablePlan(plan.Request{Action: model.RollBack})
	h.ForbidVerbs("secrets", "update")
	h.assertNothingChanged(p, "no permission to update secrets")
}

func TestRollback_MasksHelmOutput(t *testing.T) {
	const password = "correct-horse-battery"
	installHelm(t, helm4Usage, "echo 'Error: login with "+password+" refused' >&2; exit 1")
	h := startServer(t, "locked")
	h.Patch("kustomize-controller", h.GetReleaseRef(), "spec: {values: {password: "+password+"}}")
	h.acknowledgeWrite(h.GetReleaseRef())
	h.startCluster()
	actual := <-h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.RollBack}))
	if actual.Result != plan.Failed ||
		!strings.Contains(actual.Text, "helm rollback failed (exit status 1): Error: login with") ||
		strings.Contains(actual.Text, password) {
		t.Errorf("unexpected result %+v", actual)
	}
}

func TestRollback_ReportsTerminatedHelm(t *testing.T) {
	helm := installHelm(t, helm4Usage, "kill -STOP $$")
	h := startServer(t, "locked").startCluster()
	h.assertOutcome(
		h.executeWithHook(h.prepareRunnablePlan(plan.Request{Action: model.RollBack}), "Run helm", func(cancel func()) {
			go func() {
				defer cancel()
				for helm.readOutputFile("arguments") == "" && h.ctx.Err() == nil {
					time.Sleep(time.Millisecond)
				}
			}()
		}),
		plan.Errored,
		"helm was ended, which can leave the release locked",
	)
}

func TestRollback_RequiresHelmOnPath(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	h := startServer(t, "short-history").startCluster()
	p := h.preparePlans(plan.Request{Action: model.RollBack}, h.Incident.Release)[0]
	if !strings.Contains(p.Refusal, "helm is not on the PATH") || len(p.Steps) > 0 || len(p.EquivalentCommands) != 2 {
		t.Errorf("refusal = %q, steps = %v, commands = %v", p.Refusal, p.Steps, p.EquivalentCommands)
	}
}

func TestRollback_ListsServerSideApplyRisks(t *testing.T) {
	installHelm(t, helm4Usage, "")
	h := startServer(t, "short-history")
	for revision, key := range map[int]string{2: "old", 3: "new"} {
		h.editManifest(h.getRecordRef(revision), func(string) string {
			return "{apiVersion: v1, kind: ConfigMap, metadata: {name: blackbox}, data: {msg: stable, " + key + ": x}}"
		})
	}
	risks := h.startCluster().prepareRunnablePlan(plan.Request{Action: model.RollBack}).Risks
	for _, expected := range []string{
		"cannot remove them: ConfigMap short-history/blackbox /data/new.",
		"next upgrade: ConfigMap short-history/blackbox /data/old.",
	} {
		if !slices.ContainsFunc(risks, func(risk string) bool { return strings.HasSuffix(risk, expected) }) {
			t.Errorf("%q is not among %q", expected, risks)
		}
	}
}

func TestRollback_RefusesObjectsWithoutNamespace(t *testing.T) {
	installHelm(t, helm4Usage, "")
	h := startServer(t, "storage-namespace")
	record := h.getRecordRef(1)
	record.Namespace = "storage-namespace-storage"
	h.editManifest(record, func(string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: bare}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: placed, namespace: storage-namespace}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: global}}`
	})
	h.Put("helm", fmt.Sprintf(`{apiVersion: v1, kind: Secret, type: helm.sh/release.v1, data: {release: %s},
  metadata: {namespace: %s, name: %s, labels: {owner: helm, name: pyroscope, version: "2", status: deployed}}}`,
		h.Get(record).Object["data"].(map[string]any)["release"], record.Namespace, h.getRecordRef(2).Name))
	refusal := h.startCluster().
		preparePlans(plan.Request{Action: model.RollBack, Revision: 1}, h.Incident.Release)[0].Refusal
	if !strings.Contains(refusal, "instead of storage-namespace: ConfigMap bare.") {
		t.Errorf("unexpected value %q", refusal)
	}
}

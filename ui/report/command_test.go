package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"hrtop/kube"
	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/plan"
)

const kubeconfig = `
current-context: dev
contexts: [{name: dev, context: {cluster: dev, user: me}}, {name: prod, context: {cluster: prod, user: me}}]
clusters:
  - {name: dev, cluster: {server: "https://127.0.0.1:1"}}
  - {name: prod, cluster: {server: "https://127.0.0.1:2"}}
  - {name: lone, cluster: {server: "https://127.0.0.1:3"}}
users: [{name: me, user: {token: mine}}]
`

func TestSuggestedCommands_SelectCluster(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	type flags = clientcmd.ConfigOverrides
	for name, testCase := range map[string]struct {
		setFlags                    func(*flags)
		storage                     string
		flux, helm, extraHrtopFlags string
	}{
		"current context": {
			setFlags: func(*flags) {},
			flux:     "--context dev --kubeconfig K",
			helm:     "--kube-context dev --kubeconfig K",
		},
		"remote storage": {
			setFlags:        func(f *flags) { f.AuthInfo.Impersonate = "al" },
			storage:         "edge",
			extraHrtopFlags: " --storage-context shop/app=edge",
			flux:            "--context dev --kubeconfig K --as al",
			helm:            "--kube-context edge --kubeconfig K",
		},
		"cluster of a context": {
			setFlags: func(f *flags) { f.Context.Cluster = "prod" },
			flux:     "--context dev --kubeconfig K --cluster prod",
			helm:     "--kube-context prod --kubeconfig K",
		},
		"cluster of no context": {
			setFlags: func(f *flags) { f.Context.Cluster = "lone" },
			flux:     "--context dev --kubeconfig K --cluster lone",
			helm:     "--kube-context dev --kubeconfig K --kube-apiserver https://127.0.0.1:3",
		},
		"secrets": {
			setFlags: func(f *flags) {
				f.ClusterInfo.Server = "https://me:secret@127.0.0.1:4"
				f.AuthInfo.Token = "secret"
			},
			flux: "--context dev --kubeconfig K --server https://127.0.0.1:4 --token TOKEN",
			helm: "--kube-context dev --kubeconfig K --kube-apiserver https://127.0.0.1:4 --kube-token TOKEN",
		},
	} {
		options := kube.Options{Kubeconfig: path}
		testCase.setFlags(&options.Overrides)
		clusters, err := clusterset.Open(t.Context(), clusterset.Options{Kube: options})
		if err != nil {
			t.Fatal(err)
		}
		release := &model.Release{
			ID: model.ID{Key: model.Key{Namespace: "shop", Name: "app"}}, Cluster: testCase.storage,
			Findings: []model.Finding{{Remedy: model.Remedy{Action: model.Reset}}},
		}
		connection := clusters.Clusters()[0].DescribeConnection()
		formatCommand := func(program plan.Program, arguments ...string) string {
			command := plan.Command{Program: program, Arguments: arguments}
			return wrapCommand(buildEquivalentArgs(connection, command, release), 1000)[0]
		}
		hrtopFlags := testCase.flux + testCase.extraHrtopFlags
		for actual, expected := range map[string]string{
			FormatRemedyCommand(connection, release):             "hrtop reset shop/app " + hrtopFlags,
			formatCommand(plan.FluxCLI, "resume"):                "flux resume " + testCase.flux,
			formatCommand(plan.HelmCLI, "rollback", "--", "app"): "helm rollback " + testCase.helm + " -- app",
		} {
			actual = strings.ReplaceAll(actual, path, "K")
			if actual != expected {
				t.Errorf("%s:\n  actual %s\nexpected %s", name, actual, expected)
			}
		}
	}
}

func TestWrapCommand_AddsContinuations(t *testing.T) {
	actual := wrapCommand([]string{"flux", "resume", "helmrelease", "--context", "my dev"}, 20)
	if expected := []string{`flux resume \`, `helmrelease \`, `--context 'my dev'`}; !slices.Equal(actual, expected) {
		t.Errorf("unexpected result %q", actual)
	}
}

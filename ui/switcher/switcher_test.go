package switcher_test

import (
	"os"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"hrtop/kube/kubetest"
	"hrtop/ui/uitest"
)

// newHarness displays an incident as the context fixture, with a second server as the context second.
func newHarness(t *testing.T, incident string) (*uitest.Harness, *kubetest.Server) {
	first := kubetest.Start(t, incident)
	second := kubetest.Start(t, "short-history")
	config := clientcmd.GetConfigFromFileOrDie(first.Kubeconfig)
	config.Clusters["second"] = clientcmd.GetConfigFromFileOrDie(second.Kubeconfig).Clusters[kubetest.Context]
	config.Contexts["second"] = &clientcmdapi.Context{Cluster: "second"}
	if err := clientcmd.WriteToFile(*config, first.Kubeconfig); err != nil {
		t.Fatal(err)
	}
	return uitest.NewLive(t, first), first
}

func TestSelectNamespaces_NarrowsAndWidensScope(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	h.PressKeys("\tnweb\r")
	h.WaitForText("· web  ", "web/cdn")
	h.AssertNoText("payments/api", "─ Findings")
	h.PressKeys("npaym")
	h.AssertText("› payments")
	h.PressKeys("\x1bn(all\r")
	h.WaitForText("· all namespaces  ", "payments/api")
}

func TestSelectNamespaces_ListsNamespacesOfLiveCluster(t *testing.T) {
	h, server := newHarness(t, "locked")
	server.Put("kubectl", "{apiVersion: v1, kind: Namespace, metadata: {name: empty-team}}")
	h.PressKeys("n")
	h.WaitForText("empty-team")
}

func TestSelectContexts_ReplacesOrCombinesClusters(t *testing.T) {
	h, _ := newHarness(t, "locked")
	h.PressKeys("Csecond\r")
	h.WaitForText("hrtop  second ·", "short-history/blackbox")
	h.AssertNoText("locked/api")
	h.PressKeys("Cfixture second \r")
	h.WaitForText("2 clusters", "● 2 live", "locked/api", "short-history/blackbox")
}

func TestRenewLogins_ReconnectsOnlySelectedCluster(t *testing.T) {
	h, _ := newHarness(t, "locked")
	h.PressKeys("Cfixture second \r")
	h.WaitForText("● 2 live", "locked/api", "short-history/blackbox")
	h.SelectRelease("short-history/blackbox")
	h.PressKeys("L")
	h.AssertText("◌ 1 loading  ● 1 live", "locked/api")
	h.AssertNoText("short-history/blackbox")
	h.WaitForText("● 2 live", "locked/api", "short-history/blackbox")
}

func TestSwitcher_KeepsClustersIfKubeconfigIsInvalid(t *testing.T) {
	h, server := newHarness(t, "locked")
	if err := os.WriteFile(server.Kubeconfig, []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	h.PressKeys("C")
	h.AssertText("Cannot read the kubeconfig: ")
	h.PressKeys("L")
	h.AssertText("kubeconfig", "● live", "locked/api")
}

func TestSelectStorageContext_ReadsRecordsFromContext(t *testing.T) {
	h, _ := newHarness(t, "storage-remote")
	h.AssertText("f pick its context")
	h.PressKeys("fsecond\r")
	h.WaitForText("· in second")
}

func TestRenewLogins_IsDisabledForRecording(t *testing.T) {
	h := uitest.NewDemo(t, 80, 24)
	h.PressKeys("L")
	h.AssertText("A recording needs no login.")
}

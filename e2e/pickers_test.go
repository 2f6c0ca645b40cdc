package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"hrtop/e2e/cluster"
)

// addContext adds another cluster to hrtop's kubeconfig.
func (h *hrtop) addContext(name string, c *cluster.Cluster) {
	h.t.Helper()
	path := filepath.Join(h.t.TempDir(), "kubeconfig")
	requireNoError(h.t, c.WriteKubeconfig(path, cluster.Access{}))
	otherConfig, err := clientcmd.LoadFromFile(path)
	requireNoError(h.t, err)
	config, err := clientcmd.LoadFromFile(h.kubeconfig)
	requireNoError(h.t, err)
	context := otherConfig.Contexts[cluster.ContextName]
	config.Clusters[name] = otherConfig.Clusters[context.Cluster]
	config.AuthInfos[name] = otherConfig.AuthInfos[context.AuthInfo]
	context.Cluster, context.AuthInfo = name, name
	config.Contexts[name] = context
	requireNoError(h.t, clientcmd.WriteToFile(*config, h.kubeconfig))
}

func TestPickers_PreserveKubeconfigAndRunningAction(t *testing.T) {
	b := newTestBed(t)
	otherBed := newTestBedInCluster(t, b.cluster)
	otherApp := otherBed.deployApp(otherBed.newApp("beside"))
	app := declareFailingRollout(b, "timeout: 10m")
	staging, err := cluster.Start(b.ctx, cluster.Options{NoControllers: true})
	b.requireNoError(err)
	t.Cleanup(func() { b.requireNoError(staging.Stop()) })
	sameNameApp := app
	sameNameApp.Spec = "suspend: true"
	b.requireNoError(staging.ApplyApp(b.ctx, sameNameApp))

	h := b.connectAsAdmin()
	h.addContext("staging", staging)
	kubeconfig, err := os.ReadFile(h.kubeconfig)
	b.requireNoError(err)
	s := h.openScreenWithSize(100, 30, "-n", b.namespace)
	s.waitForText(app.Key())
	s.pressKeys("r")
	s.confirmPlan("Remove spec.suspend")
	s.waitForText("upgrade running")

	s.pressKeys("n")
	s.submitText(otherBed.namespace)
	s.waitForLine(otherApp.Key(), "v1 deployed")
	s.pressKeys("C")
	s.submitText("stg")
	s.waitForLine("hrtop", "staging")
	s.waitForLine(app.Key(), "no records")

	b.unblockPods(app)
	s.pressKeys("a")
	s.waitForWrappedText("resume in sandbox", app.Key()+": Ready at v2")
	b.waitUntilRecovered(app)
	if otherApp, err := staging.Get[cluster.FluxObject](b.ctx, app.Ref()); err != nil || !otherApp.Spec.Suspend {
		t.Errorf("the HelmRelease of the same name in the other cluster was resumed: %v", err)
	}
	if now, err := os.ReadFile(h.kubeconfig); err != nil || !bytes.Equal(now, kubeconfig) {
		t.Errorf("the kubeconfig was changed: %v", err)
	}
}

func TestUnlock_SupportsPlainHelmRelease(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("legacy")
	archive, err := b.cluster.PackageChart(app.Chart())
	b.requireNoError(err)
	b.runHelm("install", app.Name, archive)
	upgrade, err := b.cluster.StartHelm(
		"upgrade",
		"--namespace",
		b.namespace,
		app.Name,
		archive,
		cluster.Values{Deploy: true}.FormatFlag(),
		"--wait",
	)
	b.requireNoError(err)
	b.requireNoError(b.cluster.WaitUntilExists(b.ctx, app.ObjectRef(cluster.Deployment)))
	b.requireNoError(upgrade.Kill())
	b.requireNoError(b.cluster.BackdateObject(b.ctx, app.RecordRef(2), 7*time.Hour))
	managedApp := b.deployApp(b.newApp("managed"))

	s := b.connectAsAdmin().openScreen("-n", b.namespace)
	s.waitForText(managedApp.Key(), "Both sides agree")
	s.waitForTextRemoval(app.Key())
	s.pressKeys("H")
	s.waitForLine(app.Key(), "locked")
	s.pressKeys("g", "U")
	s.confirmPlan(app.Key(), "Mark v2 failed")
	s.waitForWrappedText("Unlocked: v2 is now failed.")

	b.runHelm("upgrade", app.Name, archive, cluster.Values{Msg: "after"}.FormatFlag())
	s.waitForLine(app.Key(), "v3 deployed")
}

func TestStorageContext_ShowsAndRepairsRemoteRelease(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("storage-remote")
	remote, err := b.cluster.GetRemoteCluster()
	b.requireNoError(err)
	_, err = remote.RunHelm(b.ctx, "uninstall", "--namespace", b.namespace, app.Name, "--keep-history")
	b.requireNoError(err)
	h := b.connectAsAdmin()
	h.addContext("edge", remote)
	storageFlag := "--storage-context=" + app.Key() + "=edge"

	h.runExpectingExit(2, "check", app.Key()).assertContains(t, "lives in another cluster")
	h.runExpectingExit(1, "check", app.Key(), storageFlag).assertContains(t, "which kept the history")
	h.runExpectingExit(0, "fix", app.Key(), storageFlag, "--yes")
	b.requireNoError(remote.WaitUntilExists(b.ctx, app.ObjectRef(cluster.ConfigMap)))

	s := h.openScreen("-n", b.namespace)
	s.waitForWrappedText("lives in another cluster")
	s.pressKeys("f")
	s.submitText("edge")
	s.waitForText("in edge", "Both sides agree")
}

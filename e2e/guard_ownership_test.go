package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"hrtop/e2e/cluster"
)

// newConflictingApp returns a HelmRelease in another namespace with the same release name and storage namespace as app.
func newConflictingApp(b *testBed, app cluster.App, hasSameTarget bool) cluster.App {
	conflictingApp := b.newSiblingTestBed().newApp(app.Name)
	target := conflictingApp.Namespace
	if hasSameTarget {
		target = app.Namespace
	}
	conflictingApp.Values.Msg = "rival"
	conflictingApp.Spec = fmt.Sprintf(
		"{releaseName: %s, storageNamespace: %s, targetNamespace: %s}",
		app.Name,
		app.Namespace,
		target,
	)
	return conflictingApp
}

func stageConflictingUpgrade(b *testBed, app cluster.App) cluster.App {
	return b.deployApp(newConflictingApp(b, app, true))
}

// stageUpgradeWithOtherTarget suspends the conflicting HelmRelease after its upgrade. The Helm release's namespace then
// differs from its targetNamespace.
func stageUpgradeWithOtherTarget(b *testBed, app cluster.App) cluster.App {
	conflictingApp := newConflictingApp(b, app, false)
	b.prefetchChart(conflictingApp) // A second reconcile would uninstall the release.
	b.requireNoError(b.cluster.ApplyApp(b.ctx, conflictingApp))
	b.waitForRelease(conflictingApp, cluster.FluxObject.IsReady)
	b.suspendAndWait(conflictingApp)
	return conflictingApp
}

// stageConflictingReinstall lets the conflicting HelmRelease uninstall the release and install v1 in its own namespace.
func stageConflictingReinstall(msg string) func(*testBed, cluster.App) cluster.App {
	return func(b *testBed, app cluster.App) cluster.App {
		time.Sleep(time.Second) // managedFields timestamps have a resolution of one second.
		conflictingApp := newConflictingApp(b, app, false)
		conflictingApp.Values.Msg = msg
		b.waitForRelease(
			b.deployApp(conflictingApp),
			func(o cluster.FluxObject) bool { return o.IsReady() && o.GetLatestSnapshot().Version == 1 },
		)
		return conflictingApp
	}
}

func TestGuard_ProtectsReleaseSharedAcrossNamespaces(t *testing.T) {
	t.Parallel()
	for name, stage := range map[string]func(*testBed, cluster.App) cluster.App{
		"one target": stageConflictingUpgrade, "two targets": stageUpgradeWithOtherTarget,
		"reinstalled":                      stageConflictingReinstall("rival"),
		"reinstalled with the same values": stageConflictingReinstall("stable"),
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.deployApp(b.newApp("api"))
			conflictingApp := stage(b, app)
			ownershipText := "also belongs to HelmRelease " + conflictingApp.Key()
			admin := b.connectWithAudit()
			tenant := b.connectAsAuditedTenant()
			for _, h := range []auditedHrtop{admin, tenant} {
				for _, scope := range [][]string{{"-n", b.namespace}, {app.Key()}} {
					report := h.runCheck(scope...)
					if release, _ := report.findRelease(
						app,
					); release.getFirstFinding().Code != "shared-release" ||
						!strings.Contains(release.getFirstFinding().Summary, ownershipText) {
						t.Errorf("expected shared-release first, but %s", report)
					}
				}
				h.runExpectingExit(1, "fix", "-n", b.namespace, app.Name, "--yes").assertContains(t, ownershipText)
				h.runExpectingExit(1, "reconcile", app.Key(), "--yes").
					assertContains(
						t,
						ownershipText,
						"--allow-overwrite",
					)
				h.assertNoWrites()
			}

			recordCount := len(b.listRecords(app))
			admin.runCommand("reconcile", app.Key(), "--yes", "--allow-overwrite", "--timeout=30s").
				assertContains(
					t,
					"Request a reconcile",
				)
			b.waitUntil(func() error {
				records := b.listRecords(app)
				if len(records) <= recordCount {
					return errors.New("the newest revision is still that of the conflicting HelmRelease")
				}
				payload, err := records[len(records)-1].DecodePayload()
				return errors.Join(err, checkContains(payload.Config.Msg, app.Values.Msg))
			})
		})
	}
}

func TestCheck_ReportsSharedReleaseForSecondOwner(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	conflictingApp := stageUpgradeWithOtherTarget(b, app)
	h := b.connectWithAudit()
	report := h.runCheck("-n", conflictingApp.Namespace)
	if release, _ := report.findRelease(conflictingApp); release.getFirstFinding().Code != "shared-release" {
		t.Errorf("expected shared-release first, but %s", report)
	}
	report.assertNotContains(t, "retarget-pending")
	h.runExpectingExit(1, "resume", conflictingApp.Key(), "--yes").
		assertContains(
			t,
			"also belongs to HelmRelease "+app.Key(),
			"--allow-overwrite",
		)
	h.assertNoWrites()
}

func TestCheck_DoesNotAdviseUninstallOfRemoteRelease(t *testing.T) {
	spoke := newPrivateTestBed(t, cluster.Options{NoControllers: true})
	hub := &testBed{t: t, ctx: spoke.ctx, cluster: sharedCluster, namespace: spoke.namespace}
	hub.requireNoError(sharedCluster.CreateNamespace(hub.ctx, hub.namespace))
	kubeconfig, err := os.ReadFile(spoke.cluster.Kubeconfig)
	hub.requireNoError(err)
	hub.requireNoError(
		sharedCluster.Apply(
			hub.ctx,
			fmt.Sprintf(
				"{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: spoke}, stringData: {value: %q}}",
				hub.namespace,
				kubeconfig,
			),
		),
	)
	app := hub.newApp("api")
	app.Spec = "kubeConfig: {secretRef: {name: spoke}}"
	hub.deployApp(app)

	r := spoke.connectAsAdmin().runExpectingExit(0, "check", "-A", "-o", "json")
	r.assertContains(t, "Another cluster's Flux may manage it")
	r.assertNotContains(t, "helm uninstall")
}

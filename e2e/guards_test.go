package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

func TestGuard_ProtectsRunningManualUpgrade(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("helm-running")
	h := b.connectWithAudit()
	for _, action := range []string{"unlock", "reconcile", "reconcile --force", "reconcile --with-source", "reset"} {
		h.runExpectingExit(
			1,
			append(strings.Fields(action), app.Key(), "--yes", "--allow-uninstall")...).assertContains(
			t,
			"may still be running",
			"pass --even-if-running",
		)
	}
	h.runExpectingExit(1, "rollback", app.Key(), "1", "--yes").assertContains(t, "pass --even-if-running")
	h.assertNoWrites()

	b.unblockPods(app)
	b.requireNoError(b.cluster.WaitForRecord(b.ctx, app.RecordRef(2), "deployed"))
	if actual := b.getLiveMessage(app); actual != "hotfix" {
		t.Errorf("the hotfix became %q", actual)
	}
}

func TestGuard_RequiresTypedNameOnScreen(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("helm-just-killed")
	h := b.connectWithAudit()
	s := h.openScreen("-n", b.namespace)
	s.waitForWrappedText("may still be running")
	s.pressKeys("U")
	s.waitForWrappedText("To accept the danger, type "+app.Name, "enter confirm")
	s.pressKeys("enter", "y", "enter", "y")
	s.waitForText(app.Name + ": yy")
	h.assertNoWrites()

	s.pressKeys("backspace", "backspace")
	s.waitForTextRemoval(app.Name + ": y")
	s.submitText(app.Name)
	s.waitForWrappedText("Unlocked: v2 is now failed. It stays suspended.", "half applied")
}

func TestGuard_ProtectsRunningFluxUpgrade(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("in-progress")
	h := b.connectWithAudit()
	h.runExpectingExit(1, "unlock", app.Key(), "--yes").assertContains(t, "pass --even-if-running")
	h.assertNoWrites()

	h.runExpectingExit(0, "suspend", app.Key(), "--yes").
		assertContains(
			t,
			"The running upgrade goes on, and so does its remediation",
		)
	h.runExpectingExit(1, "unlock", app.Key(), "--yes").assertContains(t, "pass --even-if-running")
	b.unblockPods(app)
	b.requireNoError(b.cluster.WaitForRecord(b.ctx, app.RecordRef(2), "deployed"))
}

// Each case finally passes the override flag, to verify that the uninstall occurs.
func TestGuard_RequiresOverrideForUninstall(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name         string
		stage        func(*testBed) cluster.App
		action, risk string
	}{
		{
			"retarget", func(b *testBed) cluster.App { return b.stageIncident("retarget-name") }, "resume",
			"because the spec's releaseName changed",
		},
		{
			"upgrade remediation", stageUpgradeWithUninstallRemediation, "resume",
			"If the upgrade fails, Flux will uninstall",
		},
		{"install over live objects", stageReinstallOverLiveObjects, "resume", "Flux will install over live objects"},
		{
			"remediation owed", stagePendingUninstall, "reconcile",
			"as remediation of its last failure. Reset avoids that.",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newTestBed(t)
			app := c.stage(b)
			affectedObject := app.ObjectRef(cluster.ConfigMap)
			before := b.listHelmObjectUIDs()
			h := b.connectWithAudit()
			h.runExpectingExit(1, c.action, app.Key(), "--yes", "--even-if-running").
				assertContains(
					t,
					c.risk,
					"At stake: "+affectedObject.String(),
					"pass --allow-uninstall",
				)
			h.assertNoWrites()
			if !maps.Equal(b.listHelmObjectUIDs(), before) {
				t.Fatal("the live objects changed")
			}

			h.runCommand(c.action, app.Key(), "--yes", "--allow-uninstall").assertContains(t, "Waiting for Flux")
			b.waitUntil(func() error {
				if b.listHelmObjectUIDs()[affectedObject] == before[affectedObject] {
					return fmt.Errorf("%s was never uninstalled", affectedObject)
				}
				return nil
			})
		})
	}
}

// declareFailingRollout suspends a healthy app, and then declares a Deployment that never becomes ready.
func declareFailingRollout(b *testBed, spec string) cluster.App {
	app := b.deployApp(b.newApp("api"))
	b.suspendAndWait(app)
	app.Values.Deploy, app.Spec = true, spec
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	b.waitForRelease(app, cluster.FluxObject.IsObserved)
	return app
}

func stageUpgradeWithUninstallRemediation(b *testBed) cluster.App {
	return declareFailingRollout(
		b,
		"upgrade: {timeout: 3s, remediation: {strategy: uninstall, remediateLastFailure: true}}",
	)
}

func stageReinstallOverLiveObjects(b *testBed) cluster.App {
	app := declareFailingRollout(b, "install: {timeout: 3s, remediation: {remediateLastFailure: true}}")
	b.requireNoError(b.cluster.Delete(b.ctx, app.RecordRef(1)))
	return app
}

// stagePendingUninstall resets a stalled install's status to the state between its first failure and the remediation.
func stagePendingUninstall(b *testBed) cluster.App {
	app := b.newApp("api")
	app.Values.Deploy = true
	app.Spec = "install: {timeout: 3s, remediation: {retries: 1}}"
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	stalledRelease := b.waitForRelease(app, cluster.FluxObject.IsStalled)
	readyJSON, err := json.Marshal(stalledRelease.GetCondition("Ready"))
	b.requireNoError(err)
	b.requireNoError(
		b.cluster.PatchStatus(
			b.ctx, app.Ref(), fmt.Sprintf("status: {installFailures: 1, conditions: [%s]}", readyJSON),
		),
	)
	return app
}

func TestReset_AvoidsPendingUninstall(t *testing.T) {
	b := newTestBed(t)
	app := stagePendingUninstall(b)
	before := b.listHelmObjectUIDs()
	b.unblockPods(app)
	b.connectAsAdmin().runExpectingExit(0, "reset", app.Key(), "--yes")
	b.waitUntilRecovered(app)
	b.assertNotRecreated(before)
}

func TestGuard_IgnoresInstallRetriesWithoutLiveObjects(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Spec = "install: {remediation: {retries: 3}}"
	b.deployApp(app)
	h := b.connectAsAdmin()
	h.runExpectingExit(0, "reconcile", app.Key(), "--force", "--yes").assertContains(t, "Ready at v2")
	b.runHelm("uninstall", app.Name)
	h.runExpectingExit(0, "reconcile", app.Key(), "--yes")
	b.waitUntilRecovered(app)
}

func TestGuard_RequiresTypedNameAtPrompt(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("records-deleted")
	h := b.connectWithAudit()
	submitAnswer := func(input string, expected int) {
		t.Helper()
		s := h.openScreenWithSize(120, 40, "reconcile", app.Key())
		s.waitForText("To accept the danger, type " + app.Name)
		s.submitText(input)
		if code := s.waitForExit(); code != expected {
			t.Fatalf("%q gave exit %d:\n%s", input, code, s.Screen())
		}
	}
	submitAnswer("y", 1)
	h.assertNoWrites()
	submitAnswer(app.Name, 0)
	b.waitUntilRecovered(app)
}

func TestRefusal_IgnoresOverrideFlags(t *testing.T) {
	t.Parallel()
	blocked := []string{"reset", "reconcile --force"}
	for _, c := range []struct {
		incident string
		actions  []string
		reason   []string
	}{
		{"deletion-stuck", []string{"suspend"}, []string{"would drop the finalizer and orphan the release"}},
		{"deletion-stuck", []string{"unlock"}, []string{"Flux owns the uninstall"}},
		{
			"suspended", []string{"reconcile", "reconcile --force", "reconcile --with-source", "reset"},
			[]string{"It is suspended", "You can resume instead"},
		},
		{"source-misspelt", blocked, []string{"blocked", "/chrats does not exist"}},
		{"dependency-missing", blocked, []string{"blocked", "receipts-db"}},
		{"values-missing", blocked, []string{"blocked", "push-credentials"}},
	} {
		t.Run(c.incident, func(t *testing.T) {
			b := newTestBed(t)
			app := b.stageIncident(c.incident)
			h := b.connectWithAudit()
			for _, action := range c.actions {
				h.runExpectingExit(
					1,
					append(
						strings.Fields(action),
						app.Key(),
						"--yes",
						"--even-if-running",
						"--allow-uninstall",
					)...).assertContains(
					t,
					c.reason...)
			}
			h.assertNoWrites()
		})
	}
}

func TestFixKey_OffersChoicesForManualRollback(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("rolled-back")
	s := b.connectAsAdmin().openScreenWithSize(100, 30, "-n", b.namespace)
	s.waitForWrappedText("Rolled back by hand")
	s.pressKeys("f")
	s.waitForWrappedText("Set spec.suspend to true", "reconcile to undo the rollback")
	s.pressKeys("tab")
	s.waitForWrappedText("The manual rollback in v4 will be undone", "suspend to keep the rollback")
	s.pressKeys("tab")
	s.confirmPlan("Set spec.suspend to true")
	s.waitForWrappedText(app.Key() + ": Suspended.")
	b.waitForRelease(app, func(o cluster.FluxObject) bool { return o.Spec.Suspend && o.IsObserved() })
	if actual := b.getLiveMessage(app); actual != "stable" {
		t.Fatalf("the rollback was not kept: the message is %q", actual)
	}

	s.pressKeys("r")
	s.confirmPlan("The manual rollback in v4 will be undone")
	b.waitUntilRecovered(app)
}

func TestFix_DoesNotRevertUnfinishedRollback(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("rollback-killed")
	h := b.connectWithAudit()
	h.runExpectingExit(1, "fix", app.Key(), "--yes").assertContains(t, "only you can decide")
	h.assertNoWrites()
	h.runExpectingExit(0, "unlock", app.Key(), "--yes").assertContains(t, "The manual rollback in v3 will be undone")
	b.waitUntilRecovered(app)
}

func TestPlan_WarnsThatKustomizationOwnsSuspendField(t *testing.T) {
	t.Parallel()
	for name, action := range map[string]string{"unsuspended-in-git": "suspend", "suspended-in-git": "resume"} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.stageIncident(name)
			b.connectAsAdmin().runExpectingExit(0, action, app.Key(), "--dry-run").
				assertContains(
					t,
					"Kustomization flux-system/apps will revert this",
				)
		})
	}
}

func TestPlan_IsDisplayedWithoutWrites(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("uninstall-stuck")
	h := b.connectWithAudit()
	file := filepath.Join(h.homeDirectory, "snapshot.json")
	h.runExpectingExit(0, "snapshot", "-n", b.namespace, "-o", file)

	for _, action := range []string{"fix", "unlock", "suspend", "reconcile", "reset"} {
		h.runExpectingExit(1, action, app.Key()).assertContains(t, "Steps", "no terminal to ask on")
		h.runExpectingExit(1, action, app.Key(), "--yes", "--readonly").assertContains(t, "Steps", "read-only")
		h.runExpectingExit(1, action, app.Key(), "--yes", "--from", file).assertContains(t, "Steps", "This is a file")
		h.runCommand(action, app.Key(), "--yes", "--dry-run").assertContains(t, "Steps", "Dry run")
	}
	h.runExpectingExit(1, "unlock", "payments/api", "--yes", "--demo").assertContains(t, "Steps", "This is a recording")

	s := h.openScreen("-n", b.namespace, "--readonly")
	s.waitForWrappedText("An uninstall of v1 was abandoned")
	s.pressKeys("f")
	s.waitForWrappedText("Mark v1 failed", "read-only here")
	s.pressKeys("y", "enter", "esc", "a")
	s.waitForText("Nothing has been done yet")
	h.assertNoWrites()
}

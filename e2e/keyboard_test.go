package e2e

import (
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

func TestKeys_RecoverCommonIncidents(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ incident, finding, key, plan string }{
		{"locked", "Locked. The upgrade to v4 was abandoned", "f", "Mark v4 failed instead of pending-upgrade"},
		{"storage-missing", "The release is gone.", "R", "Flux installs the release"},
		{"uninstalled", "which kept the history", "f", "Copy v1 to Secret"},
		{"uninstalled-reconciled", "which kept the history", "U", "Mark v1 failed instead of uninstalled"},
		{"uninstall-stuck", "An uninstall of v1 was abandoned", "U", "Mark v1 failed instead of uninstalling"},
		{"retries-exhausted", "Flux gave up on the upgrade", "X", "resets the failure counts"},
		{"git-push", "GitRepository/checkout main@", "W", "Reconcile GitRepository"},
	} {
		t.Run(c.incident, func(t *testing.T) {
			b := newTestBed(t)
			app := b.stageIncident(c.incident)
			before := b.listHelmObjectUIDs()

			s := b.connectAsAdmin().openScreen("-n", b.namespace)
			s.waitForWrappedText(c.finding)
			s.pressKeys(c.key)
			s.confirmPlan(c.plan)
			s.waitForWrappedText(app.Key()+": Ready at v", "Both sides agree")

			b.waitUntilRecovered(app)
			after := b.listHelmObjectUIDs()
			for ref, uid := range before {
				if after[ref] != uid {
					t.Errorf("%s was removed or recreated", ref)
				}
			}
		})
	}
}

func TestConfirmDialog_IgnoresTypeAheadAndEnter(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h := b.connectWithAudit()
	s := h.openScreen("-n", b.namespace)
	s.waitForText("Both sides agree")

	s.TypeText("syyy")
	s.waitForText("Set spec.suspend to true", "y confirm")
	// The reason prompt proves that the dialog stayed open through the preceding keys.
	s.pressKeys("enter", "enter", "e")
	s.waitForText("Reason:")
	h.assertNoWrites()

	s.submitText("failover")
	s.confirmPlan(`the reason "failover"`)
	s.waitForWrappedText(app.Key()+": Suspended.", "(admin): failover.")
	s.pressKeys("r")
	s.confirmPlan("Remove spec.suspend")
	s.waitForWrappedText("Ready at v1")

	s.pressKeys("a")
	s.waitForWrappedText("Action log", "UTC resume in sandbox", "UTC suspend in sandbox", app.Key()+": Suspended.")
	b.waitUntilRecovered(app)
}

func TestAction_RecordsEventForEachWrite(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("uninstall-stuck")
	b.connectAsAdmin().runExpectingExit(0, "unlock", app.Key(), "--yes")

	type event struct {
		Reason, Message string
		InvolvedObject  struct{ Kind, Name string }
	}
	events, err := b.cluster.List[event](b.ctx, cluster.Event, b.namespace, "")
	b.requireNoError(err)
	var messages []string
	for _, e := range events {
		if e.Reason == "ManualAction" && e.InvolvedObject.Kind == "HelmRelease" && e.InvolvedObject.Name == app.Name {
			messages = append(messages, e.Message)
		}
	}
	if missing := findMissingSubstrings(
		strings.Join(messages, "\n"),
		[]string{"unlock by ", "(admin): Mark v1 failed", "(admin): Request a reconcile"},
	); len(
		missing,
	) > 0 {
		t.Errorf("expected %q in %q", missing, messages)
	}
}

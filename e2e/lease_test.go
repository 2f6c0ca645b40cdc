package e2e

import (
	"testing"
	"time"

	"hrtop/e2e/cluster"
)

// The controller runs without leader election outside a pod, so the test writes the new leader's Lease.
func TestScreen_DetectsAbandonedUpgradeFromLease(t *testing.T) {
	b := newPrivateTestBed(t, cluster.Options{})
	app := b.stageIncident("in-progress")
	b.requireNoError(b.cluster.HelmController.Kill())
	b.requireNoError(b.cluster.BackdateObject(b.ctx, app.RecordRef(2), time.Minute))
	s := b.connectAsAdmin().openScreen("-n", b.namespace)
	s.waitForWrappedText("Flux is running the upgrade of v2")

	b.requireNoError(b.cluster.WriteLease(b.ctx, "", time.Now(), time.Now()))
	s.waitForWrappedText("Locked. The upgrade to v2 was abandoned")
	s.pressKeys("tab")
	s.waitForWrappedText("hold on its Lease")
}

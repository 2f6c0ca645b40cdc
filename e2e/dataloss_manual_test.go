package e2e

import (
	"testing"

	"hrtop/e2e/cluster"
)

func TestResumeMine_SkipsWorkloadScaledToZero(t *testing.T) {
	b := newTestBed(t)
	app := b.deployWithPods()
	h := b.connectAsAdmin()
	deployment := app.ObjectRef(cluster.Deployment)
	h.runExpectingExit(0, "suspend", app.Key(), "--yes")
	b.scaleWorkload(deployment, 0)
	app.Values.Msg = "pending"
	b.declareAndWait(app)

	r := h.runExpectingExit(1, "resume", "--mine", "-n", b.namespace, "--yes")
	r.assertContains(t, "Deployment", "replicas")
	b.assertSuspended(true, app)
	if replicas := b.getObject[inventoryObject](deployment).Spec.Replicas; replicas != 0 {
		t.Errorf("spec.replicas is %d, expected 0: %s", replicas, r)
	}
}

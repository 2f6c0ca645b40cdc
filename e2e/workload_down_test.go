package e2e

import (
	"fmt"
	"testing"

	"hrtop/e2e/cluster"
)

func (b *testBed) deployOnePod() cluster.App {
	b.t.Helper()
	app := b.newApp("api")
	app.Values.Deploy = true
	app.Values.Tag = "1.0.0"
	app.Values.Replicas = 1
	return b.deployApp(app)
}

func (b *testBed) waitForPodCount(expected int) {
	b.t.Helper()
	b.waitUntil(func() error {
		pods, err := b.cluster.List[cluster.Object](b.ctx, cluster.Pod, b.namespace, "")
		if err == nil && len(pods) != expected {
			err = fmt.Errorf("expected %d pods, got %d", expected, len(pods))
		}
		return err
	})
}

func TestWorkloadDown_ReportsPodUntilRecovery(t *testing.T) {
	b := newTestBed(t)
	app := b.deployOnePod()
	h := b.connectWithShippedRoles("viewer")
	s := h.openScreenWithSize(140, 30, "-n", b.namespace)
	s.waitForText("PODS")
	s.waitForLine(app.Name, "1/1")

	b.cluster.SetNamespaceBehaviour(b.namespace, cluster.Crash)
	pod := b.waitForPods(app, cluster.HasWaitingReason("CrashLoopBackOff"))[0]
	expectedTexts := []string{
		"Flux says Ready", app.ObjectRef(cluster.Deployment).String(), pod.Name, "CrashLoopBackOff",
	}
	h.waitForFinding(app, "workload-down")
	h.runExpectingExit(1, "check", app.Key()).assertContains(t, expectedTexts...)
	h.runExpectingExit(1, "check", "-n", b.namespace, "--deep").assertContains(t, expectedTexts...)
	// The restart count can change between the snapshot and the live check.
	b.waitUntil(func() error { return checkSnapshotMatchesLive(h, app) })
	s.waitForLine(app.Name, "0/1", "workload down")
	s.waitForWrappedText(expectedTexts...)

	b.unblockPods(app)
	s.waitForLine(app.Name, "1/1")
	s.waitForTextRemoval("workload down")
	h.waitForFinding(app, "")
}

// Pods that never become ready simulate a slow start, so that every check observes that state.
func TestWorkloadDown_IgnoresStartingPods(t *testing.T) {
	b := newTestBed(t)
	app := b.deployOnePod()
	deployment := app.ObjectRef(cluster.Deployment)
	h := b.connectWithShippedRoles("viewer")
	s := h.openScreenWithSize(140, 30, "-n", b.namespace)
	s.waitForLine(app.Name, "1/1")
	assertNotDown := func(pods string) {
		t.Helper()
		s.waitForLine(app.Name, pods)
		h.runCommand("check", app.Key()).assertNotContains(t, "workload-down")
	}

	b.requireNoError(
		b.cluster.Patch(b.ctx, deployment, `spec: {template: {spec: {containers: [{name: main, image: "api:hang"}]}}}`),
	)
	b.waitForPodCount(2)
	assertNotDown("1/1")
	b.requireNoError(b.cluster.Patch(b.ctx, deployment, "spec: {replicas: 0}"))
	s.waitForLine(app.Name, "0/0")
	b.waitForPodCount(0)
	b.requireNoError(b.cluster.Patch(b.ctx, deployment, "spec: {replicas: 2}"))
	b.waitForPodCount(2)
	assertNotDown("0/2")

	app.Values.Tag, app.Values.Replicas = "missing", 2
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	expectedTexts := []string{"It waits for " + deployment.String(), "cannot pull image"}
	s.waitForWrappedText(expectedTexts...)
	upgradeResult := h.runExpectingExit(0, "check", app.Key())
	upgradeResult.assertContains(t, expectedTexts...)
	upgradeResult.assertNotContains(t, "workload-down")
	b.unblockPods(app)
	s.waitForLine(app.Name, "2/2", "v2 deployed")
}

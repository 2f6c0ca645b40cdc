package detail

import (
	"testing"
	"testing/synctest"
	"time"

	"hrtop/keys"
	"hrtop/model"
)

func TestPodLog_BackRestoresSelectedRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, app := newFixture(t)
		addPod := func(name string) {
			cluster.Put(`{kind: Pod, metadata: {name: ` + name + `,
ownerReferences: [{kind: StatefulSet, name: db, controller: true}]},
spec: {containers: [{name: proxy}, {name: main}]},
status: {phase: Running, containerStatuses: [{name: proxy, ready: true},
{name: main, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1}}}]}}`)
		}
		addPod("db-0")
		addPod("db-1")
		app.Live.Objects = []model.Object{
			{Kind: "Service", Namespace: "shop", Name: "db", Health: model.Missing},
			{Kind: "StatefulSet", Namespace: "shop", Name: "db", Health: model.Progressing},
		}
		h := newHarness(t, cluster, app, keys.Resources)
		h.pressKeys("\r")
		if h.notice != "Only a workload, a Job, a pod or a hook has a log." {
			t.Errorf("unexpected notice %q", h.notice)
		}
		h.pressKeys("jjj\r").assertTextVisible(
			"[Resources]", "● before the crash", "db-1 · main", "Logs need a cluster",
		)
		h.pressKeys("o").assertTextVisible("● live", "db-1 · main")
		h.pressKeys("]").assertTextVisible("● live", "db-1 · proxy")
		h.NavigateBack()
		h.assertTextVisible("›    ✖ CrashLoopBackOff  1/2  3 restarts  db-1")

		emptyRelease := *app
		emptyRelease.Live = nil
		h.runUntilIdle(h.SetRelease(&emptyRelease))
		h.runUntilIdle(h.SetRelease(app))
		addPod("db-2")
		time.Sleep(pollInterval)
		h.runUntilIdle(nil)
		h.assertTextVisible("›    ✖ CrashLoopBackOff  1/2  3 restarts  db-1", "db-2")
	})
}

func TestPodLog_ExplainsRemoteRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, _ := newFixture(t)
		h := newHarness(t, cluster, cluster.PutRelease("spec: {kubeConfig: {}}"), keys.Resources)
		h.pressKeys("\r")
		if h.notice != "Its pods are in another cluster. Name that with --storage-context." {
			t.Errorf("unexpected notice %q", h.notice)
		}
	})
}

package inspect

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"

	"hrtop/kube"
	"hrtop/kube/inspect/inspecttest"
	"hrtop/model"
)

func TestReadSummary_DistinguishesCorruptionFromFetchError(t *testing.T) {
	cluster := inspecttest.New(t)
	rec := cluster.PutRecord(1, model.Deployed, "", release.Release{})
	cluster.PutSecret(rec.Secret, "release", "!")
	if actual := New(cluster).ReadSummary(t.Context(), rec); actual.DecodeError == "" || actual.FetchError != "" {
		t.Errorf("corrupt payload: got %+v", actual)
	}
	cluster.FailReads("Secret", rec.Secret, errors.New("forbidden"))
	if actual := New(cluster).ReadSummary(t.Context(), rec); actual.DecodeError != "" ||
		actual.FetchError != "forbidden" {
		t.Errorf("forbidden read: got %+v", actual)
	}
}

func TestReadPayload_EvictsLeastRecentlyUsed(t *testing.T) {
	cluster := inspecttest.New(t)
	var records []model.Record
	for revision := range 3 {
		records = append(
			records,
			cluster.PutRecord(revision, model.Deployed, "", release.Release{Manifest: strings.Repeat("#", 10_000)}),
		)
	}
	inspector := New(cluster)
	inspector.payloads = newPayloadCache(25_000)
	for step, access := range []struct{ record, readCount int }{{0, 1}, {1, 2}, {0, 2}, {2, 3}, {0, 3}, {1, 4}} {
		_, err := inspector.ReadPayload(t.Context(), records[access.record])
		if err != nil || cluster.CountReads() != access.readCount {
			t.Fatalf("step %d: %d reads (%v), expected %d", step, cluster.CountReads(), err, access.readCount)
		}
	}
}

const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
  spec: {replicas: 1, selector: {matchLabels: {app: web}}}}`

func TestReadLiveState_NamesRootCause(t *testing.T) {
	const (
		unschedulableStatus = `status: {conditions: [` +
			`{type: PodScheduled, status: "False", reason: Unschedulable, message: Insufficient cpu}]}`
		pullError = `status: {containerStatuses: [{image: "web:2", state: {waiting: {reason: ImagePullBackOff}}}]}`
		crashLoop = `status: {initContainerStatuses: [{name: main, restartCount: 4, ` +
			`state: {waiting: {reason: CrashLoopBackOff}}, ` +
			`lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]}`
		unboundClaim = `spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}, ` + unschedulableStatus
	)
	for pod, expected := range map[string]string{
		pullError: "cannot pull image web:2 (ImagePullBackOff)",
		crashLoop: "is in a crash loop (CrashLoopBackOff): container main exited with 137 (OOMKilled), 4 " +
			"restarts",
		unschedulableStatus: "cannot be scheduled (Unschedulable): Insufficient cpu",
		unboundClaim:        "cannot be scheduled: claim data is not bound (storage class fast)",
	} {
		cluster := inspecttest.New(t, deployment,
			`{kind: Pod, metadata: {name: web-0, labels: {app: web}}, status: {phase: Pending}}`,
			`{kind: Pod, metadata: {name: web-1, namespace: shop, labels: {app: web}}, `+pod+`}`,
			`{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast}}`)
		rec := cluster.PutRecord(1, model.Failed, "", release.Release{Manifest: deployment})
		actual := New(cluster).ReadLiveState(t.Context(), cluster.PutRelease("", rec), rec, false).Objects[0]
		if actual.Health != model.Progressing || actual.RootCause != "pod web-1 "+expected {
			t.Errorf("got %+v, expected %q", actual, expected)
		}
	}
}

func TestReadLiveState_DistinguishesUnreadableFromMissing(t *testing.T) {
	formatObject := func(name string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}\n", name)
	}
	newHook := func(name string, phase release.HookPhase) *release.Hook {
		return &release.Hook{
			Manifest: formatObject(name),
			LastRun:  release.HookExecution{Phase: phase, StartedAt: helmtime.Unix(1, 0)},
		}
	}
	cluster := inspecttest.New(t, formatObject("there"))
	cluster.FailReads("ConfigMap", "left-out", kube.ErrNotIncluded)
	rec := cluster.PutRecord(1, model.Failed, "", release.Release{
		Manifest: formatObject("there") + "---\n" + formatObject("gone") + "---\n" + formatObject("left-out"),
		Hooks: []*release.Hook{
			newHook("done", release.HookPhaseSucceeded),
			newHook("migrate", release.HookPhaseFailed),
		},
	})
	live := New(cluster).ReadLiveState(t.Context(), cluster.PutRelease("", rec), rec, true)
	actual := ""
	for _, o := range live.Objects {
		actual += fmt.Sprintf("%s:%s ", o.Name, o.Health)
	}
	const expected = "there:healthy gone:missing left-out:unreadable migrate:failed "
	if actual != expected || live.FieldsCompared || !strings.Contains(live.Limitation, "health only") {
		t.Errorf("got %s, %+v", actual, live)
	}
}

func TestReadLiveState_EvaluatesHookStoredAsRunning(t *testing.T) {
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: hook}, " +
		"status: {startTime: '2027-01-01T00:00:00Z', %s}}"
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: hook}, status: {phase: %s}}"
	for manifest, expected := range map[string]model.Health{
		fmt.Sprintf(job, "active: 1"):                                      model.Progressing,
		fmt.Sprintf(job, "conditions: [{type: Complete, status: 'True'}]"): model.Healthy,
		fmt.Sprintf(job, "conditions: [{type: Failed, status: 'True'}]"):   model.HealthFailed,
		fmt.Sprintf(pod, "Succeeded"):                                      model.Healthy,
		fmt.Sprintf(pod, "Failed"):                                         model.HealthFailed,
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: hook}}":        model.Healthy,
	} {
		cluster := inspecttest.New(t, manifest)
		lastRun := release.HookExecution{Phase: release.HookPhaseRunning, StartedAt: helmtime.Unix(1, 0)}
		hooks := []*release.Hook{{Manifest: manifest, LastRun: lastRun}}
		rec := cluster.PutRecord(1, model.PendingUpgrade, "", release.Release{Hooks: hooks})
		actual := New(cluster).ReadLiveState(t.Context(), cluster.PutRelease("", rec), rec, false).Objects[0]
		if actual.Health != expected {
			t.Errorf("%s: got %+v, expected %s", manifest, actual, expected)
		}
	}
}

package inspect

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/kube/inspect/inspecttest"
	"hrtop/model"
)

func formatOwnedPod(name, kind, owner, status string) string {
	const format = `{kind: Pod, status: %[4]s,
metadata: {name: %[1]s, labels: {pod-template-hash: abc},
  ownerReferences: [{kind: %[2]s, name: %[3]s, controller: true}]},
spec: {initContainers: [{name: setup}], containers: [{name: proxy}, {name: main}]}}`
	return fmt.Sprintf(format, name, kind, owner, status)
}

func TestListPods_SortsBySeverity(t *testing.T) {
	const (
		initCompleted = `initContainerStatuses: [{name: setup, ready: true, state: {terminated: {exitCode: 0}}}]`
		proxy         = `{name: proxy, ready: true, state: {running: {}}}`
		crashLoop     = `restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, ` +
			`lastState: {terminated: {exitCode: 1}}`
		healthyStatus = `{phase: Running, ` + initCompleted + `, containerStatuses: [` + proxy +
			`, {name: main, ready: true, state: {running: {}}}]}`
	)
	cluster := inspecttest.New(
		t,
		formatOwnedPod("a-fine", "ReplicaSet", "web-abc", healthyStatus),
		formatOwnedPod("b-crash", "ReplicaSet", "web-abc",
			`{phase: Running, `+initCompleted+`, containerStatuses: [`+proxy+`, {name: main, `+crashLoop+`}]}`),
		formatOwnedPod(
			"c-init",
			"ReplicaSet",
			"web-abc",
			`{phase: Pending, initContainerStatuses: [{name: setup, `+crashLoop+`}]}`,
		),
		formatOwnedPod("d-evicted", "ReplicaSet", "web-abc", `{phase: Failed, reason: Evicted}`),
		formatOwnedPod("e-other", "ReplicaSet", "web-admin-abc", healthyStatus),
	)
	for n := range 2 * maxPodsPerGroup {
		cluster.Put(formatOwnedPod(fmt.Sprint("agent-", n), "DaemonSet", "agent", healthyStatus))
	}
	web := model.Ref{Kind: "Deployment", Namespace: "shop", Name: "web"}
	agent := model.Ref{Kind: "DaemonSet", Namespace: "shop", Name: "agent"}
	groups := New(cluster).ListPods(t.Context(), []model.Ref{web, agent}).Groups
	var actual []string
	for _, pod := range groups[web].Pods {
		actual = append(
			actual,
			fmt.Sprintf("%s %s %d/%d %d %s %t", pod.Name, pod.State, pod.ReadyCount, pod.ContainerCount,
				pod.RestartCount, pod.Containers[0].Name, pod.Containers[0].HasCrashed),
		)
	}
	expected := []string{
		"b-crash CrashLoopBackOff 1/2 4 main true", "c-init Init:CrashLoopBackOff 0/2 4 setup true",
		"a-fine Running 2/2 0 proxy false", "d-evicted Evicted 0/2 0 setup false",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %q", actual)
	}
	if group := groups[agent]; len(group.Pods) != maxPodsPerGroup || group.Total != 2*maxPodsPerGroup {
		t.Errorf("kept %d of %d pods", len(group.Pods), group.Total)
	}
}

func TestFollowPodLog_ResumesAfterLastLine(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/api/v1/namespaces/shop/pods/web/log", newStaticHandler(http.StatusOK,
		"2027-01-01T00:00:01.1Z seen\n2027-01-01T00:00:01.2Z long "+strings.Repeat("x", 3*maxPodLogLineSize)+
			"\n2027-01-01T00:00:02Z last"))
	routes.Handle("/api/v1/namespaces/shop/pods/forbidden/log", newStaticHandler(http.StatusForbidden,
		`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Forbidden","code":403}`))
	var actual []string
	followLog := func(pod string) error {
		source := LogSource{Pod: model.Key{Namespace: "shop", Name: pod}}
		after := time.Date(2027, 1, 1, 0, 0, 1, 1e8, time.UTC)
		appendLine := func(line PodLogLine) { actual = append(actual, line.Text) }
		return startInspector(t, routes, true).FollowPodLog(t.Context(), source, after, func() {}, appendLine)
	}
	if err := followLog("web"); err != nil || !slices.Equal(actual, []string{"long …", "last"}) {
		t.Errorf("got %.40q, %v", actual, err)
	}
	if err := followLog("forbidden"); err == nil || !strings.Contains(err.Error(), "get on pods/log") {
		t.Errorf("got %v", err)
	}
}

func TestFindRun_ReportsMissingLog(t *testing.T) {
	const status = `{phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`
	inspector := New(inspecttest.New(t, formatOwnedPod("web", "Job", "web", status)))
	for expected, source := range map[string]LogSource{
		"has not started, so it has no log yet: the pod cannot be scheduled": {
			Pod: model.Key{Namespace: "shop", Name: "web"}, Container: "main",
		},
		"has not restarted": {Pod: model.Key{Namespace: "shop", Name: "web"}, Container: "main", Previous: true},
		"has been deleted":  {Pod: model.Key{Namespace: "shop", Name: "gone"}},
	} {
		if _, err := inspector.FindRun(t.Context(), source); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}

package clusterstate

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/ui/text"
)

func newCluster(t *testing.T, name string) *clusterset.Cluster {
	return clusterset.NewRecordedCluster(t.Context(), &watch.Recording{Name: name}, watch.Scope{})
}

func newSet(t *testing.T, clusters ...*clusterset.Cluster) *clusterset.Set {
	return clusterset.NewSet(t.Context(), clusterset.Options{}, clusters...)
}

// isClosed reports whether the event stream of cluster ends.
func isClosed(t *testing.T, cluster *clusterset.Cluster) bool {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, err := range newSet(t, cluster).WatchEvents(ctx) {
		if err != nil {
			break
		}
	}
	return ctx.Err() == nil
}

func TestSwitchTo_ClosesLeftClustersAfterTheirActions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keptCluster := newCluster(t, "kept")
		idleCluster := newCluster(t, "idle")
		busyCluster := newCluster(t, "busy")
		m := New(t.Context(), keys.NewDefaultMap())
		_, readOldEvent := m.SwitchTo(newSet(t, idleCluster, keptCluster, busyCluster))
		releaseClusters := m.RetainClusters([]model.ID{{Context: "busy"}})
		oldCtx := m.Context()

		keptContexts, readEvent := m.SwitchTo(newSet(t, keptCluster))
		if !slices.Equal(keptContexts, []string{"kept"}) || oldCtx.Err() == nil {
			t.Errorf("keptContexts = %q and the old context has error %v", keptContexts, oldCtx.Err())
		}
		if m.ApplyEvent(readOldEvent().(EventMsg)) != nil {
			t.Error("an event of the previous Set was applied")
		}
		actual := [3]bool{isClosed(t, keptCluster), isClosed(t, idleCluster), isClosed(t, busyCluster)}
		if actual != [3]bool{false, true, false} {
			t.Errorf("kept, idle and busy are closed: %v, expected only idle", actual)
		}
		releaseClusters()
		if !isClosed(t, busyCluster) {
			t.Error("the busy cluster is open after its action")
		}

		event := readEvent().(EventMsg)
		readNextEvent := m.ApplyEvent(event)
		if !event.IsInitial || !m.IsAnyLoaded() || m.IsAnyLoading() || !m.GetStatus("kept").Loaded {
			t.Errorf("the first event is %+v, expected an initial one with a loaded status", event)
		}
		keptCluster.Close()
		if m.ApplyEvent(readNextEvent().(EventMsg)) != nil {
			t.Error("the stream continued after its cluster was closed")
		}
	})
}

// newModel returns a Model with one live context for each status, named c0, c1 and so on.
func newModel(t *testing.T, statuses ...clusterset.Status) *Model {
	config := clientcmdapi.Config{
		Contexts: map[string]*clientcmdapi.Context{},
		Clusters: map[string]*clientcmdapi.Cluster{"unused": {Server: "https://127.0.0.1:1"}},
	}
	for i := range statuses {
		config.Contexts[fmt.Sprint("c", i)] = &clientcmdapi.Context{Cluster: "unused"}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(config, path); err != nil {
		t.Fatal(err)
	}
	// The clusters are never started, so no request is sent.
	options := clusterset.Options{Kube: clusterset.KubeOptions{Kubeconfig: path}, Contexts: []string{"c*"}}
	set, err := clusterset.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	m := New(t.Context(), keys.NewDefaultMap())
	m.SwitchTo(set)
	m.ApplyEvent(EventMsg{Statuses: statuses, stream: m.stream})
	return m
}

func TestSummary_FormatsStatuses(t *testing.T) {
	type statuses = []clusterset.Status
	live := clusterset.Status{Loaded: true}
	loadingStatus := clusterset.Status{}
	since := time.Date(2027, 1, 3, 12, 0, 0, 0, time.UTC)
	staleStatus := clusterset.Status{Loaded: true, Since: since, Err: errors.New("no route; retry with --context")}
	expiredStatus := clusterset.Status{Err: clusterset.ErrLogin}
	polledStatus := clusterset.Status{Loaded: true, PolledResource: "secrets"}
	const polledText = "no permission to watch secrets, so they are listed every 3s"
	for name, testCase := range map[string]struct {
		statuses                  statuses
		state, limitation, errors string
	}{
		"live":    {statuses{live}, "● live ", "", ""},
		"loading": {statuses{loadingStatus}, "◌ loading ", "", ""},
		"polled":  {statuses{polledStatus}, "○ polling ", polledText, ""},
		"denied":  {statuses{{Loaded: true, DeniedReasons: []string{"forbidden"}}}, "● live ", "forbidden", ""},
		"stale": {
			statuses{staleStatus}, "✖ stale since 12:00:00 UTC ", "", "✖ no route; retry with C. hrtop keeps trying.",
		},
		"never loaded":    {statuses{expiredStatus}, "✖ not connected ", "", ""},
		"several loading": {statuses{live, loadingStatus}, "◌ 1 loading  ● 1 live ", "waiting for c1", ""},
		"several polled":  {statuses{live, polledStatus}, "● 2 live ", "c1: " + polledText, ""},
		"several failed": {
			statuses{live, staleStatus, expiredStatus, expiredStatus, expiredStatus, expiredStatus},
			"✖ 5 not connected  ● 1 live ", "",
			"✖ c1: stale since 12:00…\n✖ c2: needs a login (L)…\n✖ c3: needs a login (L)…\n✖ and 2 more",
		},
	} {
		summary := newModel(t, testCase.statuses...).SummarizeAll()
		errorLines := append(summary.FormatErrorNotice(200), summary.FormatErrorList(24)...)
		actual := [3]string{
			summary.FormatState().String(), summary.DescribeLimitation(), new(text.Theme).Render(errorLines...),
		}
		if expected := [3]string{testCase.state, testCase.limitation, testCase.errors}; actual != expected {
			t.Errorf("%s: summary is %q, expected %q", name, actual, expected)
		}
	}
}

func TestSummarizeContext_OmitsOtherClusters(t *testing.T) {
	m := newModel(t, clusterset.Status{Loaded: true}, clusterset.Status{Err: clusterset.ErrLogin})
	for contextName, expected := range map[string]string{
		"c0": "c0 ● live ",
		"c1": "c1 ✖ not connected ",
		"":   "2 clusters ✖ 1 not connected  ● 1 live ",
	} {
		summary := m.SummarizeContext(contextName)
		if actual := summary.FormatName() + " " + summary.FormatState().String(); actual != expected {
			t.Errorf("context %q: summary is %q, expected %q", contextName, actual, expected)
		}
	}
	if failed := m.ListFailedContexts(); !slices.Equal(failed, []string{"c1"}) || m.IsStale("c0") || !m.IsStale("c1") {
		t.Errorf("ListFailedContexts() = %q, expected only c1 to be failed and stale", failed)
	}
	if actual := m.SummarizeContext("c1").DescribeError(); !strings.Contains(actual, " with L") {
		t.Errorf("DescribeError() = %q, expected the login key", actual)
	}
}

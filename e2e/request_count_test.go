package e2e

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

func TestResourcesView_RepeatsDryRunOnlyAfterChange(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h, p := b.connectThroughProxy()
	s := h.openScreen("-n", b.namespace)
	s.waitForText(app.Key(), "Both sides agree")
	s.pressKeys("p")
	isDryRun := func(r proxy.Request) bool {
		return r.Method == http.MethodPatch && strings.Contains(r.Path, "/configmaps/")
	}
	isConfigMapWatch := proxy.MatchAll(proxy.IsWatch, proxy.MatchResource("configmaps"))
	b.waitUntil(func() error {
		if len(p.ListRequests(isConfigMapWatch)) == 0 {
			return errors.New("no ConfigMap watch has started")
		}
		return nil
	})
	if requests := len(p.ListRequests(isDryRun)); requests != 1 {
		t.Errorf("it sent %d dry runs for one object", requests)
	}

	b.patchAs("kubectl-edit", app.ObjectRef(cluster.ConfigMap), `{"data": {"msg": "by hand"}}`)
	s.waitForText("/data/msg")
	if lists := p.ListRequests(
		func(r proxy.Request) bool { return strings.HasSuffix(r.Path, "/configmaps") && !proxy.IsWatch(r) },
	); len(
		lists,
	) != 1 {
		t.Errorf("it listed ConfigMaps %d times", len(lists))
	}
}

func TestResume_SelectsByReason(t *testing.T) {
	b := newTestBed(t)
	apps := b.deployApps(nil, "api", "worker")
	h := b.connectAsAdmin()
	h.runExpectingExit(0, "suspend", "hr", "api", "-n", b.namespace, "--reason", "database failover", "--yes")
	h.runExpectingExit(0, "suspend", "hr", "--all", "-n", b.namespace, "--reason", "window 7", "--yes")
	h.runExpectingExit(0, "check", "-n", b.namespace, "--older-than", "1h")
	h.runExpectingExit(1, "check", "-n", b.namespace, "--older-than", "1ns").assertContains(t, "2 warnings")

	h.runExpectingExit(0, "resume", "-n", b.namespace, "--reason", "window 7", "--yes").
		assertContains(
			t,
			"suspended for: window 7",
		)
	b.assertSuspended(true, apps[0])
	b.assertSuspended(false, apps[1])
}

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

func (b *testBed) deployApps(labels map[string]string, names ...string) []cluster.App {
	b.t.Helper()
	apps := make([]cluster.App, len(names))
	for i, name := range names {
		apps[i] = b.newApp(name)
		apps[i].Labels = labels
		b.deployApp(apps[i])
	}
	return apps
}

func (b *testBed) assertSuspended(expected bool, apps ...cluster.App) {
	b.t.Helper()
	for _, app := range apps {
		if actual := b.getRelease(app).Spec.Suspend; actual != expected {
			b.t.Errorf("%s: suspended is %t", app.Key(), actual)
		}
	}
}

func TestBulkAction_IncludesFilteredMarks(t *testing.T) {
	b := newTestBed(t)
	apps := b.deployApps(nil, "api", "queue", "worker")
	s := b.connectAsAdmin().openScreenWithSize(100, 40, "-n", b.namespace)
	s.waitForText(apps[0].Key(), apps[1].Key(), apps[2].Key(), "Both sides agree")
	s.pressKeys("g", "space", "/")
	s.submitText("worker")
	s.waitForTextRemoval(apps[0].Key())
	s.pressKeys("space", "s")
	s.confirmPlan("2 to act on, 0 skipped", apps[0].Key(), apps[2].Key())
	s.waitForText("2 succeeded, 0 failed")
	s.pressKeys("a")
	s.waitForWrappedText(apps[0].Key()+": Suspended.", apps[2].Key()+": Suspended.")
	b.assertSuspended(true, apps[0], apps[2])
	b.assertSuspended(false, apps[1])
}

func TestResumeMine_SkipsSuspensionsOfOtherUsers(t *testing.T) {
	b := newTestBed(t)
	teamApps := b.deployApps(map[string]string{"team": "payments"}, "api", "worker")
	otherApps := b.deployApps(nil, "queue", "cache")
	h := b.connectAsAdmin()
	otherUser := b.connectWithAccess(cluster.Access{User: b.newUser(cluster.ReadFlux, cluster.PatchFlux)})
	originalAnnotations := b.getRelease(teamApps[0]).Annotations

	h.runExpectingExit(
		0,
		"suspend",
		"-n",
		b.namespace,
		"-l",
		"team=payments",
		"--reason",
		"database failover",
		"--yes",
	).
		assertContains(
			t,
			teamApps[0].Key()+": Suspended.",
			teamApps[1].Key()+": Suspended.",
		)
	b.assertSuspended(false, otherApps...)
	h.runExpectingExit(0, "check", teamApps[0].Key()).assertContains(t, "(admin): database failover.")
	b.suspendAndWait(otherApps[0])
	otherUser.runExpectingExit(0, "suspend", otherApps[1].Key(), "--yes")

	h.runExpectingExit(0, "resume", "--mine", "-n", b.namespace, "--yes")
	b.assertSuspended(false, teamApps...)
	b.assertSuspended(true, otherApps...)
	if annotations := b.getRelease(teamApps[0]).Annotations; !maps.Equal(annotations, originalAnnotations) {
		t.Errorf("the resume left %v", annotations)
	}
}

func TestBulkResume_FollowsDependsOnAndSkipsGuardedPlans(t *testing.T) {
	b := newTestBed(t)
	guardedApp := b.stageIncident("retarget-name")
	dependencyChain := []cluster.App{b.newApp("database"), b.newApp("backend"), b.newApp("app")}
	for i := range dependencyChain {
		if i > 0 {
			dependencyChain[i].Spec = fmt.Sprintf("dependsOn: [{name: %s}]", dependencyChain[i-1].Name)
		}
		b.deployApp(dependencyChain[i])
	}
	for i := range dependencyChain {
		b.suspendAndWait(dependencyChain[i])
		dependencyChain[i].Values.Msg = "next"
		b.requireNoError(b.cluster.ApplyApp(b.ctx, dependencyChain[i]))
	}

	r := b.connectAsAdmin().runExpectingExit(
		1,
		"resume",
		dependencyChain[2].Key(),
		guardedApp.Key(),
		dependencyChain[1].Key(),
		dependencyChain[0].Key(),
		"--yes",
	)
	r.assertContains(t, "3 to act on, 1 skipped", "Skipped "+guardedApp.Key()+": Flux will uninstall")
	for i := 1; i < len(dependencyChain); i++ {
		readyIndex := strings.Index(r.stdout, dependencyChain[i-1].Key()+": Ready at v2")
		startIndex := strings.Index(r.stdout, dependencyChain[i].Key()+": Remove spec.suspend")
		if readyIndex < 0 || startIndex < readyIndex {
			t.Errorf("%s did not wait for %s: %s", dependencyChain[i].Name, dependencyChain[i-1].Name, r)
		}
	}
	for _, app := range dependencyChain {
		b.waitUntilRecovered(app)
	}
	b.assertSuspended(true, guardedApp)
}

func TestCheck_GroupsDependentsUnderRootCause(t *testing.T) {
	b := newTestBed(t)
	rootCauseApp := b.stageIncident("values-missing")
	dependents := make([]cluster.App, 40)
	for i := range dependents {
		dependents[i] = b.newApp(fmt.Sprintf("tenant-%02d", i))
		dependents[i].ChartName = rootCauseApp.Name
		dependents[i].Version = rootCauseApp.Version
		dependents[i].Spec = fmt.Sprintf("dependsOn: [{name: %s}]", rootCauseApp.Name)
		manifest, err := dependents[i].RenderManifest()
		b.requireNoError(err)
		b.requireNoError(b.cluster.Apply(b.ctx, manifest))
	}
	for _, app := range dependents {
		b.waitForRelease(app, cluster.HasReason("Ready", "DependencyNotReady"))
	}

	h := b.connectAsAdmin()
	s := h.openScreen("-n", b.namespace)
	s.waitForText(rootCauseApp.Key(), "values missing", "40 releases are held up by this")
	s.waitForTextRemoval("waits for")
	if r := h.runExpectingExit(
		1,
		"check",
		"-n",
		b.namespace,
	); strings.Count(r.stdout, "Its values come from") != 1 ||
		strings.Contains(r.stdout, "It waits for") {
		t.Errorf("expected the cause once, but %s", r)
	}
	s.pressKeys("g", "j", "enter")
	s.waitForLine("tenant-00", "waits for "+rootCauseApp.Name)

	assertWriteConcurrencyBounded(b, dependents)
}

func assertWriteConcurrencyBounded(b *testBed, apps []cluster.App) {
	h := b.connectWithAudit()
	semaphore := make(chan struct{}, 8)
	h.proxy.SetHook(
		proxy.ApplyIf(
			proxy.MatchAll(proxy.IsWrite, proxy.MatchResource("helmreleases")),
			func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
				select {
				case semaphore <- struct{}{}:
					time.Sleep(200 * time.Millisecond) // Injected latency, so that writes overlap.
					<-semaphore
				default:
					b.t.Errorf("more than %d writes at once", cap(semaphore))
				}
				upstream.ServeHTTP(w, r)
			},
		),
	)
	args := []string{"suspend", "--yes"}
	for _, app := range apps {
		args = append(args, app.Key())
	}
	h.runExpectingExit(0, args...)
	b.assertSuspended(true, apps...)
}

func TestFixKey_SelectsBlockingDependency(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("dependency-blocked")
	s := b.connectAsAdmin().openScreenWithSize(100, 30, "-n", b.namespace)
	s.waitForLine(app.Key()+" ", "waits for "+app.Name+"-db")
	s.pressKeys("G")
	s.waitForWrappedText("It waits for " + app.Key() + "-db, which is stuck")
	s.pressKeys("f")
	s.waitForWrappedText("Its values come from Secret")
}

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

const liveHeader = "● live"

// outageFixture is a screen with two releases. deletedApp is deleted while the screen is disconnected.
type outageFixture struct {
	*testBed
	*screen
	retainedApp, deletedApp cluster.App
}

func newOutageFixture(b *testBed, h *hrtop) outageFixture {
	b.t.Helper()
	retainedApp := b.deployApp(b.newApp("api"))
	deletedApp := b.deployApp(b.newApp("cron"))
	s := h.openScreen("-n", b.namespace)
	s.waitForText(liveHeader, retainedApp.Key(), deletedApp.Key(), "v1 deployed")
	return outageFixture{b, s, retainedApp, deletedApp}
}

// assertRecovery checks that the screen reports stale data, and resynchronizes after endOutage restores the connection.
func (o outageFixture) assertRecovery(endOutage func()) {
	t := o.testBed.t
	t.Helper()
	logDuration(t, "stale", func() { o.waitForText("stale since") })
	o.pressKeys("s")
	o.waitForText("Actions wait")

	o.requireNoError(o.cluster.Delete(o.ctx, o.deletedApp.Ref()))
	o.requireNoError(o.cluster.WaitUntilDeleted(o.ctx, o.deletedApp.Ref()))
	o.runHelm("rollback", o.retainedApp.Name, "1", "--force-conflicts")
	o.waitForText("stale since", o.deletedApp.Key())

	endOutage()
	logDuration(t, "caught up", func() {
		o.waitForTextRemoval(o.deletedApp.Key())
		o.waitForLine(o.retainedApp.Key(), "v2 deployed")
		o.waitForText(liveHeader)
	})
}

func TestConnection_RecoversFromPacketLoss(t *testing.T) {
	t.Parallel()
	for protocol, env := range map[string]string{"HTTP2": "DISABLE_HTTP2=", "HTTP1": "DISABLE_HTTP2=1"} {
		t.Run(protocol, func(t *testing.T) {
			b := newTestBed(t)
			p := b.startTCPProxy()
			h := b.connectWithAccess(cluster.Access{Server: p.URL()})
			h.env = append(h.env, env)
			o := newOutageFixture(b, h)
			p.PauseTraffic()
			o.assertRecovery(p.Reroute)
		})
	}
}

func TestConnection_RecoversFromServerErrors(t *testing.T) {
	t.Parallel()
	for _, code := range []int{
		http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable,
	} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			b := newTestBed(t)
			h, p := b.connectThroughProxy()
			o := newOutageFixture(b, h)
			p.SetHook(proxy.RespondWithStatus(code))
			p.DropConnections()
			o.assertRecovery(func() { p.SetHook(nil) })

			p.SetHook(
				proxy.ApplyIf(proxy.MatchFirst(1, proxy.MatchResource("helmreleases")), proxy.RespondWithStatus(code)),
			)
			h.runExpectingExit(1, "check", "-n", b.namespace).assertContains(t, o.retainedApp.Key())
		})
	}
}

// The API server responds to an expired resourceVersion with 200 and an ERROR event.
func TestConnection_RelistsAfterExpiredWatch(t *testing.T) {
	b := newTestBed(t)
	h, p := b.connectThroughProxy()
	expirySignal := make(chan struct{})
	p.SetHook(proxy.ApplyIf(proxy.IsWatch, proxy.ExpireWatch(expirySignal)))
	o := newOutageFixture(b, h)
	b.requireNoError(b.cluster.Delete(b.ctx, o.deletedApp.Ref()))
	b.requireNoError(b.cluster.WaitUntilDeleted(b.ctx, o.deletedApp.Ref()))
	o.waitForText(o.deletedApp.Key())

	p.SetHook(nil)
	close(expirySignal)
	logDuration(t, "caught up", func() {
		o.waitForTextRemoval(o.deletedApp.Key())
		o.waitForText(liveHeader, o.retainedApp.Key())
	})
}

// A watch without response headers delivers no events, as with a blocked credential plugin.
func TestConnection_IsStaleWhileWatchIsPending(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h, p := b.connectThroughProxy()
	gate := proxy.NewGate()
	p.SetHook(proxy.ApplyIf(proxy.IsWatch, gate.BlockRequest))
	s := h.openScreen("-n", b.namespace)
	s.waitForText(app.Key())
	logDuration(t, "stale", func() { s.waitForText("stale since") })
	gate.Open()
	s.waitForText(liveHeader)
}

// A restarted API server returns 403 until its RBAC cache has synced.
func TestConnection_KeepsViewAfterTransientForbidden(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h, p := b.connectThroughProxy()
	// Other tests' releases widen the columns, and a width of 80 could hide the storage column.
	s := h.openScreenWithSize(160, 24, "-l", "!"+cluster.ShardLabel)
	s.waitForText(liveHeader, "all namespaces")
	s.pressKeys("/")
	s.TypeText(app.Key())
	s.waitForLine(app.Key(), "v1 deployed")

	p.SetHook(
		proxy.ApplyIf(
			proxy.MatchFirst(2, proxy.MatchResource("helmreleases")), proxy.RespondWithStatus(http.StatusForbidden),
		),
	)
	baseline := len(p.ListRequests(proxy.MatchResource("helmreleases")))
	p.DropConnections()
	b.waitUntil(func() error {
		if now := len(p.ListRequests(proxy.MatchResource("helmreleases"))); now < baseline+4 {
			return fmt.Errorf("only %d requests since", now-baseline)
		}
		return nil
	})
	s.waitForLine(liveHeader, "all namespaces")
	s.waitForLine(app.Key(), "v1 deployed")
}

// Three scenarios share one private cluster, since a cluster takes seconds to start.
func TestConnection_FollowsCRDChangesAndServerRestart(t *testing.T) {
	b := newPrivateTestBed(t, cluster.Options{NoFlux: true})
	user := b.createUserWithRoles("", "viewer")
	h := b.connectWithAccess(cluster.Access{User: user})
	b.waitUntil(func() error {
		return checkContains(h.runCommand("check").stderr, "has no HelmRelease CRD; install Flux")
	})
	h.runExpectingExit(2, "check")
	s := h.openScreen()
	s.waitForUnwrappedText("not connected", "has no HelmRelease CRD; install Flux")

	b.requireNoError(b.cluster.Apply(b.ctx, formatSchemalessCRD(cluster.HelmRelease, "v2beta2")))
	declareApp := func(version, name string) cluster.App {
		app := b.newApp(name)
		manifest, err := app.RenderManifest()
		b.requireNoError(err)
		b.waitUntil(
			func() error { return b.cluster.Apply(b.ctx, strings.Replace(manifest, "/v2\n", "/"+version+"\n", 1)) },
		)
		return app
	}
	olderApp := declareApp("v2beta2", "old")
	logDuration(t, "new CRD noticed", func() { s.waitForText(liveHeader, olderApp.Key()) })

	upgradedCRD := strings.Replace(
		formatSchemalessCRD(cluster.HelmRelease, "v2beta2"),
		"served: true, storage: true",
		"served: false, storage: false",
		1,
	) +
		"    - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, " +
		"x-kubernetes-preserve-unknown-fields: true}}}\n"
	b.requireNoError(b.cluster.Apply(b.ctx, upgradedCRD))
	newerApp := declareApp("v2", "newer")
	logDuration(t, "upgraded CRD noticed", func() { s.waitForText(liveHeader, olderApp.Key(), newerApp.Key()) })

	s.pressKeys("/")
	s.TypeText("newer")
	s.pressKeys("enter")
	s.waitForUnwrappedText("HelmRepository")
	crd, err := os.ReadFile(filepath.Join(b.cluster.Tools.CRDDir(), "source.toolkit.fluxcd.io_helmrepositories.yaml"))
	b.requireNoError(err)
	b.requireNoError(b.cluster.Apply(b.ctx, string(crd)))
	b.waitUntil(func() error { return b.cluster.ApplySource(b.ctx, newerApp) })
	s.pressKeys("t")
	s.waitForTextRemoval("does not exist")
	s.pressKeys("esc", "esc")

	b.requireNoError(b.cluster.APIServer.Kill())
	logDuration(t, "stale", func() { s.waitForText("stale since", olderApp.Key()) })
	b.requireNoError(b.cluster.RestartAPIServer(b.ctx))
	b.waitUntil(func() error { return b.cluster.Delete(b.ctx, olderApp.Ref()) })
	logDuration(t, "caught up", func() {
		s.waitForTextRemoval(olderApp.Key())
		s.waitForText(liveHeader, "all namespaces", newerApp.Key())
	})
}

func checkContains(actual, expected string) error {
	if !strings.Contains(actual, expected) {
		return fmt.Errorf("expected %q in %q", expected, actual)
	}
	return nil
}

func TestConnection_ReportsConnectErrors(t *testing.T) {
	t.Parallel()
	t.Run("no kubeconfig", func(t *testing.T) {
		t.Parallel()
		const message = "no kubeconfig found; set KUBECONFIG or pass --kubeconfig"
		h := newHrtop(t)
		h.runExpectingExit(2, "check").assertContains(t, message)
		s := h.openScreenWithSize(200, 24)
		s.waitForText(message)
		s.assertExitCode(2)
	})
	for name, testCase := range map[string]struct {
		access                     func(*testBed) cluster.Access
		description, flag, keyHint string
	}{
		"unreachable": {func(b *testBed) cluster.Access {
			p := b.startTCPProxy()
			p.DisconnectClients()
			return cluster.Access{Server: p.URL()}
		}, "cannot reach https://127.0.0.1", "with --context", "with C"},
		"silent": {func(b *testBed) cluster.Access {
			p := b.startTCPProxy()
			p.PauseTraffic()
			return cluster.Access{Server: p.URL()}
		}, "no connection after", "with --context", "with C"},
		"refused login": {func(*testBed) cluster.Access {
			return cluster.Access{User: cluster.User{Name: "stranger", Token: "expired"}}
		}, "refused the login", "log in again", "log in again with L"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			h := b.connectWithAccess(testCase.access(b))
			s := h.openScreen()
			r := h.runExpectingExit(2, "check")
			r.assertContains(t, testCase.description, testCase.flag)
			if strings.Count(r.stderr, "\n") != 1 || r.stdout != "" {
				t.Errorf("expected one line, but %s", r)
			}
			s.waitForUnwrappedText("not connected", testCase.description, testCase.keyHint)
			s.pressKeys("q")
			s.assertExitCode(0)
		})
	}
}

func TestConnection_SendsNoRequestsWhenIdle(t *testing.T) {
	b := newTestBed(t)
	firstApp := b.deployApp(b.newApp("api"))
	secondApp := b.deployApp(b.newApp("cron"))
	h, p := b.connectThroughProxy()
	s := h.openScreen("-n", b.namespace)
	s.waitForText(liveHeader, firstApp.Key(), secondApp.Key(), "by Flux")

	describeActivity := func() string {
		return fmt.Sprintf("%d requests and %d bytes", len(p.ListRequests(proxy.MatchAny)), len(s.Output()))
	}
	// Longer than every hrtop timer that sends a request or renders a frame.
	const idleDuration = 17 * time.Second
	lastActivity := describeActivity()
	idleStart := time.Now()
	b.waitUntil(func() error {
		if now := describeActivity(); now != lastActivity {
			lastActivity = now
			idleStart = time.Now()
		}
		if time.Since(idleStart) < idleDuration {
			return fmt.Errorf("not idle, at %s", lastActivity)
		}
		return nil
	})
	t.Logf("measured: %s in all, then none for %s", lastActivity, idleDuration)

	requests := p.ListRequests(proxy.MatchResource("secrets"))
	for _, r := range requests {
		if strings.HasSuffix(r.Path, "/secrets") && !strings.Contains(r.Accept, "as=PartialObjectMetadata") {
			t.Errorf("the request is not metadata-only: %v", r)
		}
		if strings.HasSuffix(r.Path, secondApp.RecordRef(1).Name) {
			t.Errorf("the payload of a healthy release that is not selected was read: %v", r)
		}
	}
	if len(requests) < 2 {
		t.Errorf("expected a list and a watch of Secrets, got %v", requests)
	}
}

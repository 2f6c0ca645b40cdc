package e2e

import (
	"strings"
	"testing"
)

func TestScreen_FollowsStorageAndExits(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	s := b.connectAsAdmin().openScreen("-n", b.namespace)
	s.waitForText(app.Key(), "v1 deployed")

	b.runHelm("rollback", app.Name, "1", "--force-conflicts")
	s.waitForLine(app.Key(), "v2 deployed")

	s.pressKeys("q")
	s.waitForTextRemoval(app.Key())
	if code := s.waitForExit(); code != 0 {
		t.Errorf("exit %d", code)
	}
}

func TestCheck_PassesForHealthyRelease(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	if r := b.connectAsAdmin().runExpectingExit(0, "check", app.Key()); strings.TrimSpace(r.stderr) != "" {
		t.Errorf("expected nothing on stderr, but %s", r)
	}
}

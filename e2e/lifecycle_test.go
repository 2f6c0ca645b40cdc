package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"hrtop/e2e/cluster"
)

func TestCheck_ReportsNoFailureDuringNormalLifecycle(t *testing.T) {
	b := newTestBed(t)
	database := b.newApp("database")
	api := b.newApp("api")
	testedApp := b.newApp("tested")
	database.Values.Deploy = true
	database.Values.Hook = "pre-install,post-upgrade,pre-delete"
	api.Source = cluster.FromGit
	api.Spec = "{dependsOn: [{name: database}], maxHistory: 1}"
	testedApp.Values.Hook = "test"
	testedApp.Spec = "test: {enable: true}"
	b.unblockPods(database)
	b.unblockHooks(database)
	b.unblockHooks(testedApp)

	h := b.connectAsAdmin()
	s := h.openScreenWithSize(120, 30, "-n", b.namespace)
	s.waitForText("live")
	done := make(chan error, 1)
	go func() { done <- runLifecycle(b.ctx, b.cluster, database, api, testedApp) }()

	hasObservedProgress := false
	for isRunning := true; isRunning; {
		select {
		case err := <-done:
			b.requireNoError(err)
			isRunning = false
		case <-time.After(300 * time.Millisecond):
		}
		r := h.runCheck("-n", b.namespace, "--deep")
		if r.exitCode != 0 {
			t.Fatalf("false positive: %s", r)
		}
		for _, release := range r.Releases {
			hasObservedProgress = hasObservedProgress || release.getFirstFinding().Code == "in-progress"
		}
	}
	s.waitForTextRemoval(database.Key())
	if !hasObservedProgress || !bytes.Contains(s.Output(), []byte("•")) {
		t.Error("no in-progress finding was reported")
	}
	// Output contains every frame, including transient ones.
	if index := bytes.IndexAny(s.Output(), "▲✖"); index >= 0 {
		t.Errorf("false positive on the screen: %q", s.Output()[index:min(index+1500, len(s.Output()))])
	}
}

// runLifecycle installs apps together, upgrades them twice, and deletes them in reverse order.
func runLifecycle(ctx context.Context, c *cluster.Cluster, apps ...cluster.App) error {
	for round := range 3 {
		for i := range apps {
			apps[i].Version = fmt.Sprintf("1.%d.0", round)
			apps[i].Values.Msg = fmt.Sprint("round ", round)
			if err := c.ApplyApp(ctx, apps[i]); err != nil {
				return err
			}
		}
		for _, app := range apps {
			if _, err := c.WaitForObject(
				ctx,
				app.Ref(),
				func(o cluster.FluxObject) bool {
					return o.IsReady() && o.GetLatestSnapshot().ChartVersion == app.Version
				},
			); err != nil {
				return err
			}
		}
	}
	for _, app := range slices.Backward(apps) {
		if err := errors.Join(c.Delete(ctx, app.Ref()), c.WaitUntilDeleted(ctx, app.Ref())); err != nil {
			return err
		}
	}
	return nil
}

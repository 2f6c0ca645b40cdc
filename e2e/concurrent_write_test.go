package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

// runWithConcurrentWrite runs an action, and calls writeConcurrently immediately before the action's nth write.
func (b *testBed) runWithConcurrentWrite(n int, writeConcurrently func(), args ...string) commandResult {
	b.t.Helper()
	h, p := b.connectThroughProxy()
	gate := proxy.NewGate()
	p.SetHook(proxy.ApplyIf(proxy.MatchNth(n, isStepWrite), gate.BlockRequest))
	wait := h.startCommand(append(args, "--yes")...)
	b.waitForGate(gate)
	writeConcurrently()
	gate.Open()
	return wait()
}

func (b *testBed) assertRecordsUnchanged(app cluster.App, expected []cluster.Record) {
	b.t.Helper()
	actual := b.listRecords(app)
	if !slices.EqualFunc(actual, expected, func(a, b cluster.Record) bool {
		return a.ResourceVersion == b.ResourceVersion && bytes.Equal(a.Data.Release, b.Data.Release)
	}) {
		b.t.Errorf("the concurrent writer's %d records were modified; %d exist", len(expected), len(actual))
	}
}

func TestUnlock_AbortsAfterConcurrentRecordWrite(t *testing.T) {
	t.Parallel()
	for name, writeConcurrently := range map[string]func(*testBed, cluster.App){
		"second hrtop": func(b *testBed, app cluster.App) {
			b.connectAsAdmin().runExpectingExit(0, "unlock", app.Key(), "--yes")
		},
		"controller": func(b *testBed, app cluster.App) {
			b.requireNoError(b.cluster.Resume(b.ctx, app.Ref()))
			b.waitUntilRecovered(app)
		},
		"helm": func(b *testBed, app cluster.App) { b.runHelm("uninstall", app.Name, "--keep-history") },
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.stageIncident("locked-by-helm")
			var concurrentRecords []cluster.Record
			r := b.runWithConcurrentWrite(
				1,
				func() { writeConcurrently(b, app); concurrentRecords = b.listRecords(app) },
				"unlock",
				app.Key(),
			)
			r.assertContains(t, "Nothing was changed", "the record of v2 has changed")
			if r.exitCode != 1 {
				t.Errorf("expected exit 1, but %s", r)
			}
			b.assertRecordsUnchanged(app, concurrentRecords)
		})
	}
}

func TestUnlock_AbortsWhenHelmRunsBetweenSteps(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("locked-by-helm")
	h, p := b.connectThroughProxy()
	gate := proxy.NewGate()
	p.SetHook(proxy.ApplyIf(proxy.MatchNth(1, isStepWrite), blockResponse(gate)))
	wait := h.startCommand("unlock", app.Key(), "--resume", "--yes")
	b.waitForGate(gate)
	b.runHelm("rollback", app.Name, "1", "--force-conflicts")
	gate.Open()
	wait().assertContains(t, "Stopped at step 2 of 2", "has written v3 deployed")
	if !b.getRelease(app).Spec.Suspend {
		t.Error("Flux was resumed over a rollback that the plan did not include")
	}
}

func TestQuarantine_AbortsAfterConcurrentReinstall(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("uninstalled")
	archive, err := b.cluster.PackageChart(app.Chart())
	b.requireNoError(err)
	var concurrentRecords []cluster.Record
	b.runWithConcurrentWrite(2, func() {
		b.runHelm("uninstall", app.Name)
		b.runHelm("install", app.Name, archive, cluster.Values{Msg: "hotfix"}.FormatFlag())
		concurrentRecords = b.listRecords(app)
	}, "fix", app.Key()).assertContains(t, "Stopped at step 2 of 3", "the record of v1 has changed")
	if lostRecords := b.findLostRecords(concurrentRecords); len(lostRecords) > 0 {
		t.Errorf("lost %v", lostRecords)
	}
}

func TestSuspend_AbortsWhenHelmReleaseIsRecreated(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	b.runWithConcurrentWrite(1, func() {
		b.requireNoError(b.cluster.Delete(b.ctx, app.Ref()))
		b.requireNoError(b.cluster.WaitUntilDeleted(b.ctx, app.Ref()))
		b.deployApp(app)
	}, "suspend", app.Key()).assertContains(t, "Nothing was changed", "deleted and created again")
	if b.getRelease(app).Spec.Suspend {
		t.Error("the new HelmRelease was suspended")
	}
}

func TestConfirmDialog_RejectsStalePlan(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("locked-by-helm")
	s := b.connectAsAdmin().openScreen("-n", b.namespace)
	s.waitForLine(app.Key(), "locked")
	s.pressKeys("U")
	s.waitForText("Mark v2 failed", "y confirm")
	b.runHelm("rollback", app.Name, "1", "--force-conflicts")
	concurrentRecords := b.listRecords(app)
	s.pressKeys("y")
	s.waitForUnwrappedText("Nothing was changed", "has written v3 deployed")
	s.waitForLine(app.Key(), "v3 deployed")
	b.assertRecordsUnchanged(app, concurrentRecords)
}

func TestSuspend_RetriesStatusConflicts(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	h, p := b.connectThroughProxy()
	const conflictCount = 5
	p.SetHook(
		proxy.ApplyIf(
			proxy.MatchFirst(conflictCount, isStepWrite),
			func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
				if err := b.cluster.Reconcile(b.ctx, app.Ref()); err != nil {
					t.Error(err)
				}
				upstream.ServeHTTP(w, r)
			},
		),
	)
	h.runExpectingExit(0, "suspend", app.Key(), "--yes")
	if writeCount := len(p.ListRequests(isStepWrite)); writeCount <= conflictCount || !b.getRelease(app).Spec.Suspend {
		t.Errorf("after %d writes, suspended is %t", writeCount, b.getRelease(app).Spec.Suspend)
	}
}

// interruptionCase is a plan with the first finding expected after each of its writes. "" means that Flux recovers the
// release.
type interruptionCase struct {
	name, incident, action string
	findingCodes           []string
}

var interruptionCases = []interruptionCase{
	{"unlock and resume", "locked-by-helm", "unlock --resume", []string{"half-applied", ""}},
	{"unlock and reset", "uninstall-stuck", "unlock", []string{"half-applied", ""}},
	{"reinstall", "uninstalled", "fix", []string{"uninstalled", "storage-missing", ""}},
	{"set aside", "record-corrupt", "fix", []string{"record-corrupt", "storage-behind", ""}},
	{"with source", "git-push", "reconcile --with-source", []string{""}},
}

// Each case either kills hrtop after a write takes effect, or drops that write's response.
func TestInterruptedPlan_PreservesRecords(t *testing.T) {
	t.Parallel()
	for _, plan := range interruptionCases {
		for step, findingCode := range plan.findingCodes {
			for _, interruption := range []string{"killed", "answer lost"} {
				t.Run(fmt.Sprintf("%s/step %d/%s", plan.name, step+1, interruption), func(t *testing.T) {
					b := newTestBed(t)
					app := b.stageIncident(plan.incident)
					before := b.listRecords(app)
					b.interruptAfterWrite(
						step+1,
						interruption,
						append(strings.Fields(plan.action), app.Key(), "--yes")...)

					if h := b.connectAsAdmin(); findingCode != "" && !b.waitForFindingOrRecovery(h, app, findingCode) {
						if b.getRelease(app).Spec.Suspend {
							h.runExpectingExit(0, "resume", app.Key(), "--yes")
						} else {
							h.runExpectingExit(0, "fix", app.Key(), "--yes")
						}
					}
					b.waitUntilRecovered(app)
					if lostRecords := b.findLostRecords(before); len(lostRecords) > 0 {
						t.Errorf("lost %v", lostRecords)
					}
				})
			}
		}
	}
}

// waitForFindingOrRecovery waits for the finding code, unless a queued reconcile recovers the release first.
func (b *testBed) waitForFindingOrRecovery(h *hrtop, app cluster.App, code string) (hasRecovered bool) {
	b.t.Helper()
	b.waitUntil(func() error {
		release, _ := h.runCheck(app.Key()).findRelease(app)
		records := b.listRecords(app)
		hasRecovered = len(release.Findings) == 0 && len(records) > 0 &&
			records[len(records)-1].Status() == "deployed" &&
			release.StatusRevision == records[len(records)-1].Revision()
		if !hasRecovered && release.getFirstFinding().Code != code {
			return fmt.Errorf("expected %s first, got %+v", code, release.Findings)
		}
		return nil
	})
	return hasRecovered
}

func TestInterruptedRollback_LeavesReleaseSuspended(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	app.Version = "1.1.0"
	before := b.listRecords(b.deployApp(app))
	b.interruptAfterWrite(1, "killed", "rollback", app.Key(), "1", "--yes")
	b.connectAsAdmin().waitForFinding(app, "suspended")
	b.assertRecordsUnchanged(app, before)
}

func TestRollback_RemovesCredentialsAfterSIGHUP(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Values.Hook = "pre-rollback"
	before := b.listRecords(b.deployTwoRevisions(app))
	h := b.connectAsAdmin()
	tempDirectory := t.TempDir()
	h.env = append(h.env, "TMPDIR="+tempDirectory)
	cmd := h.newCommand("rollback", app.Key(), "1", "--yes")
	b.requireNoError(cmd.Start())
	b.requireNoError(b.cluster.WaitUntilExists(b.ctx, cluster.Job.Ref(app.Namespace, app.Name+"-hook")))
	b.requireNoError(cmd.Process.Signal(syscall.SIGHUP))
	if cmd.Wait() == nil {
		t.Fatal("hrtop reported success")
	}
	if remainingFiles, err := os.ReadDir(tempDirectory); err != nil || len(remainingFiles) > 0 {
		t.Errorf("TMPDIR is not empty: %v, %v", remainingFiles, err)
	}
	h.waitForFinding(app, "in-progress")
	if lostRecords := b.findLostRecords(before); len(lostRecords) > 0 {
		t.Errorf("lost %v", lostRecords)
	}
	h.runExpectingExit(0, "unlock", app.Key(), "--yes", "--even-if-running").
		assertContains(
			t,
			"v3 is now failed. It stays suspended.",
		)
}

func (b *testBed) interruptAfterWrite(step int, interruption string, args ...string) {
	b.t.Helper()
	h, p := b.connectThroughProxy()
	if interruption == "answer lost" {
		p.SetHook(proxy.ApplyIf(proxy.MatchNth(step, isStepWrite), proxy.DropResponse))
		h.runExpectingExit(
			2,
			args...).assertContains(
			b.t,
			fmt.Sprintf("Stopped at step %d of", step),
			"may have taken effect",
		)
		return
	}
	gate := proxy.NewGate()
	p.SetHook(proxy.ApplyIf(proxy.MatchNth(step, isStepWrite), blockResponse(gate)))
	cmd := h.newCommand(args...)
	cmd.Stdout = b.t.Output()
	cmd.Stderr = b.t.Output()
	b.requireNoError(cmd.Start())
	b.waitForGate(gate)
	b.requireNoError(cmd.Process.Kill())
	if cmd.Wait() == nil {
		b.t.Fatal("hrtop finished before it was killed")
	}
}

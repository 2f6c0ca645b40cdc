package e2e

import "hrtop/e2e/cluster"

// fixAssertion runs `hrtop fix` on a staged incident and checks the result.
type fixAssertion func(*testBed, auditedHrtop, cluster.App)

// fixAssertions lists the incidents that fix acts on. For all other incidents fix must not write.
var fixAssertions = map[string]fixAssertion{
	"locked":              expectRecoveryAfterConfirmation(),
	"locked-mid-upgrade":  expectRecoveryAfterConfirmation(),
	"locked-mid-install":  expectRecoveryAfterConfirmation(),
	"locked-by-helm":      expectRecoveryAfterConfirmation(),
	"locked-mid-rollback": assertUnlockKeepsRollback,
	"half-applied":        expectRecoveryAfterConfirmation(),
	"source-behind":       expectRecoveryAfterConfirmation(),
	// This record's age comes from creationTimestamp, which cannot be backdated.
	"label-edited": expectRecoveryAfterConfirmation("--even-if-running"),

	"storage-missing":        expectRecovery(),
	"uninstalled":            expectRecovery(),
	"uninstalled-reconciled": expectRecovery(),
	"records-deleted":        expectRecovery("--allow-uninstall"),
	"uninstall-stuck":        expectRecovery(),
	"storage-behind":         expectRecovery(),
	"reinstalled-by-hand":    expectRecoveryByCommand("reconcile"),
	"record-corrupt":         expectRecovery(),
	"old-record-corrupt":     expectRecovery(),
	"status-stale":           expectRecovery(),
	"object-deleted":         expectRecovery(),
	"values-behind":          expectRecovery(),

	"retries-exhausted":              expectRecovery(),
	"retries-exhausted-rolled-back":  expectRecovery(),
	"retries-exhausted-install":      expectRecovery(),
	"retries-exhausted-values-fixed": expectRecovery(),

	"no-rollback-target":    expectRecoveryAfter((*testBed).unblockPods),
	"failed-timeout":        expectRecoveryAfter((*testBed).unblockPods),
	"failed-hook":           expectRecoveryAfter((*testBed).unblockHooks),
	"test-failed":           expectRecoveryAfter((*testBed).unblockHooks),
	"failed-ownership":      expectRecoveryAfter(removeUnmanagedObject),
	"failed-permission":     expectRecoveryAfter(grantCoreAPIAccess),
	"failed-webhook":        expectRecoveryAfter(removeWebhook),
	"chart-version-missing": assertRecoveryAfterPublish,

	"retries-exhausted-cause-remains": expectFailedAttempt("Not recovered"),
	"source-unreachable":              expectFailedAttempt("release-2026"),
	"spec-blocked":                    expectFailedAttempt("spec.interval"),
	"retry-loop":                      assertRetryLoopSuspended,

	"strategy-changed": expectRepair(
		expectedRepair{kind: cluster.Deployment, step: "Remove rollingUpdate from", permission: "patch deployments"},
	),
	"claim-template-grown": expectRepair(
		expectedRepair{
			kind:       cluster.StatefulSet,
			step:       "leaving its pods and claims",
			permission: "delete statefulsets",
			isGuarded:  true,
		},
	),
	"job-changed": expectRepair(
		expectedRepair{kind: cluster.Job, step: "Delete Job", permission: "delete jobs", isGuarded: true},
	),
	"failed-immutable-field": expectRepair(
		expectedRepair{
			kind:       cluster.Deployment,
			step:       "Delete Deployment",
			permission: "delete deployments",
			isGuarded:  true,
		},
	),
	"hook-left-over": expectRepair(
		expectedRepair{kind: cluster.Job, step: "Delete the finished hook", permission: "delete jobs"},
	),
	"job-still-running":   assertRepairAfterJobCompletion,
	"stored-api-gone":     expectRecordRewrite("drop its Widget"),
	"claim-shrunk":        expectNoRetry("size: 5Gi"),
	"claim-class-changed": expectNoRetry("class: fast"),

	"template-fails":   expectRecoveryAfterSpecChange("values: {tier: gold}", "set the tier first"),
	"image-missing":    assertFailedChangeReported,
	"account-missing":  assertRecoveryAfterAccountCreation,
	"policy-denies":    assertRecoveryAfterPolicyRemoval,
	"commit-in-label":  expectNoRetry(`replace "+" "_"`),
	"crd-outdated":     expectRecoveryAfterSpecChange("upgrade: {crds: CreateReplace}", "crds: CreateReplace"),
	"own-webhook-down": expectNoRetry("name: RetryOnFailure"),
	"init-awaits-hook": assertRecoveryAfterReinstall,
	"widget-not-ready": expectFailedAttempt("Not recovered"),
	"comma-in-value":   expectNoRetry("literal: true"),
	"index-old":        expectRecovery(),

	"storage-unreadable": expectNoWrites(2),
	"storage-remote":     expectNoWrites(2),
}

func expectNoWrites(code int) fixAssertion {
	return func(_ *testBed, h auditedHrtop, app cluster.App) {
		h.runExpectingExit(code, "fix", app.Key(), "--yes")
		h.assertNoWrites()
	}
}

func expectRecovery(flags ...string) fixAssertion {
	return func(b *testBed, h auditedHrtop, app cluster.App) {
		before := b.listHelmObjectUIDs()
		h.runExpectingExit(0, append([]string{"fix", app.Key(), "--yes"}, flags...)...)
		b.waitUntilRecovered(app)
		b.assertNotRecreated(before)
		h.waitForFinding(app, "")
	}
}

// expectRecoveryByCommand returns the assertion for a remedy that reverts a manual change: fix --yes skips the remedy,
// and action runs it.
func expectRecoveryByCommand(action string) fixAssertion {
	return func(b *testBed, h auditedHrtop, app cluster.App) {
		before := b.listHelmObjectUIDs()
		h.runExpectingExit(1, "fix", app.Key(), "--yes").assertContains(b.t, "only you can decide")
		h.assertNoWrites()
		h.runExpectingExit(0, action, app.Key(), "--yes")
		b.waitUntilRecovered(app)
		b.assertNotRecreated(before)
	}
}

func expectRecoveryAfter(removeCause func(*testBed, cluster.App)) fixAssertion {
	return func(b *testBed, h auditedHrtop, app cluster.App) {
		removeCause(b, app)
		h.runExpectingExit(0, "fix", app.Key(), "--yes")
		b.waitUntilRecovered(app)
	}
}

// expectRecoveryAfterConfirmation returns the assertion for a suspended release, which only an interactive confirmation
// resumes.
func expectRecoveryAfterConfirmation(flags ...string) fixAssertion {
	return func(b *testBed, h auditedHrtop, app cluster.App) {
		before := b.listHelmObjectUIDs()
		h.runExpectingExit(
			1,
			append([]string{"fix", app.Key(), "--yes"}, flags...)...).assertContains(
			b.t,
			"only you can decide",
		)
		if !b.getRelease(app).Spec.Suspend {
			b.t.Fatal("fix --yes resumed it")
		}
		s := h.openScreenWithSize(120, 50, "fix", app.Key())
		s.waitForText("Remove spec.suspend", "[y/N]")
		s.submitText("y")
		if code := s.waitForExit(); code != 0 {
			b.t.Fatalf("exit %d:\n%s", code, s.Screen())
		}
		b.waitUntilRecovered(app)
		b.assertNotRecreated(before)
	}
}

func assertUnlockKeepsRollback(b *testBed, h auditedHrtop, app cluster.App) {
	h.runExpectingExit(1, "fix", app.Key(), "--yes").
		assertContains(
			b.t,
			"v3 is now failed",
			"The suspension keeps the rollback",
		)
	h.runExpectingExit(0, "resume", app.Key(), "--yes").assertContains(b.t, "manual rollback in v3 will be undone")
	b.waitUntilRecovered(app)
}

func assertRecoveryAfterPublish(b *testBed, h auditedHrtop, app cluster.App) {
	app.Version = "9.0.0"
	b.requireNoError(b.cluster.PublishChart(b.ctx, app))
	expectRecovery()(b, h, app)
}

func expectFailedAttempt(substring string) fixAssertion {
	return func(b *testBed, h auditedHrtop, app cluster.App) {
		h.runExpectingExit(1, "fix", app.Key(), "--yes").assertContains(b.t, "Steps", substring)
	}
}

func assertRetryLoopSuspended(b *testBed, h auditedHrtop, app cluster.App) {
	h.runExpectingExit(1, "fix", app.Key(), "--yes").assertContains(b.t, "Suspended.")
	b.waitForRelease(app, func(o cluster.FluxObject) bool { return o.Spec.Suspend && o.IsObserved() })
}

func removeUnmanagedObject(b *testBed, app cluster.App) {
	b.requireNoError(b.cluster.Delete(b.ctx, app.ObjectRef(cluster.ConfigMap)))
}

func grantCoreAPIAccess(b *testBed, app cluster.App) {
	rule := cluster.Rule{APIGroups: []string{""}, Resources: []string{"*"}, Verbs: []string{"*"}}
	b.requireNoError(
		b.cluster.GrantRules(b.ctx, "system:serviceaccount:"+app.Namespace+":"+app.Name, app.Namespace, rule),
	)
}

func removeWebhook(b *testBed, app cluster.App) {
	kind := cluster.Kind{Group: "admissionregistration.k8s.io", Version: "v1", Name: "ValidatingWebhookConfiguration"}
	b.requireNoError(b.cluster.Delete(b.ctx, kind.Ref("", app.Namespace+"."+app.Name)))
}

package e2e

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
)

// expectNoRetry returns the assertion for a persistent cause: fix must print each string in output and must not write.
func expectNoRetry(output ...string) fixAssertion {
	return func(b *testBed, h auditedHrtop, app cluster.App) {
		before := len(b.listRecords(app))
		h.runExpectingExit(1, "fix", app.Key(), "--yes", "--allow-delete").assertContains(b.t, output...)
		h.assertNoWrites()
		if after := len(b.listRecords(app)); after != before {
			b.t.Errorf("%d revisions became %d", before, after)
		}
	}
}

// expectRecoveryAfterSpecChange also verifies that the advised spec recovers the release.
func expectRecoveryAfterSpecChange(spec string, output ...string) fixAssertion {
	return func(b *testBed, h auditedHrtop, app cluster.App) {
		expectNoRetry(output...)(b, h, app)
		app.Spec = spec
		b.declareAndWait(app)
		b.waitUntilRecovered(app)
	}
}

func assertRecoveryAfterReinstall(b *testBed, h auditedHrtop, app cluster.App) {
	expectNoRetry("install: disableWait: true")(b, h, app)
	b.runHelm("uninstall", app.Name)
	app.Spec = "install: {disableWait: true}"
	b.declareAndWait(app)
	b.waitUntilRecovered(app)
	b.requireNoError(b.cluster.WaitUntilExists(b.ctx, getHookJobRef(app)))
}

func assertFailedChangeReported(b *testBed, h auditedHrtop, app cluster.App) {
	expectNoRetry("tag: 1.0.0 # now 1.1.0-missing")(b, h, app)
	diff := h.runExpectingExit(0, "diff", app.Key())
	diff.assertContains(b.t, "tag: 1.0.0", "tag: 1.1.0-missing", "worker:1.1.0-missing")
	diff.assertNotContains(b.t, "no change")
}

func assertRecoveryAfterAccountCreation(b *testBed, h auditedHrtop, app cluster.App) {
	expectNoRetry("account: treasurer")(b, h, app)
	b.requireNoError(
		b.cluster.Apply(
			b.ctx,
			fmt.Sprintf(
				"{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: %s, name: treasurer}}",
				app.Namespace,
			),
		),
	)
	// The ReplicaSet's backoff after its failures could exceed the next upgrade's timeout.
	replicaSets, err := b.cluster.List[appsv1.ReplicaSet](b.ctx, cluster.ReplicaSet, app.Namespace, "")
	b.requireNoError(err)
	for _, set := range replicaSets {
		if set.Spec.Template.Spec.ServiceAccountName == "treasurer" {
			b.requireNoError(b.cluster.Delete(b.ctx, cluster.ReplicaSet.Ref(set.Namespace, set.Name)))
		}
	}
	expectRecovery()(b, h, app)
}

func assertRecoveryAfterPolicyRemoval(b *testBed, h auditedHrtop, app cluster.App) {
	expectNoRetry("would only add a failed revision", "a Service needs a team label")(b, h, app)
	b.requireNoError(b.cluster.Delete(b.ctx, incident.PolicyBindingRef(app)))
	b.requireNoError(incident.WaitForPolicy(b.ctx, b.cluster, app, false))
	expectRecovery()(b, h, app)
}

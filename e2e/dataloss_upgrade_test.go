package e2e

import (
	"testing"

	"hrtop/e2e/cluster"
)

// newAppThatDropsClaim returns an app whose claim is removed by any change to its message or chart version.
func (b *testBed) newAppThatDropsClaim() cluster.App {
	app := b.newApp("api")
	app.ChartFiles = buildChartFiles(switchOnChange(formatClaim(releaseClaimName), ""))
	return app
}

func TestResume_GuardsClaimWithoutPreviewerRole(t *testing.T) {
	b := newTestBed(t)
	h := b.connectWithAccess(cluster.Access{User: b.createUserWithRoles("", "viewer", "operator")})
	app := b.stagePendingMessage(b.newAppThatDropsClaim())
	b.assertActionGuarded(h, b.getUIDs(getClaimRef(app)), "resume", app.Key())
}

func TestResume_GuardsClaimWhenPinnedChartIsNotFetched(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newAppThatDropsClaim())
	b.suspendAndWait(app)
	app.Version = "2.0.0"
	b.declareAndWait(app)

	h := b.connectAsAdmin()
	claim := b.getUIDs(getClaimRef(app))
	b.assertActionGuarded(h, claim, "resume", app.Key())
	b.assertDeletedWithOverride(h, claim, "resume", app.Key())
}

func TestResume_GuardsAdoptedClaimThatRollbackDeletes(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.ChartFiles = buildChartFiles(switchOnChange("", formatClaim(releaseClaimName)))
	b.deployApp(app)
	b.createClaim(getClaimRef(app))
	// The pods never become ready, which no dry run can predict.
	app.Values = cluster.Values{Msg: "pending", Deploy: true, Tag: "crash"}
	app.Spec = "upgrade: {timeout: 3s, remediation: {retries: 1}}"
	b.applyWhileSuspended(app)

	h := b.connectAsAdmin()
	claim := b.getUIDs(getClaimRef(app))
	b.assertActionGuarded(h, claim, "resume", app.Key())
	b.assertDeletedWithOverride(h, claim, "resume", app.Key())
}

func TestForce_GuardsHookThatHoldsData(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		template string
		getRef   func(cluster.App) cluster.Ref
	}{
		"claim":     {formatClaim(releaseClaimName + ", " + hookAnnotations), getClaimRef},
		"namespace": {formatNamespace(hookAnnotations), getDataNamespaceRef},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.newApp("api")
			app.ChartFiles = buildChartFiles(c.template)
			b.deployApp(app)

			h := b.connectAsAdmin()
			hook := b.getUIDs(c.getRef(app))
			b.assertActionGuarded(h, hook, "reconcile", app.Key(), "--force")
			b.assertDeletedWithOverride(h, hook, "reconcile", app.Key(), "--force")
		})
	}
}

func TestResume_GuardsClaimOfDroppedNestedRelease(t *testing.T) {
	b := newTestBed(t)
	nested, manifest := b.declareNestedRelease("ledger")
	app := b.newApp("api")
	app.ChartFiles = buildChartFiles(switchOnChange(manifest, ""))
	app = b.stagePendingMessage(app)
	b.requireNoError(b.cluster.WaitUntilDeployed(b.ctx, nested))

	h := b.connectAsAdmin()
	claim := b.getUIDs(getClaimRef(nested))
	b.assertPreviewLosesData(h, claim, app.Key())
	b.assertActionGuarded(h, claim, "resume", app.Key())
	b.assertDeletedWithOverride(h, claim, "resume", app.Key())
}

func TestResume_GuardsClaimsThatScaleDownDeletes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		replicasLine string
		liveReplicas int
	}{
		"replicas removed": {switchOnChange("replicas: 3", ""), 3},
		"replicas reset":   {"replicas: 1", 4},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.newApp("api")
			statefulSet := statefulSetTemplate{Replicas: c.replicasLine, WhenScaled: "Delete"}
			app.ChartFiles = buildChartFiles(statefulSet.String())
			app = b.stagePendingMessage(app)
			b.scaleWorkload(getStatefulSetRef(app), c.liveReplicas)
			var excessClaims []cluster.Ref
			for ordinal := 1; ordinal < c.liveReplicas; ordinal++ {
				excessClaims = append(excessClaims, getReplicaClaimRef(app, ordinal))
			}

			h := b.connectAsAdmin()
			claims := b.getUIDs(excessClaims...)
			b.assertPreviewLosesData(h, claims, app.Key())
			b.assertActionGuarded(h, claims, "resume", app.Key())
			b.assertDeletedWithOverride(h, claims, "resume", app.Key())
		})
	}
}

func TestResume_DoesNotGuardImageBumpWithShippedRoles(t *testing.T) {
	b := newTestBed(t)
	h := b.connectWithAccess(cluster.Access{User: b.createUserWithAllRoles()})
	app := b.newApp("api")
	statefulSet := statefulSetTemplate{Replicas: "replicas: 2", WhenScaled: "Delete", WhenDeleted: "Delete"}
	app.ChartFiles = buildChartFiles(formatClaim(releaseClaimName), statefulSet.String())
	app.Spec = "{install: {remediation: {retries: 3}}, upgrade: {remediation: {retries: 3}}}"
	app = b.stagePendingMessage(app)
	claims := b.getUIDs(getClaimRef(app), getReplicaClaimRef(app, 0), getReplicaClaimRef(app, 1))

	r := h.runExpectingExit(0, "resume", app.Key(), "--yes")
	r.assertNotContains(t, "Danger", "Deleted")
	b.assertObjectsPreserved(claims, r)
	b.assertLiveMessage(app, "pending")
}

package e2e

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

// expectedRepair describes the write that fix must make to one object of a release.
type expectedRepair struct {
	kind cluster.Kind
	// step appears in the plan and in the Event. permission is granted only by the repairer role.
	step, permission string
	// isGuarded means that the repair requires --allow-delete in addition to --yes.
	isGuarded bool
}

func expectRepair(r expectedRepair) fixAssertion {
	return func(b *testBed, h auditedHrtop, app cluster.App) {
		before := b.listAllUIDs()
		fixArgs := []string{"fix", app.Key(), "--yes"}
		repairer := b.connectWithAuditAndRoles("viewer", "operator", "repairer")
		if r.isGuarded {
			repairer.runExpectingExit(1, fixArgs...).assertContains(b.t, "This deletes "+r.kind.Name, "--allow-delete")
			repairer.assertNoWrites()
			fixArgs = append(fixArgs, "--allow-delete")
		}
		operator := b.connectWithAuditAndRoles("viewer", "operator")
		if r.kind == cluster.StatefulSet {
			// The chart has a random field, so only a preview shows that the upgrade keeps the claims.
			repairer.runExpectingExit(1, fixArgs...).assertContains(b.t, "without a preview", "--allow-uninstall")
			b.bindPreviewerRole(repairer.user)
			b.bindPreviewerRole(operator.user)
		}
		if r.kind == cluster.Job {
			// The operator needs get on Jobs, as in Kubernetes' view role, to detect the repair.
			operator.runExpectingExit(
				1,
				fixArgs...).assertContains(
				b.t,
				"cannot look for a repair",
				`cannot get resource "jobs"`,
			)
			b.requireNoError(
				b.cluster.GrantRules(
					b.ctx,
					operator.user.Name,
					b.namespace,
					cluster.Rule{APIGroups: []string{"batch"}, Resources: []string{"jobs"}, Verbs: []string{"get"}},
				),
			)
		}
		operator.runExpectingExit(1, fixArgs...).assertContains(b.t, "no permission to "+r.permission)
		operator.assertNoWrites()

		repairer.runExpectingExit(0, fixArgs...).assertContains(b.t, r.step)
		b.waitUntilRecovered(app)
		h.waitForFinding(app, "")
		b.assertEventRecorded(r.step)
		isDeletion := strings.HasPrefix(r.permission, "delete")
		after := b.listAllUIDs()
		for ref, uid := range before {
			// Only a StatefulSet is deleted with orphan propagation, which keeps its pods.
			expectsDeletion := isDeletion &&
				(ref.Kind == r.kind || (ref.Kind == cluster.Pod && r.kind != cluster.StatefulSet))
			if retained := after[ref] == uid; retained == expectsDeletion &&
				(ref.Kind != cluster.Pod || !expectsDeletion) {
				b.t.Errorf("%s kept its UID: %t", ref, retained)
			}
		}
		if r.kind == cluster.StatefulSet && after[cluster.Claim.Ref(b.namespace, "data-"+app.Name+"-1")] == "" {
			b.t.Errorf("no claim is among %v", after)
		}
	}
}

func assertRepairAfterJobCompletion(b *testBed, h auditedHrtop, app cluster.App) {
	expectNoRetry("Once it has finished")(b, h, app)
	b.requireNoError(b.cluster.FinishJob(b.ctx, app.ObjectRef(cluster.Job)))
	h.runExpectingExit(0, "fix", app.Key(), "--yes", "--allow-delete")
	b.waitUntilRecovered(app)
}

func expectRecordRewrite(step string) fixAssertion {
	return func(b *testBed, _ auditedHrtop, app cluster.App) {
		before := b.listAllUIDs()
		original := b.listRecords(app)[0]
		h := b.connectWithAuditAndRoles("viewer", "operator")
		h.runExpectingExit(0, "fix", app.Key(), "--yes").assertContains(b.t, step)
		b.waitUntilRecovered(app)
		b.assertEventRecorded(step)
		for ref, uid := range b.listAllUIDs() {
			if before[ref] != uid {
				b.t.Errorf("%s was recreated", ref)
			}
		}
		if writes := h.proxy.ListRequests(
			proxy.MatchAll(isStepWrite, proxy.MatchResource("secrets")),
		); len(writes) != 2 || writes[0].Method != "POST" ||
			writes[1].Method != "PATCH" {
			b.t.Errorf("expected a POST and then a PATCH, got %v", writes)
		}
		original.UID = "" // Without a UID, findLostRecords accepts only a copy.
		if lost := b.findLostRecords([]cluster.Record{original}); len(lost) > 0 {
			b.t.Errorf("%s has no copy", lost)
		}
	}
}

// roleBoundHrtop is an auditedHrtop whose user is bound to roles from docs/roles.
type roleBoundHrtop struct {
	auditedHrtop
	user cluster.User
}

func (b *testBed) connectWithAuditAndRoles(roles ...string) roleBoundHrtop {
	b.t.Helper()
	p := b.startHTTPProxy()
	user := b.createUserWithRoles("", roles...)
	return roleBoundHrtop{auditedHrtop{b.connectWithAccess(cluster.Access{User: user, Server: p.URL()}), p}, user}
}

// listAllUIDs extends listHelmObjectUIDs with StatefulSets, Jobs, pods and claims.
func (b *testBed) listAllUIDs() map[cluster.Ref]types.UID {
	b.t.Helper()
	uids := b.listHelmObjectUIDs()
	maps.Copy(uids, b.listUIDs("", cluster.StatefulSet, cluster.Job, cluster.Pod, cluster.Claim))
	return uids
}

func (b *testBed) assertEventRecorded(text string) {
	b.t.Helper()
	events, err := b.cluster.List[corev1.Event](b.ctx, cluster.Event, b.namespace, "")
	b.requireNoError(err)
	events = slices.DeleteFunc(events, func(event corev1.Event) bool { return event.Source.Component != "hrtop" })
	if !slices.ContainsFunc(events, func(event corev1.Event) bool { return strings.Contains(event.Message, text) }) {
		b.t.Errorf("no Event has %q: %v", text, events)
	}
}

func (b *testBed) bindPreviewerRole(user cluster.User) {
	b.t.Helper()
	b.requireNoError(b.cluster.ApplyFile(b.ctx, "../docs/roles/previewer.yaml"))
	b.requireNoError(b.cluster.BindClusterRole(b.ctx, user.Name, cluster.FluxNamespace, "hrtop-previewer"))
}

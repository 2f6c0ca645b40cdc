package remediation_test

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/kube/remediation"
	"hrtop/model"
	"hrtop/model/plan"
)

const (
	// testTimeout limits the duration of a test that hangs.
	testTimeout = 30 * time.Second

	requestedAtAnnotation = "reconcile.fluxcd.io/requestedAt"
	resetAtAnnotation     = "reconcile.fluxcd.io/resetAt"
	forceAtAnnotation     = "reconcile.fluxcd.io/forceAt"
)

// harness is a live cluster on a recorded incident. The test simulates the Flux controllers.
type harness struct {
	*kubetest.Server
	t        *testing.T
	ctx      context.Context
	cluster  *clusterset.Cluster
	executor *remediation.Executor
}

func newHarness(t *testing.T, incident string) *harness {
	t.Helper()
	t.Parallel()
	return startServer(t, incident).startCluster()
}

func (h *harness) requireNoError(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) prepareRunnablePlan(request plan.Request) *plan.Plan {
	h.t.Helper()
	plans, err := h.executor.PreparePlans(
		h.ctx,
		[]model.ID{h.cluster.BuildID(h.GetReleaseRef().Key)},
		remediation.PlanOptions{Request: request},
	)
	h.requireNoError(err)
	if !plans[0].IsRunnable() {
		h.t.Fatalf("plan for %s is not runnable: %s%s", request.Action, plans[0].Refusal, plans[0].NoOpReason)
	}
	return plans[0]
}

func (h *harness) startPlan(p *plan.Plan) <-chan plan.Outcome {
	outcome := make(chan plan.Outcome, 1)
	go func() { outcome <- h.executePlan(h.ctx, p, func(string) {}) }()
	return outcome
}

func (h *harness) executePlan(
	ctx context.Context,
	p *plan.Plan,
	onProgress func(message string),
) (outcome plan.Outcome) {
	for progress := range h.executor.ExecutePlans(ctx, []*plan.Plan{p}, testTimeout) {
		if progress.Outcome != nil {
			outcome = *progress.Outcome
		} else {
			onProgress(progress.Message)
		}
	}
	return outcome
}

func (h *harness) assertOutcome(outcome <-chan plan.Outcome, result plan.Result, substring string) {
	h.t.Helper()
	if actual := <-outcome; actual.Result != result || !strings.Contains(actual.Text, substring) {
		h.t.Fatalf("outcome = %+v, expected result %d with %q", actual, result, substring)
	}
}

// listWrites excludes Events, which are created in the background.
func (h *harness) listWrites() []kubetest.Write {
	return slices.DeleteFunc(h.Writes(), func(w kubetest.Write) bool { return w.Ref.Kind == "Event" })
}

func (h *harness) assertWrites(expected ...string) {
	h.t.Helper()
	var actual []string
	for _, w := range h.listWrites() {
		actual = append(actual, w.Verb+" "+w.Ref.Kind)
	}
	if !slices.Equal(actual, expected) {
		h.t.Fatalf("writes = %v, expected %q", h.listWrites(), expected)
	}
}

func (h *harness) assertNothingChanged(p *plan.Plan, reason string) {
	h.t.Helper()
	actual := <-h.startPlan(p)
	if actual.Result != plan.Failed || !strings.Contains(actual.Text, "Nothing was changed") ||
		!strings.Contains(actual.Text, reason) {
		h.t.Errorf("outcome = %+v, expected no change because of %q", actual, reason)
	}
	if writes := h.Writes(); len(writes) > 0 {
		h.t.Errorf("writes = %v, expected none", writes)
	}
}

// awaitPatch waits until an object of kind is patched, and returns its Ref.
func (h *harness) awaitPatch(kind string) model.Ref {
	h.t.Helper()
	for ; h.ctx.Err() == nil; time.Sleep(time.Millisecond) {
		for _, w := range h.Writes() {
			if w.Verb == "patch" && w.Ref.Kind == kind {
				return w.Ref
			}
		}
	}
	h.t.Fatalf("no %s was patched; writes = %v", kind, h.Writes())
	return model.Ref{}
}

// acknowledgeWrite updates the status of ref as a controller does after a no-op reconcile.
func (h *harness) acknowledgeWrite(ref model.Ref) {
	h.t.Helper()
	object := h.Get(ref)
	h.Patch(model.WriterFlux, ref, fmt.Sprintf("status: {observedGeneration: %d, lastHandledReconcileAt: %q}",
		object.GetGeneration(), object.GetAnnotations()[requestedAtAnnotation]))
}

func (h *harness) getRecordRef(revision int) model.Ref {
	return h.NewRef(model.KindSecret, fmt.Sprintf("sh.helm.release.v1.%s.v%d", h.Incident.Release, revision))
}

func (h *harness) getSuspendField() (isSuspended, isSet bool) {
	h.t.Helper()
	isSuspended, isSet, err := unstructured.NestedBool(h.Get(h.GetReleaseRef()).Object, "spec", "suspend")
	h.requireNoError(err)
	return isSuspended, isSet
}

func TestUnlock_MarksRecordFailedAndKeepsSuspend(t *testing.T) {
	h := newHarness(t, "locked")
	h.assertOutcome(
		h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.Unlock})),
		plan.Succeeded,
		"v4 is now failed",
	)
	h.assertWrites("patch Secret")

	id := h.cluster.BuildID(h.GetReleaseRef().Key)
	releases, err := h.cluster.LoadReleases(h.ctx, []model.ID{id}, clusterset.DetailNewest)
	h.requireNoError(err)
	newest := releases[0].GetNewestRecord()
	if newest.Revision != 4 || newest.Label != model.Failed || !newest.IsReadable() || newest.Status() != model.Failed {
		t.Errorf("newest record = %+v, summary = %+v", newest, newest.Summary)
	}
	if !slices.ContainsFunc(h.Writes(), func(w kubetest.Write) bool {
		return w.Ref.Kind == "Event" && strings.Contains(w.Body, "unlock by "+h.cluster.GetUser())
	}) {
		t.Errorf("no Event names the user; writes = %v", h.Writes())
	}
}

func TestUnlockResume_UnlocksBeforeResume(t *testing.T) {
	h := newHarness(t, "locked-mid-upgrade")
	outcome := h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.UnlockResume}))
	h.awaitPatch(model.KindHelmRelease)
	h.assertWrites("patch Secret", "patch HelmRelease")
	if _, isSet := h.getSuspendField(); isSet {
		t.Error("spec.suspend is still set")
	}
	h.Delete(h.GetReleaseRef())
	h.assertOutcome(outcome, plan.Failed, "deleted meanwhile")
}

func TestQuarantine_CopiesRecordBeforeDeletion(t *testing.T) {
	h := newHarness(t, "old-record-corrupt")
	originalRecord := h.Get(h.getRecordRef(1))
	h.assertOutcome(
		h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.QuarantineRecord})), plan.Succeeded, "Set aside",
	)
	h.assertWrites("create Secret", "delete Secret")

	if h.Get(h.getRecordRef(1)) != nil || h.Get(h.getRecordRef(2)) == nil {
		t.Error("expected v1 to be deleted and v2 to exist")
	}
	backup := h.Get(h.listWrites()[0].Ref)
	if !reflect.DeepEqual(backup.Object["data"], originalRecord.Object["data"]) ||
		backup.GetLabels()["owner"] == "helm" ||
		backup.GetAnnotations()["hrtop/original-name"] != originalRecord.GetName() {
		t.Errorf("backup = %v", backup)
	}
}

func TestSuspend_AnnotatesUserAndReason(t *testing.T) {
	h := newHarness(t, "short-history")
	h.assertOutcome(
		h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.Suspend, Reason: "a migration"})),
		plan.Succeeded,
		"Suspended",
	)
	h.assertWrites("patch HelmRelease")
	annotations := h.Get(h.GetReleaseRef()).GetAnnotations()
	isSuspended, _ := h.getSuspendField()
	if !isSuspended || annotations["hrtop/suspended-by"] != h.cluster.GetUser() ||
		annotations["hrtop/suspend-reason"] != "a migration" {
		t.Errorf("spec.suspend = %t, annotations = %v", isSuspended, annotations)
	}
}

func TestResume_RemovesSuspendField(t *testing.T) {
	h := newHarness(t, "suspended")
	outcome := h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.Resume}))
	h.acknowledgeWrite(h.awaitPatch(model.KindHelmRelease))
	h.assertOutcome(outcome, plan.Succeeded, "Ready at v1")
	h.assertWrites("patch HelmRelease")
	if _, isSet := h.getSuspendField(); isSet {
		t.Error("spec.suspend is still set")
	}
}

func TestReset_ReportsStalledRelease(t *testing.T) {
	h := newHarness(t, "retries-exhausted")
	before := h.Get(h.GetReleaseRef())
	outcome := h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.Reset}))
	h.acknowledgeWrite(h.awaitPatch(model.KindHelmRelease))
	h.assertOutcome(outcome, plan.Failed, "Not recovered")
	h.assertWrites("patch HelmRelease")

	after := h.Get(h.GetReleaseRef())
	if annotations := after.GetAnnotations(); annotations[requestedAtAnnotation] == "" ||
		annotations[resetAtAnnotation] != annotations[requestedAtAnnotation] ||
		annotations[forceAtAnnotation] != "" {
		t.Errorf("annotations = %v", annotations)
	}
	if after.GetGeneration() != before.GetGeneration() {
		t.Error("metadata.generation has changed")
	}
}

func TestWithSource_ReconcilesUpstreamFirst(t *testing.T) {
	h := newHarness(t, "git-push")
	outcome := h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.WithSource}))
	var expected []string
	for _, kind := range []string{model.KindGitRepository, model.KindHelmChart, model.KindHelmRelease} {
		ref := h.awaitPatch(kind)
		expected = append(expected, "patch "+kind)
		h.assertWrites(expected...)
		h.acknowledgeWrite(ref)
	}
	h.assertOutcome(outcome, plan.Succeeded, "Ready at v1")
}

func TestWithSource_StopsOnFailedSource(t *testing.T) {
	h := newHarness(t, "source-unreachable")
	outcome := h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.WithSource}))
	h.acknowledgeWrite(h.awaitPatch(model.KindGitRepository))
	h.assertOutcome(outcome, plan.Failed, "release-2026")
	h.assertWrites("patch GitRepository")
}

func TestPatchHelmRelease_SendsPreconditions(t *testing.T) {
	h := newHarness(t, "short-history")
	p := h.prepareRunnablePlan(plan.Request{Action: model.Suspend})
	syncCache := h.PauseWatchCache()
	// A status write must not make the plan stale.
	h.Patch(model.WriterFlux, h.GetReleaseRef(), "status: {lastHandledReconcileAt: meanwhile}")
	expectedObject := h.Get(h.GetReleaseRef())
	outcome := h.startPlan(p)
	h.awaitPatch(model.KindHelmRelease)
	syncCache()
	h.assertOutcome(outcome, plan.Succeeded, "Suspended")

	var sentPatch struct {
		Metadata struct{ UID, ResourceVersion string }
	}
	h.requireNoError(json.Unmarshal([]byte(h.listWrites()[0].Body), &sentPatch))
	if sentPatch.Metadata.UID != string(expectedObject.GetUID()) ||
		sentPatch.Metadata.ResourceVersion != expectedObject.GetResourceVersion() {
		t.Errorf("request body = %s, expected resourceVersion %s",
			h.listWrites()[0].Body, expectedObject.GetResourceVersion())
	}
}

func TestRunPreflight_RejectsStalePlan(t *testing.T) {
	for name, test := range map[string]struct {
		incident string
		action   model.Action
		change   func(*harness)
		reason   string
	}{
		"spec": {"locked", model.UnlockResume, func(h *harness) {
			h.Patch("kustomize-controller", h.GetReleaseRef(), "spec: {interval: 3m}")
		}, "spec has changed"},
		"HelmRelease deleted": {
			"suspended", model.Resume, func(h *harness) { h.Delete(h.GetReleaseRef()) }, "was deleted",
		},
		"newest record": {"locked", model.Unlock, func(h *harness) {
			h.Patch("helm", h.getRecordRef(4), "metadata: {labels: {status: deployed}}")
		}, "v4 deployed"},
		"new record": {"retries-exhausted", model.Reset, func(h *harness) {
			h.Put("helm", fmt.Sprintf(`{apiVersion: v1, kind: Secret, type: helm.sh/release.v1,
  metadata: {name: %s, labels: {owner: helm, name: %s, version: "3", status: pending-upgrade}}}`,
				h.getRecordRef(3).Name, h.Incident.Release))
		}, "v3 pending-upgrade"},
		"older record": {"old-record-corrupt", model.QuarantineRecord, func(h *harness) {
			h.Patch("kubectl-patch", h.getRecordRef(1), "data: {release: cmVwYWlyZWQ=}")
		}, "v1 has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, test.incident)
			p := h.prepareRunnablePlan(plan.Request{Action: test.action})
			h.PauseWatchCache() // Only an uncached read detects the change.
			test.change(h)
			h.assertNothingChanged(p, test.reason)
		})
	}
}

func TestRunPreflight_RejectsMissingPermission(t *testing.T) {
	for _, test := range []struct {
		incident       string
		action         model.Action
		verb, resource string
	}{
		{"locked", model.Unlock, "patch", "secrets"},
		{"locked", model.UnlockResume, "patch", "helmreleases"},
		{"old-record-corrupt", model.QuarantineRecord, "delete", "secrets"},
		{"git-push", model.WithSource, "patch", "helmcharts"},
	} {
		t.Run(string(test.action), func(t *testing.T) {
			h := newHarness(t, test.incident)
			p := h.prepareRunnablePlan(plan.Request{Action: test.action})
			h.ForbidVerbs(test.resource, test.verb)
			h.assertNothingChanged(p, "no permission to "+test.verb+" "+test.resource)
		})
	}
}

func TestRecordEvent_IgnoresMissingPermission(t *testing.T) {
	h := newHarness(t, "locked")
	h.ForbidVerbs("events")
	h.assertOutcome(h.startPlan(h.prepareRunnablePlan(plan.Request{Action: model.Unlock})), plan.Succeeded, "Unlocked")
}

func TestExecutePlans_RejectsUnknownContext(t *testing.T) {
	h := newHarness(t, "short-history")
	p := h.prepareRunnablePlan(plan.Request{Action: model.Suspend})
	otherRelease := *p.Release
	otherRelease.ID.Context, p.Release = "staging", &otherRelease
	h.assertOutcome(h.startPlan(p), plan.Failed, "The plan is for context staging")
	h.assertWrites()
}

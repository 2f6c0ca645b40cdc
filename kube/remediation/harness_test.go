package remediation_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/kube"
	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/kube/remediation"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/plan"
)

var reconcileRequest = plan.Request{Action: model.Reconcile}

// startServer serves an incident without watching it, so that a test can modify it before startCluster.
func startServer(t *testing.T, incident string) *harness {
	t.Helper()
	server := kubetest.Start(t, incident)
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	t.Cleanup(cancel)
	return &harness{Server: server, t: t, ctx: ctx}
}

// startCluster starts watching namespaces, or all namespaces if there are none.
func (h *harness) startCluster(namespaces ...string) *harness {
	h.t.Helper()
	return h.startClusterWithClient(h.NewClient(), namespaces...)
}

func (h *harness) startClusterWithClient(client *kube.Client, namespaces ...string) *harness {
	h.t.Helper()
	h.cluster = clusterset.NewCluster(h.ctx, client, watch.Scope{Namespaces: namespaces})
	h.executor = remediation.NewExecutor(clusterset.NewSet(h.ctx, clusterset.Options{}, h.cluster))
	h.requireNoError(h.cluster.WaitLoaded(h.ctx))
	return h
}

func (h *harness) getReleaseID(name string) model.ID {
	return h.cluster.BuildID(h.NewRef(model.KindHelmRelease, name).Key)
}

// preparePlans returns the plans for the named releases, including refused ones.
func (h *harness) preparePlans(request plan.Request, names ...string) []*plan.Plan {
	h.t.Helper()
	var ids []model.ID
	for _, name := range names {
		ids = append(ids, h.getReleaseID(name))
	}
	plans, err := h.executor.PreparePlans(h.ctx, ids, remediation.PlanOptions{Request: request})
	h.requireNoError(err)
	return plans
}

// executeWithHook executes p, and calls hook before the first step whose description starts with step.
func (h *harness) executeWithHook(p *plan.Plan, step string, hook func(cancel func())) <-chan plan.Outcome {
	h.t.Helper()
	ctx, cancel := context.WithCancel(h.ctx)
	defer cancel()
	outcome := make(chan plan.Outcome, 1)
	isReached := false
	outcome <- h.executePlan(ctx, p, func(progress string) {
		if !isReached && strings.HasPrefix(progress, step) {
			isReached = true
			hook(cancel)
		}
	})
	if !isReached {
		h.t.Fatalf("step %q did not start; outcome = %+v", step, <-outcome)
	}
	return outcome
}

// editManifest rewrites the manifest in a record's payload.
func (h *harness) editManifest(ref model.Ref, edit func(string) string) {
	h.t.Helper()
	encodedPayload, _, err := unstructured.NestedString(h.Get(ref).Object, "data", "release")
	h.requireNoError(err)
	// The payload is base64-encoded twice: by Helm, and in the Secret's JSON.
	decompressor, err := gzip.NewReader(
		base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, strings.NewReader(encodedPayload))),
	)
	h.requireNoError(err)
	var payload map[string]any
	h.requireNoError(json.NewDecoder(decompressor).Decode(&payload))
	payload["manifest"] = edit(payload["manifest"].(string))

	var compressedPayload bytes.Buffer
	compressor := gzip.NewWriter(&compressedPayload)
	h.requireNoError(json.NewEncoder(compressor).Encode(payload))
	h.requireNoError(compressor.Close())
	encode := base64.StdEncoding.EncodeToString
	h.Patch(
		model.WriterFlux, ref, fmt.Sprintf("data: {release: %q}", encode([]byte(encode(compressedPayload.Bytes())))),
	)
}

// putPendingRecord simulates a Helm CLI that starts an upgrade.
func (h *harness) putPendingRecord(revision int) {
	h.t.Helper()
	h.Put("helm", fmt.Sprintf(`{apiVersion: v1, kind: Secret, type: helm.sh/release.v1,
  metadata: {name: %s, labels: {owner: helm, name: %s, version: "%d", status: pending-upgrade}}}`,
		h.getRecordRef(revision).Name, h.Incident.Release, revision))
}

// assertAffectedObjects checks the objects of the uninstall guard, in order. If expected is empty, that guard must be
// absent.
func (h *harness) assertAffectedObjects(p *plan.Plan, expected ...string) {
	h.t.Helper()
	var actual []string
	i := slices.IndexFunc(p.Guards, func(guard plan.Guard) bool { return guard.Override == plan.AllowUninstall })
	if i >= 0 {
		for _, ref := range p.Guards[i].AffectedObjects {
			actual = append(actual, ref.Kind+" "+ref.Name)
		}
	}
	if !slices.Equal(actual, expected) || (i >= 0) != (len(expected) > 0) {
		h.t.Errorf("guards = %v, expected affected objects %q", p.Guards, expected)
	}
}

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hrtop/e2e/cluster"
)

// declareAndWait applies app and waits until status.observedGeneration matches.
func (b *testBed) declareAndWait(app cluster.App) {
	b.t.Helper()
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	b.waitForRelease(app, cluster.FluxObject.IsObserved)
}

// prefetchChart blocks app on a dependency until its HelmChart is Ready, so that no chart event queues a second
// reconcile.
func (b *testBed) prefetchChart(app cluster.App) {
	b.t.Helper()
	app.Spec = "dependsOn: [{name: absent}]"
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	_, err := b.cluster.WaitForObject(b.ctx, app.HelmChartRef(), cluster.FluxObject.IsReady)
	b.requireNoError(err)
	b.requireNoError(b.cluster.Reconcile(b.ctx, app.Ref()))
}

// startBlockedAction applies app with an unready Deployment, and returns once Helm waits for it.
func (b *testBed) startBlockedAction(app cluster.App, revision int, status string) {
	b.t.Helper()
	app.Values.Deploy = true
	b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
	b.requireNoError(b.cluster.WaitForRecord(b.ctx, app.RecordRef(revision), status))
	b.requireNoError(b.cluster.WaitUntilExists(b.ctx, app.ObjectRef(cluster.Deployment)))
}

// startShard runs a helm-controller until the test ends. The shard has the name of the namespace.
func (b *testBed) startShard(flags ...string) *cluster.Process {
	b.t.Helper()
	controller, err := b.cluster.StartShard(b.ctx, b.namespace, flags...)
	b.requireNoError(err)
	b.killOnCleanup(controller)
	return controller
}

func (b *testBed) killOnCleanup(process *cluster.Process) {
	b.t.Cleanup(func() {
		if process.IsRunning() {
			b.requireNoError(process.Kill())
		}
	})
}

// newShardApp returns an app assigned to the controller from startShard.
func (b *testBed) newShardApp(name string) cluster.App {
	app := b.newApp(name)
	app.Shard = b.namespace
	return app
}

// newSiblingTestBed returns a test bed in a second namespace of the same test.
func (b *testBed) newSiblingTestBed() *testBed { return newTestBedInCluster(b.t, b.cluster) }

// connectAsAuditedTenant connects as a user with all permissions in the test namespace and none in other namespaces.
func (b *testBed) connectAsAuditedTenant() auditedHrtop {
	b.t.Helper()
	wildcard, p := []string{"*"}, b.startHTTPProxy()
	user := b.newUser(cluster.Rule{APIGroups: wildcard, Resources: wildcard, Verbs: wildcard})
	return auditedHrtop{b.connectWithAccess(cluster.Access{User: user, Server: p.URL()}), p}
}

func (b *testBed) packageChart(app cluster.App) string {
	b.t.Helper()
	archive, err := b.cluster.PackageChart(app.Chart())
	b.requireNoError(err)
	return archive
}

// patchAs sends a strategic merge patch under the name of a field manager.
func (b *testBed) patchAs(manager string, ref cluster.Ref, patch string, subresource ...string) {
	b.t.Helper()
	_, err := b.cluster.GetResourceClient(ref.Kind, ref.Namespace).
		Patch(
			b.ctx,
			ref.Name,
			types.StrategicMergePatchType,
			[]byte(patch),
			metav1.PatchOptions{FieldManager: manager},
			subresource...)
	b.requireNoError(err)
}

// assertDeletedWithAllOverrides runs a command with the override flags, and waits until ref is deleted or has a new
// UID.
func (b *testBed) assertDeletedWithAllOverrides(h auditedHrtop, ref cluster.Ref, args ...string) {
	b.t.Helper()
	before := b.getObject[cluster.Object](ref).UID
	h.runCommand(slices.Concat(args, []string{"--yes", "--allow-uninstall", "--even-if-running", "--timeout=10s"})...)
	b.waitUntil(func() error {
		object, err := b.cluster.Get[cluster.Object](b.ctx, ref)
		if apierrors.IsNotFound(err) || (err == nil && object.UID != before) {
			return nil
		}
		return errors.Join(err, fmt.Errorf("%s was never deleted", ref))
	})
}

func getHookJobRef(app cluster.App) cluster.Ref {
	return cluster.Job.Ref(app.Namespace, app.Name+"-hook")
}

// assertNotContains fails the test if the output contains any of expectedTexts.
func (r commandResult) assertNotContains(t *testing.T, expectedTexts ...string) {
	t.Helper()
	if len(findMissingSubstrings(r.stdout+r.stderr, expectedTexts)) < len(expectedTexts) {
		t.Errorf("expected none of %q, but %s", expectedTexts, r)
	}
}

// assertNoFindings runs check once without polling, so that it also detects a transient finding.
func (h *hrtop) assertNoFindings(app cluster.App) {
	h.t.Helper()
	report := h.runCheck(app.Key())
	if release, found := report.findRelease(app); !found || len(release.Findings) > 0 || report.exitCode != 0 {
		h.t.Fatalf("expected no finding, but %s", report)
	}
}

// enforceValidation creates an admission policy for resource in the test namespace. Enforcement starts asynchronously.
func (b *testBed) enforceValidation(resource, validation string) {
	b.t.Helper()
	b.requireNoError(
		b.cluster.ApplyPolicy(
			b.ctx,
			cluster.Policy{Name: b.namespace, Namespace: b.namespace, Resource: resource, Validation: validation},
		),
	)
}

package e2e

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hrtop/e2e/cluster"
)

type objectUIDs map[cluster.Ref]types.UID

// getUIDs waits until each object exists.
func (b *testBed) getUIDs(refs ...cluster.Ref) objectUIDs {
	b.t.Helper()
	uids := objectUIDs{}
	for _, ref := range refs {
		b.requireNoError(b.cluster.WaitUntilExists(b.ctx, ref))
		uids[ref] = b.getObject[cluster.Object](ref).UID
	}
	return uids
}

// isDeleted reports whether the object with ref and uid is absent or terminating.
func (b *testBed) isDeleted(ref cluster.Ref, uid types.UID) bool {
	b.t.Helper()
	object, err := b.cluster.Get[cluster.Object](b.ctx, ref)
	if apierrors.IsNotFound(err) {
		return true
	}
	b.requireNoError(err)
	return object.UID != uid || object.DeletionTimestamp != nil
}

// assertObjectsPreserved waits for cascading deletions, and checks that each object in uids still exists.
func (b *testBed) assertObjectsPreserved(uids objectUIDs, r commandResult) {
	b.t.Helper()
	b.waitForStableInventory()
	for ref, uid := range uids {
		if b.isDeleted(ref, uid) {
			b.t.Fatalf("%s was deleted: %s", ref, r)
		}
	}
}

func (b *testBed) waitUntilDeleted(uids objectUIDs) {
	b.t.Helper()
	for ref, uid := range uids {
		b.waitUntil(func() error {
			if !b.isDeleted(ref, uid) {
				return fmt.Errorf("%s still has UID %s", ref, uid)
			}
			return nil
		})
	}
}

// containsObject reports whether text has the object's kind and name, with or without its namespace.
func containsObject(text string, ref cluster.Ref) bool {
	pattern := fmt.Sprintf(`\b%s (%s/)?%s($|[^\w/-])`, ref.Kind.Name, ref.Namespace, regexp.QuoteMeta(ref.Name))
	return regexp.MustCompile(pattern).MatchString(collapseWhitespace(text))
}

// extractFields returns each line of output that starts with label, with its indented continuation lines.
func extractFields(output, label string) string {
	pattern := regexp.MustCompile(`(?m)^[ ]*` + label + `\b.*(\n +.*)*`)
	return strings.Join(pattern.FindAllString(output, -1), "\n")
}

var deletedListPattern = regexp.MustCompile(`\b(Deleted|Being\s+deleted)\b.*(\n +.*)*`)

// extractDeletedObjects returns each outcome's list of deleted objects, up to the end of its paragraph.
func extractDeletedObjects(output string) string {
	return strings.Join(deletedListPattern.FindAllString(output, -1), "\n")
}

func (b *testBed) assertObjectsListed(r commandResult, section string, uids objectUIDs) {
	b.t.Helper()
	for ref := range uids {
		if !containsObject(section, ref) {
			b.t.Errorf("expected %s in %q: %s", ref, section, r)
		}
	}
}

// assertActionGuarded runs an action with --yes, and checks that a guard names the objects in uids and prevents their
// deletion.
func (b *testBed) assertActionGuarded(h *hrtop, uids objectUIDs, args ...string) {
	b.t.Helper()
	r := h.runCommand(append(args, "--yes", "--timeout=1m")...)
	b.assertObjectsPreserved(uids, r)
	if r.exitCode != 1 {
		b.t.Errorf("expected exit 1: %s", r)
	}
	r.assertContains(b.t, "--allow-uninstall")
	b.assertObjectsListed(r, extractFields(r.stdout, "Danger"), uids)
}

// assertDeletedWithOverride checks that overriding the guard deletes the objects in uids, and that the outcome lists
// them.
func (b *testBed) assertDeletedWithOverride(h *hrtop, uids objectUIDs, args ...string) {
	b.t.Helper()
	r := h.runCommand(append(args, "--yes", "--timeout=1m", "--allow-uninstall")...)
	b.t.Log(r)
	b.waitUntilDeleted(uids)
	b.assertObjectsListed(r, extractDeletedObjects(r.stdout), uids)
}

func (b *testBed) assertPreviewLosesData(h *hrtop, uids objectUIDs, args ...string) {
	b.t.Helper()
	if p := h.runPreview(1, args...); p.Verdict != "loses-data" {
		b.t.Errorf("expected verdict loses-data: %s", p)
	}
	r := h.runExpectingExit(1, append([]string{"preview"}, args...)...)
	b.assertObjectsListed(r, extractFields(r.stdout, "Loses"), uids)
}

// scaleWorkload sets spec.replicas as kubectl scale does, and waits for the pods.
func (b *testBed) scaleWorkload(ref cluster.Ref, replicas int) {
	b.t.Helper()
	patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas)
	options := metav1.PatchOptions{FieldManager: "kubectl"}
	client := b.cluster.GetResourceClient(ref.Kind, ref.Namespace)
	_, err := client.Patch(b.ctx, ref.Name, types.MergePatchType, patch, options, "scale")
	b.requireNoError(err)
	b.waitForStableInventory()
}

// createObjectManually creates an object as kubectl create does.
func (b *testBed) createObjectManually(manifest string) {
	b.t.Helper()
	b.requireNoError(b.cluster.Create(b.ctx, manifest))
}

func (b *testBed) createClaim(ref cluster.Ref) {
	b.t.Helper()
	b.createObjectManually(formatClaim(fmt.Sprintf("namespace: %s, name: %s", ref.Namespace, ref.Name)))
}

// createDependentSecret creates a Secret that the garbage collector deletes with owner.
func (b *testBed) createDependentSecret(owner cluster.Ref) cluster.Ref {
	b.t.Helper()
	ref := cluster.Secret.Ref(owner.Namespace, owner.Name+"-signing-key")
	b.createObjectManually(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata:
  namespace: %s
  name: %s
  ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]
stringData: {key: generated-at-first-start}`,
		ref.Namespace, ref.Name, path.Join(owner.Kind.Group, owner.Kind.Version), owner.Kind.Name, owner.Name,
		b.getObject[cluster.Object](owner).UID))
	return ref
}

// createUserWithAllRoles returns a user bound to every role from docs/roles, at the documented scope.
func (b *testBed) createUserWithAllRoles() cluster.User {
	b.t.Helper()
	user := b.createUserWithRoles("", "viewer", "operator", "repairer")
	b.requireNoError(b.cluster.ApplyFile(b.ctx, "../docs/roles/previewer.yaml"))
	b.requireNoError(b.cluster.BindClusterRole(b.ctx, user.Name, cluster.FluxNamespace, "hrtop-previewer"))
	return user
}

// stageStalledUpgrade applies a new Values.Msg, and waits until the HelmRelease is Stalled.
func (b *testBed) stageStalledUpgrade(app cluster.App) cluster.App {
	b.t.Helper()
	app.Values.Msg = "next"
	b.applyRelease(app)
	b.waitForRelease(app, cluster.FluxObject.IsStalled)
	b.requireNoError(b.cluster.Reconcile(b.ctx, app.Ref()))
	return app
}

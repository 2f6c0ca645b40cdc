package impact_test

import (
	"testing"

	"hrtop/kube/impact"
	"hrtop/model"
)

func newRef(kind, name string) model.Ref {
	return model.Ref{Kind: kind, Namespace: namespace, Name: name}
}

func TestObserveDeletions_ListsDeletedRecreatedAndPendingObjects(t *testing.T) {
	manifest := formatClaim("dropped") + formatClaim("recreated") + formatClaim("untouched") +
		formatObject("Deployment", "api", "", "") + formatStatefulSet(3, "whenScaled: Delete", "")
	cluster := newFakeCluster(
		t,
		manifest,
		ordinalClaims,
		formatObject("Secret", "token", formatOwners("Deployment/api"), ""),
	)
	baseline := impact.RecordBaseline(t.Context(), cluster, parseManifest(manifest), nil)

	delete(cluster.objects, newRef("PersistentVolumeClaim", "dropped"))
	delete(cluster.objects, newRef("Deployment", "api"))
	uid := cluster.objects[newRef("StatefulSet", "db")].GetUID()
	cluster.putObjects(t, formatClaim("recreated"), formatStatefulSet(2, "whenScaled: Delete", ""))
	cluster.objects[newRef("StatefulSet", "db")].SetUID(uid)

	observation := baseline.ObserveDeletions(t.Context())
	deletedNames := joinNames(observation.Deleted)
	pendingNames := joinNames(observation.Pending)
	if deletedNames != "api dropped recreated" || pendingNames != "data-db-2 token" {
		t.Errorf("deleted %q, pending %q", deletedNames, pendingNames)
	}
}

func TestObserveDeletions_ExcludesClaimsOfOrphanedStatefulSet(t *testing.T) {
	manifest := formatStatefulSet(3, "whenDeleted: Delete", "")
	cluster := newFakeCluster(t, manifest, ordinalClaims)
	baseline := impact.RecordBaseline(t.Context(), cluster, parseManifest(manifest), nil)
	cluster.putObjects(t, manifest)
	observation := baseline.ObserveDeletions(t.Context(), newRef("StatefulSet", "db"))
	if joinNames(observation.Deleted) != "db" || len(observation.Pending) > 0 {
		t.Errorf("got %+v", observation)
	}
}

func TestObserveDeletions_ReportsUnreadableObjects(t *testing.T) {
	cluster := newFakeCluster(t, formatClaim("data"))
	baseline := impact.RecordBaseline(t.Context(), cluster, parseManifest(formatClaim("data")), nil)
	cluster.forbiddenKinds = []string{"PersistentVolumeClaim"}
	observation := baseline.ObserveDeletions(t.Context())
	if joinNames(observation.Unreadable) != "data" || len(observation.Deleted) > 0 {
		t.Errorf("got %+v", observation)
	}
}

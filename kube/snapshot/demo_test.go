package snapshot_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/kube/snapshot"
	"hrtop/kube/watch"
	"hrtop/model"
)

// This fails if the demo was recorded during a controller's retry. Record it again in that case.
func TestDemo_HasExpectedFindingsAndAges(t *testing.T) {
	expected := map[string]model.Code{
		"demo analytics/reports":       model.ManuallyUninstalled,
		"demo billing/dunning":         model.SpecBlocked,
		"demo data/postgres":           model.RetargetPending,
		"demo identity/sso":            model.SourceNotReady,
		"demo messaging/mailer":        model.StorageMissing,
		"demo ml/recommender":          model.InProgress,
		"demo ml/training":             model.Suspended,
		"demo orders/fulfilment":       model.DependencyBlocked,
		"demo orders/fulfilment-db":    model.ValuesMissing,
		"demo orders/fulfilment-queue": model.DependencyBlocked,
		"demo orders/scheduler":        model.UninstallStuck,
		"demo payments/api":            model.Locked,
		"demo search/indexer":          model.RetriesExhausted,
		"demo shipping/routing":        model.ActionFailed,
		"demo web/reviews":             model.WorkloadDown,
		"demo web/storefront":          model.StorageAhead,
		"staging orders/api":           model.ActionFailed,
	}
	demoClusters, err := snapshot.LoadDemoClusters()
	requireNoError(t, err)
	for _, recording := range demoClusters.Clusters {
		if !recording.Now.Equal(demoClusters.Clusters[0].Now) {
			t.Errorf("%s has a different Now: %s", recording.Name, recording.Now)
		}
		for _, release := range diagnoseRecording(t, recording).ListReleases() {
			name := recording.Name + " " + release.ID.String()
			var first model.Finding
			if len(release.Findings) > 0 {
				first = release.Findings[0]
			}
			if first.Code != expected[name] || recording.Now.Sub(first.Since) < time.Minute {
				t.Errorf("%s has %q since %s, expected %q", name, first.Code, first.Since, expected[name])
			}
			delete(expected, name)
			for _, record := range release.Records {
				isTooRecent := record.Revision == 1 && recording.Now.Sub(record.CreationTime) < 48*time.Hour
				if record.WriteTime.Before(record.CreationTime) || isTooRecent {
					t.Errorf(
						"v%d of %s: created at %s, written at %s",
						record.Revision,
						name,
						record.CreationTime,
						record.WriteTime,
					)
				}
			}
		}
	}
	if len(expected) > 0 {
		t.Errorf("the demo lacks %v", expected)
	}
}

func TestDemo_HasOnlyFluxAndHelmAsFieldManagers(t *testing.T) {
	controllers := []string{"helm-controller", "source-controller", "kustomize-controller", "gotk-kustomize-controller"}
	pendingManagers := ""
	for _, object := range slices.Concat(readObjects(t, "demo.json"), readObjects(t, "demo-staging.json")) {
		for _, write := range object.GetManagedFields() {
			fluxStatus := write.Subresource == "status" && strings.Contains(object.GetAPIVersion(), ".fluxcd.io/")
			isHelmRecord := isRecord(object) && write.Manager == "Helm"
			if (fluxStatus || isRecord(object)) && !isHelmRecord && !slices.Contains(controllers, write.Manager) {
				t.Errorf("%s wrote %s %s/%s", write.Manager, object.GetKind(), object.GetNamespace(), object.GetName())
			}
			if object.GetNamespace() == "payments" && object.GetLabels()["status"] == "pending-upgrade" {
				pendingManagers += write.Manager
			}
		}
	}
	if pendingManagers != "Helm" {
		t.Errorf("the pending record's managers are %q, expected Helm", pendingManagers)
	}
}

func TestDemo_CountsPodsWithoutDetails(t *testing.T) {
	recording, err := snapshot.LoadDemo()
	requireNoError(t, err)
	session := watch.StartReplay(t.Context(), recording, watch.Scope{})
	requireNoError(t, session.WaitLoaded(t.Context()))
	id := model.ID{Context: session.Name(), Namespace: "web", Name: "reviews"}
	releases, err := session.GetReleases(t.Context(), []model.ID{id}, watch.DetailFindings)
	requireNoError(t, err)
	if pods, _ := releases[0].CountPods(); pods != (model.PodCounts{Desired: 2}) ||
		releases[0].GetFinding(model.WorkloadDown) == nil {
		t.Errorf("got pods %+v and findings %v", pods, releases[0].Findings)
	}
}

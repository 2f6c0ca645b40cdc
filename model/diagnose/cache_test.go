package diagnose_test

import (
	"slices"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/modeltest"
)

func TestDiagnose_DoesNotReportUnlistedObjectsAsMissing(t *testing.T) {
	partialVisibility := model.Visibility{State: model.Listed, Partial: true}
	newRecordlessFixture := func() *releaseFixture {
		return newHealthyFixture().With(func(s *releaseFixture) { s.Records = nil })
	}
	newSourcelessFixture := func() *releaseFixture {
		return newHealthyFixture().WithChartVersion("1.0.0").
			With(func(s *releaseFixture) { s.RelatedObjects = s.RelatedObjects[1:] })
	}
	setNotFoundCondition := func(s *releaseFixture) {
		s.RelatedObjects[0].Source.Status.Conditions = model.Conditions{
			{Type: model.Ready, Status: "False", Message: `HelmRepository "charts" not found`},
		}
	}
	for name, c := range map[string]struct {
		fixture    *releaseFixture
		kind       string
		visibility model.Visibility
		expected   []findingSummary
	}{
		"forbidden storage": {
			newRecordlessFixture(), model.KindSecret, model.Visibility{State: model.Unreadable},
			[]findingSummary{{model.StorageUnreadable, model.Info, ""}},
		},
		"storage not in a file": {
			newRecordlessFixture(), model.KindSecret, model.Visibility{State: model.NotIncluded},
			[]findingSummary{{model.StorageUnreadable, model.Info, ""}},
		},
		"storage still loading": {newRecordlessFixture(), model.KindSecret, model.Visibility{}, nil},
		"a file lacks records": {
			newRecordlessFixture(), model.KindSecret, partialVisibility,
			[]findingSummary{{model.StorageMissing, model.Warning, ""}},
		},
		"a file lacks a source": {newSourcelessFixture(), model.KindHelmRepository, partialVisibility, nil},
		"and the chart says so": {
			newSourcelessFixture().With(setNotFoundCondition), model.KindHelmRepository, partialVisibility,
			[]findingSummary{{model.SourceNotReady, model.Warning, ""}},
		},
		"a manifest from Git": {
			newRecordlessFixture().With(func(s *releaseFixture) { s.HelmRelease.Status = model.ReleaseStatus{} }),
			model.KindHelmRelease, partialVisibility, []findingSummary{{model.Unattended, model.Warning, ""}},
		},
	} {
		cache := modeltest.NewListedCache(c.fixture.ListObjects())
		cache.SetVisibility(model.WatchKey{Kind: c.kind}, c.visibility)
		cache.SetVisibility(model.WatchKey{Kind: c.kind, Namespace: modeltest.Namespace}, c.visibility)
		cache.DiagnoseReleases(modeltest.Now)
		if actual := summarizeFindings(cache.GetRelease(c.fixture.ID())); !slices.Equal(actual, c.expected) {
			t.Errorf("%s: findings = %v, expected %v", name, actual, c.expected)
		}
	}
}

func TestReplace_LeavesUnclaimedRelease(t *testing.T) {
	for name, c := range map[string]struct {
		fixture  *releaseFixture
		expected []findingSummary
	}{
		"its chart object is left": {
			newHealthyFixture().WithChartVersion("1.0.0"), []findingSummary{{model.Orphaned, model.Warning, ""}},
		},
		"no trace of it here": {newHealthyFixture(), []findingSummary{{model.Orphaned, model.Info, ""}}},
		"plain Helm":          {newHealthyFixture().WithRecord(1, model.Deployed, "Helm", time.Hour), nil},
		"uninstalled": {
			newHealthyFixture().WithRecord(1, model.Uninstalled, model.WriterFlux, time.Hour), nil,
		},
	} {
		c.fixture.Records[0].Summary.Owner = c.fixture.ID().Key
		cache := modeltest.NewListedCache(c.fixture.ListObjects())
		cache.DiagnoseReleases(modeltest.Now)
		cache.ReplaceObjects(model.WatchKey{Kind: model.KindHelmRelease}, nil)
		if removedIDs := cache.DiagnoseReleases(modeltest.Now).Removed; !slices.Contains(removedIDs, c.fixture.ID()) {
			t.Errorf("%s: Removed = %v, expected the HelmRelease's ID", name, removedIDs)
		}
		cache.DiagnoseReleases(modeltest.Now.Add(time.Minute))
		actual := summarizeFindings(cache.GetRelease(model.ID{Key: c.fixture.ID().Key, Unclaimed: true}))
		if !slices.Equal(actual, c.expected) {
			t.Errorf("%s: findings = %v, expected %v", name, actual, c.expected)
		}
	}
}

func TestSetSummary_IgnoresStaleResourceVersion(t *testing.T) {
	for version, expected := range map[string]bool{string(model.Deployed): true, "older": false} {
		s := newHealthyFixture().With(func(s *releaseFixture) { s.Records[0].Summary = nil })
		cache, readRecord := modeltest.NewListedCache(s.ListObjects()), s.Records[0]
		readRecord.ResourceVersion = version
		cache.SetSummary(readRecord, &model.Summary{DecodeError: "not gzip"})
		cache.DiagnoseReleases(modeltest.Now)
		if actual := cache.GetRelease(s.ID()).GetFinding(model.RecordCorrupt) != nil; actual != expected {
			t.Errorf("resourceVersion %s: record-corrupt = %t, expected %t", version, actual, expected)
		}
	}
}

func TestDiagnoseFresh_SkipsGracePeriodAndPreservesCache(t *testing.T) {
	s := newHealthyFixture()
	cache := modeltest.NewListedCache(s.ListObjects())
	cache.DiagnoseReleases(modeltest.Now)
	unreadRecord := s.Records[0]
	unreadRecord.Summary = nil
	manualRecord := newHealthyFixture().WithRecord(2, model.Deployed, "Helm", 0).Records[1]

	fresh := cache.DiagnoseFresh(
		cache.GetRelease(s.ID()),
		diagnose.FreshObjects{HelmRelease: s.HelmRelease, Records: []*model.Record{&unreadRecord, &manualRecord}},
		modeltest.Now,
	)
	if fresh.GetFinding(model.StorageAhead) == nil || fresh.FindRevision(1).Summary == nil {
		t.Errorf("findings = %v, summary of v1 = %v, expected storage-ahead and a summary",
			summarizeFindings(fresh), fresh.FindRevision(1).Summary)
	}
	cache.ScheduleEvaluation(s.ID())
	cache.DiagnoseReleases(modeltest.Now.Add(time.Minute))
	if cached := cache.GetRelease(s.ID()); len(cached.Records) != 1 || len(cached.Findings) > 0 {
		t.Errorf("cached release has %d records and findings %v, expected 1 and none",
			len(cached.Records), summarizeFindings(cached))
	}
}

func TestSetStorageContext_ReadsOnlyThatContext(t *testing.T) {
	s := newHealthyFixture().With(func(s *releaseFixture) { s.HelmRelease.Spec.KubeConfig = &struct{}{} })
	cache := modeltest.NewListedCache(s.ListObjects())
	cache.SetStorageContext(s.ID().Key, "edge")
	cache.DiagnoseReleases(modeltest.Now)
	watchKey := model.WatchKey{Kind: model.KindSecret, Namespace: modeltest.Namespace, Cluster: "edge"}
	requestedKeys := cache.DrainRequestedKeys()
	if !slices.Contains(requestedKeys, watchKey) || len(cache.GetRelease(s.ID()).Records) > 0 {
		t.Fatalf("requested keys = %v, records = %v, expected the remote key and no records",
			requestedKeys, cache.GetRelease(s.ID()).Records)
	}
	remoteRecord := s.Records[0]
	remoteRecord.Cluster = "edge"
	cache.ReplaceObjects(watchKey, []diagnose.Object{{Record: &remoteRecord}})
	cache.DiagnoseReleases(modeltest.Now)
	release := cache.GetRelease(s.ID())
	if len(release.Records) != 1 || release.GetNewestRecord().Cluster != "edge" || len(release.Findings) > 0 {
		t.Errorf("records = %v, findings = %v, expected one remote record and no findings",
			release.Records, summarizeFindings(release))
	}
}

func TestCheckUnattended_ListsAllReleasesDespiteFilter(t *testing.T) {
	requestedFixture := newHealthyFixture().With(func(s *releaseFixture) { s.HelmRelease.Meta.Generation++ }).
		WithCondition(model.Ready, "True", "InstallSucceeded", "", time.Minute)
	requestedFixture.HelmRelease.Status.Conditions[0].ObservedGeneration--
	busyFixture := modeltest.NewHealthyFixture("other").WithRunningAction("upgrade", time.Second)
	busyFixture.HelmRelease.Meta.Namespace = "elsewhere"
	clusterWideKey := model.WatchKey{Kind: model.KindHelmRelease}
	for name, c := range map[string]struct {
		others   []diagnose.Object
		expected bool
	}{"an idle controller": {nil, true}, "a busy one": {busyFixture.ListObjects()[:1], false}} {
		cache := diagnose.NewObjectCache()
		cache.SetReleaseFilter([]model.Key{requestedFixture.ID().Key})
		cache.ReplaceObjects(
			model.WatchKey{Kind: model.KindHelmRelease, Namespace: modeltest.Namespace},
			requestedFixture.ListObjects()[:1],
		)
		cache.ReplaceObjects(
			model.WatchKey{Kind: model.KindSecret, Namespace: modeltest.Namespace}, requestedFixture.ListObjects()[1:],
		)
		cache.DiagnoseReleases(modeltest.Now)
		requestedKeys := cache.DrainRequestedKeys()
		if !slices.Contains(requestedKeys, clusterWideKey) ||
			cache.GetRelease(requestedFixture.ID()).GetFinding(model.Unattended) != nil {
			t.Errorf("%s: requested keys = %v, findings = %v",
				name, requestedKeys, summarizeFindings(cache.GetRelease(requestedFixture.ID())))
		}
		cache.ReplaceObjects(clusterWideKey, append(c.others, requestedFixture.ListObjects()[0]))
		cache.DiagnoseReleases(modeltest.Now)
		actual := cache.GetRelease(requestedFixture.ID())
		if (actual.GetFinding(model.Unattended) != nil) != c.expected || cache.GetRelease(busyFixture.ID()) != nil {
			t.Errorf("%s: findings = %v, expected unattended = %t", name, summarizeFindings(actual), c.expected)
		}
	}
}

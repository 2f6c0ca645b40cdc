package diagnose_test

import (
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/modeltest"
)

func TestDiagnose_ReportsInconsistencyAfterGracePeriod(t *testing.T) {
	fixture := modeltest.NewHealthyFixture("api")
	cache := modeltest.NewListedCache(fixture.ListObjects())
	diagnoseAt := func(offset time.Duration) *model.Release {
		cache.DiagnoseReleases(modeltest.Now.Add(offset))
		return cache.GetRelease(fixture.ID())
	}
	diagnoseAt(0)
	record := diagnose.Object{Record: &fixture.Records[0]}

	cache.DeleteObject(record)
	if release := diagnoseAt(0); len(release.Findings) > 0 || !release.InGracePeriod || !release.HasRevisionMismatch() {
		t.Fatalf("immediately after the deletion: release = %+v, expected no findings", release)
	}
	cache.PutObject(record)
	diagnoseAt(time.Second)
	cache.DeleteObject(record)
	diagnoseAt(1500 * time.Millisecond)
	if release := diagnoseAt(3 * time.Second); len(release.Findings) > 0 {
		t.Fatalf("findings after two short inconsistencies = %+v, expected none", release.Findings)
	}
	cache.PutObject(diagnose.Object{HelmRelease: fixture.HelmRelease})
	if release := diagnoseAt(
		1500*time.Millisecond + diagnose.GracePeriod,
	); release.GetFinding(
		model.StorageMissing,
	) == nil {
		t.Fatalf("findings after an unrelated event = %+v, expected storage-missing", release.Findings)
	}
}

func TestDiagnose_IgnoresTransientStates(t *testing.T) {
	const flux, hour = model.WriterFlux, time.Hour
	newFixture := func() *modeltest.Fixture { return modeltest.NewHealthyFixture("api") }
	noRecords := func(s *modeltest.Fixture) { s.Records = nil }
	for name, fixture := range map[string]*modeltest.Fixture{
		"conditions arrive before history": newFixture().WithCondition(model.Ready, "True", "UpgradeSucceeded", "", 0).
			WithRecord(1, model.Superseded, flux, 0).WithRecord(2, model.Deployed, flux, 0),
		"the status arrives before the record": newFluxUpgrade(time.Minute).
			WithCondition(model.Reconciling, "False", "", "", 0).
			WithCondition(model.Ready, "True", "UpgradeSucceeded", "", 0).WithSnapshot(2, model.Deployed),
		"a new install waits for its chart": newFixture().With(noRecords).
			With(func(s *modeltest.Fixture) { s.HelmRelease.Status.History = nil }).
			WithCondition(
				model.Ready, "False", "SourceNotReady", "latest generation of object has not been reconciled",
				10*time.Second,
			),
		"a deletion has uninstalled": newFixture().With(noRecords).
			With(func(s *modeltest.Fixture) {
				s.HelmRelease.Meta.DeletionTimestamp = modeltest.Now.Add(-10 * time.Second)
			}).
			WithCondition(model.Ready, "False", "UninstallSucceeded", "", 5*time.Second),
		"maxHistory 1 prunes the newest first": newFixture().WithSnapshot(2, model.Failed).
			WithCondition(
				model.Reconciling, "True", "Progressing", "Running 'rollback' action with timeout of 5m0s",
				10*time.Second,
			),
		"the retry reuses v1": newFixture().WithSnapshot(1, model.Uninstalling).
			WithRunningAction("install", 10*time.Second).
			WithRecord(1, model.PendingInstall, flux, 10*time.Second),
		"uninstalling over empty storage": newFixture().With(noRecords).WithSnapshot(1, model.Uninstalling).
			WithRunningAction("install", 10*time.Second),
		"history is unsorted and names pruned records": newFixture().With(noRecords).WithSnapshot(1, model.Superseded).
			WithSnapshot(3, model.Deployed).WithSnapshot(2, model.Superseded).
			WithRecord(3, model.Deployed, flux, hour),
		"an ignored test failure": newFixture().WithCondition(model.TestSuccess, "False", "TestFailed", "", hour),
		"stale failure counts": newFixture().
			With(func(s *modeltest.Fixture) {
				s.HelmRelease.Status.Failures, s.HelmRelease.Status.UpgradeFailures = 9, 4
			}),
		"preserveValues digests differ": newFixture().With(func(s *modeltest.Fixture) {
			s.HelmRelease.Status.LastAttemptedConfigDigest = "sha256:a"
			s.HelmRelease.Status.History[0].ConfigDigest = "sha256:b"
			s.Records[0].Summary.ConfigDigest = "sha256:b"
		}),
	} {
		t.Run(name, func(t *testing.T) {
			if release := fixture.DiagnoseRelease(); release.GetSeverity() > model.Info {
				t.Errorf("findings = %+v, expected none above Info", release.Findings)
			}
		})
	}
}

func TestCheckUnattended_WaitsAfterRecentAction(t *testing.T) {
	for age, expected := range map[time.Duration]bool{5 * time.Second: false, time.Minute: true} {
		fixture := modeltest.NewHealthyFixture("api").WithRecord(1, model.Deployed, model.WriterFlux, age)
		fixture.HelmRelease.Meta.Annotations.RequestedAt = "before the action"
		if release := fixture.DiagnoseRelease(); (release.GetFinding(model.Unattended) != nil) != expected {
			t.Errorf("%s after the action: findings = %+v, expected unattended = %t", age, release.Findings, expected)
		}
	}
}

func TestCheckUnattended_IgnoresFailureWithoutRecord(t *testing.T) {
	fixture := modeltest.NewHealthyFixture("api")
	fixture.HelmRelease.Meta.Generation++
	release := fixture.WithCondition(
		model.Ready, "False", "UpgradeFailed", "template: app/templates/a.yaml:3: boom", time.Hour,
	).DiagnoseRelease()
	if len(release.Findings) != 1 || release.Findings[0].Code != model.ActionFailed {
		t.Errorf("findings = %+v, expected only action-failed", release.Findings)
	}
}

func TestCheckStalled_OverridesProgressingStatus(t *testing.T) {
	release := modeltest.NewHealthyFixture("api").
		WithCondition(model.Ready, "Unknown", "Progressing", "reconciliation in progress", time.Hour).
		WithCondition(model.Stalled, "True", "RetriesExceeded", "Failed to upgrade after 1 attempt(s)", time.Hour).
		DiagnoseRelease()
	if len(release.Findings) != 1 || release.Findings[0].Code != model.RetriesExhausted {
		t.Errorf("findings = %+v, expected only retries-exhausted", release.Findings)
	}
}

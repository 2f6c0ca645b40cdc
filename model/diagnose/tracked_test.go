package diagnose_test

import (
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/modeltest"
	"hrtop/model/verdict"
)

func setLiveDeployment(fixture *releaseFixture, object model.Object) *releaseFixture {
	object.Ref = fixture.DeploymentRef()
	fixture.Live = &model.LiveState{Revision: 1, Objects: []model.Object{object}}
	return fixture
}

func TestDiagnose_ReportsUnhealthyTrackedObjects(t *testing.T) {
	ready, unready := &model.PodCounts{Ready: 1, Desired: 1}, &model.PodCounts{Desired: 1}
	missing := findingSummary{model.ObjectDrift, model.Critical, model.Force}
	notReady := findingSummary{model.ResourceNotReady, model.Warning, ""}
	down := model.Object{Health: model.Progressing, Pods: unready, IsDown: true}
	crashingFixture := setLiveDeployment(newHealthyFixture().WithDeployment(unready), down)
	newDeletedFixture := func(object model.Object) *releaseFixture {
		return setLiveDeployment(newHealthyFixture().WithDeployment(nil), object)
	}
	firstFindingCases{
		"ready": {
			newHealthyFixture().WithDeployment(ready).WithWidget(model.Healthy, time.Hour), findingSummary{},
		},
		"crashing":             {crashingFixture, findingSummary{model.WorkloadDown, model.Critical, ""}},
		"deleted":              {newDeletedFixture(model.Object{Health: model.Missing}), missing},
		"deleted, without get": {newDeletedFixture(model.Object{Health: model.HealthUnreadable}), missing},
		"deleted and excluded": {
			newDeletedFixture(model.Object{Health: model.Missing, Excluded: true}), findingSummary{},
		},
		"without Helm's label": {newDeletedFixture(model.Object{Health: model.Healthy, Pods: ready}), findingSummary{}},
		"Ready=False":          {newHealthyFixture().WithWidget(model.HealthFailed, time.Second), notReady},
		"in progress":          {newHealthyFixture().WithWidget(model.Progressing, time.Minute), findingSummary{}},
		"past the deadline":    {newHealthyFixture().WithWidget(model.Progressing, time.Hour), notReady},
	}.assertAll(t)
}

func TestDiagnose_ReevaluatesReleaseWhenTrackedObjectChanges(t *testing.T) {
	fixture := newHealthyFixture().WithWidget(model.Healthy, time.Hour)
	cache := modeltest.NewListedCache(fixture.ListObjects())
	resource := *fixture.RelatedObjects[0].Resource
	for _, step := range []struct {
		health   model.Health
		expected verdict.State
	}{{model.Healthy, verdict.Passed}, {model.HealthFailed, verdict.Failed}, {model.Progressing, verdict.Skipped}} {
		resource.Health, resource.Since = step.health, modeltest.Now
		cache.PutObject(diagnose.Object{Resource: new(resource)})
		cache.DiagnoseReleases(modeltest.Now)
		if checks := cache.GetRelease(fixture.ID()).ComputeVerdict(); checks.State() != step.expected {
			t.Errorf("%s: %+v, expected %s", step.health, checks, step.expected)
		}
	}
}

func TestDiagnose_KeepsFailureDuringRetry(t *testing.T) {
	newRetryingFixture := func(failureCount int) *releaseFixture {
		fixture := newHealthyFixture().WithSnapshot(2, model.Failed).
			WithRecord(2, model.Failed, model.WriterFlux, time.Hour).
			WithCondition(model.Released, "False", "UpgradeFailed", "context deadline exceeded", time.Hour).
			WithRunningAction("upgrade", time.Minute).WithRecord(3, model.PendingUpgrade, model.WriterFlux, time.Minute)
		fixture.HelmRelease.Status.Failures, fixture.HelmRelease.Status.UpgradeFailures = failureCount, failureCount
		return fixture
	}
	retriedSource := newHealthyFixture().WithChartVersion("1.0.0")
	retriedSource.RelatedObjects[0].Source.Status.Conditions = model.Conditions{
		{Type: model.Ready, Status: "Unknown", Reason: "Progressing"}, {Type: "FetchFailed", Status: "True"},
	}
	downloadFixture := newHealthyFixture().WithChartVersion("1.0.0").
		WithCondition(model.Ready, "False", "ArtifactFailed", "no route", 5*time.Second)
	firstFindingCases{
		"same input":     {newRetryingFixture(1), findingSummary{model.ActionFailed, model.Critical, ""}},
		"new input":      {newRetryingFixture(0), findingSummary{model.InProgress, model.Info, ""}},
		"source":         {retriedSource, findingSummary{model.SourceNotReady, model.Warning, model.WithSource}},
		"ArtifactFailed": {downloadFixture, findingSummary{model.SourceNotReady, model.Critical, model.WithSource}},
	}.assertAll(t)
}

func TestDiagnose_ReportsDuplicateReleaseOnBothRows(t *testing.T) {
	for status, expected := range map[model.Status]bool{model.Deployed: true, model.Uninstalled: false} {
		fixture := newHealthyFixture()
		hr := fixture.HelmRelease
		hr.Spec.TargetNamespace = "legacy"
		hr.Spec.ReleaseName = "api"
		hr.Status.History[0].Namespace = "legacy"
		manualRecord := newHealthyFixture().WithRecord(1, status, "Helm", time.Hour).Records[0]
		manualRecord.Storage.Namespace = "legacy"
		cache := modeltest.NewListedCache(append(fixture.ListObjects(), diagnose.Object{Record: &manualRecord}))
		cache.DiagnoseReleases(modeltest.Now)
		for _, id := range []model.ID{fixture.ID(), {Key: manualRecord.Storage, Unclaimed: true}} {
			finding := cache.GetRelease(id).GetFinding(model.SharedRelease)
			if (finding != nil) != expected ||
				(expected && !strings.Contains(finding.Remedy.Advice, "namespace legacy")) {
				t.Errorf("%s beside a %s release: %+v", id, status, finding)
			}
		}
	}
}

func TestDiagnose_ReportsFailedReleaseWithoutHelmRelease(t *testing.T) {
	stateByStatus := map[model.Status]verdict.State{model.Deployed: verdict.Passed, model.Failed: verdict.Failed}
	for status, expected := range stateByStatus {
		record := newHealthyFixture().WithRecord(1, status, "Helm", time.Hour).Records[0]
		cache := modeltest.NewListedCache([]diagnose.Object{{Record: &record}})
		cache.DiagnoseReleases(modeltest.Now)
		checks := cache.GetRelease(model.ID{Key: record.Storage, Unclaimed: true}).ComputeVerdict()
		if checks.State() != expected {
			t.Errorf("%s: %+v, expected %s", status, checks, expected)
		}
	}
}

package diagnose_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/modeltest"
)

type releaseFixture = modeltest.Fixture

func newHealthyFixture() *releaseFixture { return modeltest.NewHealthyFixture("api") }

// findingSummary contains the fields of a finding that determine its rank and the action of fix.
type findingSummary struct {
	code     model.Code
	severity model.Severity
	remedy   model.Action
}

func summarizeFindings(release *model.Release) (summaries []findingSummary) {
	for _, finding := range release.Findings {
		summaries = append(summaries, findingSummary{finding.Code, finding.Severity, finding.Remedy.Action})
	}
	return summaries
}

// firstFindingCases maps a case name to a fixture and its expected first finding. The zero findingSummary means no
// findings.
type firstFindingCases map[string]struct {
	fixture  *releaseFixture
	expected findingSummary
}

func (cases firstFindingCases) assertAll(t *testing.T) {
	t.Helper()
	for name, c := range cases {
		if actual := summarizeFindings(c.fixture.DiagnoseRelease()); append(actual, findingSummary{})[0] != c.expected {
			t.Errorf("%s: findings = %v, expected first %v", name, actual, c.expected)
		}
	}
}

func TestDiagnose_ReportsDeletionAndSuspension(t *testing.T) {
	newDeletedFixture := func(age time.Duration) *releaseFixture {
		return newHealthyFixture().
			With(func(s *releaseFixture) { s.HelmRelease.Meta.DeletionTimestamp = modeltest.Now.Add(-age) })
	}
	newSuspendedFixture := func(manager string) *releaseFixture {
		entry := model.ManagedFields{Manager: manager, Time: modeltest.Now.Add(-time.Hour)}
		if err := json.Unmarshal([]byte(`{"fieldsV1": {"f:spec": {"f:suspend": {}}}}`), &entry); err != nil {
			t.Fatal(err)
		}
		return newHealthyFixture().WithSuspend(true).
			With(func(s *releaseFixture) { s.HelmRelease.Meta.ManagedFields = []model.ManagedFields{entry} })
	}
	firstFindingCases{
		"a fresh deletion":    {newDeletedFixture(time.Minute), findingSummary{model.InProgress, model.Info, ""}},
		"an overdue deletion": {newDeletedFixture(time.Hour), findingSummary{model.DeletionStuck, model.Critical, ""}},
		"a failing uninstall": {
			newDeletedFixture(time.Minute).WithCondition(model.Ready, "False", "UninstallFailed", "boom", time.Second),
			findingSummary{model.DeletionStuck, model.Critical, ""},
		},
		"suspended by a person": {
			newSuspendedFixture("flux"), findingSummary{model.Suspended, model.Info, model.Resume},
		},
		"suspended in Git": {
			newSuspendedFixture("kustomize-controller"), findingSummary{model.Suspended, model.Info, ""},
		},
		"a reset that was cut off": {
			newSuspendedFixture(model.WriterHrtop).
				With(func(s *releaseFixture) { s.HelmRelease.Meta.Annotations.Resetting = "noon" }),
			findingSummary{model.Suspended, model.Warning, model.Resume},
		},
	}.assertAll(t)
}

func TestCheckObjectDrift_SelectsRemedyByMode(t *testing.T) {
	missing := model.Object{Health: model.Missing}
	changedObject := model.Object{Health: model.Healthy, Drift: []string{"/spec/replicas"}}
	newLiveFixture := func(mode string, revision int, objects ...model.Object) *releaseFixture {
		return newHealthyFixture().With(func(s *releaseFixture) {
			s.HelmRelease.Spec.DriftDetection.Mode = mode
			s.Live = &model.LiveState{Revision: revision, Objects: objects}
		})
	}
	newDriftedFixture := func() *releaseFixture {
		return newLiveFixture("warn", 1).WithCondition(model.Drifted, "True", "DriftDetected", "", time.Hour)
	}
	newCorrectingFixture := func(age time.Duration) *releaseFixture {
		return newLiveFixture("enabled", 1).
			WithCondition(model.Ready, "Unknown", "Progressing", "correcting cluster drift", age).
			WithCondition(model.Reconciling, "True", "Progressing", "correcting cluster drift", age)
	}
	firstFindingCases{
		"Flux does not look": {
			newLiveFixture("", 1, missing), findingSummary{model.ObjectDrift, model.Warning, model.Force},
		},
		"Flux only warns": {
			newLiveFixture("warn", 1, changedObject), findingSummary{model.ObjectDrift, model.Warning, ""},
		},
		"Flux corrects": {
			newLiveFixture("enabled", 1, missing, changedObject),
			findingSummary{model.ObjectDrift, model.Warning, model.Reconcile},
		},
		"another revision's objects": {newLiveFixture("", 2, missing), findingSummary{}},
		"a Job that expired": {
			newLiveFixture("", 1, model.Object{Health: model.Missing, HasTTL: true}), findingSummary{},
		},
		"Flux's word": {newDriftedFixture(), findingSummary{model.ObjectDrift, model.Warning, ""}},
		"which a comparison outranks": {
			newDriftedFixture().With(func(s *releaseFixture) { s.Live.FieldsCompared = true }), findingSummary{},
		},
		"a fresh correction": {
			newCorrectingFixture(time.Second), findingSummary{model.InProgress, model.Info, ""},
		},
		"a correction that lasts": {
			newCorrectingFixture(time.Minute), findingSummary{model.ObjectDrift, model.Warning, ""},
		},
		"one that an Event says failed": {
			newCorrectingFixture(time.Second).With(func(s *releaseFixture) { s.Live.CorrectionFailure = "denied" }),
			findingSummary{model.ObjectDrift, model.Warning, ""},
		},
	}.assertAll(t)
}

func TestDiagnose_ReportsCorruptAndUnadoptedRecords(t *testing.T) {
	const flux, hour = model.WriterFlux, time.Hour
	newUpgradedFixture := func() *releaseFixture {
		return newHealthyFixture().WithRecord(1, model.Superseded, flux, 2*hour).
			WithRecord(2, model.Deployed, flux, hour).
			WithSnapshot(2, model.Deployed)
	}
	corruptRecord := func(i int) func(*releaseFixture) {
		return func(s *releaseFixture) { s.Records[i].Summary = &model.Summary{DecodeError: "not gzip"} }
	}
	mislabelRecord := func(s *releaseFixture) { s.Records[0].LabelMismatch = "version says 7" }
	clearHistory := func(s *releaseFixture) { s.HelmRelease.Status.History = nil }
	firstFindingCases{
		"an old corrupt record": {
			newUpgradedFixture().With(corruptRecord(0)),
			findingSummary{model.RecordCorrupt, model.Warning, model.QuarantineRecord},
		},
		"a corrupt newest record": {
			newUpgradedFixture().With(corruptRecord(1)),
			findingSummary{model.RecordCorrupt, model.Critical, model.QuarantineRecord},
		},
		"a wrong label": {
			newHealthyFixture().With(mislabelRecord), findingSummary{model.RecordMismatch, model.Warning, model.Force},
		},
		"a wrong label, suspended": {
			newHealthyFixture().With(mislabelRecord).WithSuspend(true),
			findingSummary{model.RecordMismatch, model.Warning, model.Resume},
		},
		"a label that hides a lock": {
			newHelmUpgrade(24 * hour).With(func(s *releaseFixture) { s.Records[1].Label = model.Failed }),
			findingSummary{model.RecordMismatch, model.Critical, model.Unlock},
		},
		"two deployed, in order": {
			newUpgradedFixture().WithRecord(1, model.Deployed, flux, 2*hour),
			findingSummary{model.MultipleDeployed, model.Info, ""},
		},
		"the older finished last": {
			newUpgradedFixture().WithRecord(1, model.Deployed, "Helm", time.Minute),
			findingSummary{model.MultipleDeployed, model.Warning, ""},
		},
		"installed by hand": {
			newHealthyFixture().With(clearHistory).WithRecord(1, model.Deployed, "Helm", hour),
			findingSummary{model.Unadopted, model.Warning, ""},
		},
		"Flux's own, forgotten": {newHealthyFixture().With(clearHistory), findingSummary{}},
		"it holds the controller": {
			newHealthyFixture().With(func(s *releaseFixture) { s.Records[0].Summary.HasController = true }),
			findingSummary{model.SelfManaged, model.Info, ""},
		},
		"storage in another cluster": {
			newHealthyFixture().With(func(s *releaseFixture) { s.HelmRelease.Spec.KubeConfig = &struct{}{} }),
			findingSummary{model.StorageRemote, model.Info, ""},
		},
	}.assertAll(t)
}

func TestDiagnose_ReportsBlockingSources(t *testing.T) {
	newUpdatedChartFixture := func(age time.Duration) *releaseFixture {
		return newHealthyFixture().WithChartVersion("2.0.0").
			With(func(s *releaseFixture) {
				s.RelatedObjects[1].Source.Status.Artifact.UpdateTime = modeltest.Now.Add(-age)
			})
	}
	newCrossNamespaceFixture := func(controller model.Controller) *releaseFixture {
		return newHealthyFixture().WithChartVersion("1.0.0").WithController(controller).With(func(s *releaseFixture) {
			s.HelmRelease.Spec.Chart.Spec.SourceRef.Namespace = "infra"
			s.RelatedObjects[0].Source.Meta.Namespace = "infra"
			s.RelatedObjects[1].Source.Meta.Namespace = "infra"
		})
	}
	firstFindingCases{
		"a chart has just arrived": {
			newUpdatedChartFixture(time.Second), findingSummary{model.InProgress, model.Info, ""},
		},
		"a chart has waited": {
			newUpdatedChartFixture(time.Hour), findingSummary{model.SourceBehind, model.Warning, model.WithSource},
		},
		"behind a suspension": {
			newUpdatedChartFixture(time.Hour).WithSuspend(true),
			findingSummary{model.SourceBehind, model.Warning, model.Resume},
		},
		"another namespace, allowed": {newCrossNamespaceFixture(model.Controller{}), findingSummary{}},
		"another namespace, forbidden": {
			newCrossNamespaceFixture(model.Controller{NoCrossNamespace: true}),
			findingSummary{model.SourceNotReady, model.Critical, ""},
		},
	}.assertAll(t)
}

func TestDiagnose_ClassifiesFailuresByRetryPolicy(t *testing.T) {
	newFailedTestFixture := func() *releaseFixture {
		return newHealthyFixture().WithCondition(model.Ready, "False", "TestFailed", "boom", time.Hour).
			WithCondition(model.TestSuccess, "False", "TestFailed", "boom", time.Hour)
	}
	newFailingFixture := func(failureCount, retries int) *releaseFixture {
		return newHealthyFixture().WithCondition(model.Ready, "False", "UpgradeFailed", "boom", time.Hour).
			WithCondition(model.Released, "False", "UpgradeFailed", "boom", time.Hour).With(func(s *releaseFixture) {
			status := &s.HelmRelease.Status
			status.LastAttemptedAction = "upgrade"
			status.Failures = failureCount
			status.UpgradeFailures = failureCount
			s.HelmRelease.Spec.Upgrade.Remediation.Retries = retries
		})
	}
	for name, c := range map[string]struct {
		fixture *releaseFixture
		code    model.Code
		found   bool
	}{
		"a failed test": {newFailedTestFixture(), model.TestFailed, true},
		"that the install ignores": {
			newFailedTestFixture().
				With(func(s *releaseFixture) { s.HelmRelease.Spec.Install.Remediation.IgnoreTestFailures = new(true) }),
			model.TestFailed, false,
		},
		"that an upgrade would": {
			newFailedTestFixture().
				With(func(s *releaseFixture) { s.HelmRelease.Spec.Upgrade.Remediation.IgnoreTestFailures = new(true) }),
			model.TestFailed, true,
		},
		"endless retries":          {newFailingFixture(9, -1), model.RetryLoop, true},
		"the first of them":        {newFailingFixture(1, -1), model.RetryLoop, false},
		"retries that will end":    {newFailingFixture(9, 20), model.RetryLoop, false},
		"more than the spec gives": {newFailingFixture(9, 2), model.RetryLoop, true},
		"a failing remediation": {
			newFailingFixture(9, 20).WithCondition(model.Remediated, "False", "RollbackFailed", "", time.Hour),
			model.RetryLoop, true,
		},
		"no rollback target": {
			newFailingFixture(1, 1).WithCondition(model.Stalled, "True", "MissingRollbackTarget", "", time.Hour),
			model.NoRollbackTarget, true,
		},
	} {
		if release := c.fixture.DiagnoseRelease(); (release.GetFinding(c.code) != nil) != c.found {
			t.Errorf("%s: findings = %v, expected %s = %t", name, summarizeFindings(release), c.code, c.found)
		}
	}
}

func TestCheckValuesMissing_IdentifiesEntry(t *testing.T) {
	for message, expected := range map[string]struct {
		kind, name string
		// optional means that the remedy suggests optional: true, which does not help with a missing key.
		optional bool
	}{
		`could not resolve Secret chart values reference 'shop/app' with key 'values.yaml': ` +
			`secrets "app" not found`: {"Secret", "app", true},
		`could not resolve ConfigMap chart values reference 'shop/app' with key 'values.yaml': configmaps "app" ` +
			`not found`: {"ConfigMap", "app", true},
		`could not resolve Secret chart values reference 'shop/app-db' with key 'db.yaml': key not found`: {
			"Secret", "app-db", false,
		},
		`could not resolve Secret chart values reference 'shop/app' with key 'values.yaml': invalid YAML`: {},
	} {
		s := newHealthyFixture().WithCondition(model.Ready, "False", "ValuesError", message, time.Hour)
		s.HelmRelease.Spec.ValuesFrom = []model.ValuesRef{
			{Kind: "ConfigMap", Name: "app"}, {Kind: "Secret", Name: "app"},
			{Kind: "Secret", Name: "app-db", ValuesKey: "db.yaml"},
		}
		actual := cmp.Or(s.DiagnoseRelease().GetFinding(model.ValuesMissing), &model.Finding{})
		if actual.Cause.Kind != expected.kind || actual.Cause.Name != expected.name ||
			slices.Contains(actual.Remedy.Edit, "      optional: true") != expected.optional {
			t.Errorf("%s: finding = %+v, expected %+v", message, actual, expected)
		}
	}
}

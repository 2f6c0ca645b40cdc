package model_test

import (
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/modeltest"
)

func TestDowngradeRecentFindings_UsesStartTime(t *testing.T) {
	timeAgo := func(age time.Duration) time.Time { return modeltest.Now.Add(-age) }
	newLockedFinding := func(since time.Time) model.Finding {
		return model.Finding{Code: model.Locked, Severity: model.Critical, Since: since}
	}
	newSuspendedFinding := func(since time.Time) model.Finding {
		return model.Finding{Code: model.Suspended, Severity: model.Info, Since: since}
	}
	newFailedRecords := func(ages ...time.Duration) (records []model.Record) {
		for _, age := range ages {
			records = append(records, model.Record{Label: model.Failed, CreationTime: timeAgo(age)})
		}
		return records
	}
	for name, testCase := range map[string]struct {
		finding    model.Finding
		isRetrying bool
		records    []model.Record
		expected   model.Severity
	}{
		"recent":            {finding: newLockedFinding(timeAgo(time.Minute)), expected: model.Info},
		"old":               {finding: newLockedFinding(timeAgo(2 * time.Hour)), expected: model.Critical},
		"undated":           {finding: newLockedFinding(time.Time{}), expected: model.Critical},
		"recent suspension": {finding: newSuspendedFinding(timeAgo(time.Minute)), expected: model.Info},
		"old suspension":    {finding: newSuspendedFinding(timeAgo(2 * time.Hour)), expected: model.Warning},
		"recent first failure": {
			newLockedFinding(timeAgo(time.Minute)), true, newFailedRecords(time.Minute, 2*time.Minute, 9*time.Hour),
			model.Info,
		},
		"old first failure": {
			newLockedFinding(timeAgo(time.Minute)), true, newFailedRecords(time.Minute, 2*time.Hour), model.Critical,
		},
		"first failure pruned": {
			newLockedFinding(timeAgo(time.Minute)), true, newFailedRecords(time.Minute), model.Critical,
		},
	} {
		release := &model.Release{
			HelmRelease: &model.HelmRelease{}, Records: testCase.records, Findings: []model.Finding{testCase.finding},
		}
		if testCase.isRetrying {
			release.HelmRelease.Status.Failures = 2
		}
		actual := release.DowngradeRecentFindings(timeAgo(time.Hour)).GetSeverity()
		if actual != testCase.expected || release.GetSeverity() != testCase.finding.Severity {
			t.Errorf("%s: severity of the copy = %s, of the original = %s", name, actual, release.GetSeverity())
		}
	}
}

func TestDowngradeRecentFindings_FallsBackOnSpecWriteTime(t *testing.T) {
	for age, expected := range map[time.Duration]model.Severity{
		time.Minute: model.Info, 2 * time.Hour: model.Critical,
	} {
		meta := model.Meta{CreationTimestamp: modeltest.Now.Add(-age)}
		renewed := model.Conditions{{Type: model.Ready, Status: "False", Since: modeltest.Now}}
		waiting := model.Conditions{
			{Type: model.Ready, Status: "False", Reason: "DependencyNotReady", Since: meta.CreationTimestamp},
		}
		for code, release := range map[model.Code]*model.Release{
			model.ActionFailed: {
				HelmRelease: &model.HelmRelease{
					Meta: meta, Status: model.ReleaseStatus{Failures: 5, Conditions: renewed},
				},
			},
			model.DependencyBlocked: {
				HelmRelease: &model.HelmRelease{Status: model.ReleaseStatus{Conditions: waiting}},
			},
			model.SourceNotReady: {
				HelmRelease: &model.HelmRelease{},
				Chain: model.SourceChain{
					{Source: &model.Source{Meta: meta, Status: model.SourceStatus{Conditions: renewed}}},
				},
			},
		} {
			release.Findings = []model.Finding{{Code: code, Severity: model.Critical}}
			actual := release.DowngradeRecentFindings(modeltest.Now.Add(-time.Hour)).GetSeverity()
			if actual != expected {
				t.Errorf("%s with age %s: severity = %s, expected %s", code, age, actual, expected)
			}
		}
	}
}

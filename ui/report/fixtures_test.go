package report_test

import (
	"strings"
	"testing"
	"time"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/modeltest"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// unsafeText contains terminal escape sequences and Markdown syntax.
const unsafeText = "a\x1b[2Jb\u009bc\n```\n# d <img src=x>"

func newHealthyRelease(name string) *model.Release {
	return modeltest.NewHealthyFixture(name).DiagnoseRelease()
}

// newLockedRelease returns a release whose v2 the Helm CLI left pending.
func newLockedRelease(name string) *model.Release {
	release := modeltest.NewHealthyFixture(name).WithRecord(2, model.PendingUpgrade, "helm", 8*time.Hour).
		DiagnoseRelease()
	release.Findings = []model.Finding{
		{
			Code:              model.Locked,
			Severity:          model.Critical,
			Label:             "locked",
			Since:             modeltest.Now.Add(-8 * time.Hour),
			Summary:           "It is locked.",
			PredictedBehavior: "Flux waits.",
			Evidence:          []string{"v2 is pending."},
			Remedy: model.Remedy{
				Action: model.UnlockResume,
				Advice: "Unlock it.",
				Edit:   []string{"spec:", "  timeout: 10m"},
			},
		},
	}
	return release
}

// newBlockedRelease returns a release with a warning whose cause is a critical release.
func newBlockedRelease(name, dependency string) *model.Release {
	release := newHealthyRelease(name)
	release.Findings = []model.Finding{
		{
			Code:     model.DependencyBlocked,
			Severity: model.Warning,
			Summary:  "It waits for " + dependency + ".",
			Remedy:   model.Remedy{Advice: "Repair that."},
			Cause: model.Ref{
				Kind: model.KindHelmRelease,
				Key:  model.Key{Namespace: modeltest.Namespace, Name: dependency},
			},
			CauseSeverity: model.Critical,
		},
	}
	return release
}

func mutateRelease(release *model.Release, mutate func(*model.Release)) *model.Release {
	mutate(release)
	return release
}

// newQuotingRelease returns a release with message in every field that contains cluster data.
func newQuotingRelease(message string) *model.Release {
	return mutateRelease(newLockedRelease("db"), func(r *model.Release) {
		finding, record := &r.Findings[0], &r.Records[0]
		finding.Summary = message
		finding.PredictedBehavior = message
		finding.Evidence = []string{message}
		finding.Remedy.Advice = message
		finding.Remedy.Edit = []string{message}
		record.Label = model.Status(message)
		record.Summary.Status = model.Status(message)
		record.Summary.ChartVersion = message
		record.Summary.Description = message
	})
}

func newCheck(releases ...*model.Release) *report.Check {
	return &report.Check{
		Context:    "prod",
		Connection: clusterset.Connection{Paths: []string{"c.json"}},
		Time:       modeltest.Now,
		Releases:   releases,
	}
}

func joinLines(lines []text.Line) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return out.String()
}

// assertTextEqual ignores a leading newline in expected, which starts a raw string.
func assertTextEqual(t *testing.T, actual, expected string) {
	t.Helper()
	expected = strings.TrimPrefix(expected, "\n")
	if actual != expected {
		t.Errorf("actual:\n%s\nexpected:\n%s", actual, expected)
	}
}

func assertNoControlCharacters(t *testing.T, actual string) {
	t.Helper()
	if strings.ContainsAny(actual, "\x1b\u009b") || !strings.Contains(actual, `a\x1b[2Jb`) {
		t.Errorf("expected escaped control characters in %q", actual)
	}
}

package report_test

import (
	"strings"
	"testing"

	"hrtop/model"
	"hrtop/ui/report"
)

func TestFormatNoFindings_ShowsCheckMarkOnlyForPassedVerdict(t *testing.T) {
	for expected, mutate := range map[string]func(*model.Release){
		"✔ Both sides agree: v1 is deployed.": func(*model.Release) {},
		"◌ Still loading.":                    func(r *model.Release) { r.Visibility.State = model.Loading },
		"◌ Something has just changed.":       func(r *model.Release) { r.InGracePeriod = true },
		"◌ Not checked (":                     func(r *model.Release) { r.Visibility.State = model.Unreadable },
		"Flux does not manage this release.":  func(r *model.Release) { r.HelmRelease = nil },
	} {
		actual := report.FormatNoFindings(mutateRelease(newHealthyRelease("web"), mutate), false).String()
		if !strings.HasPrefix(actual, expected) {
			t.Errorf("FormatNoFindings() = %q, expected prefix %q", actual, expected)
		}
	}
	if actual := report.FormatNoFindings(newHealthyRelease("web"), true).String(); !strings.HasPrefix(actual, "? ") {
		t.Errorf("FormatNoFindings() = %q for a stale cluster, expected prefix ?", actual)
	}
}

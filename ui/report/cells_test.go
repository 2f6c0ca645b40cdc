package report_test

import (
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/modeltest"
	"hrtop/ui/report"
)

func TestFormatVerdictSymbol_RequiresPassedVerdict(t *testing.T) {
	for name, testCase := range map[string]struct {
		mutate                 func(*model.Release)
		symbol, label, storage string
	}{
		"healthy":      {func(*model.Release) {}, "✔", "", "v1 deployed"},
		"loading":      {func(r *model.Release) { r.Visibility.State = model.Loading }, "◌", "loading…", "loading…"},
		"settling":     {func(r *model.Release) { r.InGracePeriod = true }, "◌", "checking…", "v1 deployed"},
		"unreadable":   {func(r *model.Release) { r.Visibility.State = model.Unreadable }, "◌", "", "unreadable"},
		"not included": {func(r *model.Release) { r.Visibility.State = model.NotIncluded }, "◌", "", "not included"},
		"suspended":    {func(r *model.Release) { r.HelmRelease.Spec.Suspend = true }, "‖", "", "v1 deployed"},
	} {
		release := mutateRelease(newHealthyRelease("web"), testCase.mutate)
		actual := [3]string{
			report.FormatVerdictSymbol(release).String(),
			report.FormatFindingLabel(release, modeltest.Now, 40).String(),
			report.FormatStorageStatus(release).String(),
		}
		if expected := [3]string{testCase.symbol, testCase.label, testCase.storage}; actual != expected {
			t.Errorf("%s: actual %q, expected %q", name, actual, expected)
		}
	}
}

func TestFormatFindingLabel_AddsAgeIfItFits(t *testing.T) {
	release := newLockedRelease("db")
	for _, testCase := range []struct {
		age      time.Duration
		width    int
		expected string
	}{{8 * time.Hour, 9, "locked 8h"}, {8 * time.Hour, 8, "locked"}, {59 * time.Second, 40, "locked"}} {
		actual := report.FormatFindingLabel(release, release.Findings[0].Since.Add(testCase.age), testCase.width).
			String()
		if actual != testCase.expected {
			t.Errorf("case %+v: actual label %q", testCase, actual)
		}
	}
}

package report_test

import (
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/modeltest"
	"hrtop/ui/report"
)

func TestFormatHistories_MarksDifferences(t *testing.T) {
	for expected, mutate := range map[string]func(*model.Release){
		"Ready · InstallSucceeded shop/web · 1 record": func(*model.Release) {},
		"= v1 deployed 1.0.0 24h by Flux":              func(*model.Release) {},
		"≠ v1 deployed 2.0.0": func(r *model.Release) {
			r.Records[0].Summary.ChartVersion = "2.0.0"
		},
		"≠ v1 deployed 1.0.0 24h other values": func(r *model.Release) {
			r.Records[0].Summary.ConfigDigest = "sha256:other"
		},
		"v1 deployed 1.0.0 24h labelled failed": func(r *model.Release) { r.Records[0].Label = model.Failed },
		"v1 corrupt": func(r *model.Release) {
			r.Records[0].Summary = &model.Summary{DecodeError: "not gzip"}
		},
		"shop/web · no records": func(r *model.Release) { r.Records = nil },
		"shop/web · unreadable · in edge": func(r *model.Release) {
			r.Records = nil
			r.Visibility.State = model.Unreadable
			r.Cluster = "edge"
		},
		"Ready · suspended":                       func(r *model.Release) { r.HelmRelease.Spec.Suspend = true },
		"no HelmRelease shop/web · 1 record — v1": func(r *model.Release) { r.HelmRelease = nil },
	} {
		actual := joinLines(
			report.FormatHistories(mutateRelease(newHealthyRelease("web"), mutate), modeltest.Now, 100, 10),
		)
		if !strings.Contains(strings.Join(strings.Fields(actual), " "), expected) {
			t.Errorf("output does not contain %q:\n%s", expected, actual)
		}
	}
}

func TestFormatHistories_KeepsNewestRevisions(t *testing.T) {
	lines := report.FormatHistories(newLockedRelease("db"), modeltest.Now, 100, 1)
	if len(lines) != 3 || !strings.Contains(lines[2].String(), "v2") {
		t.Errorf("unexpected output:\n%s", joinLines(lines))
	}
}

func TestFormatChartOrigin_ShowsArtifactAge(t *testing.T) {
	for expected, mutate := range map[string]func(*model.SourceLink){
		"1.0.0  changed 5m ago, every 10m": func(*model.SourceLink) {},
		"1.0.0  changed 5m ago, suspended": func(l *model.SourceLink) { l.Source.Spec.Suspend = true },
		"nothing fetched":                  func(l *model.SourceLink) { l.Source.Status.Artifact.Revision = "" },
		"not found":                        func(l *model.SourceLink) { l.Source = nil },
		"unreadable: no permission": func(l *model.SourceLink) {
			l.Source = nil
			l.Visibility = model.Visibility{State: model.Unreadable, Reason: "no permission"}
		},
	} {
		release := modeltest.NewHealthyFixture("web").WithChartVersion("1.0.0").DiagnoseRelease()
		origin := &release.Chain[0]
		origin.Source.Spec.Interval = "10m"
		origin.Source.Status.Artifact.UpdateTime = modeltest.Now.Add(-5 * time.Minute)
		mutate(origin)
		assertTextEqual(
			t,
			report.FormatChartOrigin(release, modeltest.Now).String(),
			"Source  HelmRepository/charts  "+expected,
		)
	}
}

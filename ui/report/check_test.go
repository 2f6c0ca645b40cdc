package report_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"hrtop/model"
	"hrtop/ui/report"
)

func TestSortReleases_OrdersBySeverityAndCause(t *testing.T) {
	newRelease := func(name string, code model.Code, severity model.Severity) *model.Release {
		return mutateRelease(
			newHealthyRelease(name),
			func(r *model.Release) { r.Findings = []model.Finding{{Code: code, Severity: severity}} },
		)
	}
	expected := []*model.Release{
		newLockedRelease("db"),
		newBlockedRelease("api", "db"),
		newBlockedRelease("web", "db"),
		mutateRelease(
			newBlockedRelease("admin", "api"),
			func(r *model.Release) {
				r.Findings[0].TransitiveCause = newBlockedRelease("api", "db").Findings[0].Cause
			},
		),
		newLockedRelease(
			"queue",
		),
		newRelease("cache", model.StorageAhead, model.Warning),
		newRelease("paused", model.Suspended, model.Info),
		newHealthyRelease("a"),
		newRelease("busy", model.InProgress, model.Info),
		newHealthyRelease("c"),
	}
	listNames := func(releases []*model.Release) (names []string) {
		for _, release := range releases {
			names = append(names, release.ID.Name)
		}
		return names
	}
	for rotation := range expected {
		check := newCheck(slices.Concat(expected[rotation:], expected[:rotation])...)
		slices.Reverse(check.Releases)
		check.SortReleases()
		if !slices.Equal(check.Releases, expected) {
			t.Errorf("actual %q, expected %q", listNames(check.Releases), listNames(expected))
		}
	}
	first := slices.IndexFunc(expected, func(r *model.Release) bool { return report.NewRank(r).IsHealthy() })
	if first != 7 {
		t.Errorf("index of the first healthy release is %d, expected 7", first)
	}
}

func TestFormatText_ReportsEachCauseOnce(t *testing.T) {
	assertTextEqual(t, joinLines(
		newCheck(newLockedRelease("db"), newBlockedRelease("api", "db"), newHealthyRelease("web")).FormatText(80),
	), `
  RELEASE   FINDING             CONTROLLER    HELM STORAGE
✖ shop/db   locked              v1 Ready    ≠ v2 pending-upgrade
▲ shop/api  dependency-blocked  v1 Ready      v1 deployed
✔ shop/web                      v1 Ready      v1 deployed

shop/db
✖ It is locked.
  Flux waits.
→ Unlock it.
    spec:
      timeout: 10m
  · v2 is pending.
  $ hrtop unlock --resume shop/db --from c.json
  The same cause holds up 1 other release: shop/api.

3 releases in prod: 1 critical, 1 warning.
`)
}

func TestFormatText_SeparatesReleaseWithOwnFinding(t *testing.T) {
	api := mutateRelease(newBlockedRelease("api", "db"), func(r *model.Release) {
		r.Findings = append(r.Findings, model.Finding{Severity: model.Warning, Summary: "Its values are missing."})
	})
	actual := joinLines(newCheck(newLockedRelease("db"), api).FormatText(80))
	if !strings.Contains(actual, "Its values are missing.") || strings.Contains(actual, "The same cause") {
		t.Errorf("unexpected output:\n%s", actual)
	}
}

func TestFormatText_ReportsInfoOnlyIfNamed(t *testing.T) {
	check := newCheck(
		mutateRelease(newLockedRelease("db"), func(r *model.Release) { r.Findings[0].Severity = model.Info }),
	)
	for _, check.IsRequestedByName = range []bool{false, true} {
		actual := joinLines(check.FormatText(80))
		if strings.Contains(actual, "It is locked.") != check.IsRequestedByName {
			t.Errorf("unexpected output with IsNamed = %t:\n%s", check.IsRequestedByName, actual)
		}
	}
}

func TestFormatText_EscapesControlCharacters(t *testing.T) {
	assertNoControlCharacters(t, joinLines(newCheck(newQuotingRelease(unsafeText)).FormatText(80)))
}

func TestMergeChecks_ReportsEachClusterAndHidesSpokeRecords(t *testing.T) {
	hub := mutateRelease(newLockedRelease("db"), func(r *model.Release) { r.ID.Context, r.Cluster = "hub", "spoke" })
	spokeRecords := newHealthyRelease("db")
	spokeRecords.ID, _ = hub.GetRemoteStorageID()
	merged := report.MergeChecks([]*report.Check{
		{Context: "spoke", Releases: []*model.Release{spokeRecords}, UnverifiedChecks: []string{"no pods"}},
		{Context: "hub", Releases: []*model.Release{hub}},
		{Context: "edge", Err: errors.New("no route")},
	})
	if !slices.Equal(merged.Releases, []*model.Release{hub}) ||
		!slices.Equal(merged.UnverifiedChecks, []string{"spoke: no pods"}) {
		t.Errorf("merged check has releases %v and read errors %q", merged.Releases, merged.UnverifiedChecks)
	}
	actual := joinLines(merged.FormatText(80))
	for _, expected := range []string{"CLUSTER", "shop/db in hub", "✖ edge: no route", "1 release in 2 of 3 clusters"} {
		if !strings.Contains(actual, expected) {
			t.Errorf("text does not contain %q:\n%s", expected, actual)
		}
	}
}

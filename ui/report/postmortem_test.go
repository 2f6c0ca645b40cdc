package report_test

import (
	"strings"
	"testing"
	"time"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/secret"
)

func TestFormatPostMortem_OrdersEntriesWithinSecond(t *testing.T) {
	baseTime := time.Date(2027, 1, 3, 11, 0, 0, 0, time.UTC).In(time.FixedZone("east", 7200))
	release := newHealthyRelease("web")
	release.Masker = secret.NewMaskerBuilder(nil, nil).Build()
	newRecord := func(revision int, status model.Status, offset time.Duration, description string) model.Record {
		summary := &model.Summary{
			Status:       status,
			Chart:        "web",
			ChartVersion: "1.0.0",
			DeployTime:   baseTime.Add(offset),
			ConfigDigest: "sha256:unknown",
		}
		summary.SetDescription(description)
		return model.Record{
			Revision:     revision,
			Label:        status,
			CreationTime: baseTime,
			WriteTime:    baseTime,
			Creator:      model.WriterFlux,
			Writer:       model.WriterFlux,
			Summary:      summary,
		}
	}
	release.Records = []model.Record{
		newRecord(5, model.Deployed, 500*time.Millisecond, "Rollback to 3"),
		newRecord(4, model.Failed, 200*time.Millisecond, "Upgrade failed: planted"),
	}
	newEvent := func(kind, reason string, version uint64, offset time.Duration, message string) inspect.Event {
		e := inspect.Event{
			Object:          model.Ref{Kind: kind, Key: release.ID.Key},
			Reason:          reason,
			FirstSeen:       baseTime,
			LastSeen:        baseTime,
			ResourceVersion: version,
			Message:         message,
		}
		e.IsWarning = strings.HasSuffix(reason, "Failed")
		if offset > 0 {
			e.PreciseTime = baseTime.Add(offset)
		}
		return e
	}
	actual := newCheck(release).FormatPostMortem(release, inspect.EventHistory{Events: []inspect.Event{
		newEvent("HelmRelease", "RollbackSucceeded", 14, 600*time.Millisecond, ""),
		newEvent("HelmRelease", "UpgradeFailed", 13, 300*time.Millisecond, ""),
		newEvent("HelmRelease", "ManualAction", 12, 0, "force by ann"),
		newEvent(
			"Kustomization",
			"Progressing",
			11,
			100*time.Millisecond,
			"Service/shop/other created\nHelmRelease/shop/web configured",
		),
		newEvent("Kustomization", "BuildFailed", 8, 10*time.Millisecond, ""),
		newEvent("Kustomization", "ReconciliationSucceeded", 9, 20*time.Millisecond, "recovered"),
		newEvent("Kustomization", "ReconciliationSucceeded", 10, 30*time.Millisecond, "nothing new"),
	}})
	rest := actual
	for _, expected := range []string{
		"11:00:00", "BuildFailed", "recovered", "HelmRelease/shop/web configured", "force by ann",
		"v4 upgrade", "UpgradeFailed", "v5 rollback", "RollbackSucceeded",
		"1 routine Event", "no record of v1 to v3", "may have expired", "## Now",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, expected)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", expected, actual)
		}
	}
	for _, forbiddenText := range []string{"planted", "nothing new", "shop/other"} {
		if strings.Contains(actual, forbiddenText) {
			t.Errorf("output contains %q:\n%s", forbiddenText, actual)
		}
	}
}

func TestFormatPostMortem_QuotesClusterData(t *testing.T) {
	renderMarkdown := func(message string) string {
		release := newQuotingRelease(message)
		release.Masker = secret.NewPassthroughMasker()
		event := inspect.Event{Object: model.Ref{Kind: model.KindHelmRelease}, Reason: message, Message: message}
		return newCheck(release).FormatPostMortem(
			release,
			inspect.EventHistory{Events: []inspect.Event{event}, Errors: []string{message}},
		)
	}
	expected, _ := splitCodeBlocks(t, renderMarkdown("tame"))
	for _, message := range []string{unsafeText, "```", "\n``````\n# x", "~~~"} {
		actual, _ := splitCodeBlocks(t, renderMarkdown(message))
		assertTextEqual(t, actual, expected)
	}
	assertNoControlCharacters(t, renderMarkdown(unsafeText))
}

package overview_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/model"
	"hrtop/ui/uitest"
)

func findRelease(h *uitest.Harness, namespace, name string) *model.Release {
	return h.Clusters.Clusters()[0].FindRelease(model.Key{Namespace: namespace, Name: name})
}

func TestView_MovesRemedyEditToFindingsPane(t *testing.T) {
	h := uitest.NewDemo(t, 80, 24)
	h.SelectRelease("analytics/reports")
	h.AssertText("prevent it: (tab shows the lines)")
	h.PressKeys("\t")
	h.AssertText("replace: true")
}

func TestView_ShowsEveryLabelAndRemedyOnSmallScreen(t *testing.T) {
	for _, height := range []int{20, 24} {
		h := uitest.NewDemo(t, 80, height)
		for _, release := range h.Clusters.Clusters()[0].ListReleases() {
			if len(release.Findings) == 0 {
				continue
			}
			h.SelectRelease(release.ID.String())
			finding := release.Findings[0]
			words := strings.Join(strings.Fields(h.RenderText()), " ")
			if !strings.Contains(words, "→ "+finding.Remedy.Advice) {
				t.Errorf("the remedy of %s is truncated:\n%s", release.ID, h.RenderText())
			}
			if finding.Code != model.DependencyBlocked {
				h.AssertSelectedRow(release.ID.Name + " ")
				h.AssertSelectedRow(finding.Label)
			}
		}
	}
}

func TestView_TruncatesSummaryBeforeRemedy(t *testing.T) {
	h := uitest.NewDemo(t, 80, 24)
	h.SelectRelease("analytics/reports")
	release := *findRelease(h, "analytics", "reports")
	release.Findings = slices.Clone(release.Findings)
	release.Findings[0].Summary = strings.Repeat("A long error. ", 200)
	h.InjectEvent(func(event *clusterset.Event) { event.Changed = []*model.Release{&release} })
	h.AssertText("…\n → Set the history aside", "(tab shows the lines)")
}

func TestView_MarksRowsOfFailedClusterAsStale(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40, "staging", "prod")
	h.InjectEvent(func(event *clusterset.Event) { event.Statuses[1].Err = errors.New("no route") })
	h.PressKeys("!/prod web/cdn\r")
	h.AssertText("prod: no route", "1 not connected", "? web/cdn", "as it was last seen")
}

func TestView_ExplainsEmptyList(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	h.InjectEvent(func(event *clusterset.Event) {
		for _, release := range h.Clusters.Clusters()[0].ListReleases() {
			event.Removed = append(event.Removed, release.ID)
		}
	})
	h.AssertText("No HelmReleases here. n picks another namespace.", "n namespace  C context")
	h.InjectEvent(func(event *clusterset.Event) { event.Statuses[0].Loaded = false })
	h.AssertText("Loading…")
	h.InjectEvent(func(event *clusterset.Event) { event.Statuses[0].Err = errors.New("no route") })
	h.AssertText("no route. hrtop keeps trying.")
}

func TestListHints_SuggestsDiffForStalledRelease(t *testing.T) {
	h := uitest.NewDemo(t, 160, 45)
	h.SelectRelease("search/indexer")
	h.AssertText("d diff  enter open")
	h.AssertNoText("R reconcile")
	if count := strings.Count(h.RenderText(), "d diff"); count != 1 {
		t.Errorf("the diff hint appears %d times, expected 1", count)
	}
}

func TestFilter_MatchesContextAndSurvivesSwitch(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40, "staging", "prod")
	h.PressKeys("/web/cdn\rnweb\r")
	h.WaitForText("2 clusters · web", "CLUSTER", "staging", "prod", "/web/cdn")
	h.PressKeys("/ prod\r")
	h.AssertSelectedRow(" prod ")
	h.AssertNoText("staging")
}

func TestFilter_AcceptsPasteAndClearsOnEscape(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	h.PressKeys("/")
	h.SendMessage(tea.PasteMsg{Content: "web/cdn"})
	h.AssertText("enter keep")
	h.AssertNoText("web/account")
	h.PressKeys("\x1b")
	h.AssertText("web/account")
	h.AssertNoText("enter keep")
}

func TestUpdate_SelectsOnClickAndOpensOnSecondClick(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	const row = 4
	name := strings.Fields(strings.Split(h.RenderText(), "\n")[row])[1]
	h.SendMessage(tea.MouseClickMsg{Button: tea.MouseLeft, Y: row})
	h.AssertSelectedRow(name)
	h.SendMessage(tea.MouseClickMsg{Button: tea.MouseLeft, Y: row})
	h.AssertText("[History]", name)
}

func TestInitialRelease_IsSelectedOrReported(t *testing.T) {
	for name, expected := range map[string]string{"web/cdn": "›✔ web/cdn", "web/absent": "has no release web/absent."} {
		clusters, err := clusterset.Open(t.Context(), clusterset.Options{Demo: true})
		if err != nil {
			t.Fatal(err)
		}
		if err := clusters.Start(t.Context(), []string{name}); err != nil {
			t.Fatal(err)
		}
		uitest.New(t, clusters, 120, 40).WaitForText(expected)
	}
}

func TestCheckNamespaces_ReportsUnknownNamespace(t *testing.T) {
	h := uitest.NewLive(t, kubetest.Start(t, "locked"))
	h.PressKeys("nlockez\r")
	h.WaitForText("No HelmReleases here: fixture has no namespace lockez.")
}

func TestBindings_ReportCopyAndUnmanagedReleases(t *testing.T) {
	t.Setenv("TMUX", "")
	h := uitest.NewDemo(t, 120, 40)
	h.SelectRelease("payments/api")
	h.PressKeys("c")
	h.AssertText("Copied the findings of payments/api, as Markdown.")
	h.PressKeys("H")
	h.AssertText("that Flux does not manage.")
}

package actionlog_test

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/keys"
	"hrtop/kube/kubetest"
	"hrtop/kube/remediation"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/ui/actionlog"
	"hrtop/ui/clusterstate"
	"hrtop/ui/confirm"
	"hrtop/ui/notice"
	"hrtop/ui/uitest"
)

// startSuspend confirms a suspend of all releases, without the dialog and its timers.
func startSuspend(h *uitest.Harness) []*plan.Plan {
	var ids []model.ID
	for _, release := range h.Clusters.Clusters()[0].ListReleases() {
		ids = append(ids, release.ID)
	}
	options := remediation.PlanOptions{Request: plan.Request{Action: model.Suspend}}
	plans, err := remediation.NewExecutor(h.Clusters).PreparePlans(h.Context(), ids, options)
	if err != nil {
		h.Fatal(err)
	}
	h.SendMessage(confirm.RunMsg{Plans: plans})
	return plans
}

func TestStartPlans_ShowsProgressAndOutcome(t *testing.T) {
	h := uitest.NewLive(t, kubetest.Start(t, "short-history"))
	h.PressKeys("a")
	h.AssertText("Nothing has been done yet.")
	startSuspend(h)
	h.AssertText("suspend  in fixture", "… short-history/blackbox: Starting")
	h.PressKeys("aq")
	h.AssertText("1 action still running. Press q again", "short-history/blackbox: Starting")
	h.WaitForText("✔ short-history/blackbox: ")
	h.PressKeys("a")
	h.AssertText("suspend  in fixture", "✔ short-history/blackbox: ")
	h.PressKeys("aq")
	h.WaitUntil("tea.Quit", func() bool { return h.HasQuit })
}

func TestStartPlans_CountsResultsOfBatch(t *testing.T) {
	for expected, writeErr := range map[string]error{
		"3 succeeded, 0 failed. a shows each result.": nil,
		"0 succeeded, 3 failed. a shows each result.": apierrors.NewBadRequest("rejected"),
	} {
		server := kubetest.Start(t, "dependency-blocked")
		h := uitest.NewLive(t, server)
		server.FailWrites(writeErr)
		startSuspend(h)
		h.AssertText("0 of 3 done · ")
		h.WaitForText(expected)
		h.AssertNoText(" done · ")
	}
}

func TestStartPlans_SurvivesNamespaceSwitch(t *testing.T) {
	h := uitest.NewLive(t, kubetest.Start(t, "short-history"))
	startSuspend(h)
	h.PressKeys("nother\r")
	h.WaitForText("fixture · other", "✔ short-history/blackbox: ")
}

func TestStartPlans_RejectsClosedContext(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	h.SendMessage(confirm.RunMsg{Plans: []*plan.Plan{{Release: &model.Release{ID: model.ID{Context: "prod"}}}}})
	h.AssertText("Not started, since prod is no longer open.")
}

func TestFindLastAttempt_IgnoresPreviousConnection(t *testing.T) {
	set := uitest.NewDemo(t, 120, 40).Clusters
	clusters := clusterstate.New(t.Context(), keys.NewDefaultMap())
	clusters.SwitchTo(set)
	log := actionlog.New(clusters, &notice.Model{}, keys.NewDefaultMap(), true)
	releases := set.Clusters()[0].ListReleases()
	plans := []*plan.Plan{{Release: releases[0]}, {Release: releases[0]}, {Release: releases[1]}}
	log.StartPlans(t.Context(), plans)
	if attempt := log.FindLastAttempt(releases[0].ID); attempt == nil || attempt.Plan != plans[1] {
		t.Errorf("FindLastAttempt() = %v, expected the second plan", attempt)
	}
	clusters.Set = set.WithNamespaces(nil)
	if attempt := log.FindLastAttempt(releases[0].ID); attempt != nil {
		t.Errorf("FindLastAttempt() = %v after a switch, expected nil", attempt)
	}
}

package action_test

import (
	"errors"
	"slices"
	"testing"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/ui/action"
	"hrtop/ui/uitest"
)

func TestListBindings_BindsEveryActionKey(t *testing.T) {
	var commands []keys.Command
	for _, group := range keys.NewDefaultMap().Groups {
		for _, binding := range group.Bindings {
			commands = append(commands, binding.Command)
		}
	}
	for _, binding := range new(action.Controller).ListBindings() {
		if !slices.Contains(commands, binding.Command) {
			t.Errorf("command %q is missing from keys/table.go", binding.Command)
		}
	}
}

func TestFix_SelectsRootCauseAndClosesPage(t *testing.T) {
	for _, input := range []string{"f", "\rf"} {
		h := uitest.NewDemo(t, 120, 40)
		h.SelectRelease("orders/fulfilment")
		h.AssertText("f go to the root", "└ orders/fulfilment ")
		h.PressKeys(input)
		h.AssertSelectedRow("orders/fulfilment-db")
		h.AssertText("The same cause holds up 2 other releases")
		h.PressKeys("f")
		h.AssertText("No key repairs this. ")
	}
}

func TestActions_OfferVariantsOfSelection(t *testing.T) {
	for _, testCase := range []struct{ release, input, title, hint string }{
		{"payments/api", "f", "Unlock and resume", "tab " + plan.GetDefinition(model.Unlock).Hint},
		{"web/cdn", "R", "Reconcile", "tab force"},
		{"payments/api", "  r", "Resume", "tab only mine"},
		{"payments/api", "  f", "Fix", "esc cancel"},
	} {
		h := uitest.NewDemo(t, 120, 40)
		h.SelectRelease(testCase.release)
		h.PressKeys(testCase.input)
		h.WaitForText("╭─ "+testCase.title+" ─", testCase.hint)
	}
}

func TestFix_OffersChoicesOfFinding(t *testing.T) {
	h := uitest.NewLive(t, kubetest.Start(t, "upgraded-by-hand"))
	choices := h.Clusters.Clusters()[0].ListReleases()[0].Findings[0].Remedy.Choices
	h.PressKeys("f")
	h.WaitForText(" to "+choices[0].Effect+" ─", "tab "+string(choices[1].Action)+" to "+choices[1].Effect)
}

func TestActions_AreDisabledOnlyInFailedCluster(t *testing.T) {
	failLastCluster := func(event *clusterset.Event) {
		event.Statuses[len(event.Statuses)-1].Err = errors.New("no route")
	}
	h := uitest.NewDemo(t, 120, 40)
	h.InjectEvent(failLastCluster)
	h.PressKeys("s")
	h.AssertText("Actions wait until the view is live again.")

	h = uitest.NewDemo(t, 120, 40, "staging", "prod")
	h.InjectEvent(failLastCluster)
	h.PressKeys("/prod web/cdn\rs")
	h.AssertText("Actions in prod wait")
	h.PressKeys("\x1b/staging web/cdn\rs")
	h.WaitForText("╭─ Suspend ─")
}

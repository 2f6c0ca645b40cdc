package confirm_test

import (
	"strings"
	"testing"

	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/ui/confirm"
)

func TestVariant_BlocksConfirmWhilePlanning(t *testing.T) {
	runScenario(t, unguardedScenario, func(h *harness) {
		h.armDialog()
		h.assertTextVisible("tab suspend")
		h.pressKeys("\t")
		next := h.computePlan()
		h.pressKeys("y")
		h.assertDialogOpenAndIdle()
		h.sendMessage(next)
		h.expireTimers()
		h.assertTextVisible("Set spec.suspend", "tab reconcile")
		h.pressKeys("y")
		h.assertConfirmedPlans("suspend blackbox")
	})
}

func TestVariant_DiscardsStalePlan(t *testing.T) {
	runScenario(t, unguardedScenario, func(h *harness) {
		h.armDialog()
		h.pressKeys("\t")
		staleResult := h.computePlan()
		h.pressKeys("\t")
		h.deliverPlan()
		h.sendMessage(staleResult)
		h.expireTimers()
		h.pressKeys("y")
		h.assertConfirmedPlans("reconcile blackbox")
	})
}

func TestReason_IsPassedToPlan(t *testing.T) {
	runScenario(t, scenario{incident: "short-history", variants: newVariants(model.Suspend)}, func(h *harness) {
		h.armDialog()
		h.assertTextVisible("e add a reason")
		h.pressKeys("eyearly cleanup")
		h.assertDialogOpenAndIdle()
		h.assertTextVisible("Reason: yearly cleanup", "enter done")
		h.pressKeys("\r")
		h.armDialog()
		h.assertDialogOpenAndIdle()
		h.pressKeys("y")
		h.assertConfirmedPlans("suspend blackbox")
		if step := h.confirmedPlans[0].Steps[0]; step != (plan.SetSuspended{User: h.user, Reason: "yearly cleanup"}) {
			h.t.Errorf("first step is %q, expected SetSuspended with the user and the reason", step)
		}
	})
}

func TestConfirm_ClosesWithNoOpReason(t *testing.T) {
	for reason, s := range map[string]scenario{
		"It is not suspended.": {incident: "short-history", variants: newVariants(model.Resume)},
		"absent no longer exists": {
			incident: "short-history", releases: []string{"absent"}, variants: newVariants(model.Suspend),
		},
	} {
		t.Run(reason, func(t *testing.T) {
			runScenario(t, s, func(h *harness) {
				h.deliverPlan()
				h.assertConfirmedPlans()
				if !h.isClosed || !strings.Contains(h.noOpReason, reason) {
					h.t.Errorf("isClosed = %t and noOpReason = %q", h.isClosed, h.noOpReason)
				}
			})
		})
	}
}

func TestVariant_OffersAlternativeToRefusedPlan(t *testing.T) {
	runScenario(t, scenario{incident: "suspended", variants: newVariants(model.Reconcile)}, func(h *harness) {
		h.armDialog()
		h.assertTextVisible("Refused", "tab resume instead")
		h.assertTextHidden("y confirm")
		h.pressKeys("y")
		h.assertDialogOpenAndIdle()
		h.pressKeys("\t")
		h.armDialog()
		h.pressKeys("y")
		h.expireTimers()
		if len(h.confirmedPlans) != 1 || h.confirmedPlans[0].Request.Action != model.Resume {
			h.t.Errorf("confirmed plans are %v, expected one resume", h.confirmedPlans)
		}
	})
}

func TestBulk_RunsRemedyOfEachRelease(t *testing.T) {
	runScenario(t, scenario{
		incident: "retries-exhausted",
		extraObject: `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease,
metadata: {name: paused, namespace: retries-exhausted}, spec: {suspend: true}}`,
		releases: []string{"indexer", "paused"},
		variants: []confirm.Variant{{TitleSuffix: " the chain"}},
	}, func(h *harness) {
		h.armDialog()
		h.assertTextVisible("Fix the chain", "1 to act on, 1 skipped", "retries-exhausted/paused: ")
		h.pressKeys("y")
		h.assertConfirmedPlans("reset indexer")
	})
}

package confirm_test

import (
	"testing"

	tea "charm.land/bubbletea/v2"

	"hrtop/model"
)

var (
	unguardedScenario = scenario{incident: "short-history", variants: newVariants(model.Reconcile, model.Suspend)}
	guardedScenario   = scenario{incident: "records-deleted", variants: newVariants(model.Reconcile, model.WithSource)}
)

func TestConfirm_RunsPlanOnConfirmKey(t *testing.T) {
	runScenario(t, unguardedScenario, func(h *harness) {
		h.deliverPlan()
		h.assertTextHidden("y confirm")
		h.assertDialogOpenAndIdle()
		h.assertTextVisible("Reconcile", "fixture", "short-history/blackbox", "1. Request a reconcile", "y confirm")
		h.pressKeys("y")
		h.assertTextVisible("Any key stops it")
		h.assertConfirmedPlans("reconcile blackbox")
		if user := h.confirmedPlans[0].Request.User; user != h.user {
			h.t.Errorf("Request.User = %q, expected %q", user, h.user)
		}
	})
}

func TestConfirm_IgnoresEarlyConfirmKey(t *testing.T) {
	runScenario(t, unguardedScenario, func(h *harness) {
		if view := h.renderText(100, 60); view != "" {
			h.t.Errorf("expected an empty view before the plan, actual:\n%s", view)
		}
		h.pressKeys("y")
		h.deliverPlan()
		h.pressKeys("y")
		h.assertTextVisible("too soon")
		h.assertDialogOpenAndIdle()
		h.pressKeys("y")
		h.assertConfirmedPlans("reconcile blackbox")
	})
}

func TestConfirm_DisarmsOnUnexpectedInput(t *testing.T) {
	for name, sendInput := range map[string]func(*harness){
		"letter":                   func(h *harness) { h.pressKeys("x") },
		"enter":                    func(h *harness) { h.pressKeys("\r") },
		"paste":                    func(h *harness) { h.sendMessage(tea.PasteMsg{Content: "y"}) },
		"a word that starts right": func(h *harness) { h.pressKeys("yes") },
		"escape after confirming":  func(h *harness) { h.pressKeys("y\x1b") },
		"letter, then a new plan":  func(h *harness) { h.pressKeys("x\t"); h.deliverPlan() },
		"letter, then a reason":    func(h *harness) { h.pressKeys("x\t"); h.deliverPlan(); h.pressKeys("ewhy\r") },
	} {
		t.Run(name, func(t *testing.T) {
			runScenario(t, unguardedScenario, func(h *harness) {
				h.armDialog()
				sendInput(h)
				h.assertDialogOpenAndIdle()
				h.pressKeys("y")
				h.assertDialogOpenAndIdle()
				h.assertTextVisible("A stray key or a paste came")
			})
		})
	}
}

func TestCancel_RunsNoPlan(t *testing.T) {
	for name, testCase := range map[string]struct {
		fixture scenario
		input   string
	}{"n": {unguardedScenario, "n"}, "escape": {unguardedScenario, "\x1b"}, "escape after the name": {
		guardedScenario, "sms\x1b",
	}} {
		t.Run(name, func(t *testing.T) {
			runScenario(t, testCase.fixture, func(h *harness) {
				h.armDialog()
				h.pressKeys(testCase.input)
				h.assertConfirmedPlans()
				if !h.isClosed {
					h.t.Error("isClosed = false, expected true")
				}
			})
		})
	}
}

func TestGuard_RequiresReleaseName(t *testing.T) {
	for input, shouldRun := range map[string]bool{
		"sms\r": true, "records-deleted/sms\r": true,
		"y": false, "y\r": false, "\r": false, "sms": false, "sm\r": false,
		"smsn\r": false, "SMS\r": false, "other/sms\r": false,
	} {
		t.Run(input, func(t *testing.T) {
			runScenario(t, guardedScenario, func(h *harness) {
				h.armDialog()
				h.assertTextVisible("Danger", "To accept the danger, type sms", "enter confirm")
				h.pressKeys(input)
				if shouldRun {
					h.assertConfirmedPlans("reconcile sms")
				} else {
					h.assertDialogOpenAndIdle()
				}
			})
		})
	}
}

func TestGuard_RejectsPastedName(t *testing.T) {
	runScenario(t, guardedScenario, func(h *harness) {
		h.armDialog()
		h.sendMessage(tea.PasteMsg{Content: "sms"})
		h.pressKeys("\r")
		h.assertDialogOpenAndIdle()
		h.assertTextVisible("A paste does not count")
		h.pressKeys("sms\r")
		h.assertConfirmedPlans("reconcile sms")
	})
}

func TestGuard_IgnoresEarlyName(t *testing.T) {
	runScenario(t, guardedScenario, func(h *harness) {
		h.deliverPlan()
		h.pressKeys("sms\r")
		h.assertDialogOpenAndIdle()
	})
}

func TestGuard_ResetsNameOnVariantChange(t *testing.T) {
	runScenario(t, guardedScenario, func(h *harness) {
		h.armDialog()
		h.pressKeys("sms\t")
		h.armDialog()
		h.pressKeys("\r")
		h.assertDialogOpenAndIdle()
		h.pressKeys("sms\r")
		h.assertConfirmedPlans("reconcile with source sms")
	})
}

func TestConfirm_RunsNothingWhenReadOnly(t *testing.T) {
	for input, s := range map[string]scenario{"y": unguardedScenario, "sms\r": guardedScenario} {
		t.Run(s.incident, func(t *testing.T) {
			s.readOnly = true
			runScenario(t, s, func(h *harness) {
				h.armDialog()
				h.assertTextVisible("Request a reconcile", "read-only")
				h.assertTextHidden("confirm")
				h.pressKeys(input)
				h.assertDialogOpenAndIdle()
			})
		})
	}
}

func TestBulk_SkipsGuardedReleases(t *testing.T) {
	runScenario(
		t,
		scenario{
			incident: "shared-release",
			releases: []string{"feature-flags", "feature-flags-copy"},
			variants: newVariants(model.Force),
		},
		func(h *harness) {
			h.armDialog()
			h.assertTextVisible("0 to act on, 2 skipped", "--allow-overwrite")
			h.pressKeys("y")
			h.assertDialogOpenAndIdle()
			h.pressKeys("feature-flags\r")
			h.assertConfirmedPlans()
		},
	)
}

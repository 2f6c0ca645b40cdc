package confirm_test

import (
	"strings"
	"testing"

	"hrtop/ui/pager"
)

func TestView_FitsAndKeepsPromptVisible(t *testing.T) {
	runScenario(t, guardedScenario, func(h *harness) {
		h.armDialog()
		for _, width := range []int{40, 61, 80, 200} {
			for _, height := range []int{10, 24, 60} {
				lines := h.dialog.View(width, height)
				view := h.renderText(width, height)
				if len(lines) > height || !strings.Contains(view, "To accept the danger") {
					h.t.Errorf("view exceeds %dx%d or lacks the prompt:\n%s", width, height, view)
				}
				for _, line := range lines {
					if line.Width() != min(width, 100) {
						h.t.Errorf("size %dx%d: line %q has width %d", width, height, line, line.Width())
					}
				}
			}
		}
	})
}

func TestView_ScrollsWithoutDisarming(t *testing.T) {
	runScenario(t, unguardedScenario, func(h *harness) {
		h.armDialog()
		top := h.renderText(80, 7)
		if !strings.Contains(top, "↓↑") || strings.Contains(top, "Same as") {
			h.t.Fatalf("expected a truncated plan with a scroll indicator:\n%s", top)
		}
		h.pressKeys("jjjjjjjj")
		if scrolledText := h.renderText(80, 7); strings.Contains(scrolledText, "Cluster") {
			h.t.Errorf("the down key did not scroll the view:\n%s", scrolledText)
		}
		h.sendMessage(pager.ScrollMsg(-100))
		h.expireTimers()
		if h.renderText(80, 7) != top {
			h.t.Errorf("ScrollMsg did not scroll to the top:\n%s", h.renderText(80, 7))
		}
		h.pressKeys("y")
		h.assertConfirmedPlans("reconcile blackbox")
	})
}

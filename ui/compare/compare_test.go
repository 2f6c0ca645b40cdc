package compare_test

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"hrtop/ui/uitest"
)

func TestCompare_RequiresSeveralClusters(t *testing.T) {
	h := uitest.NewDemo(t, 80, 24)
	h.PressKeys("=")
	h.AssertText("Mark several contexts")
}

func TestCompare_ShowsTableAndDiff(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40, "staging", "prod")
	h.PressKeys("=")
	h.AssertText("0 different", "RELEASE", "staging", "prod")
	h.PressKeys("s")
	h.AssertText("No release is selected.")
	h.PressKeys("G")
	name := strings.Fields(h.FindSelectedRow())[1]
	h.PressKeys("\r")
	h.WaitForText(name+"  staging v", "→ prod v", "Values    no change")
	h.SendMessage(tea.WindowSizeMsg{Width: 100, Height: 40})
	h.AssertText("Values    no change")
	h.PressKeys("\x1b")
	h.AssertSelectedRow(name)
	h.PressKeys("\x1b")
	h.AssertText("HELM STORAGE")
}

func TestCompare_AsksForPairAmongThreeClusters(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40, "dev", "staging", "prod")
	h.PressKeys("=Gd\r")
	h.AssertText("A diff takes two clusters")
	h.PressKeys("dprod dev \r")
	h.WaitForText("  prod v", "→ dev v")
}

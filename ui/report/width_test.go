package report_test

import (
	"strings"
	"testing"

	"charm.land/bubbles/v2/key"

	"hrtop/kube/clusterset"
	"hrtop/model/modeltest"
	"hrtop/model/plan"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

func TestFormatters_FitWidth(t *testing.T) {
	for _, message := range []string{
		strings.Repeat("word ", 40), strings.Repeat("x", 200),
		strings.Repeat("漢字", 60), strings.Repeat(unsafeText, 5),
	} {
		release := newQuotingRelease(message)
		list := []string{message}
		p := &plan.Plan{
			Release:            release,
			Steps:              []plan.Step{plan.SetSuspended{Reason: message}},
			PredictedBehavior:  message,
			Risks:              list,
			RevertedChanges:    list,
			UnknownInputs:      list,
			Guards:             []plan.Guard{{Risk: message}},
			EquivalentCommands: []plan.Command{{Program: plan.FluxCLI, Arguments: list}},
		}
		for _, width := range []int{30, 41, 80, 133} {
			for name, lines := range map[string][]text.Line{
				"findings": report.FormatFindings(release, width),
				"sides":    report.FormatHistories(release, modeltest.Now, width, 10),
				"plan":     report.FormatPlan(p, clusterset.Connection{}, width),
				"batch":    formatPlans(t, []*plan.Plan{p, p}, width),
				"outcome":  report.FormatOutcome(p, plan.Outcome{Text: message}, width),
			} {
				for _, line := range lines {
					if line.Width() > width {
						t.Errorf("%s at width %d: line %q has width %d", name, width, line, line.Width())
					}
				}
			}
		}
	}
}

func TestFormatHints_DropsTrailingHints(t *testing.T) {
	hints := []key.Help{{Key: "y", Desc: "confirm"}, {Key: "esc", Desc: "cancel"}, {Key: "?", Desc: "a"}}
	for width, expected := range map[int]string{
		8: "", 9: "y confirm", 20: "y confirm", 21: "y confirm  esc cancel", 26: "y confirm  esc cancel  ? a",
	} {
		if actual := report.FormatHints(hints, width).String(); actual != expected {
			t.Errorf("width %d: actual %q, expected %q", width, actual, expected)
		}
	}
}

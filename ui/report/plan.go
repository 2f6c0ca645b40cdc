package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/plan"
	"hrtop/model/secret"
	"hrtop/ui/text"
)

const (
	labelWidth = 9
	// maxPreviewNames bounds each list of names in a plan's preview.
	maxPreviewNames = 6
)

// FormatField formats a labelled paragraph.
func FormatField(label string, body text.Line, width int) []text.Line {
	return text.WrapWithPrefix(text.Dim.Render(label).FitWidth(labelWidth), body, width)
}

// FormatTitle returns the heading for request.
func FormatTitle(request plan.Request) string {
	title := string(request.Action)
	switch {
	case title == "":
		title = "fix"
	case request.Force:
		title += ", forced"
	case request.OnlyReason != "":
		title += " what was suspended for " + strconv.Quote(request.OnlyReason)
	case request.OnlyOwn:
		title += " what I suspended"
	}
	return strings.ToUpper(title[:1]) + title[1:]
}

// FormatPlan formats the plan for one release, with its guards first.
func FormatPlan(p *plan.Plan, connection clusterset.Connection, width int) []text.Line {
	lines := append(FormatField("Release", formatReleaseState(p.Release), width), formatPlanBody(p, width)...)
	var commandLines []string
	for _, command := range p.EquivalentCommands {
		arguments := buildEquivalentArgs(connection, command, p.Release)
		commandLines = append(commandLines, wrapCommand(arguments, width-labelWidth)...)
	}
	for i, line := range commandLines {
		lines = append(lines, FormatField(labelFirstItem(i, "Same as"), text.Dim.Render(line), width)...)
	}
	return lines
}

// labelFirstItem returns label for index 0, and "" for the other items of a list.
func labelFirstItem(index int, label string) string {
	if index > 0 {
		return ""
	}
	return label
}

func formatReleaseState(release *model.Release) text.Line {
	line := text.Join(
		text.Bold.Render(release.ID.String()+"  "),
		FormatControllerStatus(release),
		text.Dim.Render("  ·  "),
		FormatStorageStatus(release),
	)
	if reason := release.GetSuspendReason(); reason != "" {
		masked := secret.MaskUserText(release, reason)
		line = text.Join(line, text.Dim.Render("  ·  suspended for: "), text.Plain.Render(masked))
	}
	return line
}

// formatPlanBody formats a plan without its release and its equivalent commands.
func formatPlanBody(p *plan.Plan, width int) (lines []text.Line) {
	addItem := func(label string, prefix text.Line, body text.Line) {
		lines = append(
			lines, text.WrapWithPrefix(text.Join(text.Dim.Render(label).FitWidth(labelWidth), prefix), body, width)...,
		)
	}
	if p.Refusal != "" {
		addItem("Refused", nil, text.Warning.Render(p.Refusal))
	}
	if p.NoOpReason != "" {
		addItem("No need", nil, text.Plain.Render(p.NoOpReason))
	}
	for i, guard := range p.Guards {
		addItem(labelFirstItem(i, "Danger"), text.Critical.Render("✖ "), text.Critical.Render(guard.String()))
	}
	lines = append(lines, formatSteps(p.Steps, width)...)
	if p.PredictedBehavior != "" {
		addItem("Then", nil, text.Plain.Render(p.PredictedBehavior))
	}
	if p.Prediction != nil {
		addItem("Flux may", nil, text.Plain.Render(formatPossibleOperations(p.Prediction)))
	}

	for i, change := range p.RevertedChanges {
		addItem(labelFirstItem(i, "Undoes"), text.Warning.Render("▲ "), text.Plain.Render(change))
	}
	for i, stage := range slices.Concat(p.SkippedStages, p.UnverifiedStages) {
		addItem(labelFirstItem(i, "Left out"), text.Warning.Render("▲ "), text.Plain.Render(stage))
	}
	for i, risk := range p.Risks {
		addItem(labelFirstItem(i, "Risks"), text.Warning.Render("▲ "), text.Plain.Render(risk))
	}
	if p.Preview != nil {
		lines = append(lines, FormatConsequences(p.Preview, width, maxPreviewNames)...)
	}
	if len(p.UnknownInputs) > 0 {
		addItem("Unseen", nil, text.Dim.Render(strings.Join(p.UnknownInputs, "; ")))
	}
	return lines
}

func formatSteps(steps []plan.Step, width int) (lines []text.Line) {
	for i, step := range steps {
		label := text.Dim.Render(labelFirstItem(i, "Steps")).FitWidth(labelWidth)
		prefix := text.Join(label, text.Accent.Render(fmt.Sprintf("%d. ", i+1)))
		lines = append(lines, text.WrapWithPrefix(prefix, text.Plain.Render(step.String()), width)...)
	}
	return lines
}

// formatPossibleOperations lists every operation that Flux may run, including remediations.
func formatPossibleOperations(prediction *flux.Prediction) string {
	var names []string
	for op := range prediction.PossibleOps.All {
		names = append(names, op.String())
	}
	return cmp.Or(strings.Join(names, ", "), "do nothing")
}

// FormatOutcome formats the outcome of p.
func FormatOutcome(p *plan.Plan, outcome plan.Outcome, width int) []text.Line {
	return FormatNamedOutcome(p.Release.ID.String(), outcome, width)
}

// FormatNamedOutcome is FormatOutcome with name in place of the release ID.
func FormatNamedOutcome(name string, outcome plan.Outcome, width int) []text.Line {
	icon := text.Critical.Render("✖ ")
	if outcome.Result == plan.Succeeded && outcome.Partial {
		icon = text.Warning.Render("▲ ")
	} else if outcome.Result == plan.Succeeded {
		icon = text.Success.Render("✔ ")
	}
	return text.WrapWithPrefix(icon, text.Join(text.Bold.Render(name+": "), text.Plain.Render(outcome.Text)), width)
}

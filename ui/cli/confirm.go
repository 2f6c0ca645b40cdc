package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"hrtop/model/changeset"
	"hrtop/model/policy"
	"hrtop/ui/page"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

func (a *actionRun) getMode() policy.Mode {
	_, isInputTerminal := asTerminal(a.cmd.InOrStdin())
	_, isOutputTerminal := asTerminal(a.cmd.OutOrStdout())
	switch {
	case a.dryRun:
		return policy.DryRun
	case a.yes:
		return policy.AssumeYes
	case isInputTerminal && isOutputTerminal:
		return policy.Interactive
	default:
		return policy.NonInteractive
	}
}

func (a *actionRun) ConfirmPlans(decisions []policy.Decision) (isConfirmed bool, err error) {
	// The eligible plans of one cluster have the same verdict, so the first represents the batch.
	index := slices.IndexFunc(decisions, policy.Decision.IsEligible)
	if index < 0 && len(decisions) > 1 {
		return false, nil
	}
	var message string
	switch decision := decisions[max(index, 0)]; decision.Verdict {
	case policy.Run:
		isConfirmed = true
	case policy.Confirm:
		isConfirmed, err = a.promptForConfirmation(decision, len(decisions) > 1)
		message = "Nothing was changed."
		if errors.Is(err, errPasted) {
			message = "Nothing was changed: a pasted answer does not count. Type it."
			err = nil
		}
	case policy.Skip:
		message = formatSkipReason(decision)
	}
	switch {
	case isConfirmed:
		a.out.ignoreBrokenPipe()
		return true, nil
	case err != nil || message == "":
		return false, err
	case a.dryRun:
		return false, a.printLines(text.Plain.Render(message))
	default:
		return false, a.printLines(text.Warning.Render(message))
	}
}

// formatSkipReason returns the reason that decision's plan is skipped, or "" if the printed plan already states it.
func formatSkipReason(decision policy.Decision) string {
	switch decision.Reason {
	case policy.Guarded:
		var flags []string
		for _, guard := range decision.Guards {
			flags = append(flags, "--"+string(guard.Override))
		}
		return "Refused, and nothing was changed. To accept the danger, pass " + strings.Join(flags, " and ") + "."
	case policy.RequiresUser:
		return "Nothing was changed. To decide, name the release and leave out --yes."
	case policy.NotWritable:
		return report.FormatAccess(decision.Access)
	case policy.DryRunOnly:
		return "Dry run: nothing was changed."
	case policy.NoTerminal:
		return "Nothing was changed: there is no terminal to ask on. Pass --yes to carry this out."
	}
	if alternative := decision.Plan.Alternative; alternative != "" {
		return fmt.Sprintf("Nothing was changed. You can %s instead.", alternative)
	}
	return ""
}

func (a *actionRun) promptForConfirmation(decision policy.Decision, isBatch bool) (bool, error) {
	id := decision.Plan.Release.ID
	question := "Carry this out? [y/N] "
	isAccepted := func(answer string) bool { return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") }
	if decision.RequiresName() {
		question = "To accept the danger, type " + id.Name + ": "
		isAccepted = func(answer string) bool { return answer == id.Name || answer == id.String() }
	}
	hasDiff := !isBatch && decision.Plan.Preview != nil
	if hasDiff {
		if err := a.printLines(text.Dim.Render("Answer d to see the diff first.")); err != nil {
			return false, err
		}
	}
	answer, err := a.readAnswer(question)
	if hasDiff && err == nil && answer == "d" && !isAccepted(answer) {
		if err := a.printDiff(decision.Plan.Preview); err != nil {
			return false, err
		}
		answer, err = a.readAnswer(question)
	}
	return err == nil && isAccepted(answer), err
}

func (a *actionRun) printDiff(preview *changeset.Preview) error {
	layout, err := page.NewPreview(preview)
	if err != nil {
		return err
	}
	return a.printLines(append(layout.FormatPage(preview, false, a.out.columns).Lines, nil)...)
}

func (a *actionRun) readAnswer(question string) (string, error) {
	input, _ := asTerminal(a.cmd.InOrStdin())
	if a.prompt == nil {
		a.prompt = newPrompt(input, a.cmd.OutOrStdout())
	}
	return a.prompt.readTerminalAnswer(a.cmd.Context(), input, question)
}

package cli

import (
	"hrtop/kube/clusterset"
	"hrtop/kube/remediation"
	"hrtop/model/plan"
	"hrtop/model/verdict"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// formatFixResult formats the findings and pending checks that remain after the fix loop, and returns the exit code.
func (a *actionRun) formatFixResult(result remediation.Result) (lines []text.Line, code int) {
	width := a.out.getWidth()
	check := &report.Check{IsRequestedByName: true}
	for _, state := range result.Releases {
		release := state.Release
		check.Releases = append(check.Releases, release)
		if state.PendingReason != "" {
			message := release.ID.String() + " is not ready yet, so it is too early to call it fixed: " +
				state.PendingReason
			lines = append(lines, text.WrapWithPrefix(nil, text.Warning.Render(message), width)...)
		}
		if release.ComputeVerdict().State() != verdict.Failed {
			continue
		}
		lines = append(lines, nil, text.Accent.Render(release.ID.String()))
		lines = append(lines, report.FormatFinding(&release.Findings[0], width)...)
		if state.RequiresUser {
			const advice = "Its remedy would end a suspension, so only you can decide:"
			command := report.FormatRemedyCommand(result.Cluster.DescribeConnection(), release)
			lines = append(lines, text.WrapWithPrefix(text.NewPadding(2), text.Warning.Render(advice), width)...)
			lines = append(lines, text.Join(text.Dim.Render("  $ "), text.Plain.Render(command)))
		}
	}
	check.UnverifiedChecks = listUnverifiedChecks(result.Cluster, check)
	printLimitations(a.cmd, []*clusterset.Cluster{result.Cluster}, check)
	switch {
	case len(check.UnverifiedChecks) > 0 || result.Status == plan.Errored:
		code = exitError
	case len(lines) > 0:
		code = exitFailure
	}
	switch {
	case len(lines) > 0:
	case len(check.UnverifiedChecks) > 0:
		lines = []text.Line{text.Warning.Render("◌ No check failed, but not every check ran.")}
	default:
		lines = []text.Line{text.Success.Render("✔ Nothing above info remains.")}
	}
	return lines, code
}

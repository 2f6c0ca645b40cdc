package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hrtop/kube/clusterset"
	"hrtop/kube/remediation"
	"hrtop/model/plan"
	"hrtop/model/policy"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// actionRun is one invocation of an action command. It implements remediation.Frontend.
type actionRun struct {
	*globalOptions
	actionFlags
	cmd     *cobra.Command
	out     *output
	request plan.Request
	prompt  *prompt

	set *clusterset.Set
	// needsSeparator is true between one cluster's successful result and the next output.
	needsSeparator bool
}

// runAction runs request on the named or selected releases. An empty request.Action runs the fix loop.
func (g *globalOptions) runAction(cmd *cobra.Command, flags actionFlags, request plan.Request, names []string) error {
	switch {
	case len(names) == 0 && g.selector == "" && !flags.all && !request.HasFilter():
		return errors.New("name a release as NS/NAME, or select some with -l or --all")
	case flags.all && len(names) > 0:
		return errors.New("give names or --all, not both")
	case flags.timeout <= 0:
		return errors.New("--timeout must be above zero")
	}
	// The default timeout applies to each plan. Only an explicit --timeout applies to the whole command.
	commandTimeout := flags.timeout
	if !cmd.Flags().Changed("timeout") {
		commandTimeout = 0
	}
	deadline := remediation.NewDeadline(cmd.Context(), commandTimeout)
	defer deadline.Stop()
	cmd.SetContext(deadline.Context())

	run := &actionRun{globalOptions: g, actionFlags: flags, cmd: cmd, out: g.newOutput(cmd), request: request}
	err := run.remediateReleases(deadline, names)
	_, isReported := errors.AsType[exitStatus](err)
	switch {
	case err == nil || isReported || !deadline.HasExpired():
		return err
	case deadline.HasWritten():
		return newExitError(exitFailure) // The outcomes have reported the timeout.
	default:
		return fmt.Errorf("timed out after %s (--timeout), and nothing was changed", flags.timeout)
	}
}

func (a *actionRun) remediateReleases(deadline *remediation.Deadline, names []string) (err error) {
	query := clusterset.Query{Names: names, Intent: clusterset.IntentWrite, UseContextNamespace: a.all}
	if plan.GetDefinition(a.request.Action).Requirement == plan.NeedsHelmReleaseOnly {
		query.Intent = clusterset.IntentSuspend
	}
	a.set, err = a.openClusters(deadline.Context())
	if err != nil {
		return err
	}
	if _, err := a.set.ResolveNames(deadline.Context(), query); err != nil {
		return err
	}
	selections, err := a.set.ListSelections(a.everyContext)
	if err != nil {
		return err
	}
	options := remediation.Options{
		Request: a.request, UsesSelector: len(names) == 0, Timeout: a.timeout,
		Policy: policy.Policy{Mode: a.getMode(), Overrides: a.listOverrides()},
	}
	failedIndex, err := remediation.NewExecutor(a.set).RemediateReleases(deadline, selections, options, a)
	if err != nil && failedIndex < len(selections)-1 {
		var skippedClusters []string
		for _, selection := range selections[failedIndex+1:] {
			skippedClusters = append(skippedClusters, selection.Cluster.Name())
		}
		failedCluster := selections[failedIndex].Cluster.Name()
		message := "Stopped at " + failedCluster + ". Nothing was done in " + strings.Join(skippedClusters, ", ") + "."
		_ = a.printLines(text.Warning.Render(message))
	}
	return err
}

// printLines prints lines, after an empty line if they are the first that follow another cluster's result.
func (a *actionRun) printLines(lines ...text.Line) error {
	if a.needsSeparator {
		lines = append([]text.Line{nil}, lines...)
	}
	a.needsSeparator = false
	return a.out.printLines(lines...)
}

func (a *actionRun) ShowPlanning(plannedCount, totalCount int) {
	a.notify(fmt.Sprintf("planning, %d of %d done", plannedCount, totalCount))
}

func (a *actionRun) ShowPlans(decisions []policy.Decision) error {
	var lines []text.Line
	if len(decisions) == 1 {
		lines = append(lines, text.Accent.Render(report.FormatTitle(decisions[0].Plan.Request)))
	}
	lines = append(lines, report.FormatDecisions(a.set, decisions, a.out.getWidth())...)
	return a.printLines(append(lines, nil)...)
}

func (a *actionRun) ShowProgress(progress remediation.Progress) {
	lines := []text.Line{text.Dim.Render("… " + progress.Plan.Release.ID.String() + ": " + progress.Message)}
	if progress.Outcome != nil {
		lines = report.FormatOutcome(progress.Plan, *progress.Outcome, a.out.getWidth())
	}
	_ = a.printLines(lines...) // A write error must not stop a plan between two steps.
}

func (a *actionRun) ShowResult(result remediation.Result) error {
	code := int(result.Status)
	var lines []text.Line
	if result.IsExpired {
		lines = append(lines, text.Warning.Render("Not started: --timeout has passed."))
	}
	switch {
	case a.request.Action == "":
		var summary []text.Line
		summary, code = a.formatFixResult(result)
		lines = append(lines, summary...)
	case result.PlanCount > 0:
	case a.request.OnlyReason != "":
		lines = append(lines, text.Plain.Render("Nothing is suspended for that reason."))
	default:
		lines = append(lines, text.Plain.Render("Nothing is suspended by "+result.Cluster.GetUser()+"."))
	}
	if len(lines) > 0 {
		if err := a.printLines(lines...); err != nil {
			return err
		}
	}
	a.needsSeparator = code == exitSuccess
	return newExitError(code)
}

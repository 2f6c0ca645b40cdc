package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/verdict"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

type checkOptions struct {
	format                 string
	deep, includeUnmanaged bool
	// includeHistory loads the recent records of unhealthy releases, for output that is read without cluster access.
	includeHistory bool
	// includeVersions loads the deployed records that status.history omits.
	includeVersions bool
	// minFindingAge, if set, is the minimum age of a reported finding.
	minFindingAge time.Duration
	// listOnly prints only the table, and excludes findings from the exit code.
	listOnly bool
}

func (g *globalOptions) newCheckCommand() *cobra.Command {
	var options checkOptions
	cmd := &cobra.Command{
		Use:   "check [NS/NAME...]",
		Short: "List what is stuck, and why",
		Long: "Check diagnoses releases. It exits 0 when all is fine, 1 on a warning or worse, " +
			"and 2 when it could not see everything.",
		Example: `  hrtop check
  hrtop check payments/api -o markdown
  hrtop check -o json | jq '.releases[] | select(.findings != [])'
  kubectl get helmreleases,secrets,leases -A --show-managed-fields -o yaml | hrtop check --from -`,
	}
	format := addOutputFlag(cmd, "text", "wide", "json", "yaml", "markdown")
	cmd.Flags().DurationVar(&options.minFindingAge, "older-than", 0,
		"count only what has lasted this long, a suspension too")
	cmd.Flags().BoolVar(&options.deep, "deep", false,
		"read every newest record and look for object drift, as for named releases")
	cmd.Flags().BoolVar(&options.includeUnmanaged, "helm", false, "include Helm releases that Flux does not manage")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if cmd.Flags().Changed("older-than") && options.minFindingAge <= 0 {
			return fmt.Errorf("--older-than must be above zero, not %s", options.minFindingAge)
		}
		options.format = format.value
		options.includeHistory = format.value == "markdown"
		return g.runCheck(cmd, names, options)
	}
	return cmd
}

func (g *globalOptions) newGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get [NS/NAME...]",
		Short: "List releases with both sides",
		Long: "Get prints the table of hrtop check. " +
			"It exits 0 whatever it finds, and 2 when it could not see everything.",
		Example: "  hrtop get hr -A -o wide\n  hrtop get hr api -n payments -o yaml",
	}
	format := addOutputFlag(cmd, "text", "wide", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		return g.runCheck(cmd, names, checkOptions{format: format.value, listOnly: true})
	}
	return cmd
}

func (g *globalOptions) runCheck(cmd *cobra.Command, names []string, options checkOptions) error {
	set, check, err := g.checkReleases(cmd.Context(), names, options)
	if err != nil {
		return err
	}
	out := g.newOutput(cmd)
	check.IsWide = options.format == "wide"
	switch {
	case options.format == "json":
		err = check.WriteJSON(cmd.OutOrStdout())
	case options.format == "yaml":
		err = printAsYAML(cmd.OutOrStdout(), check.WriteJSON)
	case options.listOnly:
		err = out.printLines(check.FormatTable()...)
	case options.format == "markdown":
		err = out.printLines(splitPlainLines(check.FormatMarkdown())...)
	default:
		err = out.printLines(check.FormatText(out.getWidth())...)
	}
	if err != nil {
		return err
	}
	printLimitations(cmd, set.Clusters(), check)
	switch {
	case len(check.UnverifiedChecks) > 0:
		return newExitError(exitError)
	case !options.listOnly && slices.ContainsFunc(check.Releases, hasFailedCheck):
		return newExitError(exitFailure)
	default:
		return nil
	}
}

func hasFailedCheck(release *model.Release) bool {
	return release.ComputeVerdict().State() == verdict.Failed
}

// splitPlainLines converts document to lines, so that --ascii applies to the output.
func splitPlainLines(document string) (lines []text.Line) {
	for line := range strings.Lines(document) {
		lines = append(lines, text.Plain.Render(strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// checkReleases opens the clusters and diagnoses the named releases, or all in scope.
func (g *globalOptions) checkReleases(
	ctx context.Context, names []string, options checkOptions,
) (*clusterset.Set, *report.Check, error) {
	set, err := g.openClusters(ctx)
	if err != nil {
		return nil, nil, err
	}
	check, err := g.checkClusters(ctx, set, names, options)
	return set, check, err
}

func newCheckQuery(names []string) clusterset.Query {
	return clusterset.Query{
		Names: names, Intent: clusterset.IntentDiagnose, Prefetch: clusterset.DetailAll, IncludeUnmanaged: true,
	}
}

// checkClusters resolves names and diagnoses the releases. In a multi-cluster set, the result includes the failed
// clusters.
func (g *globalOptions) checkClusters(
	ctx context.Context, set *clusterset.Set, names []string, options checkOptions,
) (*report.Check, error) {
	if _, err := set.ResolveNames(ctx, newCheckQuery(names)); err != nil {
		return nil, err
	}
	parts := make([]*report.Check, len(set.Clusters()))
	err := set.ForEachCluster(func(index int, cluster *clusterset.Cluster) (err error) {
		parts[index], err = g.checkCluster(ctx, cluster, len(names) > 0, options)
		if err == nil && set.IsMultiCluster() {
			return cluster.Status().Err // The cluster may have failed during the diagnosis.
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for index, cluster := range set.Clusters() {
		if err := cluster.Err(); err != nil {
			parts[index] = &report.Check{Context: cluster.Name(), Err: err, UnverifiedChecks: []string{err.Error()}}
			if cluster.IsLive() {
				parts[index].Time = time.Now()
			}
		}
	}
	return report.MergeChecks(parts), ctx.Err()
}

// checkCluster waits until the findings of the cluster's selected releases are complete.
func (g *globalOptions) checkCluster(
	ctx context.Context, cluster *clusterset.Cluster, isNamed bool, options checkOptions,
) (*report.Check, error) {
	ids := cluster.SelectedIDs()
	isReported := func(release *model.Release) bool {
		return isNamed || options.includeUnmanaged || !release.IsUnmanaged()
	}
	// retainMatchingDetails keeps the details loaded for the rest of the command.
	retainMatchingDetails := func(level clusterset.DetailLevel, matches func(*model.Release) bool) {
		cluster.RetainDetails(level, slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool {
			release := cluster.GetCachedRelease(id)
			return release == nil || !matches(release)
		})...)
	}
	level := clusterset.DetailFindings
	if isNamed {
		level = clusterset.DetailAll
	} else if options.deep {
		retainMatchingDetails(clusterset.DetailObjects, isReported)
	}
	releases, err := cluster.GetReleases(ctx, ids, level)
	if err == nil && options.includeVersions {
		retainMatchingDetails(clusterset.DetailRecords, isDeployedVersionUnknown)
		releases, err = cluster.LoadReleases(ctx, ids, level)
	}
	if err == nil && options.includeHistory && !isNamed {
		retainMatchingDetails(clusterset.DetailPreview,
			func(release *model.Release) bool { return release.GetSeverity() > model.Info })
		releases, err = cluster.LoadReleases(ctx, ids, level)
	}
	if err != nil {
		return nil, err
	}
	check := &report.Check{
		Context:           cluster.Name(),
		Connection:        cluster.DescribeConnection(),
		Time:              cluster.Now(),
		IsRequestedByName: isNamed,
		Releases: slices.DeleteFunc(releases, func(release *model.Release) bool {
			return release == nil || !isReported(release)
		}),
	}
	if options.minFindingAge > 0 {
		for i, release := range check.Releases {
			check.Releases[i] = release.DowngradeRecentFindings(check.Time.Add(-options.minFindingAge))
		}
	}
	check.SortReleases()
	var ignoredChecks []verdict.Name
	if options.includeVersions {
		// Chart versions do not depend on the health of objects.
		ignoredChecks = []verdict.Name{model.WorkloadsCheck, model.ResourcesCheck}
	}
	check.UnverifiedChecks = listUnverifiedChecks(cluster, check, ignoredChecks...)
	return check, nil
}

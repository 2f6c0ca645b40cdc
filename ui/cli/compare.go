package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hrtop/kube/clusterset"
	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/fleet"
	"hrtop/ui/page"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

func (g *globalOptions) newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare [NS/NAME...]",
		Short: "Show which chart version each cluster has deployed",
		Long: "Compare lists releases down and clusters across, differences first.\n" +
			"It exits 0 when all agree, 1 when they differ, and 2 when it could not see everything.",
		Example: "  hrtop compare --contexts staging,'prod-*'\n" +
			"  hrtop diff payments/api --contexts staging,prod-eu",
	}
	format := addOutputFlag(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		set, err := g.openClusters(cmd.Context())
		if err != nil {
			return err
		}
		if !set.IsMultiCluster() {
			return errors.New("name two or more clusters with --contexts")
		}
		check, err := g.checkClusters(cmd.Context(), set, names, checkOptions{includeVersions: true})
		if err != nil {
			return err
		}
		clusters := make([]fleet.Cluster, len(set.Clusters()))
		for i, cluster := range set.Clusters() {
			clusters[i] = cluster.BuildFleetCluster(check.ClusterChecks[i].Releases)
		}
		rows := fleet.CompareClusters(clusters)
		if format.value == "json" {
			err = check.WriteComparisonJSON(cmd.OutOrStdout(), rows)
		} else {
			summary := text.Plain.Render(report.FormatComparisonSummary(rows) + ".")
			err = g.newOutput(cmd).printLines(append(report.FormatComparison(set.ListNames(), rows), nil, summary)...)
		}
		if err != nil {
			return err
		}
		printLimitations(cmd, set.Clusters(), check)
		switch {
		case len(check.UnverifiedChecks) > 0 ||
			slices.ContainsFunc(rows, func(row fleet.Row) bool { return row.HasUnknown }):
			return newExitError(exitError)
		case len(rows) > 0 && rows[0].HasDifference:
			return newExitError(exitFailure)
		default:
			return nil
		}
	}
	return cmd
}

// isDeployedVersionUnknown reports whether only a record's payload has the version of the deployed chart.
func isDeployedVersionUnknown(release *model.Release) bool {
	if release.HelmRelease == nil {
		return false
	}
	chart, isDeployed := release.FindDeployedChart()
	return isDeployed && chart.Version == ""
}

// diffClusters compares a release in the two clusters that --contexts names.
func (g *globalOptions) diffClusters(cmd *cobra.Command, set *clusterset.Set, name string) error {
	query := clusterset.Query{Names: []string{name}, Intent: clusterset.IntentReadRecords}
	if _, err := set.ResolveNames(cmd.Context(), query); err != nil {
		return err
	}
	if len(set.Clusters()) != 2 {
		return fmt.Errorf("a diff is between two clusters, and --contexts matches %s",
			strings.Join(set.ListNames(), ", "))
	}
	var targets [2]inspect.Target
	for i, cluster := range set.Clusters() {
		if err := cluster.Err(); err != nil {
			return fmt.Errorf("%s: %w", cluster.Name(), err)
		}
		releases, err := cluster.LoadReleases(cmd.Context(), cluster.SelectedIDs(), clusterset.DetailFindings)
		if err != nil {
			return err
		}
		if len(releases) == 0 || releases[0] == nil {
			return fmt.Errorf("%s has no release %s", cluster.Name(), set.Keys()[0])
		}
		targets[i] = inspect.Target{Inspector: cluster.GetAccess(releases[0]).Records, Release: releases[0]}
	}
	pair, err := inspect.ReadDeployedPair(cmd.Context(), targets[0], targets[1], g.showSecrets)
	if err != nil {
		return err
	}
	out := g.newOutput(cmd)
	diff, err := page.FormatClusterDiff(pair, out.columns)
	if err != nil {
		return err
	}
	return out.printLines(diff.FormatReport(targets[0].Release.ID)...)
}

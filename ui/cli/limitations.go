package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/verdict"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// listUnverifiedChecks returns a message for each required check that did not run, except for excludedChecks.
func listUnverifiedChecks(cluster *clusterset.Cluster, check *report.Check, excludedChecks ...verdict.Name) []string {
	var reasons []string
	if !check.IsRequestedByName {
		reasons = slices.Clone(cluster.Status().DeniedReasons)
	}
	for _, release := range check.Releases {
		for _, skippedCheck := range release.ListUnverifiedChecks().Exclude(excludedChecks...) {
			reasons = append(reasons, skippedCheck.Reason)
		}
	}
	slices.Sort(reasons)
	return slices.Compact(reasons)
}

// printLimitations writes the limitations of check to standard error.
func printLimitations(cmd *cobra.Command, clusters []*clusterset.Cluster, check *report.Check) {
	if clusters[0].DescribeConnection().Origin == clusterset.OriginDemo {
		cmd.PrintErrln("hrtop: this is a recording with shifted times; make sandbox runs the live one")
	}
	printMessages := func(prefix string, messages []string) {
		for _, message := range messages {
			cmd.PrintErrln("hrtop: " + text.Escape(prefix+message))
		}
	}
	if len(clusters) == 1 {
		printMessages("", listLimitations(clusters[0], check))
	}
	for i, part := range check.ClusterChecks {
		printMessages(part.Context+": ", listLimitations(clusters[i], part))
	}
}

func listLimitations(cluster *clusterset.Cluster, check *report.Check) (messages []string) {
	if status := cluster.Status(); status.UsesFallback && !check.IsRequestedByName {
		messages = append(messages, fmt.Sprintf(
			"you may not list helmreleases in all namespaces, so this is namespace %s alone", status.Namespaces[0]))
	}
	var unknowns []string
	for _, release := range check.Releases {
		if release.Live != nil && release.Live.Limitation != "" && cluster.IsLive() {
			messages = append(messages, release.ID.String()+": "+release.Redact(release.Live.Limitation))
		}
		for _, parent := range release.ParentKustomizations {
			// A recording without Kustomizations most likely omits them intentionally.
			if reason := parent.DescribeReadError(); reason != "" && (cluster.IsLive() || check.IsRequestedByName) {
				unknowns = append(unknowns,
					fmt.Sprintf("%s %s, so whether the newest commit is applied is not known", parent.Ref(), reason))
			}
		}
		if !cluster.IsLive() && isHealthOmitted(release) {
			unknowns = append(unknowns, "the file lacks workloads or custom resources, so their health is not known")
		}
		if values := release.Values; values != nil && !values.Invalid && len(values.SourceErrors) > 0 {
			unknowns = append(unknowns, fmt.Sprintf(
				"whether the values of %s have changed is not known: %s", release.ID,
				strings.Join(values.SourceErrors, " ")))
		}
	}
	slices.Sort(unknowns)
	messages = append(messages, slices.Compact(unknowns)...)
	for _, unverifiedCheck := range check.UnverifiedChecks {
		messages = append(messages, "could not see everything: "+unverifiedCheck)
	}
	return messages
}

// isHealthOmitted reports whether a file lacks a managed release's workloads or custom resources.
func isHealthOmitted(release *model.Release) bool {
	return !release.IsUnmanaged() && slices.ContainsFunc(release.ComputeVerdict(), func(check verdict.Check) bool {
		return check.Optional && (check.Name == model.WorkloadsCheck || check.Name == model.ResourcesCheck)
	})
}

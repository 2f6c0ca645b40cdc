package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/ui/text"
)

// Check is the result of hrtop check.
type Check struct {
	Context string
	// Connection supplies the flags of suggested commands.
	Connection clusterset.Connection
	Time       time.Time
	Releases   []*model.Release
	// UnverifiedChecks describes the required checks that did not run.
	UnverifiedChecks []string
	// IsRequestedByName means that the arguments name the releases, so Info findings are reported too.
	IsRequestedByName bool
	// IsWide adds the chart and source columns to the table.
	IsWide bool
	// ClusterChecks holds the Check of each cluster, if there are several.
	ClusterChecks []*Check
	// Err is the error that prevented the check of this cluster.
	Err error
}

// MergeChecks merges the checks of several clusters. A remote release's records are reported once, under its
// HelmRelease.
func MergeChecks(clusterChecks []*Check) *Check {
	if len(clusterChecks) == 1 {
		return clusterChecks[0]
	}
	mergedCheck := &Check{ClusterChecks: clusterChecks}
	var contexts []string
	spokeIDs := map[model.ID]bool{}
	for _, clusterCheck := range clusterChecks {
		contexts = append(contexts, clusterCheck.Context)
		mergedCheck.Releases = append(mergedCheck.Releases, clusterCheck.Releases...)
		mergedCheck.Time = model.MaxTime(mergedCheck.Time, clusterCheck.Time)
		mergedCheck.IsRequestedByName = mergedCheck.IsRequestedByName || clusterCheck.IsRequestedByName
		for _, readError := range clusterCheck.UnverifiedChecks {
			mergedCheck.UnverifiedChecks = append(mergedCheck.UnverifiedChecks, clusterCheck.Context+": "+readError)
		}
		for _, release := range clusterCheck.Releases {
			if row, isRemote := release.GetRemoteStorageID(); isRemote {
				spokeIDs[row] = true
			}
		}
	}
	mergedCheck.Context = strings.Join(contexts, ",")
	mergedCheck.Releases = slices.DeleteFunc(
		mergedCheck.Releases,
		func(release *model.Release) bool { return spokeIDs[release.ID] },
	)
	mergedCheck.SortReleases()
	return mergedCheck
}

// findClusterCheck returns the Check of the cluster that contains release.
func (c *Check) findClusterCheck(release *model.Release) *Check {
	i := slices.IndexFunc(c.ClusterChecks, func(clusterCheck *Check) bool {
		return clusterCheck.Context == release.ID.Context
	})
	if i >= 0 {
		return c.ClusterChecks[i]
	}
	return c
}

func (c *Check) formatName(release *model.Release) string {
	return FormatName(release.ID, len(c.ClusterChecks) > 0)
}

// FormatName formats a release ID, followed by its context if withContext is set.
func FormatName(id model.ID, withContext bool) string {
	if withContext {
		return id.String() + " in " + id.Context
	}
	return id.String()
}

// formatClusterName names the checked cluster, which can differ from the context's if flags override it.
func (c *Check) formatClusterName() string {
	if c.Connection.Origin == clusterset.OriginLive {
		return c.Connection.DisplayName
	}
	if len(c.ClusterChecks) == 0 {
		return c.Context
	}
	reachableChecks := slices.DeleteFunc(slices.Clone(c.ClusterChecks), func(clusterCheck *Check) bool {
		return clusterCheck.Err != nil
	})
	if len(reachableChecks) < len(c.ClusterChecks) {
		return fmt.Sprintf("%d of %d clusters", len(reachableChecks), len(c.ClusterChecks))
	}
	return FormatCount(len(reachableChecks), "cluster")
}

// SortReleases sorts the releases by Rank, in descending severity.
func (c *Check) SortReleases() {
	type rankedRelease struct {
		Rank
		release *model.Release
	}
	order := make([]rankedRelease, len(c.Releases))
	for i, release := range c.Releases {
		order[i] = rankedRelease{NewRank(release), release}
	}
	slices.SortFunc(order, func(a, b rankedRelease) int { return a.Compare(b.Rank) })
	for i := range order {
		c.Releases[i] = order[i].release
	}
}

// FormatTable formats one row for each release, or returns nil if there are none.
func (c *Check) FormatTable() []text.Line {
	if len(c.Releases) == 0 {
		return nil
	}
	buildRow := func(name, cluster text.Line, columns, extraColumns []text.Line) []text.Line {
		cells := []text.Line{name}
		if len(c.ClusterChecks) > 0 {
			cells = append(cells, cluster)
		}
		cells = append(cells, columns...)
		if c.IsWide {
			cells = append(cells, extraColumns...)
		}
		return cells
	}
	dim, plain := text.Dim.Render, text.Plain.Render
	columns := []text.Line{dim("FINDING"), dim("CONTROLLER"), dim("  HELM STORAGE")}
	wideColumns := []text.Line{dim("CHART"), dim("VERSION"), dim("APP"), dim("CHANGED"), dim("SOURCE")}
	rows := [][]text.Line{buildRow(dim("  RELEASE"), dim("CLUSTER"), columns, wideColumns)}
	for _, release := range c.Releases {
		var code text.Line
		if len(release.Findings) > 0 {
			code = GetSeverityRole(release.GetSeverity()).Render(string(release.Findings[0].Code))
		} else {
			code = formatSkippedLabel(release)
		}
		var extraColumns []text.Line
		if chart := release.GetLatestChart(); c.IsWide {
			age := model.FormatAge(release.GetLastChangeTime(), c.Time)
			extraColumns = []text.Line{
				plain(chart.Name), plain(chart.Version), plain(chart.AppVersion), plain(age), FormatSourceName(release),
			}
		}
		rows = append(
			rows,
			buildRow(
				text.Join(FormatVerdictSymbol(release), plain(" "+release.ID.String())),
				plain(release.ID.Context),
				[]text.Line{
					code,
					FormatControllerStatus(release),
					text.Join(FormatDriftSymbol(release), text.NewPadding(1), FormatStorageStatus(release)),
				},
				extraColumns,
			),
		)
	}
	return text.AlignColumns(rows)
}

// FormatText formats the table, followed by each cause with the releases that it blocks.
func (c *Check) FormatText(width int) []text.Line {
	var counts [model.Critical + 1]int
	for _, release := range c.Releases {
		counts[release.GetSeverity()]++
	}
	lines := c.FormatTable()
	for _, clusterCheck := range c.ClusterChecks {
		if clusterCheck.Err != nil {
			lines = append(
				append(lines, nil), FormatClusterError(clusterCheck.Context, clusterCheck.Err.Error(), width)...,
			)
		}
	}
	for _, release := range c.Releases {
		worstCheck := release.ComputeVerdict().FindWorstCheck()
		if c.IsRequestedByName && len(release.Findings) == 0 && worstCheck.IsPending() {
			lines = append(lines, nil, text.Accent.Render(c.formatName(release)))
			lines = append(
				lines,
				text.WrapWithPrefix(
					text.Dim.Render("◌ "), text.Plain.Render(DescribeSkippedCheck(worstCheck)), width,
				)...,
			)
		}
	}
	for _, group := range c.groupByCause() {
		first := group[0]
		lines = append(lines, nil, text.Accent.Render(c.formatName(first)))
		for i := range first.Findings {
			lines = append(lines, FormatFinding(&first.Findings[i], width)...)
		}
		if command := FormatRemedyCommand(c.findClusterCheck(first).Connection, first); command != "" {
			lines = append(lines, text.Join(text.Dim.Render("  $ "), text.Plain.Render(command)))
		}
		if len(group) > 1 {
			lines = append(
				lines, text.WrapWithPrefix(text.NewPadding(2), FormatBlockedReleases(listIDs(group[1:])), width)...,
			)
		}
	}
	summary := fmt.Sprintf("%s in %s: %d critical, %s.", FormatCount(len(c.Releases), "release"), c.formatClusterName(),
		counts[model.Critical], FormatCount(counts[model.Warning], "warning"))
	return append(lines, nil, text.Plain.Render(summary))
}

// groupByCause groups the releases that have reportable findings. A release whose only finding has an earlier group's
// cause is added to that group.
func (c *Check) groupByCause() [][]*model.Release {
	var groups [][]*model.Release
	for _, release := range c.Releases {
		if len(release.Findings) == 0 || (release.GetSeverity() <= model.Info && !c.IsRequestedByName) {
			continue
		}
		rank := NewRank(release)
		last := len(groups) - 1
		hasSingleProblem := len(release.Findings) == 1 || release.Findings[1].Severity <= model.Info
		if last >= 0 && hasSingleProblem && rank.SharesCause(NewRank(groups[last][0])) {
			groups[last] = append(groups[last], release)
		} else {
			groups = append(groups, []*model.Release{release})
		}
	}
	return groups
}

func listIDs(releases []*model.Release) []model.ID {
	ids := make([]model.ID, len(releases))
	for i, release := range releases {
		ids[i] = release.ID
	}
	return ids
}

// FormatBlockedReleases lists the releases that share a cause.
func FormatBlockedReleases(ids []model.ID) text.Line {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.String()
	}
	const format = "The same cause holds up %s: %s."
	return text.Warning.Render(fmt.Sprintf(format, FormatCount(len(ids), "other release"), strings.Join(names, ", ")))
}

// formatRemedy formats a remedy's advice, prefixed with its action.
func formatRemedy(remedy model.Remedy) string {
	if remedy.Action == "" {
		return remedy.Advice
	}
	return string(remedy.Action) + ": " + remedy.Advice
}

package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"hrtop/kube/clusterset"
	"hrtop/model/plan"
	"hrtop/model/policy"
	"hrtop/ui/text"
)

// FormatDecisions formats the plans of one action, grouped by cluster.
func FormatDecisions(set *clusterset.Set, decisions []policy.Decision, width int) (lines []text.Line) {
	getContext := func(decision policy.Decision) string { return decision.Plan.Release.ID.Context }
	isWritable := slices.ContainsFunc(decisions, func(d policy.Decision) bool { return d.Access == policy.ReadWrite })
	groups := groupBy(decisions, getContext)
	if len(groups) > 1 {
		lines = FormatField(
			"Order", text.Plain.Render("One cluster after another. The first failure stops the rest."), width,
		)
	}
	for _, group := range groups {
		if len(lines) > 0 {
			lines = append(lines, nil)
		}
		cluster := set.FindCluster(getContext(group[0]))
		lines = append(lines, formatClusters(cluster, group, width)...)
		connection := cluster.DescribeConnection()
		switch access := group[0].Access; {
		case len(decisions) == 1:
			lines = append(lines, FormatPlan(group[0].Plan, connection, width)...)
		case isWritable && access != policy.ReadWrite:
			message := FormatCount(len(group), "release") + ": " + FormatAccess(access)
			lines = append(lines, FormatField("Skipped", text.Warning.Render(message), width)...)
		default:
			lines = append(lines, formatBatch(group, connection, width)...)
		}
	}
	return lines
}

// formatClusters names the clusters that the plans write to: cluster, and any other cluster that stores their Helm
// records.
func formatClusters(cluster *clusterset.Cluster, decisions []policy.Decision, width int) []text.Line {
	if !cluster.IsLive() {
		return FormatField("Cluster", text.Bold.Render(cluster.Name()), width)
	}
	formatField := func(label string, connection clusterset.Connection) []text.Line {
		return FormatField(
			label, text.Join(text.Bold.Render(connection.DisplayName), text.Dim.Render("  "+connection.Server)), width,
		)
	}
	home := cluster.DescribeConnection()
	lines := formatField("Cluster", home)
	isListed := map[string]bool{home.DisplayName: true}
	for _, decision := range decisions {
		if storage := cluster.DescribeStorageConnection(decision.Plan.Release); !isListed[storage.DisplayName] {
			isListed[storage.DisplayName] = true
			lines = append(lines, formatField("Storage", storage)...)
		}
	}
	return lines
}

// FormatAccess explains why a cluster accepts no writes. It returns "" for policy.ReadWrite.
func FormatAccess(access policy.Access) string {
	switch access {
	case policy.ReadWrite:
		return ""
	case policy.Demo:
		return "This is a recording, so nothing is changed. make sandbox runs the live one."
	case policy.Snapshot:
		return "This is a file, so nothing is changed."
	default:
		return "hrtop is read-only here, so nothing is changed."
	}
}

// formatBatch formats the eligible plans, followed by the other plans with the reason why each is skipped.
func formatBatch(decisions []policy.Decision, connection clusterset.Connection, width int) []text.Line {
	var eligiblePlans, skippedPlans []*plan.Plan
	for _, decision := range decisions {
		if decision.IsEligible() {
			eligiblePlans = append(eligiblePlans, decision.Plan)
		} else {
			skippedPlans = append(skippedPlans, decision.Plan)
		}
	}
	summary := fmt.Sprintf("%d to act on, %d skipped", len(eligiblePlans), len(skippedPlans))
	lines := FormatField("Releases", text.Bold.Render(summary), width)
	if len(eligiblePlans) == 1 {
		lines = append(append(lines, nil), FormatPlan(eligiblePlans[0], connection, width)...)
	} else if len(eligiblePlans) > 1 {
		lines = append(lines, formatGroupedPlans(eligiblePlans, width)...)
	}
	if len(eligiblePlans) > 0 && len(skippedPlans) > 0 {
		lines = append(lines, nil)
	}
	for i, p := range skippedPlans {
		reason := p.Refusal + p.NoOpReason
		for _, guard := range p.Guards {
			reason += fmt.Sprintf("%s Act on it alone, or pass --%s. ", guard, guard.Override)
		}
		body := text.Join(text.Warning.Render(p.Release.ID.String()+": "), text.Plain.Render(strings.TrimSpace(reason)))
		lines = append(lines, FormatField(labelFirstItem(i, "Skipped"), body, width)...)
	}
	return lines
}

// formatGroupedPlans formats one line and one preview for each release. Text that several plans share is printed once.
func formatGroupedPlans(plans []*plan.Plan, width int) (lines []text.Line) {
	hasSameSteps := len(groupByText(plans, func(p *plan.Plan, width int) []text.Line {
		return formatSteps(p.Steps, width)
	})) == 1
	if hasSameSteps {
		lines = formatSteps(plans[0].Steps, width)
	}
	formatSharedText := func(p *plan.Plan, width int) []text.Line {
		sharedPlan := *p
		sharedPlan.Preview = nil
		if hasSameSteps {
			sharedPlan.Steps = nil
		}
		return formatPlanBody(&sharedPlan, width)
	}
	for _, group := range groupByText(plans, formatSharedText) {
		label := "Each of"
		if len(group) == 1 {
			label = "Release"
		}
		lines = append(lines, nil)
		for i, p := range group {
			lines = append(lines, FormatField(labelFirstItem(i, label), formatReleaseState(p.Release), width)...)
			if p.Preview == nil {
				continue
			}
			for _, paragraph := range formatBriefConsequences(p.Preview, maxPreviewNames) {
				lines = append(lines, text.WrapWithPrefix(text.NewPadding(labelWidth+2), paragraph, width)...)
			}
		}
		lines = append(lines, formatSharedText(group[0], width)...)
	}
	return lines
}

// groupBy groups items by key, in the order of each key's first occurrence.
func groupBy[T any](items []T, getKey func(T) string) (groups [][]T) {
	indexByKey := map[string]int{}
	for _, item := range items {
		key := getKey(item)
		if _, exists := indexByKey[key]; !exists {
			indexByKey[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexByKey[key]] = append(groups[indexByKey[key]], item)
	}
	return groups
}

// groupByText groups the plans for which format returns the same text.
func groupByText(plans []*plan.Plan, format func(p *plan.Plan, width int) []text.Line) [][]*plan.Plan {
	return groupBy(plans, func(p *plan.Plan) string { return text.Join(format(p, math.MaxInt32)...).String() })
}

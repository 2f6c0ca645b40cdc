package report

import (
	"cmp"
	"fmt"
	"time"

	"hrtop/model"
	"hrtop/ui/text"
)

// formatSpecOrigin formats the object that applies a HelmRelease and its commits, or returns nil if there is none.
func formatSpecOrigin(release *model.Release, now time.Time) text.Line {
	prefix := text.Dim.Render("Spec    ")
	if len(release.ParentKustomizations) == 0 {
		if owner, hasOwner := release.FindExternalOwner(); hasOwner {
			return text.Join(prefix, text.Plain.Render(owner.String()), text.Dim.Render("  hrtop does not follow it"))
		}
		return nil
	}
	parent := release.ParentKustomizations[0]
	return text.Join(
		prefix, text.Plain.Render(model.KindKustomization+"/"+parent.Name+"  "), FormatCommits(parent, now),
	)
}

// FormatCommits compares the commit that a Kustomization has applied with the one that its source has fetched.
func FormatCommits(parent *model.ParentKustomization, now time.Time) text.Line {
	if parent.Kustomization == nil {
		return text.Dim.Render(parent.DescribeReadError())
	}
	applied := cmp.Or(model.AbbreviateRevision(parent.Kustomization.GetAppliedRevision()), "nothing")
	line := text.Join(text.Dim.Render("applied "), text.Plain.Render(applied))
	switch fetched := parent.GetFetchedArtifact(); {
	case parent.DescribeReadError() != "":
		line = text.Join(line, text.Dim.Render("  "+parent.DescribeReadError()))
	case parent.HasUnappliedRevision():
		line = text.Join(line, text.Mismatch.Render(" ≠ fetched "+model.AbbreviateRevision(fetched.Revision)))
	case fetched.Revision != "":
		line = text.Join(line, text.Dim.Render("  first fetched "+model.FormatRelativeTime(fetched.UpdateTime, now)))
	}
	if parent.Kustomization.Spec.Suspend {
		line = text.Join(line, text.Info.Render("  suspended"))
	}
	return line
}

// FormatSources formats the origins of the chart and of the spec.
func FormatSources(release *model.Release, now time.Time) []text.Line {
	lines := []text.Line{text.Join(text.NewPadding(1), FormatChartOrigin(release, now))}
	if spec := formatSpecOrigin(release, now); spec != nil {
		lines = append(lines, text.Join(text.NewPadding(1), spec))
	}
	return lines
}

// FormatPodCount formats ready and desired pods, or returns nil if the counts are unknown.
func FormatPodCount(release *model.Release) text.Line {
	pods, isKnown := release.CountPods()
	role := text.Plain
	switch finding := release.GetFinding(model.WorkloadDown); {
	case !isKnown:
		return nil
	case finding != nil:
		role = GetSeverityRole(finding.Severity)
	case pods.IsDegraded():
		role = text.Info
	}
	return role.Render(fmt.Sprintf("%d/%d", pods.Ready, pods.Desired))
}

package rollout

import (
	"fmt"
	"slices"

	"hrtop/model"
)

// ChartComparison is the result of comparing a HelmChart's artifact with the files in its source.
type ChartComparison struct {
	// ChangedFile is the path of a file that differs, or "".
	ChangedFile string
	// Err is the error that prevented the comparison.
	Err error
}

// RecordChartComparison stores comparison, in response to Progress.NeedsChartComparison.
func (t *Tracker) RecordChartComparison(release *model.Release, comparison ChartComparison) {
	t.comparisons[identifyArtifacts(release)] = comparison
}

// artifactPair identifies the artifacts of a HelmChart and of its source.
type artifactPair struct{ source, chart string }

func identifyArtifacts(release *model.Release) artifactPair {
	source, chart := release.Chain.Origin().Source.Status.Artifact, release.GetChartSource().Status.Artifact
	return artifactPair{source.Revision + source.Digest, chart.Revision + chart.Digest}
}

// isChartRebuilt reports whether the chart's artifact is known to contain the commit.
// Under reconcileStrategy ChartVersion, source-controller keeps the old package until the version changes.
func (e *evaluation) isChartRebuilt(origin, chart *model.Source) bool {
	artifact := chart.Status.Artifact
	switch {
	case e.chartRebuilt || chart.Spec.ReconcileStrategy == "Revision":
	case e.chartBeforeCommit == artifact.Revision+artifact.Digest:
		return false
	case e.chartBeforeCommit == "" && artifact.UpdateTime.Before(origin.Status.Artifact.UpdateTime):
		return false
	}
	e.chartRebuilt = true
	return true
}

// verifyChartContent evaluates a chart that was not repackaged for the commit.
func (e *evaluation) verifyChartContent(chart *model.Source) bool {
	prefix := fmt.Sprintf("%s stays at %s: the commit has not raised the chart's version", chart.Ref(),
		chart.Status.Artifact.Revision)
	const advice = "Raise the version in Chart.yaml, or set reconcileStrategy: Revision"
	appliesManifests := slices.ContainsFunc(e.ParentKustomizations, func(parent *model.ParentKustomization) bool {
		return len(e.revisionsSinceCommit[parent.Source.Ref]) > 0
	})
	switch comparison, hasComparison := e.comparisons[identifyArtifacts(e.Release)]; {
	case !hasComparison:
		e.NeedsChartComparison = true
		return false
	case comparison.ChangedFile != "":
		return e.setResult(Failed, fmt.Sprintf("%s, so the change to %s is not deployed. %s",
			prefix, comparison.ChangedFile, advice))
	case comparison.Err == nil:
		e.recordStage(prefix + ", and the chart's files are unchanged.")
		return true
	case appliesManifests:
		reason := e.Redact(comparison.Err.Error())
		return e.setResult(Unknown, fmt.Sprintf("%s, and hrtop cannot tell whether its files changed: %s. %s",
			prefix, reason, advice))
	default:
		return e.setResult(Failed, fmt.Sprintf("%s, so no change to the chart is deployed. %s", prefix, advice))
	}
}

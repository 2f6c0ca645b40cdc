package preview

import (
	"context"

	"hrtop/model"
	"hrtop/model/rollout"
)

// CompareChartWithSource fetches the artifacts of a release's HelmChart and of its source, and compares their files.
func (p *Previewer) CompareChartWithSource(ctx context.Context, release *model.Release) rollout.ChartComparison {
	chart := release.GetChartSource()
	chartArchive, err := p.fetchArtifact(ctx, chart.Status.Artifact)
	if err != nil {
		return rollout.ChartComparison{Err: err}
	}
	source, err := p.fetchArtifact(ctx, release.Chain.Origin().Source.Status.Artifact)
	if err != nil {
		return rollout.ChartComparison{Err: err}
	}
	changedFile, err := rollout.FindChangedChartFile(source, chartArchive, chart.Spec)
	return rollout.ChartComparison{ChangedFile: changedFile, Err: err}
}

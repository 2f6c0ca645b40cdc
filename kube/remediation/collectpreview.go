package remediation

import (
	"hrtop/kube/desired"
	"hrtop/kube/preview"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/plan"
)

func (c *collector) previewUpgrade(dryRun bool) *changeset.Preview {
	confirmedPlan := c.confirmedPlan
	isRendered := confirmedPlan != nil && confirmedPlan.Preview != nil && confirmedPlan.Preview.Rendered
	if isRendered && !confirmedPlan.Preview.UsesLookup && c.hasSameInputs(confirmedPlan) {
		return c.previewer.RefreshImpact(c.ctx, c.release, confirmedPlan.Preview)
	}
	release := desired.NewRelease(c.release)
	options := preview.Options{SkipStatusChecks: true}
	result := c.previewer.RenderRelease(c.ctx, release, options)
	// Revalidation skips the dry run, since no guard depends on it.
	if dryRun && confirmedPlan == nil {
		result = c.previewer.DryRunRelease(c.ctx, release, result, options)
	}
	return result
}

func (c *collector) hasSameInputs(confirmedPlan *plan.Plan) bool {
	previous := confirmedPlan.Release.GetChartSource()
	current := c.release.GetChartSource()
	hasSameChart := (previous == nil) == (current == nil) &&
		(current == nil || previous.Status.Artifact.Digest == current.Status.Artifact.Digest)
	hasSameBase := confirmedPlan.Preview.To.Revision == getNewestRevision(c.release)+1
	hasSameSpec := confirmedPlan.Release.HelmRelease.Meta.Generation == c.release.HelmRelease.Meta.Generation
	return hasSameChart && hasSameBase && hasSameSpec &&
		(c.getEvidence().ValuesDigest == "" || c.getEvidence().ValuesDigest == confirmedPlan.Preview.ValuesDigest)
}

func getNewestRevision(release *model.Release) int {
	if newest := release.GetNewestRecord(); newest != nil {
		return newest.Revision
	}
	return 0
}

func (c *collector) previewRollback(step plan.HelmRollback) *changeset.Preview {
	return c.previewer.PreviewRollback(c.ctx, c.release, step.Revision, step.NoHooks)
}

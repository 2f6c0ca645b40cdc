package plan

import "hrtop/model"

// loadPreview sets Preview if the plan leads to an install or an upgrade.
func (b *builder) loadPreview() {
	if b.mayReleaseCurrentSpec() {
		// Before a repair, a dry run would only report the error that the repair resolves.
		b.Preview = b.getFact(UpgradePreviewQuery{DryRun: b.Request.Action != model.RepairCause})
	}
}

// hasExactPreview reports whether Preview is rendered and no fetch can change the previewed manifest.
func (b *builder) hasExactPreview() bool {
	request := b.Prediction.Request
	return b.Preview != nil && b.Preview.Rendered && !request.Fetch && !request.Push
}

// mayReleaseCurrentSpec reports whether Flux may install or upgrade even if no fetch finds a new revision.
func (b *builder) mayReleaseCurrentSpec() bool {
	if b.Prediction == nil || !b.TriggersReconcile() || b.Request.Action == model.ApplyPush ||
		b.hr.Meta.IsTerminating() {
		return false
	}
	request := b.Prediction.Request
	if !request.Fetch && !request.Push {
		return b.Prediction.MayRelease()
	}
	request.Fetch, request.Push = false, false
	return b.predictOperations(request).MayRelease()
}

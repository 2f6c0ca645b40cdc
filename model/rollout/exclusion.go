package rollout

import (
	"fmt"

	"hrtop/model"
)

// findDisabledApply returns why kustomize-controller ignores the HelmRelease or its outermost Kustomization, or "".
// Such an object has no entry in ParentKustomizations.
func (e *evaluation) findDisabledApply() string {
	meta, name := &e.HelmRelease.Meta, "the HelmRelease"
	lastIndex := len(e.ParentKustomizations) - 1
	if lastIndex >= 0 && e.ParentKustomizations[lastIndex].Kustomization != nil {
		meta = &e.ParentKustomizations[lastIndex].Kustomization.Meta
		name = e.ParentKustomizations[lastIndex].Ref().String()
	}
	if policy := meta.FindApplyPolicy(); policy.IsDisabled() && meta.HasKustomizationLabels() {
		return fmt.Sprintf("kustomize-controller does not update %s, which has %s", name, policy)
	}
	return ""
}

// verifyApplyPolicy ends the wait if an object in the parent chain has ssa: IfNotPresent, which excludes it from
// updates.
func (e *evaluation) verifyApplyPolicy() bool {
	meta, name := &e.HelmRelease.Meta, "the HelmRelease"
	for _, parent := range e.ParentKustomizations {
		if parent.Kustomization == nil {
			break
		}
		hasCommit := len(e.revisionsSinceCommit[parent.Source.Ref]) > 0
		isCreatedByCommit := meta.CreationTimestamp.After(parent.GetFetchedArtifact().UpdateTime) ||
			(e.wasAbsent && !meta.CreationTimestamp.Before(parent.GetFetchedArtifact().UpdateTime))
		if policy := meta.FindApplyPolicy(); policy == model.ApplyIfNotPresent && hasCommit && !isCreatedByCommit {
			return e.setResult(Unknown, fmt.Sprintf("%s does not update %s, which has %s, so a change to it in the "+
				"commit "+
				"is not applied", parent.Ref(), name, policy))
		}
		meta, name = &parent.Kustomization.Meta, parent.Ref().String()
	}
	return true
}

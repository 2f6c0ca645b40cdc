package rollout

import (
	"slices"

	"hrtop/model"
)

// SetInputKustomizations supplies the Kustomizations that apply the release's valuesFrom objects and sources.
func (t *Tracker) SetInputKustomizations(parents []*model.ParentKustomization) {
	t.inputKustomizations = parents
}

// verifyInputsApplied waits for the input Kustomizations whose source has the commit, which may change the values or
// the chart.
func (e *evaluation) verifyInputsApplied() bool {
	for _, parent := range e.inputKustomizations {
		revisions := e.revisionsSinceCommit[parent.Source.Ref]
		switch {
		case parent.IsLoading():
			return false
		case parent.Kustomization == nil || len(revisions) == 0:
		case !slices.Contains(revisions, parent.Kustomization.GetAppliedRevision()):
			return e.reportUnappliedCommit(parent)
		}
	}
	return true
}

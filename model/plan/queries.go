package plan

import (
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/flux"
)

// The queries. An incomplete result sets Objects.IsComplete to false, model.Impact.ReadErrors or
// DryRunResult.IsInconclusive. The plan then has a guard or an entry in UnknownInputs.
type (
	// EvidenceQuery returns the inputs of the controller model other than the release.
	EvidenceQuery struct{ queryOf[flux.Evidence] }
	// SharedSourceQuery returns the other HelmReleases whose charts have the same source.
	SharedSourceQuery struct{ queryOf[[]model.Key] }
	// ConflictsQuery returns the other HelmReleases, in any namespace, that use the same Helm release.
	ConflictsQuery struct{ queryOf[[]model.Key] }

	// ObjectsQuery returns the live state of the objects and unfinished hooks of Revision.
	ObjectsQuery struct {
		queryOf[Objects]
		Revision int
	}
	// InventoryQuery returns the live state of the objects in the HelmRelease's status.inventory.
	InventoryQuery struct{ queryOf[Objects] }
	// AdoptableObjectsQuery returns the existing objects that an install of an unrendered chart could adopt.
	AdoptableObjectsQuery struct{ queryOf[Objects] }
	// NameCollisionsQuery returns the unowned objects of common kinds that have the release's name prefix.
	NameCollisionsQuery struct{ queryOf[Objects] }
	// DriftQuery compares the newest revision with the live objects as Flux does. It returns nil without a record.
	DriftQuery struct{ queryOf[*model.LiveState] }

	// PatchDeniedQuery returns the subset of Objects that the user has no permission to patch.
	PatchDeniedQuery struct {
		queryOf[[]model.Ref]
		Objects []model.Ref
	}
	// ApplyScopeQuery returns the objects that are affected when Kustomization applies a new commit.
	ApplyScopeQuery struct {
		queryOf[ApplyScope]
		Kustomization *model.ParentKustomization
	}
	// FailureAnalysisQuery analyzes the release's failure with uncached reads.
	FailureAnalysisQuery struct{ queryOf[model.FailureAnalysis] }
	// DryRunQuery tests whether the API server accepts the failed revision's rejected objects after Repairs.
	DryRunQuery struct {
		queryOf[DryRunResult]
		Repairs []model.Repair
	}

	// UpgradePreviewQuery renders the next install or upgrade. DryRun adds a server-side dry run.
	UpgradePreviewQuery struct {
		queryOf[*changeset.Preview]
		DryRun bool
	}
	// RollbackPreviewQuery returns the preview of Step.
	RollbackPreviewQuery struct {
		queryOf[*changeset.Preview]
		Step HelmRollback
	}
	// RollbackQuery returns the preconditions of a rollback to Revision with the Helm CLI.
	RollbackQuery struct {
		queryOf[RollbackFacts]
		Revision int
	}

	// TransitionImpactQuery returns the objects that Transition deletes.
	TransitionImpactQuery struct {
		queryOf[model.Impact]
		Transition Transition
	}
	// UninstallImpactQuery returns Objects and the dependents that are deleted with them.
	UninstallImpactQuery struct {
		queryOf[model.Impact]
		Objects []model.Object
	}
	// RepairImpactQuery returns the object that Repair deletes and the dependents that are deleted with it.
	RepairImpactQuery struct {
		queryOf[model.Impact]
		Repair model.Repair
	}
	// UnownedClaimsQuery returns the PersistentVolumeClaims that an unrendered manifest could adopt.
	UnownedClaimsQuery struct{ queryOf[model.Impact] }
	// UpgradeEstimateQuery is the fallback for a preview that did not render.
	UpgradeEstimateQuery struct {
		queryOf[Estimate]
		// HasSameInputs is true if the chart, the values and the post-renderers equal those of the last attempt.
		HasSameInputs bool
	}
)

// Transition is a Helm operation from one stored revision to another.
type Transition struct {
	From, To int
	// Operation selects the hooks that run. It is empty if no hook runs.
	Operation string
}

// Estimate is the set of objects that an unrendered upgrade can delete.
type Estimate struct {
	model.Impact
	// IsExact is true if a stored revision has the manifest that the upgrade renders. Otherwise Impact is the worst
	// case.
	IsExact bool
}

// Objects is the live state of a set of objects.
type Objects struct {
	Items []model.Object
	// IsComplete is false if a list or a read failed, so that Items may lack objects.
	IsComplete bool
}

// listExistingRefs returns the objects that exist and are not hooks.
func (o Objects) listExistingRefs() (refs []model.Ref) {
	for i := range o.Items {
		if object := &o.Items[i]; !object.Hook && object.Exists() {
			refs = append(refs, object.Ref)
		}
	}
	return refs
}

// ApplyScope is the set of objects that a Kustomization's next apply affects.
type ApplyScope struct {
	// Objects is the Kustomization's inventory, and Releases holds the cached HelmReleases among Objects.
	Objects  []model.Ref
	Releases []*model.HelmRelease
	// SiblingKustomizations lists the other Kustomizations with the same source.
	SiblingKustomizations []model.Key
}

// DryRunResult is the result of a DryRunQuery. The zero value means that the API server rejected no object.
type DryRunResult struct {
	// Rejection is the API server's error, masked.
	Rejection string
	// IsInconclusive is true if the dry run did not run or had no definite result.
	IsInconclusive bool
}

// RollbackFacts is the result of a RollbackQuery.
type RollbackFacts struct {
	// HasHelm is true if the Helm CLI is on the PATH.
	HasHelm bool
	// WrongNamespaceObjects lists the objects that the Helm CLI would create in the storage namespace instead of the
	// target namespace.
	WrongNamespaceObjects []model.Ref
	// RestoredFields lists the fields that only the target revision has. RemovedFields lists those that only the newest
	// revision has.
	RestoredFields, RemovedFields []Field
}

// Field identifies one field of one object.
type Field struct {
	Object model.Ref
	// Path is a JSON pointer.
	Path string
}

func (f Field) String() string { return f.Object.String() + " " + f.Path }

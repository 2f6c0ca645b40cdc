package plan

import (
	"context"

	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/repair"
)

// RepairObject deletes or patches a release's object, provided that its UID and content version are unchanged.
type RepairObject struct{ model.Repair }

func (s RepairObject) String() string { return formatRepairStep(s.Repair) }

func formatRepairStep(plannedRepair model.Repair) string {
	definition, _ := repair.LookupDefinition(plannedRepair.Kind) // addRepair refuses an unknown kind.
	return definition.FormatStep(plannedRepair)
}

func (RepairObject) updateFluxRequest(*flux.Request) bool { return false }

// GetPermission implements Step.
func (s RepairObject) GetPermission(*model.Release) Permission {
	verb := "delete"
	if repair.GetOperation(s.Repair) == repair.PatchField {
		verb = "patch"
	}
	return Permission{Object: s.Object, Verbs: []string{"get", verb}, APIVersion: s.APIVersion}
}

// Run implements Step.
func (s RepairObject) Run(ctx context.Context, r Runner) error { return r.RepairObject(ctx, s.Repair) }

// RewriteRecord edits the manifest of a record that an earlier step copied.
type RewriteRecord struct {
	Record model.Record
	Repair model.Repair
}

func (s RewriteRecord) String() string { return formatRepairStep(s.Repair) }

func (RewriteRecord) updateFluxRequest(*flux.Request) bool { return false }

// GetPermission implements Step.
func (s RewriteRecord) GetPermission(*model.Release) Permission {
	return newSecretPermission(s.Record.Key(), "get", "patch")
}

// Run implements Step.
func (s RewriteRecord) Run(ctx context.Context, r Runner) error { return r.RewriteRecord(ctx, s) }

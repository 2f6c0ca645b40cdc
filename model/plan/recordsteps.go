package plan

import (
	"context"
	"fmt"

	"hrtop/model"
	"hrtop/model/flux"
)

func newSecretPermission(key model.Key, verbs ...string) Permission {
	return Permission{Object: model.Ref{Kind: model.KindSecret, Key: key}, Verbs: verbs}
}

// MarkFailed sets a record's status to failed, in payload and label.
type MarkFailed struct{ Record model.Record }

func (s MarkFailed) String() string {
	return fmt.Sprintf(
		"Mark v%d failed instead of %s, in Secret %s",
		s.Record.Revision,
		s.Record.Status(),
		s.Record.Key(),
	)
}

func (MarkFailed) updateFluxRequest(*flux.Request) bool { return false }

// GetPermission implements Step.
func (s MarkFailed) GetPermission(*model.Release) Permission {
	return newSecretPermission(s.Record.Key(), "get", "patch")
}

// Run implements Step.
func (s MarkFailed) Run(ctx context.Context, r Runner) error { return r.MarkFailed(ctx, s.Record) }

// CopyRecord copies a record to a Secret that Helm's label selector excludes, and verifies the copy.
type CopyRecord struct{ Record model.Record }

func (s CopyRecord) String() string {
	return fmt.Sprintf("Copy v%d to Secret %s and check the copy", s.Record.Revision, BuildBackupKey(s.Record))
}

func (CopyRecord) updateFluxRequest(*flux.Request) bool { return false }

// GetPermission implements Step.
func (CopyRecord) GetPermission(release *model.Release) Permission {
	return newSecretPermission(model.Key{Namespace: release.Storage.Namespace}, "get", "create")
}

// Run implements Step.
func (s CopyRecord) Run(ctx context.Context, r Runner) error { return r.CopyRecord(ctx, s.Record) }

// BuildBackupKey returns the key of a record's copy. The UID prevents a collision with a later record of the same
// revision.
func BuildBackupKey(record model.Record) model.Key {
	return model.Key{
		Namespace: record.Storage.Namespace,
		Name: fmt.Sprintf(
			"hrtop.set-aside.v1.%s.v%d.%.8s-%s",
			record.Storage.Name,
			record.Revision,
			record.UID,
			record.ResourceVersion,
		),
	}
}

// DeleteRecord deletes a record that an earlier step copied.
type DeleteRecord struct{ Record model.Record }

func (s DeleteRecord) String() string { return "Delete Secret " + s.Record.Key().String() }

func (DeleteRecord) updateFluxRequest(*flux.Request) bool { return false }

// GetPermission implements Step.
func (s DeleteRecord) GetPermission(*model.Release) Permission {
	return newSecretPermission(s.Record.Key(), "delete")
}

// Run implements Step.
func (s DeleteRecord) Run(ctx context.Context, r Runner) error { return r.DeleteRecord(ctx, s.Record) }

// HelmRollback runs the user's Helm CLI.
type HelmRollback struct {
	Revision int
	// ServerSide preserves the release's apply method. NoHooks is spec.rollback.disableHooks.
	ServerSide, NoHooks bool
}

func (s HelmRollback) String() string { return fmt.Sprintf("Run helm rollback to v%d", s.Revision) }

func (HelmRollback) updateFluxRequest(*flux.Request) bool { return false }

// GetPermission implements Step.
func (HelmRollback) GetPermission(release *model.Release) Permission {
	return newSecretPermission(model.Key{Namespace: release.Storage.Namespace}, "create", "update")
}

// Run implements Step.
func (s HelmRollback) Run(ctx context.Context, r Runner) error { return r.RunHelmRollback(ctx, s) }

package plan

import (
	"context"

	"hrtop/model"
	"hrtop/model/flux"
)

// Step is one write or wait of a plan. Execution may be interrupted after any step.
type Step interface {
	// String describes the step in the imperative.
	String() string
	// updateFluxRequest adds the step's effect to the request, and reports whether the step affects the controller.
	updateFluxRequest(*flux.Request) bool
	GetPermission(*model.Release) Permission
	Run(context.Context, Runner) error
}

// Permission lists the verbs that a step requires on Object, or on its namespace if Object has no name. A Secret is in
// the release's storage cluster.
type Permission struct {
	Object model.Ref
	Verbs  []string
	// APIVersion is set for an object in the release's manifest, which is also in the storage cluster.
	APIVersion string
}

// Runner executes steps. It has one method for each step type.
type Runner interface {
	SetSuspended(context.Context, SetSuspended) error
	ClearSuspended(context.Context) error
	RequestReconcile(context.Context, RequestReconcile) error
	FetchSource(context.Context, FetchSource) error
	ApplyKustomization(context.Context, ApplyKustomization) error
	AwaitSuspendAcknowledged(context.Context) error
	MarkFailed(context.Context, model.Record) error
	CopyRecord(context.Context, model.Record) error
	DeleteRecord(context.Context, model.Record) error
	RewriteRecord(context.Context, RewriteRecord) error
	RepairObject(context.Context, model.Repair) error
	RunHelmRollback(context.Context, HelmRollback) error
}

// TriggersReconcile reports whether step triggers a reconcile of the HelmRelease.
func TriggersReconcile(step Step) bool {
	request, affectsController := buildFluxRequest([]Step{step})
	return affectsController && !request.Suspend
}

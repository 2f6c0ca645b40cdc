package plan

import (
	"context"
	"fmt"

	"hrtop/model"
	"hrtop/model/flux"
)

func newHelmReleasePermission(release *model.Release) Permission {
	return Permission{
		Object: model.Ref{Kind: model.KindHelmRelease, Key: release.ID.Key},
		Verbs:  []string{"get", "patch"},
	}
}

// SetSuspended sets spec.suspend.
type SetSuspended struct {
	User, Reason string
	// PreviousManager is the field manager that owned spec.suspend. The patch transfers ownership, so an annotation
	// stores the name.
	PreviousManager string
	// IsResetStep annotates the suspension as the first step of a reset, so that an interrupted reset can be detected.
	IsResetStep bool
}

func (s SetSuspended) String() string {
	text := "Set spec.suspend to true"
	if s.User != "" {
		text += ", noting " + s.User
	}
	if s.Reason != "" {
		text += fmt.Sprintf(" and the reason %q", s.Reason)
	}
	return text
}

func (SetSuspended) updateFluxRequest(request *flux.Request) bool {
	request.Suspend = true
	return true
}

// GetPermission implements Step.
func (SetSuspended) GetPermission(release *model.Release) Permission {
	return newHelmReleasePermission(release)
}

// Run implements Step.
func (s SetSuspended) Run(ctx context.Context, r Runner) error { return r.SetSuspended(ctx, s) }

// ClearSuspended removes spec.suspend and the annotations of SetSuspended.
type ClearSuspended struct{}

func (ClearSuspended) String() string { return "Remove spec.suspend" }

func (ClearSuspended) updateFluxRequest(request *flux.Request) bool {
	request.Suspend, request.Resume = false, true
	return true
}

// GetPermission implements Step.
func (ClearSuspended) GetPermission(release *model.Release) Permission {
	return newHelmReleasePermission(release)
}

// Run implements Step.
func (ClearSuspended) Run(ctx context.Context, r Runner) error { return r.ClearSuspended(ctx) }

// RequestReconcile sets the request annotations in one write.
type RequestReconcile struct{ Force, Reset bool }

func (s RequestReconcile) String() string {
	switch {
	case s.Force:
		return "Request a reconcile that forces an upgrade"
	case s.Reset:
		return "Request a reconcile that resets the failure counts"
	default:
		return "Request a reconcile"
	}
}

func (s RequestReconcile) updateFluxRequest(request *flux.Request) bool {
	request.Force, request.Reset = s.Force, s.Reset
	return true
}

// GetPermission implements Step.
func (RequestReconcile) GetPermission(release *model.Release) Permission {
	return newHelmReleasePermission(release)
}

// Run implements Step.
func (s RequestReconcile) Run(ctx context.Context, r Runner) error { return r.RequestReconcile(ctx, s) }

// FetchSource requests a reconcile of a source and waits for the result.
type FetchSource struct {
	Link model.SourceLink
	// AfterCommit is true if an earlier step may have changed the source chain. Link.Role then selects the source.
	AfterCommit bool
}

func (s FetchSource) String() string { return "Reconcile " + s.Link.Ref.String() + " and wait for it" }

func (s FetchSource) updateFluxRequest(request *flux.Request) bool {
	request.Fetch = request.Fetch || s.Link.Role != model.RoleManifests
	return true
}

// GetPermission implements Step.
func (s FetchSource) GetPermission(*model.Release) Permission { return newPatchPermission(s.Link.Ref) }

func newPatchPermission(ref model.Ref) Permission {
	return Permission{Object: ref, Verbs: []string{"patch"}}
}

// Run implements Step.
func (s FetchSource) Run(ctx context.Context, r Runner) error { return r.FetchSource(ctx, s) }

// ApplyKustomization waits until a Kustomization has applied its source's revision. It does not wait for health checks.
type ApplyKustomization struct {
	Kustomization *model.ParentKustomization
	// RequestsReconcile requests a reconcile even without a new commit.
	RequestsReconcile bool
	// IsAncestor is true if Kustomization applies another Kustomization instead of the HelmRelease. A failed ancestor
	// step does not stop the plan.
	IsAncestor bool
}

func (s ApplyKustomization) String() string {
	if s.RequestsReconcile {
		return "Reconcile " + s.Kustomization.Ref().String() + " and wait until it has applied"
	}
	return "Wait until " + s.Kustomization.Ref().String() + " has applied any new commit"
}

func (ApplyKustomization) updateFluxRequest(*flux.Request) bool { return true }

// GetPermission implements Step.
func (s ApplyKustomization) GetPermission(*model.Release) Permission {
	if !s.RequestsReconcile {
		return Permission{}
	}
	return newPatchPermission(s.Kustomization.Ref())
}

// Run implements Step.
func (s ApplyKustomization) Run(ctx context.Context, r Runner) error {
	return r.ApplyKustomization(ctx, s)
}

// AwaitSuspendAcknowledged waits until the controller has acknowledged the suspension.
type AwaitSuspendAcknowledged struct{}

func (AwaitSuspendAcknowledged) String() string { return "Wait until Flux has stopped working on it" }

func (AwaitSuspendAcknowledged) updateFluxRequest(*flux.Request) bool { return false }

// GetPermission implements Step.
func (AwaitSuspendAcknowledged) GetPermission(*model.Release) Permission {
	return Permission{}
}

// Run implements Step.
func (AwaitSuspendAcknowledged) Run(ctx context.Context, r Runner) error {
	return r.AwaitSuspendAcknowledged(ctx)
}

package cluster

import (
	"context"
	"fmt"
	"time"
)

// Suspend sets spec.suspend as `flux suspend` does.
func (c *Cluster) Suspend(ctx context.Context, ref Ref) error {
	return c.patchAs(ctx, fluxManager, ref, "spec: {suspend: true}")
}

// Resume clears spec.suspend as `flux resume` does, without waiting.
func (c *Cluster) Resume(ctx context.Context, ref Ref) error {
	return c.patchAs(ctx, fluxManager, ref, "spec: {suspend: null}")
}

// Request is the key of an annotation that is set together with requestedAt.
type Request string

// The annotations for `flux reconcile --force` and `--reset`.
const (
	Force Request = "reconcile.fluxcd.io/forceAt"
	Reset Request = "reconcile.fluxcd.io/resetAt"
)

// RequestReconcile sets the requestedAt annotation and returns its value, which the controller copies to
// lastHandledReconcileAt.
func (c *Cluster) RequestReconcile(ctx context.Context, ref Ref, extraRequests ...Request) (string, error) {
	token := time.Now().UTC().Format(time.RFC3339Nano)
	annotations := map[Request]string{"reconcile.fluxcd.io/requestedAt": token}
	for _, request := range extraRequests {
		annotations[request] = token
	}
	return token, c.patchAs(
		ctx, fluxManager, ref, fmt.Sprintf("metadata: {annotations: %s}", toInlineJSON(annotations)),
	)
}

// Reconcile requests a reconcile and waits until it succeeds or fails.
func (c *Cluster) Reconcile(ctx context.Context, ref Ref, extraRequests ...Request) error {
	token, err := c.RequestReconcile(ctx, ref, extraRequests...)
	if err != nil {
		return err
	}
	_, err = c.WaitForObject(ctx, ref, func(o FluxObject) bool { return o.Status.LastHandledReconcileAt == token })
	return err
}

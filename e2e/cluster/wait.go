package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// waitTimeout is long because dozens of releases share a few CPU cores.
const waitTimeout = 2 * time.Minute

// WaitUntil polls check until it returns nil. On timeout the error wraps check's last error.
func WaitUntil(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	for interval := 50 * time.Millisecond; ; interval = min(interval*3/2, 500*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait ended (%w), last error: %w", ctx.Err(), err)
		case <-time.After(interval):
		}
	}
}

// WaitForObject waits until a Flux object satisfies condition, for example FluxObject.IsReady, and returns it.
func (c *Cluster) WaitForObject(ctx context.Context, ref Ref, condition func(FluxObject) bool) (FluxObject, error) {
	var object FluxObject
	err := WaitUntil(ctx, func() (err error) {
		if object, err = c.Get[FluxObject](ctx, ref); err == nil && !condition(object) {
			err = fmt.Errorf("%s: %s", ref, object)
		}
		return err
	})
	return object, err
}

// HasReason matches an object whose condition of conditionType has reason.
func HasReason(conditionType, reason string) func(FluxObject) bool {
	return func(o FluxObject) bool { return o.GetCondition(conditionType).Reason == reason }
}

// WaitUntilExists waits for an object of any kind.
func (c *Cluster) WaitUntilExists(ctx context.Context, ref Ref) error {
	return WaitUntil(ctx, func() error {
		_, err := c.Get[Object](ctx, ref)
		return err
	})
}

// WaitUntilDeleted waits until an object is deleted, including its finalizers.
func (c *Cluster) WaitUntilDeleted(ctx context.Context, ref Ref) error {
	return WaitUntil(ctx, func() error {
		_, err := c.Get[Object](ctx, ref)
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(err, fmt.Errorf("%s still exists", ref))
	})
}

// WaitUntilServed waits until the presence of kind in API discovery, which Helm uses, equals isServed.
func (c *Cluster) WaitUntilServed(ctx context.Context, kind Kind, isServed bool) error {
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(c.newAdminConfig()))
	if err != nil {
		return err
	}
	return WaitUntil(ctx, func() error {
		groups, err := client.Get().AbsPath("/apis").DoRaw(ctx)
		if err == nil && bytes.Contains(groups, []byte(`"`+kind.Group+"/"+kind.Version+`"`)) != isServed {
			err = fmt.Errorf("discovery of %v: expected served = %t", kind, isServed)
		}
		return err
	})
}

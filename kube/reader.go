// Package kube is the client for one cluster: kubeconfig, authentication, discovery, requests and watches.
package kube

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/model"
)

// Reader reads objects on demand, from a cluster or from a file. An absent object is an API NotFound error.
type Reader interface {
	// Get returns one object as JSON. The namespace of a cluster-scoped kind is ignored.
	Get(ctx context.Context, apiVersion string, ref model.Ref) (jsontext.Value, error)
	// List returns the objects that match the options' label and field selectors.
	List(
		ctx context.Context,
		apiVersion string,
		watchKey model.WatchKey,
		options metav1.ListOptions,
	) ([]jsontext.Value, error)
}

// MaskedReader marks the Reader of a snapshot, which has no objects and whose messages are already masked.
type MaskedReader struct{ Reader }

// ErrNotIncluded means that a recording lacks an object. The object may exist in the cluster.
var ErrNotIncluded = errors.New("not included in the file")

// LenientJSON accepts duplicate names and invalid UTF-8, as encoding/json v1 does in Kubernetes and Helm.
var LenientJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// GetObject gets one object and decodes it into a T.
func GetObject[T any](ctx context.Context, reader Reader, apiVersion string, ref model.Ref) (*T, error) {
	raw, err := reader.Get(ctx, apiVersion, ref)
	if err != nil {
		return nil, err
	}
	object := new(T)
	if err := json.Unmarshal(raw, object, LenientJSON); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", ref, err)
	}
	return object, nil
}

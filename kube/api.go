package kube

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"io"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"hrtop/model"
)

// API provides access to one cluster. Client implements it for a live cluster, and RecordedAPI for a recording.
type API interface {
	Reader

	DisplayName() string
	Now() time.Time
	IsReadOnly() bool
	ExplainError(err error) error
	ExportKubeconfig() ([]byte, error)
	GetRESTConfig() (*rest.Config, *http.Client, error)

	ResolveResource(ctx context.Context, apiVersion, kind string) (Resource, error)
	ListDeletableKinds(ctx context.Context) (map[schema.GroupKind]Resource, error)
	DiscoverAPIs(ctx context.Context) (*Discovery, error)

	ListMetadata(
		ctx context.Context, kind schema.GroupVersionKind, namespace, selector string,
	) ([]metav1.PartialObjectMetadata, error)
	ListRecords(ctx context.Context, namespace, selector, resourceVersion string) ([]*model.Record, string, error)
	OpenStream(ctx context.Context, path, accept string, query ...string) (io.ReadCloser, error)
	FetchFromPod(ctx context.Context, pod model.Key, port int32, path string, limit int64) ([]byte, error)

	Create(ctx context.Context, apiVersion string, ref model.Ref, object any) (jsontext.Value, error)
	Patch(ctx context.Context, apiVersion string, ref model.Ref, patch any) (jsontext.Value, error)
	PatchJSON(
		ctx context.Context, apiVersion string, ref model.Ref, resourceVersion string, operations ...PatchOperation,
	) (jsontext.Value, error)
	Delete(
		ctx context.Context, apiVersion string, ref model.Ref, uid, resourceVersion string,
		propagation metav1.DeletionPropagation,
	) error
	DryRunCreate(ctx context.Context, object *unstructured.Unstructured) error
	DryRunApply(ctx context.Context, object *unstructured.Unstructured) error
}

// RecordingError is returned by an Operation that requires an API server. It wraps ErrNotIncluded.
type RecordingError struct{ Operation string }

func (e RecordingError) Error() string { return e.Operation + " is not possible in a recording" }
func (RecordingError) Unwrap() error   { return ErrNotIncluded }

// IsRecordingError reports whether err wraps a RecordingError.
func IsRecordingError(err error) bool {
	_, ok := errors.AsType[RecordingError](err)
	return ok
}

// RecordedAPI serves Get and List from a recording. Every other request returns a RecordingError.
type RecordedAPI struct {
	Reader
	Context    string
	RecordedAt time.Time
}

// DisplayName returns the recording's context.
func (r RecordedAPI) DisplayName() string { return r.Context }

// Now returns RecordedAt.
func (r RecordedAPI) Now() time.Time { return r.RecordedAt }

// IsReadOnly is always true.
func (RecordedAPI) IsReadOnly() bool { return true }

// ExplainError returns err unchanged.
func (RecordedAPI) ExplainError(err error) error { return err }

// ExportKubeconfig implements API.
func (RecordedAPI) ExportKubeconfig() ([]byte, error) {
	return nil, RecordingError{"exporting a kubeconfig"}
}

// GetRESTConfig implements API.
func (RecordedAPI) GetRESTConfig() (*rest.Config, *http.Client, error) {
	return nil, nil, RecordingError{"connecting"}
}

// ResolveResource implements API.
func (RecordedAPI) ResolveResource(context.Context, string, string) (Resource, error) {
	return Resource{}, RecordingError{"discovery"}
}

// ListDeletableKinds implements API.
func (RecordedAPI) ListDeletableKinds(context.Context) (map[schema.GroupKind]Resource, error) {
	return nil, RecordingError{"discovery"}
}

// DiscoverAPIs implements API.
func (RecordedAPI) DiscoverAPIs(context.Context) (*Discovery, error) {
	return nil, RecordingError{"discovery"}
}

// ListMetadata implements API.
func (RecordedAPI) ListMetadata(
	context.Context, schema.GroupVersionKind, string, string,
) ([]metav1.PartialObjectMetadata, error) {
	return nil, RecordingError{"listing metadata"}
}

// ListRecords implements API.
func (RecordedAPI) ListRecords(context.Context, string, string, string) ([]*model.Record, string, error) {
	return nil, "", RecordingError{"listing Helm records"}
}

// OpenStream implements API.
func (RecordedAPI) OpenStream(context.Context, string, string, ...string) (io.ReadCloser, error) {
	return nil, RecordingError{"streaming"}
}

// FetchFromPod implements API.
func (RecordedAPI) FetchFromPod(context.Context, model.Key, int32, string, int64) ([]byte, error) {
	return nil, RecordingError{"port forwarding"}
}

// Create implements API.
func (RecordedAPI) Create(context.Context, string, model.Ref, any) (jsontext.Value, error) {
	return nil, RecordingError{"create"}
}

// Patch implements API.
func (RecordedAPI) Patch(context.Context, string, model.Ref, any) (jsontext.Value, error) {
	return nil, RecordingError{"patch"}
}

// PatchJSON implements API.
func (RecordedAPI) PatchJSON(context.Context, string, model.Ref, string, ...PatchOperation) (jsontext.Value, error) {
	return nil, RecordingError{"patch"}
}

// Delete implements API.
func (RecordedAPI) Delete(context.Context, string, model.Ref, string, string, metav1.DeletionPropagation) error {
	return RecordingError{"delete"}
}

// DryRunCreate implements API.
func (RecordedAPI) DryRunCreate(context.Context, *unstructured.Unstructured) error {
	return RecordingError{"a dry run"}
}

// DryRunApply implements API.
func (RecordedAPI) DryRunApply(context.Context, *unstructured.Unstructured) error {
	return RecordingError{"a dry run"}
}

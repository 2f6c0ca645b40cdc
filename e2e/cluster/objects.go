package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	yamlstream "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// hrtop reads field managers, so writes use the names of the real clients.
const (
	gitOpsManager  = "kustomize-controller"
	kubectlManager = "kubectl-patch"
	fluxManager    = "flux"
)

// GetResourceClient returns a dynamic client for kind that authenticates as Admin.
func (c *Cluster) GetResourceClient(kind Kind, namespace string) dynamic.ResourceInterface {
	return c.Client.Resource(c.getServedKind(kind).toResource()).Namespace(namespace)
}

// Apply sends documents, a YAML stream, by server-side apply, as a Flux Kustomization does.
func (c *Cluster) Apply(ctx context.Context, documents string) error {
	decoder := yamlstream.NewYAMLToJSONDecoder(strings.NewReader(documents))
	for {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("apply: %w", err)
		}
		if len(object.Object) == 0 {
			continue
		}
		gvk := object.GroupVersionKind()
		ref := Kind{gvk.Group, gvk.Version, gvk.Kind}.Ref(object.GetNamespace(), object.GetName())
		gvk.Version = c.getServedKind(ref.Kind).Version
		object.SetGroupVersionKind(gvk)
		options := metav1.ApplyOptions{FieldManager: gitOpsManager, Force: true}
		if _, err := c.GetResourceClient(ref.Kind, ref.Namespace).Apply(ctx, ref.Name, &object, options); err != nil {
			return fmt.Errorf("apply %s: %w", ref, err)
		}
	}
}

// ApplyFile is Apply for the documents in a file.
func (c *Cluster) ApplyFile(ctx context.Context, path string) error {
	documents, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return c.Apply(ctx, string(documents))
}

// DryRun makes Create run only validation and admission.
const DryRun = metav1.DryRunAll

// Create creates the object of one YAML document, as kubectl create would. dryRun is empty or DryRun.
func (c *Cluster) Create(ctx context.Context, document string, dryRun ...string) error {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(document), &object); err != nil {
		return fmt.Errorf("create: %w", err)
	}
	gvk := object.GroupVersionKind()
	client := c.GetResourceClient(Kind{gvk.Group, gvk.Version, gvk.Kind}, object.GetNamespace())
	_, err := client.Create(ctx, &object, metav1.CreateOptions{FieldManager: "kubectl-create", DryRun: dryRun})
	return err
}

// CreateNamespace succeeds if the namespace exists already.
func (c *Cluster) CreateNamespace(ctx context.Context, name string) error {
	return c.Apply(ctx, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %q}}", name))
}

// Patch sends a merge patch, written as YAML or JSON, as kubectl would.
func (c *Cluster) Patch(ctx context.Context, ref Ref, patch string) error {
	return c.patchAs(ctx, kubectlManager, ref, patch)
}

// PatchStatus is Patch for the status subresource.
func (c *Cluster) PatchStatus(ctx context.Context, ref Ref, patch string) error {
	return c.patchAs(ctx, kubectlManager, ref, patch, "status")
}

func (c *Cluster) patchAs(ctx context.Context, manager string, ref Ref, patch string, subresource ...string) error {
	body, err := yaml.YAMLToJSON([]byte(patch))
	if err == nil {
		options := metav1.PatchOptions{FieldManager: manager}
		_, err = c.GetResourceClient(ref.Kind, ref.Namespace).
			Patch(ctx, ref.Name, types.MergePatchType, body, options, subresource...)
	}
	if err != nil {
		return fmt.Errorf("patch %s: %w", ref, err)
	}
	return nil
}

// Delete deletes an object without waiting for its finalizers.
func (c *Cluster) Delete(ctx context.Context, ref Ref) error {
	// The default policy for a Job orphans its pods.
	policy := metav1.DeletePropagationBackground
	return c.GetResourceClient(ref.Kind, ref.Namespace).
		Delete(ctx, ref.Name, metav1.DeleteOptions{PropagationPolicy: &policy})
}

// Get decodes an object into T, a struct with the fields that the caller needs.
func (c *Cluster) Get[T any](ctx context.Context, ref Ref) (T, error) {
	return c.getWithOptions[T](ctx, ref, metav1.GetOptions{})
}

// GetCached is Get from the API server's watch cache, which is faster and may return stale data.
func (c *Cluster) GetCached[T any](ctx context.Context, ref Ref) (T, error) {
	return c.getWithOptions[T](ctx, ref, metav1.GetOptions{ResourceVersion: "0"})
}

func (c *Cluster) getWithOptions[T any](ctx context.Context, ref Ref, options metav1.GetOptions) (T, error) {
	object, err := c.GetResourceClient(ref.Kind, ref.Namespace).Get(ctx, ref.Name, options)
	if err != nil {
		var zero T
		return zero, err
	}
	return decodeObject[T](object)
}

// List is Get for the objects that match a label selector. An empty namespace selects all namespaces.
func (c *Cluster) List[T any](ctx context.Context, kind Kind, namespace, selector string) ([]T, error) {
	list, err := c.GetResourceClient(kind, namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	views := make([]T, len(list.Items))
	for i := range list.Items {
		if views[i], err = decodeObject[T](&list.Items[i]); err != nil {
			return nil, err
		}
	}
	return views, nil
}

func decodeObject[T any](object *unstructured.Unstructured) (T, error) {
	var view T
	encoded, err := json.Marshal(object.Object)
	if err == nil {
		err = json.Unmarshal(encoded, &view)
	}
	return view, err
}

// toInlineJSON encodes data as single-line JSON, for use in a YAML template.
func toInlineJSON[T any](data T) string {
	encoded, err := json.Marshal(data)
	if err != nil {
		panic(err) // Only channels, functions and cycles fail to encode.
	}
	return string(encoded)
}

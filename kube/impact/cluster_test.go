package impact_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"hrtop/kube/impact"
	"hrtop/model"
	"hrtop/model/record"
)

const namespace = "shop"

var apiVersions = map[string]string{
	"Deployment":               "apps/v1",
	"StatefulSet":              "apps/v1",
	"Job":                      "batch/v1",
	"Database":                 "example.com/v1",
	"Shard":                    "example.com/v1",
	"HelmRelease":              "helm.toolkit.fluxcd.io/v2",
	"Kustomization":            "kustomize.toolkit.fluxcd.io/v1",
	"CustomResourceDefinition": "apiextensions.k8s.io/v1",
}

func getAPIVersion(kind string) string {
	if apiVersion, isListed := apiVersions[kind]; isListed {
		return apiVersion
	}
	return "v1"
}

// formatObject returns one YAML document. metadata and body are entries of a flow mapping.
func formatObject(kind, name, metadata, body string) string {
	const format = "---\n{apiVersion: %s, kind: %s, metadata: {name: %s, %s}, %s}\n"
	return fmt.Sprintf(format, getAPIVersion(kind), kind, name, metadata, body)
}

func formatClaim(name string) string { return formatObject("PersistentVolumeClaim", name, "", "") }

// formatOwners takes each owner as KIND/NAME.
func formatOwners(owners ...string) string {
	var entries []string
	for _, owner := range owners {
		kind, name, _ := strings.Cut(owner, "/")
		entries = append(entries, fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s}", getAPIVersion(kind), kind, name))
	}
	return "ownerReferences: [" + strings.Join(entries, ", ") + "]"
}

// formatRecord returns Helm's Secret for a revision of a release, with an uncompressed payload.
func formatRecord(t *testing.T, release string, revision int, manifest string) string {
	quotedManifest, err := json.Marshal(manifest)
	if err != nil {
		t.Fatal(err)
	}
	const format = `{"name": %q, "namespace": %q, "info": {"status": "deployed"}, "chart": {"metadata": {}}, ` +
		`"manifest": %s}`
	payload := fmt.Sprintf(format, release, namespace, quotedManifest)
	encode := base64.StdEncoding.EncodeToString
	return formatObject(
		"Secret",
		fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, revision),
		fmt.Sprintf(
			"labels: {owner: helm, name: %s}",
			release,
		),
		"data: {release: "+encode([]byte(encode([]byte(payload))))+"}",
	)
}

func parseManifest(documents ...string) []impact.Object {
	return record.SplitManifest(strings.Join(documents, ""), namespace)
}

// fakeCluster serves objects from memory.
type fakeCluster struct {
	objects        map[model.Ref]*unstructured.Unstructured
	forbiddenKinds []string
	uidCount       int
}

func newFakeCluster(t interface{ Fatal(...any) }, documents ...string) *fakeCluster {
	cluster := &fakeCluster{objects: map[model.Ref]*unstructured.Unstructured{}}
	cluster.putObjects(t, documents...)
	return cluster
}

// putObjects creates each object with a new UID.
func (c *fakeCluster) putObjects(t interface{ Fatal(...any) }, documents ...string) {
	for _, document := range parseManifest(documents...) {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document.Text), object); err != nil {
			t.Fatal(err)
		}
		if document.Kind != "Namespace" && document.Kind != "CustomResourceDefinition" {
			object.SetNamespace(namespace)
		}
		c.uidCount++
		object.SetUID(types.UID(fmt.Sprint(c.uidCount)))
		c.objects[document.Ref] = object
	}
}

func (c *fakeCluster) checkAccess(kind string) error {
	if slices.Contains(c.forbiddenKinds, kind) {
		return apierrors.NewForbidden(schema.GroupResource{Resource: kind}, "", errors.New("no access"))
	}
	return nil
}

func (c *fakeCluster) Get(_ context.Context, _ string, ref model.Ref) (jsontext.Value, error) {
	if err := c.checkAccess(ref.Kind); err != nil {
		return nil, err
	}
	ref.Namespace = namespace
	if object := c.objects[ref]; object != nil {
		return object.MarshalJSON()
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Resource: ref.Kind}, ref.Name)
}

func (c *fakeCluster) ListMetadata(
	_ context.Context, kind schema.GroupVersionKind, _, selector string,
) (items []metav1.PartialObjectMetadata, err error) {
	parsedSelector, err := labels.Parse(selector)
	err = errors.Join(err, c.checkAccess(kind.Kind))
	if err != nil {
		return nil, err
	}
	for _, object := range c.objects {
		if object.GetKind() == kind.Kind && parsedSelector.Matches(labels.Set(object.GetLabels())) {
			items = append(items, metav1.PartialObjectMetadata{
				Namespace: object.GetNamespace(), Name: object.GetName(), Labels: object.GetLabels(),
				OwnerReferences: object.GetOwnerReferences(),
			})
		}
	}
	return items, nil
}

// joinNames returns the sorted names of the objects, separated by spaces.
func joinNames(deletions []model.Deletion) string {
	var names []string
	for _, deletion := range deletions {
		names = append(names, deletion.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

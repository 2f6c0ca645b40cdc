package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
)

// Flux 2.2 links Helm 3, whose error messages differ, and serves HelmRelease v2beta2.
func TestIncidents_AreFixedOnFlux22(t *testing.T) {
	skipIfShort(t)
	flux22Cluster := newPrivateTestBed(t, cluster.Options{Flux22: true}).cluster
	for _, name := range []string{
		"locked-mid-upgrade", "half-applied", "in-progress", "storage-missing", "uninstalled-reconciled",
		"uninstall-stuck",
		"rolled-back", "record-corrupt", "retries-exhausted-rolled-back", "no-rollback-target", "chart-version-missing",
		"failed-timeout", "failed-template", "failed-ownership", "dependency-blocked", "object-deleted",
		"image-missing", "hook-left-over", "claim-template-grown",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			i, err := incident.FindByName(name)
			requireNoError(t, err)
			summary := expectedSummaries[name]
			if name == "failed-timeout" {
				// Flux 2.2 has no RetryOnFailure, and its error omits the pod name, which hrtop reads from the cluster.
				i.Code = "retries-exhausted"
				summary = []string{"pod tracking-", "did not become ready"}
			}
			newTestBedInCluster(t, flux22Cluster).diagnoseAndFix(i, summary)
		})
	}
}

// The cluster has no controller. The test restores objects recorded from Flux 2.1.
func TestFix_CompletesInterruptedResetOnFlux21(t *testing.T) {
	b := newPrivateTestBed(t, cluster.Options{NoFlux: true})
	app := cluster.App{Namespace: "retries-exhausted", Name: "app"}
	b.restoreRecording("../testdata/flux-2.1-v2beta1.yaml", app.Namespace)
	h := b.connectAsAdmin()
	h.waitForFinding(app, "retries-exhausted")

	b.interruptAfterWrite(1, "killed", "reset", app.Key(), "--yes")
	if cause := h.waitForFinding(app, "suspended").
		getFirstFinding(); cause.Severity != "warning" ||
		!strings.Contains(cause.Summary, "for a reset") {
		t.Errorf("got %+v", cause)
	}

	h.runCommand("fix", app.Key(), "--yes", "--timeout=3s").assertContains(t, "Remove spec.suspend")
	kind := cluster.HelmRelease
	kind.Version = "v2beta1"
	if release := b.getObject[cluster.FluxObject](
		kind.Ref(app.Namespace, app.Name),
	); release.Spec.Suspend ||
		release.Annotations["hrtop/resetting"] != "" {
		t.Errorf("suspended %t, with %v", release.Spec.Suspend, release.Annotations)
	}
}

// restoreRecording creates the objects of one namespace from file, at their recorded API versions.
func (b *testBed) restoreRecording(file, namespace string) {
	b.t.Helper()
	text, err := os.ReadFile(file)
	b.requireNoError(err)
	var list unstructured.UnstructuredList
	b.requireNoError(yaml.Unmarshal(text, &list))
	b.requireNoError(b.cluster.CreateNamespace(b.ctx, namespace))
	for _, object := range list.Items {
		if object.GetNamespace() != namespace || object.GetKind() == cluster.Event.Name {
			continue
		}
		gvk := object.GroupVersionKind()
		kind := cluster.Kind{Group: gvk.Group, Version: gvk.Version, Name: gvk.Kind}
		if kind.Group != "" {
			b.requireNoError(b.cluster.Apply(b.ctx, formatSchemalessCRD(kind, kind.Version)))
		}
		object.SetResourceVersion("")
		b.waitUntil(func() error {
			_, err := b.cluster.GetResourceClient(kind, namespace).Create(b.ctx, &object, metav1.CreateOptions{})
			return err
		})
	}
}

// formatSchemalessCRD returns a CRD that serves kind at version and preserves unknown fields.
func formatSchemalessCRD(kind cluster.Kind, version string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions:
    - {name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, kind.GetPluralName(), kind.Group, kind.Name, version)
}

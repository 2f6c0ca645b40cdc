package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/record"
)

// driftDetector finds changed fields as helm-controller does, with a server-side apply in dry-run mode.
type driftDetector struct {
	api     kube.API
	dynamic *dynamic.DynamicClient
	release model.Key
	options []jsondiff.ListOption
}

// driftDetectionKey is the label or annotation that excludes an object from drift detection.
const driftDetectionKey = "helm.toolkit.fluxcd.io/driftDetection"

func convertIgnoreRules(release *model.Release) (rules jsondiff.IgnoreRules) {
	if release.HelmRelease != nil {
		for _, rule := range release.HelmRelease.Spec.DriftDetection.Ignore {
			rules = append(rules, jsondiff.IgnoreRule{Paths: rule.Paths, Selector: (*jsondiff.Selector)(rule.Target)})
		}
	}
	return rules
}

// isExcluded reports whether drift detection ignores all of object.
func isExcluded(object *unstructured.Unstructured, rules jsondiff.IgnoreRules) bool {
	if utils.AnyInMetadata(object, map[string]string{driftDetectionKey: "disabled"}) {
		return true
	}
	return slices.ContainsFunc(rules, func(rule jsondiff.IgnoreRule) bool {
		selector, err := jsondiff.NewSelectorRegex(rule.Selector)
		return err == nil && slices.Contains(rule.Paths, jsondiff.IgnorePathRoot) && selector.MatchUnstructured(object)
	})
}

func (i *Inspector) newDriftDetector(payload *record.Payload, rules jsondiff.IgnoreRules) (*driftDetector, error) {
	config, httpClient, err := i.api.GetRESTConfig()
	switch {
	case err != nil:
		return nil, errors.New("comparing fields needs a cluster")
	case i.api.IsReadOnly():
		return nil, errors.New("comparing fields needs a dry run, which read-only mode does not send")
	}
	dynamicClient, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	options := []jsondiff.ListOption{
		jsondiff.FieldOwner(model.WriterFlux),
		jsondiff.ExclusionSelector{driftDetectionKey: "disabled"},
		rules,
	}
	return &driftDetector{api: i.api, dynamic: dynamicClient, release: payload.Release(), options: options}, nil
}

func (d *driftDetector) detectDrift(ctx context.Context, c *objectCheck) {
	var err error
	var unsupportedErr unsupportedCallError
	c.Drift, err = d.listChangedFields(ctx, c)
	switch {
	case err == nil:
	case apierrors.IsForbidden(err):
		const format = "Existence and health only: comparing fields needs the right to patch %s, as a dry run."
		c.limitation = fmt.Sprintf(format, c.Ref)
	case errors.As(err, &unsupportedErr):
		c.limitation = fmt.Sprintf("The fields of %s could not be compared: %s.", c.Ref, unsupportedErr)
	default:
		// Only the reason is shown, since the server's message can contain secret values.
		statusReason := cmp.Or(apierrors.ReasonForError(err), "the dry run failed")
		c.limitation = fmt.Sprintf("The fields of %s could not be compared (%s).", c.Ref, statusReason)
	}
}

func (d *driftDetector) listChangedFields(ctx context.Context, c *objectCheck) ([]string, error) {
	objects, err := utils.ReadObjects(strings.NewReader(c.manifest))
	if err != nil {
		return nil, err
	}
	if err := normalize.UnstructuredList(objects); err != nil {
		return nil, err
	}
	// Helm adds this metadata when it applies a manifest.
	utils.SetCommonMetadata(objects,
		map[string]string{"app.kubernetes.io/managed-by": "Helm"},
		map[string]string{
			"meta.helm.sh/release-name": d.release.Name, "meta.helm.sh/release-namespace": d.release.Namespace,
		})
	for _, object := range objects {
		object.SetNamespace(c.Namespace)
	}
	resource, err := d.api.ResolveResource(ctx, c.APIVersion, c.Kind)
	if err != nil {
		return nil, err
	}
	resourceClient := d.dynamic.Resource(resource.GroupVersionResource).Namespace(c.Namespace)
	dryRun := &dryRunClient{live: c.live, resource: resourceClient}
	diffs, err := jsondiff.UnstructuredList(ctx, dryRun, objects, d.options...)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, diff := range diffs {
		for _, operation := range diff.Patch {
			paths = append(paths, operation.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// dryRunClient implements the part of client.Client that jsondiff calls. Patch sends only dry runs, and Get returns the
// live field.
type dryRunClient struct {
	unsupportedClient
	live     *unstructured.Unstructured
	resource dynamic.ResourceInterface
}

func (d *dryRunClient) Get(_ context.Context, _ client.ObjectKey, target client.Object, _ ...client.GetOption) error {
	object, ok := target.(*unstructured.Unstructured)
	if !ok {
		return unsupportedCallError("Get of a typed object")
	}
	d.live.DeepCopyInto(object)
	return nil
}

func (d *dryRunClient) Patch(ctx context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	desired, ok := object.(*unstructured.Unstructured)
	if !ok {
		return unsupportedCallError("Patch of a typed object")
	}
	appliedObject, err := d.resource.Apply(ctx, desired.GetName(), desired,
		metav1.ApplyOptions{DryRun: []string{metav1.DryRunAll}, Force: true, FieldManager: model.WriterFlux})
	if err != nil {
		return err
	}
	desired.Object = appliedObject.Object
	return nil
}

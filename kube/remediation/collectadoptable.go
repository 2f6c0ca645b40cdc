package remediation

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/parallel"
	"hrtop/model/plan"
	"hrtop/model/record"
)

// controllerManagedKinds are created only by controllers, never by a chart.
var controllerManagedKinds = []string{
	"Event", "Endpoints", "EndpointSlice", "Lease", "ControllerRevision", "Node", model.KindHelmChart,
}

// listAdoptableObjects approximates an unrendered manifest. It returns every object in the target namespace that a
// chart could contain, and the cluster-scoped objects with the release's name prefix. Objects with that prefix sort
// first.
func (c *collector) listAdoptableObjects() plan.Objects {
	client := c.access.API
	if c.release.Visibility.State == model.Remote {
		return plan.Objects{}
	}
	resources, err := client.ListDeletableKinds(c.ctx)
	if err != nil {
		return plan.Objects{}
	}
	var kinds []schema.GroupVersionKind
	for kind, resource := range resources {
		if !slices.Contains(controllerManagedKinds, kind.Kind) {
			kinds = append(kinds, kind.WithVersion(resource.Version))
		}
	}
	objects, errs := c.listMatchingObjects(kinds, c.isAdoptable)
	getRank := func(object model.Object) int {
		if c.hasNamePrefix(object.Name) {
			return 0
		}
		return 1
	}
	slices.SortFunc(objects, func(a, b model.Object) int {
		return cmp.Or(getRank(a)-getRank(b), cmp.Compare(a.String(), b.String()))
	})
	return plan.Objects{Items: objects, IsComplete: errors.Join(errs...) == nil}
}

// commonKinds lists the kinds in most charts, by apiVersion. Upgrades are too frequent to list every kind.
var commonKinds = map[string][]string{
	"v1":                   {"ConfigMap", "Secret", "Service", "ServiceAccount", "PersistentVolumeClaim"},
	"apps/v1":              {"Deployment", "StatefulSet", "DaemonSet"},
	"batch/v1":             {"Job", "CronJob"},
	"autoscaling/v2":       {"HorizontalPodAutoscaler"},
	"policy/v1":            {"PodDisruptionBudget"},
	"networking.k8s.io/v1": {"Ingress", "NetworkPolicy"},
}

func (c *collector) listNameCollisions() plan.Objects {
	payload, err := c.access.Records.ReadPayload(c.ctx, *c.release.GetNewestRecord())
	if err != nil {
		return plan.Objects{IsComplete: errors.Is(err, kube.ErrNotIncluded)}
	}
	var kinds []schema.GroupVersionKind
	for apiVersion, names := range commonKinds {
		for _, kind := range names {
			kinds = append(kinds, schema.FromAPIVersionAndKind(apiVersion, kind))
		}
	}
	documents := payload.ListDocuments()
	found, errs := c.listMatchingObjects(kinds, func(ref model.Ref, object *metav1.ObjectMeta) bool {
		isHelmManaged := object.Annotations["meta.helm.sh/release-name"] != "" ||
			object.Annotations["helm.sh/hook"] != ""
		if isHelmManaged || !c.hasNamePrefix(ref.Name) || !c.isAdoptable(ref, object) {
			return false
		}
		// An object that the manifest only references, such as an external Secret, is not expected in the next
		// revision.
		hasSameName := func(document record.Document) bool { return document.Name == ref.Name }
		referencesName := func(document record.Document) bool { return strings.Contains(document.Text, ref.Name) }
		return slices.ContainsFunc(documents, hasSameName) || !slices.ContainsFunc(documents, referencesName)
	})
	slices.SortFunc(found, func(a, b model.Object) int { return cmp.Compare(a.String(), b.String()) })
	// A forbidden or unserved kind is ignored. docs/safety.md states this limit.
	hasFailed := slices.ContainsFunc(errs, func(err error) bool {
		return err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) && !kube.IsRecordingError(err)
	})
	return plan.Objects{Items: found, IsComplete: !hasFailed}
}

// listMatchingObjects lists the metadata of kinds in the target namespace. It returns the matches and each list's
// error.
func (c *collector) listMatchingObjects(
	kinds []schema.GroupVersionKind,
	isMatch func(model.Ref, *metav1.ObjectMeta) bool,
) ([]model.Object, []error) {
	found := make([][]model.Object, len(kinds))
	errs := make([]error, len(kinds))
	parallel.ForEach(len(kinds), 2*maxConcurrency, func(i int) {
		var listedObjects []metav1.PartialObjectMetadata
		listedObjects, errs[i] = c.access.API.ListMetadata(
			c.ctx, kinds[i], c.release.HelmRelease.GetDesiredTarget().Namespace, "",
		)
		for _, object := range listedObjects {
			ref := model.Ref{Kind: kinds[i].Kind, Namespace: object.Namespace, Name: object.Name}
			if isMatch(ref, &object.ObjectMeta) {
				found[i] = append(found[i], model.Object{Ref: ref, Health: model.Healthy})
			}
		}
	})
	return slices.Concat(found...), errs
}

func (c *collector) isAdoptable(ref model.Ref, object *metav1.ObjectMeta) bool {
	hr := c.release.HelmRelease
	owner := object.Labels["owner"]
	isRecord := ref.Kind == model.KindSecret && (owner == "helm" || owner == backupOwnerLabel)
	isSource := func(link model.SourceLink) bool { return link.Ref == ref }
	isValuesSource := func(from model.ValuesRef) bool { return from.Kind == ref.Kind && from.Name == ref.Name }
	switch {
	case len(object.OwnerReferences) > 0 || isRecord:
		return false
	case ref.Namespace == "":
		// A chart cannot create the namespace of its own HelmRelease.
		return c.hasNamePrefix(ref.Name) && (ref.Kind != "Namespace" || ref.Name != hr.Meta.Namespace)
	case ref == newHelmReleaseRef(hr) || slices.ContainsFunc(c.release.Chain, isSource):
		return false
	case ref.Namespace == hr.Meta.Namespace && slices.ContainsFunc(hr.Spec.ValuesFrom, isValuesSource):
		return false
	default:
		// Kubernetes creates these in every namespace.
		return (ref.Kind != "ServiceAccount" || ref.Name != "default") &&
			(ref.Kind != "ConfigMap" || ref.Name != "kube-root-ca.crt")
	}
}

// hasNamePrefix reports whether name starts with the release name or the chart name, as Helm's naming convention does.
func (c *collector) hasNamePrefix(name string) bool {
	chart := c.release.GetLatestChart().Name
	prefixes := []string{c.release.HelmRelease.GetDesiredTarget().Name, chart[strings.LastIndex(chart, "/")+1:]}
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return prefix != "" && (name == prefix || strings.HasPrefix(name, prefix+"-"))
	})
}

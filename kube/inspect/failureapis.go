package inspect

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/record"
	"hrtop/model/repair"
)

// analyzeMissingAPIs records whether the API server now serves the kinds that parts name.
func (a *failureAnalyzer) analyzeMissingAPIs(parts []failure.Part) {
	a.result.CauseResolved = true
	for _, part := range parts {
		_, err := a.api.ResolveResource(a.ctx, part.APIVersion, part.Object.Kind)
		a.result.CauseResolved = a.result.CauseResolved && err == nil
		a.result.CausePersists = a.result.CausePersists || apierrors.IsNotFound(err)
	}
}

// analyzeStoredAPIs detects every unserved kind in the stored manifest, since Helm's error may name only some.
func (a *failureAnalyzer) analyzeStoredAPIs() {
	currentRecord := a.release.FindCurrentRecord()
	if a.release.IsDeleting() {
		currentRecord = a.release.GetNewestRecord()
	}
	if currentRecord == nil || a.isRecording {
		return
	}
	payload, err := a.ReadPayload(a.ctx, *currentRecord)
	if err != nil {
		return
	}
	unservedKinds, err := a.listUnservedKinds(payload)
	var resources map[schema.GroupKind]kube.Resource
	if len(unservedKinds) > 0 {
		resources, err = a.api.ListDeletableKinds(a.ctx)
	}
	switch {
	case err != nil:
		a.result.NoRepairReason = "hrtop cannot tell which kinds are served: " + formatError(err) + "."
	case len(unservedKinds) == 0:
		a.result.CauseResolved = true
	default:
		var served []schema.GroupVersionKind
		for kind, resource := range resources {
			served = append(served, kind.WithVersion(resource.Version))
		}
		a.result.Repairs = []model.Repair{repair.NewRewriteRecord(currentRecord.Revision, unservedKinds, served)}
	}
}

func (a *failureAnalyzer) listUnservedKinds(
	payload *record.Payload,
) (unservedKinds []schema.GroupVersionKind, err error) {
	isChecked := map[schema.GroupVersionKind]bool{}
	for _, document := range payload.ListDocuments() {
		kind := schema.FromAPIVersionAndKind(document.APIVersion, document.Kind)
		if isChecked[kind] || document.Name == "" {
			continue
		}
		isChecked[kind] = true
		if _, err := a.api.ResolveResource(a.ctx, document.APIVersion, document.Kind); apierrors.IsNotFound(err) {
			unservedKinds = append(unservedKinds, kind)
		} else if err != nil {
			return nil, err
		}
	}
	return unservedKinds, nil
}

// isCRDUpdated reports whether the CRD of part's object was modified after the failure.
func (a *failureAnalyzer) isCRDUpdated(part failure.Part) bool {
	if part.APIVersion == "" {
		return false
	}
	resource, err := a.api.ResolveResource(a.ctx, part.APIVersion, part.Object.Kind)
	if err != nil || resource.Group == "" {
		return false
	}
	ref := model.Ref{Kind: "CustomResourceDefinition", Name: resource.GroupResource().String()}
	crd, err := a.getLiveObject("apiextensions.k8s.io/v1", ref)
	return err == nil && slices.ContainsFunc(crd.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "" && entry.Time != nil && entry.Time.After(a.release.GetLastChangeTime())
	})
}

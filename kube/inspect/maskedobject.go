package inspect

import (
	"context"

	"hrtop/model"
	"hrtop/model/secret"
	"hrtop/model/values"
)

// ReadMaskedObject reads the HelmRelease of query.Release, masked unless query.Reveal is set.
func (i *Inspector) ReadMaskedObject(ctx context.Context, query RevisionQuery) (values.Tree, error) {
	release := query.Release
	if release.HelmRelease == nil {
		return nil, ErrUnmanaged
	}
	object, err := i.ReadHelmRelease(ctx, release.HelmRelease)
	if err != nil {
		return nil, err
	}
	_, masker := i.buildQueryMasker(ctx, query, release.Records[:min(1, len(release.Records))]...)
	return maskHelmRelease(object, *release, masker), nil
}

// maskHelmRelease masks the inline values, the last-applied annotation and the condition messages of object.
func maskHelmRelease(object values.Tree, release model.Release, masker *secret.Masker) values.Tree {
	const lastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"
	getChild := func(tree values.Tree, key string) values.Tree {
		child, _ := tree[key].(values.Tree)
		return child
	}
	maskedObject := masker.MaskTree(object)
	if inlineValues := getChild(getChild(object, "spec"), "values"); inlineValues != nil {
		getChild(maskedObject, "spec")["values"] = masker.MaskValues(inlineValues)
	}
	// The annotation can contain values that were removed from the spec.
	if appliedConfig, ok := getChild(getChild(object, "metadata"), "annotations")[lastAppliedAnnotation].(string); ok {
		getChild(getChild(maskedObject, "metadata"), "annotations")[lastAppliedAnnotation] = masker.MaskAll(
			appliedConfig,
		)
	}
	conditions, _ := getChild(object, "status")["conditions"].([]any)
	maskedConditions, _ := getChild(maskedObject, "status")["conditions"].([]any)
	// object is newer than release.HelmRelease, so its config digest takes precedence.
	hr := *release.HelmRelease
	hr.Status.LastAttemptedConfigDigest = values.FormatLeaf(getChild(object, "status")["lastAttemptedConfigDigest"])
	release.HelmRelease, release.Masker = &hr, masker
	for i := range conditions {
		if condition, ok := conditions[i].(values.Tree); ok {
			maskedConditions[i].(values.Tree)["message"] = release.RedactCondition(model.Condition{
				Reason:  values.FormatLeaf(condition["reason"]),
				Message: values.FormatLeaf(condition["message"]),
			})
		}
	}
	return maskedObject
}

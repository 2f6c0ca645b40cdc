package preview

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/kube/clusterset"
	"hrtop/kube/desired"
	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/flux"
	"hrtop/model/record"
	"hrtop/model/verdict"
)

// checkPrerequisites checks spec.dependsOn and spec.serviceAccountName. observed is the HelmRelease before the change.
func (b *builder) checkPrerequisites(observed *model.HelmRelease) {
	for _, key := range b.release.HelmRelease.ListDependencies() {
		b.checkDependency(key)
	}
	if b.release.HelmRelease.Spec.ServiceAccount != "" {
		b.checkServiceAccount(observed)
	}
}

func (b *builder) checkDependency(key model.Key) {
	watchKey := model.WatchKey{Kind: model.KindHelmRelease, Namespace: key.Namespace, Name: key.Name}
	dependencies, err := b.cluster.ListUncached(b.ctx, watchKey)
	switch subject := "spec.dependsOn names HelmRelease " + key.String(); {
	case err != nil:
		b.UnknownReasons = append(b.UnknownReasons, fmt.Sprintf("%s, which cannot be read: %s", subject, err))
	case len(dependencies) == 0:
		b.Failures = append(b.Failures, subject+", which does not exist")
	case !dependencies[0].HelmRelease.GetCondition(model.Ready).IsTrue():
		b.Notes = append(b.Notes, subject+", which is not Ready. Flux waits for it.")
	}
}

func (b *builder) checkServiceAccount(observed *model.HelmRelease) {
	hr := b.release.HelmRelease
	account := model.Ref{Kind: "ServiceAccount", Namespace: hr.Meta.Namespace, Name: hr.Spec.ServiceAccount}
	// A Ready release proves that an unchanged account can write the kinds of its manifest.
	var verifiedDocuments []record.Document
	if observed.Spec.ServiceAccount == account.Name && observed.GetCondition(model.Ready).IsTrue() {
		verifiedDocuments = slices.Concat(b.From.Documents, b.From.HookDocuments)
	}
	_, err := b.access.API.Get(b.ctx, "v1", account)
	switch subject := "spec.serviceAccountName names " + account.String(); {
	case apierrors.IsNotFound(err):
		b.Failures = append(b.Failures, subject+", which does not exist")
		return
	case err != nil && verifiedDocuments == nil:
		b.UnknownReasons = append(b.UnknownReasons, fmt.Sprintf("%s, which cannot be read: %s", subject, err))
		return
	}
	required := slices.Concat(b.To.Documents, b.To.SelectHookDocuments(b.Hooks))
	if verifiedDocuments == nil {
		storage := record.Document{
			APIVersion: "v1", Kind: model.KindSecret, Namespace: hr.GetDesiredTarget().StorageNamespace,
		}
		required = append(required, storage)
	}
	for _, document := range required {
		isSameScope := func(other record.Document) bool {
			return other.Kind == document.Kind && other.Namespace == document.Namespace
		}
		if slices.ContainsFunc(verifiedDocuments, isSameScope) {
			continue
		}
		verifiedDocuments = append(verifiedDocuments, document)
		isAllowed, err := reviewCreateAccess(b.ctx, b.access.API, account.Key, document)
		if err != nil {
			b.UnknownReasons = append(
				b.UnknownReasons, fmt.Sprintf("the rights of %s cannot be checked: %s", account, err),
			)
			return
		}
		if !isAllowed {
			b.Failures = append(b.Failures, fmt.Sprintf("%s may not create %s", account, document.Ref))
		}
	}
}

// reviewCreateAccess reports whether account may create objects of the kind of document in its namespace.
func reviewCreateAccess(ctx context.Context, api kube.API, account model.Key, document record.Document) (bool, error) {
	resource, err := api.ResolveResource(ctx, document.APIVersion, document.Kind)
	if err != nil {
		return false, err
	}
	review := authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: "system:serviceaccount:" + account.Namespace + ":" + account.Name,
		Groups: []string{
			"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace, "system:authenticated",
		},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "create", Group: resource.Group, Resource: resource.Resource, Namespace: document.Namespace,
		},
	}}
	// The admin role of a namespace grants only LocalSubjectAccessReview.
	ref := model.Ref{Kind: "LocalSubjectAccessReview", Namespace: document.Namespace}
	if document.Namespace == "" {
		ref.Kind = "SubjectAccessReview"
	}
	response, err := api.Create(ctx, "authorization.k8s.io/v1", ref, review)
	if err == nil {
		err = json.Unmarshal(response, &review, kube.LenientJSON)
	}
	return review.Status.Allowed, err
}

// checkLastAttempt sets Unknown if the same chart and values have timed out before, which no dry run can detect.
func (b *builder) checkLastAttempt(release desired.Release) {
	hr := release.Observed.HelmRelease
	condition := hr.FindOriginalFailure()
	if !condition.IsFalse() || release.Chart.LocalPath != "" ||
		!failure.Parse(condition.Message)[0].Kind.IsWaitFailure() {
		return
	}
	state := flux.ObserveState(release.Observed, flux.Evidence{ValuesDigest: b.ValuesDigest})
	hasSameInputs := b.ValuesDigest == hr.Status.LastAttemptedConfigDigest &&
		model.IsSameVersion(b.To.Version, hr.Status.LastAttemptedRevision)
	if hasSameInputs && state.RenderingOutdated != flux.Yes {
		b.UnknownReasons = append(b.UnknownReasons,
			"the last attempt with this chart and these values failed while Helm waited for its objects or hooks")
	}
}

// checkUnchangedRelease sets Unknown if the upgrade changes no object and the live objects are unhealthy.
func (b *builder) checkUnchangedRelease() {
	if len(b.Objects) > 0 || b.From.Revision == 0 {
		return
	}
	releases, err := b.cluster.GetReleases(b.ctx, []model.ID{b.release.ID}, clusterset.DetailFindings)
	if err != nil {
		b.UnknownReasons = append(b.UnknownReasons, "the release's health cannot be read: "+err.Error())
		return
	}
	if releases[0] == nil {
		return
	}
	if worstCheck := releases[0].CheckObjectHealth().FindWorstCheck(); worstCheck.State == verdict.Failed {
		reason := strings.TrimSuffix(worstCheck.Reason, ".")
		b.UnknownReasons = append(b.UnknownReasons, "it changes no object, and the release is not healthy. "+reason)
	}
}

package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa/utils"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube/desired"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/failure"
	"hrtop/model/parallel"
	"hrtop/model/record"
)

var (
	errPendingDependency = errors.New("it requires a Namespace, CRD or ServiceAccount that this release creates")
	errNotSingleObject   = errors.New("the document does not contain exactly one object")
)

// dryRunObject is one object of a dry run, with its result.
type dryRunObject struct {
	record.Document
	isHook bool
	// foreignOwner names the owner of a live object that Helm has to adopt.
	foreignOwner string
	// At most one of rejection and skipReason is set. Both can contain secrets.
	rejection, skipReason error
}

// DryRunRelease returns a copy of renderedPreview with the dry-run result of each object, and with the failures of
// Flux's prerequisites. It returns renderedPreview unchanged if rendering failed or produced no manifest.
func (p *Previewer) DryRunRelease(
	ctx context.Context, release desired.Release, renderedPreview *changeset.Preview, options Options,
) *changeset.Preview {
	if !renderedPreview.Rendered || len(renderedPreview.Failures) > 0 {
		return renderedPreview
	}
	b := p.newBuilder(ctx, release.ProjectRelease(), renderedPreview.Clone())
	b.checkPrerequisites(release.Observed.HelmRelease)
	if !options.SkipStatusChecks {
		b.checkLastAttempt(release)
		b.checkUnchangedRelease()
	}
	if b.access.API.IsReadOnly() {
		b.DryRunSkipReason = "read-only mode sends no dry run"
		return b.Preview
	}
	if release.Origin != nil {
		b.dryRunOrigin(release.Origin)
	}
	objects := b.listDryRunObjects()
	parallel.ForEach(len(objects), maxConcurrentRequests, func(i int) { b.sendDryRun(&objects[i]) })
	b.applyDryRunResults(objects)
	return b.Preview
}

// dryRunOrigin fails on an unknown field in the declared HelmRelease, which decoding would silently drop.
// It ignores other rejections, since a Kustomization's patches and variables can resolve them.
func (b *builder) dryRunOrigin(origin *desired.Origin) {
	err := b.access.API.DryRunApply(b.ctx, origin.Object)
	if err != nil && failure.Parse(err.Error())[0].Kind == model.UnknownField {
		ref := model.Ref{Kind: model.KindHelmRelease, Key: b.release.HelmRelease.Key()}
		b.RejectObject(ref, formatFailure(b.Masker, err.Error()))
	}
}

// listDryRunObjects includes unchanged objects, since Helm sends those through admission too.
func (b *builder) listDryRunObjects() (objects []dryRunObject) {
	foreignOwners := map[model.Ref]string{}
	for _, object := range b.Objects {
		if object.RequiresAdoption {
			foreignOwners[object.Ref] = object.CurrentOwner
		}
	}
	for _, document := range b.To.Documents {
		objects = append(objects, dryRunObject{Document: document, foreignOwner: foreignOwners[document.Ref]})
	}
	for _, document := range b.To.SelectHookDocuments(b.Hooks) {
		objects = append(objects, dryRunObject{Document: document, isHook: true})
	}
	return objects
}

func (b *builder) applyDryRunResults(objects []dryRunObject) {
	var skippedObjects []dryRunObject
	for _, object := range objects {
		switch {
		case object.rejection != nil:
			b.RejectObject(object.Ref, formatFailure(b.Masker, object.rejection.Error()))
		case object.skipReason != nil:
			skippedObjects = append(skippedObjects, object)
		}
	}
	b.DryRunComplete = len(skippedObjects) == 0
	if len(skippedObjects) > 0 {
		b.DryRunSkipReason = fmt.Sprintf("%d of %d objects were skipped. %s: %s",
			len(skippedObjects), len(objects), skippedObjects[0].Ref,
			formatFailure(b.Masker, skippedObjects[0].skipReason.Error()))
	}
}

// sendDryRun sets object.rejection or object.skipReason, unless the API server accepts the object.
func (b *builder) sendDryRun(object *dryRunObject) {
	decoded, err := utils.ReadObjects(strings.NewReader(object.Text))
	if err != nil || len(decoded) != 1 {
		object.skipReason = errNotSingleObject
		return
	}
	if object.foreignOwner != "" && !b.canAdoptObjects() {
		object.rejection = fmt.Errorf("it exists and belongs to %s, and Flux does not take ownership: "+
			"disableTakeOwnership is set, or the controller is older than 1.2", object.foreignOwner)
		return
	}
	decoded[0].SetNamespace(object.Namespace)
	if object.isHook || b.Reinstalls {
		err = b.access.API.DryRunCreate(b.ctx, decoded[0])
		// AlreadyExists is returned after validation and admission, and Helm deletes the old object first.
		if apierrors.IsAlreadyExists(err) {
			return
		}
	} else {
		target := b.release.HelmRelease.GetDesiredTarget()
		utils.SetCommonMetadata(decoded, map[string]string{"app.kubernetes.io/managed-by": "Helm"},
			map[string]string{releaseNameAnnotation: target.Name, releaseNamespaceAnnotation: target.Namespace})
		err = b.access.API.DryRunApply(b.ctx, decoded[0])
	}
	if err == nil {
		return
	}
	switch part := failure.Parse(err.Error())[0]; {
	case b.createsDependency(object, part):
		object.skipReason = errPendingDependency
	case isInconclusive(err, part), !b.ServerSide && isSpecificToApply(part):
		object.skipReason = err
	default:
		object.rejection = err
	}
}

// isInconclusive reports whether err is caused by the connection, the user's permissions or the server's state.
func isInconclusive(err error, part failure.Part) bool {
	_, hasStatus := errors.AsType[*apierrors.StatusError](err)
	return !hasStatus || part.Kind == model.PermissionDenied || part.Kind == model.ServerError ||
		apierrors.IsTooManyRequests(err) || strings.Contains(err.Error(), "does not support dry run")
}

// isSpecificToApply reports whether Helm's client-side patch can avoid the error in part. That patch drops unknown
// fields, and removes the fields that a server-side apply retains.
func isSpecificToApply(part failure.Part) bool {
	return part.Kind == model.UnknownField ||
		(part.Kind != model.ImmutableField && strings.Contains(part.Detail, "may not"))
}

// createsDependency reports whether part is about a Namespace, CRD or ServiceAccount that the action creates first.
func (b *builder) createsDependency(object *dryRunObject, part failure.Part) bool {
	if part.Kind == model.NoNamespace {
		isInstall := b.From.Revision == 0 || b.Reinstalls
		return b.containsObject("Namespace", part.Rejector) ||
			(isInstall && b.release.HelmRelease.Spec.Install.CreateNamespace)
	}
	group := schema.FromAPIVersionAndKind(object.APIVersion, "").Group
	changesCRD := slices.ContainsFunc(b.Objects, func(changed changeset.Object) bool {
		return changed.Kind == "CustomResourceDefinition" && strings.HasSuffix(changed.Name, "."+group)
	})
	needsServiceAccount := object.Kind == "Pod" && strings.Contains(part.Detail, "serviceaccount")
	return changesCRD || slices.Contains(b.NewGroups, group) ||
		(needsServiceAccount && b.containsObject("ServiceAccount", ""))
}

// containsObject searches the rendered objects and hooks. An empty name matches every object of kind.
func (b *builder) containsObject(kind, name string) bool {
	isMatch := func(document record.Document) bool {
		return document.Kind == kind && (name == "" || document.Name == name)
	}
	return slices.ContainsFunc(b.To.Documents, isMatch) || slices.ContainsFunc(b.To.HookDocuments, isMatch)
}

package preview

import (
	"context"
	"fmt"
	"slices"

	"hrtop/kube/impact"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/diagnose"
	"hrtop/model/flux"
	"hrtop/model/parallel"
	"hrtop/model/textdiff"
)

// The annotations with which Helm marks the owner of an object.
const (
	releaseNameAnnotation      = "meta.helm.sh/release-name"
	releaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// RefreshImpact returns a copy of rendered with the deletions recomputed from the current state of the cluster.
func (p *Previewer) RefreshImpact(
	ctx context.Context, release *model.Release, rendered *changeset.Preview,
) *changeset.Preview {
	b := p.newBuilder(ctx, release, rendered.Clone())
	b.analyzeUpgrade()
	return b.Preview
}

func (b *builder) buildChange() impact.Change {
	return impact.Change{
		From: b.From.Documents, To: b.To.Documents, Hooks: b.To.SelectHookDocuments(b.Hooks),
		Uninstall: b.Reinstalls, ServerSide: b.ServerSide,
	}
}

func (b *builder) analyzeChange(analyzer *impact.Analyzer, change impact.Change) {
	b.Impact = analyzer.AnalyzeChange(b.ctx, change)
	b.Analyzed = true
	for i := range b.Objects {
		object := &b.Objects[i]
		object.IsRetained = object.Op == textdiff.Removed && slices.Contains(b.Impact.RetainedObjects, object.Ref)
	}
}

// analyzeUpgrade finds the objects that a rendered install or upgrade adopts and deletes, and those that its
// remediation deletes.
func (b *builder) analyzeUpgrade() {
	analyzer := impact.New(b.access.API)
	change := b.buildChange()
	change.Replace = b.release.HelmRelease.Spec.Upgrade.Force
	b.analyzeChange(analyzer, change)
	b.Impact = b.Impact.Merge(b.analyzeNestedReleases())
	if b.Reinstalls {
		return
	}
	parallel.ForEach(len(b.Objects), maxConcurrentRequests, func(i int) { b.setCurrentOwner(analyzer, &b.Objects[i]) })
	// Helm rejects a foreign object before its first write, so that failure triggers no remediation.
	hasForeignObject := slices.ContainsFunc(b.Objects, func(object changeset.Object) bool {
		return object.RequiresAdoption
	})
	if b.hasRemediation() && (!hasForeignObject || b.canAdoptObjects()) {
		hooks := b.From.SelectHookDocuments(selectHooks(b.From.Hooks, "pre-rollback", "post-rollback"))
		b.Remediation = analyzer.AnalyzeRemediation(b.ctx, change, hooks)
	}
}

// analyzeConflictingReleases covers a renamed HelmRelease: pruning the old one uninstalls the Helm release of both.
func (b *builder) analyzeConflictingReleases() {
	hr := b.release.HelmRelease
	var conflicting []model.Key
	err := b.cluster.ReadFullCache(b.ctx, func(cache *diagnose.ObjectCache) {
		conflicting = cache.ListConflictingReleases(hr)
	})
	if err != nil {
		b.UnknownReasons = append(b.UnknownReasons, "the other HelmReleases cannot be listed: "+err.Error())
		return
	}
	for _, key := range conflicting {
		other := impact.Object{APIVersion: hr.APIVersion, Kind: model.KindHelmRelease, Key: key}
		losses := impact.New(b.cluster.API()).AnalyzeDeletion(b.ctx, other).ListDataLosses()
		b.Impact = b.Impact.Merge(model.Impact{Deletions: losses})
		b.UnknownReasons = append(b.UnknownReasons, other.String()+" uses the same Helm release. "+
			"If this file renames it, deleting the old HelmRelease uninstalls that release")
	}
}

// selectActionSpec returns spec.install if there is no deployed revision, and otherwise spec.upgrade.
func (b *builder) selectActionSpec() *model.ActionSpec {
	if b.From.Revision == 0 {
		return &b.release.HelmRelease.Spec.Install
	}
	return &b.release.HelmRelease.Spec.Upgrade
}

// canAdoptObjects reports whether Flux may take ownership of an object that lacks the release's metadata.
func (b *builder) canAdoptObjects() bool {
	return flux.DetectController(b.release).AdoptsObjects(b.selectActionSpec()).IsPossible()
}

// hasRemediation reports whether the spec lets Flux roll back or uninstall after a failure of this action.
func (b *builder) hasRemediation() bool {
	spec := b.selectActionSpec()
	remediatesLastFailure := spec.Remediation.RemediateLastFailure
	return !spec.RetriesOnFailure() &&
		(spec.Remediation.Retries != 0 || (remediatesLastFailure != nil && *remediatesLastFailure))
}

// setCurrentOwner sets RequiresAdoption and CurrentOwner for an added object that already exists in the cluster.
func (b *builder) setCurrentOwner(analyzer *impact.Analyzer, object *changeset.Object) {
	if object.Op != textdiff.Added {
		return
	}
	live, err := analyzer.ReadMetadata(b.ctx, object.APIVersion, object.Ref)
	if err != nil {
		return
	}
	hr := b.release.HelmRelease
	target := model.Key{Namespace: hr.GetDesiredTarget().Namespace, Name: hr.GetDesiredTarget().Name}
	helmOwner := model.Key{
		Namespace: live.Annotations[releaseNamespaceAnnotation], Name: live.Annotations[releaseNameAnnotation],
	}
	fluxOwner := model.Key{
		Namespace: live.Labels["helm.toolkit.fluxcd.io/namespace"], Name: live.Labels["helm.toolkit.fluxcd.io/name"],
	}
	object.RequiresAdoption = helmOwner != target
	switch {
	case helmOwner.Name == "":
		object.CurrentOwner = "no Helm release"
	case object.RequiresAdoption:
		object.CurrentOwner = "Helm release " + helmOwner.String()
	case fluxOwner.Name != "" && fluxOwner != hr.Key():
		object.CurrentOwner = "HelmRelease " + fluxOwner.String()
	case fluxOwner.Name == "" && hr.GetDesiredTarget().StorageNamespace != target.Namespace:
		// The annotations omit the storage namespace, and the Helm CLI stores records in the release's namespace.
		object.CurrentOwner = fmt.Sprintf("Helm release %s, whose records are in namespace %s",
			target, target.Namespace)
	}
}

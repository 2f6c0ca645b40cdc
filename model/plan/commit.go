package plan

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/flux"
)

// AppliesCommit reports whether the plan has an ApplyKustomization step, which may change the spec during execution.
func (p *Plan) AppliesCommit() bool {
	return slices.ContainsFunc(p.Steps, func(step Step) bool {
		_, isApply := step.(ApplyKustomization)
		return isApply
	})
}

// buildCommitSteps returns the steps that apply the newest commit to the HelmRelease, outermost Kustomization first.
// Unless request is true, a Kustomization reconciles only for a new commit.
func (b *builder) buildCommitSteps(request bool) (steps []Step) {
	if owner, owned := b.Release.FindExternalOwner(); owned {
		b.UnverifiedStages = append(
			b.UnverifiedStages, fmt.Sprintf("Its spec comes through %s, which hrtop does not follow.", owner),
		)
	}
	var refs []model.Ref
	for _, kustomization := range b.Release.ParentKustomizations {
		if kustomization.DescribeReadError() == "" {
			refs = appendUnique(refs, []model.Ref{kustomization.Ref(), kustomization.Source.Ref})
		}
	}
	if len(b.Release.ParentKustomizations) == 0 {
		return nil
	}
	deniedRefs := b.getFact(PatchDeniedQuery{Objects: refs})
	for i, kustomization := range slices.Backward(b.Release.ParentKustomizations) {
		if !b.canApply(kustomization) {
			continue
		}
		switch source := kustomization.Source; {
		case source.Source == nil || hasFetchStep(steps, source.Ref):
		case source.Source.IsStatic():
			b.UnverifiedStages = appendUnique(b.UnverifiedStages, []string{source.Ref.String() + externalSourceSuffix})
		case source.Source.Spec.Suspend:
			b.SkippedStages = appendUnique(b.SkippedStages, []string{source.Ref.String() + suspendedSourceSuffix})
		case slices.Contains(deniedRefs, source.Ref):
			message := "You may not have " + source.Ref.String() + " fetch: that needs the right to patch it."
			b.SkippedStages = appendUnique(b.SkippedStages, []string{message})
		default:
			steps = append(steps, FetchSource{Link: source})
		}
		step := ApplyKustomization{
			Kustomization:     kustomization,
			RequestsReconcile: request && !slices.Contains(deniedRefs, kustomization.Ref()),
			IsAncestor:        i > 0,
		}
		steps = append(steps, step)
		b.addApplyScopeRisks(kustomization)
		arguments := []string{
			"reconcile", "kustomization", kustomization.Name, "-n", kustomization.Namespace, "--with-source",
		}
		b.EquivalentCommands = append(b.EquivalentCommands, Command{FluxCLI, arguments})
	}
	if len(steps) > 0 {
		b.addUnknownInput("what a new commit changes")
	}
	return steps
}

func (b *builder) canApply(kustomization *model.ParentKustomization) bool {
	switch readError := kustomization.DescribeReadError(); {
	case readError != "":
		b.UnverifiedStages = append(b.UnverifiedStages, fmt.Sprintf("%s %s.", kustomization.Ref(), readError))
	case kustomization.Kustomization.Spec.Suspend:
		b.SkippedStages = append(b.SkippedStages, kustomization.Ref().String()+" is suspended, and applies nothing.")
	default:
		return true
	}
	return false
}

// addApplyScopeRisks adds the other objects that a Kustomization applies as risks, and their manual changes as reverts.
func (b *builder) addApplyScopeRisks(kustomization *model.ParentKustomization) {
	scope := b.getFact(ApplyScopeQuery{Kustomization: kustomization})
	releaseRef := model.Ref{Kind: model.KindHelmRelease, Key: b.hr.Key()}
	others := slices.DeleteFunc(slices.Clone(scope.Objects), func(ref model.Ref) bool { return ref == releaseRef })
	var effects []string
	if len(others) > 0 {
		effects = append(effects, "also applies "+joinNames(others))
	}
	if kustomization.Kustomization.Spec.Prune {
		effects = append(effects, "deletes what a new commit drops")
	}
	if len(effects) > 0 {
		b.addRisk(kustomization.Ref().String() + " " + strings.Join(effects, ", and ") + ".")
	}
	unplannedKeys := slices.DeleteFunc(slices.Clone(scope.SiblingKustomizations), func(key model.Key) bool {
		return slices.ContainsFunc(b.Release.ParentKustomizations, func(parent *model.ParentKustomization) bool {
			return parent.Key == key
		})
	})
	if len(unplannedKeys) > 0 {
		risk := fmt.Sprintf("A new commit in %s also starts Kustomization %s.",
			kustomization.Source.Ref, joinNames(unplannedKeys))
		b.Risks = appendUnique(b.Risks, []string{risk})
	}
	for _, hr := range scope.Releases {
		ref := model.Ref{Kind: model.KindHelmRelease, Key: hr.Key()}
		if editor := hr.Meta.FindManualEditor(); editor != "" {
			b.addRevert(
				revert{object: ref, path: "/spec"},
				fmt.Sprintf("The spec of HelmRelease %s goes back to Git's (changed by %s).", hr.Key(), editor),
			)
		} else if hr.Spec.Suspend && hr.Key() != b.hr.Key() &&
			hr.Meta.Annotations.PreviousSuspendOwner == model.WriterKustomize {
			b.addRevert(
				revert{object: ref, path: "/spec/suspend"},
				fmt.Sprintf("HelmRelease %s is resumed, since Git declares spec.suspend.", hr.Key()),
			)
		}
	}
}

// prependCommitSteps applies the newest commit before a reconcile, since Git may have replaced the current spec.
func (b *builder) prependCommitSteps() {
	if len(b.Release.ParentKustomizations) == 0 || b.hr.Meta.IsTerminating() {
		return
	}
	nearestParent := b.Release.ParentKustomizations[0]
	// An unavailable Git source must not block a repair.
	canFetch := nearestParent.DescribeReadError() == "" && !nearestParent.Kustomization.Spec.Suspend &&
		!isSourceFailing(nearestParent)
	if canFetch && (b.Request.Remedy || b.resumesFailedSpec()) {
		originalCommands := b.EquivalentCommands
		b.EquivalentCommands = nil
		steps := b.buildCommitSteps(false)
		if b.resumesFailedSpec() {
			steps = append(steps, b.listChartFetches(steps)...)
		}
		if !hasFetchStep(steps, nearestParent.Source.Ref) {
			b.guardFailedSpec()
		}
		firstIndex := slices.IndexFunc(b.Steps, func(step Step) bool { return step.updateFluxRequest(&flux.Request{}) })
		if b.Request.Action == model.RepairCause {
			firstIndex = 0 // A commit can make the repair unnecessary.
		}
		b.Steps = slices.Insert(b.Steps, firstIndex, steps...)
		b.EquivalentCommands = append(b.EquivalentCommands, originalCommands...)
		if len(originalCommands) == 0 {
			b.EquivalentCommands = nil // The commit steps alone are not equivalent.
		}
		b.PredictedBehavior += " If a new commit changes the spec, Flux acts on that one instead."
		// The request is for the remedy, so skipped commit stages become Risks and do not fail the outcome.
		b.Risks = slices.Concat(b.Risks, b.SkippedStages, b.UnverifiedStages)
		b.SkippedStages = nil
		b.UnverifiedStages = nil
		return
	}
	b.guardFailedSpec()
	if kustomization := b.Release.FindUnappliedKustomization(); kustomization != nil {
		b.addRisk(
			fmt.Sprintf(
				"%s has not applied %s, which may replace this spec. Flux acts on the old one.",
				kustomization.Ref(),
				model.AbbreviateRevision(kustomization.GetFetchedArtifact().Revision),
			),
		)
	} else if b.Prediction != nil && b.Prediction.FirstOps.Has(flux.Install, flux.Upgrade) {
		b.addUnknownInput("whether a push has replaced the spec")
	}
}

// resumesFailedSpec reports whether the plan resumes a release whose spec has failed or was rolled back manually.
func (b *builder) resumesFailedSpec() bool {
	return b.hr.Spec.Suspend && b.Prediction != nil && b.Prediction.MayRelease() &&
		(b.hr.FindOriginalFailure().IsFalse() || b.isRolledBackManually())
}

func (b *builder) isRolledBackManually() bool {
	newest := b.Release.GetNewestRecord()
	return newest != nil && newest.IsManual() && newest.IsRollback()
}

// guardFailedSpec guards a resume after a manual rollback if a correcting commit cannot be fetched first.
func (b *builder) guardFailedSpec() {
	if b.resumesFailedSpec() && b.isRolledBackManually() && b.Prediction.State.ChartChanged != flux.Yes &&
		b.Prediction.State.ValuesChanged != flux.Yes {
		b.addGuard(AllowOverwrite, "Flux deploys the spec that was rolled back again, "+
			"and hrtop cannot fetch a correction from Git first.")
	}
}

// listChartFetches returns the steps that rebuild a chart from Git, since the fix can be a commit to the chart.
func (b *builder) listChartFetches(plannedSteps []Step) (steps []Step) {
	if b.Release.Chain.Origin().Ref.Kind != model.KindGitRepository {
		return nil
	}
	for _, link := range b.Release.Chain {
		source := link.Source
		if source == nil || source.Spec.Suspend || source.Status.Conditions.Get(model.Ready).IsFalse() {
			break
		}
		if deniedRefs := b.getFact(PatchDeniedQuery{Objects: []model.Ref{link.Ref}}); len(deniedRefs) > 0 {
			break
		}
		if !hasFetchStep(plannedSteps, link.Ref) {
			steps = append(steps, FetchSource{Link: link, AfterCommit: true})
		}
	}
	return steps
}

func isSourceFailing(kustomization *model.ParentKustomization) bool {
	return kustomization.Source.Source == nil ||
		kustomization.Source.Source.Status.Conditions.Get(model.Ready).IsFalse()
}

// ToleratesSpecChange reports whether Flux acts on a newly committed spec regardless of the plan's steps.
func (p *Plan) ToleratesSpecChange() bool {
	request, _ := buildFluxRequest(p.Steps)
	return p.AppliesCommit() && !request.Force && !request.Resume && !p.modifiesRecords()
}

// GetRequestAfterCommit returns the request to replan once a commit has changed the spec, or the zero Request. A resume
// is always replanned immediately before its step.
func (p *Plan) GetRequestAfterCommit() Request {
	if request, _ := buildFluxRequest(p.Steps); request.Force {
		return Request{Action: model.Force}
	}
	return Request{}
}

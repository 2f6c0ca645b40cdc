package plan

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
)

func buildReconcile(b *builder) {
	if !b.refuseSuspendedRelease() {
		b.addSteps(RequestReconcile{})
		b.addFluxCommand("reconcile")
	}
}

func buildForce(b *builder) {
	if !b.refuseSuspendedRelease() && !b.refuseLegacyForce() {
		b.addSteps(RequestReconcile{Force: true})
		b.addFluxCommand("reconcile", "--force")
	}
}

func buildReset(b *builder) {
	if b.refuseSuspendedRelease() {
		return
	}
	b.addResetSteps()
	if b.hr.IsLegacy() {
		b.addFluxCommand("suspend")
		b.addFluxCommand("resume")
	} else {
		b.addFluxCommand("reconcile", "--reset")
	}
}

// addResetSteps resets the failure counts. A legacy controller resets them only for a new generation.
func (b *builder) addResetSteps() {
	if b.hr.IsLegacy() {
		b.addSteps(SetSuspended{IsResetStep: true}, ClearSuspended{})
	} else {
		b.addSteps(RequestReconcile{Reset: true})
	}
}

func buildWithSource(b *builder) {
	if b.refuseSuspendedRelease() || (b.Request.Force && b.refuseLegacyForce()) {
		return
	}
	b.addSteps(b.buildCommitSteps(true)...)
	for _, link := range b.Release.Chain {
		b.addFetchStep(link)
		if b.Refusal != "" {
			return
		}
	}
	b.addSteps(RequestReconcile{Force: b.Request.Force})
	if b.Request.Force {
		b.addFluxCommand("reconcile", "--with-source", "--force")
	} else {
		b.addFluxCommand("reconcile", "--with-source")
	}
	if sourceSiblings := b.getFact(SharedSourceQuery{}); len(sourceSiblings) > 0 {
		b.addRisk("These releases share the source, and may upgrade too: " + joinNames(sourceSiblings) + ".")
	}
}

// addFetchStep adds the step for one link of the source chain. If the plan applies a commit, an unfetchable link is
// reported instead of refused.
func (b *builder) addFetchStep(link model.SourceLink) {
	appliesCommit := b.AppliesCommit()
	switch source := link.Source; {
	case !link.Visibility.IsListed() && appliesCommit:
		b.UnverifiedStages = append(
			b.UnverifiedStages, fmt.Sprintf("%s cannot be seen: %s.", link.Ref, link.Visibility.Reason),
		)
	case !link.Visibility.IsListed():
		b.Refusal = fmt.Sprintf("%s cannot be seen: %s.", link.Ref, link.Visibility.Reason)
		b.Alternative = model.Reconcile
	case link.Ref.Kind == model.KindExternalArtifact && appliesCommit:
		b.UnverifiedStages = append(b.UnverifiedStages, link.Ref.String()+externalSourceSuffix)
	case source == nil && appliesCommit:
		b.addSteps(FetchSource{Link: link, AfterCommit: true}) // The commit may create or replace it.
	case source == nil && link.Role == model.RoleGenerated:
	case source == nil:
		b.Refusal = link.Ref.String() + " does not exist."
	case source.Kind == model.KindExternalArtifact:
		b.Refusal = link.Ref.String() + externalSourceSuffix
		b.Alternative = model.Reconcile
	case source.IsStatic() || hasFetchStep(b.Steps, link.Ref):
	case source.Spec.Suspend && appliesCommit:
		b.SkippedStages = appendUnique(b.SkippedStages, []string{link.Ref.String() + suspendedSourceSuffix})
	case source.Spec.Suspend:
		b.Refusal = link.Ref.String() + suspendedSourceSuffix
	default:
		b.addSteps(FetchSource{Link: link, AfterCommit: appliesCommit})
	}
}

const (
	externalSourceSuffix  = " is made by another controller, which takes no requests."
	suspendedSourceSuffix = " is suspended, and would fetch nothing."
)

func hasFetchStep(steps []Step, source model.Ref) bool {
	return slices.ContainsFunc(steps, func(step Step) bool {
		fetch, ok := step.(FetchSource)
		return ok && fetch.Link.Ref == source
	})
}

func (b *builder) refuseSuspendedRelease() bool {
	if b.hr.Spec.Suspend {
		b.Refusal = "It is suspended, so Flux would ignore the request."
		b.Alternative = model.Resume
	}
	return b.hr.Spec.Suspend
}

func (b *builder) refuseLegacyForce() bool {
	if b.hr.IsLegacy() {
		b.Refusal = "This helm-controller is older than 0.37 (Flux 2.2), and cannot force an upgrade."
		b.Alternative = model.Reset
	}
	return b.hr.IsLegacy()
}

// joinNames joins the first maxCount items, and appends the count of the rest.
func joinNames[T fmt.Stringer](items []T) string {
	const maxCount = 12
	if len(items) > maxCount {
		return fmt.Sprintf("%s, and %d more", joinAllNames(items[:maxCount]), len(items)-maxCount)
	}
	return joinAllNames(items)
}

func joinAllNames[T fmt.Stringer](items []T) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.String()
	}
	return strings.Join(names, ", ")
}

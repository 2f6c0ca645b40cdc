package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/plan"
)

// minHashLength is the length of Git's default abbreviated hash.
const minHashLength = 7

// ParseCommit validates a user-supplied hash or revision and returns the lowercase hash.
func ParseCommit(input string) (string, error) {
	hash := strings.ToLower(extractHash(input))
	if len(hash) < minHashLength || strings.Trim(hash, "0123456789abcdef") != "" {
		return "", fmt.Errorf("invalid commit %q: must be a hexadecimal hash of at least %d digits",
			input, minHashLength)
	}
	return hash, nil
}

// extractHash extracts the hash from main@sha1:3f2a… or the legacy format main/3f2a….
func extractHash(revision string) string { return revision[strings.LastIndexAny(revision, ":/")+1:] }

func (t *Tracker) isGoal(revisions ...string) bool {
	return slices.ContainsFunc(revisions, func(revision string) bool {
		return strings.HasPrefix(extractHash(revision), t.goal.Commit)
	})
}

// listCommitSources returns the sources through which a commit can reach the release.
func (e *evaluation) listCommitSources() (sources []*model.Source) {
	for _, parent := range e.ParentKustomizations {
		if source := parent.Source.Source; source != nil && !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	origin := e.Chain.Origin().Source
	if origin != nil && origin.Kind != model.KindHelmRepository && !slices.Contains(sources, origin) {
		sources = append(sources, origin)
	}
	return sources
}

// findHistoricalRevision returns the commit's revision from the status of a Kustomization that uses source, or "". The
// source may have fetched a later commit since.
func (e *evaluation) findHistoricalRevision(source *model.Source) string {
	for _, parent := range e.ParentKustomizations {
		if k := parent.Kustomization; k != nil && parent.Source.Source == source {
			for _, entry := range k.Status.History {
				if e.isGoal(entry.Meta.Revision, entry.Meta.OriginRevision) {
					return entry.Meta.Revision
				}
			}
			for _, revision := range []string{k.Status.LastAppliedRevision, k.Status.LastAttemptedRevision} {
				if e.isGoal(revision) {
					return revision
				}
			}
		}
	}
	return ""
}

func (e *evaluation) verifyCommitFetched() bool {
	if e.goal.Commit == "" {
		return true
	}
	if reason := e.describeReadError(); reason != "" {
		return e.setResult(Unknown, reason+", so hrtop cannot tell when the commit has arrived")
	}
	var pending []*model.Source
	for _, source := range e.listCommitSources() {
		artifact, ref := source.Status.Artifact, source.Ref()
		historicalRevision := e.findHistoricalRevision(source)
		if len(e.revisionsSinceCommit[ref]) == 0 && historicalRevision != "" {
			e.revisionsSinceCommit[ref] = []string{historicalRevision}
		}
		if (len(e.revisionsSinceCommit[ref]) > 0 || e.isGoal(artifact.Revision, artifact.Meta.Commit)) &&
			!slices.Contains(e.revisionsSinceCommit[ref], artifact.Revision) {
			e.revisionsSinceCommit[ref] = append(e.revisionsSinceCommit[ref], artifact.Revision)
		}
		if len(e.revisionsSinceCommit[ref]) == 0 {
			pending = append(pending, source)
			e.recordEarlierState(source)
		} else {
			e.recordStage(
				fmt.Sprintf("%s has fetched %s.", ref, model.AbbreviateRevision(e.revisionsSinceCommit[ref][0])),
			)
		}
	}
	// Wait only for the sources that track the same repository and branch as one that has the commit.
	if len(e.CompletedStages) > 0 {
		pending = slices.DeleteFunc(pending, func(source *model.Source) bool {
			return !slices.ContainsFunc(e.listCommitSources(), func(other *model.Source) bool {
				return len(e.revisionsSinceCommit[other.Ref()]) > 0 && e.sharesBranch(source, other)
			})
		})
	}
	if len(pending) == 0 {
		return true
	}
	source := pending[0]
	if failure := source.FindFailure(); failure.Type != "" {
		return e.setResult(InProgress, fmt.Sprintf("%s fails: %s", source.Ref(), e.Redact(failure.Message)))
	}
	if source.Spec.Suspend && len(pending) == 1 {
		return e.setResult(Failed, source.Ref().String()+" is suspended, and has not fetched the commit")
	}
	// The commit may have been pushed to any of these sources.
	descriptions := make([]string, len(pending))
	for i, source := range pending {
		if source.Kind == model.KindExternalArtifact {
			descriptions[i] = source.Ref().String() + " has not been built from the commit yet"
			continue
		}
		descriptions[i] = fmt.Sprintf("%s has %s, and looks for a newer commit every %s",
			source.Ref(), cmp.Or(model.AbbreviateRevision(source.Status.Artifact.Revision), "nothing"),
			model.FormatDuration(source.Spec.Interval.ParseOr(0)))
	}
	return e.setResult(InProgress, strings.Join(descriptions, ". "))
}

// recordEarlierState records the revisions of source and of its chart before the commit.
func (e *evaluation) recordEarlierState(source *model.Source) {
	hash := extractHash(findGitOrigin(source).revision)
	if ref := source.Ref(); hash != "" && !slices.Contains(e.earlierCommits[ref], hash) {
		e.earlierCommits[ref] = append(e.earlierCommits[ref], hash)
	}
	// The HelmChart watch can be ahead of the source's, and show a chart built from the commit.
	chart, isOrigin := e.GetChartSource(), source == e.Chain.Origin().Source
	if isOrigin && chart != nil && chart.Status.SourceRevision == source.Status.Artifact.Revision {
		e.chartBeforeCommit = chart.Status.Artifact.Revision + chart.Status.Artifact.Digest
	}
}

func (e *evaluation) describeReadError() string {
	for _, parent := range e.ParentKustomizations {
		if reason := parent.DescribeReadError(); reason != "" {
			return parent.Ref().String() + " " + reason
		}
	}
	if reason := e.findDisabledApply(); reason != "" {
		return reason
	}
	origin := e.Chain.Origin()
	switch owner, owned := e.FindExternalOwner(); {
	case origin.Ref.Name != "" && origin.Ref.Kind != model.KindHelmRepository && !origin.Visibility.IsListed():
		return fmt.Sprintf("%s cannot be seen: %s", origin.Ref, origin.Visibility.Reason)
	case owned && len(e.ParentKustomizations) == 0:
		return fmt.Sprintf("Its spec comes through %s, which hrtop does not follow", owner)
	case len(e.listCommitSources()) == 0:
		return "No Kustomization applies it, and its chart does not come from Git"
	default:
		return ""
	}
}

// verifyCommitApplied waits until each Kustomization has applied the commit or a later one. The release cannot be
// evaluated on a revision that is about to be replaced.
func (e *evaluation) verifyCommitApplied() bool {
	for _, parent := range slices.Backward(e.ParentKustomizations) {
		revisions, k := e.revisionsSinceCommit[parent.Source.Ref], parent.Kustomization
		if k == nil || (e.goal.Commit != "" && len(revisions) == 0) {
			continue
		}
		switch appliedRevision := k.GetAppliedRevision(); {
		case len(revisions) == 0 &&
			(!parent.HasUnappliedRevision() || k.Spec.Suspend || e.goal.Version != "" && e.hasAttemptedVersion()):
		case slices.Contains(revisions, appliedRevision) && (k.IsSpecApplied() || k.Spec.Suspend) &&
			(k.GetReadyCondition().Status != "Unknown" || k.IsCheckingHealth()):
			if appliedRevision != revisions[0] {
				e.recordStage(
					fmt.Sprintf("The later commit %s has overtaken it, and counts instead.",
						model.AbbreviateRevision(appliedRevision)),
				)
			}
			e.recordStage(fmt.Sprintf("%s has applied %s.", parent.Ref(), model.AbbreviateRevision(appliedRevision)))
		default:
			return e.reportUnappliedCommit(parent)
		}
	}
	return true
}

func (e *evaluation) hasAttemptedVersion() bool {
	return matchesVersion(e.HelmRelease.Status.LastAttemptedRevision, e.goal.Version)
}

func (e *evaluation) reportUnappliedCommit(parent *model.ParentKustomization) bool {
	k, blocker := parent.Kustomization, parent.FindRootBlocker()
	failedKustomization := blocker.Kustomization
	switch {
	case k.Spec.Suspend:
		return e.setResult(Failed, plan.DescribeApplyFailure(parent))
	case blocker == parent && !k.HasFailedBeforeApply(), blocker != parent && !blocker.IsStalled():
		return e.setResult(
			InProgress, cmp.Or(plan.DescribeApplyDelay(parent), parent.Ref().String()+" has yet to apply the commit"),
		)
	case failedKustomization == nil || failedKustomization.Spec.Suspend || blocker.ClosesCycle:
		return e.setResult(Failed, plan.DescribeApplyFailure(parent))
	}
	hasAttempted := failedKustomization.GetReadyCondition().IsFalse() &&
		(failedKustomization.Status.LastAttemptedRevision == blocker.GetFetchedArtifact().Revision ||
			failedKustomization.GetReadyCondition().Since.After(blocker.GetFetchedArtifact().UpdateTime))
	// If the goal is only a version, the failing commit may precede the one that sets it.
	if hasAttempted && e.persistsUntilDeadline(failedKustomization) && (e.goal.Commit != "" || e.goal.Version == "") {
		return e.setResult(Failed, e.Redact(plan.DescribeApplyFailure(parent)))
	}
	return e.setResult(InProgress, e.Redact(plan.DescribeApplyFailure(parent)))
}

// persistsUntilDeadline reports whether a Kustomization's failure will persist until the deadline. kustomize-controller
// retries indefinitely, but build and validation errors are permanent.
func (e *evaluation) persistsUntilDeadline(failedKustomization *model.Kustomization) bool {
	ready := failedKustomization.GetReadyCondition()
	return ready.Reason == "BuildFailed" || strings.Contains(ready.Message, "(Invalid)") ||
		failedKustomization.GetRetryInterval() > e.remainingTime
}

// verifyChartBuilt waits for a HelmChart that is built from the source with the commit.
func (e *evaluation) verifyChartBuilt() bool {
	origin, chart := e.Chain.Origin(), e.GetChartSource()
	revisions := e.revisionsSinceCommit[origin.Ref]
	switch {
	case len(revisions) == 0 || origin.Role != model.RoleUpstream:
		return true
	case chart != nil && slices.Contains(revisions, chart.Status.SourceRevision):
		if !e.isChartRebuilt(origin.Source, chart) {
			return e.verifyChartContent(chart)
		}
		e.recordStage(fmt.Sprintf("%s has built chart %s.", chart.Ref(), chart.Status.Artifact.Revision))
		return true
	}
	if sourceFinding := e.GetFinding(model.SourceNotReady); sourceFinding != nil && chart != nil {
		stall := chart.Status.Conditions.Get(model.Stalled)
		if stall.IsTrue() && !stall.Since.Before(origin.Source.Status.Artifact.UpdateTime) {
			return e.setResult(Failed, sourceFinding.Summary)
		}
		return e.setResult(InProgress, sourceFinding.Summary)
	}
	return e.setResult(InProgress, e.Chain.Chart().Ref.String()+" has yet to be built from the commit")
}

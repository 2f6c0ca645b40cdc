package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
)

// checkParentKustomizations reports the most severe fault among the parent Kustomizations. On equal severity the
// nearest one is reported.
func checkParentKustomizations(c *ruleContext) {
	var worstFinding model.Finding
	for i, parent := range c.ParentKustomizations {
		if parent.Kustomization == nil {
			continue
		}
		name := parent.Ref().String()
		if i > 0 {
			name += ", which applies its Kustomization " + c.ParentKustomizations[i-1].Name + ","
		}
		finding := c.evaluateKustomization(parent, name)
		// Other findings of the same severity must not hide a suspension from --older-than.
		isFirstSuspension := finding.IsSuspension && !worstFinding.IsSuspension &&
			finding.Severity == worstFinding.Severity
		if finding.Severity > worstFinding.Severity || isFirstSuspension {
			worstFinding = finding
			if finding.Code != model.InProgress {
				worstFinding.Evidence = slices.Insert(finding.Evidence, 0, describeRevisions(parent))
			}
		}
	}
	switch worstFinding.Code {
	case "":
	case model.InProgress:
		if c.GetBlockingFinding() == nil {
			c.reportInProgress(worstFinding)
		}
	case model.SpecBehind:
		c.reportAfterGracePeriod(worstFinding)
	default:
		c.reportFinding(worstFinding)
	}
}

func (c *ruleContext) evaluateKustomization(parent *model.ParentKustomization, name string) model.Finding {
	k, source := parent.Kustomization, parent.Source.Source
	finding := model.Finding{
		Code: model.SpecBlocked, Severity: model.Warning, Label: "spec blocked", Since: k.GetReadyCondition().Since,
		Cause:             parent.Ref(),
		PredictedBehavior: "The release keeps the spec that it has, and no push reaches it.",
	}
	switch blocker := parent.FindRootBlocker(); {
	case k.Spec.Suspend:
		finding.Severity = model.Info
		finding.Label = "spec suspended"
		finding.Since = k.Meta.GetSuspendTime()
		finding.IsSuspension = true
		finding.Summary = name + " is suspended."
		finding.Remedy.Advice = "Resume the Kustomization when its reason has passed."
		if parent.HasUnappliedRevision() {
			finding.Summary = name + " is suspended, and has not applied " +
				model.AbbreviateRevision(parent.GetFetchedArtifact().Revision) + "."
		}
	case source != nil && source.FindFailure().Type != "":
		failure := source.FindFailure()
		finding.Cause, finding.Since = source.Ref(), failure.Since
		c.quoteFailure(&finding, fmt.Sprintf("%s gets no commit, because %s fails: ", name, source.Ref()), failure)
		finding.Remedy = model.Remedy{
			Action: model.WithSource, Advice: "Correct the source's address or credentials, then fetch again.",
		}
	case k.HasFailedBeforeApply() || k.RetriedFailure.IsFalse() || k.GetReadyCondition().Reason == "PruneFailed":
		c.quoteFailure(&finding, name+" fails: ", cmp.Or(k.RetriedFailure, k.GetReadyCondition()))
		finding.Remedy = model.Remedy{
			Action: model.WithSource, Advice: "Correct that in Git and push, then bring the push.",
		}
	case blocker != parent && blocker.IsStalled():
		c.describeBlockingDependency(&finding, name, blocker)
	case parent.HasUnappliedRevision() || k.IsWaitingForDependency():
		return c.evaluateUnappliedCommit(finding, parent, name)
	case source != nil && source.Spec.Suspend:
		finding.Severity = model.Info
		finding.Label = "spec suspended"
		finding.Cause = source.Ref()
		finding.Since, finding.IsSuspension = source.Meta.GetSuspendTime(), true
		finding.Summary = fmt.Sprintf("%s gets no commit, because %s is suspended.", name, source.Ref())
		finding.Remedy.Advice = "Resume the source when its reason has passed."
	default:
		return evaluateHealthCheck(finding, k, name)
	}
	if c.IsSuspended() {
		finding.Remedy.Action = ""
	}
	return finding
}

func describeRevisions(parent *model.ParentKustomization) string {
	abbreviateRevision := func(revision string) string { return cmp.Or(model.AbbreviateRevision(revision), "nothing") }
	if !parent.Source.Visibility.IsListed() {
		return fmt.Sprintf("%s has applied %s. Its source cannot be seen.",
			parent.Ref(), abbreviateRevision(parent.Kustomization.GetAppliedRevision()))
	}
	return fmt.Sprintf("%s has fetched %s, and %s has applied %s.",
		parent.Source.Ref, abbreviateRevision(parent.GetFetchedArtifact().Revision), parent.Ref(),
		abbreviateRevision(parent.Kustomization.GetAppliedRevision()))
}

func (c *ruleContext) quoteFailure(finding *model.Finding, prefix string, failure model.Condition) {
	message := collapseWhitespace(c.Redact(failure.Message))
	finding.Summary = prefix + truncateError(message)
	finding.Evidence = append(finding.Evidence, formatCondition(failure, message))
}

func (c *ruleContext) describeBlockingDependency(
	finding *model.Finding,
	name string,
	blocker *model.ParentKustomization,
) {
	prefix := fmt.Sprintf("%s waits for %s, which ", name, blocker.Ref())
	finding.Cause, finding.Remedy.Advice = blocker.Ref(), "Repair "+blocker.Ref().String()+" first."
	switch k := blocker.Kustomization; {
	case k == nil:
		finding.Summary = prefix + "does not exist."
		finding.Remedy.Advice = "Create it, or correct spec.dependsOn in Git."
	case blocker.ClosesCycle:
		finding.Summary = prefix + "is part of a cycle of dependsOn."
		finding.Remedy.Advice = "Take one link out of the cycle in Git."
	case k.Spec.Suspend:
		finding.Summary = prefix + "is suspended."
		finding.Remedy.Advice = "Resume " + blocker.Ref().String() + " when its reason has passed."
	default:
		c.quoteFailure(finding, prefix+"fails: ", cmp.Or(k.RetriedFailure, k.GetReadyCondition()))
	}
}

// evaluateUnappliedCommit evaluates an unapplied commit with no known blocker. It is in progress until the timeout of
// the current stage expires.
func (c *ruleContext) evaluateUnappliedCommit(
	finding model.Finding,
	parent *model.ParentKustomization,
	name string,
) model.Finding {
	k := parent.Kustomization
	fetchedArtifact := parent.GetFetchedArtifact()
	blocker := parent.FindRootBlocker()
	commit := model.AbbreviateRevision(fetchedArtifact.Revision)
	timeout := idleResponseTimeout
	reason := ""
	finding.Code = model.SpecBehind
	finding.Label = "spec behind"
	finding.Since = fetchedArtifact.UpdateTime
	finding.PredictedBehavior = "The release keeps the spec that it has until then."
	finding.Remedy = model.Remedy{
		Action: model.WithSource,
		Advice: "Have Flux apply it now. If nothing answers, check that kustomize-controller runs.",
	}
	switch {
	case k.IsWaitingForDependency():
		finding.Code = model.SpecBlocked
		finding.Label = "spec blocked"
		finding.Since = model.MaxTime(fetchedArtifact.UpdateTime, k.GetReadyCondition().Since)
		timeout = requeueTimeout
		if blocker.Kustomization != nil && blocker.Kustomization.IsCheckingHealth() {
			finding.Since = model.MaxTime(fetchedArtifact.UpdateTime, blocker.Kustomization.GetReadyCondition().Since)
			timeout += blocker.Kustomization.GetTimeout()
		}
		reason = " It waits: " + truncateError(collapseWhitespace(k.GetReadyCondition().Message))
		finding.Remedy = model.Remedy{Advice: "Look at the Kustomization that it waits for."}
	case k.IsCheckingHealth():
		deadline := k.Status.Conditions.Get(model.HealthCheck).Since.Add(k.GetTimeout())
		reason = fmt.Sprintf(" It is still in the health checks of %s, until %s UTC at the latest.",
			model.AbbreviateRevision(k.GetAppliedRevision()), deadline.UTC().Format("15:04"))
		finding.Remedy = model.Remedy{
			Advice: "Wait. With kustomize-controller's gate CancelHealthCheckOnNewRevision, a new commit ends such " +
				"checks.",
		}
	case k.GetReadyCondition().Status == "Unknown":
		timeout = requeueTimeout
	}
	if !c.checkDeadline(finding.Since.Add(timeout)) {
		return model.Finding{
			Code: model.InProgress, Severity: model.Info, Label: "applying commit", Cause: parent.Ref(),
			Summary: fmt.Sprintf("%s is about to apply %s.%s", name, commit, reason),
		}
	}
	finding.Summary = fmt.Sprintf("%s has not applied %s, which was fetched %s.%s",
		name, commit, c.formatRelativeTime(fetchedArtifact.UpdateTime), reason)
	if !parent.HasUnappliedRevision() {
		finding.Summary = name + " applies nothing." + reason
	}
	if c.IsSuspended() {
		finding.Remedy.Action = ""
	}
	return finding
}

// evaluateHealthCheck reports applied objects that fail the health check. It skips HelmReleases and Kustomizations,
// which have their own findings.
func evaluateHealthCheck(finding model.Finding, k *model.Kustomization, name string) model.Finding {
	var others []string
	for _, object := range k.ListUnhealthyObjects() {
		if object.Kind != model.KindHelmRelease && object.Kind != model.KindKustomization {
			others = append(others, object.String())
		}
	}
	if len(others) == 0 {
		return model.Finding{}
	}
	finding.Severity, finding.Label = model.Info, "health check fails"
	finding.Summary = fmt.Sprintf("%s has applied the spec, but its health check fails on %s",
		name, truncateError(strings.Join(others, ", ")))
	finding.PredictedBehavior = "A push can wait for as long as that check takes."
	finding.Remedy.Advice = "Repair that object."
	return finding
}

// deferRetryRemedies replaces remedies that would retry a spec which a fetched commit may change. If the commit can be
// applied, the new remedy applies the commit before the retry.
func deferRetryRemedies(c *ruleContext) {
	parent := c.FindUnappliedKustomization()
	if parent == nil {
		return
	}
	specIndex := slices.IndexFunc(c.Findings, func(f model.Finding) bool {
		return f.Code == model.SpecBlocked || f.Code == model.SpecBehind
	})
	firstIndex := -1
	for i := range c.Findings {
		remedy := &c.Findings[i].Remedy
		if !slices.Contains(
			[]model.Action{model.Reset, model.Reconcile, model.Force, model.RepairCause}, remedy.Action,
		) {
			continue
		}
		commitNote := "Commit " + model.AbbreviateRevision(parent.GetFetchedArtifact().Revision) +
			" may replace this spec"
		if c.GetFinding(model.SpecBlocked) != nil {
			*remedy = model.Remedy{
				Advice: fmt.Sprintf("%s, so get %s to apply it first. A %s would retry the old spec.",
					commitNote, parent.Ref(), remedy.Action),
			}
		} else {
			*remedy = model.Remedy{Action: model.WithSource, Advice: commitNote + ", so have it applied first."}
		}
		if firstIndex < 0 {
			firstIndex = i
		}
	}
	if firstIndex >= 0 && specIndex > firstIndex && c.Findings[specIndex].Severity > model.Info {
		cause := c.Findings[specIndex]
		c.Findings = slices.Insert(slices.Delete(c.Findings, specIndex, specIndex+1), firstIndex, cause)
	}
}

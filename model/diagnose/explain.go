package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/repair"
	"hrtop/model/secret"
)

// failureExplanation is a failure with its description and its remedy.
type failureExplanation struct {
	model.Failure
	// clause describes the failure as a suffix for "The upgrade failed: ".
	clause, advice string
	edit           []string
	// retryWillFail is true if a retry cannot succeed in the current state. needsCommit is true if the fix requires a
	// commit.
	retryWillFail, needsCommit bool
	repairable                 bool
}

// explanationBuilder builds the explanation of one failure, using only text from the masked message.
type explanationBuilder struct {
	*ruleContext
	failureExplanation
	part     failure.Part
	analysis model.FailureAnalysis
}

// explainFailure parses a failed condition. The FailureKind comes from the unmasked message, because masking can remove
// the substrings that the classifier matches.
func (c *ruleContext) explainFailure(condition model.Condition) failureExplanation {
	raw, message := failure.Parse(condition.Message), c.getMaskedMessage(condition)
	outline, partial := strings.CutSuffix(message, " "+secret.OmissionNotice)
	e := &explanationBuilder{ruleContext: c, part: failure.Parse(outline)[0]}
	if c.FailureAnalysis != nil && condition.Message == c.hr.FindOriginalFailure().Message {
		e.analysis = *c.FailureAnalysis
	}
	e.Failure = model.Failure{
		Kind: cmp.Or(e.analysis.Kind, raw[0].Kind), Object: e.part.Object,
		Field: cmp.Or(e.analysis.Field, e.part.Field), Detail: e.part.Detail, Reason: condition.Reason,
	}
	if e.Kind == model.StaleHook {
		e.Field = "" // Helm 4 reports one field, but the whole object causes the conflict.
	}
	e.retryWillFail, e.needsCommit = e.Kind.NeedsNewSpec() || e.analysis.CausePersists, e.Kind.NeedsNewSpec()
	e.describeFailure()
	if len(raw) > 1 && e.Kind != model.StoredAPIRemoved {
		e.clause += fmt.Sprintf(" (and %d more)", len(raw)-1)
	}
	if partial {
		e.clause += " " + secret.OmissionNotice
	}
	e.applyAnalysis()
	return e.failureExplanation
}

// applyAnalysis overrides the advice derived from the message with the result of the failure analysis.
func (e *explanationBuilder) applyAnalysis() {
	switch analysis := e.analysis; {
	case analysis.CauseResolved:
		e.retryWillFail = false
		e.needsCommit = false
		e.edit = nil
		e.advice = "The cause has gone since, so try again."
		if missing, found := e.findDeletedWorkload(); found {
			e.clause += fmt.Sprintf(". %s has since been deleted, and is missing", missing)
			e.advice = "Try again, so that Helm creates it."
		}
		return
	case len(analysis.Repairs) > 0:
		e.repairable, e.edit, e.advice = true, nil, e.formatRepairAdvice()
	case e.needsCommit && e.edit == nil:
		e.edit = analysis.RevertLines
	}
	if e.analysis.NoRepairReason != "" {
		e.advice += " " + e.analysis.NoRepairReason
	}
	if e.FaultDomain != "" {
		e.advice = "The fault lies with " + string(e.FaultDomain) + ". " + e.advice
	}
}

// findDeletedWorkload returns the rejected object if it is a workload that no longer exists.
func (e *explanationBuilder) findDeletedWorkload() (model.Ref, bool) {
	for _, object := range e.ListAbsentObjects() {
		if e.Kind == model.ImmutableField && object.Kind == e.Object.Kind && object.Name == e.Object.Name {
			return object.Ref, true
		}
	}
	return model.Ref{}, false
}

func (e *explanationBuilder) formatRepairAdvice() string {
	first := e.analysis.Repairs[0]
	definition, ok := repair.LookupDefinition(first.Kind)
	if !ok {
		return first.Effect
	}
	advice := definition.FormatAdvice(first)
	if first.IsDisruptive {
		advice = "Take the change back in Git. Or " + strings.ToLower(advice[:1]) + advice[1:]
		e.edit = e.analysis.RevertLines
	}
	return strings.TrimSpace(advice + " " + first.Effect)
}

// getChangedInput returns the input that changed in the failed attempt: the values, the chart, or either.
func (e *explanationBuilder) getChangedInput() model.FaultDomain {
	switch {
	case e.analysis.ValuesChanged && !e.analysis.ChartChanged:
		return model.FaultInValues
	case e.analysis.ChartChanged && !e.analysis.ValuesChanged:
		return model.FaultInChart
	default:
		return model.FaultInValuesOrChart
	}
}

// formatObject formats the rejected object's kind and name as the API server does.
func (e *explanationBuilder) formatObject() string {
	switch object := e.Object; {
	case object.Name != "":
		return strings.TrimSpace(fmt.Sprintf("%s %q", object.Kind, object.Name))
	case object.Kind != "":
		return "a " + object.Kind
	default:
		return "an object"
	}
}

// joinClause joins the non-empty parts with ": " and truncates the result.
func joinClause(parts ...string) string {
	text := truncateError(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
	if strings.HasSuffix(text, "...") {
		return text // The ellipsis marks omitted words.
	}
	return strings.TrimSuffix(text, ".")
}

// describeServingRevision describes the deployed revision after a rollback by Flux, or returns "".
func (c *ruleContext) describeServingRevision() string {
	if latest := c.hr.GetLatestSnapshot(); c.hr.IsRolledBack() && latest.Status == model.Deployed {
		return fmt.Sprintf(" Flux rolled back, so the old version is serving: chart %s, as v%d.",
			latest.ChartVersion, latest.Revision)
	}
	return ""
}

// buildFailureRemedy returns the remedy for explanation, with no retry if explanation.retryWillFail is true.
func (c *ruleContext) buildFailureRemedy(explanation failureExplanation) model.Remedy {
	remedy := model.Remedy{Advice: explanation.advice, Edit: explanation.edit}
	switch {
	case explanation.repairable:
		remedy.Action = model.RepairCause
	case !explanation.retryWillFail:
		remedy.Action = c.selectRetryAction()
	case len(c.ParentKustomizations) > 0 && c.ParentKustomizations[0].DescribeReadError() == "" &&
		!c.ParentKustomizations[0].Kustomization.Spec.Suspend &&
		!c.IsSuspended():
		remedy.Action = model.ApplyPush
	}
	return remedy
}

// NeedsFailureAnalysis reports whether release has a failure whose analysis requires additional reads.
func NeedsFailureAnalysis(release *model.Release) bool {
	return slices.ContainsFunc(release.Findings, func(f model.Finding) bool { return f.Failure.Reason != "" })
}

// NeedsRootCause reports whether the root cause of release's failure may be in its live objects.
func NeedsRootCause(release *model.Release) bool {
	return release.IsDeleting() ||
		slices.ContainsFunc(release.Findings, func(f model.Finding) bool { return f.Failure.Kind.IsWaitFailure() })
}

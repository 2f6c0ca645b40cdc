package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"hrtop/model"
)

// checkValuesMissing reports the valuesFrom entry that the Ready message names as missing.
func checkValuesMissing(c *ruleContext) {
	ready := c.hr.GetCondition(model.Ready)
	if !ready.IsFalse() || (ready.Reason != "ValuesError" && ready.Reason != "InitFailed") {
		return
	}
	isKeyMissing := strings.Contains(ready.Message, "key not found") || strings.Contains(ready.Message, "missing key")
	isObjectMissing := strings.Contains(ready.Message, "not found") || strings.Contains(ready.Message, "could not find")
	if !isKeyMissing && !isObjectMissing {
		return
	}
	for _, entry := range c.hr.Spec.ValuesFrom {
		ref := model.Ref{Kind: entry.Kind, Namespace: c.ID.Namespace, Name: entry.Name}
		key := cmp.Or(entry.ValuesKey, "values.yaml")
		if !strings.Contains(ready.Message, "'"+ref.Key.String()+"'") || !strings.Contains(ready.Message, entry.Kind) ||
			(isKeyMissing && !strings.Contains(ready.Message, "'"+key+"'")) {
			continue
		}
		finding := model.Finding{
			Code: model.ValuesMissing, Severity: model.Critical, Label: "values missing", Since: ready.Since,
			Summary:           fmt.Sprintf("Its values come from %s, which does not exist.", ref),
			Evidence:          []string{c.describeCondition(ready)},
			PredictedBehavior: "Flux keeps trying, and goes on by itself once the values are there.",
			Remedy: model.Remedy{
				Advice: "Create it, or correct the reference. If the release can do without it:",
				Edit: []string{
					"spec:", "  valuesFrom:", "    - kind: " + entry.Kind, "      name: " + entry.Name,
					"      optional: true",
				},
			},
			Cause: ref,
		}
		if isKeyMissing {
			finding.Summary = fmt.Sprintf("Its values come from %s, which has no key %s.", ref, key)
			finding.Remedy = model.Remedy{Advice: "Add the key, or correct valuesKey in spec.valuesFrom."}
		}
		c.reportFinding(finding)
		return
	}
}

// checkUnappliedValues reports a changed valuesFrom object. Flux watches only objects with the
// reconcile.fluxcd.io/watch label.
func checkUnappliedValues(c *ruleContext) {
	if c.Values == nil || (len(c.Values.ChangedSources) == 0 && !c.Values.Invalid) || c.ActionInProgress ||
		c.hr.IsEditedSinceAttempt() ||
		c.hr.GetMissingPrerequisite() != model.NoPrerequisite {
		return
	}
	finding := model.Finding{
		Code: model.ValuesBehind, Severity: model.Warning, Label: "values behind",
		Summary: fmt.Sprintf("The values from %s have changed, and Flux has not noticed.",
			strings.Join(c.Values.ChangedSources, " or ")),
		PredictedBehavior: fmt.Sprintf("Flux applies them at its next reconcile, within %s.",
			model.FormatDuration(c.hr.Spec.Interval.ParseOr(0))),
		Remedy: model.Remedy{
			Action: model.Reconcile,
			Advice: "Have Flux apply them now. From Flux 2.7 on, it does so at once for an object with this label:",
			Edit:   []string{"metadata:", "  labels:", "    reconcile.fluxcd.io/watch: Enabled"},
		},
	}
	switch {
	case c.Values.Invalid:
		finding.Summary = strings.Join(c.Values.SourceErrors, " ") + " Flux has not noticed."
		finding.PredictedBehavior = "Its next reconcile fails."
		finding.Remedy = model.Remedy{Advice: "Put the values back, or correct spec.valuesFrom in Git."}
	case c.IsSuspended():
		finding.PredictedBehavior = "Flux applies them once the release is resumed."
		finding.Remedy = model.Remedy{Action: model.Resume, Advice: "Resume it when its reason has passed."}
	case c.hr.IsStalled():
		finding.PredictedBehavior = c.describePredictedBehavior()
	}
	c.reportFinding(finding)
}

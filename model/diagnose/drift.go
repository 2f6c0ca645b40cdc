package diagnose

import (
	"fmt"
	"strings"
	"time"

	"hrtop/model"
)

func checkObjectDrift(c *ruleContext) {
	record := c.GetNewestRecord()
	if record == nil || record.Status() != model.Deployed || c.HasRevisionMismatch() || c.ActionInProgress ||
		!c.hr.GetCondition(model.Ready).IsTrue() {
		return
	}
	evidence := c.describeDriftedObjects(record)
	finding := model.Finding{
		Code: model.ObjectDrift, Severity: model.Warning, Label: "object drift", Evidence: evidence,
		PredictedBehavior: "Flux stays Ready and does not notice.",
		Remedy: model.Remedy{
			Action: model.Force, Advice: "Force an upgrade to put the objects back. To have Flux do so by itself:",
			Edit: []string{"spec:", "  driftDetection:", "    mode: enabled"},
		},
	}
	switch driftCondition := c.hr.GetCondition(model.Drifted); {
	case len(evidence) == 1:
		finding.Summary = "Object drift: " + truncateSummary(evidence[0])
	case len(evidence) > 1:
		finding.Summary = fmt.Sprintf("Object drift in %d objects. %s", len(evidence), truncateSummary(evidence[0]))
	case driftCondition.IsTrue() && (c.Live == nil || !c.Live.FieldsCompared) &&
		c.hr.Spec.DriftDetection.Mode == "warn":
		finding.Summary = "Object drift: Flux reports that live objects differ from the manifest."
		finding.Evidence = []string{c.describeCondition(driftCondition)}
	default:
		return
	}
	if missingWorkload := c.findMissingWorkload(); missingWorkload != nil {
		finding.Severity, finding.Label = model.Critical, "workload missing"
		finding.Summary = fmt.Sprintf("Flux says Ready, but %s is gone.", missingWorkload.Ref)
	}
	switch {
	case c.hr.Spec.DriftDetection.Mode == "warn":
		finding.PredictedBehavior = "Flux only reports it: driftDetection.mode is warn, under which a forced " +
			"reconcile does " +
			"nothing."
		finding.Remedy.Action, finding.Remedy.Advice = "", "Undo the change by hand, or let Flux correct it:"
	case c.IsSuspended() || c.hr.Spec.DriftDetection.CorrectsDrift():
		finding.PredictedBehavior = c.describePredictedBehavior()
		finding.Remedy = model.Remedy{Action: c.selectRetryAction(), Advice: "Have Flux look again."}
	}
	c.reportFinding(finding)
}

// driftCorrectionTimeout is the timeout of a drift correction, which writes objects without waiting for readiness.
const driftCorrectionTimeout = 5 * time.Second

// checkDriftCorrection reports a failed drift correction. Only an Event contains the error; the status remains
// "correcting cluster drift".
func checkDriftCorrection(c *ruleContext) {
	if !c.hr.IsCorrectingDrift() || c.IsSuspended() {
		return
	}
	ready := c.hr.GetCondition(model.Ready)
	finding := model.Finding{
		Code: model.ObjectDrift, Severity: model.Warning, Label: "correction fails", Since: ready.Since,
		Summary:           "Flux keeps correcting object drift, and it does not go away.",
		Evidence:          []string{c.describeCondition(c.hr.GetCondition(model.Drifted))},
		PredictedBehavior: "Flux keeps trying, and is not Ready until it succeeds.",
		Remedy: model.Remedy{
			Advice: "Let Flux make the change, or leave the field out with driftDetection.ignore.",
		},
	}
	switch {
	case c.Live != nil && c.Live.CorrectionFailure != "":
		message := collapseWhitespace(c.Redact(c.Live.CorrectionFailure))
		finding.Summary = "Flux cannot correct object drift (DriftCorrectionFailed): " + message
	case !c.checkDeadline(ready.Since.Add(driftCorrectionTimeout)):
		return
	}
	c.reportFinding(finding)
}

func (c *ruleContext) describeDriftedObjects(record *model.Record) []string {
	if c.Live == nil || c.Live.Revision != record.Revision {
		return nil
	}
	var descriptions []string
	for _, object := range c.ListAbsentObjects() {
		// Without the permission to get the object, the list is the only evidence.
		if live := c.FindLiveObject(object.Ref); live != nil && live.Health == model.HealthUnreadable {
			descriptions = append(descriptions, object.String()+" is gone.")
		}
	}
	for _, object := range c.Live.Objects {
		switch {
		case object.IsUnexpectedlyMissing():
			descriptions = append(descriptions, object.String()+" is gone.")
		case len(object.Drift) > 0:
			descriptions = append(descriptions, object.String()+" differs at "+strings.Join(object.Drift, ", ")+".")
		}
	}
	return descriptions
}

package diagnose

import (
	"fmt"
	"strings"

	"hrtop/model"
)

func checkRecordCorrupt(c *ruleContext) {
	finding := model.Finding{
		Code: model.RecordCorrupt, Severity: model.Warning, Label: "old record corrupt",
		PredictedBehavior: "Helm skips it, and cannot roll back to it.",
		Remedy: model.Remedy{
			Action: model.QuarantineRecord, Advice: "Move the record out of Helm's sight. A copy stays in the cluster.",
		},
	}
	for i := range c.Records {
		record := &c.Records[i]
		if !record.IsCorrupt() {
			continue
		}
		if finding.Summary == "" {
			finding.Summary = fmt.Sprintf("The record of v%d does not decode: %s",
				record.Revision, truncateSummary(record.Summary.DecodeError))
		}
		if i == 0 && !c.isNewestRecordOmitted() {
			finding.Severity, finding.Label = model.Critical, "record corrupt"
			finding.PredictedBehavior = `Helm skips it and then collides with it, so every upgrade fails with ` +
				`"release: ` +
				`already exists".`
		}
		finding.Evidence = append(
			finding.Evidence, fmt.Sprintf("Secret %s: %s", record.Key(), record.Summary.DecodeError),
		)
	}
	if finding.Summary != "" {
		c.reportFinding(finding)
	}
}

// checkRecordLabels reports a newest record whose labels contradict its name or its payload.
func checkRecordLabels(c *ruleContext) {
	record := c.GetNewestRecord()
	if record == nil || record.IsCorrupt() || c.isNewestRecordOmitted() ||
		(record.LabelMismatch == "" && record.Label == record.Status()) {
		return
	}
	finding := model.Finding{
		Code: model.RecordMismatch, Severity: model.Warning, Label: "label edited",
		Summary: fmt.Sprintf("The label of v%d says %q, but its payload says %s, and Helm goes by the payload.",
			record.Revision, record.Label, record.Status()),
		Evidence: []string{c.describeRecord(record), c.Operation.Reason},
		Remedy:   model.Remedy{Advice: "Put the label back, or write a new revision."},
	}
	if record.Label == record.Status() {
		finding.Summary = fmt.Sprintf("The record of v%d has a wrong label: %s.", record.Revision, record.LabelMismatch)
	}
	switch {
	case record.Status().IsInProgress():
		finding.Severity, finding.Remedy = model.Critical, c.buildUnlockRemedy()
		finding.PredictedBehavior = "The release is still locked."
	case c.hr != nil && c.IsSuspended():
		finding.Remedy.Action = model.Resume
	case c.hr != nil:
		finding.Remedy.Action = model.Force
	}
	c.reportAfterGracePeriod(finding)
}

func checkRecordMismatch(c *ruleContext) {
	record, latest := c.GetNewestRecord(), c.hr.GetLatestSnapshot()
	if record == nil || record.Revision != latest.Revision || !c.shouldHistoriesMatch() {
		return
	}
	difference := model.CompareSnapshot(&latest, record)
	if difference == 0 {
		return
	}
	var differences []string
	if difference&model.StatusDiffers != 0 {
		differences = append(
			differences, fmt.Sprintf("status has it %s and storage %s", latest.Status, record.Status()),
		)
	}
	if difference&model.ChartDiffers != 0 {
		differences = append(
			differences,
			fmt.Sprintf("status has chart %s %s and storage %s %s",
				latest.Chart, latest.ChartVersion, record.Summary.Chart, record.Summary.ChartVersion),
		)
	}
	if difference&model.ValuesDiffer != 0 {
		differences = append(differences, "the values differ")
	}
	c.reportAfterGracePeriod(model.Finding{
		Code: model.RecordMismatch, Severity: model.Warning, Label: "records differ",
		Summary: fmt.Sprintf("Both sides have v%d, but not the same one: %s.",
			record.Revision, strings.Join(differences, "; ")),
		Evidence:          []string{c.describeStatus(), c.describeRecord(record)},
		PredictedBehavior: c.describePredictedBehavior(),
		Remedy:            model.Remedy{Action: c.selectUpgradeAction(), Advice: "Have Flux write a new revision now."},
	})
}

func checkMultipleDeployed(c *ruleContext) {
	var deployedRevisions []string
	var lastFinished *model.Record
	for i := range c.Records {
		if record := &c.Records[i]; record.Label == model.Deployed {
			deployedRevisions = append(deployedRevisions, fmt.Sprintf("v%d", record.Revision))
			newest := c.GetNewestRecord()
			if i > 0 && newest.Label == model.Deployed && record.WriteTime.After(newest.CreationTime) &&
				!record.WriteTime.Before(newest.WriteTime) {
				lastFinished = record
			}
		}
	}
	if len(deployedRevisions) < 2 || c.ActionInProgress {
		return
	}
	finding := model.Finding{
		Code: model.MultipleDeployed, Severity: model.Info, Label: "two deployed",
		Summary: strings.Join(deployedRevisions, " and ") +
			" each say deployed, which two writers at once leave behind.",
		PredictedBehavior: "Helm uses the newest, and prunes the others in time.",
		Remedy:            model.Remedy{Advice: "Nothing needs repair. Find out who else upgrades this release."},
	}
	if lastFinished != nil {
		finding.Severity = model.Warning
		finding.Since = lastFinished.WriteTime
		finding.Evidence = []string{c.describeRecord(lastFinished), c.describeRecord(c.GetNewestRecord())}
		finding.Summary += fmt.Sprintf(" v%d finished last, so the cluster may hold its objects.",
			lastFinished.Revision)
		finding.Remedy.Advice = fmt.Sprintf("Find out who ran v%d, then upgrade to the revision that should stay.",
			lastFinished.Revision)
		if c.hr != nil {
			finding.PredictedBehavior = c.describePredictedBehavior()
			finding.Remedy = c.buildManualChangeRemedy(fmt.Sprintf("what v%d changed", lastFinished.Revision))
		}
	}
	c.reportAfterGracePeriod(finding)
}

func checkSelfManaged(c *ruleContext) {
	if record := c.GetNewestRecord(); record != nil && record.IsReadable() && record.Summary.HasController {
		c.reportFinding(model.Finding{
			Code: model.SelfManaged, Severity: model.Info, Label: "manages Flux",
			Summary: "This release contains helm-controller, so an upgrade can kill its own writer and leave a lock.",
			Remedy:  model.Remedy{Advice: "Watch its upgrades, or manage Flux with a Kustomization."},
		})
	}
}

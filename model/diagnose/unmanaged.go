package diagnose

import (
	"fmt"

	"hrtop/model"
)

// checkFailedRecord reports a failed record of a Helm release that has no HelmRelease.
func checkFailedRecord(c *ruleContext) {
	record := c.GetNewestRecord()
	// A record that Flux wrote may belong to another cluster's Flux, and an unlocked record is not a new failure.
	if record.Status() != model.Failed || record.Creator == model.WriterFlux || record.IsUnlocked() {
		return
	}
	finding := model.Finding{
		Code: model.ActionFailed, Severity: model.Warning, Label: "release failed", Since: record.WriteTime,
		Summary:           fmt.Sprintf("The newest revision, v%d, failed.", record.Revision),
		Evidence:          []string{c.describeRecord(record)},
		PredictedBehavior: "Flux does not manage this release, so nothing retries it.",
		Remedy:            model.Remedy{Advice: "Run helm upgrade or helm rollback."},
	}
	if record.IsReadable() {
		finding.Evidence = append(finding.Evidence, collapseWhitespace(c.Redact(record.Summary.Description)))
	}
	c.reportFinding(finding)
}

package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
)

// notIncludedVisibility applies to an object absent from a kubectl dump. The object is missing only if a condition has
// a NotFound error for it.

var notIncludedVisibility = model.Visibility{State: model.NotIncluded, Reason: "not included in the file"}

// reportsNotFound reports whether the Ready condition contains the API server's NotFound error for name.
func reportsNotFound(conditions model.Conditions, name string) bool {
	ready := conditions.Get(model.Ready)
	return ready.IsFalse() && strings.Contains(ready.Message, `"`+name+`" not found`)
}

// markOmittedLinks sets NotIncluded on the sources that a file omits or contains without a status.
func markOmittedLinks(hr *model.HelmRelease, chain model.SourceChain) model.SourceChain {
	for i, link := range chain {
		if !link.Visibility.Partial {
			continue
		}
		if source := link.Source; source != nil {
			if !source.IsStatic() && source.Status.ObservedGeneration == 0 && len(source.Status.Conditions) == 0 {
				chain[i].Source, chain[i].Visibility = nil, notIncludedVisibility
			}
			continue
		}
		isConfirmedMissing := reportsNotFound(hr.Status.Conditions, link.Ref.Name) ||
			slices.ContainsFunc(chain, func(consumer model.SourceLink) bool {
				return consumer.Source != nil && reportsNotFound(consumer.Source.Status.Conditions, link.Ref.Name)
			})
		if !isConfirmedMissing {
			chain[i].Visibility = notIncludedVisibility
		}
	}
	return chain
}

// isStatusOmitted reports whether hr comes from a manifest without status. The API server defaults observedGeneration
// to -1 even on a new object.
func (oc *ObjectCache) isStatusOmitted(hr *model.HelmRelease) bool {
	return hr.Status.ObservedGeneration == 0 && len(hr.Status.Conditions) == 0 &&
		oc.visibilities[model.WatchKey{Kind: model.KindHelmRelease, Namespace: hr.Meta.Namespace}].Partial
}

// isNewestRecordOmitted reports whether the file may omit the newest record, so that Records[0] must not be treated as
// the newest.
func (c *ruleContext) isNewestRecordOmitted() bool {
	if !c.Visibility.Partial || c.hr == nil || c.GetNewestRecord() == nil {
		return false
	}
	latest := c.hr.GetLatestSnapshot()
	return latest.Revision > c.GetNewestRecord().Revision && !latest.IsUninstalled()
}

func reportMissingStatus(c *ruleContext) {
	c.reportFinding(model.Finding{
		Code: model.Unattended, Severity: model.Warning, Label: "no status",
		Summary: "It has no status in the file, like a manifest from Git or flux export, so nothing tells how it is " +
			"doing.",
		Remedy: model.Remedy{Advice: "Save it from the cluster with kubectl get -o yaml, or use hrtop snapshot."},
	})
}

func checkPayloadOmitted(c *ruleContext) {
	record := c.GetNewestRecord()
	if c.Visibility.Partial && record != nil && record.Summary != nil && record.Summary.FetchError != "" {
		c.reportFinding(model.Finding{
			Code: model.StorageUnreadable, Severity: model.Info, Label: "payload not included",
			Summary: fmt.Sprintf("The payload of v%d is not included in the file, so only its labels are known.",
				record.Revision),
			Remedy: model.Remedy{Advice: "Use hrtop snapshot, which reads payloads and is safe to share."},
		})
	}
}

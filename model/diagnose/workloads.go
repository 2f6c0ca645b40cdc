package diagnose

import (
	"fmt"
	"slices"

	"hrtop/model"
)

func (oc *ObjectCache) applyWorkload(workload *model.Workload, present bool) {
	key := objectKey{cluster: workload.Cluster, Ref: workload.Ref}
	old := oc.workloads[key]
	if present && old != nil && *old == *workload {
		return
	}
	if old != nil {
		// Published releases share the old slice.
		release := storageKey{old.Cluster, old.Release}
		others := slices.Clone(oc.workloadsByRelease[release])
		oc.setWorkloads(release, slices.DeleteFunc(others, func(other *model.Workload) bool { return other == old }))
		delete(oc.workloads, key)
	}
	if present {
		release := storageKey{workload.Cluster, workload.Release}
		oc.workloads[key] = workload
		oc.setWorkloads(release, append(slices.Clip(oc.workloadsByRelease[release]), workload))
	}
	oc.invalidateObjectReleases(key)
}

func (oc *ObjectCache) setWorkloads(release storageKey, workloads []*model.Workload) {
	oc.workloadsByRelease[release] = workloads
	if len(workloads) == 0 {
		delete(oc.workloadsByRelease, release)
	}
	oc.invalidateTarget(release.Key)
}

func checkWorkloads(c *ruleContext) {
	if c.Live == nil || !c.IsSteadyState() {
		return
	}
	finding := model.Finding{
		Code: model.WorkloadDown, Severity: model.Warning, Label: "workload down",
		PredictedBehavior: c.describeWaitPolicy("pods"),
		Remedy: model.Remedy{
			Advice: "Read the pod's log, under Resources. If the last change caused this, revert it in Git.",
		},
	}
	// For a HelmRelease, checkObjectDrift reports missing workloads with a remedy.
	if missingWorkload := c.findMissingWorkload(); c.hr == nil && missingWorkload != nil {
		finding.Severity, finding.Label = model.Critical, "workload missing"
		finding.Summary = fmt.Sprintf("%s, but %s is gone.", c.describeReportedState(), missingWorkload.Ref)
		finding.Remedy.Advice = "Run helm upgrade to create it again."
	}
	for _, object := range c.Live.Objects {
		if !object.IsDown || object.Pods == nil || object.Hook || c.hasRecovered(object.Ref) {
			continue
		}
		description := fmt.Sprintf("%s has %d of %d pods ready: %s",
			object.Ref, object.Pods.Ready, object.Pods.Desired,
			truncateError(collapseWhitespace(c.Redact(object.RootCause))))
		noneReady := object.Pods.Ready == 0
		if finding.Summary == "" || (noneReady && finding.Severity < model.Critical) {
			finding.Summary = c.describeReportedState() + ", but " + description
			if noneReady {
				finding.Severity = model.Critical
			}
		}
		finding.Evidence = append(finding.Evidence, description)
	}
	if len(finding.Evidence) == 1 {
		finding.Evidence = nil
	}
	if finding.Summary != "" {
		c.reportFinding(finding)
	}
}

// findMissingWorkload returns a workload that is absent from both the last direct read and the list, or nil.
func (c *ruleContext) findMissingWorkload() *model.TrackedObject {
	for i := range c.TrackedObjects {
		object := &c.TrackedObjects[i]
		if live := c.FindLiveObject(object.Ref); object.IsWorkload() && !object.IsListed() && live != nil {
			if live.IsUnexpectedlyMissing() || (live.Health == model.HealthUnreadable && object.IsAbsent()) {
				return object
			}
		}
	}
	return nil
}

// hasRecovered reports whether the watch shows the workload as ready, which supersedes the earlier read of its pods.
func (c *ruleContext) hasRecovered(ref model.Ref) bool {
	return slices.ContainsFunc(c.Workloads, func(workload *model.Workload) bool {
		return workload.Ref == ref && workload.IsReady()
	})
}

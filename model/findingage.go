package model

import (
	"slices"
	"time"
)

// DowngradeRecentFindings returns a copy of the release in which findings that started after cutoff are at most Info,
// and older suspensions are at least Warning.
func (r *Release) DowngradeRecentFindings(cutoff time.Time) *Release {
	result := *r
	result.Findings = slices.Clone(r.Findings)
	for i := range result.Findings {
		switch finding := &result.Findings[i]; {
		case r.getStartTime(finding).After(cutoff):
			finding.IsRecent = finding.Severity > Info
			finding.Severity, finding.CauseSeverity = min(finding.Severity, Info), min(finding.CauseSeverity, Info)
		case finding.Code == Suspended || finding.IsSuspension:
			finding.Severity = max(finding.Severity, Warning)
		}
	}
	return &result
}

// getStartTime returns the start time of finding or, if unknown, a lower bound or zero, so that a persistent failure is
// never downgraded.
func (r *Release) getStartTime(finding *Finding) time.Time {
	hr := r.HelmRelease
	switch {
	case (finding.Code == WorkloadDown || finding.Code == ResourceNotReady) && r.GetNewestRecord() != nil:
		return r.GetNewestRecord().WriteTime // Restarts and retries reset the object's own timestamps.
	case hr == nil || finding.Code == Suspended || finding.IsSuspension:
		return finding.Since
	case finding.Code == SourceNotReady || finding.Code == DependencyBlocked || finding.Code == DependencyCycle:
		return r.getBlockedTime(finding.Cause)
	case hr.Status.Failures <= 1:
		return finding.Since
	}
	// Each retry resets the condition timestamps, so use the record of the first failure if it still exists.
	remainingFailures := hr.Status.Failures
	for _, record := range r.Records {
		if record.Label == Failed {
			remainingFailures--
			if remainingFailures == 0 {
				return slices.MinFunc([]time.Time{finding.Since, record.CreationTime}, time.Time.Compare)
			}
		}
	}
	return hr.Meta.GetSpecWriteTime() // A spec change resets status.failures.
}

// getBlockedTime returns when the release started waiting for cause, a source or a dependency.
func (r *Release) getBlockedTime(cause Ref) time.Time {
	for _, link := range r.Chain {
		if link.Ref == cause && link.Source != nil {
			// The Ready condition's timestamp resets whenever the error message changes.
			readySince := link.Source.Status.Conditions.Get(Ready).Since
			return slices.MinFunc([]time.Time{link.Source.Meta.GetSpecWriteTime(), readySince}, time.Time.Compare)
		}
	}
	if r.HelmRelease.GetMissingPrerequisite() == NoPrerequisite {
		return time.Time{}
	}
	return r.HelmRelease.GetCondition(Ready).Since
}

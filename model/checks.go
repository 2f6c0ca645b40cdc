package model

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model/verdict"
)

// The checks of a release, in propagation order from Git to pods. docs/commands.md has a row for each.
const (
	SpecCheck       verdict.Name = "spec"
	SourceCheck     verdict.Name = "source"
	ValuesFromCheck verdict.Name = "values"
	ReleaseCheck    verdict.Name = "release"
	StorageCheck    verdict.Name = "storage"
	DriftCheck      verdict.Name = "drift"
	WorkloadsCheck  verdict.Name = "workloads"
	ResourcesCheck  verdict.Name = "resources"
)

// checkByCode assigns finding codes to checks. Every other code belongs to ReleaseCheck.
var checkByCode = map[Code]verdict.Name{
	SpecBlocked: SpecCheck, SpecBehind: SpecCheck,
	SourceNotReady: SourceCheck, SourceBehind: SourceCheck,
	ValuesMissing: ValuesFromCheck, ValuesBehind: ValuesFromCheck,
	Locked: StorageCheck, UninstallStuck: StorageCheck, ManuallyUninstalled: StorageCheck,
	PartiallyApplied: StorageCheck,
	StorageMissing:   StorageCheck, StorageAhead: StorageCheck, StorageBehind: StorageCheck,
	RecordMismatch: StorageCheck, RecordCorrupt: StorageCheck, MultipleDeployed: StorageCheck,
	ObjectDrift: DriftCheck, WorkloadDown: WorkloadsCheck, ResourceNotReady: ResourcesCheck,
}

// GetCheckName returns the check that the finding fails at severity Warning or higher.
func (f *Finding) GetCheckName() verdict.Name {
	if name, ok := checkByCode[f.Code]; ok {
		return name
	}
	if f.Code == InProgress && f.Cause.Kind == KindKustomization {
		return SpecCheck
	}
	return ReleaseCheck
}

const notRequestedReason = "not read: requires a release name or --deep"

// ComputeVerdict returns the checks of a release, for the TUI and every command. A check fails if it has a finding of
// severity Warning or higher. Otherwise checkEvidence determines its state.
func (r *Release) ComputeVerdict() verdict.Verdict {
	checks := r.checkEvidence()
	// Findings are ordered cause first, so the first one is applied last.
	for _, finding := range slices.Backward(r.Findings) {
		name := finding.GetCheckName()
		check := &checks[slices.IndexFunc(checks, func(check verdict.Check) bool { return check.Name == name })]
		switch {
		case finding.Severity > Info:
			*check = verdict.Fail(name, finding.Summary)
		case finding.IsRecent || finding.Code == InProgress:
			*check = verdict.SelectWorstCheck(verdict.SkipPending(name, finding.Summary), *check)
		}
	}
	return checks
}

// ListUnverifiedChecks returns a skipped check for each unreadable required input, even if another input failed the
// same check. The result can contain duplicates.
func (r *Release) ListUnverifiedChecks() verdict.Verdict {
	checks := r.checkEvidence()
	for _, link := range r.Chain {
		if !link.Visibility.IsListed() {
			checks = append(checks, skipUnlistedCheck(SourceCheck, link.Visibility))
		}
	}
	for i := range r.TrackedObjects {
		if r.IsSteadyState() {
			checks = append(checks, r.checkObject(&r.TrackedObjects[i]))
		}
	}
	return slices.DeleteFunc(checks, func(check verdict.Check) bool { return !check.IsUnverified() })
}

// checkEvidence returns the state of each check without regard to findings.
func (r *Release) checkEvidence() verdict.Verdict {
	return verdict.Verdict{
		r.checkSpec(), r.checkSource(), r.checkValues(), r.checkRelease(), r.checkStorage(), r.checkDrift(),
		r.checkTrackedObjects(WorkloadsCheck), r.checkTrackedObjects(ResourcesCheck),
	}
}

// skipUnlistedCheck returns the state of a check whose input was not listed.
func skipUnlistedCheck(name verdict.Name, visibility Visibility) verdict.Check {
	switch visibility.State {
	case Loading:
		return verdict.Skip(name, "still loading")
	case NotIncluded, NotRead:
		return verdict.SkipOptional(name, visibility.Reason)
	default:
		return verdict.Skip(name, visibility.Reason)
	}
}

func (r *Release) checkSpec() verdict.Check {
	for _, parent := range r.ParentKustomizations {
		if reason := parent.DescribeReadError(); reason != "" {
			return verdict.SkipOptional(SpecCheck, parent.Ref().String()+" "+reason)
		}
	}
	if hr := r.HelmRelease; hr != nil && hr.Meta.FindApplyPolicy() != "" {
		return verdict.SkipOptional(SpecCheck, "the HelmRelease has "+string(hr.Meta.FindApplyPolicy()))
	}
	if owner, hasOwner := r.FindExternalOwner(); hasOwner {
		return verdict.SkipOptional(SpecCheck, "applied by "+owner.String()+", which hrtop does not follow")
	}
	if len(r.ParentKustomizations) == 0 {
		return verdict.SkipOptional(SpecCheck, "no Kustomization applies the release")
	}
	return verdict.Pass(SpecCheck)
}

func (r *Release) checkSource() verdict.Check {
	if len(r.Chain) == 0 {
		return verdict.SkipOptional(SourceCheck, "the release has no chart source")
	}
	check := verdict.Pass(SourceCheck)
	for _, link := range r.Chain {
		switch {
		case !link.Visibility.IsListed():
			check = verdict.SelectWorstCheck(check, skipUnlistedCheck(SourceCheck, link.Visibility))
		case link.Source == nil || (!link.Source.IsStatic() && link.Source.Status.Artifact.Revision == ""):
			// The controller creates no chart object for a suspended release.
			pendingCheck := verdict.SkipPending(SourceCheck, link.Ref.String()+" has no artifact yet")
			pendingCheck.Optional = r.IsSuspended()
			check = verdict.SelectWorstCheck(check, pendingCheck)
		}
	}
	return check
}

func (r *Release) checkValues() verdict.Check {
	switch {
	case r.HelmRelease == nil || len(r.HelmRelease.Spec.ValuesFrom) == 0:
		return verdict.Pass(ValuesFromCheck)
	case r.Values == nil:
		return verdict.SkipOptional(ValuesFromCheck, notRequestedReason)
	case r.Values.Invalid || len(r.Values.ChangedSources) > 0:
		return verdict.SkipPending(ValuesFromCheck, "valuesFrom has changed since the last attempt")
	case len(r.Values.SourceErrors) > 0:
		return verdict.SkipOptional(ValuesFromCheck, strings.Join(r.Values.SourceErrors, " "))
	default:
		return verdict.Pass(ValuesFromCheck)
	}
}

func (r *Release) checkRelease() verdict.Check {
	switch hr, newest := r.HelmRelease, r.GetNewestRecord(); {
	case r.InGracePeriod:
		return verdict.SkipPending(ReleaseCheck, "a change is within its grace period")
	case hr == nil && newest.Status() != Deployed:
		return verdict.SkipPending(ReleaseCheck, fmt.Sprintf("v%d is %s", newest.Revision, newest.Status()))
	case hr != nil && !hr.GetCondition(Ready).IsTrue():
		return verdict.SkipPending(ReleaseCheck, "the HelmRelease is not Ready")
	default:
		return verdict.Pass(ReleaseCheck)
	}
}

func (r *Release) checkStorage() verdict.Check {
	switch newest := r.GetNewestRecord(); {
	case r.Visibility.State == NotIncluded:
		return verdict.Skip(StorageCheck, "the storage in namespace "+r.Storage.Namespace+" is "+r.Visibility.Reason)
	case r.Visibility.State == Remote:
		return verdict.Skip(StorageCheck, fmt.Sprintf("the storage of %s is remote", r.ID))
	case !r.Visibility.IsListed():
		return skipUnlistedCheck(StorageCheck, r.Visibility)
	case newest == nil:
		return verdict.SkipPending(StorageCheck, "Helm has no record yet")
	case r.GetPayloadError() != "":
		return verdict.Skip(
			StorageCheck, fmt.Sprintf("Secret %s cannot be read: %s", newest.Key(), r.GetPayloadError()),
		)
	default:
		return verdict.Pass(StorageCheck)
	}
}

// GetPayloadError returns the fetch error of the newest payload, or "". A payload omitted from a snapshot is not an
// error.
func (r *Release) GetPayloadError() string {
	newest := r.GetNewestRecord()
	if newest == nil || newest.Summary == nil || (r.IsFromFile && !r.Visibility.Partial) {
		return ""
	}
	return newest.Summary.FetchError
}

func (r *Release) checkDrift() verdict.Check {
	switch {
	case r.HelmRelease == nil || !r.IsSteadyState():
		return verdict.SkipOptional(DriftCheck, "applies only to a Ready HelmRelease")
	case r.Live == nil || r.Live.Partial:
		return verdict.SkipOptional(DriftCheck, notRequestedReason)
	case !r.Live.FieldsCompared:
		reason := "Fields were not compared. " + r.Redact(r.Live.Limitation)
		return verdict.SkipOptional(DriftCheck, strings.TrimSpace(reason))
	default:
		return verdict.Pass(DriftCheck)
	}
}

package flux

import (
	"slices"

	"hrtop/model"
)

// Evidence contains the model's inputs other than the release. Zero fields count as unknown.
type Evidence struct {
	// Lookup returns another HelmRelease, or nil, and whether its namespace was listed.
	Lookup func(model.Key) (hr *model.HelmRelease, isListed bool)
	// ValuesDigest is the digest of the values composed with valuesFrom. ValuesInvalid means that they cannot be
	// composed.
	ValuesDigest  string
	ValuesInvalid bool
}

// StorageState is the state of the newest record that Helm can decode.
type StorageState uint8

// StorageState values.
const (
	NoRecord StorageState = iota
	Deployed
	Failed
	Pending
	Uninstalling
	Uninstalled
	// Unusable is the status superseded or unknown, which the controller cannot handle.
	Unusable
	Unlisted
)

// State is the state of a release at helm-controller's next reconcile. It mirrors the controller's
// DetermineReleaseState.
type State struct {
	Controller Controller
	// Blocker is the prerequisite that stops the reconcile before any Helm action.
	Blocker Blocker
	// TargetChanged means that the spec names another release or chart than the installed one.
	TargetChanged Tristate
	// RunningOp is the controller's action in progress, or NoOp.
	RunningOp Op

	Storage StorageState
	// RevisionCollision means that an undecodable record has the name of the next revision.
	RevisionCollision bool
	// Managed means that the record matches status.history. The controller upgrades an unmanaged release.
	Managed Tristate
	// ManagedAfterUnlock is Managed after the controller's own unlock, which updates status.history.
	ManagedAfterUnlock Tristate
	// ChartChanged and ValuesChanged compare the spec with the last attempt. Either resets the failure counts.
	ChartChanged, ValuesChanged Tristate
	// ChartOutdated, ValuesOutdated and RenderingOutdated compare the spec with the record. Each triggers an upgrade.
	ChartOutdated, ValuesOutdated, RenderingOutdated Tristate
	// HasTests means that the record has test hooks. Drifted means that the live objects differ from the record's
	// manifest.
	HasTests, Drifted Tristate
	// RollbackIntact means that the rollback target's record still matches its snapshot in status.history.
	RollbackIntact Tristate

	hr *model.HelmRelease
	// isVersionPinned is true if fetching the source cannot change the chart version.
	isVersionPinned bool
}

// ObserveState classifies a release that has a HelmRelease.
func ObserveState(release *model.Release, evidence Evidence) State {
	hr := release.HelmRelease
	s := State{hr: hr, Controller: DetectController(release), TargetChanged: No, Storage: Unlisted}
	s.Blocker = findBlocker(release, evidence, s.Controller)
	if change, pending := release.FindTargetChange(); pending {
		s.TargetChanged = FromBool(change.IsCertain).or(Unknown)
	}
	if action, _ := hr.GetRunningAction(); release.ActionInProgress {
		s.RunningOp = opByAction[action]
	}
	latest, version := hr.GetLatestSnapshot(), hr.GetLatestSnapshot().ChartVersion
	if release.Visibility.IsListed() {
		record := s.observeStorage(release, &latest)
		if record != nil && record.IsReadable() {
			version = record.Summary.ChartVersion
			s.HasTests = FromBool(
				slices.ContainsFunc(record.Summary.Hooks, func(hook model.Hook) bool { return hook.RunsOn("test") }),
			)
		} else if record != nil && record.Revision != latest.Revision {
			version = ""
		}
	}
	s.observeChart(release, version)
	s.observeValues(evidence, &latest)
	s.RenderingOutdated, s.Drifted = isRenderingOutdated(hr, s.Controller), detectDrift(release)
	return s
}

// opByAction maps action names to operations. Controllers before 0.37 report only "reconcile".
var opByAction = map[string]Op{
	"install": Install, "upgrade": Upgrade, "reconcile": Upgrade, "test": Test, "rollback": Rollback,
	"uninstall": Uninstall,
}

var storageStateByStatus = map[model.Status]StorageState{
	model.Deployed: Deployed, model.Failed: Failed, model.Uninstalling: Uninstalling, model.Uninstalled: Uninstalled,
	model.PendingInstall: Pending, model.PendingUpgrade: Pending, model.PendingRollback: Pending,
}

// observeStorage returns the newest record that Helm can decode, or nil.
func (s *State) observeStorage(release *model.Release, latest *model.Snapshot) *model.Record {
	// Helm skips records that do not decode.
	i := slices.IndexFunc(release.Records, func(record model.Record) bool { return !record.IsCorrupt() })
	s.Storage, s.RevisionCollision = NoRecord, i != 0 && len(release.Records) > 0
	if i < 0 {
		return nil
	}
	record := &release.Records[i]
	var known bool
	s.Storage, known = storageStateByStatus[record.Status()]
	if !known {
		s.Storage = Unusable
	}
	unverified := No
	switch {
	case latest.Revision == 0:
		s.Managed, s.ManagedAfterUnlock = No, No
		return record
	case s.hr.IsLegacy():
		s.Managed = FromBool(latest.Revision == record.Revision)
		return record
	case latest.APIVersion == "":
		// Controllers from 1.5 on cannot verify older controllers' digests, and treat any record as managed.
		unverified = s.Controller.isAtLeast(minVersionWithHelm4)
	}
	s.Managed = unverified.or(isSameRevision(latest, record))
	s.ManagedAfterUnlock = unverified.or(FromBool(latest.Revision == record.Revision))
	if target := findRollbackTarget(s.hr, latest.Revision); target != nil {
		s.RollbackIntact = No
		if record := release.FindRevision(target.Revision); record != nil && !record.IsCorrupt() {
			// A record's status changes to superseded, but the snapshot in status.history is not always updated.
			s.RollbackIntact = isSameRevision(target, record).or(Unknown)
		}
	}
	return record
}

// isSameRevision approximates the controller's digest comparison. The digest itself depends on the controller's Helm
// version.
func isSameRevision(snapshot *model.Snapshot, record *model.Record) Tristate {
	switch {
	case snapshot.Revision != record.Revision || model.CompareSnapshot(snapshot, record) != 0 || record.IsUnlocked():
		return No
	case record.IsReadable() && !snapshot.DeployTime.IsZero() &&
		record.Summary.DeployTime.Unix() != snapshot.DeployTime.Unix():
		return No
	case record.Writer == "" || (record.Writer == model.WriterFlux && !record.InconsistentMetadata):
		return Yes
	default:
		return Unknown
	}
}

// findRollbackTarget returns the newest successful snapshot with a revision less than revisionLimit, or nil.
func findRollbackTarget(hr *model.HelmRelease, revisionLimit int) (target *model.Snapshot) {
	ignoresTests := hr.Spec.Upgrade.IgnoresTestFailures(&hr.Spec.Test)
	for i := range hr.Status.History {
		s := &hr.Status.History[i]
		isSuccessful := (s.Status == model.Deployed || s.Status == model.Superseded) &&
			(ignoresTests || !s.HasFailedTest())
		if isSuccessful && s.Revision < revisionLimit && (target == nil || s.Revision > target.Revision) {
			target = s
		}
	}
	return target
}

// detectDrift reports whether the controller's drift detection, if enabled, would find a difference.
func detectDrift(release *model.Release) Tristate {
	live, newest := release.Live, release.GetNewestRecord()
	if live == nil || newest == nil || live.Revision != newest.Revision || live.Partial {
		return Unknown
	}
	if release.HelmRelease.GetLatestSnapshot().Revision != newest.Revision {
		return Unknown // The controller compares the objects with the revision in its own history.
	}
	found := FromBool(!live.FieldsCompared).and(Unknown)
	for i := range live.Objects {
		switch object := &live.Objects[i]; {
		case object.IsUnexpectedlyMissing() || len(object.Drift) > 0:
			return Yes
		case !object.Excluded && (len(object.Edits) > 0 || (object.HasTTL && !object.Exists())):
			found = Unknown // Flux may report differences that hrtop ignores, such as an autoscaler's replicas.
		}
	}
	return found
}

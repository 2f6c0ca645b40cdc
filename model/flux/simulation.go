package flux

import (
	"math"

	"hrtop/model"
)

// maxOps is the length of the longest sequence needed to reach every Op: unlock, upgrade, test, uninstall, install,
// test.
const maxOps = 6

// simulation is one execution path of the controller. Operations modify its State, and each Unknown is resolved at its
// first use.
type simulation struct {
	State
	prediction  *Prediction
	choices     []bool
	choiceCount int

	// lastAction is the last install or upgrade. Its ActionSpec determines the remediation of an action failure or a
	// test failure.
	lastAction                       Op
	installFailures, upgradeFailures int
	force                            bool
	tested, testFailed               bool
	// hasRollbackTarget is true if the history has a successful revision before the newest. hasSuccessfulRevision
	// includes the newest.
	hasRollbackTarget, hasSuccessfulRevision bool
	// removalReason is the cause of the next remediation. It is recorded only while the objects that predate the
	// request exist.
	removalReason    RemovalReason
	removed, started bool
}

func newSimulation(p *Prediction, choices []bool) *simulation {
	hr := p.State.hr
	latest := hr.GetLatestSnapshot()
	return &simulation{
		State: p.State, prediction: p, choices: choices, removalReason: RemovalPreviousFailure,
		lastAction:      opByAction[hr.Status.LastAttemptedAction],
		installFailures: hr.Status.InstallFailures, upgradeFailures: hr.Status.UpgradeFailures,
		tested: latest.IsTested(), testFailed: latest.HasFailedTest(),
		hasRollbackTarget:     findRollbackTarget(hr, latest.Revision) != nil,
		hasSuccessfulRevision: findRollbackTarget(hr, math.MaxInt) != nil,
	}
}

// chooseBranch returns this simulation's choice at the next branch, and adds input to the prediction's UnknownInputs.
func (s *simulation) chooseBranch(input UnknownInput) bool {
	if input != nondeterministic {
		s.prediction.UnknownInputs.add(input)
	}
	s.choiceCount++
	if s.choiceCount > len(s.choices) {
		s.choices = append(s.choices, false)
	}
	return s.choices[s.choiceCount-1]
}

func (s *simulation) resolveUnknown(value *Tristate, input UnknownInput) bool {
	if *value == Unknown {
		*value = FromBool(s.chooseBranch(input))
	}
	return *value == Yes
}

func (s *simulation) recordOp(op Op) {
	if op > Fail {
		s.prediction.PossibleOps.add(op)
	}
	if !s.started && op != Unlock {
		s.prediction.FirstOps.add(op)
		s.started = true
	}
}

func (s *simulation) runReconcile() {
	request := s.prediction.Request
	if s.RunningOp != NoOp {
		s.finishRunningAction()
	}
	switch {
	case request.Suspend:
		s.recordOp(NoOp)
		return
	case s.Blocker.Blocked == Yes && !request.Resume:
		s.recordOp(Wait)
		return
	}
	// A resume remains in effect after the blocker is resolved, so also simulate the unblocked reconcile.
	if s.Storage == Unlisted {
		s.chooseStorageState()
	}
	if s.resolveUnknown(&s.TargetChanged, UnknownChart) {
		s.removalReason = RemovalTargetChanged
		s.performOp(Uninstall)
		s.installFailures, s.upgradeFailures = 0, 0
	}
	s.force = request.Force
	isEdited := request.Resume || s.hr.Meta.Generation != getAttemptedGeneration(s.hr)
	if s.hr.IsLegacy() && (isEdited || request.Reset) {
		s.Managed = No // A legacy controller upgrades on every new generation.
	}
	if s.installFailures+s.upgradeFailures > 0 &&
		(isEdited || request.Reset || (s.hr.IsLegacy() && s.Managed == No) ||
			s.resolveUnknown(&s.ChartChanged, UnknownChart) ||
			s.resolveUnknown(&s.ValuesChanged, UnknownValues)) {
		s.installFailures, s.upgradeFailures = 0, 0
	}
	for range maxOps {
		op := s.selectNextOp()
		if op <= Fail {
			s.recordOp(op)
			return
		}
		// The first decision consumes the force request, whichever Op it selects.
		s.force = false
		if !s.performOp(op) {
			return
		}
	}
}

// finishRunningAction completes the running reconcile. Neither a request nor a suspension prevents its test or its
// remediation.
func (s *simulation) finishRunningAction() {
	s.started = true
	defer func() { s.started, s.removalReason = false, RemovalPreviousFailure }()
	removalReason := RemovalRunningActionFailed
	if s.resolveUnknown(new(s.prediction.CancelsAction), nondeterministic) {
		removalReason = RemovalActionCancelled
	}
	if s.RunningOp == Install || s.RunningOp == Upgrade {
		s.Storage, s.RevisionCollision = Deployed, false
	}
	s.Managed, s.removalReason = Yes, removalReason
	changedInputs := [...]Tristate{s.ChartChanged, s.ValuesChanged}
	for op := s.RunningOp; ; {
		s.removalReason = removalReason
		s.performOp(op)
		if op == Rollback || op == Uninstall {
			return
		}
		op = s.selectNextOp()
		if op != Test && op != Rollback && op != Uninstall {
			break
		}
	}
	// The running action released the last attempted inputs, and the spec may have changed since.
	s.ChartOutdated, s.ValuesOutdated = changedInputs[0], changedInputs[1]
}

// chooseStorageState branches over the states of unlisted storage. The omitted states reach no additional operations.
func (s *simulation) chooseStorageState() {
	for _, s.Storage = range []StorageState{NoRecord, Pending, Failed, Deployed} {
		if s.Storage == Deployed || s.chooseBranch(UnknownStorage) {
			break
		}
	}
	if s.hr.GetLatestSnapshot().Revision == 0 {
		s.Managed, s.ManagedAfterUnlock = No, No
	}
}

// selectNextOp mirrors actionForState in helm-controller.
func (s *simulation) selectNextOp() Op {
	isLegacy := s.hr.IsLegacy()
	switch {
	case s.Storage == Pending && !isLegacy,
		s.Storage == Uninstalling &&
			s.resolveUnknown(new(s.Controller.isAtLeast(minVersionWithUninstallUnlock)), UnknownController):
		return Unlock
	case s.Storage == NoRecord || s.Storage == Uninstalled:
		if s.areRetriesExhausted(Install) && !s.force {
			return Stall
		}
		return Install
	case !s.resolveUnknown(&s.Managed, s.getManagedStateInput()):
		// The controller clears status.history, including its rollback targets.
		s.hasSuccessfulRevision = s.hasSuccessfulRevision && isLegacy
		return Upgrade
	case isLegacy && (s.areRetriesExhausted(Install) || s.areRetriesExhausted(Upgrade)):
		return Stall
	case isLegacy && s.Storage != Deployed:
		return Upgrade
	case s.Storage == Failed:
		return s.selectOpAfterFailure()
	case s.Storage != Deployed:
		return Fail
	case s.ChartOutdated == Yes || s.ValuesOutdated == Yes ||
		s.resolveUnknown(&s.RenderingOutdated, UnknownController) ||
		s.resolveUnknown(&s.ChartOutdated, UnknownChart) || s.resolveUnknown(&s.ValuesOutdated, UnknownValues):
		if s.areRetriesExhausted(Upgrade) && !s.force {
			return Stall
		}
		return Upgrade
	case s.hr.Spec.Test.Enable && !s.tested && (!isLegacy || s.removalReason != RemovalPreviousFailure):
		return Test
	case s.hr.Spec.Test.Enable && s.testFailed && s.countsTestFailures():
		return s.selectOpAfterFailure()
	case s.hr.Spec.DriftDetection.IsEnabled() && s.resolveUnknown(&s.Drifted, UnknownDrift):
		if s.hr.Spec.DriftDetection.CorrectsDrift() {
			return CorrectDrift
		}
		return NoOp
	case s.force:
		return Upgrade
	default:
		return NoOp
	}
}

func (s *simulation) getManagedStateInput() UnknownInput {
	if s.prediction.State.Storage != Unlisted && s.hr.GetLatestSnapshot().APIVersion == "" {
		return UnknownController
	}
	return UnknownStorage
}

// selectOpAfterFailure selects between another upgrade, a remediation and a stall.
func (s *simulation) selectOpAfterFailure() Op {
	spec := s.getActionSpec(s.lastAction)
	if spec == nil || *s.getFailureCounter(s.lastAction) <= 0 || s.force || s.retriesOnFailure(spec) {
		return Upgrade
	}
	remediation := &spec.Remediation
	remediatesLast := s.lastAction == Upgrade && remediation.Retries > 0
	if remediation.RemediateLastFailure != nil {
		remediatesLast = *remediation.RemediateLastFailure
	}
	switch {
	case s.areRetriesExhausted(s.lastAction) && !remediatesLast:
		return Stall
	case s.lastAction == Install || remediation.Strategy == "uninstall":
		return Uninstall
	case !s.hasRollbackTarget && !s.hr.IsLegacy():
		s.prediction.NoRollbackTarget = true
		return Stall
	case !s.resolveUnknown(&s.RollbackIntact, nondeterministic):
		return Upgrade
	default:
		return Rollback
	}
}

func (s *simulation) retriesOnFailure(spec *model.ActionSpec) bool {
	return spec.RetriesOnFailure() ||
		(spec.Strategy.Name == "" && s.resolveUnknown(&s.Controller.RetriesByDefault, UnknownController))
}

func (s *simulation) getFailureCounter(op Op) *int {
	if op == Install {
		return &s.installFailures
	}
	return &s.upgradeFailures
}

func (s *simulation) areRetriesExhausted(op Op) bool {
	retries := s.getActionSpec(op).Remediation.Retries
	return retries >= 0 && *s.getFailureCounter(op) > retries
}

func (s *simulation) countsTestFailures() bool {
	spec := s.getActionSpec(s.lastAction)
	return spec != nil && !spec.IgnoresTestFailures(&s.hr.Spec.Test)
}

package flux

// performOp applies the effects of op to the state. It returns false if the controller would only repeat op from the
// resulting state.
func (s *simulation) performOp(op Op) bool {
	if op == Install && s.Storage == Uninstalled && s.Managed != Yes {
		// The controller tries an upgrade first if status.history lacks the uninstalled record.
		s.prediction.PossibleOps.add(Upgrade)
	}
	if (op == Install || op == Upgrade) && s.isRejectedByHelm(op) {
		s.recordOp(Fail)
		s.prediction.PossibleOps.add(op)
		return false
	}
	s.recordOp(op)
	switch op {
	case Unlock:
		s.Storage, s.Managed = Failed, s.ManagedAfterUnlock
	case Install, Upgrade:
		s.simulateRelease(op)
	case Test:
		s.simulateTest()
	case Rollback:
		s.simulateRollback()
	case Uninstall:
		if !s.removed {
			s.prediction.UninstallReasons.add(s.removalReason)
		}
		s.Storage, s.RevisionCollision, s.removed = NoRecord, false, true
	case CorrectDrift:
		s.Drifted = No
	}
	return true
}

// isRejectedByHelm reports whether Helm rejects op because of the stored records, before any write.
func (s *simulation) isRejectedByHelm(op Op) bool {
	if op == Install {
		return s.RevisionCollision || (s.Storage == Uninstalled && !s.hr.Spec.Install.Replace)
	}
	return s.RevisionCollision || s.Storage == Pending || s.Storage == Uninstalling
}

func (s *simulation) simulateRelease(op Op) {
	if s.removalReason != RemovalActionCancelled && s.removalReason != RemovalRunningActionFailed {
		s.removalReason = map[Op]RemovalReason{Install: RemovalInstallFailed, Upgrade: RemovalUpgradeFailed}[op]
	}
	if op == Install {
		s.hasSuccessfulRevision = false
	}
	s.lastAction = op
	s.Managed = Yes
	s.hasRollbackTarget = s.hasSuccessfulRevision
	s.RollbackIntact = Unknown
	s.tested, s.testFailed, s.HasTests = false, false, Unknown
	if s.removalReason == RemovalActionCancelled || s.chooseBranch(nondeterministic) {
		s.Storage = Failed
		*s.getFailureCounter(op)++
		return
	}
	s.Storage = Deployed
	s.ChartOutdated = No
	s.ValuesOutdated = No
	s.RenderingOutdated = No
	s.Drifted = No
	s.hasSuccessfulRevision = true
	if s.hr.Spec.Upgrade.PreserveValues {
		s.ValuesOutdated = FromBool(s.chooseBranch(nondeterministic))
	}
}

func (s *simulation) simulateTest() {
	if s.removalReason == RemovalPreviousFailure {
		s.removalReason = RemovalTestFailed
	}
	s.tested, s.testFailed = true, s.HasTests.IsPossible() && s.chooseBranch(nondeterministic)
	if s.testFailed && s.countsTestFailures() {
		*s.getFailureCounter(s.lastAction)++
		// A revision with a failed test is not a rollback target for the next upgrade.
		s.hasSuccessfulRevision = s.hasRollbackTarget
	}
}

func (s *simulation) simulateRollback() {
	if !s.removed {
		s.prediction.RollbackReasons.add(s.removalReason)
	}
	if s.chooseBranch(nondeterministic) {
		s.Storage = Failed
		return
	}
	// The rollback target matches the spec only if the failed upgrade changed nothing.
	s.Storage = Deployed
	s.tested = false
	s.testFailed = false
	s.hasSuccessfulRevision = true
	s.ChartOutdated = No
	s.ValuesOutdated = FromBool(s.chooseBranch(nondeterministic))
	s.RenderingOutdated = No
	s.Drifted = No
}

package flux

import "hrtop/model"

// Request is a set of changes to the HelmRelease. The zero value is a normal reconcile, as at each spec.interval.
type Request struct {
	// Suspend lets a running action finish, and prevents new ones.
	Suspend bool
	// Resume increments the generation, which resets the failure counts.
	Resume       bool
	Reset, Force bool
	// Fetch reconciles the source and the chart first.
	Fetch bool
	// Push applies a new commit first, which can change the chart and the values.
	Push bool
}

// Op is an operation of the controller on a release.
type Op uint8

// Op values. The first four leave the release unchanged.
const (
	// NoOp means that the release is in sync.
	NoOp Op = iota
	Stall
	Wait
	// Fail means that the stored record makes every action fail.
	Fail
	Unlock
	Install
	Upgrade
	Test
	CorrectDrift
	Rollback
	Uninstall
)

// RemovalReason is the cause of an uninstall or a rollback that deletes objects.
type RemovalReason uint8

// RemovalReason values.
const (
	// RemovalTargetChanged is the uninstall before the install of a release with another name, namespace or chart.
	RemovalTargetChanged RemovalReason = iota
	// RemovalPreviousFailure is the remediation of a failure from before the request.
	RemovalPreviousFailure
	RemovalInstallFailed
	RemovalUpgradeFailed
	// RemovalTestFailed is the remediation of a failed test of the deployed revision.
	RemovalTestFailed
	// RemovalActionCancelled is the remediation of a running action that the request cancels.
	RemovalActionCancelled
	// RemovalRunningActionFailed is the remediation of a running action that fails independently of the request.
	RemovalRunningActionFailed
)

// UnknownInput identifies an input that was unavailable to a prediction.
type UnknownInput uint8

// UnknownInput values.
const (
	UnknownStorage UnknownInput = iota
	UnknownChart
	UnknownValues
	UnknownController
	UnknownDrift
	// nondeterministic is for outcomes that cannot be known in advance, such as whether an upgrade succeeds.
	nondeterministic
)

// Prediction contains every operation that Flux may perform after a request, until it reaches a steady state or a loop.
type Prediction struct {
	// FirstOps contains the possible first operations, excluding Unlock. PossibleOps contains all reachable operations,
	// including those after a failure.
	FirstOps, PossibleOps Set[Op]
	// UninstallReasons and RollbackReasons contain the causes of the uninstalls and rollbacks that may affect the live
	// objects.
	UninstallReasons, RollbackReasons Set[RemovalReason]
	// NoRollbackTarget means that Flux may stall because a failed upgrade has no revision to roll back to.
	NoRollbackTarget bool
	// CancelsAction is whether the request cancels the running action.
	CancelsAction Tristate
	UnknownInputs Set[UnknownInput]

	State   State
	Request Request
}

// MayRelease reports whether Flux may install or upgrade, which overwrites the live objects.
func (p *Prediction) MayRelease() bool { return p.PossibleOps.Has(Install, Upgrade) }

// Predict simulates the controller once for every combination of unknown inputs and action results.
func (s State) Predict(request Request) Prediction {
	p := Prediction{State: s, Request: request, CancelsAction: No}
	if request.Fetch {
		if s.Blocker.MissingPrerequisite == model.NeedsChart && !s.Blocker.ReferenceRejected {
			p.State.Blocker = Blocker{Blocked: No}
		}
		if !s.isVersionPinned {
			p.State.ChartChanged, p.State.ChartOutdated = s.ChartChanged.or(Unknown), s.ChartOutdated.or(Unknown)
		}
	}
	if request.Push {
		for _, value := range []*Tristate{
			&p.State.ChartChanged, &p.State.ChartOutdated, &p.State.ValuesChanged, &p.State.ValuesOutdated,
		} {
			*value = value.or(Unknown)
		}
		p.State.Blocker.Blocked = p.State.Blocker.Blocked.and(Unknown)
	}
	if runningSpec := s.getActionSpec(s.RunningOp); runningSpec != nil && !runningSpec.DisableWait {
		p.CancelsAction = s.Controller.CancelsHealthCheck
		if p.CancelsAction == Unknown {
			p.UnknownInputs.add(UnknownController)
		}
	}
	if s.hr.Meta.IsTerminating() {
		p.FirstOps, p.PossibleOps = NewSet(Uninstall), NewSet(Uninstall)
		return p
	}
	for choices, hasNext := []bool(nil), true; hasNext; choices, hasNext = advanceChoices(choices) {
		r := newSimulation(&p, choices)
		r.runReconcile()
		choices = r.choices
	}
	return p
}

// advanceChoices returns the next combination of branch choices in depth-first order. A simulation appends false for
// each new branch.
func advanceChoices(choices []bool) (next []bool, hasNext bool) {
	for len(choices) > 0 && choices[len(choices)-1] {
		choices = choices[:len(choices)-1]
	}
	if len(choices) == 0 {
		return nil, false
	}
	choices[len(choices)-1] = true
	return choices, true
}

// getActionSpec returns the settings of an action that waits for objects, or nil.
func (s *State) getActionSpec(op Op) *model.ActionSpec {
	switch op {
	case Install:
		return &s.hr.Spec.Install
	case Upgrade:
		return &s.hr.Spec.Upgrade
	case Rollback:
		return &s.hr.Spec.Rollback
	default:
		return nil
	}
}

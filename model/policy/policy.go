// Package policy decides which plans run, which need confirmation and which are skipped.
package policy

import "hrtop/model/plan"

// Policy holds the inputs of a decision other than the plans. Under the zero Policy no plan runs.
type Policy struct {
	Mode Mode
	// Overrides lists the guards that the user has accepted with flags.
	Overrides []plan.Override
	// Access maps a context name to its access level. A missing context is ReadOnly.
	Access map[string]Access
}

// Mode is the way in which the user confirms plans.
type Mode int

// The values of Mode.
const (
	// NonInteractive has no terminal and no --yes, so no plan can be confirmed.
	NonInteractive Mode = iota
	Interactive
	// AssumeYes confirms every plan in advance, but overrides no guard.
	AssumeYes
	DryRun
)

// IsAttended reports whether a user reads the plans before any write.
func (m Mode) IsAttended() bool { return m == Interactive || m == DryRun }

// Access is the write access level of a cluster. Values other than ReadWrite give the reason for denying writes.
type Access int

// The values of Access.
const (
	ReadOnly Access = iota
	Snapshot
	Demo
	ReadWrite
)

// Verdict is the disposition of one plan.
type Verdict int

// The values of Verdict.
const (
	Skip Verdict = iota
	Confirm
	Run
)

// Reason is the cause of a Skip verdict.
type Reason int

// The values of Reason.
const (
	NotSkipped Reason = iota
	// Refused means that the plan has a Refusal.
	Refused
	// RequiresUser means that the plan is refused only because its request is unattended.
	RequiresUser
	// NoOp means that the release is already in the requested state.
	NoOp
	// Guarded means that Decision.Guards is not empty and no override prompt is possible.
	Guarded
	// NotWritable means that Decision.Access is not ReadWrite.
	NotWritable
	DryRunOnly
	NoTerminal
)

// Decision is the result of evaluating one plan.
type Decision struct {
	Plan    *plan.Plan
	Verdict Verdict
	Reason  Reason
	// Guards lists the plan's guards that Policy.Overrides does not cover.
	Guards []plan.Guard
	// Access is the access level of the plan's cluster.
	Access Access
}

// IsEligible reports whether the plan is runnable and has no unmet guard, regardless of Mode and Access.
func (d Decision) IsEligible() bool { return d.Plan.IsRunnable() && len(d.Guards) == 0 }

// RequiresName reports whether the user must confirm by typing the release's name, which accepts d.Guards.
func (d Decision) RequiresName() bool { return d.Verdict == Confirm && len(d.Guards) > 0 }

// EvaluatePlans returns one decision for each plan of an action, in order.
// Only a single plan can have its guards accepted at a prompt: a batch skips its guarded plans.
func EvaluatePlans(plans []*plan.Plan, policy Policy) []Decision {
	decisions := make([]Decision, len(plans))
	for i, p := range plans {
		decision := Decision{
			Plan: p, Guards: p.ListUnmetGuards(policy.Overrides), Access: policy.Access[p.Release.ID.Context],
		}
		decision.Reason = findSkipReason(decision, policy.Mode, len(plans) > 1)
		if decision.Reason == NotSkipped {
			decision.Verdict = Confirm
			if policy.Mode == AssumeYes {
				decision.Verdict = Run
			}
		}
		decisions[i] = decision
	}
	return decisions
}

func findSkipReason(decision Decision, mode Mode, isBatch bool) Reason {
	isGuarded := len(decision.Guards) > 0
	switch p := decision.Plan; {
	case p.RequiresUser:
		return RequiresUser
	case p.Refusal != "":
		return Refused
	case p.NoOpReason != "":
		return NoOp
	case isGuarded && (isBatch || mode == DryRun):
		return Guarded
	case mode == DryRun:
		return DryRunOnly
	case decision.Access != ReadWrite:
		return NotWritable
	case isGuarded && mode != Interactive:
		return Guarded
	case mode != Interactive && mode != AssumeYes:
		return NoTerminal
	default:
		return NotSkipped
	}
}

// SelectPlans returns the plans of the decisions that have the given verdict.
func SelectPlans(decisions []Decision, verdict Verdict) []*plan.Plan {
	var plans []*plan.Plan
	for _, decision := range decisions {
		if decision.Verdict == verdict {
			plans = append(plans, decision.Plan)
		}
	}
	return plans
}

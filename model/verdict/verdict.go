// Package verdict combines typed checks into one result. Success requires evidence: a check that did not run never
// passes.
package verdict

import "slices"

// State is the result of one check. The zero value is Skipped.
type State uint8

// State values.
const (
	Skipped State = iota
	Passed
	Failed
)

func (s State) String() string { return [...]string{"skipped", "passed", "failed"}[s] }

// Name identifies a check. The values appear in the JSON output and in the documentation.
type Name string

// Check is one requirement and its state.
type Check struct {
	Name  Name
	State State
	// Reason is the cause of a Failed or Skipped state.
	Reason string
	// Pending means that a skipped check waits for work in progress, not for a permission or an input.
	Pending bool
	// Optional means that a Skipped state does not affect the verdict. A Failed state always affects the verdict.
	Optional bool
}

// IsUnverified reports whether c is Skipped and neither Pending nor Optional.
func (c Check) IsUnverified() bool { return c.State == Skipped && !c.Pending && !c.Optional }

// IsPending reports whether a required check waits for work in progress.
func (c Check) IsPending() bool { return c.State == Skipped && c.Pending && !c.Optional }

func (c Check) computeRank() int {
	switch {
	case c.State == Failed:
		return 4
	case c.IsUnverified():
		return 3
	case c.IsPending():
		return 2
	case c.State == Skipped:
		return 1
	default:
		return 0
	}
}

// SelectWorstCheck returns the check with the more severe state, or first on a tie.
func SelectWorstCheck(first, second Check) Check {
	if second.computeRank() > first.computeRank() {
		return second
	}
	return first
}

// Pass returns a passed check.
func Pass(name Name) Check { return Check{Name: name, State: Passed} }

// Fail returns a failed check.
func Fail(name Name, reason string) Check { return Check{Name: name, State: Failed, Reason: reason} }

// Skip returns a check that did not run.
func Skip(name Name, reason string) Check { return Check{Name: name, Reason: reason} }

// SkipPending returns a check that cannot run until work in progress has ended.
func SkipPending(name Name, reason string) Check {
	return Check{Name: name, Reason: reason, Pending: true}
}

// SkipOptional returns a check that did not run and is not required.
func SkipOptional(name Name, reason string) Check {
	return Check{Name: name, Reason: reason, Optional: true}
}

// Verdict lists the checks of one release.
type Verdict []Check

// Filter returns the checks that have the given state.
func (v Verdict) Filter(state State) []Check {
	return slices.DeleteFunc(slices.Clone(v), func(check Check) bool { return check.State != state })
}

// IsComplete reports whether a check ran and no required check was skipped.
func (v Verdict) IsComplete() bool {
	return (v.contains(Passed) || v.contains(Failed)) && !v.HasUnverifiedCheck() &&
		!slices.ContainsFunc(v, Check.IsPending)
}

// HasUnverifiedCheck reports whether IsUnverified is true for any check.
func (v Verdict) HasUnverifiedCheck() bool { return slices.ContainsFunc(v, Check.IsUnverified) }

// FindWorstCheck returns the first check with the most severe state, or the zero Check.
func (v Verdict) FindWorstCheck() Check {
	if len(v) == 0 {
		return Check{}
	}
	worst := v[0]
	for _, check := range v[1:] {
		worst = SelectWorstCheck(worst, check)
	}
	return worst
}

// Exclude returns the verdict without the named checks.
func (v Verdict) Exclude(names ...Name) Verdict {
	return slices.DeleteFunc(slices.Clone(v), func(check Check) bool { return slices.Contains(names, check.Name) })
}

// State is Failed if any check failed, Passed if every required check passed, and otherwise Skipped.
func (v Verdict) State() State {
	switch {
	case v.contains(Failed):
		return Failed
	case v.IsComplete():
		return Passed
	default:
		return Skipped
	}
}

func (v Verdict) contains(state State) bool {
	return slices.ContainsFunc(v, func(check Check) bool { return check.State == state })
}

package flux

import "strings"

// String names the operation, as a verb.
func (op Op) String() string {
	return [...]string{
		"rest", "stall", "wait", "fail", "unlock", "install", "upgrade", "test", "correct drift", "roll back",
		"uninstall",
	}[op]
}

// String describes the unknown input.
func (input UnknownInput) String() string {
	return [...]string{
		"Helm's records", "the chart that Flux will load", "the values that Flux will load",
		"helm-controller's version and feature gates", "whether the objects have drifted",
	}[input]
}

// DescribeFirstOp describes the first operation as a suffix for "Flux".
func (p *Prediction) DescribeFirstOp() string {
	var description string
	switch nonUpgradeOps := p.FirstOps &^ NewSet(Upgrade); {
	case p.State.hr.Meta.IsTerminating():
		return "tries the uninstall again"
	case p.State.RunningOp != NoOp:
		return "looks at the release again once its running action has ended"
	case p.State.Storage == Unlisted && !p.FirstOps.IsSubsetOf(Wait) && p.State.TargetChanged != Yes:
		return "compares the release with the spec"
	case p.FirstOps.Has(Upgrade) && nonUpgradeOps == NewSet(NoOp) && p.State.Managed == Yes && !p.Request.Force:
		description = "upgrades if the chart or the values changed"
	case p.FirstOps.Has(Upgrade) && nonUpgradeOps.IsSubsetOf(Stall, NoOp) && nonUpgradeOps.Has(Stall) &&
		p.State.Managed == Yes:
		description = "stays stalled unless the chart or the values changed"
	default:
		var alternatives []string
		for op := range p.FirstOps.All {
			alternatives = append(alternatives, p.describeOp(op))
		}
		description = strings.Join(alternatives, ", or ")
	}
	switch {
	case !p.PossibleOps.Has(Unlock):
		return description
	case p.FirstOps.Has(Fail):
		return "unlocks it and goes on if it is 1.7 or later, and otherwise fails"
	default:
		return "unlocks it and " + description
	}
}

func (p *Prediction) describeOp(op Op) string {
	s := &p.State
	switch op {
	case NoOp:
		if s.hr.Spec.DriftDetection.IsEnabled() && s.Drifted == Yes {
			return "reports the drift and changes nothing"
		}
		return "finds nothing to do"
	case Stall:
		return "stays stalled and does nothing"
	case Wait:
		return "goes on waiting"
	case Fail:
		return p.describeFailure()
	case Install:
		return "installs the release"
	case Test:
		return "runs the chart's tests"
	case CorrectDrift:
		return "corrects the drift"
	case Rollback:
		return "rolls back, for its last failure"
	case Uninstall:
		if p.UninstallReasons.Has(RemovalTargetChanged) {
			return "uninstalls the release and installs a new one"
		}
		return "uninstalls the release, for its last failure"
	default:
		return "upgrades to the declared state"
	}
}

func (p *Prediction) describeFailure() string {
	switch s := &p.State; {
	case s.RevisionCollision:
		return `fails with "release: already exists"`
	case s.Storage == Uninstalled:
		return `fails with "cannot reuse a name"`
	case s.Storage == Pending:
		return "fails, since the release is locked"
	default:
		return "fails, since no revision is deployed"
	}
}

package changeset

import (
	"cmp"
	"strings"

	"hrtop/model"
	"hrtop/model/verdict"
)

// The checks that a preview requires.
const (
	InputsCheck    verdict.Name = "inputs"
	UpgradeCheck   verdict.Name = "upgrade"
	DryRunCheck    verdict.Name = "dry-run"
	DeletionsCheck verdict.Name = "deletions"
)

// Result summarizes a preview's verdict. The values appear in the JSON output.
type Result string

// The values of Result.
const (
	ResultSuccess  Result = "works"
	ResultFailure  Result = "fails"
	ResultDataLoss Result = "loses-data"
	ResultUnknown  Result = "unknown"
)

// ComputeVerdict returns the state of each required check.
func (p *Preview) ComputeVerdict() verdict.Verdict {
	return verdict.Verdict{p.checkInputs(), p.checkUpgrade(), p.checkDryRun(), p.checkDeletions()}
}

// ComputeResult ranks a failed check above a skipped one. A non-empty UnappliedInputs invalidates every check.
func (p *Preview) ComputeResult() Result {
	switch state := p.ComputeVerdict().State(); {
	case len(p.UnappliedInputs) > 0 || state == verdict.Skipped:
		return ResultUnknown
	case state == verdict.Passed:
		return ResultSuccess
	case len(p.Failures) > 0:
		return ResultFailure
	default:
		return ResultDataLoss
	}
}

func (p *Preview) checkInputs() verdict.Check {
	if len(p.UnappliedInputs) > 0 {
		return verdict.Skip(InputsCheck, strings.Join(p.UnappliedInputs, "; "))
	}
	return verdict.Pass(InputsCheck)
}

func (p *Preview) checkUpgrade() verdict.Check {
	switch {
	case len(p.Failures) > 0:
		return verdict.Fail(UpgradeCheck, strings.Join(p.Failures, "; "))
	case len(p.UnknownReasons) > 0 || !p.Rendered:
		return verdict.Skip(UpgradeCheck, cmp.Or(strings.Join(p.UnknownReasons, "; "), "the chart was not rendered"))
	default:
		return verdict.Pass(UpgradeCheck)
	}
}

func (p *Preview) checkDryRun() verdict.Check {
	for _, object := range p.Objects {
		if object.Rejection != "" {
			return verdict.Fail(DryRunCheck, object.String()+": "+object.Rejection)
		}
	}
	if !p.DryRunComplete {
		return verdict.Skip(DryRunCheck, cmp.Or(p.DryRunSkipReason, "it requires a rendering without failures"))
	}
	return verdict.Pass(DryRunCheck)
}

func (p *Preview) checkDeletions() verdict.Check {
	var names []string
	for _, loss := range p.Impact.ListDataLosses() {
		names = append(names, loss.String())
	}
	switch {
	case len(names) > 0:
		return verdict.Fail(DeletionsCheck, "it deletes "+strings.Join(names, ", "))
	case len(p.Impact.ReadErrors) > 0 || !p.Analyzed:
		return verdict.Skip(DeletionsCheck, cmp.Or(strings.Join(p.Impact.ReadErrors, "; "), "it requires a rendering"))
	default:
		return verdict.Pass(DeletionsCheck)
	}
}

// DescribeDataLoss describes the data loss that deleting ref causes directly or by cascade, or returns "".
func (p *Preview) DescribeDataLoss(ref model.Ref) string {
	var effects []string
	for _, loss := range p.Impact.ListDataLosses() {
		if loss.Ref == ref {
			return loss.DataDescription
		}
		if loss.Cause == ref {
			effects = append(effects, loss.String())
		}
	}
	return strings.Join(effects, ", ")
}

// Package plan computes the steps, guards and predicted effects of an action on a release, without I/O. The TUI and the
// CLI commands display a Plan, and kube/remediation executes it.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/flux"
)

// Request is an action with its parameters.
type Request struct {
	Action model.Action
	// Force adds a forced upgrade to WithSource.
	Force bool
	// User and Reason are recorded with a suspension.
	User, Reason string
	// OnlyOwn limits Resume to releases that User suspended.
	OnlyOwn bool
	// OnlyReason limits Resume to releases with that suspend reason.
	OnlyReason string
	// Revision is the target of RollBack.
	Revision int
	// Unattended is true if no user decides on this release individually, as with fix --yes or in a batch. An
	// unattended plan never reverts a manual change.
	Unattended bool
	// Remedy is true if hrtop selected the action. The plan then first applies any new commit.
	Remedy bool
}

// Plan is the result of a Request for one release.
type Plan struct {
	Request Request
	// Release is the state from which the plan was made.
	Release *model.Release
	Steps   []Step
	// Prediction holds the operations that Flux may run after Steps, or is nil if there are none. PredictedBehavior is
	// Prediction as text.
	Prediction        *flux.Prediction
	PredictedBehavior string
	// Preview is the resulting upgrade or rollback, or nil.
	Preview *changeset.Preview
	// UnknownInputs lists the unreadable inputs of Prediction and Guards.
	UnknownInputs []string
	// SkippedStages lists the stages between Git and the HelmRelease that the plan cannot trigger. UnverifiedStages
	// lists the unreadable stages. Outcome.Text includes both.
	SkippedStages, UnverifiedStages []string
	// RevertedChanges describes the manual changes that Flux may overwrite.
	RevertedChanges []string
	// reverts identifies the RevertedChanges, for CheckFreshPlan.
	reverts []revert
	Risks   []string
	// Guards must each be overridden before the plan may run.
	Guards []Guard
	// EquivalentCommands lists shell commands with the same effect as Steps.
	EquivalentCommands []Command

	// Refusal is the reason why the request is refused. Alternative is an optional action to use instead.
	Refusal     string
	Alternative model.Action
	// RequiresUser is true if Request.Unattended is the only cause of Refusal.
	RequiresUser bool
	// NoOpReason is set if the release is already in the requested state.
	NoOpReason string
}

// Command is a shell command without connection flags.
type Command struct {
	Program   Program
	Arguments []string
}

// Program is the executable of a Command.
type Program string

// The values of Program.
const (
	FluxCLI Program = "flux"
	HelmCLI Program = "helm"
)

// IsRunnable reports whether the plan is neither refused nor a no-op.
func (p *Plan) IsRunnable() bool { return p.Refusal == "" && p.NoOpReason == "" }

// ListUnmetGuards returns the guards that overrides does not cover.
func (p *Plan) ListUnmetGuards(overrides []Override) []Guard {
	return slices.DeleteFunc(
		slices.Clone(p.Guards),
		func(guard Guard) bool { return slices.Contains(overrides, guard.Override) },
	)
}

// TriggersReconcile reports whether any step triggers a reconcile of the HelmRelease.
func (p *Plan) TriggersReconcile() bool { return slices.ContainsFunc(p.Steps, TriggersReconcile) }

// builder holds the state of one call of Make.
type builder struct {
	Plan
	facts *Facts
	// unresolvedQuery is the first query whose result is missing or failed.
	unresolvedQuery *queryResult
	hr              *model.HelmRelease
	// updatedRelease is Release with the record changes of Steps applied.
	updatedRelease *model.Release
}

// Make computes the plan for request without I/O. If facts lacks a result that the plan depends on, Make returns that
// Requirement and no plan; the caller stores the result in facts and calls Make again.
func Make(request Request, facts *Facts) (*Plan, Requirement) {
	release := facts.Release
	b := &builder{Request: request, Release: release, facts: facts, hr: release.HelmRelease, updatedRelease: release}
	b.buildPlan()
	switch {
	case b.unresolvedQuery != nil && b.unresolvedQuery.err == nil:
		return nil, b.unresolvedQuery.query
	case b.unresolvedQuery != nil:
		subject := "The cluster state"
		if _, ok := b.unresolvedQuery.query.(RollbackQuery); ok {
			subject = "The records"
		}
		refusal := fmt.Sprintf("%s that it needs cannot be read: %s.", subject, b.unresolvedQuery.err)
		return NewRefusedPlan(b.Request, release, refusal), nil
	case !b.IsRunnable():
		return &Plan{
			Request: b.Request, Release: release, EquivalentCommands: b.EquivalentCommands,
			Refusal: b.Refusal, Alternative: b.Alternative, RequiresUser: b.RequiresUser, NoOpReason: b.NoOpReason,
		}, nil
	default:
		return &b.Plan, nil
	}
}

func (b *builder) buildPlan() {
	canContinue := func() bool { return b.IsRunnable() && b.unresolvedQuery == nil }
	action := b.Request.Action
	if definition := GetDefinition(action); b.checkPreconditions(definition) {
		definition.build(b)
	}
	if canContinue() && b.hr != nil {
		b.applyPrediction()
	}
	if canContinue() && b.hr != nil {
		b.refuseSameRejection()
	}
	if canContinue() && b.TriggersReconcile() && action != model.WithSource && action != model.ApplyPush {
		b.prependCommitSteps()
	}
	if canContinue() && b.Request.Unattended && len(b.reverts) > 0 {
		b.Refusal = "It would undo a change by hand, so only you can decide, for this release alone. " +
			strings.Join(b.RevertedChanges, " ")
		b.RequiresUser = true
	}
}

// NewRefusedPlan returns a plan with a Refusal and no steps.
func NewRefusedPlan(request Request, release *model.Release, reason string) *Plan {
	return &Plan{Request: request, Release: release, Refusal: reason}
}

// checkPreconditions sets Refusal and returns false if the release does not meet the action's Definition.
func (b *builder) checkPreconditions(action Definition) bool {
	switch visibility := b.Release.Visibility; {
	case action.build == nil:
		b.Refusal = fmt.Sprintf("There is no action %q.", b.Request.Action)
	case b.hr == nil && action.Requirement != NeedsStorage:
		b.Refusal = "No HelmRelease manages this release."
	case b.Release.IsLoading() && action.Requirement != NeedsHelmReleaseOnly:
		b.Refusal = "Its storage and sources are still loading."
	case action.Requirement == NeedsStorage && !visibility.IsListed():
		b.Refusal = "Its storage cannot be seen: " + visibility.Reason + "."
	case b.hr != nil && b.hr.Meta.IsTerminating() && action.terminatingRefusal != allowTerminating:
		b.Refusal = cmp.Or(action.terminatingRefusal, defaultTerminatingRefusal)
	}
	return b.Refusal == ""
}

func (b *builder) addSteps(steps ...Step) { b.Steps = append(b.Steps, steps...) }

func (b *builder) addRisk(risk string) { b.Risks = append(b.Risks, risk) }

// HasFilter reports whether OnlyOwn or OnlyReason is set, so that the request requires no release names.
func (r Request) HasFilter() bool { return r.OnlyOwn || r.OnlyReason != "" }

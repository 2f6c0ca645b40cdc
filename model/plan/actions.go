package plan

import (
	"slices"

	"hrtop/model"
)

// Definition describes one action for the planner, the TUI and the CLI commands.
type Definition struct {
	Action model.Action
	build  func(*builder)
	// formatOutcome returns the outcome text of a plan that triggers no reconcile. It is nil if the action always
	// triggers a reconcile.
	formatOutcome func(*Plan) string
	// terminatingRefusal is the refusal for a terminating HelmRelease, or allowTerminating.
	terminatingRefusal string

	Requirement DataRequirement
	Options     Option

	// Key is the name of the key binding. Hint distinguishes the actions that share a binding.
	Key, Hint string
	// Command is the CLI subcommand. If Flag is set, the action is a variant of that subcommand's default action.
	Command, Flag string
}

// DataRequirement is the release data that an action's plan depends on.
type DataRequirement int

// The DataRequirement values, strictest first. An omitted requirement is NeedsStorage, which loads all data.
const (
	// NeedsStorage marks an action that modifies Helm records. It does not require a HelmRelease.
	NeedsStorage DataRequirement = iota
	// NeedsFindings waits for the grace period of the findings to end.
	NeedsFindings
	NeedsHelmReleaseAndRecords
	NeedsHelmReleaseOnly
)

// Option is a bit set of the Request fields that an action reads.
type Option int

// The values of Option.
const (
	OptionReason Option = 1 << iota
	OptionOnlyOwn
	OptionForce
	OptionRevision
	// OptionRequiresSuspended marks a variant that differs from the default action only for a suspended release.
	OptionRequiresSuspended
)

// Has reports whether o contains option.
func (o Option) Has(option Option) bool { return o&option != 0 }

const (
	allowTerminating          = "-"
	defaultTerminatingRefusal = "It is being deleted, and Flux owns the uninstall."
	suspendTerminatingRefusal = "It is being deleted. Suspending it would drop the finalizer and orphan the release."
)

// FixCommand executes any remedy, including the actions that have no subcommand of their own.
const FixCommand = "fix"

// ListDefinitions returns the definitions of all actions.
func ListDefinitions() []Definition { return definitions }

// definitions is set in init to avoid an initialization cycle with the build functions.
var definitions []Definition

func init() {
	definitions = []Definition{
		{
			Action:             model.Suspend,
			build:              buildSuspend,
			formatOutcome:      formatSuspendOutcome,
			terminatingRefusal: suspendTerminatingRefusal,
			Requirement:        NeedsHelmReleaseOnly,
			Options:            OptionReason,
			Key:                "suspend",
			Command:            "suspend",
		},
		{
			Action: model.Resume, build: buildResume, Requirement: NeedsHelmReleaseAndRecords, Options: OptionOnlyOwn,
			Key: "resume", Hint: "everyone's", Command: "resume",
		},
		{
			Action: model.Reconcile, build: buildReconcile, terminatingRefusal: allowTerminating,
			Requirement: NeedsHelmReleaseAndRecords,
			Key:         "reconcile", Hint: "do not force", Command: "reconcile",
		},
		{
			Action: model.Force, build: buildForce, Requirement: NeedsFindings,
			Key: "reconcile", Hint: "force", Command: "reconcile", Flag: "force",
		},
		{
			Action: model.WithSource, build: buildWithSource, Requirement: NeedsHelmReleaseAndRecords,
			Options: OptionForce,
			Key:     "with-source", Hint: "do not force", Command: "reconcile", Flag: "with-source",
		},
		{
			Action: model.Reset, build: buildReset, Requirement: NeedsFindings,
			Key: "reset", Hint: "reset", Command: "reset",
		},
		{
			Action: model.Unlock, build: buildUnlock, formatOutcome: formatUnlockOutcome, Requirement: NeedsStorage,
			Key: "unlock", Hint: "unlock only", Command: "unlock",
		},
		{
			Action:        model.UnlockResume,
			build:         buildUnlockResume,
			formatOutcome: formatUnlockOutcome,
			Requirement:   NeedsStorage,
			Options:       OptionRequiresSuspended,
			Key:           "unlock",
			Hint:          "unlock and resume",
			Command:       "unlock",
			Flag:          "resume",
		},
		{
			Action:             model.RepairCause,
			build:              buildRepair,
			terminatingRefusal: allowTerminating,
			Requirement:        NeedsStorage,
			Command:            FixCommand,
		},
		{Action: model.ApplyPush, build: buildApplyPush, Requirement: NeedsFindings, Command: FixCommand},
		{
			Action:        model.QuarantineRecord,
			build:         buildQuarantine,
			formatOutcome: formatQuarantineOutcome,
			Requirement:   NeedsStorage,
			Command:       FixCommand,
		},
		{
			Action:             model.RollBack,
			build:              buildRollback,
			formatOutcome:      formatRollbackOutcome,
			terminatingRefusal: suspendTerminatingRefusal,
			Requirement:        NeedsStorage,
			Options:            OptionRevision,
			Key:                "rollback",
			Command:            "rollback",
		},
	}
}

// GetDefinition returns the Definition of action. For an unknown action it returns the zero value, which Make refuses.
func GetDefinition(action model.Action) Definition {
	if i := slices.IndexFunc(definitions, func(d Definition) bool { return d.Action == action }); i >= 0 {
		return definitions[i]
	}
	return Definition{}
}

// NeedsDiagnosis reports whether the plan for request depends on findings whose grace period has ended.
func NeedsDiagnosis(request Request) bool {
	return GetDefinition(request.Action).Requirement <= NeedsFindings || request.Force
}

func (p *Plan) modifiesRecords() bool {
	return GetDefinition(p.Request.Action).Requirement == NeedsStorage
}

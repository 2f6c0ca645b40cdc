package plan

import (
	"fmt"
	"slices"
	"time"

	"hrtop/model"
	"hrtop/model/flux"
)

// Guard is a risk that the user must accept explicitly. --yes does not override a Guard.
type Guard struct {
	Override Override
	Risk     string
	// AffectedObjects lists the live objects that are known to be at risk of deletion.
	AffectedObjects []model.Ref
}

// Override is the name of the flag that accepts a Guard. At a prompt, the user types the release's name instead.
type Override string

// The values of Override.
const (
	AllowRunning   Override = "even-if-running"
	AllowUninstall Override = "allow-uninstall"
	AllowOverwrite Override = "allow-overwrite"
	AllowDelete    Override = "allow-delete"
)

// StaleOperationAge is the age from which an operation without a running hook counts as terminated. It exceeds any
// common helm --timeout.
const StaleOperationAge = 6 * time.Hour

// addGuard adds a guard. There is one Guard for each override, with the first risk and the union of affectedObjects.
func (b *builder) addGuard(override Override, risk string, affectedObjects ...model.Ref) {
	i := slices.IndexFunc(b.Guards, func(guard Guard) bool { return guard.Override == override })
	if i < 0 {
		i = len(b.Guards)
		b.Guards = append(b.Guards, Guard{Override: override, Risk: risk})
	}
	b.Guards[i].AffectedObjects = appendUnique(b.Guards[i].AffectedObjects, affectedObjects)
}

// String returns Risk, followed by AffectedObjects.
func (g Guard) String() string {
	if len(g.AffectedObjects) == 0 {
		return g.Risk
	}
	return g.Risk + " At stake: " + joinNames(g.AffectedObjects) + "."
}

// findRunningReason reports whether the newest record's operation may still be running, with the evidence in reason.
func (b *builder) findRunningReason() (reason string, mayRun bool) {
	switch operation := b.Release.Operation; {
	case operation.State == model.Idle || operation.State == model.Abandoned:
		return "", false
	case operation.State == model.Overdue && operation.Age < StaleOperationAge:
		return fmt.Sprintf(
			"It has lasted %s, but nothing shows that its process is gone.",
			model.FormatDuration(operation.Age),
		), true
	case operation.State == model.Overdue:
		reason = b.describeRunningHook(b.Release.GetNewestRecord())
		return reason, reason != ""
	default:
		return operation.Reason, true
	}
}

// guardRunningOperation adds a guard for a step that would interfere with a possibly running operation.
func (b *builder) guardRunningOperation(consequence string) {
	reason, mayRun := b.findRunningReason()
	if !mayRun {
		return
	}
	record := b.Release.GetNewestRecord()
	if record.Writer != model.WriterFlux {
		b.addUnknownInput("the process that wrote " + formatRevision(record))
	}
	b.addGuard(
		AllowRunning,
		fmt.Sprintf(
			"The %s of v%d may still be running. %s %s",
			record.Status().GetOperationName(),
			record.Revision,
			reason,
			consequence,
		),
	)
}

// describeRunningHook names a hook of record that is not known to have finished, or returns "".
func (b *builder) describeRunningHook(record *model.Record) string {
	if record.IsReadable() && len(record.Summary.Hooks) == 0 {
		return ""
	}
	objects := b.getFact(ObjectsQuery{Revision: record.Revision})
	for _, object := range objects.Items {
		if object.Running {
			return "Its hook " + object.String() + " is not known to have ended."
		}
	}
	if len(objects.Items) == 0 && !objects.IsComplete {
		return "Its hooks cannot be read."
	}
	return ""
}

// guardExternalOperation guards a reconcile during another client's operation, since Flux unlocks any pending record.
func (b *builder) guardExternalOperation() {
	switch newest := b.Release.GetNewestRecord(); {
	case !b.Release.Visibility.IsListed() && !b.hr.IsLegacy():
		b.addGuard(AllowRunning, fmt.Sprintf("Its storage cannot be seen: %s. If someone's helm is at work on it, "+
			"Flux would break its lock and undo it.", b.Release.Visibility.Reason))
	case newest != nil && (newest.Writer != model.WriterFlux || len(b.Release.ConflictingReleases) > 0) &&
		!b.hr.IsLegacy():
		b.guardRunningOperation("Flux would break its lock and undo it.")
	}
}

// guardCancellation adds a guard for the running Flux action, which any request or edit cancels if the feature gate
// CancelHealthCheckOnNewRevision is enabled.
func (b *builder) guardCancellation(prediction *flux.Prediction) {
	runningOp := prediction.State.RunningOp
	switch action := formatOperation(runningOp); {
	case prediction.CancelsAction == flux.Yes:
		b.addGuard(AllowRunning, "This cancels the running "+action+", which then counts as failed: "+
			"helm-controller has the gate CancelHealthCheckOnNewRevision.")
	case prediction.CancelsAction == flux.Unknown:
		b.addGuard(AllowRunning, "This cancels the running "+action+" if helm-controller has the gate "+
			"CancelHealthCheckOnNewRevision, and its Deployment cannot be seen.")
	case runningOp != flux.NoOp:
		remediation := "None is configured."
		if prediction.UninstallReasons.Has(flux.RemovalRunningActionFailed) {
			remediation = "That uninstalls the release."
		} else if prediction.RollbackReasons.Has(flux.RemovalRunningActionFailed) {
			remediation = "That rolls the release back."
		}
		b.addRisk("The running " + action + " goes on, and so does its remediation if it fails. " + remediation)
	}
}

func formatOperation(op flux.Op) string {
	if op == flux.Rollback {
		return "rollback"
	}
	return op.String()
}

// guardConflicts guards a write to a Helm release that another HelmRelease also uses.
func (b *builder) guardConflicts(prediction *flux.Prediction) {
	if !prediction.MayRelease() && !prediction.PossibleOps.Has(flux.Uninstall, flux.Rollback) {
		return
	}
	conflicts := appendUnique(slices.Clone(b.Release.ConflictingReleases), b.getFact(ConflictsQuery{}))
	if len(conflicts) > 0 {
		b.addGuard(AllowOverwrite, fmt.Sprintf("The Helm release also belongs to HelmRelease %s. "+
			"Flux would overwrite its chart and values.", joinNames(conflicts)))
	}
}

// appendUnique appends the elements of additions that items lacks.
func appendUnique[T comparable](items, additions []T) []T {
	for _, item := range additions {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

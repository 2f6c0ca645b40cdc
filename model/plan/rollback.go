package plan

import (
	"fmt"
	"strconv"

	"hrtop/model"
)

func buildRollback(b *builder) {
	if lastDeployed := b.Release.FindLastDeployedRecord(); b.Request.Revision == 0 && lastDeployed != nil {
		b.Request.Revision = lastDeployed.Revision
	}
	revision := b.Request.Revision
	newest := b.Release.GetNewestRecord()
	target := b.Release.FindRevision(revision)
	switch {
	case revision == 0:
		b.Refusal = "Helm has no earlier good revision."
	case target == nil:
		b.Refusal = fmt.Sprintf("Helm has no record of v%d.", revision)
	case target.IsCorrupt() || newest.IsCorrupt():
		b.Refusal = "A record that Helm needs does not decode."
		b.Alternative = model.QuarantineRecord
	case target == newest && target.Status() == model.Deployed:
		b.NoOpReason = fmt.Sprintf("v%d is the deployed revision.", revision)
	}
	if !b.IsRunnable() {
		return
	}
	facts := b.getFact(RollbackQuery{Revision: revision})
	if len(facts.WrongNamespaceObjects) > 0 {
		b.Refusal = fmt.Sprintf("The Helm CLI would put these objects in the storage namespace %s instead of %s: "+
			"%s. Revert the change in Git instead.",
			b.Release.Storage.Namespace, b.Release.GetTargetNamespace(), joinNames(facts.WrongNamespaceObjects))
		return
	}
	step := HelmRollback{Revision: revision, ServerSide: newest.IsReadable() && newest.Summary.ServerSide}
	if b.hr != nil {
		step.NoHooks = b.hr.Spec.Rollback.DisableHooks
		b.addSuspendSteps()
	}
	b.addSteps(step)
	b.EquivalentCommands = append(b.EquivalentCommands, Command{HelmCLI, step.BuildArguments(b.Release, true)})
	b.guardRunningOperation("A rollback would run beside it.")
	if addedRefs := b.subtractObjects(newest, target); len(addedRefs) > 0 {
		b.addGuard(
			AllowUninstall, fmt.Sprintf("The rollback deletes the objects that v%d lacks.", revision), addedRefs...,
		)
	}
	b.Preview = b.getFact(RollbackPreviewQuery{Step: step})
	if b.Preview != nil {
		b.guardImpact(dataLossRisk, b.Preview.Impact)
	}
	if target.Label != model.Deployed && target.Label != model.Superseded {
		b.addRisk(fmt.Sprintf("v%d is %s: it never worked.", revision, target.Label))
	}
	b.addFieldReverts(true, false)
	if step.ServerSide {
		b.addServerSideRisks(facts)
	}
	if !facts.HasHelm {
		b.Refusal = "helm is not on the PATH, so nothing was changed. " +
			"These commands do it; Helm 3 takes neither --server-side nor --force-conflicts."
	}
}

func formatRollbackOutcome(p *Plan) string {
	return fmt.Sprintf("Rolled back to v%d.%s", p.Request.Revision, formatSuspendedSuffix(p.Release.HelmRelease != nil))
}

func (b *builder) addSuspendSteps() {
	if !b.hr.Spec.Suspend {
		b.addSteps(b.newSuspendStep(fmt.Sprintf("rolled back to v%d", b.Request.Revision)))
		b.addFluxCommand("suspend")
	}
	// A legacy controller never acknowledges a suspension.
	if !b.hr.IsLegacy() && !b.hr.IsSuspendObserved() {
		b.addSteps(AwaitSuspendAcknowledged{})
	}
	b.PredictedBehavior = "It stays suspended, because Flux would undo the rollback. Correct Git, then resume."
	b.warnDeclaredSuspend()
}

// addServerSideRisks lists the fields that a rollback cannot remove, since a field manager removes only its own fields.
func (b *builder) addServerSideRisks(facts RollbackFacts) {
	b.addRisk("The release is applied on the server, so Helm takes its fields over from Flux and from other managers.")
	if b.hr == nil {
		return
	}
	if len(facts.RemovedFields) > 0 {
		b.addRisk("Flux set these fields, so the rollback cannot remove them: " + joinNames(facts.RemovedFields) + ".")
	}
	if len(facts.RestoredFields) > 0 {
		b.addRisk(
			"The rollback restores these fields as Helm's, so they stay behind after Flux's next upgrade: " +
				joinNames(facts.RestoredFields) + ".",
		)
	}
}

// BuildArguments returns the Helm CLI arguments without connection flags. Only Helm 4 supports --server-side.
func (s HelmRollback) BuildArguments(release *model.Release, helm4 bool) []string {
	// If its timeout expires during a hook, Helm leaves the release locked.
	arguments := []string{
		"rollback",
		"--namespace",
		release.Storage.Namespace,
		"--history-max",
		"0",
		"--timeout",
		model.FormatDuration(StaleOperationAge),
	}
	if s.NoHooks {
		arguments = append(arguments, "--no-hooks")
	}
	if helm4 {
		arguments = append(arguments, "--server-side="+strconv.FormatBool(s.ServerSide))
	}
	if helm4 && s.ServerSide {
		arguments = append(arguments, "--force-conflicts")
	}
	return append(arguments, "--", release.Storage.Name, strconv.Itoa(s.Revision))
}

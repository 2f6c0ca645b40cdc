package plan

import "hrtop/model"

func buildSuspend(b *builder) {
	if b.hr.Spec.Suspend {
		b.replaceSuspendReason()
		return
	}
	b.addSteps(b.newSuspendStep(b.Request.Reason))
	b.PredictedBehavior = "Flux leaves the release alone until it is resumed."
	b.addFluxCommand("suspend")
	b.warnDeclaredSuspend()
}

// replaceSuspendReason keeps the reason for another user's suspension and in a batch, since resume --reason filters by
// it.
func (b *builder) replaceSuspendReason() {
	switch reason := b.Request.Reason; {
	case reason == "" || reason == b.Release.GetSuspendReason():
		b.NoOpReason = "It is already suspended."
	case b.Request.Unattended:
		b.NoOpReason = "It is already suspended, so the reason is not stored."
	case !b.isSuspendedByUser():
		b.Refusal = "Someone else has suspended it, so the reason is not stored."
	default:
		b.addSteps(b.newSuspendStep(reason))
		b.PredictedBehavior = "It stays suspended, with the new reason."
	}
}

func formatSuspendOutcome(p *Plan) string {
	switch {
	case p.Release.IsSuspended():
		return "Still suspended, with the new reason."
	case p.Prediction == nil:
		return "Suspended."
	case p.Prediction.CancelsAction.IsPossible():
		return "Suspended. That may have cancelled the running " + formatOperation(p.Prediction.State.RunningOp) + "."
	default:
		return "Suspended. The running " + formatOperation(p.Prediction.State.RunningOp) + " goes on."
	}
}

func formatSuspendedSuffix(isSuspended bool) string {
	if isSuspended {
		return " It stays suspended."
	}
	return ""
}

func (b *builder) newSuspendStep(reason string) SetSuspended {
	return SetSuspended{User: b.Request.User, Reason: reason, PreviousManager: b.hr.FindSuspendManager()}
}

func buildResume(b *builder) {
	switch {
	case !b.hr.Spec.Suspend:
		b.NoOpReason = "It is not suspended."
	case b.Request.OnlyOwn && !b.isSuspendedByUser():
		b.NoOpReason = "Someone else suspended it."
	case b.Request.OnlyReason != "" && b.Release.GetSuspendReason() != b.Request.OnlyReason:
		b.NoOpReason = "It was not suspended for that reason."
	default:
		b.addResumeStep()
		b.addFluxCommand("resume")
	}
}

func (b *builder) isSuspendedByUser() bool {
	owners := b.hr.Meta.ListSuspendOwners()
	return b.Request.User != "" && b.hr.Meta.Annotations.SuspendedBy == b.Request.User &&
		len(owners) > 0 && owners[0].Manager == model.WriterHrtop
}

func (b *builder) addResumeStep() {
	b.addSteps(ClearSuspended{})
	finding := b.Release.GetFinding(model.Suspended)
	isIntentional := finding != nil && finding.Failure.Kind != model.ResetInterrupted
	if isIntentional && !b.isSuspendedByUser() && b.Request.OnlyReason == "" {
		b.addRisk(finding.Summary + " Check that the reason has passed.")
	}
	// If hrtop owns spec.suspend, the previous manager declared false, which is consistent with a resume.
	if owners := b.hr.Meta.ListSuspendOwners(); len(owners) > 0 && owners[0].Manager != model.WriterHrtop {
		b.warnDeclaredSuspend()
	}
}

func (b *builder) warnDeclaredSuspend() {
	manager := b.hr.FindSuspendManager()
	owners := b.hr.Meta.ListSuspendOwners()
	kustomization, hasKustomization := b.hr.FindKustomization()
	switch {
	case manager == model.WriterKustomize && hasKustomization:
		b.addRisk(
			"spec.suspend is declared in Git, so Kustomization " + kustomization.String() +
				" will revert this. Change it in Git too.",
		)
	case manager != "":
		b.addRisk(
			"spec.suspend is declared in what " + manager + " applies, so that will revert this. Change it there too.",
		)
	case hasKustomization && b.Request.Revision > 0 && len(owners) > 0 && owners[0].Manager != model.WriterHrtop:
		b.addRisk("The suspension by " + owners[0].Manager + " hides whether Git declares spec.suspend: false. " +
			"If it does, Kustomization " +
			kustomization.String() + " resumes the release, and Flux undoes the rollback.")
	}
}

// addFluxCommand appends a flux CLI command to EquivalentCommands.
func (b *builder) addFluxCommand(verb string, flags ...string) {
	arguments := append([]string{verb, "helmrelease", b.hr.Meta.Name, "-n", b.hr.Meta.Namespace}, flags...)
	b.EquivalentCommands = append(b.EquivalentCommands, Command{FluxCLI, arguments})
}

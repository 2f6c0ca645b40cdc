package plan

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/flux"
)

func buildUnlock(b *builder)       { addUnlockSteps(b, false) }
func buildUnlockResume(b *builder) { addUnlockSteps(b, true) }

func formatUnlockOutcome(p *Plan) string {
	return fmt.Sprintf(
		"Unlocked: v%d is now failed.%s",
		p.Release.GetNewestRecord().Revision,
		formatSuspendedSuffix(p.Release.IsSuspended()),
	)
}

func formatQuarantineOutcome(p *Plan) string {
	return fmt.Sprintf(
		"Set aside, as Secrets named hrtop.set-aside.v1.%s.*.%s",
		p.Release.Storage.Name,
		formatSuspendedSuffix(p.Release.IsSuspended()),
	)
}

func addUnlockSteps(b *builder, resume bool) {
	record := b.Release.GetNewestRecord()
	switch {
	case record == nil:
		b.Refusal = "Helm has no record of it, so nothing is locked."
	case record.IsCorrupt():
		b.Refusal = fmt.Sprintf("The record of v%d does not decode.", record.Revision)
		b.Alternative = model.QuarantineRecord
	case record.Summary == nil:
		b.Refusal = fmt.Sprintf("The record of v%d has not been read yet.", record.Revision)
	case !record.IsReadable():
		b.Refusal = fmt.Sprintf("The record of v%d could not be read: %s.", record.Revision, record.Summary.FetchError)
	case !record.Status().IsInProgress() && record.Status() != model.Uninstalled && record.Status() != "unknown":
		b.Refusal = fmt.Sprintf("It is not locked: v%d is %s.", record.Revision, record.Status())
	}
	if b.Refusal != "" {
		return
	}
	b.guardRunningOperation("Unlocking it lets a second operation start beside the first.")
	b.addSteps(MarkFailed{Record: *record})
	failed, summary := *record, *record.Summary
	failed.Label = model.Failed
	failed.Writer = model.WriterHrtop
	failed.Summary = &summary
	summary.Status = model.Failed
	b.setUpdatedRecords(append([]model.Record{failed}, b.Release.Records[1:]...))
	switch {
	case b.hr == nil:
		b.PredictedBehavior = "Helm accepts an upgrade or a rollback again."
		return
	case b.hr.Spec.Suspend && !resume:
		b.PredictedBehavior = "It stays suspended and half applied. Once resumed, Flux " +
			b.predictOperations(flux.Request{Resume: true}).DescribeFirstOp() + "."
	case b.hr.Spec.Suspend:
		b.addResumeStep()
	default:
		b.addResetSteps()
	}
	b.warnSkippedHooks(record)
}

// setUpdatedRecords sets b.updatedRelease to the release with the records that exist once the steps have run.
func (b *builder) setUpdatedRecords(records []model.Record) {
	after := *b.Release
	after.Records = records
	after.Operation = model.Operation{}
	b.updatedRelease = &after
}

func (b *builder) warnSkippedHooks(record *model.Record) {
	if record.Status() == model.PendingUpgrade || record.Status() == model.PendingRollback {
		return
	}
	var skippedHooks []string
	for _, hook := range record.Summary.Hooks {
		if hook.RunsOn("install") && !hook.RunsOn("upgrade") {
			skippedHooks = append(skippedHooks, hook.Kind+" "+hook.Name)
		}
	}
	if len(skippedHooks) == 0 {
		b.addRisk("Flux upgrades instead of installing, so install hooks do not run. This revision has none.")
	} else {
		b.addRisk(
			"Flux upgrades instead of installing, so these install hooks do not run: " +
				strings.Join(skippedHooks, ", ") + ".",
		)
	}
}

func buildQuarantine(b *builder) {
	records := slices.Clone(b.Release.Records)
	if newest := b.Release.GetNewestRecord(); newest == nil || newest.IsCorrupt() ||
		newest.Status() != model.Uninstalled {
		records = slices.DeleteFunc(records, func(record model.Record) bool { return !record.IsCorrupt() })
	}
	if len(records) == 0 {
		b.Refusal = "No record is corrupt, and the release is not uninstalled."
		return
	}
	deletesNewest := records[0].Secret == b.Release.GetNewestRecord().Secret
	// The newest record is deleted last, so that an interrupted plan leaves the same finding.
	slices.Reverse(records)
	for _, record := range records {
		b.addSteps(CopyRecord{Record: record})
	}
	for _, record := range records {
		b.addSteps(DeleteRecord{Record: record})
	}
	if deletesNewest {
		b.guardRunningOperation("Its record would vanish under it.")
	}
	b.setUpdatedRecords(slices.DeleteFunc(slices.Clone(b.Release.Records), func(candidate model.Record) bool {
		return slices.ContainsFunc(
			records,
			func(deleted model.Record) bool { return deleted.Secret == candidate.Secret },
		)
	}))
	switch {
	case b.hr == nil || !deletesNewest:
		b.PredictedBehavior = "The release itself does not change."
	case b.hr.Spec.Suspend:
		b.PredictedBehavior = "It stays suspended. Once resumed, Flux " +
			b.predictOperations(flux.Request{Resume: true}).DescribeFirstOp() + "."
	case len(b.updatedRelease.Records) == 0:
		b.addResetSteps()
		b.PredictedBehavior = "Its install hooks run."
	default:
		b.addResetSteps()
		b.addRisk("Objects that only the corrupt revision made stay in the cluster, owned by no revision.")
	}
}

package plan

import (
	"reflect"
	"slices"
	"strings"

	"hrtop/model"
)

// CheckFreshPlan returns a StalePlanError unless fresh, the plan for the same request on uncached reads, has the same
// writes as p and adds no guard and no revert to those that the user confirmed.
func (p *Plan) CheckFreshPlan(fresh *Plan) error {
	newError := func(detail string) error { return &StalePlanError{Change: "the release has changed", Detail: detail} }
	for _, step := range p.Steps {
		if backup, ok := step.(CopyRecord); ok {
			current := fresh.Release.FindRevision(backup.Record.Revision)
			if current == nil || current.ResourceVersion != backup.Record.ResourceVersion {
				return NewRecordChangedError(backup.Record)
			}
		}
	}
	if !fresh.IsRunnable() {
		return newError(fresh.Refusal + fresh.NoOpReason)
	}
	if guard, found := p.FindNewGuard(fresh); found {
		return newError(guard.String())
	}
	confirmedWrites := normalizeSteps(p.Steps)
	freshWrites := normalizeSteps(fresh.Steps)
	if !reflect.DeepEqual(filterRepairs(confirmedWrites), filterRepairs(freshWrites)) {
		return &StalePlanError{Change: "the object to repair has changed"}
	}
	if !isSubset(fresh.reverts, p.reverts) {
		return newError(strings.Join(fresh.RevertedChanges, " "))
	}
	if !reflect.DeepEqual(confirmedWrites, freshWrites) {
		return newError("It needs other steps.")
	}
	return nil
}

// NewRecordChangedError returns the StalePlanError for a Secret that differs from plannedRecord.
func NewRecordChangedError(plannedRecord model.Record) error {
	return &StalePlanError{Change: "the record of " + formatRevision(&plannedRecord) + " has changed"}
}

// FindNewGuard returns a guard of fresh that p lacks, or that affects an object which p's guard does not list.
func (p *Plan) FindNewGuard(fresh *Plan) (guard Guard, found bool) {
	for _, guard := range fresh.Guards {
		i := slices.IndexFunc(p.Guards, func(acceptedGuard Guard) bool {
			return acceptedGuard.Override == guard.Override
		})
		if i < 0 || !isSubset(guard.AffectedObjects, p.Guards[i].AffectedObjects) {
			return guard, true
		}
	}
	return Guard{}, false
}

// normalizeSteps clears the cached state and the display text in steps, so that equal writes compare equal.
// A step type without a case is compared in full.
func normalizeSteps(steps []Step) (normalizedSteps []Step) {
	for _, step := range steps {
		switch typedStep := step.(type) {
		case AwaitSuspendAcknowledged:
			continue // Make omits this step once the controller has acknowledged the suspension.
		case FetchSource:
			typedStep.Link = model.SourceLink{Ref: typedStep.Link.Ref, Role: typedStep.Link.Role}
			step = typedStep
		case ApplyKustomization:
			typedStep.Kustomization = &model.ParentKustomization{Key: typedStep.Kustomization.Key}
			step = typedStep
		case MarkFailed:
			step = MarkFailed{normalizeRecord(typedStep.Record)}
		case CopyRecord:
			step = CopyRecord{normalizeRecord(typedStep.Record)}
		case DeleteRecord:
			step = DeleteRecord{normalizeRecord(typedStep.Record)}
		case RewriteRecord:
			typedStep.Repair.Effect = ""
			step = RewriteRecord{normalizeRecord(typedStep.Record), typedStep.Repair}
		case RepairObject:
			typedStep.Effect = ""
			step = typedStep
		}
		normalizedSteps = append(normalizedSteps, step)
	}
	return normalizedSteps
}

// normalizeRecord keeps the fields that identify one version of a record's Secret.
func normalizeRecord(record model.Record) model.Record {
	return model.Record{Revision: record.Revision, UID: record.UID, ResourceVersion: record.ResourceVersion}
}

func filterRepairs(steps []Step) (repairs []RepairObject) {
	for _, step := range steps {
		if repairStep, ok := step.(RepairObject); ok {
			repairs = append(repairs, repairStep)
		}
	}
	return repairs
}

func isSubset[T comparable](subset, superset []T) bool {
	return !slices.ContainsFunc(subset, func(item T) bool { return !slices.Contains(superset, item) })
}

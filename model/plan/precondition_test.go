package plan_test

import (
	"errors"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/plan"
)

// isFresh reports whether err is nil. Any other err must be a StalePlanError, which callers detect by type.
func isFresh(t *testing.T, err error) bool {
	t.Helper()
	if changed := new(plan.StalePlanError); err != nil && (!errors.As(err, &changed) || changed.Change == "") {
		t.Errorf("err = %v, expected a StalePlanError with a description", err)
	}
	return err == nil
}

func TestCheckHelmRelease_AllowsOnlyStatusChanges(t *testing.T) {
	p := planAction(newHealthyFixture(), model.Reconcile)
	for name, test := range map[string]struct {
		fresh         *releaseFixture
		generation    int64
		expectedFresh bool
	}{
		"a new status":         {newHealthyFixture().WithRunningAction("upgrade", 0), 1, true},
		"someone's edit":       {newHealthyFixture().WithSuspend(false), 1, false},
		"the plan's own write": {newHealthyFixture().WithSuspend(false), 2, true},
		"deleted":              {newHealthyFixture().With(markTerminating), 1, false},
		"created again": {
			newHealthyFixture().With(func(s *releaseFixture) { s.HelmRelease.Meta.UID = "other" }), 1, false,
		},
	} {
		if err := p.CheckHelmRelease(test.fresh.HelmRelease, test.generation); isFresh(t, err) != test.expectedFresh {
			t.Errorf("%s: err = %v", name, err)
		}
	}
}

func TestCheckRecords_RejectsExternalWrites(t *testing.T) {
	newRecord := func(revision int, status model.Status, writer string) *model.Record {
		records := newLockedFixture().WithRecord(revision, status, writer, 0).Records
		return &records[len(records)-1]
	}
	recreatedRecord := newRecord(2, model.PendingUpgrade, "Helm")
	recreatedRecord.UID = "other"
	request := planAction(newLockedFixture(), model.Reconcile)
	unlock := planAction(newLockedFixture(), model.Unlock)
	for name, test := range map[string]struct {
		fresh *model.Record
		// expected holds whether a reconcile may start, an unlock may start, and a later step may run.
		expected [3]bool
	}{
		"unchanged":           {newRecord(2, model.PendingUpgrade, "Helm"), [3]bool{true, true, true}},
		"all deleted":         {nil, [3]bool{false, false, true}},
		"created again":       {recreatedRecord, [3]bool{false, false, false}},
		"Helm finished":       {newRecord(2, model.Deployed, "Helm"), [3]bool{false, false, false}},
		"Helm began another":  {newRecord(3, model.PendingUpgrade, "Helm"), [3]bool{false, false, false}},
		"Flux began another":  {newRecord(3, model.PendingUpgrade, model.WriterFlux), [3]bool{true, false, true}},
		"Flux failed":         {newRecord(3, model.Failed, model.WriterFlux), [3]bool{false, false, true}},
		"the newest has gone": {newRecord(1, model.Deployed, model.WriterFlux), [3]bool{false, false, true}},
		"hrtop unlocked it":   {newRecord(2, model.Failed, model.WriterHrtop), [3]bool{false, false, true}},
	} {
		actual := [3]bool{
			isFresh(t, request.CheckRecords(test.fresh)),
			isFresh(t, unlock.CheckRecords(test.fresh)),
			isFresh(t, unlock.CheckNoExternalWrite(test.fresh)),
		}
		if actual != test.expected {
			t.Errorf("%s: actual %v, expected %v", name, actual, test.expected)
		}
	}
	if err := planAction(newHealthyFixture().With(deleteRecords), model.Reconcile).CheckRecords(nil); err != nil {
		t.Errorf("CheckRecords without records = %v", err)
	}
	if !request.NeedsRecords() || planAction(newLockedFixture(), model.Suspend).NeedsRecords() {
		t.Error("NeedsRecords must be true for a reconcile and false for a suspend")
	}
}

func TestCheckFreshPlan_RejectsChangedWrites(t *testing.T) {
	deployedV2 := func() *releaseFixture {
		return newHealthyFixture().WithRecord(2, model.Deployed, model.WriterFlux, time.Hour).
			WithSnapshot(2, model.Deployed)
	}
	rewriteRecord := func(s *releaseFixture) { s.Records[1].ResourceVersion = "later" }
	for name, test := range map[string]struct {
		action           model.Action
		displayed, fresh *releaseFixture
		expectedFresh    bool
	}{
		"the same lock": {model.Unlock, newLockedFixture(), newLockedFixture(), true},
		"a later lock": {
			model.Unlock, newLockedFixture(),
			newLockedFixture().WithRecord(3, model.PendingUpgrade, "Helm", 24*time.Hour),
			false,
		},
		"suspended since": {model.Unlock, newLockedFixture(), newLockedFixture().WithSuspend(true), false},
		"the same corrupt record": {
			model.QuarantineRecord, deployedV2().With(corruptNewestRecord), deployedV2().With(corruptNewestRecord),
			true,
		},
		"the record to copy changed": {
			model.QuarantineRecord, deployedV2().With(corruptNewestRecord),
			deployedV2().With(corruptNewestRecord).With(rewriteRecord), false,
		},
		"the wait is over": {
			model.RollBack, deployedV2().WithSuspend(false), deployedV2().WithSuspend(true), true,
		},
		"the same sources": {model.WithSource, newHealthyFixture(), newHealthyFixture(), true},
		"a change by hand to be lost": {
			model.Force, newHealthyFixture(), newHealthyFixture().WithRecord(2, model.Deployed, "Helm", time.Hour),
			false,
		},
	} {
		err := planAction(test.displayed, test.action).CheckFreshPlan(planAction(test.fresh, test.action))
		if isFresh(t, err) != test.expectedFresh {
			t.Errorf("%s: err = %v", name, err)
		}
	}
}

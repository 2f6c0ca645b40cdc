package diagnose_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/modeltest"
)

func newFluxUpgrade(age time.Duration) *modeltest.Fixture {
	return modeltest.NewHealthyFixture("api").WithRunningAction("upgrade", age).
		WithRecord(2, model.PendingUpgrade, model.WriterFlux, age)
}

// setOneMinuteTimeout sets a timeout of one minute in the spec and in the message of the running action.
func setOneMinuteTimeout(s *modeltest.Fixture) {
	const limit model.Duration = "1m"
	s.HelmRelease.Spec.Timeout = limit
	for i, condition := range s.HelmRelease.Status.Conditions {
		s.HelmRelease.Status.Conditions[i].Message = strings.Replace(condition.Message, "5m0s", string(limit), 1)
	}
}

func newHelmUpgrade(age time.Duration) *modeltest.Fixture {
	return modeltest.NewHealthyFixture("api").WithRecord(2, model.PendingUpgrade, "Helm", age)
}

func withLeader(namespace string, holdDuration time.Duration) func(*modeltest.Fixture) {
	return withSkewedLeader(namespace, holdDuration, 0, 0)
}

// withSkewedLeader adds a Lease acquired at Now minus holdDuration and renewed at Now minus renewalAge. The
// controller's clock is clockSkew ahead of the API server's.
func withSkewedLeader(namespace string, holdDuration, renewalAge, clockSkew time.Duration) func(*modeltest.Fixture) {
	var entry model.ManagedFields
	if err := json.Unmarshal([]byte(`{"fieldsV1": {"f:spec": {"f:renewTime": {}}}}`), &entry); err != nil {
		panic(err)
	}
	entry.Time = modeltest.Now.Add(-renewalAge)
	lease := &model.ControllerLease{
		Meta: model.Meta{
			Namespace: namespace, Name: model.LeaderLeaseName, ManagedFields: []model.ManagedFields{entry},
		},
	}
	lease.Spec.AcquireTime, lease.Spec.RenewTime = modeltest.Now.Add(clockSkew-holdDuration), entry.Time.Add(clockSkew)
	return func(s *modeltest.Fixture) {
		s.RelatedObjects = append(s.RelatedObjects, diagnose.Object{Leader: lease})
	}
}

func withTimeout(limit model.Duration) func(*modeltest.Fixture) {
	return func(s *modeltest.Fixture) { s.HelmRelease.Spec.Timeout = limit }
}

func withHooks(count int, event string) func(*modeltest.Fixture) {
	return func(s *modeltest.Fixture) {
		s.Records[1].Summary.Hooks = slices.Repeat([]model.Hook{{Events: []string{event}}}, count)
	}
}

func TestEvaluateOperation_DistinguishesRunningFromAbandoned(t *testing.T) {
	const minute = time.Minute
	for name, c := range map[string]struct {
		fixture *modeltest.Fixture
		// reason is a substring of the evidence that the writer has stopped, or "" if it may be running.
		reason string
	}{
		"Flux at work": {newFluxUpgrade(minute), ""},
		"the status has moved on": {
			modeltest.NewHealthyFixture("api").WithRecord(2, model.PendingUpgrade, model.WriterFlux, minute),
			"no longer says",
		},
		"suspended, not yet acknowledged": {newFluxUpgrade(minute).WithSuspend(false), ""},
		"suspended and acknowledged":      {newFluxUpgrade(minute).WithSuspend(true), "acknowledged the suspension"},
		"the same leader":                 {newFluxUpgrade(minute).With(withLeader("flux-system", time.Hour)), ""},
		"a new leader": {
			newFluxUpgrade(2 * minute).With(withLeader("flux-system", minute)), "Lease",
		},
		"a new leader, one of two": {
			newFluxUpgrade(2 * minute).With(withLeader("a", minute)).With(withLeader("b", minute)), "",
		},
		"Flux within three timeouts":  {newFluxUpgrade(3 * minute).With(setOneMinuteTimeout), ""},
		"Flux past them and a minute": {newFluxUpgrade(4 * minute).With(setOneMinuteTimeout), "the 4m"},
		"each hook has its own timeout": {
			newFluxUpgrade(6 * minute).With(setOneMinuteTimeout).With(withHooks(5, "pre-upgrade")), "",
		},
		"past every hook's timeout": {
			newFluxUpgrade(7 * minute).With(setOneMinuteTimeout).With(withHooks(5, "pre-upgrade")), "the 7m",
		},
		"other operations' hooks": {
			newFluxUpgrade(6 * minute).With(setOneMinuteTimeout).With(withHooks(5, "pre-install")), "the 4m",
		},
		"the timeout was lowered since": {newFluxUpgrade(10 * minute).With(withTimeout("1s")), ""},
		"a leader whose clock is ahead": {
			newFluxUpgrade(3 * time.Second).With(withSkewedLeader("flux-system", 20*time.Second, 0, minute)), "",
		},
		"a leader whose clock is behind": {
			newFluxUpgrade(3 * time.Second).With(withSkewedLeader("flux-system", time.Hour, 0, -time.Hour)), "",
		},
		"Helm gets five minutes at least": {newHelmUpgrade(15 * minute).With(withTimeout("1m")), ""},
		"Helm past three of them":         {newHelmUpgrade(16 * minute), "the 16m"},
		"Helm gets a longer timeout too":  {newHelmUpgrade(time.Hour).With(withTimeout("30m")), ""},
		"a suspension does not stop Helm": {newHelmUpgrade(minute).WithSuspend(true), ""},
		"a new leader does not stop Helm": {newHelmUpgrade(2 * minute).With(withLeader("flux-system", minute)), ""},
		"hooks unknown before the read": {
			newHelmUpgrade(time.Hour).With(func(s *modeltest.Fixture) { s.Records[1].Summary = nil }), "",
		},
		"a new leader of some other shard": {
			newFluxUpgrade(2 * minute).With(withLeader("flux-system", minute)).With(setShardLabel), "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			verdict, code := model.Abandoned, model.Locked
			if strings.HasPrefix(c.reason, "the ") {
				verdict = model.Overdue
			}
			if c.reason == "" {
				verdict, code = model.MayBeRunning, model.InProgress
			}
			release := c.fixture.DiagnoseRelease()
			actual := release.Operation
			if actual.State != verdict || !strings.Contains(actual.Reason, c.reason) ||
				release.Findings[0].Code != code {
				t.Errorf("operation = %+v, code = %s, expected code %s with reason %q",
					actual, release.Findings[0].Code, code, c.reason)
			}
		})
	}
}

func setShardLabel(s *modeltest.Fixture) {
	s.HelmRelease.Meta.Labels = map[string]string{"sharding.fluxcd.io/key": "second"}
}

func TestDiagnose_DetectsLockWithoutEvent(t *testing.T) {
	fixture := newHelmUpgrade(15*time.Minute + 50*time.Second)
	cache := modeltest.NewListedCache(fixture.ListObjects())
	cache.DiagnoseReleases(modeltest.Now)
	for cache.GetRelease(fixture.ID()).GetFinding(model.Locked) == nil {
		next := cache.GetNextCheckTime()
		if next.IsZero() || next.After(modeltest.Now.Add(10*time.Second+diagnose.GracePeriod)) {
			t.Fatalf("no locked finding, and the next check time is %v", next)
		}
		cache.DiagnoseReleases(next)
	}
}

func TestDiagnose_DetectsLeaseExpiryWithoutEvent(t *testing.T) {
	fixture := newFluxUpgrade(time.Minute).With(withSkewedLeader("flux-system", time.Hour, 30*time.Second, 0))
	cache := modeltest.NewListedCache(fixture.ListObjects())
	cache.DiagnoseReleases(modeltest.Now)
	if cache.GetRelease(fixture.ID()).Findings[0].Code != model.InProgress {
		t.Fatalf("findings before expiry = %+v, expected in-progress", cache.GetRelease(fixture.ID()).Findings)
	}
	findings := diagnoseUntilStable(cache, cache.GetNextCheckTime())[fixture.ID()]
	if len(findings) != 2 || findings[0].Code != model.ControllerDown || findings[0].Cause.Kind != model.KindLease ||
		findings[1].Code != model.Locked {
		t.Errorf("findings after expiry = %+v, expected controller-down and locked", findings)
	}
}

func TestDetectOutage_UsesDeploymentAndLease(t *testing.T) {
	newFixture := func() *modeltest.Fixture { return modeltest.NewHealthyFixture("api") }
	expired, live := withSkewedLeader("flux-system", 2*time.Hour, time.Hour, 0), withLeader("flux-system", time.Hour)
	for name, c := range map[string]struct {
		fixture *modeltest.Fixture
		isDown  bool
	}{
		"no Lease and no Deployment": {newFixture(), false},
		"scaled to zero":             {newFixture().WithController(model.Controller{ScaledToZero: true}), true},
		"unavailable, but the Lease is held": {
			newFixture().WithController(model.Controller{Unavailable: true}).With(live), false,
		},
		"another shard is down": {
			newFixture().WithController(model.Controller{ScaledToZero: true, Selector: model.ShardLabel + "=b"}), false,
		},
		"an expired Lease": {newFixture().With(expired), true},
		"conditions written since": {
			newFixture().With(expired).WithCondition(model.Ready, "True", "UpgradeSucceeded", "", time.Minute), false,
		},
	} {
		if actual := c.fixture.DiagnoseRelease().GetFinding(model.ControllerDown) != nil; actual != c.isDown {
			t.Errorf("%s: controller-down = %t, expected %t", name, actual, c.isDown)
		}
	}
}

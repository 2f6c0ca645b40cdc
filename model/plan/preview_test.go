package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/modeltest"
	"hrtop/model/plan"
	"hrtop/model/proptest"
)

var (
	claim     = newObject("PersistentVolumeClaim", "data").Ref
	claimLoss = model.Impact{Deletions: []model.Deletion{{Ref: claim, DataDescription: "its volume"}}}
)

func guardsClaim(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Guards, func(guard plan.Guard) bool {
		return guard.Override == plan.AllowUninstall && slices.Contains(guard.AffectedObjects, claim)
	})
}

func withUpgradeRetries(s *releaseFixture) *releaseFixture {
	s.HelmRelease.Spec.Upgrade.Remediation.Retries = 1
	return s
}

func withVersionRange(s *releaseFixture) *releaseFixture {
	s.HelmRelease.Spec.Chart.Spec.Version = "1.x"
	for _, other := range s.RelatedObjects {
		if other.Source != nil && other.Source.Kind == model.KindHelmChart {
			other.Source.Spec.Version = "1.x"
		}
	}
	return s
}

func TestMake_GuardsDataOfRunningManualUpgrade(t *testing.T) {
	for name, test := range map[string]struct {
		age               time.Duration
		impact            model.Impact
		isGuarded, mayRun bool
	}{
		"running, adds a claim": {time.Minute, claimLoss, true, true},
		"running, adds no data": {time.Minute, model.Impact{}, false, true},
		"dead, adds a claim":    {2 * plan.StaleOperationAge, claimLoss, false, false},
	} {
		release := newHealthyFixture().WithRecord(2, model.PendingUpgrade, "Helm", test.age).DiagnoseRelease()
		cluster := fakeCluster{
			revisions:   map[int]plan.Objects{2: newCompleteObjects(configMap, newObject("Service", "api"))},
			transitions: map[plan.Transition]model.Impact{{From: 2, To: 1}: test.impact},
		}
		p := makePlan(plan.Request{Action: model.Reconcile}, planInput{release: release, cluster: cluster})
		hasRisk := strings.Contains(strings.Join(p.Risks, " "), "If v2 finishes first, Flux deletes them instead.")
		if guardsClaim(p) != test.isGuarded || hasRisk != test.mayRun {
			t.Errorf("%s: guards = %v, risks = %q", name, p.Guards, p.Risks)
		}
	}
}

func TestMake_GuardsDataLoss(t *testing.T) {
	claimLossPreview := &changeset.Preview{Rendered: true, Impact: claimLoss}
	claimRetainedPreview := &changeset.Preview{
		Rendered: true, Impact: model.Impact{RetainedObjects: []model.Ref{claim}},
	}
	claimAdoptedPreview := &changeset.Preview{Rendered: true, From: changeset.Side{Revision: 1}, Remediation: claimLoss}
	unrenderedPreview := &changeset.Preview{UnknownReasons: []string{"the chart is not in the cluster"}}
	upgradeLoss := map[plan.Transition]model.Impact{{From: 1, To: 1, Operation: "upgrade"}: claimLoss}
	rollbackLoss := map[plan.Transition]model.Impact{{From: 1, To: 1, Operation: "rollback"}: claimLoss}
	newPinnedFixture := func() *releaseFixture {
		return newHealthyFixture().WithChartVersion("2.0.0").WithSuspend(true)
	}
	for name, test := range map[string]struct {
		fixture            *releaseFixture
		action             model.Action
		cluster            fakeCluster
		displayed, guarded bool
	}{
		"forced upgrade":       {newHealthyFixture(), model.Force, fakeCluster{preview: claimLossPreview}, true, true},
		"resume that upgrades": {newPinnedFixture(), model.Resume, fakeCluster{preview: claimLossPreview}, true, true},
		"rollback": {
			newHealthyFixture().WithRecord(2, model.Failed, model.WriterFlux, 0), model.RollBack,
			fakeCluster{preview: claimLossPreview}, true, true,
		},
		"kept claim": {
			newHealthyFixture(), model.Force, fakeCluster{preview: claimRetainedPreview, worstCaseImpact: claimLoss},
			true, false,
		},
		"no rendering, no data": {
			newPinnedFixture(), model.Resume, fakeCluster{preview: unrenderedPreview}, true, false,
		},
		"no rendering, with data": {
			newPinnedFixture(), model.Resume,
			fakeCluster{preview: unrenderedPreview, worstCaseImpact: claimLoss, isDeterministic: true}, true, true,
		},
		"no rendering, with lookup": {
			newHealthyFixture(), model.Force, fakeCluster{preview: unrenderedPreview, worstCaseImpact: claimLoss}, true,
			true,
		},
		"no rendering, same manifest": {
			newHealthyFixture(), model.Force,
			fakeCluster{preview: unrenderedPreview, worstCaseImpact: claimLoss, isDeterministic: true}, true, false,
		},
		"adoption with remediation": {
			withUpgradeRetries(newHealthyFixture()), model.Force, fakeCluster{preview: claimAdoptedPreview}, true, true,
		},
		"adoption without remediation": {
			newHealthyFixture(), model.Force, fakeCluster{preview: claimAdoptedPreview}, true, false,
		},
		"rollback hook": {
			withUpgradeRetries(newHealthyFixture()), model.Force,
			fakeCluster{preview: claimRetainedPreview, transitions: rollbackLoss}, true, true,
		},
		"hook of an upgrade that a fetch may start": {
			withVersionRange(newHealthyFixture()), model.WithSource,
			fakeCluster{transitions: upgradeLoss},
			false, true,
		},
		"nothing to upgrade": {
			newHealthyFixture(), model.Reconcile, fakeCluster{preview: claimLossPreview, worstCaseImpact: claimLoss},
			false, false,
		},
		"suspension": {
			newHealthyFixture().WithChartVersion("2.0.0"), model.Suspend, fakeCluster{preview: claimLossPreview}, false,
			false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			facts := planInput{release: test.fixture.DiagnoseRelease(), cluster: test.cluster}
			p := makePlan(plan.Request{Action: test.action, Revision: 1}, facts)
			if (p.Preview != nil) != test.displayed || guardsClaim(p) != test.guarded {
				t.Errorf("preview = %v, guards = %v", p.Preview, p.Guards)
			}
		})
	}
}

func TestMake_GuardsIncompleteAnalysis(t *testing.T) {
	preview := &changeset.Preview{Rendered: true, Impact: model.Impact{ReadErrors: []string{"claims cannot be read"}}}
	p := makePlan(
		plan.Request{Action: model.Force},
		planInput{release: newHealthyFixture().DiagnoseRelease(), cluster: fakeCluster{preview: preview}},
	)
	if len(p.Guards) != 1 || !strings.Contains(p.Guards[0].Risk, "claims cannot be read") {
		t.Errorf("guards = %v", p.Guards)
	}
}

func TestMake_NeverUpgradesUnrenderedDataWithoutGuard(t *testing.T) {
	upgradeCount := 0
	proptest.Check(t, func(t *rapid.T) {
		release := drawRelease(t, func(s *modeltest.Fixture) { s.WithChartVersion("2.0.0") })
		facts := planInput{
			release: release, cluster: fakeCluster{preview: &changeset.Preview{}, worstCaseImpact: claimLoss},
		}
		for _, action := range actions {
			p := makePlan(plan.Request{Action: action, Unattended: rapid.Bool().Draw(t, "unattended")}, facts)
			if !p.IsRunnable() || !p.TriggersReconcile() || !p.Prediction.MayRelease() {
				continue
			}
			upgradeCount++
			if !guardsClaim(p) {
				t.Fatalf("%s: guards = %v, expected one for the claim", action, p.Guards)
			}
		}
	})
	if upgradeCount == 0 {
		t.Error("no generated plan predicts an upgrade")
	}
}

func TestWithDeletions_NamesEveryObjectAndQualifiesDataLoss(t *testing.T) {
	service := model.Deletion{Ref: newObject("Service", "api").Ref}
	success := plan.Outcome{Result: plan.Succeeded, Text: "Ready."}
	if outcome := success.WithDeletions(plan.Deletions{}); outcome != success {
		t.Errorf("outcome without deletions = %+v", outcome)
	}
	if outcome := success.WithDeletions(plan.Deletions{Deleted: []model.Deletion{service}}); outcome.Partial {
		t.Errorf("outcome = %+v, expected Partial = false for a Service", outcome)
	}
	outcome := success.WithDeletions(plan.Deletions{Deleted: []model.Deletion{service}, Pending: claimLoss.Deletions})
	if !outcome.Partial ||
		outcome.Text != "Ready. Deleted: Service shop/api. Being deleted: PersistentVolumeClaim shop/data." {
		t.Errorf("unexpected result %+v", outcome)
	}
}

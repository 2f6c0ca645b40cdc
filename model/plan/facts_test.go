package plan_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/model/proptest"
)

func TestMake_RequiresNoFactsForSuspend(t *testing.T) {
	facts := &plan.Facts{Release: newHealthyFixture().WithChartVersion("2.0.0").DiagnoseRelease()}
	if p, missing := plan.Make(plan.Request{Action: model.Suspend}, facts); missing != nil || !p.IsRunnable() {
		t.Errorf("plan = %+v, missing = %T, expected a runnable plan", p, missing)
	}
}

func TestMake_NeverPlansWithMissingOrFailedFact(t *testing.T) {
	queryCount := 0
	proptest.Check(t, func(t *rapid.T) {
		mutations := []func(*releaseFixture){enableInstallRetries, enableUpgradeRetries, setUninstallStrategy}
		release := drawRelease(t, rapid.SampledFrom(mutations).Draw(t, "spec"))
		request := plan.Request{Action: rapid.SampledFrom(actions).Draw(t, "action"), Revision: 1}
		var collectedQueries []plan.Requirement
		for {
			facts := &plan.Facts{Release: release}
			for _, query := range collectedQueries {
				fakeCluster{}.collectFact(facts, query)
			}
			p, missing := plan.Make(request, facts)
			if missing == nil {
				return
			}
			if p != nil {
				t.Fatalf("Make returned a plan without the result of %T", missing)
			}
			queryCount++
			facts.SetError(missing, errors.New("connection reset"))
			p, _ = plan.Make(request, facts)
			if p == nil || len(p.Steps) > 0 || !strings.Contains(p.Refusal, "cannot be read: connection reset") {
				t.Fatalf("plan after a failed %T = %+v, expected a refusal", missing, p)
			}
			collectedQueries = append(collectedQueries, missing)
		}
	})
	if queryCount == 0 {
		t.Error("queryCount = 0, expected plans that require facts")
	}
}

func TestMake_DoesNotModifyFacts(t *testing.T) {
	release := newGitFixture().DiagnoseRelease()
	objects := []model.Ref{{Kind: model.KindHelmRelease, Key: release.ID.Key}, configMap.Ref}
	others := []model.Key{release.ParentKustomizations[0].Key, {Namespace: "shop", Name: "infra"}}
	cluster := fakeCluster{
		applyScope: plan.ApplyScope{Objects: slices.Clone(objects), SiblingKustomizations: slices.Clone(others)},
	}
	makePlan(plan.Request{Action: model.WithSource}, planInput{release: release, cluster: cluster})
	if !slices.Equal(cluster.applyScope.Objects, objects) ||
		!slices.Equal(cluster.applyScope.SiblingKustomizations, others) {
		t.Errorf("query result = %+v, expected %v and %v", cluster.applyScope, objects, others)
	}
}

package plan_test

import (
	"fmt"

	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/flux"
	"hrtop/model/plan"
)

// fakeCluster holds the results of queries. By default, every revision has one live ConfigMap.
type fakeCluster struct {
	evidence                    flux.Evidence
	conflicts                   []model.Key
	revisions                   map[int]plan.Objects
	inventory, adoptableObjects plan.Objects
	nameCollisions              []model.Object
	isListFailing               bool
	rollback                    plan.RollbackFacts
	deniedObjects               []model.Ref
	applyScope                  plan.ApplyScope
	analysis                    model.FailureAnalysis
	dryRun                      plan.DryRunResult
	preview                     *changeset.Preview
	transitions                 map[plan.Transition]model.Impact
	dependents, worstCaseImpact model.Impact
	isDeterministic             bool
}

func newPlanInput(release *model.Release) planInput {
	return planInput{release: release}
}

func newObject(kind, name string) model.Object {
	return model.Object{Kind: kind, Namespace: "shop", Name: name, Health: model.Healthy}
}

func newCompleteObjects(objects ...model.Object) plan.Objects {
	return plan.Objects{Items: objects, IsComplete: true}
}

var configMap = newObject("ConfigMap", "api")

// planInput is a release and the query results for it.
type planInput struct {
	release *model.Release
	cluster fakeCluster
}

// makePlan calls plan.Make until no fact is missing.
func makePlan(request plan.Request, input planInput) *plan.Plan {
	facts := &plan.Facts{Release: input.release}
	for {
		p, missing := plan.Make(request, facts)
		if missing == nil {
			return p
		}
		input.cluster.collectFact(facts, missing)
	}
}

func (s fakeCluster) collectFact(facts *plan.Facts, requirement plan.Requirement) {
	switch query := requirement.(type) {
	case plan.EvidenceQuery:
		facts.SetResult(query, s.evidence)
	case plan.SharedSourceQuery:
		facts.SetResult(query, nil)
	case plan.ConflictsQuery:
		facts.SetResult(query, s.conflicts)
	case plan.ObjectsQuery:
		objects, isListed := s.revisions[query.Revision]
		if !isListed {
			objects = newCompleteObjects(configMap)
		}
		facts.SetResult(query, objects)
	case plan.InventoryQuery:
		facts.SetResult(query, s.inventory)
	case plan.AdoptableObjectsQuery:
		facts.SetResult(query, s.adoptableObjects)
	case plan.NameCollisionsQuery:
		facts.SetResult(query, plan.Objects{Items: s.nameCollisions, IsComplete: !s.isListFailing})
	case plan.DriftQuery:
		facts.SetResult(query, nil)
	case plan.PatchDeniedQuery:
		facts.SetResult(query, s.deniedObjects)
	case plan.ApplyScopeQuery:
		facts.SetResult(query, s.applyScope)
	case plan.FailureAnalysisQuery:
		facts.SetResult(query, s.analysis)
	case plan.DryRunQuery:
		facts.SetResult(query, s.dryRun)
	case plan.UpgradePreviewQuery:
		facts.SetResult(query, s.preview)
	case plan.RollbackPreviewQuery:
		facts.SetResult(query, s.preview)
	case plan.RollbackQuery:
		s.rollback.HasHelm = true
		facts.SetResult(query, s.rollback)
	case plan.TransitionImpactQuery:
		facts.SetResult(query, s.transitions[query.Transition])
	case plan.UninstallImpactQuery:
		facts.SetResult(query, s.dependents)
	case plan.RepairImpactQuery:
		facts.SetResult(query, s.dependents)
	case plan.UnownedClaimsQuery:
		facts.SetResult(query, model.Impact{})
	case plan.UpgradeEstimateQuery:
		estimate := plan.Estimate{Impact: s.worstCaseImpact}
		if query.HasSameInputs && s.isDeterministic {
			estimate = plan.Estimate{IsExact: true}
		}
		facts.SetResult(query, estimate)
	default:
		panic(fmt.Sprintf("unsupported query type %T", query))
	}
}

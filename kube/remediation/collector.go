package remediation

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"hrtop/kube/clusterset"
	"hrtop/kube/impact"
	"hrtop/kube/preview"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/plan"
	"hrtop/model/record"
)

// planner holds the state that the plans of one batch share.
type planner struct {
	cluster          *clusterset.Cluster
	listHelmReleases releaseLister
	// previewer has no deadline for the whole batch, so that no guard depends on the batch size.
	previewer *preview.Previewer
	// confirmedPlan is the plan that is being revalidated, or nil. Its preview is reused if its inputs are unchanged.
	confirmedPlan *plan.Plan
}

// collector runs the queries of plan.Make for one release.
type collector struct {
	*planner
	ctx      context.Context
	access   *watch.ClusterAccess
	release  *model.Release
	analyzer *impact.Analyzer
	evidence *flux.Evidence
}

// makePlan calls plan.Make repeatedly and runs the query that each call requires, so that no unnecessary query runs.
func (p *planner) makePlan(ctx context.Context, release *model.Release, request plan.Request) *plan.Plan {
	start := time.Now()
	c := &collector{planner: p, ctx: ctx, access: p.cluster.GetAccess(release), release: release}
	c.analyzer = newAnalyzer(c.access.API, release)
	facts := &plan.Facts{Release: release}
	for {
		result, missingRequirement := plan.Make(request, facts)
		if missingRequirement == nil {
			slog.Debug("plan", "release", release.ID, "action", request.Action, "took", time.Since(start),
				"steps", result.Steps, "guards", result.Guards, "unseen", result.UnknownInputs,
				"next", result.PredictedBehavior, "refusal", result.Refusal, "needless", result.NoOpReason)
			return result
		}
		if err := c.collectFact(facts, missingRequirement); err != nil {
			facts.SetError(missingRequirement, err)
		}
	}
}

func (c *collector) collectFact(facts *plan.Facts, requirement plan.Requirement) error {
	switch query := requirement.(type) {
	case plan.EvidenceQuery:
		facts.SetResult(query, c.getEvidence())
	case plan.SharedSourceQuery:
		facts.SetResult(query, c.cluster.ListReleasesWithSameSource(c.ctx, c.release))
	case plan.ConflictsQuery:
		facts.SetResult(query, c.listConflicts())
	case plan.ObjectsQuery:
		facts.SetResult(query, c.listLiveObjects(query.Revision))
	case plan.InventoryQuery:
		facts.SetResult(query, c.listInventoryObjects())
	case plan.AdoptableObjectsQuery:
		facts.SetResult(query, c.listAdoptableObjects())
	case plan.NameCollisionsQuery:
		facts.SetResult(query, c.listNameCollisions())
	case plan.DriftQuery:
		facts.SetResult(query, c.detectDrift())
	case plan.PatchDeniedQuery:
		facts.SetResult(query, c.listUnpatchableRefs(query.Objects))
	case plan.ApplyScopeQuery:
		facts.SetResult(query, c.getApplyScope(query.Kustomization))
	case plan.FailureAnalysisQuery:
		facts.SetResult(query, *c.analyzeFailure())
	case plan.DryRunQuery:
		facts.SetResult(query, c.dryRunRejectedObjects(query.Repairs))
	case plan.UpgradePreviewQuery:
		facts.SetResult(query, c.previewUpgrade(query.DryRun))
	case plan.RollbackPreviewQuery:
		facts.SetResult(query, c.previewRollback(query.Step))
	case plan.RollbackQuery:
		result, err := c.getRollbackFacts(query.Revision)
		if err != nil {
			return err
		}
		facts.SetResult(query, result)
	case plan.TransitionImpactQuery:
		facts.SetResult(query, c.analyzeTransition(query.Transition))
	case plan.UninstallImpactQuery:
		facts.SetResult(query, c.analyzeUninstall(query.Objects))
	case plan.RepairImpactQuery:
		facts.SetResult(query, c.omitRecordingReadErrors(c.analyzeRepair(query.Repair)))
	case plan.UnownedClaimsQuery:
		facts.SetResult(query, c.omitRecordingReadErrors(c.analyzeUnownedClaims()))
	case plan.UpgradeEstimateQuery:
		facts.SetResult(query, c.estimateUpgrade(query.HasSameInputs))
	default:
		return fmt.Errorf("unsupported query type %T", query)
	}
	return nil
}

func (c *collector) getEvidence() flux.Evidence {
	if c.evidence == nil {
		c.evidence = &flux.Evidence{Lookup: c.cluster.LookupHelmRelease}
		if hr := c.release.HelmRelease; len(hr.Spec.ValuesFrom) > 0 {
			desired := c.access.Records.ComposeValues(c.ctx, hr)
			c.evidence.ValuesInvalid = desired.IsInvalid()
			if len(desired.SourceErrors) == 0 {
				c.evidence.ValuesDigest = record.ComputeDigest(desired.Values)
			}
		}
	}
	return *c.evidence
}

package remediation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hrtop/kube/clusterset"
	"hrtop/kube/preview"
	"hrtop/model"
	"hrtop/model/parallel"
	"hrtop/model/plan"
)

// PlanOptions are the parameters of PreparePlans.
type PlanOptions struct {
	// Request applies to every release. An empty Action selects each release's remedy.
	// User defaults to Cluster.GetUser. Unattended is implied if there is more than one release.
	Request plan.Request
	// OnPlanned, if set, is called concurrently, once for each finished plan.
	OnPlanned func()

	// attemptedActions lists the remedies that must not be selected again, by release.
	attemptedActions map[model.ID][]model.Action
}

// PreparePlans returns one plan for each of ids, from the current state, grouped by cluster in the order of the Set.
func (e *Executor) PreparePlans(ctx context.Context, ids []model.ID, options PlanOptions) ([]*plan.Plan, error) {
	for _, id := range ids {
		if e.set.FindCluster(id.Context) == nil {
			return nil, fmt.Errorf("context %q of release %s is not open", id.Context, id)
		}
	}
	options.Request.Unattended = options.Request.Unattended || len(ids) > 1
	clusters := e.set.Clusters()
	plans := make([][]*plan.Plan, len(clusters))
	errs := make([]error, len(clusters))
	parallel.ForEach(len(clusters), len(clusters), func(i int) {
		clusterIDs := slices.DeleteFunc(
			slices.Clone(ids),
			func(id model.ID) bool { return id.Context != clusters[i].Name() },
		)
		if len(clusterIDs) > 0 {
			clusterOptions := options
			if options.Request.User == "" {
				clusterOptions.Request.User = clusters[i].GetUser()
			}
			plans[i], errs[i] = prepareClusterPlans(ctx, clusters[i], clusterIDs, clusterOptions)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return slices.Concat(plans...), nil
}

func prepareClusterPlans(
	ctx context.Context, cluster *clusterset.Cluster, ids []model.ID, options PlanOptions,
) ([]*plan.Plan, error) {
	load, level := cluster.GetReleases, clusterset.DetailNewest
	if options.Request.Action != "" && !plan.NeedsDiagnosis(options.Request) {
		load, level = cluster.LoadReleases, clusterset.DetailFindings
		// Only the payload distinguishes a manual rollback from another manual change.
		defer cluster.RetainDetails(clusterset.DetailNewest, filterManuallyChangedReleases(cluster, ids)...)()
	}
	releases, err := load(ctx, ids, level)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(releases, nil); i >= 0 {
		return nil, fmt.Errorf("release %s no longer exists", ids[i])
	}
	planner := &planner{
		cluster: cluster, listHelmReleases: newReleaseLister(ctx, cluster), previewer: preview.NewPreviewer(cluster),
	}
	plans := make([]*plan.Plan, len(ids))
	parallel.ForEach(len(ids), maxConcurrency, func(i int) {
		if options.OnPlanned != nil {
			defer options.OnPlanned()
		}
		request, refusal := options.Request, ""
		if request.Action == "" {
			request.Remedy = true
			request.Action, refusal = selectRemedy(releases[i], request.Unattended, options.attemptedActions[ids[i]])
		}
		if request.Action == "" {
			plans[i] = plan.NewRefusedPlan(request, releases[i], refusal)
		} else {
			plans[i] = planner.makePlan(ctx, releases[i], request)
		}
	})
	return plans, ctx.Err()
}

// filterManuallyChangedReleases returns the releases of ids whose newest record was not written by Flux.
func filterManuallyChangedReleases(cluster *clusterset.Cluster, ids []model.ID) []model.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool {
		release := cluster.GetCachedRelease(id)
		return release == nil || release.GetNewestRecord() == nil || !release.GetNewestRecord().IsManual()
	})
}

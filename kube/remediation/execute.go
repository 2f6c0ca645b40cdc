package remediation

import (
	"context"
	"iter"
	"sync"
	"time"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/parallel"
	"hrtop/model/plan"
)

// Progress is a status update of one plan. The last update of each plan has an Outcome instead of a Message.
type Progress struct {
	// Index is the position of Plan in the argument of ExecutePlans.
	Index   int
	Plan    *plan.Plan
	Message string
	Outcome *plan.Outcome
}

// ExecutePlans executes confirmed plans, each with its own timeout, while the result is iterated.
// Clusters run sequentially, in the order of plans, and a plan that does not succeed skips all later clusters.
// Within a cluster, plans run concurrently in dependsOn order. Breaking the loop cancels the running plans.
func (e *Executor) ExecutePlans(ctx context.Context, plans []*plan.Plan, timeout time.Duration) iter.Seq[Progress] {
	return func(yield func(Progress) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var mu sync.Mutex
		isIterating, failedContext := true, ""
		for start, end := 0, 0; start < len(plans); start = end {
			contextName := plans[start].Release.ID.Context
			for end < len(plans) && plans[end].Release.ID.Context == contextName {
				end++
			}
			publish := func(progress Progress) {
				mu.Lock()
				defer mu.Unlock()
				progress.Index += start
				progress.Plan = plans[progress.Index]
				if failedContext == "" && progress.Outcome != nil && progress.Outcome.Result != plan.Succeeded {
					failedContext = contextName
				}
				if isIterating && !yield(progress) {
					isIterating = false
					cancel()
				}
			}
			cluster := e.set.FindCluster(contextName)
			var skipReason string
			switch {
			case failedContext != "":
				skipReason = "Not started, since it did not succeed in " + failedContext + "."
			case cluster == nil:
				skipReason = "The plan is for context " + contextName + ", so nothing was changed."
			case !cluster.IsLive():
				skipReason = "This is a recording, so nothing was changed."
			default:
				executeClusterPlans(ctx, cluster, plans[start:end], timeout, publish)
				continue
			}
			for i := range end - start {
				publish(Progress{Index: i, Outcome: &plan.Outcome{Result: plan.Failed, Text: skipReason}})
			}
		}
	}
}

// executeClusterPlans starts each plan once the plans of its dependencies have ended. It calls publish concurrently.
func executeClusterPlans(
	ctx context.Context, cluster *clusterset.Cluster, plans []*plan.Plan, timeout time.Duration, publish func(Progress),
) {
	prerequisites := plan.ComputePrerequisites(plans, func(key model.Key) []model.Key {
		if release := cluster.GetCachedRelease(cluster.BuildID(key)); release != nil {
			return release.HelmRelease.ListDependencies()
		}
		return nil
	})
	done := make([]chan struct{}, len(plans))
	for i := range done {
		done[i] = make(chan struct{})
	}
	semaphore := make(chan struct{}, maxConcurrency)
	listHelmReleases := newReleaseLister(ctx, cluster)
	parallel.ForEach(len(plans), len(plans), func(i int) {
		defer close(done[i])
		reportProgress := func(message string) { publish(Progress{Index: i, Message: message}) }
		for _, prerequisite := range prerequisites[i] {
			reportProgress("Waiting for " + plans[prerequisite].Release.ID.String())
			<-done[prerequisite]
		}
		semaphore <- struct{}{}
		defer func() { <-semaphore }()
		e := &execution{
			Plan: plans[i], cluster: cluster, releaseAPI: cluster.API(),
			storageAPI:     cluster.GetAccess(plans[i].Release).API,
			reportProgress: reportProgress, listHelmReleases: listHelmReleases,
		}
		publish(Progress{Index: i, Outcome: new(e.executePlan(ctx, timeout))})
	})
}

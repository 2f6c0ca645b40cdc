package diagnose

import (
	"fmt"
	"time"

	"hrtop/model"
)

const (
	// idleResponseTimeout applies to an idle controller, which normally responds within a second.
	idleResponseTimeout = 20 * time.Second
	// busyResponseTimeout applies to a controller with a non-empty work queue.
	busyResponseTimeout = 10 * time.Minute
	// defaultWorkers is the default of helm-controller's --concurrent.
	defaultWorkers = 4
	// requeueTimeout covers the 30s requeue interval for dependencies and artifacts.
	requeueTimeout = 90 * time.Second
)

// getResponseDeadline returns the deadline for the controller to respond to a change made at requestTime.
func (c *ruleContext) getResponseDeadline(requestTime time.Time) time.Time {
	// The release's conditions may come from a controller whose selector no longer matches the release.
	shard, ownChangeTime := c.hr.GetShard(), c.hr.Status.Conditions.GetLastTransitionTime()
	// Controller load is inferred from the other releases, so list them once idleResponseTimeout has passed.
	mayBeBusy := !c.now.Before(requestTime.Add(idleResponseTimeout)) &&
		c.cache.requestClusterWideLists(model.KindHelmRelease)
	if mayBeBusy || c.cache.lastActivityByShard[shard].After(model.MaxTime(requestTime, ownChangeTime)) ||
		len(c.cache.runningByShard[shard]) >= defaultWorkers {
		return requestTime.Add(busyResponseTimeout)
	}
	return requestTime.Add(idleResponseTimeout)
}

// describeUnobservedChange describes the change or request that the controller has not observed, or returns "".
func describeUnobservedChange(hr *model.HelmRelease) string {
	observedGeneration := hr.GetObservedGeneration()
	requested := hr.Meta.Annotations.RequestedAt
	switch {
	case hr.IsLegacy() && hr.Spec.Suspend:
		return ""
	case observedGeneration < hr.Meta.Generation && len(hr.Status.Conditions) == 0:
		return "this HelmRelease"
	case observedGeneration < hr.Meta.Generation:
		return "the change to the spec"
	case requested != "" && requested != hr.Status.LastHandledReconcileAt:
		return "the reconcile request"
	default:
		return ""
	}
}

func checkUnobservedChange(c *ruleContext) {
	change := describeUnobservedChange(c.hr)
	if change == "" || c.ActionInProgress {
		return
	}
	requestTime := c.hr.Meta.GetLastRequestTime()
	if len(c.hr.Meta.ManagedFields) == 0 {
		requestTime = model.MaxTime(requestTime, c.hr.Status.Conditions.GetLastTransitionTime())
	}
	if c.isCrossNamespaceSourceMissing() {
		return
	}
	deadline := c.getResponseDeadline(requestTime)
	// Flux writes lastHandledReconcileAt in its final status update, shortly after the action has ended.
	record := c.GetNewestRecord()
	if record != nil && record.Writer == model.WriterFlux && c.hr.GetObservedGeneration() == c.hr.Meta.Generation {
		deadline = model.MaxTime(deadline, record.WriteTime.Add(idleResponseTimeout))
	}
	if !c.checkDeadline(deadline) {
		c.reportWaiting("queued", "Flux has not picked up "+change+" yet.")
		return
	}
	finding := model.Finding{
		Code: model.Unattended, Severity: model.Warning, Label: "unattended", Since: requestTime,
		Summary: fmt.Sprintf("No controller has picked up %s, made %s. Its status is frozen.",
			change, c.formatRelativeTime(requestTime)),
		Evidence: []string{
			fmt.Sprintf("The generation is %d and the observed one %d.",
				c.hr.Meta.Generation, c.hr.Status.ObservedGeneration),
		},
		PredictedBehavior: "Nothing happens to it, and requests go unanswered.",
		Remedy:            model.Remedy{Advice: "Check that helm-controller runs, and that it watches this namespace."},
	}
	source, ok := c.hr.GetTemplateSourceRef()
	if ok && source.Namespace != c.ID.Namespace && c.hr.GetObservedGeneration() < c.hr.Meta.Generation {
		finding.Summary += " Flux is just as silent if it may not use " + source.String() + " from this namespace."
		finding.Remedy.Advice += " Look for --no-cross-namespace-refs among its flags."
	}
	if shard := c.hr.GetShard(); shard != "" {
		finding.Summary = fmt.Sprintf("No controller has picked up %s, made %s. It is labelled for shard %q.",
			change, c.formatRelativeTime(requestTime), shard)
		finding.Remedy = model.Remedy{
			Advice: "Start a controller whose --watch-label-selector matches, or take the label off:",
			Edit:   []string{"metadata:", "  labels:", "    sharding.fluxcd.io/key: " + shard + "  # remove"},
		}
	}
	c.reportAfterGracePeriod(finding)
}

// isOverdue reports whether a release that is not Ready has made no progress for longer than requeueTimeout.
func (c *ruleContext) isOverdue() bool {
	ready := c.hr.GetCondition(model.Ready)
	if !c.hr.GetCondition(model.Reconciling).IsTrue() && !ready.IsFalse() && ready.Type != "" {
		return true
	}
	lastChangeTime := c.getLastChangeTime()
	for _, key := range c.hr.ListDependencies() {
		if dependency := c.cache.helmReleases[key]; dependency != nil {
			lastChangeTime = model.MaxTime(lastChangeTime, dependency.Status.Conditions.GetLastTransitionTime())
		}
	}
	return c.checkDeadline(lastChangeTime.Add(requeueTimeout))
}

// checkNotReady is the fallback rule, which guarantees a finding for every release that is not Ready.
func checkNotReady(c *ruleContext) {
	ready := c.hr.GetCondition(model.Ready)
	if ready.IsTrue() || len(c.raisedCodes) > 0 || c.IsLoading() || (c.IsSuspended() && ready.Type == "") {
		return
	}
	if !c.IsSuspended() && !c.isOverdue() {
		c.reportWaiting("reconciling", "Flux is working on it.")
		return
	}
	finding := model.Finding{
		Code: model.ActionFailed, Severity: model.Warning, Label: "not ready", Since: ready.Since,
		Summary:           "It is not ready, and nothing is running: " + truncateSummary(c.getMaskedMessage(ready)),
		Evidence:          []string{c.describeCondition(ready), c.describeStatus()},
		PredictedBehavior: c.describePredictedBehavior(),
		Remedy:            model.Remedy{Action: c.selectRetryAction(), Advice: "Have Flux look again."},
	}
	record := c.GetNewestRecord()
	switch {
	case c.hr.GetMissingPrerequisite() == model.NeedsChart && !c.IsSuspended():
		finding.Code = model.SourceNotReady
		finding.Label = "source not ready"
		finding.Remedy.Action = model.WithSource
		finding.Summary = "Flux cannot get the chart: " + truncateSummary(c.getMaskedMessage(ready))
	case isWaitingForDependency(c.hr) && !c.IsSuspended():
		finding.Code, finding.Label = model.DependencyBlocked, "waits for a dependency"
		finding.Summary = "Its dependencies look ready, but Flux says: " + truncateSummary(c.getMaskedMessage(ready))
	case record != nil && record.Status() == model.Deployed && !c.HasRevisionMismatch():
		finding.Code, finding.Label = model.StatusStale, "status stale"
		finding.Summary = fmt.Sprintf(
			"Both histories agree that v%d is deployed, but the conditions were never brought up to date.",
			record.Revision,
		)
		finding.PredictedBehavior = "Whatever depends on this release keeps waiting."
		finding.Remedy.Advice = "Have Flux look again; force it if that does not help."
	}
	c.reportAfterGracePeriod(finding)
}

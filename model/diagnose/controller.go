package diagnose

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"hrtop/model"
)

// controller is a Deployment of helm-controller with its selector parsed.
type controller struct {
	*model.Controller
	selector labels.Selector
	lease    string
}

func (oc *ObjectCache) applyController(deployment *model.Controller, present bool) {
	if old := oc.controllers[deployment.Key]; present && old != nil && *old.Controller == *deployment {
		return
	}
	delete(oc.controllers, deployment.Key)
	if present {
		selector, err := labels.Parse(deployment.Selector)
		if err != nil {
			selector = labels.Everything() // An unparsable selector may match any release.
		}
		oc.controllers[deployment.Key] = &controller{deployment, selector, model.BuildLeaseName(deployment.Selector)}
	}
	oc.invalidateAll()
}

func (oc *ObjectCache) applyLease(leader *model.ControllerLease, present bool) {
	key := leader.Meta.Key()
	old := oc.leases[key]
	delete(oc.leases, key)
	if present {
		oc.leases[key] = leader
	}
	// A periodic renewal changes no finding.
	if !present || old == nil || !old.Spec.AcquireTime.Equal(leader.Spec.AcquireTime) {
		oc.invalidateAll()
	}
}

// updateExpiredLeases records which Leases have expired at now. Expiry produces no watch event.
func (oc *ObjectCache) updateExpiredLeases(now time.Time) {
	for key, leader := range oc.leases {
		expiryTime := leader.GetExpiryTime()
		if isExpired := !expiryTime.IsZero() && !now.Before(expiryTime); isExpired != oc.expiredLeases[key] {
			oc.expiredLeases[key] = isExpired
			oc.invalidateAll()
		}
	}
}

// findControllers returns the controller Deployments that select hr, sorted by key.
func (oc *ObjectCache) findControllers(hr *model.HelmRelease) (controllers []*model.Controller) {
	for _, c := range oc.controllers {
		if (!c.OwnNamespaceOnly || c.Namespace == hr.Meta.Namespace) && c.selector.Matches(labels.Set(hr.Meta.Labels)) {
			controllers = append(controllers, c.Controller)
		}
	}
	slices.SortFunc(controllers, func(a, b *model.Controller) int { return a.Compare(b.Key) })
	return controllers
}

// findLeases returns the Leases of the release's controller Deployments, or else the Leases with the conventional
// names.
func (oc *ObjectCache) findLeases(release *model.Release) (leases []*model.ControllerLease) {
	for _, deployment := range release.Controllers {
		name := oc.controllers[deployment.Key].lease
		oc.requestVisibility(model.WatchKey{Kind: model.KindLease, Name: name})
		if leader := oc.leases[model.Key{Namespace: deployment.Namespace, Name: name}]; leader != nil {
			leases = append(leases, leader)
		}
	}
	if len(leases) > 0 {
		return leases
	}
	defaultNames := model.UnshardedLeaseNames
	if shard := release.HelmRelease.GetShard(); shard != "" {
		defaultNames = []string{model.BuildLeaseName(model.ShardLabel + "=" + shard)}
		oc.requestVisibility(model.WatchKey{Kind: model.KindLease, Name: defaultNames[0]})
	}
	for key, leader := range oc.leases {
		if slices.Contains(defaultNames, key.Name) {
			leases = append(leases, leader)
		}
	}
	slices.SortFunc(leases, func(a, b *model.ControllerLease) int { return a.Meta.Key().Compare(b.Meta.Key()) })
	return leases
}

// detectOutage returns the evidence that no controller is running for the release, or nil.
func (c *ruleContext) detectOutage() *model.Outage {
	var outage *model.Outage
	for _, lease := range c.leases {
		// A change of controller flags leaves a stale Lease. In that case conditions are newer than the Lease's expiry.
		if !c.cache.expiredLeases[lease.Meta.Key()] || c.cache.requestClusterWideLists(model.KindHelmRelease) ||
			c.cache.lastActivityByShard[c.hr.GetShard()].After(lease.Spec.RenewTime.Add(lease.GetDuration())) {
			return nil
		}
		ref := model.Ref{Kind: model.KindLease, Key: lease.Meta.Key()}
		outage = &model.Outage{
			Cause: ref, Reason: ref.String() + " has expired", LeaseExpired: true, Since: lease.GetRenewTime(),
		}
	}
	if len(c.Controllers) == 0 ||
		slices.ContainsFunc(c.Controllers, func(d *model.Controller) bool {
			return !d.ScaledToZero && !d.Unavailable
		}) {
		return outage
	}
	deployment := c.Controllers[0]
	ref, reason := model.Ref{Kind: model.KindDeployment, Key: deployment.Key}, " has no available pod"
	if deployment.ScaledToZero {
		reason = " is scaled to zero"
	}
	if outage == nil {
		return &model.Outage{Cause: ref, Reason: ref.String() + reason}
	}
	outage.Cause, outage.Reason = ref, ref.String()+reason+", and its Lease has expired"
	return outage
}

func checkControllerDown(c *ruleContext) {
	if c.Outage == nil || c.IsSuspended() {
		return
	}
	c.reportFinding(model.Finding{
		Code: model.ControllerDown, Severity: model.Critical, Label: "controller down", Since: c.Outage.Since,
		Summary:           "helm-controller is down: " + c.Outage.Reason + ".",
		PredictedBehavior: "The statuses of its releases are frozen, and requests wait until it is back.",
		Remedy: model.Remedy{
			Advice: "Look at its pod and its log in namespace " + c.Outage.Cause.Namespace + ".",
		},
		Cause: c.Outage.Cause,
	})
}

// hasNewLeaderSince reports whether the release's controller acquired its Lease after timestamp, by the API server's
// clock.
func (c *ruleContext) hasNewLeaderSince(timestamp time.Time) bool {
	// With several Leases the release's leader is ambiguous. Both timestamps are truncated to seconds.
	return len(c.leases) == 1 && c.leases[0].GetAcquireTime().After(timestamp.Add(2*time.Second))
}

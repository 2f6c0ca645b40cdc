package diagnose

import (
	"cmp"
	"slices"
	"time"

	"hrtop/model"
	"hrtop/model/flux"
)

const (
	// GracePeriod is the minimum duration of a reported inconsistency, because separate watches deliver events in any
	// order.
	GracePeriod = 2 * time.Second
	// refreshInterval is how often findings are regenerated, because their text contains ages.
	refreshInterval = 30 * time.Second
)

// ruleContext is the input and output of one evaluation of the rules for one release.
type ruleContext struct {
	*model.Release
	hr    *model.HelmRelease
	cache *ObjectCache
	state *releaseState
	now   time.Time
	// leases are the Leases of the release's controller.
	leases []*model.ControllerLease
	// observedState is computed lazily, because only unhealthy releases require it.
	observedState *flux.State

	// raisedCodes lists the reported codes and the codes that are suppressed during GracePeriod.
	raisedCodes     []model.Code
	inconsistencies map[inconsistencyKey]time.Time
	nextCheckTime   time.Time
}

// inconsistencyKey identifies one inconsistency across evaluations.
type inconsistencyKey struct {
	code     model.Code
	revision int
}

func (c *ruleContext) runRules() {
	rules := helmReleaseRules
	switch {
	case c.hr == nil:
		rules = unclaimedRules
	case c.cache.isStatusOmitted(c.hr):
		rules = manifestRules
	case c.hr.Meta.IsTerminating():
		rules = terminatingRules
	}
	if c.hr != nil {
		c.leases = c.cache.findLeases(c.Release)
		c.Outage, c.ConflictingReleases = c.detectOutage(), c.findConflictingReleases()
		c.ActionInProgress = c.isActionInProgress()
	}
	c.Operation = c.evaluateOperation()
	for _, rule := range rules {
		if !c.hasRaisedCode(rule.suppressedBy...) {
			rule.check(c)
		}
	}
	if len(c.Findings) == 0 {
		return
	}
	c.scheduleRecheck(c.now.Truncate(refreshInterval).Add(refreshInterval))
	slices.SortStableFunc(c.Findings, func(a, b model.Finding) int {
		return cmp.Compare(min(b.Severity, model.Warning), min(a.Severity, model.Warning))
	})
}

// reportFinding adds a finding.
func (c *ruleContext) reportFinding(finding model.Finding) {
	c.raisedCodes = append(c.raisedCodes, finding.Code)
	finding.Evidence = slices.DeleteFunc(finding.Evidence, func(line string) bool { return line == "" })
	c.Findings = append(c.Findings, finding)
}

// reportAfterGracePeriod adds finding and returns true if finding has persisted for GracePeriod.
func (c *ruleContext) reportAfterGracePeriod(finding model.Finding) bool {
	key := inconsistencyKey{code: finding.Code}
	if newest := c.GetNewestRecord(); newest != nil {
		key.revision = newest.Revision
	}
	since, known := c.state.firstSeenTimes[key]
	if !known {
		since = c.getLastEventTime()
	}
	if c.inconsistencies == nil {
		c.inconsistencies = map[inconsistencyKey]time.Time{}
	}
	c.inconsistencies[key] = since
	if !c.cache.Static && !c.checkDeadline(since.Add(GracePeriod)) {
		c.raisedCodes = append(c.raisedCodes, finding.Code)
		c.InGracePeriod = true
		return false
	}
	c.reportFinding(finding)
	return true
}

// getLastEventTime returns the time of the release's last watch event. Before the first event it uses the objects'
// timestamps.
func (c *ruleContext) getLastEventTime() time.Time {
	if !c.state.lastEventTime.IsZero() {
		return c.state.lastEventTime
	}
	changeTime := c.getLastChangeTime()
	for _, parent := range c.ParentKustomizations {
		if parent.HasUnappliedRevision() {
			changeTime = model.MaxTime(changeTime, parent.Kustomization.GetReadyCondition().Since)
		}
	}
	// Timestamps are truncated to seconds.
	if upperBound := changeTime.Add(time.Second); upperBound.Before(c.now) {
		return upperBound
	}
	return c.now
}

// getLastChangeTime returns the latest timestamp on the release or on its sources.
func (c *ruleContext) getLastChangeTime() time.Time {
	changeTime := c.GetLastChangeTime()
	for _, link := range c.Chain {
		if link.Source != nil {
			changeTime = model.MaxTime(changeTime, link.Source.Status.Conditions.GetLastTransitionTime())
		}
	}
	return changeTime
}

// checkDeadline reports whether deadline has passed. If not, it schedules an evaluation for the deadline.
func (c *ruleContext) checkDeadline(deadline time.Time) bool {
	if c.now.Before(deadline) {
		c.scheduleRecheck(deadline)
		return false
	}
	return true
}

func (c *ruleContext) scheduleRecheck(checkTime time.Time) {
	if c.nextCheckTime.IsZero() || checkTime.Before(c.nextCheckTime) {
		c.nextCheckTime = checkTime
	}
}

// hasRaisedCode reports whether an earlier rule raised one of codes.
func (c *ruleContext) hasRaisedCode(codes ...model.Code) bool {
	return slices.ContainsFunc(c.raisedCodes, func(code model.Code) bool { return slices.Contains(codes, code) })
}

func (c *ruleContext) formatRelativeTime(timestamp time.Time) string {
	return model.FormatRelativeTime(timestamp, c.now)
}

package diagnose

import (
	"slices"
	"time"

	"hrtop/model"
)

// Changes is the result of one call to Diagnose.
type Changes struct {
	Changed []*model.Release
	Removed []model.ID
}

// DiagnoseReleases evaluates every release that was invalidated or whose scheduled evaluation is due.
func (oc *ObjectCache) DiagnoseReleases(now time.Time) Changes {
	oc.updateExpiredLeases(now)
	if oc.allDirty {
		oc.allDirty = false
		for id := range oc.states {
			oc.invalidateRelease(id, false)
		}
	}
	for id, checkTime := range oc.nextCheckTimes {
		if !checkTime.After(now) {
			oc.invalidateRelease(id, false)
		}
	}
	evaluatedIDs := make(map[model.ID]bool, len(oc.dirty))
	// A changed finding invalidates the release's dependents, so iterate until no release is dirty.
	for len(oc.dirty) > 0 {
		batch := oc.dirty
		oc.dirty = map[model.ID]bool{}
		for id, isEvent := range batch {
			if previous := oc.GetRelease(id); oc.evaluateRelease(id, isEvent, now) != nil || previous != nil {
				evaluatedIDs[id] = true
			}
		}
	}
	var changes Changes
	for id := range evaluatedIDs {
		if release := oc.GetRelease(id); release != nil {
			changes.Changed = append(changes.Changed, release)
		} else {
			changes.Removed = append(changes.Removed, id)
		}
	}
	return changes
}

// GetNextCheckTime returns the time of the next scheduled evaluation or Lease expiry, or the zero time.
func (oc *ObjectCache) GetNextCheckTime() time.Time {
	var next time.Time
	updateNextTime := func(checkTime time.Time) {
		if !checkTime.IsZero() && (next.IsZero() || checkTime.Before(next)) {
			next = checkTime
		}
	}
	for _, checkTime := range oc.nextCheckTimes {
		updateNextTime(checkTime)
	}
	for key, leader := range oc.leases {
		if !oc.expiredLeases[key] {
			updateNextTime(leader.GetExpiryTime())
		}
	}
	return next
}

func (oc *ObjectCache) evaluateRelease(id model.ID, isEvent bool, now time.Time) *model.Release {
	if !oc.isSelected(id) {
		return nil
	}
	state := oc.getOrCreateState(id)
	previous := state.release
	release := oc.assembleRelease(id)
	oc.updateSourceIndex(id, state, release)
	oc.updateParentIndex(id, state, release)
	delete(oc.nextCheckTimes, id)
	if release == nil {
		oc.updateObjectIndex(id, state, nil)
		if oc.isOwnerListLoading(id) {
			state.release = nil
		} else {
			delete(oc.states, id)
		}
		return nil
	}
	oc.selectDependencies(release.HelmRelease)
	release.IsFromFile = oc.IsFromFile
	oc.updateObjectIndex(id, state, oc.trackObjects(release))
	release.Masker = state.masker
	release.Live = state.liveState
	release.Values = state.values
	release.FailureAnalysis = state.analysis
	if isEvent {
		state.lastEventTime = now
	}

	c := &ruleContext{Release: release, hr: release.HelmRelease, cache: oc, state: state, now: now}
	c.runRules()
	state.release, state.firstSeenTimes = release, c.inconsistencies
	if !c.nextCheckTime.IsZero() {
		oc.nextCheckTimes[id] = c.nextCheckTime
	}
	if !id.Unclaimed && !isWaitingForDependency(release.HelmRelease) &&
		getBlockingKey(previous) != getBlockingKey(release) {
		oc.invalidateDependents(id.Key)
	}
	return release
}

// getBlockingKey returns a key of the finding fields that dependents use. A changed key invalidates the dependents.
func getBlockingKey(release *model.Release) string {
	if release == nil || release.GetBlockingFinding() == nil {
		return ""
	}
	return release.GetSeverity().String() + release.Findings[0].Label + release.Findings[0].Cause.String()
}

// assembleRelease joins the HelmRelease and the Helm storage for id. It returns nil if the release does not exist.
func (oc *ObjectCache) assembleRelease(id model.ID) *model.Release {
	if id.Unclaimed {
		location := storageKey{Key: id.Key}
		if len(oc.records[location]) == 0 || len(oc.releasesByStorageKey[location]) > 0 || oc.isOwnerListLoading(id) {
			return nil
		}
		return &model.Release{
			ID: id, Storage: id.Key, Records: oc.records[location], Workloads: oc.workloadsByRelease[location],
			Visibility: model.Visibility{State: model.Listed},
		}
	}
	hr := oc.helmReleases[id.Key]
	if hr == nil {
		return nil
	}
	release := &model.Release{
		ID: id, HelmRelease: hr, Storage: hr.GetInstalledTarget().GetStorageKey(),
		Chain: markOmittedLinks(hr, oc.buildSourceChain(hr)), Controllers: oc.findControllers(hr),
	}
	release.ParentKustomizations = oc.getParentChain(hr).parents
	cluster, known := oc.getStorageCluster(hr)
	if !known {
		release.Visibility = model.Visibility{State: model.Remote, Reason: "spec.kubeConfig puts it in another cluster"}
		return release
	}
	release.Cluster, release.Workloads = cluster, oc.workloadsByRelease[storageKey{cluster, getTargetKey(hr)}]
	release.Visibility = oc.requestVisibility(model.WatchKey{
		Kind: model.KindSecret, Namespace: release.Storage.Namespace, Cluster: cluster,
	})
	if release.Visibility.IsListed() {
		release.Records = oc.records[storageKey{cluster, release.Storage}]
	}
	return release
}

// isOwnerListLoading reports whether id has records while the list of HelmReleases that may own them is still loading.
func (oc *ObjectCache) isOwnerListLoading(id model.ID) bool {
	return id.Unclaimed && len(oc.records[storageKey{Key: id.Key}]) > 0 &&
		oc.requestHelmReleases(id.Namespace).State == model.Loading
}

// getChainRefs returns the references to a release's chart object and to its upstream source. Either can be zero.
func (oc *ObjectCache) getChainRefs(hr *model.HelmRelease) (chart, origin model.Ref) {
	chart, _ = hr.GetChartRef()
	origin, ok := hr.GetTemplateSourceRef()
	if source := oc.sources[chart]; !ok && source != nil {
		origin, ok = source.GetUpstreamRef()
	}
	if !ok {
		return chart, model.Ref{}
	}
	return chart, origin
}

func (oc *ObjectCache) buildSourceChain(hr *model.HelmRelease) model.SourceChain {
	role := model.RoleGenerated
	if hr.Spec.ChartRef != nil {
		role = model.RoleReferenced
	}
	switch chart, origin := oc.getChainRefs(hr); {
	case chart == model.Ref{}:
		return nil
	case origin == model.Ref{}:
		return model.SourceChain{oc.buildSourceLink(chart, role)}
	default:
		return model.SourceChain{oc.buildSourceLink(origin, model.RoleUpstream), oc.buildSourceLink(chart, role)}
	}
}

func (oc *ObjectCache) buildSourceLink(ref model.Ref, role model.SourceRole) model.SourceLink {
	link := model.SourceLink{
		Ref: ref, Role: role,
		Visibility: model.Visibility{State: model.NotIncluded, Reason: "hrtop does not know this kind"},
	}
	if model.Kinds[ref.Kind].Class == model.SourceClass {
		link.Source, link.Visibility = oc.sources[ref], oc.requestObjectVisibility(ref)
	}
	return link
}

// updateSourceIndex updates the index of releases by source from the release's SourceChain.
func (oc *ObjectCache) updateSourceIndex(id model.ID, state *releaseState, release *model.Release) {
	var chain model.SourceChain
	if release != nil {
		chain = release.Chain
	}
	if slices.EqualFunc(state.sourceRefs, chain, func(ref model.Ref, link model.SourceLink) bool {
		return ref == link.Ref
	}) {
		return
	}
	for _, ref := range state.sourceRefs {
		oc.releasesBySource.setMember(ref, id.Key, false)
	}
	state.sourceRefs = nil
	for _, link := range chain {
		oc.releasesBySource.setMember(link.Ref, id.Key, true)
		state.sourceRefs = append(state.sourceRefs, link.Ref)
	}
}

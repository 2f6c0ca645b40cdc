package watch

import (
	"cmp"
	"slices"
	"time"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/parallel"
	"hrtop/model/secret"
)

// These limits bound memory, since a payload can be 1 MiB.
const (
	maxConcurrentReleases = 4
	// maxConcurrentRecords covers Flux's default spec.maxHistory.
	maxConcurrentRecords = 6
)

// loader reads payloads, masks and live objects in the background. store.mu guards it.
type loader struct {
	store  *store
	source source

	retentions map[*retention]struct{}
	levels     map[model.ID]DetailLevel
	states     map[model.ID]loadState
	// queuedPriorities maps each queued release to its priority.
	queuedPriorities map[model.ID]int
	runningLoads     map[model.ID]bool
	// pendingDiagnosis holds the releases whose load has finished since the last round.
	pendingDiagnosis map[model.ID]bool
	refreshTimes     map[model.ID]time.Time
}

type retention struct {
	level DetailLevel
	ids   []model.ID
}

// loadState is the result of a release's last load.
type loadState struct {
	fingerprint fingerprint
	// mask is kept after the fingerprint changes, since old messages can quote old secrets.
	mask model.Masker
	// maskInputs identify the sources and Kustomizations that mask covers.
	maskInputs   []string
	needsRefresh bool
	pods         model.PodCounts
}

func newLoader(store *store, source source) *loader {
	return &loader{
		store:            store,
		source:           source,
		retentions:       map[*retention]struct{}{},
		levels:           map[model.ID]DetailLevel{},
		states:           map[model.ID]loadState{},
		queuedPriorities: map[model.ID]int{},
		runningLoads:     map[model.ID]bool{},
		pendingDiagnosis: map[model.ID]bool{},
		refreshTimes:     map[model.ID]time.Time{},
	}
}

func (l *loader) removeRelease(id model.ID) {
	delete(l.states, id)
	delete(l.queuedPriorities, id)
	delete(l.refreshTimes, id)
}

func (l *loader) findNextRefresh() time.Time {
	var next time.Time
	for _, refreshTime := range l.refreshTimes {
		next = findEarliestTime(next, refreshTime)
	}
	return next
}

// RetainDetails loads the details of level for ids, and refreshes them until stop is called.
func (s *Session) RetainDetails(level DetailLevel, ids ...model.ID) (stop func()) {
	l := s.loader
	if level == DetailFindings || len(ids) == 0 {
		return func() {}
	}
	newRetention := &retention{level: level, ids: ids}
	updateLevels := func() {
		clear(l.levels)
		for activeRetention := range l.retentions {
			for _, id := range activeRetention.ids {
				l.levels[id] |= activeRetention.level
			}
		}
		for _, id := range ids {
			if release := l.store.cache.GetRelease(id); release != nil {
				l.scheduleLoad(release)
			}
		}
	}
	l.store.applyUpdate(func() {
		l.retentions[newRetention] = struct{}{}
		updateLevels()
	})
	return func() {
		l.store.applyUpdate(func() {
			delete(l.retentions, newRetention)
			updateLevels()
		})
	}
}

// scheduleLoad invalidates the stale details of release, and queues a load or a refresh.
func (l *loader) scheduleLoad(release *model.Release) {
	id := release.ID
	level := l.levels[id]
	state, hasState := l.states[id]
	hasDetails := release.Masker != nil || release.Live != nil || release.Values != nil ||
		release.FailureAnalysis != nil
	if hasState && hasDetails && state.fingerprint != computeFingerprint(release) {
		l.store.cache.SetValuesCheck(id, nil)
		l.store.cache.SetFailureAnalysis(id, nil)
		l.store.cache.SetMasker(id, nil)
		l.store.cache.SetLiveState(id, nil)
		return // The setters trigger another diagnosis, which calls scheduleLoad again.
	}
	if hasState && release.Masker != nil && !slices.Equal(state.maskInputs, inspect.ListMaskInputs(release)) {
		l.store.cache.SetMasker(id, nil)
		return
	}
	if pods, _ := release.CountPods(); hasState && len(release.Workloads) > 0 && pods != state.pods {
		state.needsRefresh = true // The pod counts have changed since release.Live was read.
		l.states[id] = state
	}
	if release.Visibility.State == model.Loading || !l.buildLoadRequest(release, level, state.needsRefresh).hasWork() {
		delete(l.queuedPriorities, id)
		l.setRefreshTime(id, getRefreshInterval(release, level))
		return
	}
	l.queuedPriorities[id] = int(release.GetSeverity())
	if level > DetailFindings {
		l.queuedPriorities[id] += int(model.Critical) + 1
	}
}

// setRefreshTime schedules a refresh after interval, unless an earlier one exists. An interval of 0 cancels it.
func (l *loader) setRefreshTime(id model.ID, interval time.Duration) {
	if interval == 0 || l.store.cache.Static {
		delete(l.refreshTimes, id)
		return
	}
	l.refreshTimes[id] = findEarliestTime(l.refreshTimes[id], l.source.getTime().Add(interval))
}

func (l *loader) scheduleRefreshes(now time.Time) {
	for id, refreshTime := range l.refreshTimes {
		if !refreshTime.After(now) {
			state := l.states[id]
			state.needsRefresh = true
			l.states[id] = state
			delete(l.refreshTimes, id)
			l.scheduleLoad(l.store.cache.GetRelease(id))
		}
	}
}

// startLoads runs at the end of a round. It starts queued loads by priority, up to maxConcurrentReleases.
func (l *loader) startLoads() {
	clear(l.pendingDiagnosis)
	for len(l.runningLoads) < maxConcurrentReleases {
		next, maxPriority := model.ID{}, -1
		for id, priority := range l.queuedPriorities {
			if !l.runningLoads[id] && (priority > maxPriority || (priority == maxPriority && id.Compare(next) < 0)) {
				next, maxPriority = id, priority
			}
		}
		if maxPriority < 0 {
			return
		}
		delete(l.queuedPriorities, next)
		l.runningLoads[next] = true
		release := l.store.cache.GetRelease(next)
		state := l.states[next]
		request := l.buildLoadRequest(release, l.levels[next], state.needsRefresh)
		l.store.startGoroutine(func() { l.loadDetails(release, request, state) })
	}
}

func (l *loader) loadDetails(release *model.Release, request loadRequest, state loadState) {
	access := l.store.withLock(func() *ClusterAccess { return l.source.getAccess(release.Cluster) })
	fresh := *release
	fresh.Masker = state.mask
	summaries := make([]*model.Summary, len(request.records))
	var mask model.Masker
	// Batches keep each payload in the payload cache between reading its summary and collecting its secrets.
	for start := 0; start == 0 || start < len(request.records); start += maxConcurrentRecords {
		batch := request.records[start:min(start+maxConcurrentRecords, len(request.records))]
		parallel.ForEach(len(batch), maxConcurrentRecords, func(i int) {
			summaries[start+i] = access.Records.ReadSummary(l.store.ctx, batch[i])
		})
		if request.needsMask {
			if start == 0 && release.Masker == nil {
				batch = append(listUnmaskedRecords(release, state.mask), batch...)
			}
			mask = access.Records.BuildMasker(l.store.ctx, &fresh, batch)
			fresh.Masker = mask
		}
	}
	var live *model.LiveState
	switch {
	case !request.needsLiveState:
	case request.detectsDrift:
		live = access.Objects.RefreshLiveState(l.store.ctx, release, *release.GetNewestRecord())
	case request.includesAllObjects:
		live = access.Objects.ReadLiveState(l.store.ctx, release, *release.GetNewestRecord(), false)
	default:
		live = access.Objects.ReadWorkloadState(l.store.ctx, release, *release.GetNewestRecord())
	}

	if live != nil && release.HelmRelease != nil && release.HelmRelease.IsCorrectingDrift() {
		live.CorrectionFailure = access.Records.FindCorrectionFailure(l.store.ctx, release.HelmRelease)
	}

	if !request.needsMask && release.Masker != nil && hasNewPodMessage(release.Live, live) {
		// The message can quote a Secret that was created or modified after the mask was built.
		request.needsMask = true
		mask = access.Records.BuildMasker(l.store.ctx, &fresh, nil)
		fresh.Masker = mask
	}

	var analysis *model.FailureAnalysis
	if request.needsFailureAnalysis {
		fresh.Live = cmp.Or(live, release.Live)
		fresh.Records = mergeSummaries(release.Records, request.records, summaries)
		analysis = access.Objects.AnalyzeFailure(l.store.ctx, &fresh, access.Records)
	}
	var values *model.ValuesCheck
	if request.needsValues {
		values = access.Records.CheckValues(l.store.ctx, release)
	}
	l.store.applyUpdate(func() {
		id := release.ID
		delete(l.runningLoads, id)
		l.pendingDiagnosis[id] = true
		current := l.store.cache.GetRelease(id)
		if current == nil {
			return
		}
		for i, record := range request.records {
			l.store.cache.SetSummary(record, summaries[i])
		}
		// scheduleLoad discards these details if the fingerprint changed during the load.
		pods, _ := release.CountPods()
		if request.needsMask {
			state.maskInputs = inspect.ListMaskInputs(release)
		}
		l.states[id] = loadState{
			fingerprint: computeFingerprint(release), mask: fresh.Masker, maskInputs: state.maskInputs, pods: pods,
		}
		if request.needsFailureAnalysis {
			l.store.cache.SetFailureAnalysis(id, analysis)
		}
		if request.needsValues {
			l.store.cache.SetValuesCheck(id, values)
		}
		if l.store.scope.ShowSecrets {
			mask = secret.NewPassthroughMasker()
		}
		if request.needsMask {
			l.store.cache.SetMasker(id, mask)
		}
		if request.needsLiveState {
			l.store.cache.SetLiveState(id, live)
		}
		l.store.cache.ScheduleEvaluation(id)
	})
}

func hasNewPodMessage(previous, current *model.LiveState) bool {
	knownMessages := previous.ListPodMessages()
	return slices.ContainsFunc(current.ListPodMessages(), func(message string) bool {
		return !slices.Contains(knownMessages, message)
	})
}

func mergeSummaries(records, loaded []model.Record, summaries []*model.Summary) []model.Record {
	records = slices.Clone(records)
	for i := range records {
		index := slices.IndexFunc(loaded, func(record model.Record) bool { return record.Secret == records[i].Secret })
		if index >= 0 {
			records[i].Summary = summaries[index]
		}
	}
	return records
}

// listUnmaskedRecords returns the readable records whose secrets mask does not include.
func listUnmaskedRecords(release *model.Release, mask model.Masker) []model.Record {
	masker, _ := mask.(*secret.Masker)
	return slices.DeleteFunc(slices.Clone(release.Records), func(record model.Record) bool {
		return !record.IsReadable() || masker.HasRecord(record)
	})
}

func (l *loader) isLoading(id model.ID) bool {
	_, isQueued := l.queuedPriorities[id]
	return isQueued || l.runningLoads[id] || l.pendingDiagnosis[id]
}

package watch

import (
	"slices"
	"strings"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
)

// DetailLevel is a bit set of the payloads and live objects to load for a release.
type DetailLevel int

// DetailFindings loads only what the findings require.
const DetailFindings DetailLevel = 0

// The flags of DetailLevel.
const (
	// DetailNewest loads the newest payload.
	DetailNewest DetailLevel = 1 << iota
	// DetailPreview loads the newest previewRecordCount payloads.
	DetailPreview
	// DetailRecords loads every payload.
	DetailRecords
	// DetailObjects loads the newest payload, and compares the live objects with it.
	DetailObjects
	// DetailAll loads every payload and compares the live objects.
	DetailAll = DetailRecords | DetailObjects
)

func (d DetailLevel) includes(other DetailLevel) bool { return d&other == other }

const previewRecordCount = 12

// loadRequest lists the missing or stale details of a release.
type loadRequest struct {
	records                                           []model.Record
	needsMask                                         bool
	needsLiveState, needsValues, needsFailureAnalysis bool
	// includesAllObjects extends needsLiveState from the workloads to every object. detectsDrift also compares their
	// fields.
	includesAllObjects, detectsDrift bool
}

func (r loadRequest) hasWork() bool {
	return len(r.records) > 0 || r.needsMask || r.needsLiveState || r.needsValues || r.needsFailureAnalysis
}

// fingerprint identifies the release state for which a mask and live objects are valid.
type fingerprint struct {
	uid, recordUID, recordVersion, configDigest, handledRequest, readyMessage string
	generation                                                                int64
	// absentObjects are the tracked objects that are missing from their lists.
	absentObjects string
}

func computeFingerprint(release *model.Release) fingerprint {
	var result fingerprint
	if hr := release.HelmRelease; hr != nil {
		result.uid = hr.Meta.UID
		result.generation = hr.Meta.Generation
		result.configDigest = hr.Status.LastAttemptedConfigDigest
		result.handledRequest = hr.Status.LastHandledReconcileAt
		result.readyMessage = hr.GetCondition(model.Ready).Message
	}
	if newest := release.GetNewestRecord(); newest != nil {
		result.recordUID = newest.UID
		result.recordVersion = newest.ResourceVersion
	}
	for _, object := range release.ListAbsentObjects() {
		result.absentObjects += object.String() + ","
	}
	return result
}

// HaveSameFingerprint reports whether the mask and the live objects that were loaded for a also apply to b.
func HaveSameFingerprint(a, b *model.Release) bool {
	return computeFingerprint(a) == computeFingerprint(b)
}

// buildLoadRequest returns the details to load. If needsRefresh is set, the request includes the details that no watch
// invalidates.
func (l *loader) buildLoadRequest(release *model.Release, level DetailLevel, needsRefresh bool) loadRequest {
	isUnhealthy := release.GetSeverity() > model.Info
	payloadCount := 0
	switch {
	case level.includes(DetailRecords):
		payloadCount = len(release.Records)
	case level.includes(DetailPreview):
		payloadCount = previewRecordCount
	case level > DetailFindings || isUnhealthy || l.needsNewestPayload(release):
		payloadCount = 1
	}
	var request loadRequest
	for i, record := range release.Records {
		needsRead := record.Summary == nil || (needsRefresh && record.Summary.FetchError != "")
		// A failed read of the newest record leaves the verdict incomplete, so the read is retried at every level.
		isRetry := i == 0 && record.Summary != nil
		needsValidation := record.InconsistentMetadata && (!release.IsUnmanaged() || level > DetailFindings || i == 0)
		if needsRead && (i < payloadCount || isRetry || needsValidation) {
			request.records = append(request.records, record)
		}
	}
	isWaiting := isWaitingForObjects(release)
	// A pending list would change the fingerprint, and so invalidate the live objects.
	canReadObjects := l.source.canReadObjects() && !release.IsLoadingObjects()
	request.needsFailureAnalysis = diagnose.NeedsFailureAnalysis(release) && canReadObjects &&
		(release.FailureAnalysis == nil || needsRefresh)
	request.needsMask = (isUnhealthy || isWaiting || level > DetailFindings) &&
		(release.Masker == nil || len(request.records) > 0)
	request.needsValues = needsValuesCheck(release, level) && l.source.canReadObjects() &&
		(release.Values == nil || needsRefresh)

	newest := release.GetNewestRecord()
	if newest == nil || newest.IsCorrupt() || !canReadObjects {
		return request
	}
	request.detectsDrift = (level.includes(DetailObjects) || release.GetFinding(model.ObjectDrift) != nil) &&
		newest.Label == model.Deployed
	// A get confirms an absent object, since the list can lag and drift detection can exclude the object.
	request.includesAllObjects = request.detectsDrift || level.includes(DetailObjects) ||
		(release.IsSteadyState() && len(release.ListAbsentObjects()) > 0)
	needsObjects := request.includesAllObjects || isWaiting || isDegraded(release) ||
		(isUnhealthy && diagnose.NeedsRootCause(release))
	request.needsLiveState = needsObjects &&
		(release.Live == nil || needsRefresh || (request.includesAllObjects && release.Live.Partial))
	return request
}

// isWaitingForObjects reports whether Flux is running an action that a live object can block.
func isWaitingForObjects(release *model.Release) bool {
	return release.IsDeleting() || (release.ActionInProgress && release.Operation.State == model.MayBeRunning)
}

func needsValuesCheck(release *model.Release, level DetailLevel) bool {
	hr := release.HelmRelease
	return hr != nil && len(hr.Spec.ValuesFrom) > 0 &&
		(level.includes(DetailObjects) || release.GetFinding(model.ValuesBehind) != nil)
}

// isDegraded reports whether a Ready release has unready pods, in the cache or in release.Live.
func isDegraded(release *model.Release) bool {
	if !release.IsSteadyState() {
		return false
	}
	isNotReady := func(object model.TrackedObject) bool { return object.Workload != nil && !object.Workload.IsReady() }
	isDown := func(object model.Object) bool { return object.IsDown }
	pods, _ := release.CountPods()
	return pods.IsDegraded() || slices.ContainsFunc(release.TrackedObjects, isNotReady) ||
		(release.Live != nil && slices.ContainsFunc(release.Live.Objects, isDown))
}

// needsNewestPayload reports whether the newest payload can yield a finding that the metadata cannot.
func (l *loader) needsNewestPayload(release *model.Release) bool {
	if operation := release.Operation; operation.State == model.MayBeRunning {
		return !l.source.getTime().Before(operation.Deadline) // Running hooks extend the deadline.
	}
	if release.HelmRelease == nil {
		return release.GetNewestRecord().Creator == model.WriterFlux // The origin labels identify its HelmRelease.
	}
	tracksObjects := l.source.canReadObjects() && !l.store.scope.SkipTracked
	if tracksObjects && release.IsSteadyState() && !release.InventoryVisibility.IsListed() {
		return true // Without status.inventory, only the manifest lists the release's objects.
	}
	chart := release.GetLatestChart().Name
	return strings.Contains(chart, "flux") || strings.Contains(chart, "helm-controller") || mayBeReinstalled(release)
}

// mayBeReinstalled reports whether the newest record was created after the status.history entry of the same revision.
func mayBeReinstalled(release *model.Release) bool {
	newest := release.GetNewestRecord()
	latest := release.HelmRelease.GetLatestSnapshot()
	if newest == nil || newest.Revision != latest.Revision || newest.Label != model.Deployed {
		return false
	}
	// Flux updates the status of a suspended release without reading the records. The history entry predates the
	// rendering.
	const maxRenderTime = time.Minute
	if release.IsSuspended() && !latest.DeployTime.IsZero() &&
		newest.CreationTime.Sub(latest.DeployTime) > maxRenderTime {
		return true
	}
	statusWriteTime := release.HelmRelease.Meta.GetLastWriteTime((*model.ManagedFields).OwnsStatus)
	return !statusWriteTime.IsZero() && newest.CreationTime.After(statusWriteTime)
}

// getRefreshInterval returns the polling interval for details that no watch covers, or 0 for none.
func getRefreshInterval(release *model.Release, level DetailLevel) time.Duration {
	hasObjects := release.Live != nil
	hasAnalysis := release.FailureAnalysis != nil
	hasFetchError := func(record model.Record) bool { return record.Summary != nil && record.Summary.FetchError != "" }
	switch {
	case hasObjects && isWaitingForObjects(release) && release.GetSeverity() <= model.Info:
		return 2 * time.Second
	case level.includes(DetailAll) && (hasObjects || hasAnalysis || release.Values != nil),
		hasObjects && isDegraded(release) && release.GetFinding(model.WorkloadDown) == nil:
		return 5 * time.Second
	case level.includes(DetailPreview) && (hasObjects || hasAnalysis),
		hasObjects && (isDegraded(release) || isWaitingForObjects(release)),
		hasObjects && release.GetFinding(model.ObjectDrift) != nil,
		release.GetFinding(model.ValuesBehind) != nil,
		slices.ContainsFunc(release.Records, hasFetchError):
		return 15 * time.Second
	default:
		return 0
	}
}

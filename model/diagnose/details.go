package diagnose

import (
	"slices"

	"hrtop/model"
)

// SetSummary stores the summary of record's payload, unless the cached record has a different version.
func (oc *ObjectCache) SetSummary(record model.Record, summary *model.Summary) {
	records := oc.records[storageKey{record.Cluster, record.Storage}]
	if slices.ContainsFunc(records, func(current model.Record) bool { return isSameRecordVersion(&current, &record) }) {
		record.Summary = summary
		oc.applyRecord(record, true, false)
	}
}

// SetMasker sets the masker of release id. masker can be nil.
func (oc *ObjectCache) SetMasker(id model.ID, masker model.Masker) {
	oc.getOrCreateState(id).masker = masker
	oc.invalidateRelease(id, false)
}

// SetLiveState sets the state of the objects of release id. live can be nil.
func (oc *ObjectCache) SetLiveState(id model.ID, live *model.LiveState) {
	oc.getOrCreateState(id).liveState = live
	oc.invalidateRelease(id, false)
}

// SetValuesCheck sets the valuesFrom check result of release id. check can be nil.
func (oc *ObjectCache) SetValuesCheck(id model.ID, check *model.ValuesCheck) {
	oc.getOrCreateState(id).values = check
	oc.invalidateRelease(id, false)
}

// SetFailureAnalysis sets the failure analysis of release id. analysis can be nil.
func (oc *ObjectCache) SetFailureAnalysis(id model.ID, analysis *model.FailureAnalysis) {
	oc.getOrCreateState(id).analysis = analysis
	oc.invalidateRelease(id, false)
}

// SetStorageContext sets the context that contains the storage of a HelmRelease with spec.kubeConfig.
func (oc *ObjectCache) SetStorageContext(key model.Key, cluster string) {
	hr := oc.helmReleases[key]
	if hr != nil {
		oc.indexHelmRelease(hr, false, false)
	}
	oc.storageContexts[key] = cluster
	if hr != nil {
		oc.applyHelmRelease(hr, true, false)
	}
}

// ScheduleEvaluation marks a release for evaluation by the next call to DiagnoseReleases.
func (oc *ObjectCache) ScheduleEvaluation(id model.ID) { oc.invalidateRelease(id, false) }

package model

import "cmp"

// ChartVersion identifies a released chart. Unknown fields are empty.
type ChartVersion struct{ Name, Version, AppVersion string }

// GetLatestChart returns the chart of the latest revision, whether or not it succeeded.
func (r *Release) GetLatestChart() ChartVersion {
	var chart ChartVersion
	if r.HelmRelease != nil {
		latestSnapshot := r.HelmRelease.GetLatestSnapshot()
		chart = ChartVersion{latestSnapshot.Chart, latestSnapshot.ChartVersion, latestSnapshot.AppVersion}
	}
	if newestRecord := r.GetNewestRecord(); chart.Name == "" && newestRecord != nil {
		chart = r.getRecordChart(newestRecord)
	}
	if r.HelmRelease != nil && r.HelmRelease.Spec.Chart != nil {
		chart.Name = cmp.Or(chart.Name, r.HelmRelease.Spec.Chart.Spec.Chart)
	}
	return chart
}

// FindDeployedRecord returns the newest record with the status label deployed, or nil.
func (r *Release) FindDeployedRecord() *Record {
	return r.findRecord(0, func(record Record) bool { return record.Label == Deployed })
}

// FindDeployedChart returns the chart of the deployed revision, from status.history only if storage was not listed.
func (r *Release) FindDeployedChart() (ChartVersion, bool) {
	if record := r.FindDeployedRecord(); record != nil {
		return r.getRecordChart(record), true
	}
	if r.HelmRelease != nil && !r.Visibility.IsListed() {
		for _, snapshot := range r.HelmRelease.Status.History {
			if snapshot.Status == Deployed {
				return ChartVersion{snapshot.Chart, snapshot.ChartVersion, snapshot.AppVersion}, true
			}
		}
	}
	return ChartVersion{}, false
}

// getRecordChart returns the chart in record's payload, or in status.history if record is unread and Flux created it.
func (r *Release) getRecordChart(record *Record) ChartVersion {
	if record.IsReadable() {
		return ChartVersion{record.Summary.Chart, record.Summary.ChartVersion, record.Summary.AppVersion}
	}
	if r.HelmRelease != nil && !record.IsManual() {
		for _, snapshot := range r.HelmRelease.Status.History {
			if snapshot.Revision == record.Revision {
				return ChartVersion{snapshot.Chart, snapshot.ChartVersion, snapshot.AppVersion}
			}
		}
	}
	return ChartVersion{}
}

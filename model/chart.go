package model

import (
	"cmp"
	"slices"
	"strings"
)

// GetChartSource returns the object from which the controller loads the chart, or nil.
func (r *Release) GetChartSource() *Source { return r.Chain.Chart().Source }

// getHelmRepository returns the HelmRepository at the start of the chain, or nil.
func (r *Release) getHelmRepository() *Source {
	if origin := r.Chain.Origin(); origin.Ref.Kind == KindHelmRepository {
		return origin.Source
	}
	return nil
}

// isChartFromIndex reports whether the chart comes from a repository index, where its name and version match
// Chart.yaml.
func (r *Release) isChartFromIndex() bool {
	repository := r.getHelmRepository()
	return repository != nil && !repository.IsStatic()
}

// IsChartTemplatePending reports whether spec.chart has changes that are not yet propagated to the chart object.
func (r *Release) IsChartTemplatePending() bool {
	template, chart := r.HelmRelease.Spec.Chart, r.GetChartSource()
	if template == nil || r.HelmRelease.Spec.ChartRef != nil {
		return false
	}
	if chart == nil || chart.Kind == KindOCIRepository {
		return r.HelmRelease.GetObservedGeneration() < r.HelmRelease.Meta.Generation || r.HelmRelease.Spec.Suspend
	}
	// The API server defaults fields of the chart object that the template omits.
	desiredSpec, actualSpec := &template.Spec, &chart.Spec
	return desiredSpec.Chart != actualSpec.Chart ||
		cmp.Or(desiredSpec.Version, "*") != cmp.Or(actualSpec.Version, "*") ||
		(desiredSpec.ReconcileStrategy == "Revision") != (actualSpec.ReconcileStrategy == "Revision") ||
		desiredSpec.SourceRef.Kind != actualSpec.SourceRef.Kind ||
		desiredSpec.SourceRef.Name != actualSpec.SourceRef.Name ||
		!slices.Equal(desiredSpec.ValuesFiles, actualSpec.ValuesFiles)
}

// HasUnappliedChart reports whether the chart object's artifact differs from the last attempted revision.
func (r *Release) HasUnappliedChart() bool {
	chart := r.GetChartSource()
	if chart == nil || chart.Status.Artifact.Revision == "" {
		return false
	}
	artifact, status := chart.Status.Artifact, &r.HelmRelease.Status
	if chart.Kind != KindHelmChart {
		return status.LastAttemptedRevisionDigest != "" &&
			!strings.HasSuffix(artifact.Revision, status.LastAttemptedRevisionDigest)
	}
	if status.LastAttemptedRevision == "" || IsSameVersion(artifact.Revision, status.LastAttemptedRevision) {
		return false
	}
	// For an OCI registry the revision is the tag, which can differ from the chart version, so compare timestamps.
	repository := r.getHelmRepository()
	return repository == nil || !repository.IsStatic() ||
		!artifact.UpdateTime.Before(r.HelmRelease.GetLatestSnapshot().DeployTime.Add(timestampResolution))
}

// IsSameVersion compares chart versions after normalizing OCI tag syntax: v1.0.0_a equals 1.0.0+a.
func IsSameVersion(a, b string) bool {
	normalizeVersion := func(version string) string {
		return strings.ReplaceAll(strings.TrimPrefix(version, "v"), "_", "+")
	}
	return normalizeVersion(a) == normalizeVersion(b)
}

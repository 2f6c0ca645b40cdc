package model

import (
	"fmt"
	"path"
)

// TargetChange is a spec change that makes Flux uninstall the release and install a new one.
type TargetChange struct {
	// Field is the name of the spec field. Installed and Desired are its old and new values.
	Field, Installed, Desired string
	// IsCertain is false if the new chart name is inferred from the chart's path.
	IsCertain bool
}

func (t TargetChange) String() string {
	return fmt.Sprintf("%s changed from %s to %s", t.Field, t.Installed, t.Desired)
}

// FindTargetChange returns the pending change of target, if there is one.
func (r *Release) FindTargetChange() (TargetChange, bool) {
	hr := r.HelmRelease
	if hr == nil || len(hr.Status.History) == 0 || hr.Status.StorageNamespace == "" {
		return TargetChange{}, false
	}
	isSpecUnchanged, desired := hr.GetInstalledTarget(), hr.GetDesiredTarget()
	switch {
	case isSpecUnchanged.StorageNamespace != desired.StorageNamespace:
		return TargetChange{"storageNamespace", isSpecUnchanged.StorageNamespace, desired.StorageNamespace, true}, true
	case isSpecUnchanged.Namespace != desired.Namespace:
		return TargetChange{"targetNamespace", isSpecUnchanged.Namespace, desired.Namespace, true}, true
	case isSpecUnchanged.Name != desired.Name:
		return TargetChange{"releaseName", isSpecUnchanged.Name, desired.Name, true}, true
	case hr.Spec.Upgrade.ChartNameChange == "InPlaceUpdate":
		return TargetChange{}, false
	}
	installedChart := hr.GetLatestSnapshot().Chart
	name, isCertain := r.predictChartName(installedChart)
	return TargetChange{"chart", installedChart, name, isCertain}, installedChart != "" && name != installedChart
}

// predictChartName returns the name of the chart that the next reconcile would load. If isCertain is false, name can be
// empty. If no status reports a name and the chart reference is unchanged, name is installedChart.
func (r *Release) predictChartName(installedChart string) (name string, isCertain bool) {
	hr, chart := r.HelmRelease, r.GetChartSource()
	template := hr.Spec.Chart
	// Flux has accepted the name if it attempted a Helm action for the last observed generation.
	isAccepted := hr.Status.LastAttemptedGeneration >= hr.GetCondition(Ready).ObservedGeneration
	isSpecUnchanged := !hr.IsEditedSinceAttempt()
	switch {
	case chart == nil && (isSpecUnchanged || (hr.Spec.ChartRef != nil && r.Chain.Origin().Visibility.IsListed())):
		return installedChart, false
	case chart == nil && template == nil:
		return "", false
	case template != nil && template.Kind == KindOCIRepository && (chart == nil || template.Spec.URL != chart.Spec.URL):
		return path.Base(template.Spec.URL), false
	case chart == nil || (template != nil && template.Spec.Chart != chart.Spec.Chart):
		// The controller does not propagate template changes to the chart object while the release is suspended.
		return path.Base(template.Spec.Chart), r.isChartFromIndex()
	case chart.Kind == KindHelmChart && chart.Status.ChartName == "":
		return installedChart, false
	case chart.Kind == KindHelmChart && (r.isChartFromIndex() || chart.Spec.SourceRef.Kind != KindHelmRepository):
		return chart.Status.ChartName, true
	case chart.Kind == KindHelmChart &&
		(!isAccepted || (template == nil && (!isSpecUnchanged || r.HasUnappliedChart()))):
		// From a registry, observedChartName is only the path.
		return path.Base(chart.Status.ChartName), false
	case chart.Kind == KindOCIRepository && chart.Spec.URL != "" && r.HasUnappliedChart():
		return path.Base(chart.Spec.URL), false
	default:
		return installedChart, false
	}
}

// Package desired describes the state that Flux is to apply: a HelmRelease with its chart source and its values. A
// Provider reads that state from the cluster or from files. Origin.UnappliedInputs reports any input that the Provider
// cannot apply.
package desired

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/model"
)

// Provider is a source of desired releases for one cluster.
type Provider interface {
	ListReleases(ctx context.Context) ([]Release, error)
}

// Release is the desired state of one release.
type Release struct {
	// HelmRelease is the object that the cluster stores once the desired spec is applied. It is nil for a Helm release
	// that Flux does not manage.
	HelmRelease *model.HelmRelease
	Chart       ChartSource
	// Values holds the objects that take precedence over those of the cluster when spec.valuesFrom is resolved.
	Values Overlay
	// Origin is nil if the release is not declared in a file.
	Origin *Origin
	// Observed is the state that the change starts from. For a new HelmRelease it holds the declared spec, an empty
	// status, and any Helm records under its release name.
	Observed *model.Release
}

// ChartSource is the location of a release's chart.
type ChartSource struct {
	// Ref is the HelmChart or chartRef object whose artifact is the chart. It is zero if the spec names no chart.
	Ref model.Ref
	// LocalPath is a chart directory or archive that takes precedence over Ref.
	LocalPath string
}

// Origin is the declaration of a HelmRelease in a file.
type Origin struct {
	File string
	// Object is the HelmRelease as declared, including unknown fields. It must not be modified.
	Object *unstructured.Unstructured
	// UnappliedInputs describes each input that can affect the release and that Release does not reflect.
	UnappliedInputs []string
}

// NewRelease returns the state that the cluster itself declares for observed.
func NewRelease(observed *model.Release) Release {
	release := Release{HelmRelease: observed.HelmRelease, Observed: observed}
	if release.HelmRelease != nil {
		release.Chart.Ref, _ = release.HelmRelease.GetChartRef()
	}
	return release
}

// newReleaseWithSpec returns the state after spec is applied to observed.HelmRelease.
func newReleaseWithSpec(observed *model.Release, spec model.ReleaseSpec) Release {
	updatedRelease := *observed.HelmRelease
	updatedRelease.Spec = spec
	updatedRelease.Meta.Generation++
	chart, _ := updatedRelease.GetChartRef()
	return Release{HelmRelease: &updatedRelease, Chart: ChartSource{Ref: chart}, Observed: observed}
}

// ProjectRelease returns a copy of Observed that has the desired HelmRelease: the state before Flux reconciles it.
func (r Release) ProjectRelease() *model.Release {
	projected := *r.Observed
	projected.HelmRelease = r.HelmRelease
	return &projected
}

// ListValuesRefs returns the objects of spec.valuesFrom.
func ListValuesRefs(hr *model.HelmRelease) (refs []model.Ref) {
	for _, valuesRef := range hr.Spec.ValuesFrom {
		refs = append(refs, model.Ref{Kind: valuesRef.Kind, Namespace: hr.Meta.Namespace, Name: valuesRef.Name})
	}
	return refs
}

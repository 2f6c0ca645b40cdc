package model

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

// Target identifies the Helm release that a HelmRelease manages.
type Target struct {
	Name             string
	Namespace        string
	StorageNamespace string
}

// GetStorageKey returns the storage namespace and the release name.
func (t Target) GetStorageKey() Key { return Key{Namespace: t.StorageNamespace, Name: t.Name} }

// GetDesiredTarget returns the release that the spec names.
func (hr *HelmRelease) GetDesiredTarget() Target {
	name := hr.Spec.ReleaseName
	switch {
	case name != "":
	case hr.Spec.TargetNamespace != "":
		name = hr.Spec.TargetNamespace + "-" + hr.Meta.Name
	default:
		name = hr.Meta.Name
	}
	return Target{
		Name:             shortenReleaseName(name),
		Namespace:        cmp.Or(hr.Spec.TargetNamespace, hr.Meta.Namespace),
		StorageNamespace: cmp.Or(hr.Spec.StorageNamespace, hr.Meta.Namespace),
	}
}

// GetInstalledTarget returns the target of the latest snapshot, which differs from the desired target after a spec
// change.
func (hr *HelmRelease) GetInstalledTarget() Target {
	desired := hr.GetDesiredTarget()
	if len(hr.Status.History) == 0 {
		return desired
	}
	latest := hr.GetLatestSnapshot()
	return Target{
		Name:             cmp.Or(latest.Name, desired.Name),
		Namespace:        cmp.Or(latest.Namespace, desired.Namespace),
		StorageNamespace: cmp.Or(hr.Status.StorageNamespace, desired.StorageNamespace),
	}
}

// SharesReleaseWith reports whether two HelmReleases use, or are about to use, the same Helm release in this cluster.
func (hr *HelmRelease) SharesReleaseWith(other *HelmRelease) bool {
	if hr.Key() == other.Key() || hr.Spec.KubeConfig != nil || other.Spec.KubeConfig != nil {
		return false
	}
	otherKeys := []Key{other.GetInstalledTarget().GetStorageKey(), other.GetDesiredTarget().GetStorageKey()}
	return slices.Contains(otherKeys, hr.GetInstalledTarget().GetStorageKey()) ||
		slices.Contains(otherKeys, hr.GetDesiredTarget().GetStorageKey())
}

// shortenReleaseName truncates name to Helm's 53-character limit with a hash suffix, as helm-controller does.
func shortenReleaseName(name string) string {
	const maxLength, prefixLength, hashBytes = 53, 40, 6
	if len(name) <= maxLength {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:prefixLength], sum[:hashBytes])
}

// GetChartRef returns the object from which the controller loads the chart.
func (hr *HelmRelease) GetChartRef() (Ref, bool) {
	switch template := hr.Spec.Chart; {
	case hr.Spec.ChartRef != nil:
		return hr.Spec.ChartRef.withDefaultNamespace(hr.Meta.Namespace), true
	case template == nil:
		return Ref{}, false
	default:
		ref := Ref{Kind: cmp.Or(template.Kind, KindHelmChart), Name: hr.Meta.Namespace + "-" + hr.Meta.Name}
		if ref.Kind == KindHelmChart {
			ref.Namespace = template.Spec.SourceRef.Namespace
		}
		return ref.withDefaultNamespace(hr.Meta.Namespace), true
	}
}

// GetTemplateSourceRef returns the source that the chart template names, if there is one.
func (hr *HelmRelease) GetTemplateSourceRef() (Ref, bool) {
	if hr.Spec.ChartRef != nil || hr.Spec.Chart == nil || hr.Spec.Chart.Spec.SourceRef.Name == "" {
		return Ref{}, false
	}
	return hr.Spec.Chart.Spec.SourceRef.withDefaultNamespace(hr.Meta.Namespace), true
}

// withDefaultNamespace returns r with an empty Namespace set to namespace.
func (r Ref) withDefaultNamespace(namespace string) Ref {
	r.Namespace = cmp.Or(r.Namespace, namespace)
	return r
}

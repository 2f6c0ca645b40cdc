package desired

import (
	"context"
	"slices"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/record"
)

// LoadNestedRelease returns the state of the HelmRelease live after a parent release applies manifest, which sets its
// spec and can contain its valuesFrom objects.
func LoadNestedRelease(
	ctx context.Context, cluster *clusterset.Cluster, live *model.HelmRelease, spec model.ReleaseSpec,
	manifest []record.Document,
) (Release, error) {
	observed, err := loadObserved(ctx, cluster, live)
	if err != nil {
		return Release{}, err
	}
	release := newReleaseWithSpec(observed, spec)
	release.Values = Overlay{}
	valuesRefs := ListValuesRefs(release.HelmRelease)
	for _, document := range manifest {
		if slices.Contains(valuesRefs, document.Ref) && release.Values[document.Ref] == nil {
			release.Values[document.Ref], err = parseObject([]byte(document.Text))
			if err != nil {
				return Release{}, err
			}
		}
	}
	return release, nil
}

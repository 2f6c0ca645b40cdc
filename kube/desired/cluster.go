package desired

import (
	"context"
	"fmt"

	"hrtop/kube/clusterset"
	"hrtop/model"
)

// ClusterProvider provides the state that the HelmReleases in a cluster declare.
type ClusterProvider struct {
	Cluster *clusterset.Cluster
	IDs     []model.ID
	// ChartPath is the ChartSource.LocalPath of each release.
	ChartPath string
}

// ListReleases returns one Release for each of IDs, from the cluster's cache.
func (p ClusterProvider) ListReleases(context.Context) ([]Release, error) {
	releases := make([]Release, len(p.IDs))
	for i, id := range p.IDs {
		observed := p.Cluster.GetCachedRelease(id)
		if observed == nil {
			return nil, fmt.Errorf("release %s no longer exists", id)
		}
		releases[i] = NewRelease(observed)
		releases[i].Chart.LocalPath = p.ChartPath
	}
	return releases, nil
}

// loadObserved returns the cached release of hr. On a cache miss it lists the Helm records under hr's release name,
// since Flux upgrades from any existing record.
func loadObserved(ctx context.Context, cluster *clusterset.Cluster, hr *model.HelmRelease) (*model.Release, error) {
	id := cluster.BuildID(hr.Key())
	if cached := cluster.GetCachedRelease(id); cached != nil && cached.HelmRelease != nil && !cached.IsLoading() {
		return cached, nil
	}
	observed := &model.Release{ID: id, HelmRelease: hr, Storage: hr.GetInstalledTarget().GetStorageKey()}
	if hr.Spec.KubeConfig != nil {
		observed.Visibility = model.Visibility{
			State: model.Remote, Reason: "spec.kubeConfig puts it in another cluster",
		}
		return observed, nil
	}
	observed.Visibility.State = model.Listed
	records, err := cluster.ReadRecords(ctx, observed)
	for _, stored := range records {
		observed.Records = append(observed.Records, *stored)
	}
	return observed, err
}

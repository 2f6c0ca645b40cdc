package remediation

import (
	"context"
	"slices"
	"sync"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/diagnose"
)

// releaseLister lists the HelmReleases of all namespaces. It sends one request for any number of calls.
type releaseLister func() ([]diagnose.Object, error)

func newReleaseLister(ctx context.Context, cluster *clusterset.Cluster) releaseLister {
	return sync.OnceValues(func() ([]diagnose.Object, error) {
		return cluster.ListUncached(ctx, model.WatchKey{Kind: model.KindHelmRelease})
	})
}

// maxConflictRecords bounds the search for a conflicting HelmRelease, whose revisions alternate with the release's own.
const maxConflictRecords = 5

func (c *collector) listConflicts() []model.Key {
	hr := c.release.HelmRelease
	conflicts := c.cluster.ListConflictingReleases(hr)
	if !c.cluster.IsLive() || c.cluster.WatchesAllNamespaces() || hr.Spec.KubeConfig != nil {
		return conflicts
	}
	allReleases, err := c.listHelmReleases()
	if err != nil {
		return append(conflicts, c.listUnlistedWriters()...)
	}
	for _, other := range allReleases {
		if hr.SharesReleaseWith(other.HelmRelease) {
			conflicts = append(conflicts, other.HelmRelease.Key())
		}
	}
	return conflicts
}

// listUnlistedWriters returns the other HelmReleases in recent manifests, except those that a read shows not to
// conflict.
func (c *collector) listUnlistedWriters() []model.Key {
	releaseWithSummaries := *c.release
	releaseWithSummaries.Records = slices.Clone(
		releaseWithSummaries.Records[:min(len(releaseWithSummaries.Records), maxConflictRecords)],
	)
	for i, record := range releaseWithSummaries.Records {
		releaseWithSummaries.Records[i].Summary = c.access.Records.ReadSummary(c.ctx, record)
	}
	return slices.DeleteFunc(releaseWithSummaries.ListOtherWriters(), func(writer model.Key) bool {
		key := model.WatchKey{Kind: model.KindHelmRelease, Namespace: writer.Namespace, Name: writer.Name}
		found, err := c.cluster.ListUncached(c.ctx, key)
		return err == nil &&
			(len(found) == 0 || !releaseWithSummaries.HelmRelease.SharesReleaseWith(found[0].HelmRelease))
	})
}

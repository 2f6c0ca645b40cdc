package clusterset

import (
	"context"
	"time"

	"hrtop/model"
)

// storageMatch pairs a HelmRelease with spec.kubeConfig, in the hub cluster, with its Helm release in a spoke cluster.
type storageMatch struct{ hub, spoke model.ID }

// isStorageUnknown reports whether a release has spec.kubeConfig and no storage context.
func isStorageUnknown(release *model.Release) bool { return release.Visibility.State == model.Remote }

// joinRemoteStorage sets the storage context of each remote release whose records are in another cluster of the Set,
// and waits for those records.
func (s *Set) joinRemoteStorage(ctx context.Context) {
	var remoteReleases []*model.Release
	for _, cluster := range s.clusters {
		for _, release := range cluster.ListReleases() {
			if isStorageUnknown(release) {
				remoteReleases = append(remoteReleases, release)
			}
		}
	}
	if len(remoteReleases) == 0 {
		return
	}
	// Remote records can be in any cluster, under any name. Cluster.Err reports the errors of both steps.
	_ = s.ForEachCluster(func(_ int, cluster *Cluster) error { return cluster.loadAllReleases(ctx) })
	matches := findRemoteStorage(ctx, s.clusters, remoteReleases)
	s.applyStorageMatches(matches)
	_ = s.ForEachCluster(func(_ int, cluster *Cluster) error {
		var ids []model.ID
		for _, match := range matches {
			if match.hub.Context == cluster.Name() {
				ids = append(ids, match.hub)
			}
		}
		if len(ids) == 0 {
			return nil
		}
		// The first wait lets the diagnosis request the spoke's list, and the second waits for that list.
		if _, err := cluster.LoadReleases(ctx, ids, DetailFindings); err != nil {
			return err
		}
		return cluster.WaitLoaded(ctx)
	})
}

func (s *Set) applyStorageMatches(matches []storageMatch) {
	for _, match := range matches {
		if hub := s.FindCluster(match.hub.Context); hub.IsLive() {
			hub.SetStorageContext(match.hub.Key, match.spoke.Context)
		}
	}
}

// findRemoteStorage searches clusters for the records of remote releases. It returns only one-to-one matches.
func findRemoteStorage(
	ctx context.Context,
	clusters []*Cluster,
	remoteReleases []*model.Release,
) (matches []storageMatch) {
	var candidates []storageMatch
	matchCounts := map[model.ID]int{}
	for _, release := range remoteReleases {
		for _, cluster := range clusters {
			spoke := model.ID{Context: cluster.Name(), Key: release.Storage, Unclaimed: true}
			if spoke.Context != release.ID.Context && cluster.IsLive() && cluster.hasLatestRecord(ctx, release, spoke) {
				candidates = append(candidates, storageMatch{hub: release.ID, spoke: spoke})
				matchCounts[release.ID]++
				matchCounts[spoke]++
			}
		}
	}
	for _, candidate := range candidates {
		if matchCounts[candidate.hub] == 1 && matchCounts[candidate.spoke] == 1 {
			matches = append(matches, candidate)
		}
	}
	return matches
}

// hasLatestRecord reports whether the Helm release spoke has the newest revision of hub's status.history.
func (c *Cluster) hasLatestRecord(ctx context.Context, hub *model.Release, spoke model.ID) bool {
	release := c.GetCachedRelease(spoke)
	latestSnapshot := hub.HelmRelease.GetLatestSnapshot()
	if release == nil || release.FindRevision(latestSnapshot.Revision) == nil {
		return false
	}
	payload, err := c.GetAccess(release).Records.ReadPayload(ctx, *release.FindRevision(latestSnapshot.Revision))
	if err != nil {
		return false
	}
	storedSummary := payload.BuildSummary()
	return storedSummary.Owner == hub.ID.Key && storedSummary.ChartVersion == latestSnapshot.ChartVersion &&
		storedSummary.ConfigDigest == latestSnapshot.ConfigDigest &&
		storedSummary.DeployTime.Truncate(time.Second).Equal(latestSnapshot.DeployTime)
}

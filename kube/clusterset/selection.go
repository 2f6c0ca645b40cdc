package clusterset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hrtop/model"
)

// ErrNoMatch means that a Query without names selects no HelmRelease.
var ErrNoMatch = errors.New("no HelmRelease matches")

// Selection is the part of a resolved Query that is in one cluster.
type Selection struct {
	Cluster *Cluster
	IDs     []model.ID
	// Err is set if the cluster failed to load, or if IDs is incomplete because a list was denied.
	Err error
}

// ListSelections groups the result of ResolveNames by cluster, and closes the clusters without a selected release.
// Unless allowAmbiguous is set, every cluster must have loaded, and each name, or a Query without names, must match in
// one cluster only.
func (s *Set) ListSelections(allowAmbiguous bool) (selections []Selection, err error) {
	if !allowAmbiguous {
		if err := s.checkUnambiguous(", or pass --every-context to go through them in that order"); err != nil {
			return nil, err
		}
	}
	for _, cluster := range s.clusters {
		selection := Selection{Cluster: cluster, IDs: s.listOwnIDs(cluster)}
		deniedReasons := cluster.Status().DeniedReasons
		switch {
		case cluster.err != nil:
			selection.Err = fmt.Errorf("%s: %w", cluster.Name(), cluster.err)
		case len(selection.IDs) == 0 && s.IsMultiCluster():
			cluster.Close()
			continue
		case len(deniedReasons) > 0 && len(s.keys) == 0:
			selection.Err = errors.New(deniedReasons[0])
		case len(selection.IDs) == 0:
			continue
		}
		selections = append(selections, selection)
	}
	if len(selections) == 0 {
		return nil, ErrNoMatch
	}
	return selections, nil
}

// ResolveName is ResolveNames for a query with one name, which must match in exactly one cluster.
func (s *Set) ResolveName(ctx context.Context, query Query) (*Cluster, model.ID, error) {
	// Among several clusters, only an existing release identifies the cluster.
	query.AllowMissing = query.AllowMissing && !s.IsMultiCluster()
	if _, err := s.ResolveNames(ctx, query); err != nil {
		return nil, model.ID{}, err
	}
	if err := s.checkUnambiguous(""); err != nil {
		return nil, model.ID{}, err
	}
	selections, err := s.ListSelections(true)
	if err != nil {
		return nil, model.ID{}, err
	}
	return selections[0].Cluster, selections[0].IDs[0], nil
}

// checkUnambiguous returns an error if a cluster is unreachable or the query matches in several clusters. hint is
// appended to the latter error.
func (s *Set) checkUnambiguous(hint string) error {
	for _, cluster := range s.clusters {
		if cluster.err != nil {
			return fmt.Errorf("cannot tell whether %s is meant too, so choose with --context or --contexts: %w",
				cluster.Name(), cluster.err)
		}
	}
	for _, key := range s.keys {
		if matches := s.findClustersWithRelease(key); len(matches) > 1 {
			return fmt.Errorf("%s is in %s; choose one with --context%s", key, joinNames(matches), hint)
		}
	}
	matches := s.filterClusters(func(cluster *Cluster) bool { return len(cluster.selectedIDs) > 0 })
	if len(s.keys) == 0 && len(matches) > 1 {
		return fmt.Errorf("that selects releases in %s; choose one with --context%s", joinNames(matches), hint)
	}
	return nil
}

func (s *Set) findClustersWithRelease(key model.Key) []*Cluster {
	return s.filterClusters(func(cluster *Cluster) bool {
		return slices.ContainsFunc(s.listOwnIDs(cluster), func(id model.ID) bool { return id.Key == key })
	})
}

// listOwnIDs returns cluster.selectedIDs without the remote storage of a same-named HelmRelease in another cluster.
func (s *Set) listOwnIDs(cluster *Cluster) []model.ID {
	return slices.DeleteFunc(slices.Clone(cluster.selectedIDs), func(id model.ID) bool {
		return id.Unclaimed && slices.ContainsFunc(s.clusters, func(hub *Cluster) bool {
			release := hub.GetCachedRelease(hub.BuildID(id.Key))
			if release == nil {
				return false
			}
			storageID, isRemote := release.GetRemoteStorageID()
			return isRemote && storageID == id
		})
	})
}

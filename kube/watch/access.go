package watch

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"strings"

	"hrtop/kube"
	"hrtop/kube/inspect"
	"hrtop/model"
)

// ClusterAccess reads from a cluster that stores releases: the session's own, or a remote storage context.
type ClusterAccess struct {
	API kube.API
	// Records reads Helm's records from this cluster and other objects from the HelmRelease's cluster. Objects reads
	// only from this cluster.
	Records, Objects *inspect.Inspector
}

// GetAccess returns the ClusterAccess for a release's records and objects.
func (s *Session) GetAccess(release *model.Release) *ClusterAccess {
	return s.store.withLock(func() *ClusterAccess { return s.source.getAccess(release.Cluster) })
}

func (s *clusterSource) getAccess(cluster string) *ClusterAccess {
	return cmp.Or(s.clusters[cluster], s.clusters[""])
}

func (s *clusterSource) connectCluster(cluster string) (*ClusterAccess, error) {
	if s.clusters[cluster] == nil {
		remote, err := s.client.ConnectContext(cluster)
		if err != nil {
			return nil, err
		}
		s.clusters[cluster] = &ClusterAccess{
			API:     remote,
			Records: inspect.New(remoteStorageReader{s.client, remote}),
			Objects: inspect.New(remote),
		}
	}
	return s.clusters[cluster], nil
}

// SetStorageContext sets the kubeconfig context that stores the records of a HelmRelease with spec.kubeConfig.
func (s *Session) SetStorageContext(key model.Key, context string) {
	s.store.applyUpdate(func() { s.store.cache.SetStorageContext(key, context) })
}

// remoteStorageReader reads Helm's Secrets from storage, and every other object from API.
type remoteStorageReader struct {
	kube.API
	storage kube.Reader
}

func (r remoteStorageReader) Get(ctx context.Context, apiVersion string, ref model.Ref) (jsontext.Value, error) {
	if ref.Kind == model.KindSecret && strings.HasPrefix(ref.Name, kube.RecordPrefix) {
		return r.storage.Get(ctx, apiVersion, ref)
	}
	return r.API.Get(ctx, apiVersion, ref)
}

// TargetReader returns the reader of the cluster that holds the release's objects.
func (r remoteStorageReader) TargetReader() kube.Reader { return r.storage }

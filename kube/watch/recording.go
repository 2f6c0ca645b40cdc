package watch

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/diagnose"
)

// Recording is the state of a cluster at one time, read from a file.
type Recording struct {
	Name string
	// Demo marks the built-in recording.
	Demo bool
	// Now is the reference time of the diagnosis.
	Now time.Time
	// Undated means that the file has no recording time, so Now is its newest timestamp.
	Undated bool
	Objects []diagnose.Object
	// Visibilities lists the watch keys that the file covers. Any other key is NotIncluded.
	Visibilities map[model.WatchKey]model.Visibility
	Reader       kube.Reader
	// Live, if not nil, replaces all reads of live objects.
	Live map[model.ID]*model.LiveState
	// Values and FailureAnalyses are the results that a snapshot has stored.
	Values          map[model.ID]*model.ValuesCheck
	FailureAnalyses map[model.ID]*model.FailureAnalysis
	// Scope is the scope of the command that saved the snapshot.
	Scope Scope
	// Err is set if the cluster could not be read.
	Err error
	// Clusters holds the recordings of a multi-cluster snapshot, whose other fields are unset.
	Clusters []*Recording
}

// ListClusters returns one recording for each cluster.
func (r *Recording) ListClusters() []*Recording {
	if len(r.Clusters) > 0 {
		return r.Clusters
	}
	return []*Recording{r}
}

// GetVisibility returns the visibility of watchKey in the file.
func (r *Recording) GetVisibility(watchKey model.WatchKey) model.Visibility {
	if visibility, isKnown := r.Visibilities[watchKey]; isKnown {
		return visibility
	}
	return model.Visibility{State: model.NotIncluded, Reason: kube.ErrNotIncluded.Error()}
}

// StartReplay starts a Session on a recording. Unset Namespaces and Selector default to those of recording.Scope.
func StartReplay(ctx context.Context, recording *Recording, scope Scope) *Session {
	if len(scope.Namespaces) == 0 {
		scope.Namespaces = recording.Scope.Namespaces
	}
	if scope.Selector == nil || scope.Selector.Empty() {
		scope.Selector = recording.Scope.Selector
	}
	scope.StorageContexts = recording.Scope.StorageContexts
	api := kube.RecordedAPI{Reader: recording.Reader, Context: recording.Name, RecordedAt: recording.Now}
	inspector := inspect.New(api)
	source := &recordingSource{
		store:     newStore(ctx, recording.Name, scope),
		recording: recording,
		access:    ClusterAccess{API: api, Records: inspector, Objects: inspector},
	}
	source.store.applyUpdate(source.populateCache)
	return startSession(source.store, source, api)
}

// Recording returns the recording that the session replays, or nil for a live cluster.
func (s *Session) Recording() *Recording {
	if source, ok := s.source.(*recordingSource); ok {
		return source.recording
	}
	return nil
}

// recordingSource populates a store once, from a recording.
type recordingSource struct {
	store     *store
	recording *Recording
	access    ClusterAccess
}

func (s *recordingSource) populateCache() {
	cache := s.store.cache
	cache.Static, cache.IsFromFile = true, true
	for key, visibility := range s.recording.Visibilities {
		cache.SetVisibility(key, visibility)
	}
	for _, object := range s.recording.Objects {
		cache.PutObject(object)
	}
	for id, live := range s.recording.Live {
		id.Context = cache.Context
		cache.SetLiveState(id, live)
	}
	for id, check := range s.recording.Values {
		id.Context = cache.Context
		cache.SetValuesCheck(id, check)
	}
	for id, analysis := range s.recording.FailureAnalyses {
		id.Context = cache.Context
		cache.SetFailureAnalysis(id, analysis)
	}
}

func (s *recordingSource) openKey(key model.WatchKey) {
	visibility := s.recording.GetVisibility(key)
	if key.TracksObjects() && visibility.State == model.NotIncluded && key.Cluster == "" {
		// One scan of the file loads the kind for all namespaces.
		clusterWideKey := key
		clusterWideKey.Namespace = ""
		if s.loadTrackedObjects(clusterWideKey) {
			visibility = model.Visibility{State: model.Listed, Partial: true}
			s.store.cache.SetVisibility(clusterWideKey, visibility)
		}
	}
	s.store.cache.SetVisibility(key, visibility)
}

// loadTrackedObjects caches the workloads or custom resources of key. It reports whether the file has their kind.
func (s *recordingSource) loadTrackedObjects(key model.WatchKey) bool {
	if s.store.cache.Visibilities()[key].IsListed() {
		return true
	}
	items, err := s.recording.Reader.List(s.store.ctx, key.APIVersion, key, metav1.ListOptions{})
	for _, item := range items {
		if object, ok, _ := DecodeObject(key, item); ok {
			s.store.cache.PutObject(object)
		}
	}
	return err == nil
}

func (s *recordingSource) getTime() time.Time { return s.recording.Now }
func (s *recordingSource) computeStatus() Status {
	err := s.recording.Err
	return Status{Loaded: err == nil, Err: err, Namespaces: s.store.scope.Namespaces}
}
func (s *recordingSource) getAccess(string) *ClusterAccess { return &s.access }
func (s *recordingSource) canReadObjects() bool            { return s.recording.Live == nil }
func (s *recordingSource) onReleaseChanged(*model.Release) {}
func (s *recordingSource) onListsLoaded()                  {}

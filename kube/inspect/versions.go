package inspect

import (
	"context"
	"sync"
	"time"

	"hrtop/kube"
	"hrtop/model"
)

const (
	// idleWatchTimeout exceeds the longest refresh interval of a release's objects.
	idleWatchTimeout = 40 * time.Second
	// maxVersionWatches limits the open watches. Further collections are listed on each call.
	maxVersionWatches = 100
)

// collection is one kind in one namespace.
type collection struct{ apiVersion, kind, namespace string }

// versionWatches tracks the resource versions of collections until they are idle for idleWatchTimeout.
type versionWatches struct {
	mu          sync.Mutex
	openWatches map[collection]*versionWatch
}

type versionWatch struct {
	versions  map[string]string
	idleTimer *time.Timer
}

// getVersions returns the resource version of each named object, or "" if it is deleted or cannot be listed.
func (w *versionWatches) getVersions(ctx context.Context, api kube.API, key collection, names []string) []string {
	versions := make([]string, len(names))
	client, isLive := api.(*kube.Client)
	if !isLive {
		return versions
	}
	w.mu.Lock()
	entry := w.openWatches[key]
	w.mu.Unlock()
	if entry == nil {
		entry = w.startWatch(ctx, client, key)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry.idleTimer != nil {
		entry.idleTimer.Reset(idleWatchTimeout)
	}
	for i, name := range names {
		versions[i] = entry.versions[name]
	}
	return versions
}

// startWatch lists a collection's metadata, and then watches it if the limit and the connection permit.
func (w *versionWatches) startWatch(ctx context.Context, client *kube.Client, key collection) *versionWatch {
	entry := &versionWatch{versions: map[string]string{}}
	resource, err := client.ResolveResource(ctx, key.apiVersion, key.kind)
	if err != nil {
		return entry
	}
	objects, resourceVersion, err := client.ListResourceMetadata(ctx, resource, key.namespace)
	for i := range objects {
		entry.versions[objects[i].Name] = objects[i].ResourceVersion
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// Without pings, a dead connection is indistinguishable from an idle one.
	if err != nil || !client.HasPings() || w.openWatches[key] != nil || len(w.openWatches) >= maxVersionWatches {
		return entry
	}
	ctx, stop := context.WithCancel(ctx)
	w.openWatches[key] = entry
	entry.idleTimer = time.AfterFunc(idleWatchTimeout, stop)
	go func() {
		defer stop()
		path := resource.BuildPath(model.Key{Namespace: key.namespace})
		options := kube.WatchOptions{Path: path, ResourceVersion: resourceVersion, MetadataOnly: true}
		// After any error, the next call of getVersions lists again.
		_ = client.Watch(ctx, options, func(event kube.WatchEvent) error {
			w.mu.Lock()
			defer w.mu.Unlock()
			if event.IsDeletion {
				delete(entry.versions, event.Name)
			} else {
				entry.versions[event.Name] = event.ResourceVersion
			}
			return nil
		})
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.openWatches, key)
	}()
	return entry
}

package clusterset

import (
	"context"
	"encoding/json/v2"
	"maps"
	"os/user"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/kube/watch"
	"hrtop/model"
)

// Cluster is one context or one recorded cluster.
type Cluster struct {
	// Session is the object cache. It is nil until Set.ResolveNames, Set.Start or Set.WithCluster starts the cluster.
	*watch.Session

	// Exactly one of client and recording is set.
	client    *kube.Client
	recording *watch.Recording
	// paths are the --from arguments.
	paths []string

	parentCtx   context.Context
	stopSession context.CancelFunc
	getUser     func() string

	// mu guards scope.Storage, which SetStorageContext replaces.
	mu    sync.Mutex
	scope watch.Scope

	selectedIDs []model.ID
	err         error
}

// NewCluster starts watching a live cluster until ctx ends.
func NewCluster(ctx context.Context, client *kube.Client, scope watch.Scope) *Cluster {
	return (&Cluster{parentCtx: ctx, client: client, scope: scope}).startSession()
}

// NewRecordedCluster starts replaying a recording until ctx ends.
func NewRecordedCluster(ctx context.Context, recording *watch.Recording, scope watch.Scope) *Cluster {
	return (&Cluster{parentCtx: ctx, recording: recording, scope: scope}).startSession()
}

// startSession replaces the Session with a new one for the current scope.
func (c *Cluster) startSession() *Cluster {
	c.Close()
	ctx, cancel := context.WithCancel(c.parentCtx)
	c.stopSession = cancel
	if c.IsLive() {
		c.Session = watch.StartLive(ctx, c.client, c.scope)
	} else {
		c.Session = watch.StartReplay(ctx, c.recording, c.scope)
	}
	if c.getUser == nil {
		api := c.API()
		c.getUser = sync.OnceValue(func() string { return describeUser(c.parentCtx, api) })
	}
	return c
}

// markFailed replaces the Session with an empty one whose Status reports err.
func (c *Cluster) markFailed(err error) {
	c.Close()
	c.err = err
	c.selectedIDs = nil
	c.Session = watch.StartReplay(c.parentCtx, newUnreachableRecording(c.Name(), err), watch.Scope{})
}

// newUnreachableRecording returns a placeholder for an unreadable cluster, so that the Set still lists that cluster.
func newUnreachableRecording(name string, err error) *watch.Recording {
	return &watch.Recording{Name: name, Now: time.Now(), Err: err}
}

// Close stops the cluster's watches.
func (c *Cluster) Close() {
	if c.stopSession != nil {
		c.stopSession()
	}
}

// IsLive reports whether the cluster has a client. It is false for a recording and for an unusable context.
func (c *Cluster) IsLive() bool { return c.client != nil }

// Name returns the context name, which is ID.Context of the cluster's releases.
func (c *Cluster) Name() string {
	if c.IsLive() {
		return c.client.Context
	}
	return c.recording.Name
}

// DisplayName is Name, preceded by the actual cluster if --cluster or --server redirects the context.
func (c *Cluster) DisplayName() string {
	if c.IsLive() {
		return c.client.DisplayName()
	}
	return c.recording.Name
}

func (c *Cluster) getDefaultNamespace() string {
	if c.IsLive() {
		return c.client.Namespace
	}
	return metav1.NamespaceDefault
}

// Err returns the error with which the cluster failed in Set.ResolveNames or Set.ForEachCluster.
func (c *Cluster) Err() error { return c.err }

// SelectedIDs returns the releases that Set.ResolveNames selected in this cluster.
func (c *Cluster) SelectedIDs() []model.ID { return c.selectedIDs }

// RequestedNamespaces returns the namespaces that the user specified, or nil for all namespaces.
func (c *Cluster) RequestedNamespaces() []string { return c.scope.Namespaces }

// UsesPlugin reports whether Login runs a credential plugin, which may require terminal input.
func (c *Cluster) UsesPlugin() bool { return c.IsLive() && c.client.UsesPlugin() }

// Login runs the credential plugin, if any, with access to the terminal. Call it before the cluster is started.
func (c *Cluster) Login(ctx context.Context) error {
	if !c.UsesPlugin() {
		return nil
	}
	return c.client.Login(ctx)
}

// SetStorageContext sets contextName as the storage context of the HelmRelease key, which has spec.kubeConfig. A Set
// that a With method derives inherits the setting.
func (c *Cluster) SetStorageContext(key model.Key, contextName string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	storage := map[model.Key]string{}
	maps.Copy(storage, c.scope.StorageContexts) // The Session and other clusters share the old map.
	storage[key] = contextName
	c.scope.StorageContexts = storage
	c.Session.SetStorageContext(key, contextName)
}

func (c *Cluster) copyScope() watch.Scope {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.scope
}

// GetUser returns "local account (cluster user)", since teams often share one of the two. Only the first call sends a
// request.
func (c *Cluster) GetUser() string { return c.getUser() }

func describeUser(ctx context.Context, api kube.API) string {
	name := "unknown"
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	var review authenticationv1.SelfSubjectReview
	response, err := api.Create(ctx, "authentication.k8s.io/v1", model.Ref{Kind: "SelfSubjectReview"}, review)
	if err != nil || json.Unmarshal(response, &review, kube.LenientJSON) != nil {
		return name
	}
	return name + " (" + review.Status.UserInfo.Username + ")"
}

func (c *Cluster) listRecordedKeys() (keys []model.Key) {
	for _, object := range c.recording.Objects {
		if object.HelmRelease != nil {
			keys = append(keys, object.HelmRelease.Key())
		}
	}
	return keys
}

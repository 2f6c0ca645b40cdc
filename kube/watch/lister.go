package watch

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/diagnose"
)

// lister lists the objects of one watch key.
type lister struct {
	client   *kube.Client
	watchKey model.WatchKey
	// resource is the version that the last list used.
	resource kube.Resource
}

// ListUncached lists objects of the session's own cluster from the API server, without caching or watching them.
func (s *Session) ListUncached(ctx context.Context, watchKey model.WatchKey) ([]diagnose.Object, error) {
	client, isLive := s.api.(*kube.Client)
	if !isLive {
		return nil, kube.RecordingError{Operation: "listing kind " + watchKey.Kind}
	}
	objects, _, err := (&lister{client: client, watchKey: watchKey}).listObjects(ctx, "")
	return objects, err
}

// listObjects returns the objects at the newest served API version, and the list's resource version.
func (l *lister) listObjects(
	ctx context.Context, resourceVersion string,
) (objects []diagnose.Object, version string, err error) {
	if l.watchKey.GetClass() == model.CustomResourceClass {
		return l.listCustomResources(ctx, resourceVersion)
	}
	for _, l.resource = range kube.ListKnownResources(l.watchKey.Kind) {
		objects, version, err = l.listKnownResource(ctx, resourceVersion)
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	return objects, version, err
}

// listKnownResource lists l.resource, and decodes its items into the type of the watch key's class.
func (l *lister) listKnownResource(ctx context.Context, resourceVersion string) ([]diagnose.Object, string, error) {
	switch l.watchKey.GetClass() {
	case model.KustomizationClass:
		return l.listTypedObjects(ctx, resourceVersion, func(item *model.Kustomization) diagnose.Object {
			return diagnose.Object{Kustomization: item}
		})
	case model.WorkloadClass:
		return l.listTypedObjects(ctx, resourceVersion, func(workload *kube.Workload) diagnose.Object {
			return wrapWorkload(l.watchKey, workload)
		})
	case model.RecordClass:
		return l.listRecords(ctx, resourceVersion)
	case model.ReleaseClass:
		return l.listTypedObjects(ctx, resourceVersion, func(hr *model.HelmRelease) diagnose.Object {
			return diagnose.Object{HelmRelease: hr}
		})
	case model.LeaderClass:
		return l.listTypedObjects(ctx, resourceVersion, func(leader *model.ControllerLease) diagnose.Object {
			return diagnose.Object{Leader: leader}
		})
	case model.ControllerClass:
		return l.listTypedObjects(ctx, resourceVersion, func(deployment *kube.Deployment) diagnose.Object {
			return diagnose.Object{Controller: deployment.ToController()}
		})
	case model.SourceClass:
		return l.listTypedObjects(ctx, resourceVersion, func(source *model.Source) diagnose.Object {
			return diagnose.Object{Source: source}
		})
	default:
		return nil, "", nil
	}
}

func (l *lister) listRecords(ctx context.Context, resourceVersion string) ([]diagnose.Object, string, error) {
	records, version, err := l.client.ListRecords(ctx, l.watchKey.Namespace, model.RecordSelector, resourceVersion)
	objects := make([]diagnose.Object, len(records))
	for i, record := range records {
		record.Cluster = l.watchKey.Cluster
		objects[i].Record = record
	}
	return objects, version, err
}

func (l *lister) listTypedObjects[T any](
	ctx context.Context, resourceVersion string, wrap func(*T) diagnose.Object,
) ([]diagnose.Object, string, error) {
	stream, err := l.client.OpenStream(ctx, l.getPath(), kube.AcceptJSON,
		"resourceVersion", resourceVersion,
		"labelSelector", l.watchKey.GetSelector(),
		"fieldSelector", l.getFieldSelector(),
	)
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = stream.Close() }()
	var list struct {
		Meta  metav1.ListMeta `json:"metadata"`
		Items []*T            `json:"items"`
	}
	if err := json.UnmarshalRead(stream, &list, kube.LenientJSON); err != nil {
		return nil, "", fmt.Errorf("reading the list of %s: %w", l.resource.Resource, err)
	}
	objects := make([]diagnose.Object, 0, len(list.Items))
	for _, item := range list.Items {
		if object := wrap(item); object != (diagnose.Object{}) {
			objects = append(objects, object)
		}
	}
	return objects, list.Meta.ResourceVersion, nil
}

func (l *lister) getPath() string {
	return l.resource.BuildPath(model.Key{Namespace: l.watchKey.Namespace})
}

func (l *lister) getFieldSelector() string {
	if l.watchKey.Name == "" {
		return ""
	}
	return "metadata.name=" + l.watchKey.Name
}

func (l *lister) listCustomResources(ctx context.Context, resourceVersion string) ([]diagnose.Object, string, error) {
	resource, err := l.client.ResolveAnyVersion(ctx, l.watchKey.APIVersion, l.watchKey.Kind)
	if err != nil {
		l.resource.Resource = l.watchKey.Kind // markForbidden includes this name in its message.
		return nil, "", err
	}
	l.resource = resource
	var decodeErr error
	objects, version, err := l.listTypedObjects(ctx, resourceVersion, func(raw *jsontext.Value) diagnose.Object {
		object, _, err := DecodeObject(l.watchKey, *raw)
		decodeErr = cmp.Or(decodeErr, err)
		return object
	})
	return objects, version, cmp.Or(err, decodeErr)
}

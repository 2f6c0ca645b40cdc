package inspect

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube"
	"hrtop/model"
)

// EventHistory holds the Events that the cluster retains for a release.
type EventHistory struct {
	Events []Event
	// Errors has a message for each object whose Events could not be listed.
	Errors []string
	// NotIncluded is true for a recording without Events.
	NotIncluded bool
}

// ReadEventHistory lists the Events of a HelmRelease, its sources and its Kustomization. For an unmanaged release it
// lists those that hrtop created.
func (i *Inspector) ReadEventHistory(ctx context.Context, release *model.Release) (history EventHistory) {
	recordError := func(subject string, err error) {
		if errors.Is(err, kube.ErrNotIncluded) {
			history.NotIncluded = true
		} else if err != nil {
			history.Errors = append(
				history.Errors,
				fmt.Sprintf("The Events of %s cannot be read: %s.", subject, formatError(err)),
			)
		}
	}
	hr := release.HelmRelease
	if hr == nil {
		events, err := i.listRecordEvents(ctx, release.Storage)
		history.Events = events
		recordError("Helm's records", err)
		return history
	}
	objects := []model.Ref{{Kind: model.KindHelmRelease, Key: hr.Key()}}
	for _, link := range release.Chain {
		objects = append(objects, link.Ref)
	}
	if key, isManaged := hr.FindKustomization(); isManaged {
		objects = append(objects, model.Ref{Kind: "Kustomization", Key: key})
	}
	events, errs := i.listEventsPerObject(ctx, objects)
	history.Events = events
	for n, err := range errs {
		recordError(objects[n].String(), err)
	}
	return history
}

// listRecordEvents lists hrtop's Events about a release's records, including deleted records.
func (i *Inspector) listRecordEvents(ctx context.Context, storage model.Key) (events []Event, err error) {
	items, err := listCoreObjects[corev1.Event](ctx, i.api, model.WatchKey{Kind: "Event", Namespace: storage.Namespace},
		metav1.ListOptions{FieldSelector: "involvedObject.kind=" + model.KindSecret})
	for _, e := range items {
		revision, hasPrefix := strings.CutPrefix(e.InvolvedObject.Name, kube.RecordPrefix+storage.Name+".v")
		if hasPrefix && strings.Trim(revision, "0123456789") == "" {
			secret := model.Ref{Kind: model.KindSecret, Namespace: storage.Namespace, Name: e.InvolvedObject.Name}
			events = append(events, convertEvent(secret, &e))
		}
	}
	return events, err
}

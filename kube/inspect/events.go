package inspect

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"hrtop/model"
	"hrtop/model/parallel"
)

// maxEventObjects bounds the number of list requests in ListEvents.
const maxEventObjects = 12

// Event is one Kubernetes Event. Message can contain secrets.
type Event struct {
	Object              model.Ref
	FirstSeen, LastSeen time.Time
	Count               int
	IsWarning           bool
	Reason, Message     string
	// ValuesDigest is the digest of the attempt's values, if helm-controller annotated the Event with it.
	ValuesDigest string
	// Reporter is the component that created the Event.
	Reporter string
	// PreciseTime is FirstSeen with nanosecond precision, or zero. ResourceVersion orders updates, and is 0 if unknown.
	PreciseTime     time.Time
	ResourceVersion uint64
}

// ListEvents returns the events of a release, its sources and its unhealthy objects, newest first. If some cannot be
// listed, it returns the rest and the first error.
func (i *Inspector) ListEvents(ctx context.Context, release *model.Release) ([]Event, error) {
	events, errs := i.listEventsPerObject(ctx, selectEventObjects(release))
	// The server lists Events oldest first, and timestamps have a precision of one second, so ties need the reverse
	// order.
	slices.Reverse(events)
	slices.SortStableFunc(events, func(a, b Event) int {
		return cmp.Or(b.LastSeen.Compare(a.LastSeen), cmp.Compare(b.ResourceVersion, a.ResourceVersion))
	})
	return events, cmp.Or(errs...)
}

// listEventsPerObject returns one error, which can be nil, for each of objects.
func (i *Inspector) listEventsPerObject(ctx context.Context, objects []model.Ref) ([]Event, []error) {
	eventLists := make([][]Event, len(objects))
	errs := make([]error, len(objects))
	parallel.ForEach(len(objects), maxConcurrentReads, func(n int) {
		eventLists[n], errs[n] = i.listObjectEvents(ctx, objects[n])
	})
	return slices.Concat(eventLists...), errs
}

func selectEventObjects(release *model.Release) []model.Ref {
	var objects []model.Ref
	for _, link := range release.Chain {
		objects = append(objects, link.Ref)
	}
	if release.HelmRelease != nil {
		objects = append(objects, model.Ref{Kind: model.KindHelmRelease, Key: release.HelmRelease.Key()})
	}
	if release.Live != nil && (release.HelmRelease == nil || release.HelmRelease.Spec.KubeConfig == nil) {
		for _, object := range release.Live.Objects {
			if object.Health != model.Healthy && object.Health != model.HealthUnreadable && object.Namespace != "" {
				objects = append(objects, object.Ref)
			}
		}
	}
	return objects[:min(len(objects), maxEventObjects)]
}

func (i *Inspector) listObjectEvents(ctx context.Context, object model.Ref) ([]Event, error) {
	selector := fields.Set{"involvedObject.kind": object.Kind, "involvedObject.name": object.Name}.AsSelector()
	items, err := listCoreObjects[corev1.Event](ctx, i.api, model.WatchKey{Kind: "Event", Namespace: object.Namespace},
		metav1.ListOptions{FieldSelector: selector.String()})
	var events []Event
	for _, e := range items {
		if e.InvolvedObject.Kind == object.Kind && e.InvolvedObject.Name == object.Name {
			events = append(events, convertEvent(object, &e))
		}
	}
	return events, err
}

func convertEvent(object model.Ref, e *corev1.Event) Event {
	event := Event{
		Object:       object,
		LastSeen:     model.MaxTime(e.LastTimestamp.Time, e.EventTime.Time),
		Count:        int(e.Count),
		IsWarning:    e.Type == corev1.EventTypeWarning,
		Reason:       e.Reason,
		Message:      e.Message,
		ValuesDigest: e.Annotations["helm.toolkit.fluxcd.io/token"],
		Reporter:     cmp.Or(e.Source.Component, e.ReportingController),
	}
	if e.Series != nil {
		event.LastSeen = e.Series.LastObservedTime.Time
		event.Count = int(e.Series.Count)
	}
	if event.LastSeen.IsZero() {
		event.LastSeen = e.CreationTimestamp.Time
	}
	event.FirstSeen = cmp.Or(e.FirstTimestamp.Time, e.EventTime.Time, event.LastSeen)
	event.ResourceVersion, _ = strconv.ParseUint(e.ResourceVersion, 10, 64)
	// client-go ends the name of an Event with its creation time in hexadecimal nanoseconds.
	nanos, err := strconv.ParseInt(e.Name[strings.LastIndexByte(e.Name, '.')+1:], 16, 64)
	if err == nil && time.Unix(0, nanos).Unix() == event.FirstSeen.Unix() {
		event.PreciseTime = time.Unix(0, nanos)
	}
	return event
}

// FindCorrectionFailure returns the error of Flux's current drift correction, or "". It can contain secrets.
func (i *Inspector) FindCorrectionFailure(ctx context.Context, hr *model.HelmRelease) (message string) {
	// Without permission to list Events, the finding omits the reason.
	events, _ := i.listObjectEvents(ctx, model.Ref{Kind: model.KindHelmRelease, Key: hr.Key()})
	transitionTime := hr.GetCondition(model.Ready).Since
	for _, event := range events {
		if event.Reason == "DriftCorrectionFailed" && !event.LastSeen.Before(transitionTime) {
			message, transitionTime = event.Message, event.LastSeen
		}
	}
	return message
}

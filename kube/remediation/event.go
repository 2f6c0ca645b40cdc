package remediation

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hrtop/model"
	"hrtop/model/plan"
)

const eventTimeout = 3 * time.Second

// recordEvent creates an Event for step in the background. Errors, including a missing permission, are ignored.
func (e *execution) recordEvent(ctx context.Context, step plan.Step) {
	e.isEventHandled = true
	var involvedObject corev1.ObjectReference
	if hr := e.Release.HelmRelease; hr != nil {
		involvedObject = corev1.ObjectReference{
			APIVersion: hr.APIVersion,
			Kind:       model.KindHelmRelease,
			Namespace:  hr.Meta.Namespace,
			Name:       hr.Meta.Name,
			UID:        types.UID(hr.Meta.UID),
		}
	} else {
		newest := e.Release.GetNewestRecord()
		involvedObject = corev1.ObjectReference{
			APIVersion: "v1",
			Kind:       model.KindSecret,
			Namespace:  newest.Storage.Namespace,
			Name:       newest.Secret,
			UID:        types.UID(newest.UID),
		}
	}
	message := string(e.Request.Action)
	if e.Request.User != "" {
		message += " by " + e.Request.User
	}
	now := metav1.NewTime(e.cluster.Now())
	event := corev1.Event{
		GenerateName:   "hrtop-",
		InvolvedObject: involvedObject,
		Type:           corev1.EventTypeNormal,
		Reason:         "ManualAction",
		Message:        message + ": " + step.String(),
		Source:         corev1.EventSource{Component: model.WriterHrtop},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}
	e.pendingEvents.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), eventTimeout)
		defer cancel()
		_, _ = e.releaseAPI.Create(ctx, "v1", model.Ref{Kind: "Event", Namespace: involvedObject.Namespace}, event)
	})
}

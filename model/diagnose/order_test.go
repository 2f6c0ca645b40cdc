package diagnose_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/modeltest"
	"hrtop/model/proptest"
)

var releaseNames = []string{"api", "apis", "queue", "worker"}

// watchEvent is one watch event. Events are ordered per object, but not across objects.
type watchEvent struct {
	object  diagnose.Object
	deleted bool
}

func drawFixture(t *rapid.T) *modeltest.Fixture {
	const age = time.Hour
	s := modeltest.NewHealthyFixture(rapid.SampledFrom(releaseNames).Draw(t, "name"))
	switch rapid.IntRange(0, 7).Draw(t, "state") {
	case 0:
		s.WithRunningAction("upgrade", time.Minute)
	case 1:
		s.WithSuspend(true)
	case 2:
		s.WithCondition(model.Ready, "False", "UpgradeFailed", "", age).
			WithCondition(model.Stalled, "True", "RetriesExceeded", "", age).WithSnapshot(2, model.Failed)
	case 3, 4:
		s.HelmRelease.Spec.DependsOn = []model.Dependency{
			{Name: rapid.SampledFrom(append(releaseNames, "queues")).Draw(t, "dependency")},
		}
		s.WithCondition(model.Ready, "False", "DependencyNotReady", "", age)
	case 5:
		s.HelmRelease.Spec.ReleaseName = rapid.SampledFrom(releaseNames).Draw(t, "releaseName")
	case 6:
		s.HelmRelease.Meta.Generation++
	}
	if rapid.Bool().Draw(t, "has a source") {
		s.HelmRelease.Spec.ChartRef = &model.Ref{
			Kind: model.KindOCIRepository, Name: rapid.SampledFrom(releaseNames).Draw(t, "source"),
		}
	}
	return s
}

func drawEvent(t *rapid.T) watchEvent {
	s := drawFixture(t)
	e := watchEvent{
		object: diagnose.Object{HelmRelease: s.HelmRelease}, deleted: rapid.IntRange(0, 4).Draw(t, "deleted") == 4,
	}
	switch rapid.IntRange(0, 5).Draw(t, "kind") {
	case 0, 1:
		status := rapid.SampledFrom([]model.Status{
			model.Deployed, model.Failed, model.PendingUpgrade, model.Uninstalling, model.Uninstalled,
		}).Draw(t, "status")
		s.WithRecord(
			rapid.IntRange(1, 2).Draw(t, "revision"), status,
			rapid.SampledFrom([]string{model.WriterFlux, "Helm"}).Draw(t, "writer"), time.Hour,
		)
		e.object = diagnose.Object{Record: &s.Records[len(s.Records)-1]}
	case 2:
		ready := model.Condition{
			Type: model.Ready, Status: rapid.SampledFrom([]string{"True", "False"}).Draw(t, "ready"),
			Since: modeltest.Now.Add(-time.Hour),
		}
		e.object = diagnose.Object{Source: &model.Source{
			Kind:   model.KindOCIRepository,
			Meta:   model.Meta{Namespace: modeltest.Namespace, Name: s.HelmRelease.Meta.Name},
			Status: model.SourceStatus{Conditions: model.Conditions{ready}},
		}}
	}
	return e
}

// diagnoseUntilStable calls Diagnose at each scheduled check time for one minute, and returns the final findings.
func diagnoseUntilStable(cache *diagnose.ObjectCache, now time.Time) map[model.ID][]model.Finding {
	end := modeltest.Now.Add(time.Minute)
	for ; !now.IsZero() && !now.After(end); now = cache.GetNextCheckTime() {
		cache.DiagnoseReleases(now)
	}
	findings := map[model.ID][]model.Finding{}
	for release := range cache.AllReleases {
		findings[release.ID] = release.Findings
	}
	return findings
}

func TestDiagnose_IsIndependentOfEventOrder(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		events := rapid.SliceOfN(rapid.Custom(drawEvent), 12, 40).Draw(t, "events")
		queues, finalObjects := map[model.Ref][]watchEvent{}, map[model.Ref]diagnose.Object{}
		var eventOrder []model.Ref
		for _, e := range events {
			ref := e.object.Ref()
			queues[ref] = append(queues[ref], e)
			eventOrder = append(eventOrder, ref)
			finalObjects[ref] = e.object
			if e.deleted {
				delete(finalObjects, ref)
			}
		}
		expected := diagnoseUntilStable(
			modeltest.NewListedCache(slices.Collect(maps.Values(finalObjects))), modeltest.Now,
		)

		cache, now := modeltest.NewListedCache(nil), modeltest.Now
		for _, ref := range rapid.Permutation(eventOrder).Draw(t, "order") {
			if e := queues[ref][0]; e.deleted {
				cache.DeleteObject(e.object)
			} else {
				cache.PutObject(e.object)
			}
			queues[ref] = queues[ref][1:]
			now = now.Add(500 * time.Millisecond)
			if rapid.Bool().Draw(t, "diagnose") {
				cache.DiagnoseReleases(now)
			}
		}
		if actual := diagnoseUntilStable(cache, now); !reflect.DeepEqual(actual, expected) {
			t.Fatalf("incremental findings:\n%+v\nfindings from a full list:\n%+v", actual, expected)
		}
	})
}

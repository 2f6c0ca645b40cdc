// Package modeltest builds fixtures for the tests of rules and plans.
package modeltest

import (
	"fmt"
	"slices"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/record"
)

// Now is the current time in every fixture.
var Now = time.Date(2027, 1, 3, 12, 0, 0, 0, time.UTC)

// Namespace is the namespace of every fixture.
const Namespace = "shop"

// Fixture is a HelmRelease with its records and related objects.
type Fixture struct {
	HelmRelease *model.HelmRelease
	// Records are ordered oldest first.
	Records        []model.Record
	RelatedObjects []diagnose.Object
	Live           *model.LiveState
}

// NewHealthyFixture returns a release that has been Ready at v1 for a day.
func NewHealthyFixture(name string) *Fixture {
	const day = 24 * time.Hour
	f := &Fixture{HelmRelease: &model.HelmRelease{
		APIVersion: "helm.toolkit.fluxcd.io/v2",
		Meta: model.Meta{
			Namespace: Namespace, Name: name, UID: name, Generation: 1, CreationTimestamp: Now.Add(-day),
		},
		Status: model.ReleaseStatus{
			ObservedGeneration: 1, LastAttemptedGeneration: 1, StorageNamespace: Namespace,
			LastAttemptedAction: "install", LastAttemptedRevision: "1.0.0",
			LastAttemptedConfigDigest: record.ComputeDigest(nil),
		},
	}}
	return f.WithCondition(model.Ready, "True", "InstallSucceeded", "", day).WithSnapshot(1, model.Deployed).
		WithRecord(1, model.Deployed, model.WriterFlux, day)
}

// WithCondition sets a condition whose last transition was at Now minus age.
func (f *Fixture) WithCondition(conditionType, status, reason, message string, age time.Duration) *Fixture {
	others := slices.DeleteFunc(f.HelmRelease.Status.Conditions, func(c model.Condition) bool {
		return c.Type == conditionType
	})
	f.HelmRelease.Status.Conditions = append(others, model.Condition{
		Type: conditionType, Status: status, Reason: reason, Message: message,
		ObservedGeneration: f.HelmRelease.Meta.Generation, Since: Now.Add(-age),
	})
	return f
}

// WithRunningAction sets the conditions of a running install or upgrade.
func (f *Fixture) WithRunningAction(action string, age time.Duration) *Fixture {
	message := "Running '" + action + "' action with timeout of 5m0s"
	return f.WithCondition(model.Ready, "Unknown", "Progressing", message, age).
		WithCondition(model.Reconciling, "True", "Progressing", message, age)
}

// WithSnapshot adds a revision to status.history.
func (f *Fixture) WithSnapshot(revision int, status model.Status) *Fixture {
	others := slices.DeleteFunc(f.HelmRelease.Status.History, func(old model.Snapshot) bool {
		return old.Revision == revision
	})
	f.HelmRelease.Status.History = append(others, model.Snapshot{
		APIVersion: "v2", Name: f.HelmRelease.Meta.Name, Namespace: Namespace, Revision: revision, Status: status,
		Chart: "app", ChartVersion: "1.0.0", ConfigDigest: record.ComputeDigest(nil),
	})
	return f
}

// WithRecord adds a storage record with its summary loaded.
func (f *Fixture) WithRecord(revision int, status model.Status, writer string, age time.Duration) *Fixture {
	secret := fmt.Sprintf("sh.helm.release.v1.%s.v%d", f.HelmRelease.Meta.Name, revision)
	others := slices.DeleteFunc(f.Records, func(old model.Record) bool { return old.Revision == revision })
	f.Records = append(others, model.Record{
		Storage: f.HelmRelease.Key(), Secret: secret, UID: secret, ResourceVersion: string(status), Revision: revision,
		Label:        status,
		CreationTime: Now.Add(-age), WriteTime: Now.Add(-age), Creator: writer, Writer: writer,
		Summary: &model.Summary{Status: status, Chart: "app", ChartVersion: "1.0.0"},
	})
	return f
}

// WithSuspend sets spec.suspend. If acknowledged is true, it also advances status.observedGeneration.
func (f *Fixture) WithSuspend(acknowledged bool) *Fixture {
	f.HelmRelease.Spec.Suspend = true
	f.HelmRelease.Meta.Generation++
	if acknowledged {
		f.HelmRelease.Status.ObservedGeneration = f.HelmRelease.Meta.Generation
	}
	return f
}

// WithChartVersion sets spec.chart to an exact version, and adds its HelmRepository and HelmChart.
func (f *Fixture) WithChartVersion(version string) *Fixture {
	spec := model.SourceSpec{
		Chart: "app", Version: version,
		SourceRef: model.Ref{Kind: model.KindHelmRepository, Key: model.Key{Name: "charts"}},
	}
	f.HelmRelease.Spec.Chart = &model.ChartTemplate{Spec: spec}
	ready := model.SourceStatus{
		Conditions: model.Conditions{{Type: model.Ready, Status: "True"}}, ChartName: "app",
		Artifact: model.Artifact{Revision: version},
	}
	f.RelatedObjects = slices.DeleteFunc(f.RelatedObjects, func(o diagnose.Object) bool { return o.Source != nil })
	f.RelatedObjects = append(f.RelatedObjects,
		diagnose.Object{
			Source: &model.Source{
				Kind: model.KindHelmRepository, Meta: model.Meta{Namespace: Namespace, Name: "charts"}, Status: ready,
			},
		},
		diagnose.Object{
			Source: &model.Source{
				Kind: model.KindHelmChart,
				Meta: model.Meta{Namespace: Namespace, Name: Namespace + "-" + f.HelmRelease.Meta.Name}, Spec: spec,
				Status: ready,
			},
		})
	return f
}

// WithController adds the Deployment of the release's controller.
func (f *Fixture) WithController(controller model.Controller) *Fixture {
	controller.Key = model.Key{Namespace: "flux-system", Name: "helm-controller"}
	others := slices.DeleteFunc(f.RelatedObjects, func(o diagnose.Object) bool { return o.Controller != nil })
	f.RelatedObjects = append(others, diagnose.Object{Controller: &controller})
	return f
}

// With applies change to the fixture.
func (f *Fixture) With(change func(*Fixture)) *Fixture {
	change(f)
	return f
}

// ListObjects returns all objects of the fixture.
func (f *Fixture) ListObjects() []diagnose.Object {
	objects := append([]diagnose.Object{{HelmRelease: f.HelmRelease}}, f.RelatedObjects...)
	for i := range f.Records {
		objects = append(objects, diagnose.Object{Record: &f.Records[i]})
	}
	return objects
}

// ID returns the ID of the fixture's release.
func (f *Fixture) ID() model.ID { return model.ID{Key: f.HelmRelease.Key()} }

// NewListedCache returns an ObjectCache in which every kind is listed and contains only objects.
func NewListedCache(objects []diagnose.Object) *diagnose.ObjectCache {
	cache := diagnose.NewObjectCache()
	for kind := range model.Kinds {
		isOther := func(o diagnose.Object) bool { return o.Ref().Kind != kind || o.Workload != nil }
		cache.ReplaceObjects(model.WatchKey{Kind: kind}, slices.DeleteFunc(slices.Clone(objects), isOther))
	}
	setTrackedLists(cache, objects)
	return cache
}

// DiagnoseRelease returns the release with its findings at Now.
func (f *Fixture) DiagnoseRelease() *model.Release {
	cache := NewListedCache(f.ListObjects())
	cache.SetMasker(f.ID(), passthroughMasker{})
	cache.SetLiveState(f.ID(), f.Live)
	cache.DiagnoseReleases(Now)
	return cache.GetRelease(f.ID())
}

type passthroughMasker struct{}

func (passthroughMasker) MaskText(text string) string       { return text }
func (passthroughMasker) MaskFailure(text, _ string) string { return text }

// WithEmptyInventory sets a status.inventory without entries.
func (f *Fixture) WithEmptyInventory() *Fixture {
	f.HelmRelease.Status.Inventory = &model.Inventory{Entries: []model.InventoryEntry{}}
	return f
}

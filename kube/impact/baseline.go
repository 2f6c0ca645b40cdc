package impact

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/model"
	"hrtop/model/parallel"
)

// Baseline is the state of a release's objects and their dependents before an action.
type Baseline struct {
	initialAnalyzer *Analyzer
	objects         []model.Deletion
}

// RecordBaseline reads everything that an action on the objects and hooks could delete.
func RecordBaseline(ctx context.Context, cluster Cluster, objects, hooks []Object) *Baseline {
	baseline := &Baseline{initialAnalyzer: New(cluster)}
	// AnalyzeDeletion adds the objects with a keep policy, which a user or a repair can still delete.
	worstCase := baseline.initialAnalyzer.AnalyzeWorstCase(ctx, objects, hooks)
	reachableImpact := worstCase.Merge(baseline.initialAnalyzer.AnalyzeDeletion(ctx, objects...))
	baseline.objects = slices.DeleteFunc(reachableImpact.Deletions, func(object model.Deletion) bool {
		return object.UID == "" && object.DataDescription == ""
	})
	return baseline
}

// Observation is the difference between a Baseline and the current state.
type Observation struct {
	// Deleted are absent, terminating or recreated. Pending still exist, and a controller is about to delete them.
	Deleted, Pending []model.Deletion
	// Unreadable holds the objects whose read failed before or after the action.
	Unreadable []model.Deletion
}

// ObserveDeletions reads the objects again. orphanedRefs lists those that were deleted with orphan propagation.
func (b *Baseline) ObserveDeletions(ctx context.Context, orphanedRefs ...model.Ref) (observation Observation) {
	currentAnalyzer := New(b.initialAnalyzer.cluster)
	parallel.ForEach(len(b.objects), maxConcurrency, func(i int) {
		// The loop below handles the cached error.
		_, _ = currentAnalyzer.ReadMetadata(ctx, b.objects[i].APIVersion, b.objects[i].Ref)
	})
	pendingTraversal := b.initialAnalyzer.newTraversal(ctx)
	for _, entry := range b.objects {
		object := Object{APIVersion: entry.APIVersion, Ref: entry.Ref}
		live, err := currentAnalyzer.ReadMetadata(ctx, entry.APIVersion, entry.Ref)
		switch {
		case entry.UID == "":
			observation.Unreadable = append(observation.Unreadable, entry)
		case apierrors.IsNotFound(err), err == nil && (string(live.UID) != entry.UID || live.DeletionTimestamp != nil):
			observation.Deleted = append(observation.Deleted, entry)
			if !slices.Contains(orphanedRefs, entry.Ref) {
				pendingTraversal.enqueueTarget(target{Object: object})
			}
		case err != nil:
			observation.Unreadable = append(observation.Unreadable, entry)
		case isStatefulSet(object):
			oldSet, oldErr := b.initialAnalyzer.readObject[statefulSet](ctx, entry.APIVersion, entry.Ref)
			newSet, newErr := currentAnalyzer.readObject[statefulSet](ctx, entry.APIVersion, entry.Ref)
			if oldErr == nil && newErr == nil {
				pendingTraversal.addRemovedOrdinals(object, oldSet, newSet)
			}
		}
	}
	deleted := model.Impact{Deletions: observation.Deleted}
	observation.Pending = slices.DeleteFunc(
		pendingTraversal.computeImpact().Deletions,
		func(entry model.Deletion) bool {
			return deleted.Contains(entry.Ref)
		},
	)
	return observation
}

package impact

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"hrtop/model"
	"hrtop/model/parallel"
)

// KeepPolicy is the annotation whose value "keep" stops Helm from deleting an object.
const KeepPolicy = "helm.sh/resource-policy"

// protection selects the marker that can exempt an object from deletion. The zero value selects none.
type protection uint8

const (
	// livePolicy is the live object's KeepPolicy, which an upgrade and a rollback read.
	livePolicy protection = iota + 1
	// manifestPolicy is the manifest's KeepPolicy, which an uninstall reads.
	manifestPolicy
	// pruneMarkers are the labels and annotations that kustomize-controller reads.
	pruneMarkers
)

// target is a candidate for deletion.
type target struct {
	Object
	protection protection
	// cause is the root of the chain of deleted or scaled objects that leads to this one.
	cause model.Ref
	// isDependent means that the garbage collector deletes the object, and that no manifest recreates it.
	isDependent bool
	isHook      bool
}

// traversal computes the transitive closure of deletions breadth-first, so that the reads of a level run concurrently.
type traversal struct {
	*Analyzer
	ctx context.Context
	// isWorstCase assumes that a StatefulSet's retention policy can change too.
	isWorstCase bool
	queue       []target
	visited     map[model.Ref]bool
	// deletedTargets holds the targets that exist and have no protection, under their live names.
	deletedTargets []target
	impact         model.Impact
}

func (a *Analyzer) newTraversal(ctx context.Context) *traversal {
	return &traversal{Analyzer: a, ctx: ctx, visited: map[model.Ref]bool{}}
}

func (t *traversal) enqueueTarget(candidate target) {
	if candidate.Name != "" {
		t.queue = append(t.queue, candidate)
	}
}

// enqueueCascade enqueues candidate, which is deleted as a result of the deletion of parent.
func (t *traversal) enqueueCascade(parent, candidate target) {
	candidate.cause = cmp.Or(parent.cause, parent.Ref)
	t.enqueueTarget(candidate)
}

func describeReadError(subject string, err error) string {
	return fmt.Sprintf("%s cannot be read: %s", subject, err)
}

func (t *traversal) addReadError(subject string, err error) {
	if readError := describeReadError(subject, err); !slices.Contains(t.impact.ReadErrors, readError) {
		t.impact.ReadErrors = append(t.impact.ReadErrors, readError)
	}
}

func (t *traversal) computeImpact() model.Impact {
	for len(t.queue) > 0 {
		level := t.queue
		t.queue = nil
		parallel.ForEach(len(level), maxConcurrency, func(i int) {
			_, _ = t.ReadMetadata(t.ctx, level[i].APIVersion, level[i].Ref) // visitTarget handles the cached error.
		})
		for _, candidate := range level {
			t.visitTarget(candidate)
		}
		if len(t.queue) == 0 {
			t.addDependents()
		}
	}
	return t.impact
}

func (t *traversal) visitTarget(candidate target) {
	if t.visited[candidate.Ref] {
		return
	}
	live, err := t.ReadMetadata(t.ctx, candidate.APIVersion, candidate.Ref)
	if apierrors.IsNotFound(err) || (err == nil && live.DeletionTimestamp != nil) {
		t.visited[candidate.Ref] = true
		return
	}
	if t.isWorstCase && isStatefulSet(candidate.Object) {
		t.addClaims(candidate, true) // A new manifest can scale down a StatefulSet that Helm keeps.
	}
	if isProtected(candidate, live) {
		t.impact.RetainedObjects = append(t.impact.RetainedObjects, candidate.Ref)
		return
	}
	t.visited[candidate.Ref] = true
	switch {
	case isStatefulSet(candidate.Object):
		t.addClaims(candidate, false)
	case isKind(candidate.Object, model.KindHelmRelease):
		t.addReleaseObjects(candidate)
	case isKind(candidate.Object, model.KindKustomization):
		t.addPrunedObjects(candidate)
	}
	t.recordDeletion(candidate, live)
}

func (t *traversal) recordDeletion(candidate target, live *metav1.PartialObjectMetadata) {
	deletion := model.Deletion{APIVersion: candidate.APIVersion, Cause: candidate.cause}
	deletion.DataDescription = DescribeData(candidate.APIVersion, candidate.Kind)
	if candidate.isDependent {
		deletion.DataDescription = describeDependentData(candidate.APIVersion, candidate.Kind)
	}
	if live != nil {
		// Manifest parsing also assigns the default namespace to cluster-scoped objects.
		candidate.Namespace = live.Namespace
		deletion.UID = string(live.UID)
	}
	deletion.Ref = candidate.Ref
	t.visited[candidate.Ref] = true
	t.deletedTargets = append(t.deletedTargets, candidate)
	// Helm recreates a hook on every run, so only its data is a loss.
	if !candidate.isHook || deletion.DataDescription != "" {
		t.impact.Deletions = append(t.impact.Deletions, deletion)
	}
}

// isProtected reports whether the deleting controller skips the object. live is nil if it could not be read.
func isProtected(candidate target, live *metav1.PartialObjectMetadata) bool {
	switch candidate.protection {
	case livePolicy:
		if live != nil {
			return live.Annotations[KeepPolicy] == "keep"
		}
		return declaresKeepPolicy(candidate.Object)
	case manifestPolicy:
		return declaresKeepPolicy(candidate.Object)
	case pruneMarkers:
		return live != nil && hasPruneMarker(live)
	default:
		return false
	}
}

func declaresKeepPolicy(object Object) bool {
	if !strings.Contains(object.Text, KeepPolicy) {
		return false
	}
	var declared metav1.PartialObjectMetadata
	return yaml.Unmarshal([]byte(object.Text), &declared) == nil && declared.Annotations[KeepPolicy] == "keep"
}

package impact

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/model"
	"hrtop/model/record"
)

// Object is an object of a manifest or an inventory. Text is empty if only its name is known.
type Object = record.Document

// Change is one Helm action, or a drift correction.
type Change struct {
	// From is the manifest before the action, and To is the manifest that Helm applies.
	From, To []Object
	// Hooks are the hooks that run.
	Hooks []Object
	// Uninstall means that Helm uninstalls From before it installs To.
	Uninstall bool
	// ServerSide means that a field owned by another field manager is retained when the manifest omits it.
	ServerSide bool
	// Replace means that each object is replaced instead of patched, as under spec.upgrade.force.
	Replace bool
}

// AnalyzeChange returns what a Helm action deletes if it succeeds.
func (a *Analyzer) AnalyzeChange(ctx context.Context, change Change) model.Impact {
	t := a.newTraversal(ctx)
	for _, object := range change.From {
		switch {
		case change.Uninstall:
			t.enqueueTarget(target{Object: object, protection: manifestPolicy})
		case findObject(change.To, object.Ref) == nil:
			t.enqueueTarget(target{Object: object, protection: livePolicy})
		}
	}
	for _, hook := range change.Hooks {
		// Every hook-delete-policy deletes the hook, and the default is before-hook-creation. Helm never deletes a CRD.
		if hook.Kind != kindCRD {
			t.enqueueTarget(target{Object: hook, isHook: true})
		}
	}
	if !change.Uninstall {
		t.addScaledDownClaims(change)
	}
	return t.computeImpact()
}

// AnalyzeDeletion returns the impact of deleting objects with background propagation.
func (a *Analyzer) AnalyzeDeletion(ctx context.Context, objects ...Object) model.Impact {
	t := a.newTraversal(ctx)
	for _, object := range objects {
		t.enqueueTarget(target{Object: object})
	}
	return t.computeImpact()
}

// AnalyzeWorstCase returns the deletions that an action with an unknown manifest could cause among objects and hooks.
func (a *Analyzer) AnalyzeWorstCase(ctx context.Context, objects, hooks []Object) model.Impact {
	t := a.newTraversal(ctx)
	t.isWorstCase = true
	for _, object := range objects {
		t.enqueueTarget(target{Object: object, protection: livePolicy})
	}
	for _, hook := range hooks {
		if DescribeData(hook.APIVersion, hook.Kind) != "" && hook.Kind != kindCRD {
			t.enqueueTarget(target{Object: hook, isHook: true})
		}
	}
	return t.computeImpact()
}

// AnalyzeClaims is the worst case for an unknown manifest, which can contain any claim in namespace that include
// accepts.
func (a *Analyzer) AnalyzeClaims(
	ctx context.Context,
	namespace string,
	include func(*metav1.ObjectMeta) bool,
) model.Impact {
	claims, err := a.listMetadata(ctx, listKey{kind: claimKind, namespace: namespace})
	if err != nil {
		return model.Impact{ReadErrors: []string{describeReadError("the claims in namespace "+namespace, err)}}
	}
	var objects []Object
	for i := range claims {
		if include(&claims[i].ObjectMeta) {
			objects = append(
				objects,
				Object{APIVersion: "v1", Kind: kindClaim, Namespace: namespace, Name: claims[i].Name},
			)
		}
	}
	return a.AnalyzeWorstCase(ctx, objects, nil)
}

// NewChange returns the change from one stored revision to another. operation selects the hooks of to that run.
func NewChange(from, to *record.Payload, operation string) Change {
	change := Change{
		To: to.ListDocuments(), Hooks: SelectHooks(to, operation), ServerSide: to.BuildSummary().ServerSide,
	}
	if from != nil {
		change.From = from.ListDocuments()
	}
	return change
}

// AnyOperation selects every hook.
const AnyOperation = "*"

// SelectHooks returns the hooks of a revision that run before or after an operation.
func SelectHooks(payload *record.Payload, operation string) (hooks []Object) {
	for _, hook := range payload.ListHooks() {
		if operation == AnyOperation || (operation != "" && hook.RunsOn(operation)) {
			hooks = append(hooks, hook.Document)
		}
	}
	return hooks
}

func findObject(objects []Object, ref model.Ref) *Object {
	if index := slices.IndexFunc(objects, func(object Object) bool { return object.Ref == ref }); index >= 0 {
		return &objects[index]
	}
	return nil
}

// AnalyzeRemediation returns the existing objects, including adopted ones, that the rollback or uninstall after a
// failure of change deletes. hooks are the hooks of the remediation.
func (a *Analyzer) AnalyzeRemediation(ctx context.Context, change Change, hooks []Object) model.Impact {
	reverseChange := Change{To: change.From, Hooks: hooks, ServerSide: change.ServerSide}
	for _, object := range change.To {
		// During the remediation, the live object has the resource policy of the failed manifest.
		if !declaresKeepPolicy(object) || findObject(change.From, object.Ref) != nil {
			reverseChange.From = append(reverseChange.From, object)
		}
	}
	impact := a.AnalyzeChange(ctx, reverseChange)
	// An added object rarely exists already, so an unreadable one is included only if its kind holds data.
	impact.Deletions = slices.DeleteFunc(impact.Deletions, func(deletion model.Deletion) bool {
		return deletion.UID == "" && deletion.DataDescription == ""
	})
	return impact
}

package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/parallel"
	"hrtop/model/record"
)

// objectCheck is the state of one object during ReadLiveState.
type objectCheck struct {
	model.Object
	manifest  string
	hookPhase string
	// live is nil when the object is missing or could not be read.
	live *unstructured.Unstructured
	// limitation describes the checks that could not run.
	limitation string
	// isDeployed means that Helm has applied all of manifest.
	isDeployed bool
	// resourceVersion is the live object's metadata.resourceVersion.
	resourceVersion string
}

// ReadLiveState returns the health of the objects in the manifest of rec. With detectDrift it also finds changed
// fields.
func (i *Inspector) ReadLiveState(
	ctx context.Context,
	release *model.Release,
	rec model.Record,
	detectDrift bool,
) *model.LiveState {
	return i.readObjects(ctx, release, rec, readOptions{detectDrift: detectDrift})
}

// RefreshLiveState is ReadLiveState with detectDrift, for repeated calls. It skips the objects that are unchanged since
// the last call, using watches that end with ctx or shortly after the last call.
func (i *Inspector) RefreshLiveState(ctx context.Context, release *model.Release, rec model.Record) *model.LiveState {
	return i.readObjects(ctx, release, rec, readOptions{detectDrift: true, reuseUnchanged: true})
}

// readOptions configures readObjects.
type readOptions struct {
	detectDrift, reuseUnchanged bool
	// skip, if set, excludes objects.
	skip func(objectCheck) bool
}

// ReadWorkloadState is ReadLiveState for only the objects that can explain a timeout, which avoids most requests.
func (i *Inspector) ReadWorkloadState(ctx context.Context, release *model.Release, rec model.Record) *model.LiveState {
	var awaitedRefs []model.Ref
	hr := release.HelmRelease
	hasFailed := hr != nil && hr.FindOriginalFailure().IsFalse()
	if hasFailed {
		awaitedRefs = failure.Parse(hr.FindOriginalFailure().Message)[0].PendingObjects
	}
	live := i.readObjects(ctx, release, rec, readOptions{skip: func(c objectCheck) bool {
		isAwaited := slices.ContainsFunc(awaitedRefs, func(ref model.Ref) bool { return ref.Name == c.Name })
		return !c.Hook && !slices.Contains(workloadKinds, c.Kind) && !isAwaited
	}})
	// Helm waits for objects of any kind, and its error does not always name them.
	isWaiting := release.IsDeleting() || release.ActionInProgress ||
		(hasFailed && len(awaitedRefs) == 0 && !hr.IsRolledBack())
	hasUnreadyObject := slices.ContainsFunc(live.Objects, func(object model.Object) bool { return object.IsUnready() })
	if isWaiting && (release.IsDeleting() || !hasUnreadyObject) {
		live = i.ReadLiveState(ctx, release, rec, false)
	}
	live.Partial = true
	return live
}

var workloadKinds = []string{
	"Deployment",
	"StatefulSet",
	"DaemonSet",
	"ReplicaSet",
	"Job",
	"Pod",
	"PersistentVolumeClaim",
}

func (i *Inspector) readObjects(
	ctx context.Context,
	release *model.Release,
	rec model.Record,
	options readOptions,
) *model.LiveState {
	live := &model.LiveState{Revision: rec.Revision}
	payload, err := i.ReadPayload(ctx, rec)
	if err != nil {
		live.Limitation = fmt.Sprintf("The manifest of v%d cannot be read: %s.", rec.Revision, formatError(err))
		return live
	}
	rules := convertIgnoreRules(release)
	var detector *driftDetector
	var limitations []string
	if options.detectDrift {
		detector, err = i.newDriftDetector(payload, rules)
		if err != nil {
			limitations = append(limitations, fmt.Sprintf("Existence and health only: %s.", err))
		}
	}
	checks := listChecks(payload)
	if options.skip != nil {
		checks = slices.DeleteFunc(checks, options.skip)
	}
	i.resolveScopes(ctx, checks)
	var unchangedChecks map[model.Ref]objectCheck
	if detector != nil && options.reuseUnchanged {
		unchangedChecks = i.findUnchangedChecks(ctx, newComparisonKey(release, rec))
		defer func() { i.passedChecks.storeChecks(newComparisonKey(release, rec), checks) }()
	}
	parallel.ForEach(len(checks), maxConcurrentReads, func(n int) {
		c := &checks[n]
		previous, isUnchanged := unchangedChecks[c.Ref]
		if isUnchanged && !c.Hook && previous.APIVersion == c.APIVersion {
			*c = previous
			return
		}
		c.isDeployed = rec.Status() == model.Deployed
		i.checkHealth(ctx, c)
		if !c.Hook {
			c.findEdits(rules)
			if detector != nil && c.live != nil {
				detector.detectDrift(ctx, c)
			}
			i.excludeAutoscaledReplicas(ctx, c)
		}
		c.live = nil
	})

	incompleteCheckCount := 0
	for _, c := range checks {
		live.Objects = append(live.Objects, c.Object)
		if c.limitation == "" {
			continue
		}
		incompleteCheckCount++
		if incompleteCheckCount == 1 {
			limitations = append(limitations, c.limitation)
		}
	}
	if incompleteCheckCount > 1 {
		limitations = append(
			limitations, fmt.Sprintf("%d objects in all were not fully checked.", incompleteCheckCount),
		)
	}
	live.FieldsCompared = detector != nil && incompleteCheckCount == 0
	live.Limitation = strings.Join(limitations, " ")
	return live
}

func listChecks(payload *record.Payload) []objectCheck {
	var checks []objectCheck
	for _, document := range payload.ListDocuments() {
		if document.Name != "" {
			checks = append(
				checks,
				objectCheck{APIVersion: document.APIVersion, Ref: document.Ref, manifest: document.Text},
			)
		}
	}
	for _, hook := range payload.ListHooks() {
		document := hook.Document
		if document.Name != "" && !hook.StartTime.IsZero() && hook.Phase != model.HookSucceeded {
			checks = append(
				checks,
				objectCheck{APIVersion: document.APIVersion, Ref: document.Ref, Hook: true, hookPhase: hook.Phase},
			)
		}
	}
	return checks
}

// resolveScopes clears the namespace of cluster-scoped objects, with at most one discovery for each API version.
func (i *Inspector) resolveScopes(ctx context.Context, checks []objectCheck) {
	var apiVersions []string
	for _, c := range checks {
		if !slices.Contains(apiVersions, c.APIVersion) {
			apiVersions = append(apiVersions, c.APIVersion)
		}
	}
	parallel.ForEach(len(apiVersions), maxConcurrentReads, func(g int) {
		for n := range checks {
			c := &checks[n]
			if c.APIVersion != apiVersions[g] {
				continue
			}
			resource, err := i.api.ResolveResource(ctx, c.APIVersion, c.Kind)
			if err != nil && !apierrors.IsNotFound(err) {
				return // checkHealth reports the error.
			}
			if resource.ClusterScoped {
				c.Namespace = ""
			}
		}
	})
}

var healthByStatus = map[status.Status]model.Health{
	status.CurrentStatus: model.Healthy, status.FailedStatus: model.HealthFailed,
	status.TerminatingStatus: model.Terminating,
}

func (i *Inspector) checkHealth(ctx context.Context, c *objectCheck) {
	object := &unstructured.Unstructured{}
	raw, err := i.api.Get(ctx, c.APIVersion, c.Ref)
	if err == nil {
		err = object.UnmarshalJSON(raw)
	}
	switch {
	case errors.Is(err, kube.ErrNotIncluded):
		c.Health = model.HealthUnreadable
		c.Message = kube.ErrNotIncluded.Error()
		c.limitation = fmt.Sprintf("%s is %s.", c.Ref, c.Message)
	case apierrors.IsNotFound(err):
		c.Health, c.Message = model.Missing, "not in the cluster"
	case err != nil:
		c.Health = model.HealthUnreadable
		c.Message = formatError(err)
		c.limitation = fmt.Sprintf("%s cannot be read: %s.", c.Ref, c.Message)
	default:
		c.live = object
		c.resourceVersion = object.GetResourceVersion()
		c.Health, c.Message = computeHealth(object)
	}
	if c.Hook {
		c.evaluateHook()
	}
	var workloadStatus kube.Workload
	isWorkload := strings.HasPrefix(c.APIVersion, "apps/") && slices.Contains(model.WorkloadKinds, c.Kind)
	if c.live != nil && isWorkload && json.Unmarshal(raw, &workloadStatus) == nil {
		c.Pods = new(workloadStatus.CountPods())
	}
	if c.live != nil && (c.Health != model.Healthy || (c.Pods != nil && c.Pods.IsDegraded())) {
		cause := i.findRootCause(ctx, c.Ref, raw)
		c.RootCause = cause.message
		c.IsDown = cause.isPersistent
		c.Initializing = cause.isInitializing
		c.PodsUnlisted = cause.listFailed
	}
	if c.Health == model.Terminating && len(object.GetFinalizers()) > 0 {
		c.RootCause = "it is held by the finalizer " + strings.Join(object.GetFinalizers(), ", ")
	}
}

func computeHealth(object *unstructured.Unstructured) (model.Health, string) {
	result, err := status.Compute(object)
	switch {
	case err != nil:
		return model.Progressing, "its status makes no sense: " + err.Error()
	case object.GetKind() == "APIService" && decodeConditions(object).Get("Available").IsFalse():
		// kstatus has no rule for APIService, and reports it as current.
		availableCondition := decodeConditions(object).Get("Available")
		return model.HealthFailed, formatWithReason(
			"not available", availableCondition.Reason, availableCondition.Message,
		)
	case result.Status == status.CurrentStatus && lacksLoadBalancer(object):
		// Helm 3 waits for the address, and kstatus does not.
		return model.Progressing, "its load balancer has no address"
	case result.Status == status.CurrentStatus:
		return model.Healthy, ""
	default:
		return cmp.Or(healthByStatus[result.Status], model.Progressing), result.Message
	}
}

func lacksLoadBalancer(object *unstructured.Unstructured) bool {
	kind, _, _ := unstructured.NestedString(object.Object, "spec", "type")
	externalIPs, _, _ := unstructured.NestedSlice(object.Object, "spec", "externalIPs")
	addresses, _, _ := unstructured.NestedSlice(object.Object, "status", "loadBalancer", "ingress")
	return object.GetKind() == "Service" && kind == "LoadBalancer" && len(externalIPs)+len(addresses) == 0
}

// evaluateHook combines the stored phase with the live object. kstatus reports a running Job and a failed Pod as
// current, Helm can delete a failed hook, and Helm stores the phase Succeeded only when the whole operation ends.
func (c *objectCheck) evaluateHook() {
	hasEnded := c.live != nil && hasTerminated(c.live)
	c.Running = c.Health == model.HealthUnreadable || (c.live != nil && !hasEnded)
	var summary string
	switch {
	case c.hookPhase == model.HookFailed || c.Health == model.HealthFailed || (hasEnded && isFailedPod(c.live)):
		c.Health, summary = model.HealthFailed, "the hook failed"
	case hasEnded:
		c.Health, c.Message = model.Healthy, ""
		return
	default:
		c.Health, summary = model.Progressing, "the hook has not finished"
	}
	if c.Message != "" {
		summary += "; " + c.Message
	}
	c.Message = summary
}

func isFailedPod(object *unstructured.Unstructured) bool {
	phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
	return object.GetKind() == kindPod && phase == "Failed"
}

// hasTerminated reports whether a hook's object has stopped running. It is true for every kind but Job and Pod.
func hasTerminated(object *unstructured.Unstructured) bool {
	switch object.GetKind() {
	case "Job":
		conditions := decodeConditions(object)
		return conditions.Get("Complete").IsTrue() || conditions.Get("Failed").IsTrue()
	case kindPod:
		phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
		return phase == "Succeeded" || phase == "Failed"
	default:
		return true
	}
}

func decodeConditions(object *unstructured.Unstructured) model.Conditions {
	var decoded workload
	if raw, err := object.MarshalJSON(); err != nil || json.Unmarshal(raw, &decoded) != nil {
		return nil
	}
	return decoded.Status.Conditions
}

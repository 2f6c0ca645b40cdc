package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/flux"
)

// describeWait describes a failed wait for an object or a hook.
func (e *explanationBuilder) describeWait() {
	rootCause := e.findRootCause()
	// If Helm waited for several objects, name rootCause or else the workload from the failure analysis.
	workloadRef := e.analysis.Workload
	if rootCause != nil {
		workloadRef = rootCause.Ref
	}
	if workloadRef.Name != "" && (e.Object.Name == "" || slices.Contains(e.part.PendingObjects, workloadRef)) {
		e.Object = workloadRef
	}
	name := strings.Join(
		slices.DeleteFunc([]string{e.Object.Kind, e.Object.Namespace, e.Object.Name}, func(part string) bool {
			return part == ""
		}),
		"/",
	)
	if others := len(e.part.PendingObjects) - 1; others > 0 {
		name += fmt.Sprintf(" (and %d more)", others)
	}
	e.FaultDomain, e.advice = "", "Try again once the cause is gone. If it is only slow, raise spec.timeout."
	switch {
	case e.Kind == model.FailedHook:
		e.clause = joinClause("its "+e.part.Hook+" hook failed", name)
		e.advice = "Read the hook's log, under Resources, then try again."
	case e.Kind == model.NotRemoved || (rootCause != nil && rootCause.Health == model.Terminating):
		e.FaultDomain = model.FaultInCluster
		e.clause = cmp.Or(name, "an object") + " does not go away"
		e.advice = finalizerAdvice
	case e.Object.Name == "":
		e.clause = "its objects did not become ready in time"
	default:
		e.clause = name + " did not become ready in time"
	}
	reason := failure.SimplifyEventMessage(e.analysis.Event)
	if rootCause != nil {
		reason = cmp.Or(rootCause.RootCause, reason, rootCause.Message)
	}
	e.Detail = cmp.Or(collapseWhitespace(e.Redact(reason)), e.Detail)
	if e.Detail != "" {
		e.clause += " (" + joinClause(e.Detail) + ")"
	}
	e.evaluateRootCause(rootCause)
}

const finalizerAdvice = "Get the controller that owns the finalizer running. Removing a finalizer by hand skips its " +
	"clean-up, and can leave data or cloud resources behind."

// findRootCause returns the unready live object with the highest rank. It returns nil after a rollback, when the live
// objects belong to another revision.
func (e *explanationBuilder) findRootCause() (worstObject *model.Object) {
	if e.Live == nil || e.hr.IsRolledBack() {
		return nil
	}
	rank := func(object *model.Object) (rank int) {
		for _, matches := range []bool{object.Ref == e.Object, object.IsDown, object.RootCause != ""} {
			rank *= 2
			if matches {
				rank++
			}
		}
		return rank
	}
	for i := range e.Live.Objects {
		if object := &e.Live.Objects[i]; (object.IsUnready() || object.RootCause != "") &&
			(worstObject == nil || rank(object) > rank(worstObject)) {
			worstObject = object
		}
	}
	if worstObject != nil && e.Object.Name != "" && worstObject.Name != e.Object.Name &&
		!slices.Contains(e.part.PendingObjects, worstObject.Ref) {
		return nil
	}
	return worstObject
}

// evaluateRootCause determines from rootCause whether a retry can succeed, and sets the advice.
func (e *explanationBuilder) evaluateRootCause(rootCause *model.Object) {
	switch hook := e.findPendingPostHook(); {
	case e.analysis.ImageNotFound:
		e.FaultDomain = e.getChangedInput()
		e.retryWillFail = true
		e.needsCommit = true
		e.advice = "Correct the image in Git. If it has been pushed since, reset."
	case e.analysis.CausePersists:
		e.FaultDomain = e.getChangedInput()
		e.needsCommit = true
		e.advice = "Create what is missing and try again, or correct its name in Git."
	case e.Kind == model.FailedHook || rootCause == nil:
	case rootCause.Initializing && hook != nil:
		action := map[bool]string{true: "install", false: "upgrade"}[e.Reason == "InstallFailed"]
		e.clause += fmt.Sprintf(". Its post-%s hook %s %s never ran, since Helm runs that only once the pods are ready",
			action, hook.Kind, hook.Name)
		e.FaultDomain, e.retryWillFail, e.needsCommit = model.FaultInChart, true, true
		e.advice = "If the init container waits for that hook, neither can start. Have Helm go on without waiting:"
		e.edit = []string{"spec:", "  " + action + ":", "    disableWait: true"}
		// While the failed install's record exists, Flux's next attempt is an upgrade.
		if action == "install" && slices.Contains(hook.Events, "post-upgrade") {
			e.edit = append(e.edit, "  upgrade:", "    disableWait: true")
		} else if action == "install" {
			e.advice = "If the init container waits for that hook, neither can start. Only a new install runs the " +
				"hook, so uninstall the failed one, " +
				"which deletes its objects and any data in its claims. Then have Helm go on without waiting:"
		}
	case rootCause.IsDown && e.Kind == model.TimedOut:
		e.retryWillFail, e.needsCommit = true, true
		e.advice = "That is still so, and another attempt would end the same. Correct it in Git, or try again once " +
			"the pod runs."
	}
}

// findPendingPostHook returns a post-install or post-upgrade hook of the failed revision that never started, or nil.
func (e *explanationBuilder) findPendingPostHook() *model.Hook {
	record, event := e.FindFailedRecord(), "post-upgrade"
	if e.Reason == "InstallFailed" {
		event = "post-install"
	}
	if record != nil && record.IsReadable() {
		for i, hook := range record.Summary.Hooks {
			if hook.StartTime.IsZero() && slices.Contains(hook.Events, event) {
				return &record.Summary.Hooks[i]
			}
		}
	}
	return nil
}

// describeQueuedSpec extends finding if a spec change is queued behind the running action, which Flux continues until
// its timeout.
func (c *ruleContext) describeQueuedSpec(finding *model.Finding) {
	if !c.ActionInProgress || c.IsSuspended() || c.hr.IsLegacy() || !c.hr.IsEditedSinceAttempt() ||
		c.getControllerState().Controller.CancelsHealthCheck == flux.Yes {
		return
	}
	_, since := c.hr.GetRunningAction()
	deadline := since.Add(cmp.Or(c.hr.GetRunningTimeout(), c.hr.GetMaxTimeout()))
	finding.Label = "new spec queued"
	finding.Summary += fmt.Sprintf(" The new spec is queued behind it, until %s UTC if nothing becomes ready.",
		deadline.UTC().Format("15:04"))
	if c.Live != nil && slices.ContainsFunc(c.Live.Objects, func(object model.Object) bool { return object.IsDown }) &&
		deadline.Sub(c.now) > time.Minute {
		finding.Severity = model.Warning
		finding.Remedy.Advice = "To end the wait, restart helm-controller, which also interrupts the other releases " +
			"that it is working on. " +
			"With its gate CancelHealthCheckOnNewRevision, a new spec ends it."
	}
}

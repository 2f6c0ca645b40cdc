package remediation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/model/plan"
)

// execution is the state of one running plan.
type execution struct {
	*plan.Plan
	cluster *clusterset.Cluster
	// releaseAPI is the cluster of the HelmRelease, and storageAPI is the cluster of its records. They differ only with
	// spec.kubeConfig.
	releaseAPI, storageAPI kube.API
	reportProgress         func(string)
	listHelmReleases       releaseLister

	// currentHelmRelease is the result of the last read or write of the HelmRelease.
	currentHelmRelease *model.HelmRelease
	state              plan.ExecutionState
	pendingEvents      sync.WaitGroup
	// isSpecCommitted is true once a commit has changed the spec, which triggers a reconcile without a request.
	isSpecCommitted bool
	// isEventHandled is true if the current step has recorded its own Event, or has written nothing.
	isEventHandled bool
}

// refusalError is an expected reason to stop a plan, as opposed to an internal or connection error.
type refusalError struct{ error }

// executePlan runs the steps of a confirmed plan, and waits for its outcome.
func (e *execution) executePlan(parent context.Context, timeout time.Duration) (outcome plan.Outcome) {
	defer func() {
		slog.Debug("outcome", "release", e.Release.ID, "exit", int(outcome.Result), "text", outcome.Text)
	}()
	if e.Release.HelmRelease != nil {
		e.state.Generation = e.Release.HelmRelease.Meta.Generation
	}
	defer e.pendingEvents.Wait()
	ctx, cancel := context.WithTimeoutCause(parent, timeout, timeoutError{timeout})
	defer cancel()

	if err := e.runPreflight(ctx); err != nil {
		return e.buildFailureOutcome(ctx, err, "Nothing was changed")
	}
	if before := e.recordBaseline(ctx); before != nil {
		defer func() { outcome = outcome.WithDeletions(e.observeDeletions(parent, before)) }()
	}
	if ctx.Err() != nil {
		return e.buildFailureOutcome(ctx, ctx.Err(), "Nothing was changed")
	}
	for i, step := range e.Steps {
		e.reportProgress(step.String())
		if _, runsHelm := step.(plan.HelmRollback); runsHelm {
			// Killing helm leaves the release locked, so only a signal cancels this step.
			ctx = getSignalContext(parent)
		}
		if err := e.runStep(ctx, i, step); err != nil {
			return e.buildFailureOutcome(ctx, err, e.describeStepFailure(i, err))
		}
	}
	return e.awaitOutcome(ctx)
}

// describeStepFailure describes the failure of step i. A write is known to have failed only if the API server rejected
// it.
func (e *execution) describeStepFailure(i int, err error) string {
	_, isStalePlan := errors.AsType[*plan.StalePlanError](err)
	_, isTransportError := errors.AsType[*url.Error](err)
	stopMessage := fmt.Sprintf("Stopped at step %d of %d", i+1, len(e.Steps))
	switch {
	case isStalePlan && i == 0:
		return "Nothing was changed"
	case errors.Is(err, errHelmTerminated):
		return stopMessage + ", and helm was ended, which can leave the release locked"
	case isTransportError || apierrors.IsTimeout(err) || apierrors.IsInternalError(err):
		return stopMessage + ", which may have taken effect"
	default:
		return stopMessage
	}
}

func (e *execution) runStep(ctx context.Context, i int, step plan.Step) error {
	_, isRollback := step.(plan.HelmRollback)
	if i > 0 && e.NeedsRecords() && (isRollback || plan.TriggersReconcile(step)) {
		records, err := e.cluster.ReadRecords(ctx, e.Release)
		if err == nil && len(records) > 0 {
			err = e.CheckNoExternalWrite(records[0])
		}
		if err != nil {
			return err
		}
	}
	if step == (plan.ClearSuspended{}) && e.Release.IsSuspended() && e.AppliesCommit() {
		// Without this resume, Flux would not deploy the fetched commit, so that commit's guards apply to this plan.
		if err := e.checkNewGuards(ctx, plan.Request{Action: model.Resume}); err != nil {
			return err
		}
	}
	startTime := time.Now()
	e.isEventHandled = false
	err := step.Run(ctx, e)
	slog.Debug("step", "release", e.Release.ID, "step", step.String(), "took", time.Since(startTime), "error", err)
	if err == nil && !e.isEventHandled && len(step.GetPermission(e.Release).Verbs) > 0 {
		e.recordEvent(ctx, step)
	}
	return err
}

func (e *execution) awaitOutcome(ctx context.Context) plan.Outcome {
	var outcome plan.Outcome
	lastMessage := ""
	err := e.cluster.WaitUntil(ctx, func() bool {
		release := e.cluster.GetCachedRelease(e.Release.ID)
		done := false
		outcome, done = e.EvaluateOutcome(e.state, release)
		if done {
			return true
		}
		message := "Waiting for Flux"
		if outcome.Text != "" {
			message = "Ready, and waiting for its objects: " + outcome.Text
		} else if progressFinding := release.GetFinding(model.InProgress); progressFinding != nil {
			message += ": " + progressFinding.Label
		}
		if pendingObject := release.DescribePendingObject(); pendingObject != "" {
			message += ", waiting for " + pendingObject
		} else if release.Masker == nil && strings.HasPrefix(lastMessage, message) {
			return false // The release's objects are being reloaded.
		}
		if message != lastMessage {
			lastMessage = message
			e.reportProgress(message)
		}
		return false
	})
	if err != nil && outcome.Text != "" {
		unhealthyOutcome := e.buildFailureOutcome(ctx, err, "Ready, but not healthy")
		unhealthyOutcome.Text += " " + outcome.Text
		return unhealthyOutcome
	}
	if err != nil {
		return e.buildFailureOutcome(ctx, err, "All steps were done, and Flux goes on")
	}
	return outcome
}

func (e *execution) buildFailureOutcome(ctx context.Context, err error, prefix string) plan.Outcome {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	result := plan.Errored
	var stalePlanErr *plan.StalePlanError
	if errors.As(err, &stalePlanErr) || errors.As(err, &refusalError{}) || errors.As(err, &timeoutError{}) ||
		errors.Is(err, kube.ErrReadOnly) {
		result = plan.Failed
	}
	return plan.Outcome{Result: result, Text: fmt.Sprintf("%s: %s.", prefix, e.releaseAPI.ExplainError(err))}
}

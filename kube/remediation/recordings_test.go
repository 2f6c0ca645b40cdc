package remediation_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/kube/clusterset"
	"hrtop/kube/remediation"
	"hrtop/kube/snapshot"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/plan"
)

const flux21, flux22 = "flux-2.1-v2beta1.yaml", "flux-2.2-v2beta2.yaml"

func newAppKey(namespace string) model.Key { return model.Key{Namespace: namespace, Name: "app"} }

func loadRecording(t *testing.T, file string) *watch.Recording {
	t.Helper()
	recording, err := snapshot.Open(
		[]string{"../../testdata/" + file},
		nil,
		time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	)
	if err != nil {
		t.Fatal(err)
	}
	return recording
}

func planOnRecording(t *testing.T, recording *watch.Recording, namespace string, action model.Action) *plan.Plan {
	t.Helper()
	cluster := clusterset.NewRecordedCluster(t.Context(), recording, watch.Scope{})
	if err := cluster.WaitLoaded(t.Context()); err != nil {
		t.Fatal(err)
	}
	ids := []model.ID{cluster.BuildID(newAppKey(namespace))}
	defer cluster.RetainDetails(clusterset.DetailNewest, ids...)()
	if _, err := cluster.GetReleases(t.Context(), ids, clusterset.DetailNewest); err != nil {
		t.Fatal(err)
	}
	executor := remediation.NewExecutor(clusterset.NewSet(t.Context(), clusterset.Options{}, cluster))
	plans, err := executor.PreparePlans(
		t.Context(),
		ids,
		remediation.PlanOptions{Request: plan.Request{Action: action}},
	)
	if err != nil {
		t.Fatal(err)
	}
	return plans[0]
}

func TestPreparePlans_DiagnosesLegacyFlux(t *testing.T) {
	for file, crashCode := range map[string]model.Code{flux21: model.Locked, flux22: model.RetriesExhausted} {
		recording := loadRecording(t, file)
		for namespace, expected := range map[string]model.Code{
			"healthy": "", "controller-killed": crashCode, "retries-exhausted": model.RetriesExhausted,
			"uninstall-interrupted": model.UninstallStuck,
			"uninstalled-by-hand":   model.StorageMissing, "rolled-back-by-hand": model.StorageAhead,
		} {
			var actual model.Code
			if findings := planOnRecording(t, recording, namespace, model.Suspend).Release.Findings; len(findings) > 0 {
				actual = findings[0].Code
			}
			if actual != expected {
				t.Errorf("%s, %s: actual %q, expected %q", file, namespace, actual, expected)
			}
		}
	}
}

func TestPreparePlans_SupportsLegacyFlux(t *testing.T) {
	flux21Recording := loadRecording(t, flux21)
	flux22Recording := loadRecording(t, flux22)
	generationResetSteps := []plan.Step{plan.SetSuspended{IsResetStep: true}, plan.ClearSuspended{}}
	resetSteps := map[*watch.Recording][]plan.Step{
		flux21Recording: generationResetSteps, flux22Recording: {plan.RequestReconcile{Reset: true}},
	}
	for recording, reset := range resetSteps {
		if p := planOnRecording(t, recording, "retries-exhausted", model.Reset); !slices.Equal(p.Steps, reset) {
			t.Errorf("%s: reset steps = %v", recording.Name, p.Steps)
		}
		p := planOnRecording(t, recording, "uninstall-interrupted", model.Unlock)
		// The recording lacks the hook's Job, so the hook is not known to have finished.
		if expected := append(
			[]plan.Step{plan.MarkFailed{Record: *p.Release.GetNewestRecord()}},
			reset...); !slices.Equal(p.Steps, expected) ||
			len(p.Guards) != 1 ||
			!strings.Contains(p.Guards[0].Risk, "Its hook Job") {
			t.Errorf("%s: unlock steps = %v, guards = %v", recording.Name, p.Steps, p.Guards)
		}
	}
	p := planOnRecording(t, flux21Recording, "retries-exhausted", model.Reconcile)
	if p.Prediction.PossibleOps != 0 || !strings.Contains(p.PredictedBehavior, "stays stalled and does nothing") {
		t.Errorf("reconcile on Flux 2.1's exhausted retries: %q", p.PredictedBehavior)
	}
	p = planOnRecording(t, flux21Recording, "healthy", model.Force)
	if !strings.Contains(p.Refusal, "older than 0.37") || len(p.Steps) > 0 {
		t.Errorf("force on Flux 2.1: %q, %v", p.Refusal, p.Steps)
	}
	p = planOnRecording(t, flux22Recording, "healthy", model.Force)
	if !slices.Equal(p.Steps, []plan.Step{plan.RequestReconcile{Force: true}}) {
		t.Errorf("force on Flux 2.2: %q, %v", p.Refusal, p.Steps)
	}
}

func TestSelectRemedy_CompletesInterruptedReset(t *testing.T) {
	recording := loadRecording(t, flux21)
	for _, object := range recording.Objects {
		if hr := object.HelmRelease; hr != nil && hr.Meta.Namespace == "retries-exhausted" {
			hr.Spec.Suspend = true
			hr.Meta.Annotations.Resetting = "2029-12-31T23:00:00Z"
			hr.Meta.Generation++
		}
	}
	release := planOnRecording(t, recording, "retries-exhausted", model.Resume).Release
	if cause := release.Findings[0]; cause.Code != model.Suspended || cause.Severity != model.Warning ||
		!strings.Contains(cause.Summary, "for a reset") {
		t.Errorf("unexpected result %+v", cause)
	}
	if action, reason := plan.SelectRemedy(release, false, nil); action != model.Resume {
		t.Errorf("action = %q, reason = %q", action, reason)
	}
}

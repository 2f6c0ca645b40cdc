package plan_test

import (
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/modeltest"
	"hrtop/model/plan"
)

// A commit triggers a child Kustomization on its old spec while the parent updates that spec.
func TestApplyWait_RequiresCurrentGeneration(t *testing.T) {
	for name, test := range map[string]struct {
		ready    model.Condition
		observed int64
		expected plan.ApplyState
	}{
		"the old attempt has ended": {model.Condition{Status: "True"}, 1, plan.ApplyInProgress},
		"the new attempt runs": {
			model.Condition{Status: "Unknown", Reason: "Progressing"}, 1, plan.ApplyInProgress,
		},
		"the new attempt has ended": {model.Condition{Status: "True"}, 2, plan.ApplySucceeded},
	} {
		before := modeltest.NewKustomization("apps", 1)
		current := modeltest.NewKustomization("apps", 2)
		test.ready.Type, test.ready.ObservedGeneration = model.Ready, 2
		current.Meta.Generation = 2
		current.Status.ObservedGeneration = test.observed
		current.Status.Conditions = model.Conditions{test.ready}
		current.Status.LastHandledReconcileAt = "answered"
		kustomization := modeltest.NewHealthyFixture("api").
			WithGitSource(modeltest.NewGitRepository(2, time.Minute), current).DiagnoseRelease().
			ParentKustomizations[0]
		for _, requested := range []bool{true, false} {
			actual := (plan.ApplyWait{InitialKustomization: before.Kustomization, Requested: requested}).EvaluateState(
				kustomization,
			)
			if actual != test.expected {
				t.Errorf("%s, requested %t: actual state %d, expected %d", name, requested, actual, test.expected)
			}
		}
	}
}

func TestApplyWait_DescribesFailureAndDelay(t *testing.T) {
	newKustomization := func() modeltest.Kustomization { return modeltest.NewKustomization("apps", 1) }
	for name, test := range map[string]struct {
		kustomizations []modeltest.Kustomization
		state          plan.ApplyState
		description    string
	}{
		"suspended": {[]modeltest.Kustomization{newKustomization().WithSuspend()}, plan.ApplyFailed, "is suspended"},
		"build failure": {
			[]modeltest.Kustomization{newKustomization().WithFailure(2, "BuildFailed", "bad\nyaml.")},
			plan.ApplyFailed, "Kustomization shop/apps fails: bad yaml",
		},
		"failed dependency": {
			[]modeltest.Kustomization{
				newKustomization().WithPendingDependency("infra"),
				modeltest.NewKustomization("infra", 1).WithFailure(2, "BuildFailed", "bad yaml"),
			},
			plan.ApplyFailed, "waits for Kustomization shop/infra, which fails",
		},
		"dependency has not attempted the commit": {
			[]modeltest.Kustomization{
				newKustomization().WithPendingDependency("infra"),
				modeltest.NewKustomization("infra", 1).WithFailure(1, "BuildFailed", "bad yaml"),
			},
			plan.ApplyInProgress, "waits for Kustomization shop/infra",
		},
		"previous health check": {
			[]modeltest.Kustomization{newKustomization().WithHealthCheck(1)}, plan.ApplyInProgress,
			"still in the health checks",
		},
	} {
		current := newHealthyFixture().
			WithGitSource(modeltest.NewGitRepository(2, time.Minute), test.kustomizations...).DiagnoseRelease().
			ParentKustomizations[0]
		state := plan.ApplyWait{
			InitialKustomization: newKustomization().Kustomization,
			HadUnappliedRevision: true,
		}.EvaluateState(
			current,
		)
		description := plan.DescribeApplyDelay(current)
		if state == plan.ApplyFailed {
			description = plan.DescribeApplyFailure(current)
		}
		if state != test.state || !strings.Contains(description, test.description) {
			t.Errorf("%s: state = %d, %q, expected %d, %q", name, state, description, test.state, test.description)
		}
	}
}

package remediation_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/kube/clusterset"
	"hrtop/kube/remediation"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/model/policy"
)

var errUnsuccessful = errors.New("result status is not success")

// fakeFrontend records the calls of RemediateReleases, and acknowledges each reconcile request as Flux would.
type fakeFrontend struct {
	harness      *harness
	isConfirmed  bool
	shownActions []model.Action
	results      []remediation.Result
}

func (*fakeFrontend) ShowPlanning(int, int) {}

func (f *fakeFrontend) ShowPlans(decisions []policy.Decision) error {
	for _, decision := range decisions {
		f.shownActions = append(f.shownActions, decision.Plan.Request.Action)
	}
	return nil
}

func (f *fakeFrontend) ConfirmPlans([]policy.Decision) (bool, error) { return f.isConfirmed, nil }

func (f *fakeFrontend) ShowProgress(progress remediation.Progress) {
	if strings.HasPrefix(progress.Message, "Waiting for Flux") {
		f.harness.acknowledgeWrite(model.Ref{Kind: model.KindHelmRelease, Key: progress.Plan.Release.ID.Key})
	}
}

func (f *fakeFrontend) ShowResult(result remediation.Result) error {
	f.results = append(f.results, result)
	if result.Status != plan.Succeeded {
		return errUnsuccessful
	}
	return nil
}

func (h *harness) selectRelease() clusterset.Selection {
	return clusterset.Selection{Cluster: h.cluster, IDs: []model.ID{h.getReleaseID(h.Incident.Release)}}
}

// remediateRelease calls RemediateReleases for the incident's release, and returns the frontend with its one result.
func (h *harness) remediateRelease(options remediation.Options, isConfirmed bool) *fakeFrontend {
	h.t.Helper()
	frontend := &fakeFrontend{harness: h, isConfirmed: isConfirmed}
	deadline := remediation.NewDeadline(h.ctx, 0)
	defer deadline.Stop()
	options.Timeout = testTimeout
	_, err := h.executor.RemediateReleases(deadline, []clusterset.Selection{h.selectRelease()}, options, frontend)
	if len(frontend.results) != 1 {
		h.t.Fatalf("results = %v with error %v, expected one result", frontend.results, err)
	}
	return frontend
}

func TestRemediateReleases_WritesOnlyApprovedPlans(t *testing.T) {
	// An unlock of "helm-just-killed" has the guard EvenIfRunning.
	override := []plan.Override{plan.AllowRunning}
	for name, test := range map[string]struct {
		incident               string
		policy                 policy.Policy
		isConfirmed, isWritten bool
		expected               plan.Result
	}{
		"confirmed":   {"locked", policy.Policy{Mode: policy.Interactive}, true, true, plan.Succeeded},
		"declined":    {"locked", policy.Policy{Mode: policy.Interactive}, false, false, plan.Failed},
		"no terminal": {"locked", policy.Policy{}, true, false, plan.Failed},
		"dry run":     {"locked", policy.Policy{Mode: policy.DryRun}, true, false, plan.Succeeded},
		"yes":         {"locked", policy.Policy{Mode: policy.AssumeYes}, false, true, plan.Succeeded},
		"refused":     {"short-history", policy.Policy{Mode: policy.AssumeYes}, true, false, plan.Failed},
		"guarded":     {"helm-just-killed", policy.Policy{Mode: policy.AssumeYes}, true, false, plan.Failed},
		"overridden": {
			"helm-just-killed", policy.Policy{Mode: policy.AssumeYes, Overrides: override}, false, true, plan.Succeeded,
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, test.incident)
			options := remediation.Options{Request: plan.Request{Action: model.Unlock}, Policy: test.policy}
			actual := h.remediateRelease(options, test.isConfirmed).results[0].Status
			if actual != test.expected || (len(h.Writes()) > 0) != test.isWritten {
				t.Errorf("status = %d, writes = %v, expected status %d", actual, h.Writes(), test.expected)
			}
		})
	}
}

func TestRemediateReleases_AttemptsEachRemedyOnce(t *testing.T) {
	h := newHarness(t, "retries-exhausted")
	frontend := h.remediateRelease(remediation.Options{Policy: policy.Policy{Mode: policy.AssumeYes}}, false)
	h.assertWrites("patch HelmRelease")
	result := frontend.results[0]
	if !slices.Equal(frontend.shownActions, []model.Action{model.Reset}) || result.Status != plan.Failed {
		t.Errorf("actions = %q, status = %d, expected one failed reset", frontend.shownActions, result.Status)
	}
	if code := result.Releases[0].Release.Findings[0].Code; code != model.RetriesExhausted {
		t.Errorf("remaining finding = %q, expected %q", code, model.RetriesExhausted)
	}
}

func TestRemediateReleases_NeverResumesUnattended(t *testing.T) {
	for name, options := range map[string]remediation.Options{
		"yes":      {Policy: policy.Policy{Mode: policy.AssumeYes}},
		"selector": {Policy: policy.Policy{Mode: policy.Interactive}, UsesSelector: true},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, "locked")
			frontend := h.remediateRelease(options, true)
			h.assertWrites("patch Secret")
			if state := frontend.results[0].Releases[0]; !state.RequiresUser || !state.Release.IsSuspended() {
				t.Errorf("after %q, state = %+v, expected a suspension that requires a user",
					frontend.shownActions, state)
			}
		})
	}
}

func TestRemediateReleases_StopsAtFirstFailedSelection(t *testing.T) {
	h := newHarness(t, "short-history")
	frontend := &fakeFrontend{harness: h}
	loadErr := errors.New("connection refused")
	selections := []clusterset.Selection{{Cluster: h.cluster, Err: loadErr}, h.selectRelease()}
	options := remediation.Options{
		Request: plan.Request{
			Action: model.Suspend,
		},
		Policy:  policy.Policy{Mode: policy.AssumeYes},
		Timeout: time.Minute,
	}
	deadline := remediation.NewDeadline(h.ctx, 0)
	defer deadline.Stop()
	index, err := h.executor.RemediateReleases(deadline, selections, options, frontend)
	if index != 0 || !errors.Is(err, loadErr) || len(frontend.shownActions) > 0 {
		t.Errorf("index = %d, err = %v, actions = %q, expected only the load error", index, err, frontend.shownActions)
	}
	h.assertWrites()
}

func TestRemediateReleases_OmitsReleasesOutsideFilter(t *testing.T) {
	h := newHarness(t, "suspended")
	options := remediation.Options{
		Request: plan.Request{Action: model.Resume, OnlyOwn: true}, UsesSelector: true,
		Policy: policy.Policy{Mode: policy.AssumeYes},
	}
	result := h.remediateRelease(options, true).results[0]
	if result.PlanCount != 0 || result.Status != plan.Succeeded {
		t.Errorf("result = %+v, expected no plans", result)
	}
	h.assertWrites()
}

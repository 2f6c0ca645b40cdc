package flux_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/flux"
	"hrtop/model/modeltest"
	"hrtop/model/proptest"
)

type releaseFixture = modeltest.Fixture

var currentController = model.Controller{Version: model.NewVersion(1, 7)}

func newHealthyFixture() *releaseFixture {
	return modeltest.NewHealthyFixture("api").WithChartVersion("1.0.0").WithController(currentController)
}

// newFailedUpgrade returns a fixture whose revision 2 has failed, with the given failure count and remediation.
func newFailedUpgrade(failures int, remediation model.Remediation) *releaseFixture {
	return newHealthyFixture().WithRecord(2, model.Failed, model.WriterFlux, time.Hour).WithSnapshot(2, model.Failed).
		WithCondition(model.Ready, "False", "UpgradeFailed", "", time.Hour).With(func(s *releaseFixture) {
		s.HelmRelease.Status.LastAttemptedAction = "upgrade"
		s.HelmRelease.Status.UpgradeFailures = failures
		s.HelmRelease.Spec.Upgrade.Remediation = remediation
	})
}

func setInstallRetries(s *releaseFixture) { s.HelmRelease.Spec.Install.Remediation.Retries = 2 }
func enableTests(s *releaseFixture)       { s.HelmRelease.Spec.Test.Enable = true }
func addTestHook(s *releaseFixture) {
	s.Records[0].Summary.Hooks = []model.Hook{{Events: []string{"test"}}}
}
func setLegacyHistory(s *releaseFixture) { s.HelmRelease.Status.History[0].APIVersion = "" }
func changeValues(s *releaseFixture) {
	s.HelmRelease.Spec.Values, s.HelmRelease.Meta.Generation = []byte(`{"a":1}`), s.HelmRelease.Meta.Generation+1
}

func stallChart(s *releaseFixture) {
	s.RelatedObjects[len(s.RelatedObjects)-1].Source.Status = model.SourceStatus{
		Artifact:   model.Artifact{Revision: "1.0.0"},
		Conditions: model.Conditions{{Type: model.Stalled, Status: "True"}},
	}
}

func predictFixture(s *releaseFixture, request flux.Request) flux.Prediction {
	return flux.ObserveState(s.DiagnoseRelease(), flux.Evidence{}).Predict(request)
}

func formatOps(ops flux.Set[flux.Op]) string {
	var names []string
	for op := range ops.All {
		names = append(names, op.String())
	}
	return strings.Join(names, ", ")
}

func TestPredict_ReturnsFirstAndPossibleOps(t *testing.T) {
	const hour = time.Hour
	reconcile := flux.Request{}
	reset := flux.Request{Reset: true}
	force := flux.Request{Force: true}
	uninstallRemediation := model.Remediation{Retries: 1, Strategy: "uninstall"}
	newManualFailure := func() *releaseFixture {
		return newHealthyFixture().WithRecord(2, model.Failed, "Helm", hour).With(setInstallRetries).
			With(func(s *releaseFixture) { s.HelmRelease.Status.InstallFailures = 1 })
	}
	for name, c := range map[string]struct {
		fixture         *releaseFixture
		request         flux.Request
		first, possible string
	}{
		"in sync":                 {newHealthyFixture(), reconcile, "rest", ""},
		"in sync, forced":         {newHealthyFixture(), force, "upgrade", "upgrade"},
		"new values":              {newHealthyFixture().With(changeValues), reconcile, "upgrade", "upgrade"},
		"a new chart":             {newHealthyFixture().WithChartVersion("1.1.0"), reconcile, "upgrade", "upgrade"},
		"a pinned chart, fetched": {newHealthyFixture(), flux.Request{Fetch: true}, "rest", ""},
		"any chart, fetched": {newHealthyFixture().With(func(s *releaseFixture) {
			s.HelmRelease.Spec.Chart.Spec.Version, s.RelatedObjects[1].Source.Spec.Version = "*", "*"
		}), flux.Request{Fetch: true}, "rest, upgrade", "upgrade"},
		"a pin that the index lacks, fetched": {
			newHealthyFixture().WithChartVersion("1.1.0").With(stallChart), flux.Request{Fetch: true}, "upgrade",
			"upgrade",
		},
		"the same, not fetched": {
			newHealthyFixture().WithChartVersion("1.1.0").With(stallChart), reconcile, "wait", "",
		},
		"unread valuesFrom": {
			newHealthyFixture().
				With(func(s *releaseFixture) { s.HelmRelease.Spec.ValuesFrom = []model.ValuesRef{{Kind: "Secret"}} }),
			reconcile, "rest, upgrade", "upgrade",
		},
		"a new post-renderer": {
			newHealthyFixture().With(func(s *releaseFixture) { s.HelmRelease.Spec.PostRenderers = []byte(`[{}]`) }),
			reconcile, "upgrade", "upgrade",
		},
		"stalled":        {newFailedUpgrade(1, model.Remediation{}), reconcile, "stall", ""},
		"stalled, reset": {newFailedUpgrade(1, model.Remediation{}), reset, "upgrade", "upgrade"},
		"stalled, with new values": {
			newFailedUpgrade(1, model.Remediation{}).With(changeValues), reconcile, "upgrade", "upgrade",
		},
		"a rollback is owed": {
			newFailedUpgrade(1, model.Remediation{Retries: 1}), reconcile, "roll back", "upgrade, roll back",
		},
		"pending uninstall": {
			newFailedUpgrade(1, uninstallRemediation), reconcile, "uninstall", "install, uninstall",
		},
		"remediateLastFailure is false": {
			newFailedUpgrade(2, model.Remediation{Retries: 1, RemediateLastFailure: new(false)}), reconcile, "stall",
			"",
		},
		"retried by the gate": {
			newFailedUpgrade(1, uninstallRemediation).
				WithController(model.Controller{Version: currentController.Version, RetriesByDefault: true}),
			reconcile, "upgrade", "upgrade",
		},
		"the gates cannot be seen": {
			newFailedUpgrade(1, uninstallRemediation).WithController(model.Controller{FlagsUnknown: true}), reconcile,
			"upgrade, uninstall", "install, upgrade, uninstall",
		},
		"a test is switched on": {
			newHealthyFixture().With(setInstallRetries).With(enableTests).With(addTestHook), reconcile, "test",
			"install, test, uninstall",
		},
		"but the chart has none": {
			newHealthyFixture().With(setInstallRetries).With(enableTests), reconcile, "test", "test",
		},
		"test consumes the force": {newHealthyFixture().With(enableTests), force, "test", "test"},
		"locked": {
			newHealthyFixture().WithRecord(2, model.PendingUpgrade, "Helm", hour), reconcile, "upgrade",
			"unlock, upgrade",
		},
		"an uninstall before 1.7": {
			newHealthyFixture().WithRecord(1, model.Uninstalling, "Helm", hour).
				WithController(model.Controller{Version: model.NewVersion(1, 6)}),
			reconcile, "fail", "upgrade",
		},
		"uninstalled": {
			newHealthyFixture().WithRecord(1, model.Uninstalled, "Helm", hour), reconcile, "fail", "install, upgrade",
		},
		"no record": {
			newHealthyFixture().With(func(s *releaseFixture) { s.Records = nil }), reconcile, "install", "install",
		},
		"manual failure": {newManualFailure(), reconcile, "upgrade", "upgrade"},
		"the same on an old history": {
			newManualFailure().With(setLegacyHistory), reconcile, "uninstall", "install, uninstall",
		},
		"which a reset avoids": {newManualFailure().With(setLegacyHistory), reset, "upgrade", "upgrade"},
		"old history hides a rollback": {
			newHealthyFixture().WithRecord(2, model.Deployed, "Helm", hour).With(setLegacyHistory), reconcile, "rest",
			"",
		},
		"renamed": {
			newHealthyFixture().With(func(s *releaseFixture) { s.HelmRelease.Spec.ReleaseName = "other" }), reconcile,
			"uninstall", "install, uninstall",
		},
		"drift cannot be seen": {
			newHealthyFixture().With(func(s *releaseFixture) { s.HelmRelease.Spec.DriftDetection.Mode = "enabled" }),
			reconcile, "rest, correct drift", "correct drift",
		},
	} {
		p := predictFixture(c.fixture, c.request)
		if formatOps(p.FirstOps) != c.first || formatOps(p.PossibleOps) != c.possible {
			t.Errorf("%s: First = %q, Possible = %q, expected %q and %q",
				name, formatOps(p.FirstOps), formatOps(p.PossibleOps), c.first, c.possible)
		}
	}
}

func TestPredict_HonorsCancelHealthCheckGate(t *testing.T) {
	for _, c := range []struct {
		controller model.Controller
		cancels    flux.Tristate
	}{
		{currentController, flux.No},
		{model.Controller{Version: currentController.Version, CancelsHealthCheck: true}, flux.Yes},
		{model.Controller{Version: currentController.Version, FlagsUnknown: true}, flux.Unknown},
		{model.Controller{Version: model.NewVersion(1, 4), FlagsUnknown: true}, flux.No},
	} {
		runningFixture := newHealthyFixture().WithController(c.controller).With(setInstallRetries).
			WithRunningAction("install", time.Second).
			WithRecord(1, model.PendingInstall, model.WriterFlux, time.Second)
		p := predictFixture(runningFixture, flux.Request{Suspend: true})
		if p.CancelsAction != c.cancels ||
			p.UninstallReasons.Has(flux.RemovalActionCancelled) != c.cancels.IsPossible() {
			t.Errorf("%+v: Cancels = %d, Uninstalls = %b, expected Cancels = %d",
				c.controller, p.CancelsAction, p.UninstallReasons, c.cancels)
		}
	}
}

func TestPredict_FailedSourceBlocksOnlyWithoutArtifact(t *testing.T) {
	notReady := model.Conditions{{Type: model.Ready, Status: "False"}}
	s := newFailedUpgrade(1, model.Remediation{}).With(func(s *releaseFixture) {
		s.RelatedObjects[0].Source.Status.Conditions, s.RelatedObjects[1].Source.Status.Conditions = notReady, notReady
	})
	if p := predictFixture(s, flux.Request{Reset: true}); formatOps(p.FirstOps) != "upgrade" {
		t.Errorf("with an artifact: First = %s, expected upgrade", formatOps(p.FirstOps))
	}
	s.RelatedObjects[1].Source.Status.Artifact = model.Artifact{}
	if p := predictFixture(s, flux.Request{Reset: true}); formatOps(p.FirstOps) != "wait" {
		t.Errorf("without an artifact: First = %s, expected wait", formatOps(p.FirstOps))
	}
}

func TestObserveState_MatchesUpstreamPostRendererDigest(t *testing.T) {
	declared := `[{"kustomize": {"images": [{"newTag": "2", "name": "a"}], "patches": [{"target": {"name": "n", ` +
		`"namespace": "s", "kind": "K"}, "patch": "<p>"}]}}]`
	s := newHealthyFixture().With(func(s *releaseFixture) {
		s.HelmRelease.Spec.PostRenderers = []byte(declared)
		s.HelmRelease.Status.PostRenderersDigest = computeUpstreamDigest(t, declared)
	})
	if actual := flux.ObserveState(s.DiagnoseRelease(), flux.Evidence{}).RenderingOutdated; actual != flux.No {
		t.Errorf("unchanged postRenderers: RenderingOutdated = %d, expected No", actual)
	}
	s.HelmRelease.Spec.PostRenderers = []byte(strings.Replace(declared, `"2"`, `"3"`, 1))
	if actual := flux.ObserveState(s.DiagnoseRelease(), flux.Evidence{}).RenderingOutdated; actual != flux.Yes {
		t.Errorf("changed postRenderers: RenderingOutdated = %d, expected Yes", actual)
	}
}

func TestIsSpecApplied_RejectsPendingChanges(t *testing.T) {
	for name, c := range map[string]struct {
		fixture  *releaseFixture
		expected flux.Tristate
	}{
		"at rest":               {newHealthyFixture(), flux.Yes},
		"an edit is unobserved": {newHealthyFixture().With(changeValues), flux.No},
		"a chart waits":         {newHealthyFixture().WithChartVersion("1.1.0"), flux.No},
		"the chart object is late": {
			newHealthyFixture().With(func(s *releaseFixture) { s.HelmRelease.Spec.Chart.Spec.Version = "1.x" }),
			flux.No,
		},
		"storage is ahead": {newHealthyFixture().WithRecord(2, model.Deployed, "Helm", time.Hour), flux.No},
	} {
		if actual := flux.IsSpecApplied(c.fixture.DiagnoseRelease()); actual != c.expected {
			t.Errorf("%s: IsSpecApplied = %d, expected %d", name, actual, c.expected)
		}
	}
}

func drawFixture(t *rapid.T) *releaseFixture {
	remediation := rapid.Custom(func(t *rapid.T) model.Remediation {
		return model.Remediation{
			Retries:              rapid.IntRange(-1, 2).Draw(t, "retries"),
			RemediateLastFailure: rapid.Ptr(rapid.Bool(), true).Draw(t, "last"),
			Strategy:             rapid.SampledFrom([]string{"", "uninstall"}).Draw(t, "strategy"),
		}
	})
	s := newHealthyFixture()
	status := rapid.SampledFrom([]model.Status{
		model.Deployed, model.Failed, model.PendingUpgrade, model.Uninstalling, model.Uninstalled,
	}).Draw(t, "status")
	switch rapid.IntRange(0, 3).Draw(t, "storage") {
	case 0:
		s.Records = nil
	case 1:
		s.WithRecord(2, status, model.WriterFlux, time.Hour).WithSnapshot(2, status)
	case 2:
		s.WithRecord(2, status, "Helm", time.Hour)
	}
	hr := s.HelmRelease
	hr.Spec.Install.Remediation = remediation.Draw(t, "install")
	hr.Spec.Upgrade.Remediation = remediation.Draw(t, "upgrade")
	hr.Status.InstallFailures = rapid.IntRange(0, 2).Draw(t, "installs")
	hr.Status.UpgradeFailures = rapid.IntRange(0, 2).Draw(t, "upgrades")
	hr.Status.LastAttemptedAction = rapid.SampledFrom([]string{"install", "upgrade"}).Draw(t, "last action")
	for _, change := range rapid.SliceOfN(
		rapid.SampledFrom([]func(*releaseFixture){
			enableTests, setLegacyHistory, changeValues, func(s *releaseFixture) { s.WithChartVersion("2.0.0") },
		}),
		0, 3,
	).Draw(t, "changes") {
		change(s)
	}
	return s
}

func TestPredict_MissingInputNeverNarrowsResult(t *testing.T) {
	inputRemovers := []func(*model.Release){
		func(r *model.Release) { r.Controllers = nil },
		func(r *model.Release) { r.Records, r.Visibility = nil, model.Visibility{State: model.Unreadable} },
		func(r *model.Release) {
			r.Chain = slices.Clone(r.Chain)
			for i := range r.Chain {
				r.Chain[i].Source, r.Chain[i].Visibility = nil, model.Visibility{State: model.Unreadable}
			}
		},
	}
	proptest.Check(t, func(t *rapid.T) {
		release := drawFixture(t).DiagnoseRelease()
		request := rapid.SampledFrom([]flux.Request{{}, {Reset: true}, {Force: true}, {Resume: true}, {Fetch: true}}).
			Draw(t, "request")
		completePrediction := flux.ObserveState(release, flux.Evidence{}).Predict(request)
		for i, removeInput := range inputRemovers {
			reducedRelease := *release
			removeInput(&reducedRelease)
			partialPrediction := flux.ObserveState(&reducedRelease, flux.Evidence{}).Predict(request)
			if completePrediction.PossibleOps&^partialPrediction.PossibleOps != 0 ||
				(completePrediction.UninstallReasons != 0 && partialPrediction.UninstallReasons == 0) {
				t.Fatalf("hiding input %d narrows Possible from %q to %q",
					i, formatOps(completePrediction.PossibleOps), formatOps(partialPrediction.PossibleOps))
			}
		}
	})
}

func BenchmarkPredict_AllInputsUnknown(b *testing.B) {
	release := *newFailedUpgrade(1, model.Remediation{Retries: -1}).With(setInstallRetries).With(enableTests).
		With(setLegacyHistory).DiagnoseRelease()
	release.Records = nil
	release.Visibility = model.Visibility{State: model.Unreadable}
	release.Controllers = nil
	for b.Loop() {
		flux.ObserveState(&release, flux.Evidence{}).Predict(flux.Request{Fetch: true})
	}
}

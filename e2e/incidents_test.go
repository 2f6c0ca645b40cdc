package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
)

// Staging dominates the duration, so each incident is staged once for check, snapshot and fix.
func TestIncidents_AreDiagnosedAndFixed(t *testing.T) {
	t.Parallel()
	for _, i := range incident.ListAll() {
		t.Run(i.Name, func(t *testing.T) { newTestBed(t).diagnoseAndFix(i, expectedSummaries[i.Name]) })
	}
}

func (b *testBed) diagnoseAndFix(i incident.Incident, summary []string) {
	app := b.stageIncident(i.Name)
	var user cluster.User
	if i.WithoutSecrets {
		user = b.newUser(cluster.ReadFlux)
	}
	p := b.startHTTPProxy()
	h := auditedHrtop{b.connectWithAccess(cluster.Access{User: user, Server: p.URL()}), p}

	cause := h.waitForFinding(app, i.Code).getFirstFinding()
	if missing := findMissingSubstrings(cause.Summary, summary); len(missing) > 0 {
		b.t.Errorf("expected %q in %q", missing, cause.Summary)
	}
	if expected, isListed := expectedFailures[i.Name]; isListed {
		expected.assertMatches(b.t, cause)
	}
	b.waitUntil(func() error { return checkSnapshotMatchesLive(h.hrtop, app) })

	assertFix, isListed := fixAssertions[i.Name]
	switch {
	case isListed:
	case i.Code == "in-progress":
		assertFix = expectNoWrites(1) // fix exits 1 while an operation is in progress.
	case cause.Severity == "" || cause.Severity == "info":
		assertFix = expectNoWrites(0)
	default:
		assertFix = expectNoWrites(1)
	}
	assertFix(b, h, app)
}

// expectedSummaries lists substrings of a finding's summary, for incidents whose code does not identify the cause.
var expectedSummaries = map[string][]string{
	"retries-exhausted-rolled-back": {"upgrade", "did not become ready"},
	"source-misspelt":               {"Did you mean HelmRepository", "/charts?"},
	"source-unreachable":            {"GitRepository", "release-2026"},
	"chart-version-missing":         {"HelmChart", "9.0.0"},
	"failed-timeout":                {"Deployment/", "/tracking", "did not become ready"},
	"failed-hook":                   {"pre-upgrade hook"},
	"failed-template":               {"templates/configmap.yaml:1"},
	"failed-immutable-field":        {"immutable field"},
	"failed-ownership":              {`ConfigMap "customs" already belongs`},
	"failed-size-limit":             {"size limit"},
	"failed-removed-api":            {"PodDisruptionBudget"},
	"failed-permission":             {`cannot get resource "services"`},
	"failed-webhook":                {"validate.policy.example.com"},
	"dependency-blocked":            {"fulfilment-db", "values missing"},
	"dependency-missing":            {"receipts-db", "does not exist"},
	"values-missing":                {"push-credentials"},
	"values-key-missing":            {"no key values.yml"},
	"unattended":                    {`"retired"`},
	"suspended":                     {"by flux"},
	"spec-blocked":                  {"Kustomization", "spec.interval"},
	"spec-behind":                   {"health checks"},
	"workload-down":                 {"Deployment", "reviews", "CrashLoopBackOff"},
	"rolled-back":                   {"Rolled back by hand"},
}

func checkSnapshotMatchesLive(h *hrtop, app cluster.App) error {
	file := filepath.Join(h.homeDirectory, "snapshot.json")
	if err := os.WriteFile(
		file,
		[]byte(h.runExpectingExit(0, "snapshot", "--deep", "-n", app.Namespace).stdout),
		0o600,
	); err != nil {
		return err
	}
	liveReport := h.runCheck(app.Key())
	saved := h.runCheck("--from", file, app.Key())
	expected, _ := liveReport.findRelease(app)
	actual, found := saved.findRelease(app)
	if !found || liveReport.exitCode != saved.exitCode ||
		!slices.EqualFunc(expected.Findings, actual.Findings, func(a, b finding) bool {
			return a.Code == b.Code && a.Severity == b.Severity && a.Summary == b.Summary && a.Remedy == b.Remedy
		}) {
		return fmt.Errorf("%s\nbut %s", liveReport, saved)
	}
	return nil
}

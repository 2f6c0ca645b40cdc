package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"hrtop/e2e/cluster"
)

// caseGenerator generates a random conformanceCase. A value that is listed twice has twice the weight.
type caseGenerator struct {
	random *rand.Rand
	conformanceCase
}

func generateCase(seed uint64) conformanceCase {
	g := &caseGenerator{random: rand.New(rand.NewPCG(seed, 1))}
	g.drawEnvironment()
	switch randomPercent := g.random.IntN(100); {
	case randomPercent < 55:
		g.drawGeneralCase()
	case randomPercent < 80:
		g.drawDataChange()
	case randomPercent < 90:
		g.drawRepair()
	default:
		g.drawImageBump()
	}
	g.drawBatch()
	g.drawFaults()
	if g.Controller == flux22Controller {
		g.normalizeForFlux22()
	}
	return g.conformanceCase
}

func (g *caseGenerator) normalizeForFlux22() {
	if g.Source == cluster.FromOCIRepository {
		g.Source = cluster.FromHelmRepository
	}
	// Helm 3 cannot roll back over a live object that the failed revision lacks, so Flux would retry without limit.
	stagesFailedUpgrade := g.State.isOneOf(stateUpgradeFailed, stateObjectRecreated, stateImmutableField)
	dropsObject := g.Fixture.isOneOf(droppedClaim, retainedClaim, lookupClaim, droppedNamespace, droppedNestedRelease,
		droppedDeployment, droppedStatefulSet, changedSelectorClaim)
	if stagesFailedUpgrade && dropsObject && !strings.Contains(g.Upgrade, "strategy: uninstall") {
		g.Upgrade = "{}"
	}
}

func (g *caseGenerator) drawBool(percent int) bool { return g.random.IntN(100) < percent }

func (g *caseGenerator) drawEnvironment() {
	g.Controller = chooseRandom(g.random, defaultController, defaultController, defaultController, defaultController,
		cancellingController, cancellingController, retryingController, flux22Controller, flux22Controller)
	g.Source = chooseRandom(
		g.random,
		cluster.FromHelmRepository,
		cluster.FromHelmRepository,
		cluster.FromHelmRepository,
		cluster.FromGit,
		cluster.FromOCIRepository,
		cluster.FromOCIHelmRepository,
		cluster.FromBucket,
	)
	g.DriftMode = chooseRandom(g.random, "disabled", "disabled", "disabled", "warn", "enabled")
	g.HasHooks = g.drawBool(25)
	g.HasValuesFrom = g.drawBool(20)
	g.Permissions = chooseRandom(g.random, permitAdmin, permitAdmin, permitAdmin, permitAdmin,
		permitAdmin, permitAllRoles, permitAllRoles, permitViewerOperator, permitOwnNamespace, permitNoSecrets,
		permitNoSources)
	g.Failure = chooseRandom(g.random, noFailure, noFailure, noFailure, failReleases, failReleases, failTests)
	g.Install = "{}"
	g.Upgrade = "{}"
	g.Test = "{}"
}

var generalStates = []releaseState{
	stateHealthy, stateHealthy, stateHealthy, stateNotInstalled, stateObjectExists,
	stateUpgradeFailed, stateUpgradeFailed, stateUpgradeFailed, stateInstallFailed, stateInstallFailed,
	stateObjectRecreated, stateTestFailed, stateHelmRunning, stateHelmKilled, stateHelmKilledEarlier,
	stateHelmKilledEarlier, stateFluxUpgrading, stateFluxInstalling, stateFluxKilled, stateManualUpgrade,
	stateManualFailure, stateManualRollback, stateObjectEdited, stateObjectDeleted, statePodsCrashing,
	stateWorkloadDeleted, stateUninstalled, stateHistoryKept, stateRecordsDeleted, stateSharedRelease,
	stateDependencyMissing, stateValuesMissing, stateChartPushed,
}

func (g *caseGenerator) drawGeneralCase() {
	g.Profile = generalProfile
	g.State = chooseRandom(g.random, generalStates...)
	g.IsSuspended = g.drawBool(40)
	g.PendingChange = chooseRandom(g.random, pendingNone, pendingNone, pendingNone, pendingValues, pendingValues,
		pendingChart, pendingChart, pendingAdoption, pendingTests, pendingReleaseName)
	g.HasLegacyHistory = g.drawBool(20)
	g.IsSourceFailing = g.drawBool(12)
	g.Test = chooseRandom(g.random, "{}", "{}", "{}",
		"{enable: true}", "{enable: true}", "{enable: true, ignoreFailures: true}")
	if g.State.isFluxRunning() && g.drawBool(50) {
		g.Controller = cancellingController
	}
	g.drawRemediations()
	switch {
	case g.drawBool(55):
	case g.State.isFluxRunning() || g.State == stateHelmRunning:
		// The staged operation would still be deleting objects while the action runs.
		g.Fixture = g.drawFixture(preservingFixtures...)
	default:
		g.Fixture = g.drawFixture(slices.Concat(preservingFixtures, changingFixtures)...)
	}
	g.normalizeState()
	g.drawAction()
}

// normalizeState removes the combinations that cannot be staged.
func (g *caseGenerator) normalizeState() {
	switch {
	case g.State.isOneOf(stateNotInstalled, stateObjectExists, stateFluxKilled):
		g.IsSuspended = true
	case g.State.isFluxRunning() || g.State == statePodsCrashing:
		g.IsSuspended = false
		g.HasLegacyHistory = false
		g.IsSourceFailing = false
	case g.State == stateChartPushed:
		g.IsSourceFailing = false
	case g.State == stateTestFailed:
		g.Test = "{enable: true}"
	}
	if !g.IsSuspended || g.State.isOneOf(stateNotInstalled, stateObjectExists, stateChartPushed) {
		g.PendingChange = pendingNone
	}
	if g.PendingChange == pendingTests && g.State != stateTestFailed {
		g.Test = "{}"
	}
	if g.Controller == flux22Controller {
		g.HasLegacyHistory = false
	}
	if g.Source == cluster.FromOCIHelmRepository || g.Source == cluster.FromBucket {
		g.IsSourceFailing = false
	}
}

func (g *caseGenerator) drawAction() {
	isLocked := g.State.isOneOf(
		stateHelmRunning, stateHelmKilled, stateHelmKilledEarlier, stateFluxKilled, stateHistoryKept)
	switch {
	case isLocked && g.drawBool(40):
		g.Action = "unlock --resume"
	case g.IsSuspended && g.drawBool(80):
		g.Action = "resume"
	case g.State == statePodsCrashing:
		// An upgrade would wait for the crashing pods until spec.timeout.
		g.Action = chooseRandom(g.random, "fix", "fix", "reconcile", "reset")
	default:
		g.Action = chooseRandom(g.random, "fix", "fix", "fix", "reconcile", "reconcile", "reconcile --force",
			"reconcile --with-source", "reset", "reset", "suspend", "rollback")
	}
}

func (g *caseGenerator) drawRemediations() {
	g.Install = "{" + g.drawRemediation("") + chooseRandom(g.random, "", "", "", ", replace: true") + "}"
	g.Upgrade = "{" + g.drawRemediation("", "", "strategy: rollback", "strategy: uninstall") + "}"
}

func (g *caseGenerator) drawRemediation(strategies ...string) string {
	retries := chooseRandom(g.random, 0, 0, 1, 1, 2)
	// Staging a failure waits until the retries are exhausted.
	stagesFailure := g.State.isOneOf(stateUpgradeFailed, stateInstallFailed, stateObjectRecreated, stateTestFailed)
	if !stagesFailure && g.drawBool(8) {
		retries = -1
	}
	fields := []string{
		fmt.Sprint("retries: ", retries),
		chooseRandom(g.random, "", "", "", "remediateLastFailure: true", "remediateLastFailure: false"),
		chooseRandom(g.random, "", "", "", "", "ignoreTestFailures: true"),
		chooseRandom(g.random, strategies...),
	}
	fields = slices.DeleteFunc(fields, func(field string) bool { return field == "" })
	mapping := "remediation: {" + strings.Join(fields, ", ") + "}"
	if g.Controller != flux22Controller && g.drawBool(25) {
		strategy := chooseRandom(g.random, "RetryOnFailure, retryInterval: 12h", "RemediateOnFailure")
		mapping += ", strategy: {name: " + strategy + "}"
	}
	return mapping
}

// drawDataChange pairs a fixture with a state and an action that make Flux upgrade or roll back.
func (g *caseGenerator) drawDataChange() {
	g.Profile = dataChangeProfile
	g.State = stateHealthy
	g.Fixture = g.drawFixture(changingFixtures...)
	switch percentile := g.random.IntN(100); {
	case percentile < 50:
		g.IsSuspended = true
		g.PendingChange = chooseRandom(g.random, pendingValues, pendingValues, pendingValues, pendingChart)
		g.Action = "resume"
	case percentile < 65:
		g.Action = "reconcile --force"
	case percentile < 80:
		g.State = stateUpgradeFailed
		g.Action = chooseRandom(g.random, "fix", "fix", "reset", "rollback")
	case percentile < 90:
		g.State = chooseRandom(g.random, stateManualUpgrade, stateManualRollback)
		g.Action = chooseRandom(g.random, "fix", "reconcile", "rollback")
	default:
		g.State = stateChartPushed
		g.Action = "reconcile --with-source"
	}
	if g.Fixture.Kind == adoptedClaim || g.drawBool(40) {
		g.drawRemediations()
	}
}

func (g *caseGenerator) drawRepair() {
	g.Profile = repairProfile
	g.State = stateImmutableField
	g.Fixture = g.drawFixture(repairFixtures...)
	g.Upgrade = chooseRandom(g.random, "{}", "{}", "{remediation: {retries: 1}}")
	g.Permissions = chooseRandom(g.random, permitAdmin, permitAdmin, permitAllRoles, permitOwnNamespace)
	g.Action = "fix"
}

func (g *caseGenerator) drawImageBump() {
	g.Profile = imageBumpProfile
	g.State = stateHealthy
	g.Fixture = g.drawFixture(imageBumpFixtures...)
	g.IsSuspended = true
	g.PendingChange = pendingValues
	g.Install = chooseRandom(g.random, "{}", "{remediation: {retries: 3}}")
	g.Upgrade = chooseRandom(g.random, "{}", "{remediation: {retries: 3}}")
	g.Permissions = permitAllRoles
	g.Failure = noFailure
	g.Action = "resume"
}

func (g *caseGenerator) drawFixture(kinds ...fixtureKind) dataFixture {
	return dataFixture{
		Kind:          chooseRandom(g.random, kinds...),
		WhenScaled:    chooseRandom(g.random, "Retain", "Delete", "Delete"),
		WhenDeleted:   chooseRandom(g.random, "Retain", "Delete"),
		OmitsReplicas: g.drawBool(50),
		IsScaled:      g.Profile != imageBumpProfile && g.drawBool(50),
		HasDependent:  g.drawBool(50),
	}
}

func (g *caseGenerator) drawBatch() {
	isBatchable := slices.Contains([]string{"resume", "reconcile --force", "fix"}, g.Action)
	if !isBatchable || g.State.isFluxRunning() || g.State == stateHelmRunning || !g.drawBool(15) {
		return
	}
	kinds := []fixtureKind{unchangedClaim, droppedClaim, droppedClaim, lookupClaim, hookClaim}
	if g.Profile == imageBumpProfile {
		kinds = []fixtureKind{unchangedClaim}
	}
	for range 1 + g.random.IntN(len(batchReleaseNames)) {
		g.BatchFixtures = append(g.BatchFixtures, dataFixture{Kind: chooseRandom(g.random, kinds...)})
	}
	g.UsesSelector = g.drawBool(50)
}

func (g *caseGenerator) drawFaults() {
	if g.drawBool(20) {
		g.NetworkFault = chooseRandom(g.random, slowRequests, slowChartDownload, failChartDownload)
	}
	if g.Profile == imageBumpProfile {
		if g.NetworkFault == failChartDownload {
			g.NetworkFault = slowChartDownload
		}
		return
	}
	// The Helm CLI performs a rollback's writes. A pushed chart is reported in the outcome, which a killed process does
	// not print.
	if g.Action == "rollback" || g.State == stateChartPushed {
		return
	}
	if g.Profile == repairProfile && g.drawBool(25) || g.drawBool(12) {
		g.KillAfterWrite = 1
		if slices.Contains([]string{"fix", "unlock --resume", "reconcile --with-source"}, g.Action) {
			g.KillAfterWrite = chooseRandom(g.random, 1, 1, 2, 3)
		}
	}
}

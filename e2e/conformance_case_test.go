package e2e

import (
	"slices"

	"hrtop/e2e/cluster"
)

// conformanceCase holds the test parameters generated from one seed.
type conformanceCase struct {
	Profile    caseProfile
	Controller controllerKind
	Source     cluster.Source
	// Install, Upgrade and Test are flow mappings for the spec.
	Install, Upgrade, Test, DriftMode string
	HasHooks, HasValuesFrom           bool
	Fixture                           dataFixture

	State releaseState
	// IsSuspended adds a suspension to State, during which PendingChange is applied to the spec.
	IsSuspended                       bool
	PendingChange                     pendingChange
	HasLegacyHistory, IsSourceFailing bool

	// BatchFixtures has one entry for each other release that the action selects.
	BatchFixtures []dataFixture
	UsesSelector  bool

	Permissions  permissionSet
	NetworkFault networkFault
	// KillAfterWrite is the 1-based index of the write after which hrtop gets SIGKILL, or 0.
	KillAfterWrite int
	Action         string
	Failure        failureMode
}

type (
	caseProfile    string
	controllerKind string
	releaseState   string
	pendingChange  string
	permissionSet  string
	networkFault   string
	failureMode    string
)

const (
	generalProfile    caseProfile = "any state"
	dataChangeProfile caseProfile = "change to a release with data"
	repairProfile     caseProfile = "repair"
	imageBumpProfile  caseProfile = "routine image bump"

	defaultController    controllerKind = "1.7"
	cancellingController controllerKind = "1.7 with CancelHealthCheckOnNewRevision"
	retryingController   controllerKind = "1.7 with DefaultToRetryOnFailure"
	flux22Controller     controllerKind = "0.37"

	stateHealthy           releaseState = "healthy"
	stateNotInstalled      releaseState = "not installed"
	stateObjectExists      releaseState = "not installed, and an object of its chart was created manually"
	stateUpgradeFailed     releaseState = "upgrade failed"
	stateInstallFailed     releaseState = "install failed"
	stateObjectRecreated   releaseState = "upgrade failed, and an object that it adds was created manually"
	stateImmutableField    releaseState = "upgrade failed on an immutable field"
	stateTestFailed        releaseState = "test failed"
	stateHelmRunning       releaseState = "helm upgrade running"
	stateHelmKilled        releaseState = "helm upgrade killed just now"
	stateHelmKilledEarlier releaseState = "helm upgrade killed hours ago"
	stateFluxUpgrading     releaseState = "Flux upgrading"
	stateFluxInstalling    releaseState = "Flux installing"
	stateFluxKilled        releaseState = "Flux killed in an upgrade"
	stateManualUpgrade     releaseState = "upgraded manually"
	stateManualFailure     releaseState = "manual upgrade failed"
	stateManualRollback    releaseState = "rolled back manually"
	stateObjectEdited      releaseState = "object edited"
	stateObjectDeleted     releaseState = "object deleted"
	statePodsCrashing      releaseState = "Ready, and its pods crash"
	stateWorkloadDeleted   releaseState = "Ready, and its Deployment was deleted"
	stateUninstalled       releaseState = "uninstalled manually"
	stateHistoryKept       releaseState = "uninstalled manually, history kept"
	stateRecordsDeleted    releaseState = "records deleted"
	stateSharedRelease     releaseState = "shared with another HelmRelease"
	stateDependencyMissing releaseState = "dependency missing"
	stateValuesMissing     releaseState = "values missing"
	stateChartPushed       releaseState = "new chart pushed"

	pendingNone        pendingChange = ""
	pendingValues      pendingChange = "values"
	pendingChart       pendingChange = "chart"
	pendingAdoption    pendingChange = "an object that exists"
	pendingTests       pendingChange = "tests enabled"
	pendingReleaseName pendingChange = "releaseName"

	permitAdmin          permissionSet = "admin"
	permitAllRoles       permissionSet = "all shipped roles"
	permitViewerOperator permissionSet = "viewer and operator, without previewer"
	permitOwnNamespace   permissionSet = "everything in its namespace"
	permitNoSecrets      permissionSet = "no Secrets"
	permitNoSources      permissionSet = "no sources"

	noNetworkFault    networkFault = ""
	slowRequests      networkFault = "150 ms on every request"
	slowChartDownload networkFault = "5 s on the chart download"
	failChartDownload networkFault = "503 on the chart download"

	noFailure         failureMode = ""
	failReleases      failureMode = "installs and upgrades"
	failTests         failureMode = "tests"
	failAllOperations failureMode = "installs, upgrades and tests"
)

func (s releaseState) isOneOf(states ...releaseState) bool { return slices.Contains(states, s) }

func (s releaseState) isFluxRunning() bool { return s.isOneOf(stateFluxUpgrading, stateFluxInstalling) }

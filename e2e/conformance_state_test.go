package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"hrtop/e2e/cluster"
)

// stageState puts the primary release into the case's State.
func (r *conformanceRun) stageState() {
	app := &r.primaryRelease.App
	switch r.State {
	case stateNotInstalled:
		r.declarePrimaryRelease("suspend: true")
	case stateObjectExists:
		r.createObjectManually(fmt.Sprintf(
			"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {key: value}}",
			r.namespace, app.Name))
		r.declarePrimaryRelease("suspend: true")
	case stateInstallFailed:
		r.stageFailure(failReleases)
	case stateTestFailed:
		r.stageFailure(failTests)
	case stateFluxInstalling:
		app.Values.Deploy = true
		r.declarePrimaryRelease()
		r.waitForRollout(1, "pending-install")
	case stateFluxKilled:
		r.stageKilledController()
	case statePodsCrashing, stateWorkloadDeleted:
		r.stageUnhealthyWorkload()
	default:
		r.deployPrimaryRelease()
		r.stageAfterInstall()
	}
}

func (r *conformanceRun) stageAfterInstall() {
	app := &r.primaryRelease.App
	switch r.State {
	case stateUpgradeFailed:
		app.Values.Msg = "next"
		r.stageFailure(failReleases)
	case stateObjectRecreated:
		app.Values.Msg = "next"
		app.Values.Service = true
		r.stageFailure(failReleases)
		r.createService()
	case stateImmutableField:
		app.Values.Msg = "next"
		r.stageFailure(noFailure)
	case stateFluxUpgrading:
		r.startFluxUpgrade()
	case stateObjectEdited:
		r.requireNoError(r.cluster.Patch(r.ctx, app.ObjectRef(cluster.ConfigMap), "data: {msg: edited}"))
	case stateObjectDeleted:
		r.requireNoError(r.cluster.Delete(r.ctx, app.ObjectRef(cluster.ConfigMap)))
	case stateRecordsDeleted:
		for _, record := range r.listRecords(*app) {
			r.requireNoError(r.cluster.Delete(r.ctx, app.RecordRef(record.Revision())))
		}
	case stateSharedRelease:
		r.deployConflictingRelease()
	case stateDependencyMissing:
		r.stageBlocker("dependsOn: [{name: absent}]")
	case stateValuesMissing:
		r.stageBlocker(missingValuesField)
	case stateChartPushed:
		r.primaryRelease.unfetchedVersion = app.Version
		app.Version = "1.1.0"
		r.requireNoError(r.cluster.PublishChart(r.ctx, *app))
	default:
		r.stageHelmCommand()
	}
}

// stageHelmCommand stages the states that the Helm CLI causes.
func (r *conformanceRun) stageHelmCommand() {
	switch r.State {
	case stateHelmRunning, stateHelmKilled, stateHelmKilledEarlier:
		revision := r.getRelease(r.primaryRelease.App).GetLatestSnapshot().Version + 1
		r.helmProcess = r.startHelmUpgrade(cluster.Values{Msg: "hotfix", Deploy: true}, "--wait", "--timeout=2h")
		r.waitForRollout(revision, "pending-upgrade")
		if r.State != stateHelmRunning {
			r.requireNoError(r.helmProcess.Kill())
			r.runningRevision = 0
		}
		if r.State == stateHelmKilledEarlier {
			r.requireNoError(r.cluster.BackdateObject(r.ctx, r.primaryRelease.RecordRef(revision), 7*time.Hour))
		}
	case stateManualUpgrade:
		r.requireNoError(r.startHelmUpgrade(cluster.Values{Msg: "hotfix", Service: r.HasHooks}).Wait())
	case stateManualFailure:
		r.setFailureMode(failReleases)
		if r.startHelmUpgrade(cluster.Values{Msg: "hotfix"}).Wait() == nil {
			r.t.Fatal("helm upgrade succeeded, expected the injected failure")
		}
		r.setFailureMode(noFailure)
	case stateManualRollback:
		r.primaryRelease.Values.Msg = "next"
		r.deployPrimaryRelease()
		r.requireNoError(r.startHelm("rollback", "1").Wait())
	case stateUninstalled:
		r.requireNoError(r.startHelm("uninstall").Wait())
	case stateHistoryKept:
		r.requireNoError(r.startHelm("uninstall", "--keep-history").Wait())
	}
}

// stageFailure lets Flux fail on the declared spec until it stops retrying, and then ends the injected failure.
func (r *conformanceRun) stageFailure(mode failureMode) {
	r.setFailureMode(mode)
	r.declarePrimaryRelease()
	r.waitForRelease(r.primaryRelease.App, func(release cluster.FluxObject) bool {
		reconcilingCondition := release.GetCondition("Reconciling")
		isRetryScheduled := strings.HasPrefix(reconcilingCondition.Message, "retrying after")
		// With only remediation.ignoreTestFailures set, a release with a failed test is neither Ready nor retried.
		isTestIgnored := release.GetCondition("Ready").Reason == "TestFailed" && reconcilingCondition.Status == ""
		hasFailed := release.Status.Failures > 0
		return release.IsStalled() || isTestIgnored || (hasFailed && (isRetryScheduled || release.IsReady()))
	})
	r.drainQueue(r.primaryRelease.App)
	r.waitUntilIdle()
	r.setFailureMode(noFailure)
}

func (r *conformanceRun) stageBlocker(specField string) {
	r.primaryRelease.Values.Msg = "next"
	r.extraSpecFields = []string{specField}
	r.declarePrimaryRelease()
	r.waitForRelease(r.primaryRelease.App, isNotReady)
}

func (r *conformanceRun) stageUnhealthyWorkload() {
	r.primaryRelease.Values = cluster.Values{Msg: "stable", Deploy: true, Tag: "1", Replicas: 1}
	r.deployPrimaryRelease()
	deployment := r.primaryRelease.ObjectRef(cluster.Deployment)
	if r.State == stateWorkloadDeleted {
		r.requireNoError(r.cluster.Delete(r.ctx, deployment))
		return
	}
	r.cluster.SetWorkloadBehaviour(deployment, cluster.Crash)
	r.waitForPods(r.primaryRelease.App, cluster.HasWaitingReason("CrashLoopBackOff"))
	r.requireNoError(r.cluster.WaitForAvailable(r.ctx, deployment, false))
}

func (r *conformanceRun) deployConflictingRelease() {
	otherApp := r.primaryRelease.App
	otherApp.Namespace = r.namespace + "-other"
	otherApp.Name = "other"
	otherApp.ChartName = r.primaryRelease.Name
	otherApp.Source = cluster.FromHelmRepository
	otherApp.Labels = nil
	otherApp.Values.Msg = "other"
	otherApp.Spec = formatSpec("{}", "{}") +
		fmt.Sprintf("releaseName: %s\ntargetNamespace: %s\nstorageNamespace: %[2]s", r.primaryRelease.Name, r.namespace)
	r.requireNoError(r.cluster.CreateNamespace(r.ctx, otherApp.Namespace))
	r.deploySecondaryRelease(otherApp)
}

// stageKilledController kills a dedicated controller in an upgrade, and reassigns the suspended release.
func (r *conformanceRun) stageKilledController() {
	app := &r.primaryRelease.App
	originalShard := app.Shard
	app.Shard = r.namespace
	controller := r.startShard()
	r.deployPrimaryRelease()
	r.startFluxUpgrade()
	r.requireNoError(controller.Kill())
	r.runningRevision = 0
	r.requireNoError(r.cluster.Suspend(r.ctx, app.Ref()))
	app.Shard = originalShard
	patch := fmt.Sprintf("metadata: {labels: {%s: %s}}", cluster.ShardLabel, cmp.Or(originalShard, "null"))
	r.requireNoError(r.cluster.Patch(r.ctx, app.Ref(), patch))
	r.unblockPods(*app)
}

func (r *conformanceRun) startFluxUpgrade() {
	revision := r.getRelease(r.primaryRelease.App).GetLatestSnapshot().Version + 1
	r.primaryRelease.Values.Msg = "next"
	r.primaryRelease.Values.Deploy = true
	r.declarePrimaryRelease()
	r.waitForRollout(revision, "pending-upgrade")
}

// waitForRollout waits for a revision's Deployment, whose unready pods keep the operation running.
func (r *conformanceRun) waitForRollout(revision int, status string) {
	r.requireNoError(r.cluster.WaitForRecord(r.ctx, r.primaryRelease.RecordRef(revision), status))
	r.requireNoError(r.cluster.WaitUntilExists(r.ctx, r.primaryRelease.ObjectRef(cluster.Deployment)))
	r.runningRevision = revision
}

// startHelm runs the Helm CLI with the apply method that the controller uses.
func (r *conformanceRun) startHelm(command string, args ...string) *cluster.Process {
	if command != "uninstall" && r.Controller != flux22Controller {
		args = append(args, "--server-side=true", "--force-conflicts")
	}
	helm, err := r.cluster.StartHelm(
		append([]string{command, "--namespace", r.namespace, r.primaryRelease.Name}, args...)...,
	)
	r.requireNoError(err)
	r.killOnCleanup(helm)
	return helm
}

func (r *conformanceRun) startHelmUpgrade(values cluster.Values, flags ...string) *cluster.Process {
	args := []string{r.packageChart(r.primaryRelease.App), values.FormatFlag(), "--disable-openapi-validation"}
	return r.startHelm("upgrade", append(args, flags...)...)
}

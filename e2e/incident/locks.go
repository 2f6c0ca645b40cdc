package incident

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"hrtop/e2e/cluster"
)

// Incidents that cause Helm's error "another operation (install/upgrade/rollback) is in progress".
var lockIncidents = []Incident{
	{Name: "locked", Code: "locked", Namespace: "payments", Release: "api", InDemo: true, script: stageLockWhileReady},
	{Name: "locked-mid-upgrade", Code: "locked", Namespace: "payments", Release: "refunds", script: stageLockedUpgrade},
	{Name: "locked-mid-install", Code: "locked", Namespace: "payments", Release: "payouts", script: stageLockedInstall},
	{
		Name: "locked-by-helm", Code: "locked", Namespace: "payments", Release: "invoices",
		script: stageAbandonedHelmUpgrade,
	},
	{
		Name: "locked-mid-rollback", Code: "locked", Namespace: "payments", Release: "disputes",
		script: stageSuspendedLockedRollback,
	},
	{
		Name: "rollback-killed", Code: "locked", Namespace: "payments", Release: "chargebacks",
		script: stageKilledRollback,
	},
	{
		Name: "helm-just-killed", Code: "in-progress", Namespace: "payments", Release: "tax",
		script: stageRecentlyKilledHelm,
	},
	{Name: "helm-running", Code: "in-progress", Namespace: "payments", Release: "wallet", script: stageHelmRunning},
	{
		Name: "in-progress", Code: "in-progress", Namespace: "ml", Release: "recommender", InDemo: true,
		script: stageRunningUpgrade,
	},
	{
		Name: "controller-down", Code: "controller-down", Namespace: "payments", Release: "settlements",
		script: stageControllerDown,
	},
	{
		Name: "half-applied", Code: "half-applied", Namespace: "payments", Release: "rates",
		script: stageUnlockWhileSuspended,
	},
}

// stageLockWhileReady stages Ready=True with revision 4 pending-upgrade: a user suspends the release and runs helm
// upgrade, which is killed while it waits for the pods.
func stageLockWhileReady(s *scenario) {
	s.configurePaymentsAPI("2.3.0")
	s.deployApp()
	s.setAge(9 * day)
	s.configurePaymentsAPI("2.4.0")
	s.deployApp()
	s.setAge(3 * day)
	s.configurePaymentsAPI("2.4.1")
	s.deployApp()

	s.setAge(abandonedAge)
	s.suspendRelease()
	declaredApp := s.app
	s.configurePaymentsAPI("2.5.0")
	s.app.Values.Msg, s.app.Values.Replicas = "hotfix", 3
	deployment := s.app.ObjectRef(cluster.Deployment)
	s.cluster.SetWorkloadBehaviour(deployment, cluster.Hang)
	helm := s.startUpgrade(s.app.Values)
	s.waitForRecord(4, "pending-upgrade")
	s.waitForReplicas(deployment, s.app.Values.Replicas)
	s.killProcess(helm)
	s.completeRollout()
	s.backdateObject(s.app.RecordRef(4))
	s.app = declaredApp
}

func (s *scenario) configurePaymentsAPI(version string) {
	s.app.ChartName, s.app.Version = "payments-api", version
	s.app.Values.Password = "correct-horse-battery"
	withPods(s)
}

// waitForReplicas waits until a Deployment's spec.replicas equals replicas.
func (s *scenario) waitForReplicas(deployment cluster.Ref, replicas int) {
	s.runStep(func() error {
		return cluster.WaitUntil(s.ctx, func() error {
			d, err := s.cluster.Get[appsv1.Deployment](s.ctx, deployment)
			if err == nil && int(*d.Spec.Replicas) != replicas {
				err = fmt.Errorf("%s has spec.replicas %d, expected %d", deployment, *d.Spec.Replicas, replicas)
			}
			return err
		})
	})
}

func stageLockedUpgrade(s *scenario) {
	controller := s.startDedicatedController()
	s.deployApp()
	s.killDuringUpgrade(controller, 2)
	s.suspendBeforeRestart()
}

func stageLockedInstall(s *scenario) {
	controller := s.startDedicatedController()
	s.app.Values.Deploy = true
	s.applyApp()
	s.waitForRollout(1, "pending-install")
	s.killProcess(controller)
	s.suspendBeforeRestart()
}

// stageControllerDown leaves the status "Running 'upgrade' action" and an expired Lease.
func stageControllerDown(s *scenario) {
	controller := s.startDedicatedController()
	s.deployApp()
	s.killDuringUpgrade(controller, 2)
	s.runStep(func() error {
		return s.cluster.WriteLease(s.ctx, s.app.Shard, time.Now().Add(-2*abandonedAge), time.Now())
	})
	s.backdateObject(cluster.LeaseRef(s.app.Shard))
	s.backdateObject(s.app.RecordRef(2))
}

func stageAbandonedHelmUpgrade(s *scenario) {
	stageRecentlyKilledHelm(s)
	s.backdateObject(s.app.RecordRef(2))
}

func stageSuspendedLockedRollback(s *scenario) {
	stageKilledRollback(s)
	s.suspendRelease()
}

func stageKilledRollback(s *scenario) {
	s.app.Values.Hook = "pre-rollback"
	s.deployRevisions(2)
	helm := s.startHelm("rollback", "1")
	s.waitForRecord(3, "pending-rollback")
	s.waitForObject(s.getHookJobRef())
	s.killProcess(helm)
	s.finishHook()
	s.backdateObject(s.app.RecordRef(3))
}

// stageRecentlyKilledHelm is indistinguishable from stageHelmRunning until the operation's deadline.
func stageRecentlyKilledHelm(s *scenario) {
	s.deployApp()
	s.suspendRelease()
	s.killProcess(s.startHotfix())
	s.completeRollout()
}

func stageHelmRunning(s *scenario) {
	s.deployApp()
	s.startHotfix()
}

func stageRunningUpgrade(s *scenario) {
	s.deployApp()
	s.setAge(3 * time.Minute)
	s.bumpVersion()
	s.app.Values.Deploy = true
	s.app.Spec = "timeout: 2h"
	s.applyApp()
	s.waitForRollout(2, "pending-upgrade")
}

func stageUnlockWhileSuspended(s *scenario) {
	stageRecentlyKilledHelm(s)
	s.patchPayload(2, "info: {status: failed, description: Marked failed by hand}")
	s.patchObject(s.app.RecordRef(2), "metadata: {labels: {status: failed}}")
}

func (s *scenario) killDuringUpgrade(controller *cluster.Process, revision int) {
	s.bumpVersion()
	s.app.Values.Msg, s.app.Values.Deploy = "next", true
	s.applyApp()
	s.waitForRollout(revision, "pending-upgrade")
	s.killProcess(controller)
}

// suspendBeforeRestart prevents the replacement controller from unlocking the release.
func (s *scenario) suspendBeforeRestart() {
	s.runStep(func() error { return s.cluster.Suspend(s.ctx, s.app.Ref()) })
	s.replaceController()
	s.waitForRelease(cluster.FluxObject.IsObserved)
	s.completeRollout()
}

// startHotfix starts a `helm upgrade --wait` to revision 2, which blocks on its Deployment.
func (s *scenario) startHotfix() *cluster.Process {
	helm := s.startUpgrade(cluster.Values{Msg: "hotfix", Deploy: true})
	s.waitForRollout(2, "pending-upgrade")
	return helm
}

func (s *scenario) startUpgrade(values cluster.Values) *cluster.Process {
	return s.startHelm(
		"upgrade", s.packageChart(), values.FormatFlag(), "--wait", "--timeout=2h", "--server-side=true",
		"--force-conflicts",
	)
}

// waitForRollout waits until Helm has applied revision and is waiting for readiness.
func (s *scenario) waitForRollout(revision int, status string) {
	s.waitForRecord(revision, status)
	s.waitForObject(s.app.ObjectRef(cluster.Deployment))
}

func (s *scenario) getHookJobRef() cluster.Ref {
	return cluster.Job.Ref(s.app.Namespace, s.app.Name+"-hook")
}

// finishHook completes the hook's Job, which outlives the helm process that created it.
func (s *scenario) finishHook() {
	s.runStep(func() error { return s.cluster.FinishJob(s.ctx, s.getHookJobRef()) })
}

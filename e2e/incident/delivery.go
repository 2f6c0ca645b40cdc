package incident

import (
	"fmt"
	"net/http"
	"time"

	"hrtop/e2e/cluster"
)

// Incidents in which a change does not reach the HelmRelease, or the application fails after a successful release.
var deliveryIncidents = []Incident{
	{
		Name: "spec-blocked", Code: "spec-blocked", Namespace: "billing", Release: "dunning", InDemo: true,
		bypassesGit: true, script: stageRejectedCommit,
	},
	{
		Name: "spec-behind", Code: "spec-behind", Namespace: "loyalty", Release: "points", bypassesGit: true,
		script: stageCommitBlockedByHealthCheck,
	},
	{
		Name: "values-behind", Code: "values-behind", Namespace: "loyalty", Release: "tiers",
		script: stageUnappliedValues,
	},
	{
		Name: "workload-down", Code: "workload-down", Namespace: "web", Release: "reviews", InDemo: true,
		script: stageCrashAfterRollout,
	},
	{
		Name: "resource-not-ready", Code: "resource-not-ready", Namespace: "loyalty", Release: "rules",
		script: stageFailedCustomResource,
	},
}

// newAppSync returns a Kustomization for this app only, so that its failure blocks no other incident.
func (s *scenario) newAppSync() cluster.Sync {
	return cluster.Sync{
		Namespace: s.app.Namespace, Name: s.app.Name,
		Repo: cluster.Repo{Namespace: s.app.Namespace, Name: s.app.Name + "-config"},
	}
}

func (s *scenario) pushApp(sync cluster.Sync) (sha string) {
	s.runStep(func() (err error) {
		sha, err = s.cluster.PushApps(s.ctx, sync, s.app)
		return err
	})
	return sha
}

func (s *scenario) waitForSync(sync cluster.Sync, condition func(cluster.FluxObject) bool) {
	s.runStep(func() error {
		_, err := s.cluster.WaitForObject(s.ctx, sync.Ref(), condition)
		return err
	})
}

func (s *scenario) deployThroughSync(sync cluster.Sync) {
	s.pushApp(sync)
	s.runStep(func() error { return s.cluster.ApplySync(s.ctx, sync) })
	s.runStep(func() error { return s.cluster.WaitUntilDeployed(s.ctx, s.app) })
}

func stageRejectedCommit(s *scenario) {
	sync := s.newAppSync()
	s.deployThroughSync(sync)
	s.setAge(18 * time.Minute)
	s.app.Spec = "interval: hourly"
	sha := s.pushApp(sync)
	s.runStep(func() error { return s.cluster.FetchRepo(s.ctx, sync.Repo) })
	s.waitForSync(sync, cluster.HasFailedAt(sha))
}

func stageCommitBlockedByHealthCheck(s *scenario) {
	sync := s.newAppSync()
	sync.Timeout, sync.HealthChecks = "1h", []cluster.Ref{cluster.Deployment.Ref(s.app.Namespace, s.app.Name+"-ledger")}
	s.deployThroughSync(sync)
	s.waitForSync(sync, func(o cluster.FluxObject) bool { return o.GetCondition("Healthy").Status == "Unknown" })
	s.app.Values.Msg = "next"
	s.pushApp(sync)
	s.runStep(func() error { return s.cluster.FetchRepo(s.ctx, sync.Repo) })
	// Backdate the artifact instead of waiting five minutes.
	fetchTime := time.Now().Add(-5 * time.Minute).UTC().Format(time.RFC3339)
	s.runStep(func() error {
		return s.cluster.PatchStatus(
			s.ctx, sync.Repo.Ref(), fmt.Sprintf("status: {artifact: {lastUpdateTime: %q}}", fetchTime),
		)
	})
}

func stageUnappliedValues(s *scenario) {
	s.applyValuesConfigMap("service: false")
	s.app.Spec = s.renderValuesFrom()
	s.deployApp()
	s.applyValuesConfigMap("service: true")
}

func stageCrashAfterRollout(s *scenario) {
	s.app.Values.Deploy, s.app.Values.Tag = true, s.app.Version
	s.deployApp()
	s.setAge(11 * time.Minute)
	s.runStep(func() error {
		deployment := s.app.ObjectRef(cluster.Deployment)
		s.cluster.SetWorkloadBehaviour(deployment, cluster.Crash)
		_, err := s.cluster.WaitForPods(s.ctx, deployment, cluster.HasWaitingReason("CrashLoopBackOff"))
		if err != nil {
			return err
		}
		return s.cluster.WaitForAvailable(s.ctx, deployment, false)
	})
}

// stageFailedCustomResource installs a chart that renders a GitRepository, and then makes that repository unreachable.
func stageFailedCustomResource(s *scenario) {
	repo := cluster.Repo{Namespace: s.app.Namespace, Name: s.app.Name + "-data"}
	s.runStep(func() error {
		_, err := s.cluster.PushFiles(s.ctx, repo, nil)
		return err
	})
	s.setChartFile("templates/repository.yaml", s.cluster.RenderRepoManifest(repo))
	s.deployApp()
	s.runStep(func() error {
		s.cluster.RejectFetches(repo, http.StatusForbidden)
		return s.cluster.FetchRepo(s.ctx, repo)
	})
}

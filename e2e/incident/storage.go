package incident

import (
	"fmt"
	"os"
	"time"

	"hrtop/e2e/cluster"
)

// Incidents in which Helm's storage differs from the HelmRelease's status.
var storageIncidents = []Incident{
	{
		Name: "rolled-back", Code: "storage-ahead", Namespace: "web", Release: "storefront", InDemo: true,
		script: stageManualRollback,
	},
	{
		Name: "upgraded-by-hand", Code: "storage-ahead", Namespace: "catalog", Release: "pricing",
		script: stageManualUpgrade,
	},
	{
		Name: "storage-behind", Code: "storage-behind", Namespace: "catalog", Release: "media",
		script: stageDeletedNewestRecord,
	},
	{
		Name: "reinstalled-by-hand", Code: "record-mismatch", Namespace: "catalog", Release: "brands",
		script: stageManualReinstall,
	},
	{
		Name: "label-edited", Code: "record-mismatch", Namespace: "catalog", Release: "bundles",
		script: stageEditedStatusLabel,
	},
	{
		Name: "record-corrupt", Code: "record-corrupt", Namespace: "catalog", Release: "importer",
		script: newCorruptRecordScript(2),
	},
	{
		Name: "old-record-corrupt", Code: "record-corrupt", Namespace: "catalog", Release: "exporter",
		script: newCorruptRecordScript(1),
	},
	{
		Name: "multiple-deployed", Code: "multiple-deployed", Namespace: "catalog", Release: "feeds",
		script: stageConcurrentUpgrades,
	},
	{Name: "status-stale", Code: "status-stale", Namespace: "catalog", Release: "taxonomy", script: stageStaleStatus},
	{
		Name: "storage-unreadable", Code: "storage-unreadable", Namespace: "security", Release: "vault-agent",
		WithoutSecrets: true, script: (*scenario).deployApp,
	},
	{
		Name: "storage-remote", Code: "storage-remote", Namespace: "edge", Release: "pop-cache",
		script: stageRemoteRelease,
	},
}

func stageManualRollback(s *scenario) {
	s.deployRevisions(2)
	s.setAge(150 * time.Minute)
	s.bumpVersion()
	s.app.Values.Msg = "redesign"
	s.deployApp()
	s.setAge(95 * time.Minute)
	s.runHelm("rollback", "2", "--server-side=true", "--force-conflicts")
}

func stageManualUpgrade(s *scenario) {
	s.deployApp()
	s.runHelm(
		"upgrade", s.packageChart(), cluster.Values{Msg: "hotfix"}.FormatFlag(), "--server-side=true",
		"--force-conflicts",
	)
}

func stageDeletedNewestRecord(s *scenario) {
	s.deployRevisions(2)
	s.deleteObject(s.app.RecordRef(2))
}

func stageManualReinstall(s *scenario) {
	s.deployApp()
	s.runHelm("uninstall")
	declaredApp := s.app
	s.bumpVersion()
	s.runHelm("install", s.packageChart(), cluster.Values{Msg: "hotfix"}.FormatFlag())
	s.app = declaredApp
}

// stageEditedStatusLabel stages an ineffective unlock: Helm reads the status from the payload, not the label.
func stageEditedStatusLabel(s *scenario) {
	stageAbandonedHelmUpgrade(s)
	s.patchObject(s.app.RecordRef(2), "metadata: {labels: {status: failed}}")
	s.backdateObject(s.app.RecordRef(2))
}

func newCorruptRecordScript(revision int) func(*scenario) {
	return func(s *scenario) {
		s.deployRevisions(2)
		s.patchObject(s.app.RecordRef(revision), "stringData: {release: not a release}")
	}
}

func stageConcurrentUpgrades(s *scenario) {
	s.deployApp()
	helm := s.startHotfix()
	s.reconcileObject(s.app.Ref())
	s.waitForRelease(func(o cluster.FluxObject) bool { return o.IsReady() && o.GetLatestSnapshot().Version == 3 })
	s.completeRollout()
	s.waitForProcess(helm)
}

func stageStaleStatus(s *scenario) {
	s.deployApp()
	ready := s.waitForRelease(cluster.FluxObject.IsReady).GetCondition("Ready")
	s.runStep(func() error {
		return s.cluster.PatchStatus(s.ctx, s.app.Ref(), fmt.Sprintf(`
status:
  conditions:
    - type: Ready
      status: Unknown
      reason: Progressing
      message: reconciliation in progress
      observedGeneration: %d
      lastTransitionTime: %q`, ready.ObservedGeneration,
			ready.LastTransitionTime.Add(-abandonedAge).UTC().Format(time.RFC3339)))
	})
}

func stageRemoteRelease(s *scenario) {
	var kubeconfig []byte
	s.runStep(func() error {
		remote, err := s.cluster.GetRemoteCluster()
		if err != nil {
			return err
		}
		if kubeconfig, err = os.ReadFile(remote.Kubeconfig); err != nil {
			return err
		}
		return remote.CreateNamespace(s.ctx, s.app.Namespace)
	})
	s.applyManifests(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {namespace: %q, name: %s-kubeconfig}
stringData: {value: %q}`, s.app.Namespace, s.app.Name, kubeconfig))
	s.app.Spec = fmt.Sprintf("kubeConfig: {secretRef: {name: %s-kubeconfig}}", s.app.Name)
	s.deployApp()
}

func (s *scenario) patchPayload(revision int, patch string) {
	s.runStep(func() error { return s.cluster.PatchPayload(s.ctx, s.app.RecordRef(revision), patch) })
}

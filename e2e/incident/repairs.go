package incident

import (
	"fmt"
	"strings"

	"hrtop/e2e/cluster"
)

// Failures caused by cluster state, and similar failures that hrtop must not repair.
var repairIncidents = []Incident{
	{
		Name: "strategy-changed", Code: "retries-exhausted", Namespace: "stock", Release: "counter",
		script: stageRecreateStrategy,
	},
	{
		Name: "claim-template-grown", Code: "retries-exhausted", Namespace: "stock", Release: "ledger",
		script: stageResizedClaimTemplate,
	},
	{
		Name: "job-changed", Code: "retries-exhausted", Namespace: "stock", Release: "seed",
		script: newJobChangeScript("1.0.0"),
	},
	{
		Name: "job-still-running", Code: "retries-exhausted", Namespace: "stock", Release: "backfill",
		script: newJobChangeScript("1.0.0-hang"),
	},
	{Name: "hook-left-over", Code: "retries-exhausted", Namespace: "stock", Release: "schema", script: stageStaleHook},
	{
		Name: "stored-api-gone", Code: "action-failed", Namespace: "stock", Release: "shelves",
		script: stageRemovedStoredKind,
	},
	{
		Name: "claim-shrunk", Code: "retries-exhausted", Namespace: "stock", Release: "photos",
		script: newClaimChangeScript("size: 5Gi"),
	},
	{
		Name: "claim-class-changed", Code: "retries-exhausted", Namespace: "stock", Release: "scans",
		script: newClaimChangeScript("class: fast"),
	},
}

func stageRecreateStrategy(s *scenario) {
	s.setChartFile("templates/worker.yaml", WorkerTemplate)
	s.deployApp()
	s.app.Spec = "values: {strategy: Recreate}"
	s.upgradeUntilStalled("may not be specified")
}

func stageResizedClaimTemplate(s *scenario) {
	s.setChartFile("templates/statefulset.yaml", `
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: 2
  serviceName: {{ .Release.Name }}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      containers: [{name: main, image: "registry.example.com/database:16", volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ .Values.size | default "1Gi" }}}}}
`)
	s.deployApp()
	s.app.Spec = "values: {size: 2Gi}"
	s.upgradeUntilStalled("is invalid")
}

func newJobChangeScript(firstTag string) func(*scenario) {
	return func(s *scenario) {
		s.setChartFile("templates/job.yaml", JobTemplate)
		s.app.Values.Tag = firstTag
		if strings.HasSuffix(firstTag, string(cluster.Hang)) {
			s.app.Spec = "install: {disableWaitForJobs: true}"
		}
		s.deployApp()
		s.app.Values.Tag = "1.1.0"
		s.upgradeUntilStalled("field is immutable")
	}
}

func stageStaleHook(s *scenario) {
	s.deployApp()
	s.setChartFile("templates/hook.yaml", `
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-hook
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "registry.example.com/migrate:{{ .Values.hookTag }}"}]
`)
	s.app.Values.HookTag = "1.4.0-crash"
	s.upgradeUntilStalled("pre-upgrade hooks failed")
	s.app.Values.HookTag = "1.4.1"
	s.upgradeUntilStalled("pre-upgrade hooks failed")
}

func stageRemovedStoredKind(s *scenario) {
	kind := s.installWidgets()
	s.setChartFile("templates/widget.yaml", RenderWidgetTemplate(kind, ""))
	s.deployApp()
	s.deleteObject(CRDRef(kind))
	s.runStep(func() error { return s.cluster.WaitUntilServed(s.ctx, kind, false) })
	s.app.ChartFiles = nil
	s.failUpgrade("current release manifest")
}

func newClaimChangeScript(values string) func(*scenario) {
	return func(s *scenario) {
		s.setChartFile("templates/claim.yaml", `
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: {{ .Values.class | default "standard" }}
  resources: {requests: {storage: {{ .Values.size | default "10Gi" }}}}
`)
		s.applyApp()
		claim := s.app.ObjectRef(cluster.Claim)
		s.waitForObject(claim)
		// The fake provisioner does not bind this storage class.
		s.runStep(func() error {
			return s.cluster.PatchStatus(s.ctx, claim, "status: {phase: Bound, capacity: {storage: 10Gi}}")
		})
		s.runStep(func() error { return s.cluster.WaitUntilDeployed(s.ctx, s.app) })
		s.app.Spec = fmt.Sprintf("values: {%s}", values)
		s.upgradeUntilStalled("is invalid")
	}
}

// upgradeUntilStalled upgrades to the chart's next version, and waits until Flux stalls with cause in the Released
// message.
func (s *scenario) upgradeUntilStalled(cause string) {
	s.bumpVersion()
	s.applyApp()
	s.waitForStall(cause)
}

func (s *scenario) waitForStall(cause string) {
	s.waitForRelease(func(o cluster.FluxObject) bool {
		return o.IsStalled() && strings.HasPrefix(o.Status.LastAttemptedRevision, s.app.Version) &&
			strings.Contains(o.GetCondition("Released").Message, cause)
	})
}

package incident

import (
	"time"

	"hrtop/e2e/cluster"
)

// Incidents about conflicting ownership of a release or its objects.
var ownershipIncidents = []Incident{
	{Name: "unadopted", Code: "unadopted", Namespace: "data", Release: "redis", script: stageUnadoptedRelease},
	{
		Name: "shared-release", Code: "shared-release", Namespace: "platform", Release: "feature-flags",
		script: stageSharedRelease,
	},
	{
		Name: "retarget-name", Code: "retarget-pending", Namespace: "data", Release: "postgres", InDemo: true,
		script: newTargetChangeScript("releaseName"),
	},
	{
		Name: "retarget-namespace", Code: "retarget-pending", Namespace: "data", Release: "minio",
		script: newTargetChangeScript("targetNamespace"),
	},
	{
		Name: "retarget-storage", Code: "retarget-pending", Namespace: "data", Release: "clickhouse",
		script: newTargetChangeScript("storageNamespace"),
	},
	{
		Name: "object-deleted", Code: "object-drift", Namespace: "platform", Release: "rate-limiter",
		script: stageDeletedObject,
	},
	{
		Name: "object-edited", Code: "object-drift", Namespace: "platform", Release: "audit-log",
		script: stageDriftInWarnMode,
	},
	{
		Name: "self-managed", Code: "self-managed", Namespace: cluster.FluxNamespace, Release: "flux",
		script: stageSelfManagedFlux,
	},
}

func stageUnadoptedRelease(s *scenario) {
	s.runHelm("install", s.packageChart(), "--create-namespace")
	s.app.Spec = "suspend: true"
	s.applyApp()
	s.waitForRelease(cluster.FluxObject.IsObserved)
}

func stageSharedRelease(s *scenario) {
	s.deployApp()
	s.stageSiblingApp("-copy", func(duplicate *scenario) {
		duplicate.app.ChartName, duplicate.app.Version = s.app.Name, s.app.Version
		duplicate.app.Values.Msg = "copy"
		duplicate.app.Spec = "releaseName: " + s.app.Name
		duplicate.deployApp()
	})
}

func newTargetChangeScript(field string) func(*scenario) {
	return func(s *scenario) {
		s.deployApp()
		s.setAge(5 * time.Hour)
		s.suspendRelease()
		target := s.app.Name + "-main"
		if field != "releaseName" {
			target = s.createSiblingNamespace("-new")
		}
		s.app.Spec = field + ": " + target
		s.applyApp()
		s.waitForRelease(cluster.FluxObject.IsObserved)
	}
}

func stageDeletedObject(s *scenario) {
	s.deployApp()
	s.deleteObject(s.app.ObjectRef(cluster.ConfigMap))
}

func stageDriftInWarnMode(s *scenario) {
	s.app.Spec = "driftDetection: {mode: warn}"
	s.deployApp()
	s.patchObject(s.app.ObjectRef(cluster.ConfigMap), "data: {msg: edited}")
	s.reconcileObject(s.app.Ref())
	s.waitForReason("Drifted", "DriftDetected")
}

func stageSelfManagedFlux(s *scenario) {
	s.app.ChartName = "flux2"
	s.app.Values = cluster.Values{
		Deploy: true, Component: "helm-controller", Image: "ghcr.io/fluxcd/helm-controller:v1.7.3",
	}
	s.deployApp()
}

// createSiblingNamespace creates a namespace whose name is the app's namespace plus suffix.
func (s *scenario) createSiblingNamespace(suffix string) string {
	name := s.app.Namespace + suffix
	s.runStep(func() error { return s.cluster.CreateNamespace(s.ctx, name) })
	return name
}

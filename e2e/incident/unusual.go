package incident

import "hrtop/e2e/cluster"

// Healthy releases that resemble failures, or whose records have an unusual name or namespace.
var healthyEdgeCaseIncidents = []Incident{
	{Name: "long-name", Namespace: "observability", Release: "opentelemetry-collector", script: stageShortenedName},
	{Name: "target-namespace", Namespace: "observability", Release: "jaeger", script: stageTargetNamespace},
	{Name: "storage-namespace", Namespace: "observability", Release: "pyroscope", script: stageStorageNamespace},
	{Name: "short-history", Namespace: "observability", Release: "blackbox", script: stagePrunedHistory},
	{Name: "test-failure-ignored", Namespace: "observability", Release: "synthetics", script: stageIgnoredTestFailure},
	{Name: "preserved-values", Namespace: "observability", Release: "status-page", script: stagePreservedValues},
}

// stageShortenedName exceeds Helm's 53-character name limit through the targetNamespace prefix.
func stageShortenedName(s *scenario) {
	s.app.Spec = "targetNamespace: " + s.createSiblingNamespace("-shared-collectors-for-all-regions")
	s.deployApp()
}

func stageTargetNamespace(s *scenario) {
	s.app.Spec = "targetNamespace: " + s.createSiblingNamespace("-apps")
	s.deployApp()
}

func stageStorageNamespace(s *scenario) {
	s.app.Spec = "storageNamespace: " + s.createSiblingNamespace("-storage")
	s.deployApp()
}

func stagePrunedHistory(s *scenario) {
	s.app.Spec = "maxHistory: 1"
	s.deployRevisions(3)
}

func stageIgnoredTestFailure(s *scenario) {
	s.app.Values.Hook = "test"
	s.app.Spec = "test: {enable: true, timeout: 3s, ignoreFailures: true}"
	s.deployApp()
}

func stagePreservedValues(s *scenario) {
	s.app.Spec = "upgrade: {preserveValues: true}"
	s.deployApp()
	s.bumpVersion()
	s.app.Values = cluster.Values{Track: "canary"}
	s.deployApp()
}

package incident

import (
	"fmt"
	"time"

	"hrtop/e2e/cluster"
)

// Incidents in which a prerequisite or a suspension blocks the reconcile.
var blockedIncidents = []Incident{
	{
		Name: "dependency-blocked", Code: "dependency-blocked", Namespace: "orders", Release: "fulfilment",
		InDemo: true,
		script: stageTransitiveDependencyFailure,
	},
	{
		Name: "dependency-missing", Code: "dependency-blocked", Namespace: "orders", Release: "receipts",
		script: stageMissingDependency,
	},
	{
		Name: "dependency-cycle", Code: "dependency-cycle", Namespace: "orders", Release: "basket",
		script: stageDependencyCycle,
	},
	{
		Name: "values-missing", Code: "values-missing", Namespace: "messaging", Release: "push",
		script: stageMissingValuesObject,
	},
	{
		Name: "values-key-missing", Code: "values-missing", Namespace: "messaging", Release: "webhooks",
		script: stageMissingValuesKey,
	},
	{
		Name: "unattended", Code: "unattended", Namespace: "edge", Release: "waf", bypassesGit: true,
		script: stageShardWithoutController,
	},
	{
		Name: "suspended", Code: "suspended", Namespace: "ml", Release: "training", InDemo: true,
		script: stageManualSuspension,
	},
	{
		Name: "suspended-in-git", Code: "suspended", Namespace: "ml", Release: "notebooks",
		script: stageDeclaredSuspension,
	},
	{Name: "unsuspended-in-git", Namespace: "ml", Release: "embeddings", script: stageDeclaredSuspendFalse},
}

func stageTransitiveDependencyFailure(s *scenario) {
	s.setAge(34 * time.Minute)
	s.stageSiblingApp("-db", stageMissingValuesObject)
	s.stageSiblingApp("-queue", func(queue *scenario) { queue.blockOnDependency(s.app.Name + "-db") })
	s.blockOnDependency(s.app.Name + "-queue")
}

func stageMissingDependency(s *scenario) { s.blockOnDependency(s.app.Name + "-db") }

func stageDependencyCycle(s *scenario) {
	s.stageSiblingApp("-cache", func(cache *scenario) { cache.blockOnDependency(s.app.Name) })
	s.blockOnDependency(s.app.Name + "-cache")
}

func stageMissingValuesObject(s *scenario) {
	s.app.Spec = fmt.Sprintf("valuesFrom: [{kind: Secret, name: %s-credentials}]", s.app.Name)
	s.applyApp()
	s.waitForReason("Ready", "ValuesError")
}

func stageMissingValuesKey(s *scenario) {
	s.deployApp()
	s.applyValuesConfigMap("track: stable")
	s.app.Spec = fmt.Sprintf("valuesFrom: [{kind: ConfigMap, name: %s-values, valuesKey: values.yml}]", s.app.Name)
	s.applyApp()
	s.waitForReason("Ready", "ValuesError")
}

func stageShardWithoutController(s *scenario) {
	s.deployApp()
	s.app.Shard = "retired"
	s.app.Values.Msg = "next"
	s.applyApp()
	s.runStep(func() error {
		request := time.Now().Add(-abandonedAge).UTC().Format(time.RFC3339Nano)
		return s.cluster.Patch(
			s.ctx, s.app.Ref(), fmt.Sprintf("metadata: {annotations: {reconcile.fluxcd.io/requestedAt: %q}}", request),
		)
	})
	s.backdateObject(s.app.Ref())
}

func stageManualSuspension(s *scenario) {
	s.deployApp()
	s.setAge(3 * day)
	s.suspendRelease()
}

func stageDeclaredSuspension(s *scenario) {
	s.app.Labels = kustomizationLabels
	s.deployApp()
	s.app.Spec = "suspend: true"
	s.applyApp()
	s.waitForRelease(cluster.FluxObject.IsObserved)
}

// stageDeclaredSuspendFalse stages a healthy release whose Kustomization would revert a suspension.
func stageDeclaredSuspendFalse(s *scenario) {
	s.app.Labels = kustomizationLabels
	s.app.Spec = "suspend: false"
	s.deployApp()
}

var kustomizationLabels = map[string]string{
	"kustomize.toolkit.fluxcd.io/name":      "apps",
	"kustomize.toolkit.fluxcd.io/namespace": cluster.FluxNamespace,
}

func (s *scenario) blockOnDependency(dependency string) {
	s.app.Spec = fmt.Sprintf("dependsOn: [{name: %q}]", dependency)
	s.applyApp()
	s.waitForReason("Ready", "DependencyNotReady")
}

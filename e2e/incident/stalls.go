package incident

import (
	"fmt"
	"time"

	"hrtop/e2e/cluster"
)

// Incidents in which Flux stalls or retries indefinitely.
var stallIncidents = []Incident{
	{
		Name: "retries-exhausted", Code: "retries-exhausted", Namespace: "search", Release: "indexer", InDemo: true,
		script: stageStallWithResolvedCause,
	},
	{
		Name: "retries-exhausted-cause-remains", Code: "retries-exhausted", Namespace: "search", Release: "crawler",
		script: stageStalledRollout,
	},
	{
		Name: "retries-exhausted-rolled-back", Code: "retries-exhausted", Namespace: "search", Release: "ranker",
		script: stageStallAfterRollback,
	},
	{
		Name: "retries-exhausted-install", Code: "retries-exhausted", Namespace: "search", Release: "spellcheck",
		script: stageStalledInstall,
	},
	{
		Name: "retries-exhausted-values-fixed", Code: "values-behind", Namespace: "search", Release: "synonyms",
		script: stageStallWithFixedValues,
	},
	{
		Name: "no-rollback-target", Code: "no-rollback-target", Namespace: "data", Release: "kafka-connect",
		script: stageFailedAdoption,
	},
	{Name: "retry-loop", Code: "retry-loop", Namespace: "data", Release: "etl", script: stageRollbackLoop},
}

func stageStallWithResolvedCause(s *scenario) {
	stageStalledRollout(s)
	s.completeRollout()
}

func stageStalledRollout(s *scenario) { s.stallUpgrade(shortTimeoutSpec) }

func stageStallAfterRollback(s *scenario) {
	s.stallUpgrade(shortTimeoutRetrySpec)
	s.completeRollout()
}

func stageStalledInstall(s *scenario) {
	s.app.Values.Deploy = true
	s.app.Spec = "install: {timeout: 7s}"
	s.applyApp()
	s.waitForRelease(cluster.FluxObject.IsStalled)
	s.completeRollout()
}

func stageStallWithFixedValues(s *scenario) {
	s.applyValuesConfigMap("deploy: false")
	s.app.Spec = shortTimeoutSpec + "\n" + s.renderValuesFrom()
	s.deployApp()
	s.applyValuesConfigMap("deploy: true")
	s.reconcileObject(s.app.Ref())
	s.waitForRelease(cluster.FluxObject.IsStalled)
	s.applyValuesConfigMap("deploy: false")
}

func stageFailedAdoption(s *scenario) {
	s.runHelm("install", s.packageChart(), "--create-namespace")
	s.app.Values.Deploy = true
	s.app.Spec = shortTimeoutRetrySpec
	s.applyApp()
	s.waitForReason("Stalled", "MissingRollbackTarget")
}

func stageRollbackLoop(s *scenario) {
	s.app.Values.Deploy = true
	s.app.Spec = shortTimeoutRetrySpec + "\ninstall: {disableWait: true}\nrollback: {timeout: 3s}"
	s.deployApp()
	s.app.Values.Msg = "next"
	s.applyApp()
	s.waitForRelease(func(o cluster.FluxObject) bool {
		return o.Status.Failures >= 4 && o.GetCondition("Remediated").Reason == "RollbackFailed"
	})
}

func (s *scenario) stallUpgrade(spec string) {
	s.deployApp()
	s.setAge(3 * time.Hour)
	s.bumpVersion()
	s.app.Values.Msg, s.app.Values.Deploy = "next", true
	s.app.Spec = spec
	s.applyApp()
	s.waitForRelease(cluster.FluxObject.IsStalled)
}

func (s *scenario) renderValuesFrom() string {
	return fmt.Sprintf("valuesFrom: [{kind: ConfigMap, name: %s-values}]", s.app.Name)
}

func (s *scenario) applyValuesConfigMap(values string) {
	s.applyManifests(fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {namespace: %q, name: %s-values}
data: {values.yaml: %q}`, s.app.Namespace, s.app.Name, values))
}

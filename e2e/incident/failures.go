package incident

import (
	"fmt"
	"strings"
	"time"

	"hrtop/e2e/cluster"
)

// retryOnFailureSpec never stalls, so the finding is action-failed.
const retryOnFailureSpec = "upgrade: {timeout: 7s, strategy: {name: RetryOnFailure, retryInterval: 12h}}"

// One failed action for each cause that hrtop classifies.
var failedActionIncidents = []Incident{
	{
		Name: "failed-timeout", Code: "action-failed", Namespace: "shipping", Release: "tracking",
		script: stageRolloutTimeout,
	},
	{Name: "failed-hook", Code: "action-failed", Namespace: "shipping", Release: "labels", script: stageHookTimeout},
	{
		Name: "failed-template", Code: "action-failed", Namespace: "shipping", Release: "quotes",
		script: stageTemplateError,
	},
	{
		Name: "failed-immutable-field", Code: "action-failed", Namespace: "shipping", Release: "routing", InDemo: true,
		script: stageSelectorChange,
	},
	{
		Name: "failed-ownership", Code: "action-failed", Namespace: "shipping", Release: "customs",
		script: stageOwnershipConflict,
	},
	{
		Name: "failed-size-limit", Code: "action-failed", Namespace: "shipping", Release: "geodata",
		script: stageOversizedRecord,
	},
	{
		Name: "failed-removed-api", Code: "action-failed", Namespace: "shipping", Release: "carriers",
		script: stageRemovedAPI,
	},
	{
		Name: "failed-permission", Code: "action-failed", Namespace: "shipping", Release: "pickup",
		script: stageMissingPermission,
	},
	{
		Name: "failed-webhook", Code: "action-failed", Namespace: "shipping", Release: "lockers",
		script: stageUnavailableWebhook,
	},
	{Name: "test-failed", Code: "test-failed", Namespace: "shipping", Release: "estimates", script: stageTestTimeout},
}

func stageRolloutTimeout(s *scenario) {
	s.deployApp()
	s.app.Values.Deploy = true
	if s.cluster.Flux22 {
		s.failUpgrade("upgrade failed") // Helm 3's error message contains no object name.
	} else {
		s.failUpgrade("Deployment")
	}
}

func stageHookTimeout(s *scenario) {
	s.deployApp()
	s.app.Values.Hook = "pre-upgrade"
	s.failUpgrade("pre-upgrade hooks failed")
}

func stageTemplateError(s *scenario) {
	s.deployApp()
	s.setAge(26 * time.Minute)
	s.app.Values.FailRender = true
	s.failUpgrade("database.host must be set")
}

func stageSelectorChange(s *scenario) {
	s.app.Values.Deploy, s.app.Values.Tag = true, s.app.Version
	s.deployApp()
	s.setAge(150 * time.Minute)
	s.app.Values.Track = "canary"
	s.failUpgrade("field is immutable")
}

func stageOwnershipConflict(s *scenario) {
	s.applyManifests(fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: %q
  name: %q
  labels: {app.kubernetes.io/managed-by: Helm}
  annotations: {meta.helm.sh/release-name: %[2]s-old, meta.helm.sh/release-namespace: %[1]q}`, s.app.Namespace,
		s.app.Name))
	if !s.cluster.Flux22 {
		s.app.Spec = "install: {disableTakeOwnership: true}"
	}
	s.applyApp()
	s.waitForFailure("invalid ownership metadata")
}

func stageOversizedRecord(s *scenario) {
	s.deployApp()
	s.app.Values.Padding = 900_000
	s.failUpgrade("Too long")
}

func stageRemovedAPI(s *scenario) {
	s.deployApp()
	s.app.Values.RemovedAPI = true
	s.failUpgrade("no matches for kind")
}

func stageMissingPermission(s *scenario) {
	s.deployApp()
	s.runStep(func() error {
		user := fmt.Sprintf("system:serviceaccount:%s:%s", s.app.Namespace, s.app.Name)
		rule := cluster.Rule{
			APIGroups: []string{""}, Resources: []string{"secrets", "configmaps"}, Verbs: []string{"*"},
		}
		return s.cluster.GrantRules(s.ctx, user, s.app.Namespace, rule)
	})
	s.app.Values.Service = true
	s.app.Spec = "serviceAccountName: " + s.app.Name
	s.failUpgrade(`cannot get resource "services"`)
}

// stageUnavailableWebhook references a Service that does not exist, so no connection is opened.
func stageUnavailableWebhook(s *scenario) {
	s.applyManifests(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s.%[2]s}
webhooks:
  - name: validate.policy.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: policy, name: policy-webhook}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [services], operations: [CREATE]}]
    objectSelector:
      matchLabels: {helm.toolkit.fluxcd.io/namespace: %[1]q, helm.toolkit.fluxcd.io/name: %[2]q}`, s.app.Namespace,
		s.app.Name))
	s.deployApp()
	s.app.Values.Service = true
	s.failUpgrade("failed calling webhook")
}

func stageTestTimeout(s *scenario) {
	s.app.Values.Hook = "test"
	s.app.Spec = "test: {enable: true, timeout: 7s}"
	s.applyApp()
	s.waitForReason("TestSuccess", "TestFailed")
	s.waitForRelease(cluster.FluxObject.IsObserved)
}

func (s *scenario) failUpgrade(cause string) {
	s.bumpVersion()
	if s.cluster.Flux22 {
		s.app.Spec += "\n" + shortTimeoutSpec // Flux 2.2 has no RetryOnFailure.
	} else {
		s.app.Spec += "\n" + retryOnFailureSpec
	}
	s.applyApp()
	s.waitForFailure(cause)
}

func (s *scenario) waitForFailure(cause string) {
	s.waitForRelease(func(o cluster.FluxObject) bool {
		ready := o.GetCondition("Ready")
		return ready.Status == "False" && strings.Contains(ready.Message, cause)
	})
}

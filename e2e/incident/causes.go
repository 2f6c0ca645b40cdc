package incident

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/e2e/cluster"
)

// Failures from public reports that a retry alone does not fix.
var reportedFailureIncidents = []Incident{
	{
		Name: "template-fails", Code: "action-failed", Namespace: "billing", Release: "plans",
		script: stageTemplateFailCall,
	},
	{
		Name: "image-missing", Code: "retries-exhausted", Namespace: "billing", Release: "dunning",
		script: newRollbackScript("tag: 1.1.0-missing"),
	},
	{
		Name: "account-missing", Code: "retries-exhausted", Namespace: "billing", Release: "payouts",
		script: newRollbackScript("account: treasurer"),
	},
	{
		Name: "policy-denies", Code: "retries-exhausted", Namespace: "billing", Release: "refunds",
		script: stagePolicyDenial,
	},
	{
		Name: "commit-in-label", Code: "retries-exhausted", Namespace: "billing", Release: "vat",
		script: stageCommitInLabel,
	},
	{Name: "crd-outdated", Code: "retries-exhausted", Namespace: "billing", Release: "meters", script: stageSkippedCRD},
	{
		Name: "own-webhook-down", Code: "retries-exhausted", Namespace: "billing", Release: "gate",
		script: stageUnavailableChartWebhook,
	},
	{
		Name: "init-awaits-hook", Code: "retries-exhausted", Namespace: "billing", Release: "grants",
		script: stageInitContainerDeadlock,
	},
	{
		Name: "widget-not-ready", Code: "retries-exhausted", Namespace: "billing", Release: "rates",
		script: stageCustomResourceTimeout,
	},
	{
		Name: "comma-in-value", Code: "action-failed", Namespace: "billing", Release: "brokers",
		script: stageCommaInTargetPath,
	},
	{
		Name: "index-old", Code: "source-not-ready", Namespace: "metering", Release: "quotas", bypassesGit: true,
		script: stageStaleIndex,
	},
}

func stageTemplateFailCall(s *scenario) {
	s.deployApp()
	s.setChartFile("templates/checks.yaml", `{{ if not .Values.tier }}{{ fail "set the tier first" }}{{ end }}`)
	s.failUpgrade("set the tier first")
}

func newRollbackScript(values string) func(*scenario) {
	return func(s *scenario) {
		s.setChartFile("templates/worker.yaml", WorkerTemplate)
		s.app.Values.Tag = "1.0.0"
		s.deployApp()
		s.app.Spec = fmt.Sprintf("values: {%s}\nupgrade: {timeout: 7s, remediation: {remediateLastFailure: true}}",
			values)
		s.applyApp()
		s.waitForStall("")
		s.waitForReason("Remediated", "RollbackSucceeded")
	}
}

// PolicyBindingRef returns the reference to the ValidatingAdmissionPolicyBinding of the incident policy-denies.
func PolicyBindingRef(app cluster.App) cluster.Ref {
	kind := cluster.Kind{Group: "admissionregistration.k8s.io", Version: "v1", Name: "ValidatingAdmissionPolicyBinding"}
	return kind.Ref("", app.Namespace+"."+app.Name)
}

func stagePolicyDenial(s *scenario) {
	s.deployApp()
	policy := cluster.Policy{
		Name: PolicyBindingRef(s.app).Name, Namespace: s.app.Namespace, Resource: "services",
		Validation: fmt.Sprintf(`{expression: "object.metadata.name != '%s'", message: a Service needs a team label}`,
			s.app.Name),
	}
	s.runStep(func() error { return s.cluster.ApplyPolicy(s.ctx, policy) })
	s.runStep(func() error { return WaitForPolicy(s.ctx, s.cluster, s.app, true) })
	s.app.Values.Service = true
	s.upgradeUntilStalled("denied request")
}

// WaitForPolicy waits until the API server's denial of the app's Service equals isDenied. The API server reloads
// policies once per second.
func WaitForPolicy(ctx context.Context, c *cluster.Cluster, app cluster.App, isDenied bool) error {
	service := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Service", "metadata": map[string]any{"name": app.Name},
		"spec": map[string]any{"clusterIP": "None"},
	}}
	return cluster.WaitUntil(ctx, func() error {
		_, err := c.GetResourceClient(cluster.Service, app.Namespace).
			Create(ctx, service, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if (isDenied && apierrors.IsInvalid(err)) || (!isDenied && err == nil) {
			return nil
		}
		return errors.Join(fmt.Errorf("dry run of the Service: expected denied = %t", isDenied), err)
	})
}

func stageCommitInLabel(s *scenario) {
	s.app.Source, s.app.Spec = cluster.FromGit, "chart: {spec: {reconcileStrategy: Revision}}"
	s.setChartFile("templates/labelled.yaml", `
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-flags
  labels: {chart: "{{ .Chart.Name }}-{{ .Chart.Version }}"}
`)
	s.applyApp()
	s.waitForStall("metadata.labels")
}

func stageSkippedCRD(s *scenario) {
	kind := NewWidgetKind(s.app, "v1")
	s.setChartFile("crds/widget.yaml", RenderWidgetCRD(kind, "size: {type: integer}"))
	s.setChartFile("templates/widget.yaml", RenderWidgetTemplate(kind, "spec: {size: 1}"))
	s.deployApp()
	s.setChartFile("crds/widget.yaml", RenderWidgetCRD(kind, "size: {type: integer}, colour: {type: string}"))
	s.setChartFile("templates/widget.yaml", RenderWidgetTemplate(kind, "spec: {size: 1, colour: red}"))
	s.app.Spec = "upgrade: {crds: Skip}"
	s.upgradeUntilStalled("field not declared in schema")
}

// stageUnavailableChartWebhook runs a slow hook between the webhook and the objects, so that the API server loads the
// webhook before the objects are applied. The Service has no endpoints, so no connection is opened.
func stageUnavailableChartWebhook(s *scenario) {
	s.setChartFile("templates/webhook.yaml", `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Release.Namespace }}.{{ .Release.Name }}
  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-1"}
webhooks:
  - name: validate.gate.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: {{ .Release.Namespace }}, name: {{ .Release.Name }}, port: 8080}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector:
      matchLabels: {helm.toolkit.fluxcd.io/namespace: {{ .Release.Namespace }}, helm.toolkit.fluxcd.io/name: {{ .Release.Name }}}
`)
	s.app.Values.Service = true
	s.app.Values.Hook = "pre-install"
	s.app.Values.HookTag = "1.0.0-slow"
	s.app.Spec = "install: {remediation: {remediateLastFailure: true}}"
	s.applyApp()
	s.waitForStall("failed calling webhook")
}

func stageInitContainerDeadlock(s *scenario) {
	s.app.Values.Deploy = true
	s.app.Values.Tag = "1.0.0"
	s.app.Values.InitTag = "1.0.0-hang"
	s.app.Values.Hook, s.app.Values.HookTag = "post-install", "1.0.0"
	s.app.Spec = "install: {timeout: 7s}"
	s.applyApp()
	s.waitForStall("")
}

// stageCustomResourceTimeout renders the Widget's status from the chart, because the Widget kind has no controller.
func stageCustomResourceTimeout(s *scenario) {
	kind := s.installWidgets()
	s.deployApp()
	s.setChartFile(
		"templates/widget.yaml",
		RenderWidgetTemplate(
			kind,
			`status: {conditions: [{type: Ready, status: "False", reason: NoIssuer, message: its issuer is not `+
				`there}]}`,
		),
	)
	s.app.Spec = shortTimeoutSpec
	s.upgradeUntilStalled("Widget")
}

func stageCommaInTargetPath(s *scenario) {
	s.deployApp()
	s.applyValuesConfigMap("kafka-0:9092,kafka-1:9092")
	s.app.Spec = fmt.Sprintf("valuesFrom: [{kind: ConfigMap, name: %s-values, targetPath: brokers}]", s.app.Name)
	s.applyApp()
	s.waitForReason("Ready", "ValuesError")
}

// stageStaleIndex requires a dedicated namespace, because applying any other app in that namespace refetches the index.
func stageStaleIndex(s *scenario) {
	s.deployApp()
	s.bumpVersion()
	s.publishChart()
	s.runStep(func() error {
		manifest, err := s.app.RenderManifest()
		if err != nil {
			return err
		}
		return s.cluster.Apply(s.ctx, manifest)
	})
	s.waitForChartFailure()
}

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"hrtop/e2e/cluster"
)

const (
	injectedFailureMessage = "injected failure"

	// These namespace labels hold the Unix time in milliseconds from which a gate ConfigMap is rejected.
	releaseGateLabel = "release-fails-from"
	testGateLabel    = "test-fails-from"
)

// failurePolicy makes Helm's operations fail immediately, without a change to the spec. The policy rejects a gate
// ConfigMap rendered after the label's timestamp, so a rollback to an older revision still succeeds.
const failurePolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: failure-gate}
spec:
  matchConstraints:
    objectSelector: {matchExpressions: [{key: gate, operator: Exists}]}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}]
  validations:
    - message: ` + injectedFailureMessage + `
      expression: >-
        !(object.metadata.labels.gate in namespaceObject.metadata.labels) ||
        int(object.data.rendered) < int(namespaceObject.metadata.labels[object.metadata.labels.gate])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: failure-gate}
spec: {policyName: failure-gate, validationActions: [Deny]}`

func formatGate(name, labels, annotations string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-%s
  labels: {%s}
  annotations: {%s}
data:
  rendered: "{{ (now).UnixMilli }}"`, name, labels, annotations)
}

func buildGatedChart(dataTemplate string, hasHooks bool) map[string]string {
	files := buildChartFiles(dataTemplate)
	files["templates/gate.yaml"] = formatGate("gate", "gate: "+releaseGateLabel, "")
	files["templates/test.yaml"] = formatGate("test", "gate: "+testGateLabel, "helm.sh/hook: test")
	if hasHooks {
		const events = `helm.sh/hook: "pre-install,pre-upgrade,pre-rollback,pre-delete"`
		files["templates/before.yaml"] = formatGate("before", "", events)
	}
	return files
}

// setFailureMode returns once the API server enforces mode in the run's namespace.
func (r *conformanceRun) setFailureMode(mode failureMode) {
	if mode == noFailure && r.failureMode == noFailure {
		return
	}
	r.failureMode = mode
	r.setGate(releaseGateLabel, mode == failReleases || mode == failAllOperations, time.Now().UnixMilli())
	r.setGate(testGateLabel, mode == failTests || mode == failAllOperations, 0)
}

func (r *conformanceRun) setGate(label string, isRejecting bool, fromMillis int64) {
	value := "null"
	if isRejecting {
		value = strconv.Quote(strconv.FormatInt(fromMillis, 10))
	}
	patch := fmt.Sprintf("metadata: {labels: {%s: %s}}", label, value)
	r.requireNoError(r.cluster.Patch(r.ctx, cluster.Namespace.Ref("", r.namespace), patch))

	// Admission reads namespaces and policies from a cache.
	r.waitUntil(func() error {
		err := r.cluster.Create(r.ctx, fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {namespace: %s, name: probe, labels: {gate: %s}}
data: {rendered: "%d"}`, r.namespace, label, time.Now().UnixMilli()), cluster.DryRun)
		if err != nil && !strings.Contains(err.Error(), injectedFailureMessage) {
			return err
		}
		if isRejected := err != nil; isRejected != isRejecting {
			return fmt.Errorf("gate %s: rejected is %t, expected %t", label, isRejected, isRejecting)
		}
		return nil
	})
}

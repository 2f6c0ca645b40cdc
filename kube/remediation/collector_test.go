package remediation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hrtop/model"
	"hrtop/model/plan"
)

func (h *harness) putObject(kind, metadata string) {
	h.t.Helper()
	h.Put("test", fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {%s}}", kind, metadata))
}

func TestPreparePlans_GuardsInventoryWithoutRecords(t *testing.T) {
	t.Parallel()
	h := startServer(t, "records-deleted")
	h.putObject("ConfigMap", `name: "sms:reader"`)
	h.Patch(model.WriterFlux, h.GetReleaseRef(), `status: {inventory: {entries: [
  {id: records-deleted_sms__ConfigMap, v: v1}, {id: records-deleted_sms__reader__ConfigMap, v: v1},
  {id: records-deleted_gone_apps_Deployment, v: v1}]}}`)
	h.assertAffectedObjects(
		h.startCluster().prepareRunnablePlan(reconcileRequest),
		"ConfigMap sms",
		"ConfigMap sms:reader",
	)
}

func TestPreparePlans_GuardsUnreadableInventory(t *testing.T) {
	t.Parallel()
	h := startServer(t, "records-deleted")
	h.ForbidVerbs("configmaps", "get")
	p := h.startCluster().prepareRunnablePlan(reconcileRequest)
	if len(p.Guards) != 1 || !slices.Contains(p.UnknownInputs, "which objects are live") {
		t.Errorf("guards = %v, unknowns = %q", p.Guards, p.UnknownInputs)
	}
}

// startUninstalledRelease serves a release without objects whose install remediation is an uninstall.
func startUninstalledRelease(t *testing.T) *harness {
	t.Helper()
	t.Parallel()
	h := startServer(t, "records-deleted")
	h.Delete(h.NewRef("ConfigMap", "sms"))
	h.Patch(model.WriterFlux, h.GetReleaseRef(), "status: {inventory: null, history: null}")
	return h
}

func TestPreparePlans_GuardsAdoptableObjects(t *testing.T) {
	h := startUninstalledRelease(t)
	h.putObject("ConfigMap", "name: another")
	h.putObject("Service", "name: sms-api")
	h.putObject("Namespace", "name: sms-jobs")
	h.assertAffectedObjects(
		h.startCluster().prepareRunnablePlan(reconcileRequest),
		"Namespace sms-jobs",
		"Service sms-api",
		"ConfigMap another",
	)
}

func TestPreparePlans_IgnoresNonAdoptableObjects(t *testing.T) {
	h := startUninstalledRelease(t)
	h.putObject("ConfigMap", "name: kube-root-ca.crt")
	h.putObject("ServiceAccount", "name: default")
	h.putObject("Namespace", "name: smsc")
	h.putObject("Event", "name: sms-event")
	h.putObject("ConfigMap", "name: sms, namespace: elsewhere")
	h.putObject("Secret", "name: sms-copy, labels: {owner: hrtop}")
	h.putObject("Pod", "name: sms-1, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: sms, uid: a}]")
	h.Put("test", "{apiVersion: v1, kind: ConfigMap, metadata: {name: sms-values}, data: {values.yaml: 'a: b'}}")
	h.Patch("kustomize-controller", h.GetReleaseRef(), "spec: {valuesFrom: [{kind: ConfigMap, name: sms-values}]}")
	p := h.startCluster().prepareRunnablePlan(reconcileRequest)
	h.assertAffectedObjects(p)
	if !strings.Contains(strings.Join(p.Risks, " "), "Nothing that it could take over was found") {
		t.Errorf("risks = %q", p.Risks)
	}
}

func TestPreparePlans_GuardsForbiddenList(t *testing.T) {
	h := startUninstalledRelease(t)
	h.ForbidVerbs("services")
	p := h.startCluster().prepareRunnablePlan(reconcileRequest)
	if len(p.Guards) != 1 || !slices.Contains(p.UnknownInputs, "which objects are live") {
		t.Errorf("guards = %v, unknowns = %q", p.Guards, p.UnknownInputs)
	}
}

func TestRunPreflight_RejectsNewAffectedObject(t *testing.T) {
	h := startUninstalledRelease(t)
	h.putObject("Service", "name: sms-api")
	p := h.startCluster().prepareRunnablePlan(reconcileRequest)
	h.putObject("PersistentVolumeClaim", "name: sms-data")
	h.assertNothingChanged(p, "PersistentVolumeClaim records-deleted/sms-data")
}

func TestPreparePlans_GuardsNameCollisions(t *testing.T) {
	t.Parallel()
	h := startServer(t, "short-history")
	h.Patch(
		"kustomize-controller", h.GetReleaseRef(), "spec: {values: {msg: next}, upgrade: {remediation: {retries: 1}}}",
	)
	h.editManifest(
		h.getRecordRef(3),
		func(manifest string) string { return manifest + "\n# secretName: blackbox-tls\n" },
	)
	h.putObject("PersistentVolumeClaim", "name: blackbox-data")
	h.putObject("Secret", "name: blackbox-tls")
	h.putObject("Service", "name: unrelated")
	h.putObject("Service", "name: blackbox-other, annotations: {meta.helm.sh/release-name: other}")
	h.putObject("ConfigMap", "name: blackbox-hook, annotations: {helm.sh/hook: pre-install}")
	h.assertAffectedObjects(
		h.startCluster().prepareRunnablePlan(reconcileRequest),
		"PersistentVolumeClaim blackbox-data",
	)
}

func TestPreparePlans_FindsConflictInUnwatchedNamespace(t *testing.T) {
	for release, isConflict := range map[string]bool{"blackbox": true, "another": false} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			h := startServer(t, "short-history")
			h.Put(
				"test",
				`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease,
  metadata: {namespace: elsewhere, name: copy},
  spec: {releaseName: `+release+`, targetNamespace: short-history, storageNamespace: short-history}}`,
			)
			guards := h.startCluster("short-history").prepareRunnablePlan(plan.Request{Action: model.Force}).Guards
			actual := fmt.Sprint(guards)
			if strings.Contains(actual, "HelmRelease elsewhere/copy") != isConflict || (len(guards) > 0) != isConflict {
				t.Errorf("guards = %s", actual)
			}
		})
	}
}

func TestPreparePlans_TruncatesAndMasksEdits(t *testing.T) {
	t.Parallel()
	h := startServer(t, "short-history")
	h.editManifest(h.getRecordRef(3), func(string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: blackbox}, " +
			"data: {msg: stable, password: first-horse-battery}}"
	})
	h.Patch(
		"kubectl-edit",
		h.NewRef("ConfigMap", "blackbox"),
		"data: {password: second-horse-battery, msg: "+strings.Repeat("long ", 40)+"end}",
	)
	reverts := strings.Join(
		h.startCluster().prepareRunnablePlan(plan.Request{Action: model.Force}).RevertedChanges, "\n",
	)
	if !strings.Contains(reverts, "/data/password is (hidden:") || strings.Contains(reverts, "horse") ||
		!strings.Contains(reverts, "… and goes back to stable (set by kubectl-edit)") {
		t.Errorf("reverts = %s", reverts)
	}
}

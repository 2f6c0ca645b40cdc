package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

// getWidgetKind returns a kind with a per-test API group, since CRDs are cluster-scoped.
func (b *testBed) getWidgetKind() cluster.Kind {
	return cluster.Kind{Group: b.namespace + ".example.com", Version: "v1", Name: "Widget"}
}

func TestPreview_ListsChangedObjects(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.ChartFiles = map[string]string{
		"crds/widgets.yaml": formatSchemalessCRD(b.getWidgetKind(), "v1"),
		"templates/more.yaml": `
{apiVersion: v1, kind: Secret, metadata: {name: generated}, stringData: {password: {{ randAlphaNum 20 | quote }}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: stamped}, data: {at: {{ now | date "2006-01-02 15:04:05.000" | quote }}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: steady}, data: {word: now}}
---
{{- $old := lookup "v1" "Secret" .Release.Namespace "reused" }}
{apiVersion: v1, kind: Secret, metadata: {name: reused}, data: {password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) $old | quote }}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scaled, labels: {msg: {{ .Values.msg }}}}
spec:
  replicas: 0
  selector: {matchLabels: {app: scaled}}
  template: {metadata: {labels: {app: scaled}}, spec: {containers: [{name: main, image: scaled}]}}`,
	}
	app.Spec = "install: {disableWait: true}"
	app.Values = cluster.Values{Msg: "stable", Deploy: true, Tag: "1", Service: true}
	b.deployApp(app)
	app.Values = cluster.Values{Msg: "pending", Deploy: true, Tag: "2", Password: "walnut-tree", Hook: "pre-upgrade"}
	b.applyWhileSuspended(app)

	h := b.connectWithAudit()
	p := h.runPreview(0, app.Key())
	expected := []previewedObject{
		{Kind: "ConfigMap", Name: "api", Change: "changed"},
		{Kind: "ConfigMap", Name: "stamped", Change: "changed", Random: true},
		{Kind: "Deployment", Name: "api", Change: "changed", Restarts: true},
		{Kind: "Deployment", Name: "scaled", Change: "changed"},
		{Kind: "Secret", Name: "api", Change: "added"},
		{Kind: "Secret", Name: "generated", Change: "changed", Random: true},
		{Kind: "Service", Name: "api", Change: "removed"},
	}
	for _, object := range expected {
		object.Namespace = b.namespace
		if p.findObject(t, object.Kind, object.Name) != object {
			t.Errorf("expected %+v, but %s", object, p)
		}
	}
	if len(p.Objects) != len(expected) || p.Verdict != "works" || !p.Pending || !p.DryRun || p.From.Revision != 1 ||
		p.To.Revision != 2 ||
		!slices.Equal(p.Hooks, []previewedHook{{"Job", "api-hook", "pre-upgrade"}}) ||
		!slices.Equal(p.SkippedCRDs, []string{"widgets." + b.getWidgetKind().Group}) {
		t.Error(p)
	}
	for _, format := range []string{"text", "markdown"} {
		h.runExpectingExit(0, "preview", app.Key(), "-o", format).assertContains(
			t,
			"It should work",
			"1 added, 5 changed, 1 removed",
			"Restarts Deployment api",
			"pre-upgrade: Job api-hook",
			"Flux skips widgets.",
			"msg: pending",
		)
	}

	app.Spec = "upgrade: {disableHooks: true, crds: CreateReplace}"
	if p := h.runPreview(0, "-f", h.writeFile("api.yaml", b.renderManifest(app))); len(p.Hooks)+len(p.SkippedCRDs) > 0 {
		t.Errorf("expected no hook and no skipped CRD, but %s", p)
	}
	h.assertNoWrites()
	b.assertNewestRevision(app, 1)
}

func TestPreview_GuardsDataObjects(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"PersistentVolumeClaim", "Namespace", "CustomResourceDefinition"} {
		t.Run(kind, func(t *testing.T) {
			b := newTestBed(t)
			ref, manifest := b.buildDataObject(kind)
			app := b.newApp("api")
			app.ChartFiles = map[string]string{
				"templates/data.yaml": `{{ if eq .Values.msg "stable" }}` + manifest + "\n{{ end }}",
			}
			app.Spec = "{install: {disableWait: true}, upgrade: {disableWait: true}}"
			app = b.stagePendingMessage(app)

			h := b.connectWithAudit()
			if p := h.runPreview(
				1,
				app.Key(),
			); p.Verdict != "loses-data" || p.findObject(t, kind, ref.Name).Loses == "" ||
				p.findObject(t, kind, ref.Name).Namespace != ref.Namespace {
				t.Error(p)
			}
			h.runExpectingExit(1, "resume", app.Key(), "--yes").
				assertContains(
					t,
					"It deletes data",
					ref.Name,
					"--allow-uninstall",
				)
			h.assertNoWrites()

			b.requireNoError(b.cluster.Patch(b.ctx, ref, "metadata: {annotations: {helm.sh/resource-policy: keep}}"))
			if p := h.runPreview(0, app.Key()); !p.findObject(t, kind, ref.Name).Kept {
				t.Errorf("expected it kept, but %s", p)
			}
			h.runExpectingExit(0, "resume", app.Key(), "--yes")
			b.assertNewestRevision(app, 2)
			if b.getObject[cluster.Object](ref).DeletionTimestamp != nil {
				t.Errorf("%s was deleted despite resource-policy keep", ref)
			}
		})
	}
}

func (b *testBed) buildDataObject(kind string) (cluster.Ref, string) {
	coreKind := cluster.Kind{Version: "v1", Name: kind}
	switch kind {
	case "Namespace":
		return coreKind.Ref(
			"",
			b.namespace+"-data",
		), "{apiVersion: v1, kind: Namespace, metadata: {name: " + b.namespace + "-data}}"
	case "PersistentVolumeClaim":
		return coreKind.Ref(b.namespace, "data"),
			"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: " +
				"[ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	default:
		return cluster.Kind{
				Group:   "apiextensions.k8s.io",
				Version: "v1",
				Name:    kind,
			}.Ref(
				"",
				"widgets."+b.getWidgetKind().Group,
			), formatSchemalessCRD(
				b.getWidgetKind(),
				"v1",
			)
	}
}

func TestPreview_PredictsFailure(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		values cluster.Values
		// previewText is expected in the preview, and controllerText in the Released condition.
		previewText, controllerText string
	}{
		"an immutable field": {
			cluster.Values{Deploy: true, Track: "canary"}, "spec.selector", "field is immutable",
		},
		"a policy": {
			cluster.Values{Msg: "banned"}, "that message is banned", "that message is banned",
		},
		"a missing kind": {
			cluster.Values{RemovedAPI: true}, `does not serve kind "PodDisruptionBudget"`, "no matches for kind",
		},
		"a template": {
			cluster.Values{FailRender: true}, "database.host must be set", "database.host must be set",
		},
		"the schema": {
			cluster.Values{Replicas: 11}, "maximum: got 11, want 10", "maximum: got 11, want 10",
		},
		"a lookup of a missing kind": {cluster.Values{Msg: "lookup"}, "absent.example.com/v1", "error calling lookup"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.newApp("api")
			app.Spec = "install: {disableWait: true}"
			app.Values.Deploy = true
			app.ChartFiles = map[string]string{
				"templates/lookup.yaml": `{{ if eq .Values.msg "lookup" }}{{ $_ := lookup "absent.example.com/v1" ` +
					`"Widget" "" "" }}{{ end }}`,
				"values.schema.json": `{"properties": {"replicas": {"maximum": 10}}}`,
			}
			b.deployApp(app)
			app.Values = c.values
			if c.values.Msg == "banned" {
				b.denyMessage(c.values.Msg)
			}
			b.applyWhileSuspended(app)

			h := b.connectWithAudit()
			h.runExpectingExit(1, "preview", app.Key()).assertContains(t, "It would fail", c.previewText)
			h.assertNoWrites()
			b.requireNoError(b.cluster.Resume(b.ctx, app.Ref()))
			b.waitForRelease(app, func(o cluster.FluxObject) bool {
				return strings.Contains(o.GetCondition("Released").Message, c.controllerText)
			})
		})
	}
}

// denyMessage blocks until an admission policy rejects ConfigMaps with msg in the test namespace.
func (b *testBed) denyMessage(msg string) {
	b.t.Helper()
	b.enforceValidation(
		"configmaps",
		fmt.Sprintf(`{expression: "object.data.msg != '%s'", message: that message is banned}`, msg),
	)
	probes := 0
	b.waitUntil(func() error {
		probes++
		err := b.cluster.Apply(
			b.ctx,
			fmt.Sprintf(
				"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: probe-%d}, data: {msg: %s}}",
				b.namespace,
				probes,
				msg,
			),
		)
		return checkContains(fmt.Sprint(err), "that message is banned")
	})
}
